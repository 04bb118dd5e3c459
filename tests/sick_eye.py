"""An estimate with known signs, whatever the bundled networks see, and ways to find them drawn."""

from dataclasses import replace

import numpy as np
from PySide6.QtGui import QPainter

from maculamap.geometry.grid import Grid
from maculamap.signs.names import Lesion, Sign
from maculamap.signs.signs import Signs
from maculamap_app.exports.pictures import GAP, PANEL
from support import bump, with_map

GRID = Grid(96)
EXUDATE, MEMBRANE = (0.7, 0.7), (0.25, 0.25)
"""Where they lie in the crop. The membrane is hatched."""
SAID = (
    "Signs: exudates or haemorrhage, membrane.",
    "Nearest exudate 1.6 mm from the fovea. Swelling score 0.93 out of 1.",
    "up to 60 µm above a healthy eye",
    "The hatched 9% of the map looks diseased",
)


def sickened(estimate):
    """A flat map, with an exudate at its lower right and a hatched membrane at its upper left."""
    exudate = GRID.distances_mm(*EXUDATE) < 0.4
    regions = {Sign.VASCULAR: exudate, Sign.MEMBRANE: GRID.distances_mm(*MEMBRANE) < 1.2}
    masks = {Lesion.EXUDATES: exudate, Lesion.HAEMORRHAGE: np.zeros_like(exudate)}
    return replace(
        with_map(estimate, bump(0, 0, height_um=0)),
        signs=Signs(regions, masks, GRID, swelling_score=0.934, exudate_mm=1.58),
        rise_um=bump(*EXUDATE, base_um=0, height_um=60),
        hatched=Grid(128).distances_mm(*MEMBRANE) < 1.2,
        interval_note="",
    )


def without_signs(estimate):
    signs = Signs({}, {}, GRID, swelling_score=0.04, exudate_mm=None)
    flat = np.zeros_like(estimate.rise_um)
    return replace(estimate, signs=signs, rise_um=flat, hatched=flat > 0)


def place_of(chosen):
    """The middle of these pixels, as fractions of the picture; None where there are too few."""
    rows, columns = np.nonzero(chosen)
    if len(rows) < 20:
        return None
    return np.median(columns) / chosen.shape[1], np.median(rows) / chosen.shape[0]


def exudate_outline(rgb):
    red, green, blue = np.moveaxis(rgb[..., :3].astype(int), 2, 0)
    return (red < 120) & (green > 195) & (blue > 215)


def stripes(rgb):
    """The dark pixels with bright green two ways along the diagonal, which only hatching has."""
    red, green, _ = np.moveaxis(rgb[..., :3].astype(int), 2, 0)
    is_green, reach = (green > 130) & (red < 90), range(1, 2 + len(rgb) // 70)
    before, after = (
        np.logical_or.reduce([np.roll(is_green, way * step, (0, 1)) for step in reach])
        for way in (1, -1)
    )
    return (green < 110) & (red > 15) & (red < 55) & before & after


def map_of(sheet):
    """The map's part of a summary picture."""
    return sheet[-116 - PANEL : -116, 2 * GAP + PANEL :][:, :PANEL]


def shown_text(monkeypatch):
    """Collects what is really drawn, after any shortening to fit."""
    shown, draw = [], QPainter.drawText
    monkeypatch.setattr(QPainter, "drawText", lambda *a: (shown.append(a[-1]), draw(*a))[1])
    return shown
