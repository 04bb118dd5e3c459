"""`evaluate`'s picture: the best, the typical and the worst case, each beside the average eye."""

from collections.abc import Mapping

import numpy as np
from PySide6.QtCore import QRectF

from maculamap.arrays import Array
from maculamap.evaluation.cases import CENTRED_GRID, Case
from maculamap.evaluation.results import Evaluation
from maculamap.geometry.grid import Grid
from maculamap.thickness.colours import OCT_COLOURS, diverging
from maculamap.thickness.etdrs import Sector, sector_weights
from maculamap_app.drawing.canvas import Canvas, ensure_application, new_picture, png_bytes
from maculamap_app.drawing.figures import BAR_HEIGHT, draw_caution, draw_colour_bar
from maculamap_app.drawing.palette import PAPER

ERROR = diverging(150, halfway_um=60)
TITLES = "Photo", "OCT, measured", "Estimate", "Average eye", "Estimate less OCT"
TILE, GAP, MARGIN, LEGEND = 224, 10, 24, 190
TOP = 122
WIDTH = 2 * MARGIN + LEGEND + len(TITLES) * (TILE + GAP) - GAP


def examples_png(evaluation: Evaluation, examples: Mapping[str, Case]) -> bytes:
    ensure_application()
    bottom = TOP + len(examples) * (TILE + GAP)
    with new_picture(WIDTH, bottom + 110, PAPER) as canvas:
        figures, across = evaluation.figures, WIDTH - 2 * MARGIN
        canvas.text(QRectF(MARGIN, 18, across, 32), evaluation.model, 22, bold=True)
        summary = (
            f"{figures.photos} photos of {figures.patients} patients that the scored network never "
            f"saw, ranked by error. {evaluation.verdict}"
        )
        canvas.text(QRectF(MARGIN, 54, across, 24), summary, 15, PAPER.quiet)
        for column, title in enumerate(TITLES):
            canvas.text(_tile(column, TOP - 26, 22), title, 15, bold=True)
        for row, (title, case) in enumerate(examples.items()):
            _draw_case(canvas, TOP + row * (TILE + GAP), title, case)
        bars = _tile(1, bottom, BAR_HEIGHT), _tile(3, bottom, BAR_HEIGHT)
        draw_colour_bar(canvas, bars[0].united(bars[1]), OCT_COLOURS)
        draw_colour_bar(canvas, _tile(4, bottom, BAR_HEIGHT), ERROR)
        draw_caution(canvas, QRectF(MARGIN, bottom + 48, across, 42), evaluation.caveat, 15)
        return png_bytes(canvas.pixels())


def _draw_case(canvas: Canvas, top: float, title: str, case: Case) -> None:
    maps, truth_um, error = case.maps(), case.pair.truth_um, case.error
    estimate_um = maps.thickness_um
    if not case.pair.oct_map:
        regions = case.regions
        truth_um = _in_sectors({name: one.oct_um for name, one in regions.items()}, maps.grid)
        means_um = {name: one.reading.value_um for name, one in regions.items()}
        estimate_um = _in_sectors(means_um, maps.grid)
    canvas.text(QRectF(MARGIN, top, LEGEND - GAP, 26), title, 18, bold=True)
    legend = f"Error: {error.model_um:.0f} µm\nAverage eye's: {error.average_eye_um:.0f} µm"
    canvas.text(QRectF(MARGIN, top + 30, LEGEND - GAP, 60), legend, 15)
    tiles: list[Array] = [
        case.pair.crop.retina,
        *(OCT_COLOURS.paint(one) for one in (truth_um, maps.thickness_um, maps.average_eye_um)),
        ERROR.paint(estimate_um - truth_um),
    ]
    for column, pixels in enumerate(tiles):
        canvas.fill(_tile(column, top), canvas.palette.quiet)
        canvas.picture(_tile(column, top), pixels)


def _in_sectors(means_um: Mapping[str, float], grid: Grid) -> Array:
    """A map that has each of these means all over its sector, and is blank elsewhere."""
    weights = sector_weights(CENTRED_GRID, grid.size_px)
    values_um = np.array([means_um.get(sector, np.nan) for sector in Sector])[weights.argmax(0)]
    return np.where(weights.sum(0) > 0.5, values_um, np.nan).reshape(grid.size_px, -1)


def _tile(column: int, top: float, height: float = TILE) -> QRectF:
    return QRectF(MARGIN + LEGEND + column * (TILE + GAP), top, TILE, height)
