"""A photo's vessels and lesions, which give a map its bearings. They carry no thickness."""

import cv2
import numpy as np

from maculamap.arrays import Array, blur, fill_blanks, resize_square
from maculamap.estimate.estimator import Estimate
from maculamap.macula.placement import Macula
from maculamap.photos.photo import Patch
from maculamap.signs.names import Lesion

VESSELS_PX = 256
WIDEST = 1 / 28
"""The widest vessel, as a share of the crop's side."""
MEDIAN_PX = 48
"""At this size a median of five pixels is three times as wide as any vessel."""
GRAIN_PERCENTILE, VESSEL_PERCENTILE = 80, 99
LEAST_CONTRAST = 0.03
"""A vessel at full strength is at least this much darker than the retina, so that the grain of a
hazy photo is not drawn as vessels."""


def vessels_of(crop: Patch) -> Array:
    """From 0 to 1 for each pixel: how plainly it is a thin dark line in the green channel."""
    size_px = len(crop.rgb)
    green = fill_blanks(cv2.extractChannel(crop.rgb, 1), crop.inside).astype(np.float32)
    green = blur(green, size_px / 280)
    reach = round(WIDEST * size_px) | 1
    kernel = cv2.getStructuringElement(cv2.MORPH_RECT, (reach, reach))
    median = cv2.medianBlur(resize_square(green, MEDIAN_PX), 5)
    # Without the median, plain retina between two exudates would pass for a vessel.
    ground = cv2.morphologyEx(green, cv2.MORPH_CLOSE, kernel)
    ground = np.minimum(ground, resize_square(median, size_px))
    darker = (ground - green) / (ground + 1) * cv2.erode(crop.inside.astype(np.uint8), kernel)
    levels = GRAIN_PERCENTILE, VESSEL_PERCENTILE
    # To interpolate, NumPy would import its masked arrays, which takes longer than all of this.
    grain, plain = np.percentile(darker[::4, ::4], levels, method="nearest").tolist()
    shadow: Array = np.clip((darker - grain) / max(plain - grain, LEAST_CONTRAST), 0, 1)
    return shadow.astype(np.float32)


def vessels_in(macula: Macula) -> Array:
    """The vessels of a macula, from only those pixels that an anonymous export may show."""
    return vessels_of(macula.photo.anonymous_patch(macula.crop, VESSELS_PX, oversampling=1))


def lesions_in(estimate: Estimate) -> dict[Lesion, Array]:
    """The masks of the lesions, within those same pixels, since a mask could trace a name."""
    masks, macula = estimate.signs.lesion_masks, estimate.macula
    if not any(mask.any() for mask in masks.values()):
        return {}
    shown = macula.photo.anonymous_patch(macula.crop, estimate.signs.grid.size_px, 1).inside
    return {lesion: mask & shown for lesion, mask in masks.items()}
