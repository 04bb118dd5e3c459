"""Read a picture that was painted with a colour scale, around whatever was drawn on top of it."""

from collections.abc import Sequence
from functools import lru_cache

import cv2
import numpy as np

from maculamap.arrays import (
    Array,
    blur,
    brightest,
    darkest,
    fill_blanks,
    pack_rgb,
    to_uint8,
    unpack_rgb,
)
from maculamap.oct.maps import broad_parts, grown, ringed_by, round_brush
from maculamap.thickness.colours import ColourScale

STEPS = 501
BLACK_LEVEL, WHITE_LEVEL = 24, 232
GREY_SPREAD = 24
MAX_DISTANCE = 40.0
MAX_USUAL_DISTANCE = 14.0
"""The limits on a pixel's RGB distance from the scale: for any pixel, and for the median one."""
MIN_FITTING_SHARE = 0.75
JUDGED_PIXELS = 800
BLOCK = 128
"""So many pixels are matched at once, which stays within a processor's cache."""
SMALL_STEP, LARGE_STEP = 0.08, 0.25
"""Steps between neighbouring pixels, as shares of the scale's range."""
STROKE_SHARE = 0.016
"""Half the width of the boldest line or letter, as a share of the picture's side."""
FAINTEST_SHARE = 0.012
"""The faintest stroke, as a share of the scale's range: 6 µm in Topcon's. Noise raises it."""
TIMES_THE_NOISE = 5
MIN_FLATTENING = 2.2
"""How much a blur must flatten a stroke's slopes: writing's fall fourfold, a swelling's less."""
SPECK_SHARE, ROUND_SHARE = 0.11, 0.25
"""The longest detail of retina, as a share of the map's side: of any shape, and a round one."""
MAX_ROUND_ELONGATION = 1.8


def is_black(rgb: Array) -> Array:
    return cv2.inRange(rgb, (0,) * 3, (BLACK_LEVEL,) * 3) > 0


def is_white(rgb: Array) -> Array:
    return cv2.inRange(rgb, (WHITE_LEVEL,) * 3, (255,) * 3) > 0


def is_coloured(rgb: Array) -> Array:
    return brightest(rgb) - darkest(rgb) > GREY_SPREAD


def stroke_px(rgb: Array) -> int:
    return max(2, round(STROKE_SHARE * len(rgb)))


