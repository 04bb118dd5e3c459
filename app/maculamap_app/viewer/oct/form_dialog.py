"""Ask how to read an OCT map whose file does not make that plain."""

from collections.abc import Callable
from enum import Enum
from pathlib import Path

from PySide6.QtWidgets import QComboBox, QDoubleSpinBox, QPlainTextEdit, QSpinBox, QWidget

from maculamap.errors import MaculaMapError, MapError, UnknownUnitError
from maculamap.oct.form import (
    SCALE_NAMES,
    MapForm,
    MapKind,
    custom_scale,
    named_scale,
    scale_from_bar,
)
from maculamap.photos.reading import load_photo
from maculamap_app.ui.dialogs import Dialog, ask_for_file
from maculamap_app.ui.widgets import as_caption, button, label, page_of, row

STOPS_EXAMPLE = "One stop on each line, such as\n0 black\n250 #00ff00\n500 white"


class MapContent(Enum):
    """What an OCT map's file holds. The values are only shown."""

    NAMED = "Colours of a named scale"
    BAR = "Colours of a colour bar that I have a picture of"
    LISTED = "Colours that I list"
    OVERLAY = "A Topcon overlay"
    NUMBERS = "Numbers or grey levels"


class FormDialog(Dialog):
    def __init__(
        self, doubt: MapError | None, then: Callable[[MapForm], object], parent: QWidget
    ) -> None:
        super().__init__("How to read the OCT map", parent)
        self._then = then
        self._bar_file: Path | None = None
        self.refusal.setText(str(doubt or ""))
        self.content, self.scale = QComboBox(), QComboBox()
        for content in MapContent:
            self.content.addItem(content.value, content)
        self.choose(MapContent.NUMBERS if isinstance(doubt, UnknownUnitError) else MapContent.NAMED)
        self.scale.setPlaceholderText("Choose the device's scale")
        self.scale.addItems(list(SCALE_NAMES))
        self.low, self.high = (QSpinBox(maximum=2500, suffix=" µm") for _ in range(2))
        self.high.setValue(500)
        self.bar = button("Choose…", self._ask_for_bar, raised=True)
        self.stops = QPlainTextEdit(placeholderText=STOPS_EXAMPLE, tabChangesFocus=True)
        self.unit = QDoubleSpinBox(decimals=4, minimum=0.0001, maximum=10_000, value=1)
        ends = page_of(row(self.low, label("to"), self.high, None))
        self._rows: dict[QWidget, tuple[MapContent, ...]] = {}
        self.form.addRow("The file holds", self.content)
        for name, part, contents in (
            ("Scale", self.scale, (MapContent.NAMED,)),
            ("Picture of the bar alone", self.bar, (MapContent.BAR,)),
            ("From its left or lower end", ends, (MapContent.NAMED, MapContent.BAR)),
            ("µm and colour", self.stops, (MapContent.LISTED,)),
            ("µm per unit", self.unit, (MapContent.NUMBERS,)),
        ):
            self.form.addRow(name, part)
            self._rows[part] = contents
        self.content.currentIndexChanged.connect(self._show_rows)
        self._show_rows()
        self.setMinimumWidth(540)
        self.finish()

    def choose(self, content: MapContent) -> None:
        self.content.setCurrentIndex(self.content.findData(content))

    def accept(self) -> None:
        """The dialog stays open, with what was typed, until a map has been read."""
        try:
            self._then(self._stated())
        except MaculaMapError as error:
            self.refuse(str(error))

    def _stated(self) -> MapForm:
        limits_um = self.low.value(), self.high.value()
        match self.content.currentData():
            case MapContent.OVERLAY:
                return MapForm(MapKind.OVERLAY)
            case MapContent.NUMBERS:
                return MapForm(MapKind.MICROMETRES, um_per_unit=self.unit.value())
            case MapContent.NAMED if self.scale.currentIndex() < 0:
                raise MapError("Choose the scale, or give a picture of the device's colour bar.")
            case MapContent.NAMED:
                scale = named_scale(self.scale.currentText(), limits_um)
            case MapContent.BAR if self._bar_file:
                scale = scale_from_bar(load_photo(self._bar_file).overview, limits_um)
            case MapContent.BAR:
                raise MapError("Choose the picture of the colour bar.")
            case MapContent.LISTED:
                scale = custom_scale(*_stops(self.stops.toPlainText()))
        return MapForm(MapKind.COLOURS, scale)

    def _ask_for_bar(self) -> None:
        def chosen(path: Path) -> None:
            self._bar_file = path
            self.bar.setText(as_caption(path.name, self.bar, 260))

        ask_for_file(self, "Choose the colour bar", chosen)

    def _show_rows(self) -> None:
        for part, contents in self._rows.items():
            self.form.setRowVisible(part, self.content.currentData() in contents)


def _stops(text: str) -> tuple[list[float], list[str]]:
    stops = [line.split(maxsplit=1) for line in text.splitlines() if line.strip()]
    try:
        return [float(um.rstrip(",;:")) for um, _ in stops], [colour for _, colour in stops]
    except ValueError as error:
        raise MapError("Write each stop as its µm and its colour, such as 250 #00ff00.") from error
