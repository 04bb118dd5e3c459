"""What the photo and the 2D map share: zoom, pan, the grid, the cursor and things to drag."""

from typing import Any

import pyqtgraph as pg
from PySide6.QtCore import QEvent, QPointF, QRectF, Qt, Signal
from PySide6.QtGui import (
    QGuiApplication,
    QKeyEvent,
    QMouseEvent,
    QPainterPath,
    QPen,
    QPixmap,
    QTransform,
)
from PySide6.QtWidgets import QGraphicsItem, QGraphicsPathItem, QGraphicsPixmapItem

from maculamap.arrays import Array
from maculamap.geometry.shapes import Place, Point, Square
from maculamap.macula.placement import MIN_CROP_PX, Macula
from maculamap.thickness.etdrs import EtdrsGrid
from maculamap_app.drawing.canvas import grid_path, to_qimage
from maculamap_app.drawing.palette import SCREEN, VIEW_GROUND
from maculamap_app.ui.state import State
from maculamap_app.ui.widgets import ARROWS

RIM_PX = 7
Key = Qt.Key
SIZE_KEYS: dict[int, int] = {Key.Key_Plus: 1, Key.Key_Equal: 1, Key.Key_Minus: -1}
UNIT_SQUARE = Square(Point(0.5, 0.5), 1)
ZOOM_STEP = 1.25
NUDGE = 1 / 128
"""How far an arrow key moves something, as a share of the crop. Shift makes it five times that."""


def line_pen(colour: Any, width: float, style: Qt.PenStyle = Qt.PenStyle.SolidLine) -> QPen:
    """A pen that no zoom widens. Qt counts its width in the screen's own pixels, however fine."""
    ratio = QGuiApplication.primaryScreen().devicePixelRatio()
    pen: QPen = pg.mkPen(colour, width=width * ratio, style=style)
    return pen


class CropBox(pg.ROI):  # type: ignore[misc]
    """A square with a handle on each corner, which resizes it about its centre."""

    moved = Signal(object, bool)
    """The square, and whether the drag is over. Only the user's own moves are signalled."""

    def __init__(self) -> None:
        pen, hover = line_pen("w", 1.5), line_pen(SCREEN.accent, 2)
        super().__init__(
            (0, 0), (1, 1), pen=pen, hoverPen=hover, handlePen=pen, handleHoverPen=hover
        )
        self.aspectLocked, self.rotatable, self.handleSize = True, False, 7
        for corner in ((0, 0), (0, 1), (1, 0), (1, 1)):
            self.addScaleHandle(corner, (0.5, 0.5), lockAspect=True)
        self.is_dragged = False
        self.is_hollow = False
        """Only its rim is dragged, so that a drag inside it pans the view."""
        self.sigRegionChangeStarted.connect(self._start)
        self.sigRegionChanged.connect(self._report)
        self.sigRegionChangeFinished.connect(self._finish)

    @property
    def square(self) -> Square:
        centre = self.pos() + self.size() / 2
        return Square(Point(centre.x(), centre.y()), max(self.size().x(), MIN_CROP_PX))

    def place(self, square: Square, *, is_guess: bool) -> None:
        self.setPos(QPointF(*square.corner), update=False)
        self.setSize((square.size_px, square.size_px), finish=False)
        guessed, faint = line_pen("w", 1.5, Qt.PenStyle.DashLine), line_pen((255, 255, 255, 110), 1)
        self.setPen(guessed if is_guess else faint)

    def show_handles(self, are_shown: bool) -> None:
        for handle in self.getHandles():
            handle.setVisible(self.translatable and (are_shown or self.is_dragged))

    def shape(self) -> QPainterPath:
        path, box = QPainterPath(), self.boundingRect()
        path.addRect(box)
        if self.is_hollow:
            rim = RIM_PX * self.pixelWidth()
            path.addRect(box.adjusted(rim, rim, -rim, -rim))
        return path

    def _start(self) -> None:
        self.is_dragged = True

    def _report(self) -> None:
        if self.is_dragged:
            self.moved.emit(self.square, False)

    def _finish(self) -> None:
        if self.is_dragged:
            self.is_dragged = False
            self.moved.emit(self.square, True)


