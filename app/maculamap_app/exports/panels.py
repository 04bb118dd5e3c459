"""The parts that reports and pictures are made of. Each fills the box that it is given."""

from PySide6.QtCore import QRectF
from PySide6.QtGui import QPainterPath

from maculamap.arrays import Array
from maculamap.thickness.colours import ColourScale
from maculamap_app.drawing import maps
from maculamap_app.drawing.bullseye import draw_bullseye
from maculamap_app.drawing.canvas import Canvas
from maculamap_app.drawing.figures import BAR_HEIGHT, CAPTION_HEIGHT, draw_colour_bar, draw_relief
from maculamap_app.drawing.marks import draw_legend, draw_marks, marks_of
from maculamap_app.drawing.scenes import Scene
from maculamap_app.drawing.surface import Surface
from maculamap_app.exports.export_data import ExportData

SMALL_BOX = 250


def draw_photo(canvas: Canvas, box: QRectF, data: ExportData) -> None:
    """The photo, with its crop and its signs. `box` is square."""
    margin = box.width() * (1 - data.estimate.macula.crop.size_px / data.picture_square.size_px) / 2
    _draw_marked(canvas, box, data, data.picture, margin)


def draw_crop(canvas: Canvas, box: QRectF, data: ExportData) -> None:
    """The crop alone, with its signs."""
    _draw_marked(canvas, box, data, data.crop.retina, 0)


def draw_map(canvas: Canvas, box: QRectF, data: ExportData) -> None:
    draw_scene(canvas, box, data.scene, data.scale)


def draw_scene(canvas: Canvas, box: QRectF, scene: Scene, scale: ColourScale) -> None:
    """A map with its grid and directions. `box` is square; the colour bar goes below it."""
    maps.draw_map(canvas, box, scene, values=False)
    height = BAR_HEIGHT if box.width() > SMALL_BOX else 0.72 * BAR_HEIGHT
    draw_colour_bar(canvas, QRectF(box.left(), box.bottom() + 5, box.width(), height), scale)


def draw_sectors(canvas: Canvas, box: QRectF, data: ExportData) -> None:
    assert data.scene.bullseye
    draw_bullseye(canvas, box, data.scene.bullseye)


def draw_surface(canvas: Canvas, box: QRectF, data: ExportData) -> None:
    draw_relief(canvas, box.adjusted(0, 0, 0, -CAPTION_HEIGHT), Surface(data.scene))


def _draw_marked(
    canvas: Canvas, box: QRectF, data: ExportData, picture: Array, margin: float
) -> None:
    canvas.fill(box, "black")
    canvas.picture(box, picture)
    crop_box, outline = box.adjusted(margin, margin, -margin, -margin), QPainterPath()
    if margin:
        outline.addRect(crop_box)
        canvas.stroke(outline, "#b0ffffff", 0.7)
    marks = marks_of(data.signs)
    draw_marks(canvas, crop_box, marks, crop_box.width() / 360)
    draw_legend(canvas, box.bottomLeft(), marks, 11 if box.width() > SMALL_BOX else 8)
