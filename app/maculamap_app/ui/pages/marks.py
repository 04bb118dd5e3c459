"""The rectangles on a page, with the view and the number fields that change them."""

from collections.abc import Sequence
from functools import partial

from PySide6.QtCore import QObject, QSignalBlocker, Qt, Signal
from PySide6.QtGui import QPixmap
from PySide6.QtWidgets import QButtonGroup, QFormLayout, QLabel, QRadioButton, QSpinBox, QWidget

from maculamap.arrays import Array
from maculamap.oct.reports.page import Box, ReportPage
from maculamap_app.drawing.canvas import to_qimage
from maculamap_app.drawing.palette import VIEW_GROUND
from maculamap_app.ui.pages.page_view import MarkingView, PagePart
from maculamap_app.ui.widgets import column, row

PREVIEW_PX = 132
MAX_PX = 99_999


class Preview(QLabel):
    """A small framed picture, or a few words in its place."""

    def __init__(self, frame_colour: str) -> None:
        super().__init__(alignment=Qt.AlignmentFlag.AlignCenter)
        self.setFixedSize(PREVIEW_PX + 4, PREVIEW_PX + 4)
        self.setStyleSheet(f"border: 2px solid {frame_colour}; background: {VIEW_GROUND}")

    def show_pixels(self, pixels: Array | None, otherwise: str = "") -> None:
        if pixels is None or not pixels.size:
            self.clear()
            self.setText(otherwise)
            return
        fit, smooth = Qt.AspectRatioMode.KeepAspectRatio, Qt.TransformationMode.SmoothTransformation
        image = to_qimage(pixels).scaled(PREVIEW_PX, PREVIEW_PX, fit, smooth)
        self.setPixmap(QPixmap.fromImage(image))


class BoxEditor(QWidget):
    typed = Signal(Box)

    def __init__(self, region: PagePart) -> None:
        super().__init__()
        self.choice = QRadioButton(f"&{region.title}")
        self.preview = Preview(region.colour)
        self.numbers = [QSpinBox(maximum=MAX_PX) for _ in Box._fields]
        form = QFormLayout()
        for title, number in zip(("Left", "Top", "Width", "Height"), self.numbers, strict=True):
            number.setAccessibleName(f"{region.title}: {title}")
            number.valueChanged.connect(self._emit)
            form.addRow(title, number)
        self.setLayout(column(self.choice, row(self.preview, form, spacing=12)))

    def show_box(self, box: Box | None, pixels: Array | None) -> None:
        for number, value in zip(self.numbers, box or Box(0, 0, 0, 0), strict=True):
            if number.value() != value:
                with QSignalBlocker(number):
                    number.setValue(value)
        self.preview.show_pixels(pixels, "" if box else "Not marked yet")

    def _emit(self) -> None:
        self.typed.emit(Box(*(number.value() for number in self.numbers)))


class Marks(QObject):
    """Rectangles belong to the page on which they last changed, and are scaled to any other."""

    changed = Signal()

    def __init__(self, regions: Sequence[PagePart], parent: QObject) -> None:
        super().__init__(parent)
        self.page: ReportPage | None = None
        self.marked_page: ReportPage | None = None
        self.boxes: dict[PagePart, Box] = {}
        self._active = regions[0]
        self.view = MarkingView()
        self.view.drawn.connect(lambda box: self._mark(self._active, box))
        self.view.finished.connect(self._let_go)
        self.editors = {region: BoxEditor(region) for region in regions}
        choices = QButtonGroup(self)
        for region, editor in self.editors.items():
            choices.addButton(editor.choice)
            editor.choice.clicked.connect(partial(self._choose, region))
            editor.typed.connect(partial(self._mark, region))

    @property
    def unmarked(self) -> list[PagePart]:
        return [region for region in self.editors if region not in self.boxes]

    @property
    def boxes_here(self) -> dict[PagePart, Box]:
        page, marked = self.page, self.marked_page
        if page is None or marked is None:
            return {}
        across, down = page.width / marked.width, page.height / marked.height
        return {region: box.scaled(across, down) for region, box in self.boxes.items()}

    def show_page(self, page: ReportPage | None) -> None:
        self.page = page
        self._show()
        self.changed.emit()

    def _mark(self, region: PagePart, box: Box) -> None:
        if self.page:
            self.boxes = self.boxes_here | {region: Box(*(max(value, 0) for value in box))}
            self.marked_page, self._active = self.page, region
        self.show_page(self.page)

    def _let_go(self, was_dragged: bool) -> None:
        if was_dragged and self.page:
            self._mark(self._active, self.page.snapped(self.boxes[self._active]))
        self._choose(next(iter(self.unmarked), self._active))

    def _choose(self, region: PagePart) -> None:
        self._active = region
        self.view.setFocus()
        self._show()

    def _show(self) -> None:
        boxes = self.boxes_here
        self.view.show_page(self.page, boxes, self._active)
        self.editors[self._active].choice.setChecked(True)
        for region, editor in self.editors.items():
            box = boxes.get(region)
            editor.show_box(box, box.of(self.page.rgb) if box and self.page else None)
