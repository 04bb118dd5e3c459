"""The nine ETDRS sectors and the volume, each with its interval."""

from PySide6.QtWidgets import QGridLayout, QLabel, QWidget

from maculamap.estimate.readings import GRID
from maculamap.thickness.etdrs import Sector, direction_names
from maculamap_app.drawing.hatching import HATCHED_MARK, hatched_regions
from maculamap_app.exports.panels import NO_SECTORS, sector_note
from maculamap_app.ui.theme import DIM
from maculamap_app.ui.widgets import column, label, restyle
from maculamap_app.viewer.state.session import Session

DIRECTIONS = ("superior", "left", "inferior", "right")
RINGS = {"inner": "Inner", "outer": "Outer"}


class SectorTable(QWidget):
    def __init__(self, session: Session, *, narrow: bool = False) -> None:
        """A narrow table has the directions as rows, not as columns."""
        super().__init__()
        self._session = session
        self._withheld, self._is_narrow = "", narrow
        self.cells: dict[str, QLabel] = {
            region: label("", "" if narrow else "heading") for region in (*Sector, GRID)
        }
        self._directions = [label("", "quiet") for _ in DIRECTIONS]
        self.note = label("", "quiet", wrap=True)
        self._table = QWidget()
        grid = QGridLayout(self._table)
        grid.setContentsMargins(0, 0, 0, 0)
        grid.setHorizontalSpacing(8 if narrow else 26)

        def put(widget: QWidget, ring: int, direction: int, span: int = 1) -> None:
            grid.addWidget(widget, *((direction, ring) if narrow else (ring, direction)), 1, span)

        for index, heading in enumerate(self._directions, start=1):
            put(heading, 0, index)
        for number, (ring, title) in enumerate(RINGS.items(), start=1):
            put(label(f"{title}, µm" if narrow else title, "quiet"), number, 0)
            for index, direction in enumerate(DIRECTIONS, start=1):
                put(self.cells[f"{ring}_{direction}"], number, index)
        for index, (title, region) in enumerate(
            (("Centre", Sector.CENTRE), ("Volume", GRID)), start=5
        ):
            put(label(title, "quiet"), 0, index)
            put(self.cells[region], 1, index, span=2 if narrow else 1)
        grid.setColumnStretch(grid.columnCount(), 1)
        self.setLayout(column(self._table, self.note, None))
        session.changed.connect(self._refresh)
        self._refresh()

    def withhold(self, reason: str) -> None:
        """Show this in place of the numbers; an empty reason brings them back."""
        if reason != self._withheld:
            self._withheld = reason
            self._refresh()

    def _refresh(self) -> None:
        estimate = self._session.estimate
        readings = estimate.readings() if estimate and not self._withheld else {}
        names = direction_names(estimate.macula.directions_eye if estimate else None)
        hatched = hatched_regions(estimate) if estimate else set()
        for heading, name in zip(self._directions, names, strict=True):
            heading.setText(name)
        for region, cell in self.cells.items():
            reading = readings.get(region)
            text = "blank" if readings else ""
            if reading:
                text = reading.volume_text if region == GRID else reading.text
                text += HATCHED_MARK * (region in hatched)
            restyle(cell, DIM if region in hatched or (reading and reading.range_only) else "")
            cell.setText(text.replace(" µm", "") if self._is_narrow else text)
        self._table.setVisible(bool(readings))
        note = "" if estimate is None else sector_note(estimate) if readings else NO_SECTORS
        self.note.setText(self._withheld or note)
