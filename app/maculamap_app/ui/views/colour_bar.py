"""The colour scale of what is on screen."""

from PySide6.QtCore import QRectF
from PySide6.QtGui import QPaintEvent
from PySide6.QtWidgets import QWidget

from maculamap.thickness.colours import ColourScale
from maculamap_app.drawing.canvas import canvas_on
from maculamap_app.drawing.figures import draw_colour_bar
from maculamap_app.drawing.palette import SCREEN


class ColourBar(QWidget):
    def __init__(self, height: int = 32) -> None:
        super().__init__()
        self.scale: ColourScale | None = None
        self.setFixedHeight(height)

    def set_scale(self, scale: ColourScale | None) -> None:
        if scale != self.scale:
            self.scale = scale
            self.update()

    def paintEvent(self, event: QPaintEvent) -> None:
        if self.scale:
            with canvas_on(self, self.width(), self.height(), SCREEN) as canvas:
                draw_colour_bar(canvas, QRectF(self.rect()).adjusted(6, 2, 0, 0), self.scale)
