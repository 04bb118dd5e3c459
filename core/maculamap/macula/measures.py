"""Measure the image quality of a macula's crop."""

from dataclasses import dataclass
from functools import cache

import cv2
import numpy as np

from maculamap.arrays import Array, blur, fill_blanks
from maculamap.photos.photo import Patch

QUALITY_PX = 128
"""The size at which a crop is measured. Every limit was set at this size."""
CENTRE_RADIUS_SHARE = 1.25 / 7
"""The part of a crop that counts as its centre: 1.25 mm around the fovea, in a 7 mm field."""
GRID_RADIUS_SHARE = 3 / 7
LIT_QUANTILE = 0.85
VESSEL_QUANTILE = 0.97
"""The larger vessels cover about 3% of a crop."""
LESION_PALENESS = 0.1
"""A part is a lesion if its log of red over green is this far below the crop's median."""
BLOOD_REDNESS = 0.2
"""A dark part is blood if that log is this far above the lit retina's."""
LOST_DETAIL = 0.0045
"""The contrast, as a share of the lit retina's green, below which no vessel can be made out."""


@dataclass(frozen=True)
class ImageQuality:
    """The measures by which a crop is judged."""

    brightness: float
    """Mean grey level of the centre, from 0 to 255. Blood counts as the crop's median."""
    dark_share: float
    """How much of the central 6 mm is less than half as bright in red as the crop's lit parts."""
    shadow_share: float
    """How much of it is that dark, shows no detail, and is not the colour of blood."""
    sharpness: float
    """Contrast of vessel-sized detail in the green channel, in percent of the local brightness."""
    vessel_contrast: float
    """Contrast of the boldest thin dark lines, in percent. Unlike sharpness, blots add little."""
    redness: float
    """Logarithm of red over green."""
    blueness: float
    """Logarithm of blue over green."""
    blank_share: float


def measure_quality(crop: Patch) -> ImageQuality:
    """The measures of a crop of `QUALITY_PX`."""
    rgb = fill_blanks(crop.rgb, crop.inside).astype(np.float32)
    radius = _radii(len(rgb))
    red, green, blue = (mean + 1 for mean in cv2.mean(rgb)[:3])
    # The finer blur removes noise; the constants keep dark noise from counting.
    fine, coarse = blur(rgb[..., 1], 0.8), blur(rgb[..., 1], 2.0)
    detail = ((fine - coarse) / (coarse + 10))[crop.inside]
    lighting = blur(rgb[..., 0], 2.0)
    redness = np.log((lighting + 5) / (coarse + 5))
    # Beside a mass of exudate or bare sclera, any retina would seem to lie in shadow.
    is_retina = redness > _median_and_lit(redness)[0] - LESION_PALENESS
    usual_red, lit_red = _median_and_lit(lighting[is_retina])
    lit_green = _median_and_lit(coarse[is_retina])[1]
    lit_redness = redness[is_retina & (lighting >= usual_red)].mean()
    is_dark = (lighting < 0.5 * lit_red) & crop.inside
    is_blood = is_dark & (redness > lit_redness + BLOOD_REDNESS)
    is_blank = blur(np.abs(fine - coarse), 3.0) < LOST_DETAIL * (lit_green + 10)
    grey = cv2.cvtColor(rgb, cv2.COLOR_RGB2GRAY)
    grey[is_blood] = _median_and_lit(grey)[0]
    on_grid = radius < GRID_RADIUS_SHARE
    return ImageQuality(
        brightness=float(grey[radius < CENTRE_RADIUS_SHARE].mean()),
        dark_share=float(is_dark[on_grid].mean()),
        shadow_share=float((is_dark & is_blank & ~is_blood)[on_grid].mean()),
        sharpness=float(100 * np.sqrt(np.mean(detail**2))) if detail.size else 0.0,
        vessel_contrast=_vessel_contrast(rgb[..., 1], coarse, crop.inside),
        redness=float(np.log(red / green)),
        blueness=float(np.log(blue / green)),
        blank_share=float(1 - crop.inside.mean()),
    )


def _vessel_contrast(green: Array, background: Array, inside: Array) -> float:
    """A ridge filter: a vessel curves the picture across itself only, and a blot both ways."""
    smooth = blur(green, 1.2)
    xx, yy, xy = (cv2.Sobel(smooth, -1, dx, dy) / 4 for dx, dy in ((2, 0), (0, 2), (1, 1)))
    mean, half_gap = (xx + yy) / 2, np.hypot((xx - yy) / 2, xy)
    across, along = mean + half_gap, mean - half_gap  # The Hessian's eigenvalues.
    clear_of_rim = cv2.erode(inside.astype(np.uint8), np.ones((5, 5), np.uint8)) > 0
    ridges = ((across - np.abs(along)) / (background + 10))[clear_of_rim]
    return 100 * float(np.sort(ridges)[int(VESSEL_QUANTILE * ridges.size)]) if ridges.size else 0.0


def _median_and_lit(levels: Array) -> tuple[float, float]:
    ordered = np.sort(levels.ravel()[::3])
    return float(ordered[len(ordered) // 2]), float(ordered[int(LIT_QUANTILE * len(ordered))])


@cache
def _radii(size_px: int) -> Array:
    """Each pixel's distance from the middle, as a share of the side."""
    steps = (np.arange(size_px) + 0.5) / size_px - 0.5
    return np.hypot(steps[:, None], steps)
