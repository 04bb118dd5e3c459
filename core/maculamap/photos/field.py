"""Tell the photographed part of a picture from its border."""

import cv2
import numpy as np

from maculamap.arrays import Array, brightest, darkest

BLACK_LEVEL = 7
GLOW_SHARE = 0.12
"""The share of the retina's brightness that stray light lifts the border to."""
DARK_GREY_LEVEL = 26
GREY_SPREAD = 4
WHITE_LEVEL = 236


def lit_pixels(thumbnail: Array) -> Array:
    """1 where a picture is neither black, dark grey nor white, and 0 there and on writing."""
    high, low = brightest(thumbnail), darkest(thumbnail)
    dark_grey = (high <= DARK_GREY_LEVEL) & (high - low <= GREY_SPREAD)
    black_level = max(
        BLACK_LEVEL, GLOW_SHARE * float(np.quantile(high[::8], 0.75, method="nearest"))
    )
    lit = ~((high <= black_level) | dark_grey | (low >= WHITE_LEVEL))
    return cv2.morphologyEx(lit.astype(np.uint8), cv2.MORPH_OPEN, np.ones((7, 7), np.uint8))


def photographed_area(thumbnail: Array) -> Array:
    """255 inside the camera's aperture and 0 outside, whether the border is black, white or absent.

    An aperture is convex, so the hull restores shadows and a burnt-out disc that look like border.
    """
    lit = lit_pixels(thumbnail)
    # OpenCV draws a polygon's left and right edges differently, which would spoil mirroring.
    area = _largest_hull(lit) & cv2.flip(_largest_hull(cv2.flip(lit, 1)), 1)
    # The rim is a blend of retina and border.
    return cv2.erode(area, np.ones((3, 3), np.uint8))


def _largest_hull(lit: Array) -> Array:
    outlines, _ = cv2.findContours(lit, cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE)
    area = np.zeros(lit.shape, np.uint8)
    if outlines:
        cv2.fillConvexPoly(area, cv2.convexHull(max(outlines, key=cv2.contourArea)), 255)
    return area
