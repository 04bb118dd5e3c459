"""The rectangles on a page, with the view and the number fields that change them."""

from collections.abc import Sequence
from enum import Enum
from functools import partial

from PySide6.QtCore import QObject, QPointF, QRectF, QSignalBlocker, Qt, Signal
from PySide6.QtGui import (
    QColor,
    QImage,
    QKeyEvent,
    QMouseEvent,
    QPainter,
    QPaintEvent,
    QPen,
    QPixmap,
    QTransform,
    QWheelEvent,
)
from PySide6.QtWidgets import (
    QApplication,
    QButtonGroup,
    QFormLayout,
    QLabel,
    QRadioButton,
    QSpinBox,
    QWidget,
)

from maculamap.arrays import Array
from maculamap.oct.reports.page import Box, ReportPage
from maculamap_app.drawing.canvas import to_qimage
from maculamap_app.drawing.palette import SCREEN, VIEW_GROUND
from maculamap_app.ui.widgets import ARROWS, column, row

LONG_STEP_PX = 10
MAX_ZOOM, ZOOM_A_NOTCH, NOTCH = 4, 1.4, 120
PREVIEW_PX = 132
MAX_PX = 99_999


class PagePart(Enum):
    """A rectangle that is marked on a page."""

    PHOTO = "Photo", "#2f9fe0"
    MAP = "Map", "#e0489c"
    BAR = "Bar", "#e0a030"

    def __init__(self, title: str, colour: str) -> None:
        self.title, self.colour = title, colour


class MarkingView(QWidget):
    """Shows a page and its rectangles, and signals what the user does to them."""

    drawn = Signal(Box)
    """For each step of a drag, and for a click or a key."""
    finished = Signal(bool)
    """Whether it was a drag, and not a click."""

    def __init__(self) -> None:
        super().__init__()
        self.setFocusPolicy(Qt.FocusPolicy.StrongFocus)
        self.setCursor(Qt.CursorShape.CrossCursor)
        self.setAccessibleName("Report page")
        self.setMinimumSize(420, 360)
        self._page: ReportPage | None = None
        self._image, self._fitted = QImage(), QImage()
        self._boxes: dict[PagePart, Box] = {}
        self._active = PagePart.PHOTO
        self._pressed: QPointF | None = None
        self._is_dragging = False
        self._zoom = QTransform()
        """From the page as it fits the widget, to the page as it is shown."""

    def show_page(
        self, page: ReportPage | None, boxes: dict[PagePart, Box], active: PagePart
    ) -> None:
        if page is not self._page:
            self._image, self._fitted = to_qimage(page.rgb) if page else QImage(), QImage()
        self._page, self._boxes, self._active = page, boxes, active
        self.update()

    @property
    def to_view(self) -> QTransform:
        """The transform from the page's pixels to the widget's."""
        width, height = max(self._image.width(), 1), max(self._image.height(), 1)
        scale = min((self.width() - 16) / width, (self.height() - 16) / height)
        left, top = (self.width() - scale * width) / 2, (self.height() - scale * height) / 2
        return QTransform(scale, 0, 0, scale, left, top) * self._zoom

    def paintEvent(self, event: QPaintEvent) -> None:
        with QPainter(self) as painter:
            painter.fillRect(self.rect(), QColor(VIEW_GROUND))
            if self._page is None:
                return
            target = self.to_view.mapRect(QRectF(self._image.rect()))
            size = (target.size() * self.devicePixelRatioF()).toSize()
            if self._fitted.size() != size:
                smooth = Qt.TransformationMode.SmoothTransformation
                self._fitted = self._image.scaled(size, mode=smooth)
            painter.drawImage(target, self._fitted)
            for region, box in self._boxes.items():
                self._draw_box(painter, region, self.to_view.mapRect(QRectF(*box)))

    def mousePressEvent(self, event: QMouseEvent) -> None:
        if event.button() == Qt.MouseButton.LeftButton:
            self._pressed, self._is_dragging = event.position(), False

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        if self._pressed is None or self._page is None:
            return
        moved = (event.position() - self._pressed).manhattanLength()
        self._is_dragging |= moved >= QApplication.startDragDistance()
        if self._is_dragging:
            self.drawn.emit(self._box_between(self._pressed, event.position()))

    def mouseReleaseEvent(self, event: QMouseEvent) -> None:
        self.mouseMoveEvent(event)
        pressed, self._pressed = self._pressed, None
        if pressed is None or self._page is None:
            return
        if not self._is_dragging:
            picture = self._page.exact_picture_under(self._box_between(pressed, pressed))
            if picture is None:
                return
            self.drawn.emit(picture)
        self.finished.emit(self._is_dragging)

    def wheelEvent(self, event: QWheelEvent) -> None:
        """Zoom about the pointer. Zooming right out puts the whole page back."""
        old, at = self._zoom.m11(), event.position()
        new = min(old * ZOOM_A_NOTCH ** (event.angleDelta().y() / NOTCH), MAX_ZOOM)
        step = new / old
        about = QTransform(step, 0, 0, step, at.x() * (1 - step), at.y() * (1 - step))
        self._zoom = self._zoom * about if new > 1.01 else QTransform()
        self.update()

    def keyPressEvent(self, event: QKeyEvent) -> None:
        box, step = self._boxes.get(self._active), ARROWS.get(event.key())
        if box is None or step is None:
            super().keyPressEvent(event)
            return
        length = LONG_STEP_PX if event.modifiers() & Qt.KeyboardModifier.ControlModifier else 1
        across, down = step[0] * length, step[1] * length
        if event.modifiers() & Qt.KeyboardModifier.ShiftModifier:
            self.drawn.emit(box._replace(width=box.width + across, height=box.height + down))
        else:
            self.drawn.emit(box._replace(x=box.x + across, y=box.y + down))

    def _box_between(self, one: QPointF, other: QPointF) -> Box:
        to_page = self.to_view.inverted()[0]
        start, end = to_page.map(one).toPoint(), to_page.map(other).toPoint()
        left, right = sorted(min(max(p.x(), 0), self._image.width()) for p in (start, end))
        top, bottom = sorted(min(max(p.y(), 0), self._image.height()) for p in (start, end))
        return Box(left, top, right - left, bottom - top)

    def _draw_box(self, painter: QPainter, region: PagePart, frame: QRectF) -> None:
        colour = QColor(region.colour)
        painter.setPen(QPen(colour, 3 if region == self._active else 1.5))
        painter.drawRect(frame)
        tag = QRectF(frame.left() - 1, max(frame.top() - 20, 0), 52, 20)
        painter.fillRect(tag, colour)
        painter.setPen(QColor(SCREEN.ground))
        painter.drawText(tag, Qt.AlignmentFlag.AlignCenter, region.title)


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
