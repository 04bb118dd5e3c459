"""The ETDRS sectors as a bullseye: the same numbers and words on screen and on paper."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import partial
from typing import NamedTuple

from PySide6.QtCore import QPointF, QRectF

from maculamap.estimate.estimator import Estimate
from maculamap.estimate.readings import GRID
from maculamap.geometry.laterality import Eye
from maculamap.thickness.etdrs import Sector, direction_names, sector_means
from maculamap_app.drawing.canvas import (
    LEFT_MIDDLE,
    RIGHT_MIDDLE,
    Align,
    Canvas,
    centred,
    grid_path,
    text_size,
)
from maculamap_app.drawing.palette import Palette
from maculamap_app.drawing.summary import (
    DIM_NOTE,
    HATCHED_MARK,
    HATCHED_NOTE,
    VISIBLE_RISE_UM,
    hatched_regions,
)

RADII = (0.24, 0.62, 1.0)
"""The circles are not to scale, so that the numbers fit."""
COMPASS = {"superior": (0, -1), "left": (-1, 0), "inferior": (0, 1), "right": (1, 0), "": (0, 0)}
NO_SECTORS = "No sector numbers: the crop is not 6 to 8 mm around the fovea."
RANGES_NOTE = "Thickness in µm, with its 90% interval."
RAISED_NOTE = f"Bold: {VISIBLE_RISE_UM:.0f} µm or more above a healthy eye."
RIM, VOLUME_HEIGHT, NOTE_SIZE, SMALLEST_SIZE = 18, 22, 11, 8
SMALLEST_RADIUS = 92


class Figures(NamedTuple):
    """A value and its 90% interval, as they are written."""

    value: str
    interval: str
    is_dim: bool
    is_raised: bool = False
    """It lies well above a healthy eye's, and so stands out even where it is dim."""

    def colour(self, palette: Palette) -> str:
        if self.is_raised:
            return (palette.slight_signs if self.is_dim else palette.marked_signs).text
        return palette.quiet if self.is_dim else palette.text


BLANK = Figures("blank", "", is_dim=True)


@dataclass(frozen=True)
class Bullseye:
    sectors: Mapping[Sector, Figures]
    """Sectors that are over a tenth blank are left out, and a misplaced crop has none."""
    volume: str
    is_volume_dim: bool
    note: str
    """What the ranges, the grey and the marks mean, or why there are no numbers."""
    directions_eye: Eye | None


def bullseye_of(estimate: Estimate) -> Bullseye:
    readings, hatched = estimate.readings(), hatched_regions(estimate)
    unskilled = {region for region, reading in readings.items() if reading.range_only}
    dim, whole = hatched | unskilled, readings.get(GRID)
    grid = estimate.macula.grid
    rises_um = sector_means(estimate.rise_um, grid) if grid else {}
    raised = {sector for sector, rise_um in rises_um.items() if rise_um >= VISIBLE_RISE_UM}
    notes = [RAISED_NOTE] * bool(raised) + [HATCHED_NOTE] * bool(hatched)
    notes += [DIM_NOTE] * bool(unskilled - hatched)
    volume = whole.volume_text + HATCHED_MARK * (GRID in hatched) if whole else ""
    return Bullseye(
        sectors={
            sector: Figures(
                reading.value_text + HATCHED_MARK * (sector in hatched),
                reading.range_text,
                sector in dim,
                sector in raised,
            )
            for sector in Sector
            if (reading := readings.get(sector))
        },
        volume=f"Volume: {volume or 'none, since a sector is blank'}",
        is_volume_dim=GRID in dim,
        note=" ".join([RANGES_NOTE, *notes]) if readings else NO_SECTORS,
        directions_eye=estimate.macula.directions_eye,
    )


def sector_middle(sector: Sector, radii: tuple[float, ...]) -> QPointF:
    """Where a sector's number goes, from the middle of a grid with these circles."""
    centre, inner, outer = radii
    distance = {"centre": 0, "inner": (centre + inner) / 2, "outer": (inner + outer) / 2}
    return QPointF(*COMPASS[sector.direction]) * distance[sector.ring]