class DraggedLine(pg.LineSegmentROI):  # type: ignore[misc]
    """A line with a handle on each end."""

    moved = Signal(object, object)

    def __init__(self, colour: Any) -> None:
        pen, hover = line_pen(colour, 2), line_pen(SCREEN.accent, 2)
        super().__init__(
            [(0, 0), (1, 0)], pen=pen, hoverPen=hover, handlePen=pen, handleHoverPen=hover
        )
        self._is_placing = False
        self.sigRegionChanged.connect(self._report)

    @property
    def ends(self) -> tuple[Point, Point]:
        start, end = (Point(*self.mapToParent(point).toTuple()) for point in self.listPoints())
        return start, end

    def place(self, start: Point, end: Point) -> None:
        self._is_placing = True
        for handle, point in zip(self.getHandles(), (start, end), strict=True):
            self.movePoint(handle, QPointF(*point), finish=False, coords="parent")
        self._is_placing = False

    def _report(self) -> None:
        if not self._is_placing:
            self.moved.emit(*self.ends)


def nudged(place: Place, across: float, down: float) -> Place:
    return min(max(place[0] + across, 0), 0.999), min(max(place[1] + down, 0), 0.999)


def rect_of(square: Square) -> QRectF:
    return QRectF(*square.corner, square.size_px, square.size_px)


class Picture(QGraphicsPixmapItem):
    """Pixels stretched over a rectangle of the view."""

    def __init__(self) -> None:
        super().__init__()
        self.setTransformationMode(Qt.TransformationMode.SmoothTransformation)
        self.setShapeMode(QGraphicsPixmapItem.ShapeMode.BoundingRectShape)

    def show_pixels(self, pixels: Array, rect: QRectF) -> None:
        self.setPixmap(QPixmap.fromImage(to_qimage(pixels)))
        across, down = rect.width() / pixels.shape[1], rect.height() / pixels.shape[0]
        self.setTransform(QTransform(across, 0, 0, down, rect.left(), rect.top()))
        self.show()

    def clear(self) -> None:
        self.setPixmap(QPixmap())


def mark(symbol: str, size_px: int, pen: Any, brush: Any = None) -> Any:
    """A symbol that keeps its size on screen."""
    return pg.TargetItem(
        size=size_px, symbol=symbol, pen=pen, brush=pg.mkBrush(brush), movable=False
    )


