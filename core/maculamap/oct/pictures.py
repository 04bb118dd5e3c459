"""Tell which kind of picture a map is, and read it."""

from functools import cache

import cv2
import numpy as np

from maculamap.arrays import Array, fill_blanks
from maculamap.errors import MapError, UnknownScaleError
from maculamap.estimate.enhancement import CROP_PX
from maculamap.oct import colour_maps
from maculamap.oct.colour_maps import MIN_FITTING_SHARE, fitting_share, is_coloured
from maculamap.oct.form import MapForm, MapKind
from maculamap.oct.gaps import broad_parts, grown, resampled, stretched
from maculamap.oct.scales import PALETTES, named_scale
from maculamap.thickness.colours import TOPCON, ColourScale
from maculamap.thickness.overlay import read_overlay, unexplained_share

WORKING_PX = 512
SQUARE_TOLERANCE = 0.06
MAX_UNEXPLAINED_SHARE = 0.35
MIN_GREEN_SHARE = 0.1
"""Of an overlay. A dark fundus photo has none, and would read as a retina swollen all over."""
BLANK_LEVEL = 2
MIN_SURROUNDINGS_SHARE = 0.02
PAPER_LEVEL = 200
"""An overlay's own white is darker than this."""
UNKNOWN_COLOURS = (
    "The picture is neither a Topcon overlay nor in Topcon's colours; "
    "if it is a thickness map, give its colour scale."
)


def squared(rgb: Array) -> Array:
    """A square picture of at most WORKING_PX, with no blended colours."""
    if not _is_square(rgb):
        plain = colour_maps.is_black(rgb) | colour_maps.is_white(rgb)
        left, top, wide, tall = cv2.boundingRect((~plain).astype(np.uint8))
        if wide and _is_square(content := rgb[top : top + tall, left : left + wide]):
            rgb = content
        elif plain.all(axis=0).any() or plain.all(axis=1).any():
            raise MapError("The picture shows more than one square map; crop it to the map alone.")
    side = int(np.clip(max(rgb.shape[:2]), CROP_PX, WORKING_PX))
    return cv2.resize(rgb, (side, side), interpolation=cv2.INTER_NEAREST_EXACT)


def scale_of(rgb: Array, form: MapForm) -> ColourScale | None:
    """The scale that the picture is painted in, or None for an overlay."""
    if form.kind != MapKind.OVERLAY:
        scale = form.scale or TOPCON
        share = fitting_share(rgb, scale)
        if share >= MIN_FITTING_SHARE:
            # Jet runs through some of Topcon's colours, at other thicknesses.
            if form.scale or fitting_share(rgb, _palettes()["jet"]) < share:
                return scale
        elif form.scale:
            raise MapError(f"The picture's colours are not those of the {scale.name} scale.")
    if form.kind != MapKind.COLOURS and _is_overlay(rgb, is_told=form.kind == MapKind.OVERLAY):
        return None
    if form.kind == MapKind.OVERLAY:
        raise MapError("The picture's colours are not those of a Topcon overlay.")
    shares = {name: fitting_share(rgb, scale) for name, scale in _palettes().items()}
    likeliest = max(shares, key=shares.__getitem__)
    if shares[likeliest] < MIN_FITTING_SHARE:
        raise UnknownScaleError(UNKNOWN_COLOURS)
    raise UnknownScaleError(
        f"The colours look like the {likeliest} scale; give the scale and the µm at its two ends."
    )


def read_marked_overlay(rgb: Array) -> tuple[Array, Array]:
    """The thickness, and the overlay at its size. White strokes are filled in first."""
    blank = _surroundings(rgb)
    marks = blank | (colour_maps.darkest(rgb) > PAPER_LEVEL)
    cleaned = fill_blanks(rgb, ~grown(marks, 1 + len(rgb) // 256))
    thickness_um = read_overlay(stretched(cleaned, CROP_PX))
    thickness_um[np.isnan(resampled(np.where(blank, np.nan, 0)))] = np.nan
    return thickness_um, stretched(rgb, CROP_PX)


def _is_square(rgb: Array) -> bool:
    return bool(abs(np.log(rgb.shape[0] / rgb.shape[1])) <= SQUARE_TOLERANCE)


@cache
def _palettes() -> dict[str, ColourScale]:
    return {name: named_scale(name, (0, 1)) for name in PALETTES}


def _is_overlay(rgb: Array, *, is_told: bool) -> bool:
    small = stretched(rgb, CROP_PX // 2)
    colours = small[is_coloured(small)]
    if not len(colours) or unexplained_share(colours) > MAX_UNEXPLAINED_SHARE:
        return False
    return is_told or float(np.mean(colours[:, 1] >= colours[:, 0])) >= MIN_GREEN_SHARE


def _surroundings(rgb: Array) -> Array:
    """Paper, and pure black that ends sharply. A dark overlay fades into its own black."""
    stroke = colour_maps.stroke_px(rgb)
    brightest = colour_maps.brightest(rgb)
    black = broad_parts(cv2.medianBlur(brightest, 5) <= BLANK_LEVEL, stroke)
    beyond = grown(black, 2 * stroke) & ~grown(black, stroke)
    is_sharp = beyond.any() and np.median(brightest[beyond]) > colour_maps.BLACK_LEVEL
    paper = broad_parts(colour_maps.is_white(rgb), stroke)
    if is_sharp and black.mean() >= MIN_SURROUNDINGS_SHARE:
        return paper | (grown(black, stroke) & colour_maps.is_black(rgb))
    return paper
