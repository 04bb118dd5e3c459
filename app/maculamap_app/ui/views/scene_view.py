"""A scene in 2D, with its directions and its stamp, and the colour bar that goes with it."""

from PySide6.QtCore import QRectF
from PySide6.QtGui import QColor, QPainter, QPaintEvent, QShowEvent
from PySide6.QtWidgets import QWidget

from maculamap.arrays import resize_square
from maculamap.geometry.shapes import Place
from maculamap.thickness.colours import ColourScale
from maculamap_app.drawing.bullseye import draw_directions
from maculamap_app.drawing.canvas import Align, Canvas, canvas_on
from maculamap_app.drawing.figures import GRID_INK, draw_colour_bar, draw_sector_values, draw_stamp
from maculamap_app.drawing.palette import SCREEN
from maculamap_app.drawing.scenes import PICTURE_PX, Scene
from maculamap_app.ui.state import State
from maculamap_app.ui.views.flat_view import UNIT_SQUARE, FlatView, rect_of

LARGEST_PICTURES = 3
"""A map is drawn at a whole number of times `PICTURE_PX`, up to this."""


class SceneView(FlatView):
    """A scene's 2D view, in fractions of the map's side."""

    def __init__(self, cursor: State[Place | None], name: str) -> None:
        super().__init__(cursor, name, QColor(GRID_INK))
        self.shown: Scene | None = None
        self.shows_values = False
        """Whether the sectors' values are written on the map."""
        self.why_empty = ""
        """What the view says while it has no scene."""
        self._drawn: tuple[Scene | None, int] = None, 0
        self.box.sigRangeChanged.connect(self._draw)
        self.box.sigResized.connect(self._draw)

    def show_scene(self, scene: Scene | None) -> None:
        self.shown = scene
        self._draw()
        self.viewport().update()

    def showEvent(self, event: QShowEvent) -> None:
        super().showEvent(event)
        self._draw()

    def drawForeground(self, painter: QPainter, rect: QRectF) -> None:  # noqa: N802
        canvas, box = Canvas(painter, SCREEN), self._map_box()
        if scene := self.shown:
            if self.shows_values and scene.grid and scene.bullseye:
                draw_sector_values(canvas, box, scene.grid, scene.bullseye)
            reach, eye = box.width() / 2 - 7, scene.directions_eye
            draw_directions(canvas, box.center(), reach, eye)
            draw_stamp(canvas, box & QRectF(self.viewport().rect()), scene.stamp)
        else:
            view = QRectF(self.viewport().rect())
            canvas.text(view, self.why_empty, 13, SCREEN.quiet, Align.AlignCenter)

    def _map_box(self) -> QRectF:
        box: QRectF = self.box.mapViewToScene(rect_of(UNIT_SQUARE)).boundingRect()
        return box

    def _draw(self) -> None:
        if not self.isVisible():
            return
        on_screen_px = self._map_box().width() * self.devicePixelRatioF()
        times = min(round(on_screen_px / PICTURE_PX), LARGEST_PICTURES)
        if (self.shown, times) == self._drawn:
            return
        self._drawn = scene, _ = self.shown, times
        if scene is None:
            self.picture.clear()
        else:
            pixels = scene.flat_colours if times <= 1 else scene.flat_picture(times * PICTURE_PX)
            if not times:  # Qt would skip pixels, and break the thin lines.
                pixels = resize_square(pixels, PICTURE_PX // 2)
            self.picture.show_pixels(pixels, rect_of(UNIT_SQUARE))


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
