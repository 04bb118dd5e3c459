"""The photo, with its signs, the crop, the landmarks, the overlay and the ruler."""

import math
from typing import Any

import pyqtgraph as pg
from PySide6.QtCore import QEvent, QPointF, QRectF, Qt
from PySide6.QtGui import QMouseEvent, QPainter, QShowEvent

from maculamap.clinic.examination import Examination
from maculamap.estimate.estimator import Estimate
from maculamap.geometry.shapes import Point, Square
from maculamap.macula.placement import MIN_CROP_PX
from maculamap_app.drawing.canvas import Canvas
from maculamap_app.drawing.figures import draw_stamp
from maculamap_app.drawing.marks import Mark, draw_legend, draw_marks, marks_of
from maculamap_app.drawing.palette import SCREEN
from maculamap_app.ui.state import State
from maculamap_app.ui.views.adjusted_photo import AdjustedPhoto, Adjustment
from maculamap_app.ui.views.flat_view import (
    NUDGE,
    CropBox,
    DraggedLine,
    FlatView,
    Picture,
    line_pen,
    mark,
    rect_of,
)
from maculamap_app.viewer.state.options import Tool
from maculamap_app.viewer.state.session import Session

RESIZE_STEP = 1.02
WITH_HANDLES, HANDLES_REACH = 1.1, 1.25


