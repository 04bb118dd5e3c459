"""The parts that reports and pictures are made of. Each fills the box that it is given."""

import numpy as np
from PySide6.QtCore import QPointF, QRectF

from maculamap.arrays import Array
from maculamap.estimate.estimator import Estimate
from maculamap.estimate.readings import GRID
from maculamap.geometry.laterality import Eye
from maculamap.thickness.colours import ColourScale
from maculamap.thickness.etdrs import Sector, direction_names
from maculamap_app.exports.canvas import Align, Canvas, grid_path
from maculamap_app.exports.handout import Handout
from maculamap_app.exports.relief import Relief

OVERLAY_OPACITY = 0.35
DIAGRAM_RADII = (0.27, 0.64, 1.0)
"""The diagram's circles are not to scale, so that the numbers fit."""
COMPASS = {"superior": (0, -1), "left": (-1, 0), "inferior": (0, 1), "right": (1, 0), "": (0, 0)}
RANGE_NOTE = "90% intervals. A range alone: there the model does not beat the average eye."
NO_SECTORS = "No sector numbers: the crop is not 6 to 8 mm around the fovea."
BAR_HEIGHT = 30


def draw_photo(canvas: Canvas, box: QRectF, handout: Handout) -> None:
    """The photo, with the map over it. `box` is square."""
    canvas.fill(box, "black")
    canvas.picture(box, handout.picture)
    estimate = handout.estimate
    margin = box.width() * (1 - estimate.macula.crop.size_px / handout.picture_square.size_px) / 2
    crop_box = box.adjusted(margin, margin, -margin, -margin)
    canvas.picture(crop_box, handout.scale.paint(estimate.thickness_um), OVERLAY_OPACITY)
    _draw_grid(canvas, crop_box, estimate, "#b0ffffff")


def draw_map(canvas: Canvas, box: QRectF, handout: Handout) -> None:
    """The map with its grid and directions. `box` is square; the colour bar goes below it."""
    estimate = handout.estimate
    canvas.fill(box, canvas.inks.rule)
    canvas.picture(box, handout.scale.paint(estimate.thickness_um))
    _draw_grid(canvas, box, estimate, "#90000000")
    reach = box.width() / 2 - 9
    for name, way in zip(direction_names(estimate.macula.eye), COMPASS.values(), strict=False):
        at = box.center() + QPointF(*way) * reach
        canvas.fill(QRectF(at.x() - 8, at.y() - 8, 16, 16), "#b0000000")
        canvas.label(at, name[0], 11, "white", bold=True)
    draw_colour_bar(
        canvas, QRectF(box.left(), box.bottom() + 6, box.width(), BAR_HEIGHT), handout.scale
    )


def draw_colour_bar(canvas: Canvas, box: QRectF, scale: ColourScale) -> None:
    bar = QRectF(box.left() + 12, box.top(), box.width() - 58, box.height() * 0.36)
    size = round(box.height() * 0.37)
    canvas.fill(bar.adjusted(-0.6, -0.6, 0.6, 0.6), canvas.inks.quiet)
    canvas.picture(bar, scale.table[None])
    low, high = scale.limits_um
    for value, text in scale.ticks:
        at = QPointF(bar.left() + bar.width() * (value - low) / (high - low), bar.bottom() + size)
        canvas.label(at, text, size, canvas.inks.quiet)
    canvas.label(QPointF(bar.right() + 24, bar.center().y() - 1), "µm", size, canvas.inks.quiet)


def draw_sectors(canvas: Canvas, box: QRectF, handout: Handout) -> None:
    estimate, inks = handout.estimate, canvas.inks
    readings = estimate.readings()
    if not readings:
        canvas.text(box, NO_SECTORS, 14, inks.quiet, Align.AlignCenter)
        return
    radius = min(box.width() - 44, box.height() - 88) / 2
    centre = QPointF(box.center().x(), box.top() + 20 + radius)
    canvas.stroke(grid_path(centre, radius, DIAGRAM_RADII), inks.quiet)
    for name, way in zip(direction_names(estimate.macula.eye), COMPASS.values(), strict=False):
        canvas.label(centre + QPointF(*way) * (radius + 12), name[0], 13, inks.accent, bold=True)
    size = round(radius / 14.5)
    for sector in Sector:
        distance = {"centre": 0, "inner": 0.455, "outer": 0.82}[sector.ring] * radius
        at = centre + QPointF(*COMPASS[sector.direction]) * distance
        reading = readings.get(sector)
        if reading is None or reading.range_only:
            canvas.label(at, reading.range_text if reading else "blank", size)
        else:
            canvas.label(at - QPointF(0, 0.7 * size), reading.value_text, size * 3 // 2, bold=True)
            canvas.label(at + QPointF(0, 0.8 * size), reading.range_text, size, inks.quiet)
    volume = readings[GRID].volume_text if GRID in readings else "none, since a sector is blank"
    canvas.label(QPointF(centre.x(), box.bottom() - 30), f"Volume: {volume}", 13, bold=True)
    note_box = QRectF(box.left(), box.bottom() - 18, box.width(), 18)
    canvas.text(note_box, RANGE_NOTE, 11, inks.quiet, Align.AlignCenter)


def draw_relief(
    canvas: Canvas, box: QRectF, relief: Relief, heights_um: Array, colours: Array, eye: Eye | None
) -> None:
    """`relief` has the shape of `box`, at any resolution."""
    canvas.picture(box, relief.render(heights_um, colours))
    size = int(np.clip(box.width() / 36, 10, 16))
    places = relief.label_pixels() * box.width() / relief.width_px
    for name, (x, y) in zip(direction_names(eye), places.tolist(), strict=True):
        canvas.label(box.topLeft() + QPointF(x, y), name, size, canvas.inks.quiet)
    caption = f"{relief.field_mm:.1f} mm wide · height ×{relief.exaggeration:g} · on a flat base"
    canvas.label(QPointF(box.center().x(), box.bottom() - size), caption, size, canvas.inks.quiet)


def draw_surface(canvas: Canvas, box: QRectF, handout: Handout) -> None:
    macula, heights_um = handout.estimate.macula, handout.estimate.thickness_um
    px_per_unit = min(canvas.painter.transform().m11(), 2)
    size = (box.size() * px_per_unit).toSize()
    relief = Relief(macula.field_mm, size.width(), size.height())
    draw_relief(canvas, box, relief, heights_um, handout.scale.paint(heights_um), macula.eye)


def draw_caution(canvas: Canvas, box: QRectF, text: str, size: int = 14) -> None:
    canvas.fill(box, canvas.inks.caution_ground)
    inner = box.adjusted(10, 2, -10, -2)
    canvas.text(inner, text, size, canvas.inks.caution, Align.AlignLeft | Align.AlignVCenter)


def _draw_grid(canvas: Canvas, box: QRectF, estimate: Estimate, colour: str) -> None:
    if grid := estimate.macula.grid:
        centre = box.topLeft() + QPointF(grid.across, grid.down) * box.width()
        canvas.painter.setClipRect(box)
        canvas.stroke(grid_path(centre, box.width() / grid.field_mm), colour, 0.9)
        canvas.painter.setClipping(False)
