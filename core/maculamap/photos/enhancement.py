"""What a network sees: a crop with the camera's colour cast taken out, then CLAHE."""

import threading
from typing import Literal

import cv2
import numpy as np

from maculamap.arrays import Array, fill_blanks
from maculamap.photos.photo import Patch

Preprocessing = Literal["balance+clahe", "clahe", "none"]

TO_UNIT = np.float32(1 / 255)
REFERENCE_RGB = np.array([170.0, 85.0, 50.0])
"""Each channel is scaled to this mean, which undoes any exposure and white balance."""
DARKEST_MEAN = 12.0
"""A channel darker than this holds mostly noise, and is lifted instead of amplified further."""
CLAHE_CLIP = 2.0
CLAHE_TILES = (8, 8)


def enhance(crop: Patch, preprocessing: Preprocessing = "balance+clahe") -> Array:
    """A network's input: 8-bit RGB of the crop's own shape, with its blank corners filled."""
    rgb = fill_blanks(crop.rgb, crop.inside)
    if preprocessing == "none":
        return rgb
    return _equalised(rgb if preprocessing == "clahe" else _balanced(rgb))


def prepare_to_enhance() -> None:
    """Have OpenCV build its colour tables on another core, so that the first crop need not wait."""
    threading.Thread(target=_equalised, args=[np.zeros((*CLAHE_TILES, 3), np.uint8)]).start()


def _balanced(rgb: Array) -> Array:
    means = np.array(cv2.mean(rgb)[:3])
    gains = REFERENCE_RGB / np.maximum(means, DARKEST_MEAN)
    return cv2.transform(rgb, np.column_stack([np.diag(gains), REFERENCE_RGB - gains * means]))


def _equalised(rgb: Array) -> Array:
    lab = cv2.cvtColor(rgb, cv2.COLOR_RGB2LAB)
    lab[..., 0] = cv2.createCLAHE(CLAHE_CLIP, CLAHE_TILES).apply(lab[..., 0])
    return cv2.cvtColor(lab, cv2.COLOR_LAB2RGB)
