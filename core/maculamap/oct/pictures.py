"""Tell which kind of picture a map is, and read it."""

from functools import cache

import cv2
import numpy as np

from maculamap.arrays import Array, brightest, darkest, fill_blanks
from maculamap.errors import MapError, UnknownPageError, UnknownScaleError
from maculamap.oct import colour_maps
from maculamap.oct.colour_maps import MIN_FITTING_SHARE, fitting_share, is_coloured
from maculamap.oct.form import MapForm, MapKind
from maculamap.oct.gaps import broad_parts, grown, resampled, round_brush, stretched
from maculamap.oct.scales import PALETTES, named_scale, versions_of
from maculamap.photos.writing import writing_mask
from maculamap.thickness.colours import TOPCON, ColourScale
from maculamap.thickness.overlay import OVERLAY_PX, read_overlay, unexplained_share

WORKING_PX = (128, 512)
"""The sides between which a picture is read. Strokes cannot be told in a smaller one."""
COLOUR_SAMPLE_PX = 64
SQUARE_ELONGATION, MIN_SCAN_ELONGATION = 1.05, 1.5
"""A picture whose sides' ratio lies between these has something beside its map.

A longer one is taken to have one pixel for each A-scan and B-scan.
"""
MAX_UNEXPLAINED_SHARE = 0.35
MIN_GREEN_SHARE = 0.1
"""The share of green that a map has. A dark fundus photo has none, and would read as swollen."""
MAX_USUAL_GREY = 90
MAX_OVERLAY_SPREAD = 110
LINE_CONTRAST = 50
BLANK_LEVEL = 2
MIN_SURROUNDINGS_SHARE = 0.02
PAPER_LEVEL = 200
"""The level above which white is paper. An overlay's own white is darker."""
UNKNOWN_COLOURS = (
    "The picture is neither a Topcon overlay nor in a known scale's colours; "
    "if it is a thickness map, give its colour scale."
)
RAINBOW = (
    "This is a rainbow map, and each device gives those colours other thicknesses; "
    "give its scale, which is topcon only for a Topcon's."
)
NOT_ONE_MAP = (
    "The picture is not one square map; crop it to the map alone, or, if it is a device's page, "
    "mark its map and colour bar once."
)
SURELY_A_MAP = "surely_a_map"
"""The ID of an UnknownScaleError for a picture that is painted in some known palette."""


def squared(rgb: Array) -> Array:
    """A square picture within WORKING_PX, with no blended colours."""
    if (elongation := _elongation(rgb)) > SQUARE_ELONGATION:
        content = _without_margins(rgb)
        if _elongation(content) <= SQUARE_ELONGATION:
            rgb = content
        elif elongation < MIN_SCAN_ELONGATION or _has_gap(rgb):
            raise UnknownPageError(NOT_ONE_MAP)
    side = int(np.clip(max(rgb.shape[:2]), *WORKING_PX))
    return cv2.resize(rgb, (side, side), interpolation=cv2.INTER_NEAREST_EXACT)


def has_margin(thickness_um: Array) -> bool:
    """Whether a whole side is blank. Only the user can tell unscanned retina from a frame."""
    known = np.isfinite(thickness_um)
    return not all(side.any() for side in (*known[[1, -2]], *known.T[[1, -2]]))


