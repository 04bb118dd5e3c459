"""Draw pairs as training sees them: each crop beside its map or its sector means."""

import math
from collections.abc import Sequence
from functools import partial
from pathlib import Path

import numpy as np
from PySide6.QtCore import QPointF, QRectF

from maculamap.arrays import Array, unpack_arrays
from maculamap.datasets.listing import Sectors
from maculamap.datasets.pairs import PAIR_GRID, Dataset, PlacedPair
from maculamap.files import write_atomically
from maculamap.parallel import in_order, on_all_cores
from maculamap.photos.photo import Patch
from maculamap.progress import progress_bar
from maculamap.thickness.colours import OCT_COLOURS
from maculamap.thickness.etdrs import RADII_MM, Sector
from maculamap_app.drawing.canvas import (
    Align,
    Canvas,
    ensure_application,
    grid_path,
    new_picture,
    png_bytes,
)
from maculamap_app.drawing.figures import draw_colour_bar
from maculamap_app.drawing.palette import SCREEN

RINGS_MM = {"centre": (0, RADII_MM[0]), "inner": RADII_MM[:2], "outer": RADII_MM[1:]}
STEPS = {"": (0, 0), "superior": (0, -1), "left": (-1, 0), "inferior": (0, 1), "right": (1, 0)}
"""Each direction, across and down."""

SHEET_PATTERN = "contact-sheet-{}.png"
COLUMNS, ROWS, MAX_SHEETS = 6, 16, 20
MARGIN, HEADER, CAPTION, TILE_PX = 16, 72, 30, 128
CELL_WIDTH, CELL_HEIGHT = 2 * TILE_PX + 2 + MARGIN, TILE_PX + CAPTION
WIDTH = COLUMNS * CELL_WIDTH + MARGIN
LEGEND = (
    "Each photo's 7 mm beside its OCT map, ordered by patient. The fovea should lie in the ring "
    "on both. Dark grey has no value."
)


Shown = tuple[PlacedPair, Path | None]
"""A pair, and the npz file that its map was decoded to, if it has one."""


def pair_pictures(crop: Patch, thickness_um: Array | None, sectors_um: Sectors) -> list[Array]:
    """The photo, and the OCT's map on the crop's grid, or without one its sectors."""
    shown_um = _sector_picture(sectors_um) if thickness_um is None else thickness_um
    return [crop.retina, OCT_COLOURS.paint(shown_um)]


def _sector_picture(sectors_um: Sectors) -> Array:
    """A map that is flat in each sector that has a value, and blank elsewhere."""
    x, y = np.meshgrid(PAIR_GRID.steps_mm, PAIR_GRID.steps_mm)
    radius, picture = np.hypot(x, y), np.full(x.shape, np.nan, np.float32)
    for sector, value_um in sectors_um.items():
        (inner, outer), (across, down) = RINGS_MM[sector.ring], STEPS[sector.direction]
        is_in_quadrant = x * across + y * down >= abs(x * down + y * across)
        picture[(inner <= radius) & (radius < outer) & is_in_quadrant] = value_um
    return picture


def draw_pair(
    canvas: Canvas, photo: QRectF, oct_map: QRectF, pictures: Sequence[Array], sectors_um: Sectors
) -> None:
    """Draw both pictures with a ring on the fovea, and write the sector means on the second."""
    unit = photo.width() / PAIR_GRID.field_mm
    inks = "#b0ffffff", "#90000000"
    for box, pixels, ink in zip((photo, oct_map), pictures, inks, strict=True):
        canvas.fill(box, SCREEN.rule)
        canvas.picture(box, pixels)
        canvas.stroke(grid_path(box.center(), unit, radii=RADII_MM[:1]), ink)
    if set(sectors_um) == {Sector.CENTRE}:
        text = f"{sectors_um[Sector.CENTRE]:.0f} µm"
        canvas.label(oct_map.center() + QPointF(0, 1.4 * unit), text, round(0.75 * unit))
    elif sectors_um:
        canvas.stroke(grid_path(oct_map.center(), unit), inks[1])
        for sector, value_um in sectors_um.items():
            step = QPointF(*STEPS[sector.direction]) * (sum(RINGS_MM[sector.ring]) / 2 * unit)
            canvas.label(oct_map.center() + step, f"{value_um:.0f}", round(0.48 * unit), "black")


def write_contact_sheets(dataset: Dataset, pairs: Sequence[Shown], out: Path) -> int:
    """Write the sheets, and return how many pairs they show: all, or an even sample."""
    ensure_application()
    per_sheet = COLUMNS * ROWS
    count = min(len(pairs), per_sheet * MAX_SHEETS)
    shown = [pairs[index] for index in np.linspace(0, len(pairs) - 1, count).round().astype(int)]
    sheets = math.ceil(count / per_sheet)
    titles = (f"Contact sheet {sheet + 1} of {sheets}" for sheet in range(sheets))
    drawn = (
        _sheet(title, dataset, shown[sheet * per_sheet :][:per_sheet])
        for sheet, title in enumerate(titles)
    )
    encoded = progress_bar(in_order(png_bytes, drawn, 2), sheets, "Drawing contact sheets")
    for number, content in enumerate(encoded, start=1):
        write_atomically(out / SHEET_PATTERN.format(f"{number:02}"), content)
    return count


def _sheet(title: str, dataset: Dataset, pairs: Sequence[Shown]) -> Array:
    height = HEADER + math.ceil(len(pairs) / COLUMNS) * CELL_HEIGHT
    with new_picture(WIDTH, height, SCREEN) as canvas:
        canvas.text(QRectF(MARGIN, 12, 900, 26), title, 18, bold=True)
        canvas.text(QRectF(MARGIN, 40, 1100, 20), LEGEND, 13, SCREEN.quiet)
        draw_colour_bar(canvas, QRectF(WIDTH - 440, 22, 430, 34), OCT_COLOURS)
        for index, pictures in enumerate(on_all_cores(partial(_pictures, dataset), pairs)):
            row, column = divmod(index, COLUMNS)
            left, top = MARGIN + column * CELL_WIDTH, HEADER + row * CELL_HEIGHT
            _draw_pair(canvas, left, top, pairs[index][0], pictures)
        return canvas.pixels()


def _pictures(dataset: Dataset, shown: Shown) -> list[Array]:
    pair, map_file = shown
    (crop,) = dataset.crops(pair, [TILE_PX])
    thickness_um = unpack_arrays(map_file.read_bytes())["thickness_um"] if map_file else None
    return pair_pictures(crop, thickness_um, pair.listed.sectors_um)


def _draw_pair(canvas: Canvas, left: int, top: int, pair: PlacedPair, both: list[Array]) -> None:
    photo, oct_map = (QRectF(left + n * (TILE_PX + 2), top, TILE_PX, TILE_PX) for n in (0, 1))
    draw_pair(canvas, photo, oct_map, both, pair.listed.shown_sectors_um)
    for place, box in enumerate((photo, oct_map)):
        caption = QRectF(box.left(), box.bottom() + 3, TILE_PX, 16)
        text, colour = (pair.patient, SCREEN.quiet) if place else (pair.listed.stem, SCREEN.text)
        canvas.text(caption, text, 12, colour, Align.AlignRight if place else Align.AlignLeft)
