"""The parts that reports and pictures are made of. Each fills the box that it is given."""

from dataclasses import replace

from PySide6.QtCore import QPointF, QRectF
from PySide6.QtGui import QPainterPath

from maculamap.estimate.estimator import Estimate
from maculamap.estimate.readings import GRID
from maculamap.thickness.etdrs import Sector, direction_names
from maculamap_app.drawing.canvas import Align, Canvas, grid_path
from maculamap_app.drawing.figures import BAR_HEIGHT, CAPTION_HEIGHT, draw_colour_bar, draw_relief
from maculamap_app.drawing.hatching import DIM_NOTE, HATCHED_MARK, HATCHED_NOTE, hatched_regions
from maculamap_app.drawing.marks import draw_legend, draw_marks, marks_of
from maculamap_app.drawing.relief import Relief
from maculamap_app.exports.export_data import ExportData

DIAGRAM_RADII = (0.27, 0.64, 1.0)
"""The diagram's circles are not to scale, so that the numbers fit."""
COMPASS = {"superior": (0, -1), "left": (-1, 0), "inferior": (0, 1), "right": (1, 0), "": (0, 0)}
NO_SECTORS = "No sector numbers: the crop is not 6 to 8 mm around the fovea."


def sector_note(estimate: Estimate) -> str:
    """What the ranges, the dimming and the marks of an estimate's sector numbers mean."""
    hatched = hatched_regions(estimate)
    unskilled = {region for region, one in estimate.readings().items() if one.range_only}
    notes = [HATCHED_NOTE] * bool(hatched) + [DIM_NOTE] * bool(unskilled - hatched)
    return " ".join(["Ranges are 90% intervals.", *notes])


def draw_photo(canvas: Canvas, box: QRectF, data: ExportData) -> None:
    """The photo, with its crop and its signs. `box` is square."""
    canvas.fill(box, "black")
    canvas.picture(box, data.picture)
    margin = box.width() * (1 - data.estimate.macula.crop.size_px / data.picture_square.size_px) / 2
    crop_box, outline = box.adjusted(margin, margin, -margin, -margin), QPainterPath()
    if margin:
        outline.addRect(crop_box)
        canvas.stroke(outline, "#b0ffffff", 0.7)
    marks = marks_of(data.signs)
    draw_marks(canvas, crop_box, marks, crop_box.width() / 360)
    draw_legend(canvas, box.bottomLeft(), marks, 11 if box.width() > 300 else 9)


def draw_crop(canvas: Canvas, box: QRectF, data: ExportData) -> None:
    """The crop alone, for a box in which the whole photo would make its lesions too small."""
    draw_photo(canvas, box, replace(data, picture_square=data.estimate.macula.crop))


def draw_map(canvas: Canvas, box: QRectF, data: ExportData) -> None:
    """The map with its grid and directions. `box` is square; the colour bar goes below it."""
    estimate = data.estimate
    canvas.fill(box, canvas.palette.rule)
    canvas.picture(box, data.colours)
    _draw_grid(canvas, box, estimate)
    reach = box.width() / 2 - 9
    for name, way in zip(
        direction_names(estimate.macula.directions_eye), COMPASS.values(), strict=False
    ):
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
    radius = min(box.width() - 44, box.height() - 100) / 2
    centre = QPointF(box.center().x(), box.top() + 20 + radius)
    canvas.stroke(grid_path(centre, radius, DIAGRAM_RADII), palette.quiet)
    for name, way in zip(
        direction_names(estimate.macula.directions_eye), COMPASS.values(), strict=False
    ):
        canvas.label(centre + QPointF(*way) * (radius + 12), name[0], 13, palette.accent, bold=True)
    size, hatched = round(radius / 15), hatched_regions(estimate)
    for sector in Sector:
        distance = {"centre": 0, "inner": 0.455, "outer": 0.82}[sector.ring] * radius
        at = centre + QPointF(*COMPASS[sector.direction]) * distance
        if reading := readings.get(sector):
            value = reading.value_text + HATCHED_MARK * (sector in hatched)
            is_dim = reading.range_only or sector in hatched
            above, colour = at - QPointF(0, 0.7 * size), palette.quiet if is_dim else palette.text
            canvas.label(above, value, size * 8 // 5, colour, bold=not is_dim)
            canvas.label(at + QPointF(0, 0.8 * size), reading.range_text, size, palette.quiet)
        else:
            canvas.label(at, "blank", size)
    whole, at = readings.get(GRID), QPointF(centre.x(), box.bottom() - 42)
    if whole:
        is_dim = whole.range_only or GRID in hatched
        text = f"Volume: {whole.volume_text}{HATCHED_MARK * (GRID in hatched)}"
        canvas.label(at, text, 13, palette.quiet if is_dim else palette.text, bold=not is_dim)
    else:
        canvas.label(at, "Volume: none, since a sector is blank", 13)
    note_box = QRectF(box.left(), box.bottom() - 30, box.width(), 30)
    canvas.text(note_box, sector_note(estimate), 11, palette.quiet, Align.AlignHCenter)


def draw_surface(canvas: Canvas, box: QRectF, data: ExportData) -> None:
    macula, heights_um = data.estimate.macula, data.estimate.thickness_um
    box = box.adjusted(0, 0, 0, -CAPTION_HEIGHT)
    px_per_unit = min(canvas.painter.transform().m11(), 2)
    size = (box.size() * px_per_unit).toSize()
    relief = Relief(macula.field_mm, size.width(), size.height())
    draw_relief(canvas, box, relief, heights_um, data.colours, macula.directions_eye)


def _draw_grid(canvas: Canvas, box: QRectF, estimate: Estimate) -> None:
    if grid := estimate.macula.grid:
        centre = box.topLeft() + QPointF(grid.across, grid.down) * box.width()
        canvas.painter.setClipRect(box)
        canvas.stroke(grid_path(centre, box.width() / grid.field_mm), "#90000000", 0.9)
        canvas.painter.setClipping(False)
