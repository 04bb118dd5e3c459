"""The parts that reports and pictures are made of. Each fills the box that it is given."""

from PySide6.QtCore import QPointF, QRectF

from maculamap.estimate.estimator import Estimate
from maculamap.estimate.readings import GRID
from maculamap.thickness.etdrs import Sector, direction_names
from maculamap_app.drawing.canvas import Align, Canvas, grid_path
from maculamap_app.drawing.figures import BAR_HEIGHT, draw_colour_bar, draw_relief
from maculamap_app.drawing.relief import Relief
from maculamap_app.exports.export_data import ExportData

OVERLAY_OPACITY = 0.35
DIAGRAM_RADII = (0.27, 0.64, 1.0)
"""The diagram's circles are not to scale, so that the numbers fit."""
COMPASS = {"superior": (0, -1), "left": (-1, 0), "inferior": (0, 1), "right": (1, 0), "": (0, 0)}
RANGE_NOTE = "90% intervals. A range alone: there the model does not beat the average eye."
NO_SECTORS = "No sector numbers: the crop is not 6 to 8 mm around the fovea."


def draw_photo(canvas: Canvas, box: QRectF, data: ExportData) -> None:
    """The photo, with the map over it. `box` is square."""
    canvas.fill(box, "black")
    canvas.picture(box, data.picture)
    estimate = data.estimate
    margin = box.width() * (1 - estimate.macula.crop.size_px / data.picture_square.size_px) / 2
    crop_box = box.adjusted(margin, margin, -margin, -margin)
    canvas.picture(crop_box, data.scale.paint(estimate.thickness_um), OVERLAY_OPACITY)
    _draw_grid(canvas, crop_box, estimate, "#b0ffffff")


def draw_map(canvas: Canvas, box: QRectF, data: ExportData) -> None:
    """The map with its grid and directions. `box` is square; the colour bar goes below it."""
    estimate = data.estimate
    canvas.fill(box, canvas.palette.rule)
    canvas.picture(box, data.scale.paint(estimate.thickness_um))
    _draw_grid(canvas, box, estimate, "#90000000")
    reach = box.width() / 2 - 9
    for name, way in zip(direction_names(estimate.macula.eye), COMPASS.values(), strict=False):
        at = box.center() + QPointF(*way) * reach
        canvas.fill(QRectF(at.x() - 8, at.y() - 8, 16, 16), "#b0000000")
        canvas.label(at, name[0], 11, "white", bold=True)
    draw_colour_bar(
        canvas, QRectF(box.left(), box.bottom() + 6, box.width(), BAR_HEIGHT), data.scale
    )


def draw_sectors(canvas: Canvas, box: QRectF, data: ExportData) -> None:
    estimate, palette = data.estimate, canvas.palette
    readings = estimate.readings()
    if not readings:
        canvas.text(box, NO_SECTORS, 14, palette.quiet, Align.AlignCenter)
        return
    radius = min(box.width() - 44, box.height() - 88) / 2
    centre = QPointF(box.center().x(), box.top() + 20 + radius)
    canvas.stroke(grid_path(centre, radius, DIAGRAM_RADII), palette.quiet)
    for name, way in zip(direction_names(estimate.macula.eye), COMPASS.values(), strict=False):
        canvas.label(centre + QPointF(*way) * (radius + 12), name[0], 13, palette.accent, bold=True)
    size = round(radius / 14.5)
    for sector in Sector:
        distance = {"centre": 0, "inner": 0.455, "outer": 0.82}[sector.ring] * radius
        at = centre + QPointF(*COMPASS[sector.direction]) * distance
        reading = readings.get(sector)
        if reading is None or reading.range_only:
            canvas.label(at, reading.range_text if reading else "blank", size)
        else:
            canvas.label(at - QPointF(0, 0.7 * size), reading.value_text, size * 3 // 2, bold=True)
            canvas.label(at + QPointF(0, 0.8 * size), reading.range_text, size, palette.quiet)
    volume = readings[GRID].volume_text if GRID in readings else "none, since a sector is blank"
    canvas.label(QPointF(centre.x(), box.bottom() - 30), f"Volume: {volume}", 13, bold=True)
    note_box = QRectF(box.left(), box.bottom() - 18, box.width(), 18)
    canvas.text(note_box, RANGE_NOTE, 11, palette.quiet, Align.AlignCenter)


def draw_surface(canvas: Canvas, box: QRectF, data: ExportData) -> None:
    macula, heights_um = data.estimate.macula, data.estimate.thickness_um
    px_per_unit = min(canvas.painter.transform().m11(), 2)
    size = (box.size() * px_per_unit).toSize()
    relief = Relief(macula.field_mm, size.width(), size.height())
    draw_relief(canvas, box, relief, heights_um, data.scale.paint(heights_um), macula.eye)


def _draw_grid(canvas: Canvas, box: QRectF, estimate: Estimate, colour: str) -> None:
    if grid := estimate.macula.grid:
        centre = box.topLeft() + QPointF(grid.across, grid.down) * box.width()
        canvas.painter.setClipRect(box)
        canvas.stroke(grid_path(centre, box.width() / grid.field_mm), colour, 0.9)
        canvas.painter.setClipping(False)
