"""Mark the map and the colour bar on a device's page once, and save that under its name."""

from collections.abc import Callable
from concurrent.futures import Future
from functools import partial
from pathlib import Path

from msgspec import structs
from PySide6.QtCore import QRegularExpression, Qt, Signal
from PySide6.QtGui import QRegularExpressionValidator
from PySide6.QtWidgets import (
    QDialog,
    QDialogButtonBox,
    QFormLayout,
    QLineEdit,
    QWidget,
)

from maculamap.errors import MaculaMapError, MapError, describe
from maculamap.oct.form import Limits
from maculamap.oct.maps import OctMap
from maculamap.oct.reports.documents import open_document
from maculamap.oct.reports.layouts import PageLayout, mark_layout, save_layout
from maculamap.oct.reports.page import Box, ReportPage
from maculamap.thickness.etdrs import Sector, sector_means
from maculamap_app.drawing.palette import SCREEN
from maculamap_app.ui.dialogs import Buttons, resize_within_screen
from maculamap_app.ui.pages.marks import Marks, PagePart, Preview
from maculamap_app.ui.widgets import button, column, label, page_of, row, show_message
from maculamap_app.ui.worker import Worker

HELP = (
    "Drag over the scanned area of the thickness map, and then over its colour bar from end to "
    "end. The wheel zooms. Arrow keys move a rectangle, and with Shift resize it."
)
NUMBER = QRegularExpression(r"([0-9]{1,4}([.,][0-9]{0,2})?)?")


class MarkDialog(QDialog):
    """Shows what the marks would read, and can be saved only once they read a map."""

    saved = Signal(str)
    """The device's name."""

    def __init__(self, path: Path, parent: QWidget | None = None) -> None:
        document = open_document(path)
        self._path, self._pages, self._index, self._page = path, len(document), 0, document.page(0)
        super().__init__(parent)
        self.setWindowTitle("Mark a device's page")
        self._marks = Marks((PagePart.MAP, PagePart.BAR), self)
        self._marks.changed.connect(self._try)
        self._layout: PageLayout | None = None
        self._worker = Worker(self)
        self.finished.connect(lambda: self._worker.close())
        self._build()
        self._marks.show_page(self._page)

    def _build(self) -> None:
        self.view = self._marks.view
        self.turn = button("Next page", self._turn, raised=True)
        self.preview, self.verdict = Preview(SCREEN.rule), label(wrap=True)
        self.buttons = QDialogButtonBox(Buttons.Save | Buttons.Cancel)
        self.buttons.accepted.connect(self.accept)
        self.buttons.rejected.connect(self.reject)
        self.save = self.buttons.button(Buttons.Save)
        side = column(
            *self._marks.editors.values(),
            self._typed_fields(),
            row(self.preview, self.verdict, spacing=12, grow=self.verdict),
            None,
            self.buttons,
        )
        panel, hint = page_of(side), label(HELP, "quiet", wrap=True)
        panel.setFixedWidth(390)
        pages = column(row(hint, self.turn, grow=hint), self.view, grow=self.view)
        self.setLayout(row(pages, panel, spacing=14, grow=pages))
        self.turn.setVisible(self._pages > 1)
        self.setContentsMargins(12, 12, 12, 12)
        resize_within_screen(self, 1180, 700)
        self.view.setFocus()

    def _typed_fields(self) -> QFormLayout:
        """The fields start empty, since no scale or width is usual enough to assume."""
        self.low, self.high, self.scan_width = (QLineEdit() for _ in range(3))
        self.device = QLineEdit(placeholderText="Such as Nidek RS-3000", maxLength=60)
        form = QFormLayout()
        for name, number in (
            ("µm at the bar's foot or left", self.low),
            ("µm at its other end", self.high),
            ("Scan's width in mm", self.scan_width),
        ):
            number.setValidator(QRegularExpressionValidator(NUMBER, number))
            number.textChanged.connect(self._try)
            form.addRow(name, number)
        form.addRow("Device", self.device)
        return form

    def accept(self) -> None:
        if self._layout is None:
            return
        layout = structs.replace(self._layout, device=" ".join(self.device.text().split()))
        try:
            save_layout(layout)
        except (MaculaMapError, OSError) as error:
            self.verdict.setText(describe(error))
            self.device.setFocus()
        else:
            super().accept()
            self.saved.emit(layout.device)

    def _turn(self) -> None:
        self._index = (self._index + 1) % self._pages
        try:
            self._page = open_document(self._path).page(self._index)
        except MapError as error:
            self.verdict.setText(str(error))
        else:
            self._marks.show_page(self._page)

    def _missing(self) -> str:
        steps = {
            "Mark the map.": PagePart.MAP in self._marks.unmarked,
            "Mark the colour bar.": PagePart.BAR in self._marks.unmarked,
            "Type the µm at the bar's two ends.": not (self.low.text() and self.high.text()),
            "Type the width of the scan, as the page states it.": not self.scan_width.text(),
        }
        return next((step for step, is_missing in steps.items() if is_missing), "")

    def _try(self) -> None:
        self._worker.abandon()
        self._layout = None
        self.save.setEnabled(False)
        self.preview.show_pixels(None, "The map as read")
        self.verdict.setText(self._missing() or "Reading…")
        if not self._missing():
            boxes = self._marks.boxes_here[PagePart.MAP], self._marks.boxes_here[PagePart.BAR]
            limits_um = _number(self.low), _number(self.high)
            job = partial(_read, self._page, *boxes, limits_um, _number(self.scan_width))
            self._worker.run(job, self._tried)

    def _tried(self, future: Future[tuple[PageLayout, OctMap]]) -> None:
        try:
            self._layout, oct_map = future.result()
        except MapError as error:
            self.verdict.setText(str(error))
            return
        self.preview.show_pixels(self._layout.scale_on(self._page).paint(oct_map.thickness_um))
        self.verdict.setText(_verdict(oct_map))
        self.save.setEnabled(True)


def _number(field: QLineEdit) -> float:
    return float(field.text().replace(",", "."))


def _read(
    page: ReportPage, map_box: Box, bar_box: Box, limits_um: Limits, width_mm: float
) -> tuple[PageLayout, OctMap]:
    layout = mark_layout("", page, map_box, bar_box, limits_um, width_mm)
    return layout, layout.read(page)


def _verdict(oct_map: OctMap) -> str:
    means_um = sector_means(oct_map.thickness_um, oct_map.etdrs_grid)
    figures = [
        f"{sector.name_in(None).replace('_', ' ').capitalize()}: {means_um[sector]:.0f} µm"
        for sector in Sector
        if sector.ring != "outer" and means_um[sector] > 0
    ]
    return "\n".join(["Check these against the page.", *figures])


def ask_to_mark(parent: QWidget, path: Path, then: Callable[[str], object]) -> None:
    """Open a `MarkDialog` on a page. `then` gets the device's name, once its layout is saved."""
    try:
        dialog = MarkDialog(path, parent)
    except MapError as error:
        show_message(parent, str(error))
    else:
        dialog.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        dialog.saved.connect(then)
        dialog.open()