class PhotoView(FlatView):
    """The photo's 2D view, in its full-size pixels."""

    def __init__(
        self, session: Session, adjustment: State[Adjustment], *, only_to_read: bool = False
    ) -> None:
        """A view that is only to read has no crop and no tools, so nothing in it changes a map."""
        super().__init__(session.cursor, "Photo", (255, 255, 255, 170))
        self.session, self._is_only_to_read = session, only_to_read
        self._wants_handles = self._is_ruler_placed = False
        self.pixels = AdjustedPhoto(self.picture, adjustment, self)
        self.overlay = self.add(Picture(), 1)
        self.sign_marks: list[Mark] = []
        self._outlined: Estimate | None = None
        self.crop_box = self.add(CropBox(), 10)
        self._marks = {
            Tool.FOVEA: self.add(mark("x", 13, "k", "w"), 8),
            Tool.DISC: self.add(mark("s", 9, line_pen("w", 2)), 8),
        }
        self.ruler = self.add(DraggedLine("w"), 12)
        self.ruler_text = self.add(
            pg.TextItem(color="w", fill=(0, 0, 0, 170), anchor=(0.5, -0.4)), 12
        )
        self.crop_box.moved.connect(self._crop_moved)
        self.ruler.moved.connect(self._measure)
        self.box.sigRangeChanged.connect(self._zoomed)
        self.moved.connect(self._zoomed)
        self.sceneObj.sigMouseClicked.connect(self._clicked)
        session.changed.connect(self._refresh)
        self._refresh()

    @property
    def crop_in_view(self) -> Square | None:
        return self.session.estimate.macula.crop if self.session.estimate else None

    @property
    def has_tools(self) -> bool:
        """Whether the crop, the landmarks and the ruler are shown. What is hidden cannot move."""
        return not (self._is_only_to_read or self.session.options.value.bare)

    def home_rect(self, examination: Examination) -> QRectF:
        """What is in view before any zoom: the photographed area, and the crop's handles."""
        photo, crop = examination.photo, examination.crop_or_guess
        field = rect_of(photo.field_square) & QRectF(0, 0, photo.width, photo.height)
        with_handles = rect_of(Square(crop.centre, WITH_HANDLES * crop.size_px))
        return field if self._is_only_to_read else field | with_handles

    def use_tool(self, tool: Tool) -> None:
        self.session.use_tool(tool)
        self._want_handles(True)
        self.setFocus()

    def nudge(self, across: float, down: float) -> None:
        examination, tool = self.session.examination, self.session.tool
        if examination is None or not self.has_tools:
            self.pan(across / NUDGE, down / NUDGE)
            return
        crop = self.crop_box.square

        def moved(point: Point) -> Point:
            return Point(point.x + across * crop.size_px, point.y + down * crop.size_px)

        if tool is Tool.CROP:
            self._set_crop(Square(moved(crop.centre), crop.size_px))
        elif tool is Tool.RULER:
            self._set_ruler(*map(moved, self.ruler.ends))
        else:
            self._set_mark(tool, moved(self._landmarks(examination)[tool] or crop.centre))

    def grow(self, steps: int) -> None:
        crop = self.crop_box.square
        if not self.has_tools:
            super().grow(steps)
        elif self.session.tool is Tool.RULER:
            start, end = self.ruler.ends
            self._set_ruler(start, Point(end.x + steps * NUDGE * crop.size_px, end.y))
        elif self.session.examination:
            self._set_crop(Square(crop.centre, max(crop.size_px * RESIZE_STEP**steps, MIN_CROP_PX)))

    def drawForeground(self, painter: QPainter, rect: QRectF) -> None:  # noqa: N802
        canvas, view = Canvas(painter, SCREEN), QRectF(self.viewport().rect())
        if self._outlined:  # On the estimate's own crop, so that a drag leaves them in place.
            crop = self.box.mapViewToScene(rect_of(self._outlined.macula.crop)).boundingRect()
            draw_marks(canvas, crop, self.sign_marks)
        draw_legend(canvas, view.bottomLeft(), self.sign_marks, room=view.width())
        if self.overlay.isVisible() and (scene := self.session.scene):
            draw_stamp(canvas, view, scene.stamp)

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        crop = self.crop_box.square
        near = rect_of(Square(crop.centre, HANDLES_REACH * crop.size_px))
        self._want_handles(near.contains(*self.point_at(event.position())))
        super().mouseMoveEvent(event)

    def leaveEvent(self, event: QEvent) -> None:
        super().leaveEvent(event)
        self._want_handles(False)

    def _want_handles(self, are_wanted: bool) -> None:
        """The handles show under the mouse, for the crop's keys, and on a crop that is a guess."""
        self._wants_handles = are_wanted
        self.crop_box.show_handles(are_wanted or self.session.estimate is None)

    def showEvent(self, event: QShowEvent) -> None:
        super().showEvent(event)
        self._refresh()

    def _refresh(self) -> None:
        if not self.isVisible():
            return
        examination, options = self.session.examination, self.session.options.value
        photo = examination.photo if examination else None
        is_new = photo is not self.pixels.photo
        if is_new:
            self.crop_box.is_dragged = self._wants_handles = False
            self.pixels.show(photo)
        for item in (self.overlay, self.ruler, self.ruler_text, *self._marks.values()):
            item.hide()
        self.crop_box.setVisible(examination is not None and self.has_tools)
        estimate = None if options.bare else self.session.estimate
        self.hide_cursor(options.bare)
        self.show_grid(estimate.macula if estimate and options.grid else None)
        if (outlined := estimate if options.signs else None) is not self._outlined:
            self._outlined, self.sign_marks = outlined, marks_of(outlined.signs) if outlined else []
        self.viewport().update()
        if examination is None:
            return
        crop = examination.crop_or_guess
        if is_new:
            self.set_home(self.home_rect(examination))
            self._zoomed()
            self._is_ruler_placed = False
        if not self.crop_box.is_dragged and self.session.is_settled:
            self.crop_box.place(crop, is_guess=examination.estimate is None)
        if options.overlay and estimate and (scene := self.session.scene):
            self.overlay.show_pixels(scene.overlay(), rect_of(crop))
            self.overlay.setOpacity(options.overlay_percent / 100)
        if self.has_tools:
            self._show_tools(examination)
        marks_by_click = self.has_tools and self.session.tool in self._marks
        self.setCursor(Qt.CursorShape.CrossCursor if marks_by_click else Qt.CursorShape.ArrowCursor)

    def _show_tools(self, examination: Examination) -> None:
        self.crop_box.translatable = self.session.tool is Tool.CROP
        self._want_handles(self._wants_handles)
        for tool, point in self._landmarks(examination).items():
            if point:
                self._marks[tool].setPos(QPointF(*point))
                self._marks[tool].show()
        if self.session.tool is Tool.RULER:
            if not self._is_ruler_placed:
                crop, self._is_ruler_placed = examination.crop_or_guess, True
                self.ruler.place(crop.point_at(0.25, 0.75), crop.point_at(0.75, 0.75))
            self.ruler.show()
            self.ruler_text.show()
            self._measure()

    def _landmarks(self, examination: Examination) -> dict[Tool, Point | None]:
        corrections = self.session.review.corrections
        if examination.estimate and (corrections.whole or self.crop_box.is_dragged):
            macula = examination.estimate.macula
            return {Tool.FOVEA: macula.fovea, Tool.DISC: macula.disc}
        return {
            Tool.FOVEA: corrections.fovea or examination.detection.fovea,
            Tool.DISC: corrections.disc or examination.detection.disc,
        }

    def _crop_moved(self, square: Square, final: bool) -> None:
        self.session.correct(final=final, crop=square, whole=False)

    def _set_crop(self, square: Square) -> None:
        self.crop_box.place(square, is_guess=False)
        self._want_handles(True)
        self._crop_moved(square, final=True)

    def _set_mark(self, tool: Tool, point: Point) -> None:
        """Mark the fovea or the disc. The crop goes back to 7 mm around the fovea."""
        marks: dict[str, Any] = {"fovea" if tool is Tool.FOVEA else "disc": point}
        self.session.correct(**marks, crop=None, whole=False)

    def _clicked(self, click: Any) -> None:
        examination, tool = self.session.examination, self.session.tool
        is_marking = self.has_tools and tool in self._marks
        if examination and is_marking and click.button() == Qt.MouseButton.LeftButton:
            self._set_mark(tool, Point(*self.box.mapSceneToView(click.scenePos()).toTuple()))
            needs_disc = not self._landmarks(examination)[Tool.DISC]
            self.session.use_tool(Tool.DISC if needs_disc else Tool.CROP)

    def _set_ruler(self, start: Point, end: Point) -> None:
        self.ruler.place(start, end)
        self._measure()

    def _measure(self) -> None:
        start, end = self.ruler.ends
        px_per_mm = self.session.examination.px_per_mm if self.session.examination else None
        self.ruler_text.setPos((start.x + end.x) / 2, (start.y + end.y) / 2)
        self.ruler_text.setText(
            f"≈ {math.dist(start, end) / px_per_mm:.1f} mm"
            if px_per_mm
            else "Mark fovea and disc to measure"
        )

    def _zoomed(self) -> None:
        self.crop_box.is_hollow = self.is_zoomed_in
        if (self._is_only_to_read or not self.is_home) and self.box.width():
            screen_px = self.box.width() * self.devicePixelRatioF()
            self.pixels.zoomed_to(self.box.viewRect().width() / screen_px)