class FlatView(pg.GraphicsView):  # type: ignore[misc]
    """A 2D view, with y down. The crop is the unit square, unless a subclass says otherwise."""

    moved = Signal()
    """The user zoomed or panned."""

    def __init__(self, cursor: State[Place | None], name: str, grid_colour: Any = None) -> None:
        super().__init__(background=VIEW_GROUND)
        self._place = cursor
        self.setAccessibleName(name)
        self.setAcceptDrops(False)
        self.setAntialiasing(True)
        self.setMinimumSize(140, 110)
        self.box = pg.ViewBox(lockAspect=True, invertY=True, enableMenu=False, defaultPadding=0)
        self.box.disableAutoRange()
        self.setCentralItem(self.box)
        self.picture = self.add(Picture())
        self._home = rect_of(UNIT_SQUARE)
        self.is_home = True
        self._grid = self.add(QGraphicsPathItem(), 5)
        self._grid.setPen(line_pen(grid_colour, 1))
        self._cursor = self.add(mark("+", 14, "k", "w"), 20)
        self._cursor.hide()
        cursor.changed.connect(self._place_cursor)
        self.box.sigRangeChangedManually.connect(self._leave_home)
        self.box.sigResized.connect(self._stay_home)

    @property
    def crop_in_view(self) -> Square | None:
        return UNIT_SQUARE

    @property
    def is_zoomed_in(self) -> bool:
        seen, home = self.box.viewRect(), self._home
        return bool(min(seen.width() / home.width(), seen.height() / home.height()) < 0.99)

    def nudge(self, across: float, down: float) -> None:
        """Handle an arrow key, given in shares of the crop."""
        self._place.set(nudged(self._place.value or (0.5, 0.5), across, down))

    def grow(self, steps: int) -> None:
        """Handle a plus or minus key."""
        self.zoom(ZOOM_STEP**steps)

    def add(self, item: QGraphicsItem, z: float = 0) -> Any:
        self.box.addItem(item, ignoreBounds=True)
        item.setZValue(z)
        return item

    def set_home(self, rect: QRectF) -> None:
        self._home = rect
        side = max(rect.width(), rect.height())
        self.box.setLimits(minXRange=side / 200, minYRange=side / 200)
        self.fit()

    def fit(self) -> None:
        self.is_home = True
        self.box.setRange(self._home, padding=0)

    def go_home(self) -> None:
        self.fit()
        self.moved.emit()

    def zoom(self, factor: float) -> None:
        self.box.scaleBy((1 / factor, 1 / factor))
        self._leave_home()

    def pan(self, steps_across: float, steps_down: float) -> None:
        step = self.box.viewRect().width() / 10
        self.box.translateBy((steps_across * step, steps_down * step))
        self._leave_home()

    def hide_cursor(self, is_hidden: bool) -> None:
        self._cursor.setOpacity(float(not is_hidden))

    def look_at(self, rect: QRectF) -> None:
        self.is_home = False
        self.box.setRange(rect, padding=0)

    def show_grid(self, macula: Macula | None) -> None:
        """Draw the ETDRS grid, even where the crop is too misplaced to have sector numbers."""
        self.draw_grid(EtdrsGrid(macula.field_mm, *macula.fovea_place) if macula else None)

    def draw_grid(self, grid: EtdrsGrid | None) -> None:
        path, crop = QPainterPath(), self.crop_in_view
        if grid and crop:
            centre = crop.point_at(grid.across, grid.down)
            path = grid_path(QPointF(*centre), crop.size_px / grid.field_mm)
        self._grid.setPath(path)

    def point_at(self, position: QPointF) -> Point:
        return Point(*self.box.mapSceneToView(self.mapToScene(position.toPoint())).toTuple())

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        super().mouseMoveEvent(event)
        crop = self.crop_in_view
        place = crop.fractions_of(self.point_at(event.position())) if crop else None
        is_hovering = place and all(0 <= part < 1 for part in place) and not event.buttons()
        self._place.set(place if is_hovering else None)

    def leaveEvent(self, event: QEvent) -> None:
        super().leaveEvent(event)
        self._place.set(None)

    def mouseDoubleClickEvent(self, event: QMouseEvent) -> None:
        self.go_home()

    def keyPressEvent(self, event: QKeyEvent) -> None:
        key, modifiers = event.key(), event.modifiers()
        moves_view = bool(modifiers & Qt.KeyboardModifier.ControlModifier)
        if key in ARROWS and moves_view:
            self.pan(*ARROWS[key])
        elif key in ARROWS:
            step = NUDGE * (5 if modifiers & Qt.KeyboardModifier.ShiftModifier else 1)
            self.nudge(*(way * step for way in ARROWS[key]))
        elif key in SIZE_KEYS and moves_view:
            self.zoom(ZOOM_STEP ** SIZE_KEYS[key])
        elif key in SIZE_KEYS:
            self.grow(SIZE_KEYS[key])
        elif key == Key.Key_Home:
            self.go_home()
        else:
            event.ignore()

    def _place_cursor(self) -> None:
        place, crop = self._place.value, self.crop_in_view
        self._cursor.setVisible(bool(place and crop))
        if place and crop:
            self._cursor.setPos(QPointF(*crop.point_at(*place)))

    def _leave_home(self) -> None:
        self.is_home = False
        self.moved.emit()

    def _stay_home(self) -> None:
        if self.is_home:
            self.fit()
