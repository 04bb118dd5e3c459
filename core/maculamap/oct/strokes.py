"""Find lines and letters that were drawn on a map in colours which read as thickness."""

import cv2
import numpy as np

from maculamap.arrays import Array, blur, to_uint8
from maculamap.oct.gaps import grown, round_brush

FAINTEST_SHARE = 0.012
"""The faintest stroke, as a share of the scale's range: 6 µm in Topcon's. Noise raises it."""
TIMES_THE_NOISE = 5
MIN_FLATTENING = 2.2
"""How much a blur must flatten a stroke's slopes: writing's fall fourfold, a swelling's less."""
SPECK_SHARE, ROUND_SHARE = 0.11, 0.25
"""The longest detail of retina, as a share of the map's side: of any shape, and a round one."""
MAX_ROUND_ELONGATION = 1.8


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