def scale_of(rgb: Array, form: MapForm) -> ColourScale | None:
    """The scale that the picture is painted in, or None for an overlay."""
    colours = _usual_colours(rgb)
    is_green = bool(len(colours) and np.mean(colours[:, 1] >= colours[:, 0]) >= MIN_GREEN_SHARE)
    if form.kind != MapKind.OVERLAY and form.scale:
        scale = colour_maps.closest(rgb, versions_of(form.scale))
        if fitting_share(rgb, scale) >= MIN_FITTING_SHARE:
            return scale
        if scale != TOPCON:
            raise MapError(f"The picture's colours are not those of the {scale.name} scale.")
    elif form.kind != MapKind.OVERLAY and is_green and _is_vivid(colours):
        share = fitting_share(rgb, TOPCON)
        # Jet runs through some of Topcon's colours.
        if share >= MIN_FITTING_SHARE and share > fitting_share(rgb, _palettes()["jet"]):
            raise UnknownScaleError(RAINBOW, SURELY_A_MAP)
    if form.kind != MapKind.COLOURS and len(colours):
        is_dark = np.median(colours.min(axis=1)) <= MAX_USUAL_GREY
        is_likely = form.kind == MapKind.OVERLAY or (is_green and is_dark)
        if is_likely and unexplained_share(colours) <= MAX_UNEXPLAINED_SHARE:
            return None
    if form.kind == MapKind.OVERLAY:
        raise MapError("The picture's colours are not those of a Topcon overlay.")
    shares = {name: fitting_share(rgb, scale) for name, scale in _palettes().items()}
    likeliest = max(shares, key=shares.__getitem__)
    if shares[likeliest] < MIN_FITTING_SHARE:
        raise UnknownScaleError(UNKNOWN_COLOURS)
    raise UnknownScaleError(
        f"The colours look like the {likeliest} scale; give the scale and the µm at its two ends.",
        SURELY_A_MAP,
    )


def read_marked_overlay(rgb: Array) -> tuple[Array, Array]:
    """The thickness, and the overlay at its size. Strokes and lines of writing are filled in."""
    blank, grey = _surroundings(rgb), darkest(rgb)
    thin = (
        cv2.morphologyEx(grey, cv2.MORPH_TOPHAT, round_brush(len(rgb) // OVERLAY_PX))
        > LINE_CONTRAST
    )
    opaque = brightest(rgb) - grey > MAX_OVERLAY_SPREAD
    marks = blank | thin | opaque | (grey > PAPER_LEVEL)
    if (writing := writing_mask(rgb, np.full_like(grey, 255))) is not None:
        marks |= writing > 0
    cleaned = fill_blanks(rgb, ~grown(marks, 2 + len(rgb) // 400))
    thickness_um = read_overlay(stretched(cleaned, OVERLAY_PX))
    thickness_um[np.isnan(resampled(np.where(blank, np.nan, 0), OVERLAY_PX))] = np.nan
    return thickness_um, stretched(rgb, OVERLAY_PX)


def _is_vivid(colours: Array) -> bool:
    """Whether the usual colour is as bright as an opaque rainbow's."""
    return bool(np.median(brightest(colours[None])) > PAPER_LEVEL)


def _elongation(rgb: Array) -> float:
    return float(max(rgb.shape[:2]) / min(rgb.shape[:2]))


def _is_plain(rgb: Array) -> Array:
    return colour_maps.is_black(rgb) | colour_maps.is_white(rgb)


def _without_margins(rgb: Array) -> Array:
    left, top, wide, tall = cv2.boundingRect((~_is_plain(rgb)).astype(np.uint8))
    return rgb[top : top + tall, left : left + wide] if wide else rgb


def _has_gap(rgb: Array) -> bool:
    return any(_is_plain(rgb).all(axis=axis).any() for axis in (0, 1))


@cache
def _palettes() -> dict[str, ColourScale]:
    return {name: named_scale(name, (0, 1)) for name in PALETTES}


def _usual_colours(rgb: Array) -> Array:
    small = stretched(rgb, COLOUR_SAMPLE_PX)
    colours: Array = small[is_coloured(small)]
    return colours


def _surroundings(rgb: Array) -> Array:
    """The mask of paper, and of black that ends sharply.

    A dark overlay fades into its own black.
    """
    stroke = colour_maps.stroke_px(rgb)
    level = brightest(rgb)
    black = broad_parts(cv2.medianBlur(level, 5) <= BLANK_LEVEL, stroke)
    beyond = grown(black, 2 * stroke) & ~grown(black, stroke)
    is_sharp = beyond.any() and np.median(level[beyond]) > colour_maps.BLACK_LEVEL
    paper = broad_parts(colour_maps.is_white(rgb), stroke)
    if is_sharp and black.mean() >= MIN_SURROUNDINGS_SHARE:
        return paper | (grown(black, stroke) & colour_maps.is_black(rgb))
    return paper
