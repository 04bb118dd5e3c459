"""The outlines of an estimate's signs, as an item of the photo's view."""

from PySide6.QtCore import QRectF
from PySide6.QtGui import QPainter
from PySide6.QtWidgets import QGraphicsItem, QStyleOptionGraphicsItem, QWidget

from maculamap.estimate.estimator import Estimate
from maculamap_app.drawing.canvas import Canvas
from maculamap_app.drawing.marks import Mark, draw_marks, marks_of
from maculamap_app.drawing.palette import SCREEN
from maculamap_app.ui.views.flat_view import rect_of


class SignMarks(QGraphicsItem):
    """The outlines, laid on the estimate's own crop so that a drag leaves them in place."""

    def __init__(self) -> None:
        super().__init__()
        self.marks: list[Mark] = []
        self._estimate: Estimate | None = None

    def show_signs(self, estimate: Estimate | None) -> None:
        if estimate is not self._estimate:
            self.prepareGeometryChange()
            self._estimate, self.marks = estimate, marks_of(estimate.signs) if estimate else []

    def boundingRect(self) -> QRectF:  # noqa: N802
        return rect_of(self._estimate.macula.crop) if self._estimate else QRectF()

    def paint(
        self, painter: QPainter, option: QStyleOptionGraphicsItem, widget: QWidget | None = None
    ) -> None:
        # Drawn in the screen's pixels, the lines stay thin however far the photo is zoomed.
        on_screen = painter.transform().mapRect(self.boundingRect())
        painter.resetTransform()
        draw_marks(Canvas(painter, SCREEN), on_screen, self.marks)