def draw_directions(
    canvas: Canvas, centre: QPointF, reach: float, eye: Eye | None, colour: str = ""
) -> None:
    """The initials of the four directions, at `reach` from a centre. Without a colour, on tags."""
    for name, way in zip(direction_names(eye), COMPASS.values(), strict=False):
        draw = partial(canvas.label, colour=colour) if colour else canvas.tag
        draw(centre + QPointF(*way) * reach, name[0], 11, bold=True)


def figures_box(figures: Figures, middle: QPointF, size: int, widest: float) -> QRectF:
    """The room for a value over its interval. A long interval takes two lines."""
    interval = text_size(figures.interval, size, widest - 2)
    value = text_size(figures.value, size * 3 // 2, bold=True)
    width = min(max(interval.width(), value.width()) + 4, widest)
    return centred(middle, width, 1.6 * size + interval.height() + 1)


def draw_figures(canvas: Canvas, box: QRectF, figures: Figures, size: int) -> None:
    above = QPointF(box.center().x(), box.top() + 0.9 * size)
    colour = figures.colour(canvas.palette)
    canvas.label(above, figures.value, size * 3 // 2, colour, bold=figures.is_raised)
    below = box.adjusted(0, 1.6 * size, 0, 0)
    canvas.text(below, figures.interval, size, canvas.palette.quiet, Align.AlignHCenter)


def draw_bullseye(canvas: Canvas, box: QRectF, bullseye: Bullseye) -> None:
    """The sectors, with the volume and the note beneath, as large as the box allows.

    Where the numbers would run into each other, the sectors are listed by name instead.
    """
    palette = canvas.palette
    if not bullseye.sectors:
        canvas.text(box, bullseye.note, 14, palette.quiet, Align.AlignCenter)
        return
    note_height = text_size(bullseye.note, NOTE_SIZE, box.width()).height() + 2
    room = box.adjusted(0, 0, 0, -VOLUME_HEIGHT - note_height)
    radius = min(room.width(), room.height()) / 2 - RIM
    if radius >= SMALLEST_RADIUS:
        _draw_rings(canvas, room.center(), radius, bullseye)
        top = room.center().y() + radius + RIM
    else:
        top = _draw_list(canvas, room, bullseye)
    volume, is_dim = QRectF(box.left(), top, box.width(), VOLUME_HEIGHT), bullseye.is_volume_dim
    colour = palette.quiet if is_dim else palette.text
    canvas.text(volume, bullseye.volume, 13, colour, Align.AlignCenter)
    note = QRectF(box.left(), volume.bottom(), box.width(), note_height)
    canvas.text(note, bullseye.note, NOTE_SIZE, palette.quiet, Align.AlignHCenter)


def _draw_rings(canvas: Canvas, centre: QPointF, radius: float, bullseye: Bullseye) -> None:
    palette, size = canvas.palette, max(int(radius / 14.2), SMALLEST_SIZE)
    canvas.stroke(grid_path(centre, radius, RADII), palette.quiet)
    draw_directions(canvas, centre, radius + RIM / 2 + 1, bullseye.directions_eye, palette.accent)
    for sector in Sector:
        at = centre + sector_middle(sector, RADII) * radius
        if figures := bullseye.sectors.get(sector):
            draw_figures(canvas, figures_box(figures, at, size, 0.38 * radius), figures, size)
        else:
            canvas.label(at, BLANK.value, size, palette.quiet)


def _draw_list(canvas: Canvas, room: QRectF, bullseye: Bullseye) -> float:
    """Draw a line for each sector, and return where they end."""
    palette, height = canvas.palette, min(room.height() / len(Sector), 20)
    size, width = int(min(height * 0.8, room.width() / 18, 13)), min(room.width(), 250)
    line = QRectF(room.center().x() - width / 2, room.top(), width, height)
    for sector in Sector:
        figures = bullseye.sectors.get(sector, BLANK)
        name = sector.name_in(bullseye.directions_eye).replace("_", " ").capitalize()
        canvas.text(line, name, size, palette.text, LEFT_MIDDLE)
        value, colour = line.adjusted(0, 0, -6.6 * size, 0), figures.colour(palette)
        canvas.text(value, figures.value, size, colour, RIGHT_MIDDLE, bold=figures.is_raised)
        canvas.text(line, figures.interval, size, palette.quiet, RIGHT_MIDDLE)
        line.translate(0, height)
    return line.top()
