"""Read Topcon's dark thickness overlay as micrometres, and draw one as the paper's heightmap.

An overlay's pixel is `max(0.3 * colour(thickness) + grey, 0)`, with an unknown grey of its own.
Thickness therefore lies in the differences between channels, and where channels are clipped to
zero, a pixel only bounds it.
"""

from functools import cache

import cv2
import numpy as np

from maculamap.arrays import (
    Array,
    blur,
    brightest,
    darkest,
    fill_blanks,
    filled,
    pack_rgb,
    to_uint8,
    unpack_rgb,
)
from maculamap.thickness.colours import MAX_THICKNESS_UM, TOPCON

OVERLAY_PX = 128
"""The side that overlays are read at. Their colours are too faint and noisy for a finer map."""
OPACITY = 0.3
CLIPPED_LEVEL = 4
"""The level that JPEG noise lifts a clipped channel to."""
MISFIT_TOLERANCE = 3.0
"""How far a possible thickness's squared misfit, in grey levels, may be above the best."""
CANDIDATES_UM = np.linspace(0, MAX_THICKNESS_UM, 251, dtype=np.float32)
MAX_MISFIT = 60.0
FAINT_LEVEL = 14
"""The level below which a pixel is mostly noise, as is one that misfits by over MAX_MISFIT."""
GREY_SPREAD = 6
SMOOTHING_SIGMAS_PX = (4, 2, 1)
SWEEPS = 12
CHANNEL_BITS = np.array([1, 2, 4])
PLAIN_GREY = 10.0
"""A grey that is light enough for no channel to be clipped."""


def read_overlay(rgb: Array) -> Array:
    """The smoothest thickness map that agrees with the pixels of a square overlay."""
    # JPEG keeps colour at half the resolution of brightness; at vessels the two would disagree.
    rgb = blur(rgb, 0.8)
    low, high = (cv2.medianBlur(CANDIDATES_UM[bound], 3) for bound in _bounds(rgb))
    thickness = _smoothest_within(low, high)

    # Both ends of the scale, black and white, come out as grey. The surroundings say which it is.
    is_grey = (brightest(rgb) - darkest(rgb) <= GREY_SPREAD) & (darkest(rgb) > CLIPPED_LEVEL)
    is_grey = cv2.morphologyEx(is_grey.astype(np.uint8), cv2.MORPH_OPEN, np.ones((2, 2))) > 0
    if is_grey.any():
        is_white = thickness >= MAX_THICKNESS_UM / 2
        low[is_grey & is_white] = MAX_THICKNESS_UM
        high[is_grey & ~is_white] = 0
        thickness = _smoothest_within(low, high)
    return blur(thickness, 0.5)


def unexplained_share(colours: Array) -> float:
    """How many of these RGB colours no overlay can have."""
    sample = colours[:: len(colours) // 256 + 1]
    return float(np.mean(_misfits(sample).min(1) > MAX_MISFIT))


def _misfits(colours: Array) -> Array:
    """How badly each colour fits each thickness, in squared grey levels: (colours, candidates).

    The grey is the mean difference of the lit channels. A clipped channel may be any darker.
    """
    misfits = np.empty((len(colours), len(CANDIDATES_UM)), np.float32)
    patterns = (colours > CLIPPED_LEVEL) @ CHANNEL_BITS
    for pattern in np.unique(patterns):
        lit, rows = pattern & CHANNEL_BITS > 0, patterns == pattern
        own, tints = (_below_grey(one, lit) for one in (colours[rows], _tints()))
        total = own[:, lit] @ (-2 * tints[:, lit].T)
        total += np.square(own[:, lit]).sum(1, keepdims=True)
        total += np.square(tints[:, lit]).sum(1)
        for channel in np.flatnonzero(~lit):
            excess = np.subtract.outer(own[:, channel], tints[:, channel])
            total += np.square(np.maximum(excess, 0, out=excess), out=excess)
        misfits[rows] = total
    return misfits


def _below_grey(colours: Array, lit: Array) -> Array:
    """How far each channel lies below the mean of the lit ones."""
    levels = colours.astype(np.float32)
    below: Array = levels[:, lit].sum(1, keepdims=True) / np.float32(max(lit.sum(), 1)) - levels
    return below


@cache
def _tints() -> Array:
    return OPACITY * TOPCON.colours_at(CANDIDATES_UM)


def _possible_thicknesses(colours: Array) -> Array:
    """For each colour, which candidates could have made it: (colours, candidates)."""
    misfits = _misfits(colours)
    least = misfits.min(1)
    possible: Array = misfits <= least[:, None] + MISFIT_TOLERANCE
    is_faint = (colours.max(1) < FAINT_LEVEL) | (np.ptp(colours, axis=1) <= GREY_SPREAD)
    possible[is_faint | (least > MAX_MISFIT)] = True
    return possible


def _bounds(rgb: Array) -> tuple[Array, Array]:
    """The first and the last candidate that each pixel could be."""
    # More grey changes nothing once no channel is faint, so all such colours share one entry.
    spare = np.maximum(darkest(rgb), FAINT_LEVEL) - FAINT_LEVEL
    packed, known = pack_rgb(rgb - cv2.merge([spare] * 3)), _bounds_by_colour()
    new = np.unique(packed[known[packed] == 0])
    possible = _possible_thicknesses(unpack_rgb(new))
    last = len(CANDIDATES_UM) - 1 - possible[:, ::-1].argmax(1)
    known[new] = 1 + possible.argmax(1) * 256 + last
    return np.divmod(known[packed] - 1, 256)


@cache
def _bounds_by_colour() -> Array:
    """A cache of each colour's bounds, since overlays share most colours. 0 stands for not yet."""
    return np.zeros(1 << 24, np.uint16)


def _smoothest_within(low: Array, high: Array) -> Array:
    thickness = fill_blanks((low + high) / 2, high - low < MAX_THICKNESS_UM / 3)
    for sigma_px in SMOOTHING_SIGMAS_PX:
        for _ in range(SWEEPS):
            thickness = cv2.min(cv2.max(blur(thickness, sigma_px), low), high)
    return thickness


def draw_heightmap(thickness_um: Array, grey: Array | float = PLAIN_GREY) -> Array:
    return to_uint8(OPACITY * TOPCON.colours_at(thickness_um) + grey)


def grey_under(heightmap: Array) -> Array:
    """The grey beneath an overlay. All but the scale's darkest colours have one full channel."""
    grey: Array = heightmap.max(axis=-1, keepdims=True) - OPACITY * 255
    return grey


def heightmap_of(truth_um: Array, overlay: Array | None) -> Array:
    """A pair's heightmap: the device's own overlay where there is one, and else a drawn one."""
    return draw_heightmap(filled(truth_um)) if overlay is None else overlay
