"""The things that a user drags: the crop's box, and lines."""

from typing import Any

import pyqtgraph as pg
from PySide6.QtCore import QPointF, Qt, Signal
from PySide6.QtGui import QGuiApplication, QPainterPath, QPen

from maculamap.geometry.shapes import Point, Square
from maculamap.macula.placement import MIN_CROP_PX
from maculamap_app.drawing.palette import SCREEN

RIM_PX = 7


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
