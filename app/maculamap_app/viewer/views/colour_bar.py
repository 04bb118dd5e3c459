"""The colour scale of what is on screen."""

from PySide6.QtCore import QRectF
from PySide6.QtGui import QPaintEvent
from PySide6.QtWidgets import QWidget

from maculamap.thickness.colours import ColourScale
from maculamap_app.exports.canvas import SCREEN, canvas_on
from maculamap_app.exports.panels import draw_colour_bar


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