def nearest_colours(pixels: Array, palette: Array) -> tuple[Array, Array]:
    """For each pixel, the distance to the palette's nearest colour, and that colour's index."""
    rows = pixels.reshape(-1, palette.shape[1]).astype(float)
    # All but a pixel's own length, which is the same for every colour, is one product.
    weights = np.vstack([-2 * palette.T, np.square(palette).sum(axis=1)])
    blocks = np.array_split(np.column_stack([rows, np.ones(len(rows))]), len(rows) // BLOCK + 1)
    nearest = np.concatenate([(block @ weights).argmin(axis=1) for block in blocks])
    distances = np.linalg.norm(rows - palette[nearest], axis=1)
    return distances.reshape(pixels.shape[:-1]), nearest.reshape(pixels.shape[:-1])


def match_scale(rgb: Array, scale: ColourScale) -> tuple[Array, Array]:
    """Each pixel's nearest colour of the scale: its thickness, and its distance in RGB."""
    values_um, colours = _steps(scale)
    packed, colour_of_pixel = np.unique(pack_rgb(rgb), return_inverse=True)
    distances, nearest = nearest_colours(unpack_rgb(packed), colours)
    return values_um[nearest][colour_of_pixel], distances[colour_of_pixel]


def fitting_share(rgb: Array, scale: ColourScale) -> float:
    """How much of a picture has the scale's colours; 0 where even the usual pixel is far off."""
    distances = _judged_distances(rgb, scale)
    if np.median(distances) > MAX_USUAL_DISTANCE:
        return 0.0
    return float(np.mean(distances <= MAX_DISTANCE))


def closest(rgb: Array, scales: Sequence[ColourScale]) -> ColourScale:
    if len(scales) == 1:
        return scales[0]
    return min(scales, key=lambda scale: float(np.median(_judged_distances(rgb, scale))))


def _judged_distances(rgb: Array, scale: ColourScale) -> Array:
    """The distances from the scale of a sample of the pixels, apart from lines and surroundings."""
    step = max(1, len(rgb) // 96)
    is_grey_scale = np.ptp(scale.colours, axis=1).max() <= GREY_SPREAD
    judged = ~(is_black(rgb) | is_white(rgb)) if is_grey_scale else is_coloured(rgb)
    sample = rgb[::step, ::step][~grown(~judged, 2)[::step, ::step]]
    sample = sample[:: len(sample) // JUDGED_PIXELS | 1]
    return match_scale(sample, scale)[1] if len(sample) else np.array([np.inf])


def read_colours(rgb: Array, scale: ColourScale) -> Array:
    """Thickness at the square picture's size. Strokes are filled in, and surroundings are NaN."""
    values_um, distances = match_scale(rgb, scale)
    (low, high), stroke = scale.limits_um, stroke_px(rgb)
    shares, fits = (values_um - low) / (high - low), distances <= MAX_DISTANCE
    by_a_stroke = grown(~fits, stroke)
    known = _without_ink(rgb, shares, fits, by_a_stroke)
    blank = broad_parts(~known, stroke + 1)
    # Pixels beside a stroke or an edge are blends, which may lie on the scale by chance.
    known &= ~grown(~known, 1)
    if not known.any():
        return np.full(shares.shape, np.nan, np.float32)
    # A line in one of the scale's own colours stands out from both its sides.
    shares = fill_blanks(shares, known)
    levels = np.rint(shares * 255).astype(np.uint8)
    jumps = cv2.absdiff(levels, cv2.medianBlur(levels, 2 * (stroke // 2) + 3)) / 255
    known &= jumps <= np.where(by_a_stroke, SMALL_STEP, LARGE_STEP)
    known &= ~drawn_strokes(shares, ~fits & is_coloured(rgb), stroke)
    return np.where(blank, np.nan, fill_blanks(values_um, known))


def _without_ink(rgb: Array, shares: Array, fits: Array, by_a_stroke: Array) -> Array:
    """The pixels that are not ink.

    Black and white may be the scale's ends, and then the colours around them lead up to them.
    """
    inks = is_black(rgb), is_white(rgb)
    known = fits & ~(inks[0] | inks[1])
    for ink in inks:
        if (ends := ink & fits).any():
            steps = np.abs(shares - np.median(shares[ends]))
            patches = broad_parts(ends, stroke_px(rgb))
            known |= ringed_by(patches, steps < LARGE_STEP, known)
            known |= ringed_by(ends & ~patches, steps < LARGE_STEP, known)
            # JPEG tints white letters on red, into the pink of the scale's top.
            tinted = steps < SMALL_STEP
            known &= ~(tinted & by_a_stroke) | broad_parts(tinted, stroke_px(rgb))
    return known


@lru_cache(maxsize=64)
def _steps(scale: ColourScale) -> tuple[Array, Array]:
    """Values and their colours. A band of one colour stands for its middle."""
    values_um = np.linspace(*scale.limits_um, STEPS)
    colours, band = np.unique(scale.colours_at(values_um).round(), axis=0, return_inverse=True)
    middles_um = np.bincount(band, values_um) / np.bincount(band)
    return middles_um.astype(np.float32), colours


def drawn_strokes(shares: Array, is_ink: Array, stroke_px: int) -> Array:
    """Ridges and grooves that are thin and sharp, and run on as a line or a word does.

    `shares` is the map, from 0 to 1 along its scale. `stroke_px` is half the boldest stroke.
    `is_ink` marks the colours that are off the scale, which may be the rest of the same word.
    """
    ridges, grooves = (
        cv2.morphologyEx(shares, kind, round_brush(stroke_px))
        for kind in (cv2.MORPH_TOPHAT, cv2.MORPH_BLACKHAT)
    )
    heights = np.maximum(ridges, grooves)
    faintest = max(FAINTEST_SHARE, TIMES_THE_NOISE * float(np.median(heights)))
    slopes, blurred_slopes = (
        blur(cv2.morphologyEx(values, cv2.MORPH_GRADIENT, round_brush(1)), 1.5 * stroke_px)
        for values in (shares, blur(shares, stroke_px))
    )
    found = (heights > faintest) & (slopes > MIN_FLATTENING * blurred_slopes)
    words = _long_parts(grown(found | is_ink, stroke_px)) & grown(found, stroke_px)
    # Where strokes meet, they are no longer thin.
    ground = cv2.medianBlur(to_uint8(shares * 255), 8 * stroke_px + 1) / 255
    return words & grown(found | (np.abs(shares - ground) > faintest), stroke_px // 2)


def _long_parts(mask: Array) -> Array:
    """The long parts of a mask. A foveal pit or a hole's rim is as sharp, but small or round."""
    _, labels, boxes, _ = cv2.connectedComponentsWithStats(mask.astype(np.uint8))
    sides = boxes[:, [cv2.CC_STAT_WIDTH, cv2.CC_STAT_HEIGHT]] / len(mask)
    width, length = np.sort(sides, axis=1).T
    is_long = length > np.where(length <= MAX_ROUND_ELONGATION * width, ROUND_SHARE, SPECK_SHARE)
    parts: Array = mask & is_long[np.asarray(labels, np.intp)]
    return parts
