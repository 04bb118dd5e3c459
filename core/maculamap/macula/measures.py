"""Measure the image quality of a macula's crop."""

from dataclasses import dataclass
from functools import cache

import cv2
import numpy as np

from maculamap.arrays import Array, blur, fill_blanks, quantile
from maculamap.photos.photo import Patch

QUALITY_PX = 128
"""The size at which a crop is measured. Every limit was set at this size."""
CENTRE_RADIUS_SHARE = 1.25 / 7
"""The part of a crop that counts as its centre: 1.25 mm around the fovea, in a 7 mm field."""
GRID_RADIUS_SHARE = 3 / 7


@dataclass(frozen=True)
class ImageQuality:
    brightness: float
    """Mean grey level of the centre, from 0 to 255."""
    shadow_share: float
    """How much of the central 6 mm is less than half as bright in red as the crop's lit parts."""
    sharpness: float
    """Contrast of vessel-sized detail in the green channel, in percent of the local brightness."""
    redness: float
    """Logarithm of red over green."""
    blueness: float
    """Logarithm of blue over green."""
    blank_share: float


def measure_quality(crop: Patch) -> ImageQuality:
    """The measures of a crop of `QUALITY_PX`."""
    rgb = fill_blanks(crop.rgb, crop.inside).astype(np.float32)
    radius = _radii(len(rgb))
    lighting = blur(rgb[..., 0], 2.0)
    in_shadow = lighting < 0.5 * quantile(lighting, 0.85)
    grey = cv2.cvtColor(rgb, cv2.COLOR_RGB2GRAY)
    red, green, blue = (mean + 1 for mean in cv2.mean(rgb)[:3])
    # The finer blur removes noise; the constant keeps dark noise from counting as detail.
    fine, coarse = blur(rgb[..., 1], 0.8), blur(rgb[..., 1], 2.0)
    detail = ((fine - coarse) / (coarse + 10))[crop.inside]
    return ImageQuality(
        brightness=float(grey[radius < CENTRE_RADIUS_SHARE].mean()),
        shadow_share=float(in_shadow[radius < GRID_RADIUS_SHARE].mean()),
        sharpness=float(100 * np.sqrt(np.mean(detail**2))) if detail.size else 0.0,
        redness=float(np.log(red / green)),
        blueness=float(np.log(blue / green)),
        blank_share=float(1 - crop.inside.mean()),
    )


@cache
def _radii(size_px: int) -> Array:
    """Each pixel's distance from the middle, as a share of the side."""
    steps = (np.arange(size_px) + 0.5) / size_px - 0.5
    return np.hypot(steps[:, None], steps)
