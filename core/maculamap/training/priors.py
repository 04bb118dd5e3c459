"""What the training maps say before any photo is seen."""

import numpy as np

from maculamap.arrays import Array
from maculamap.estimate.maps import Eyes, smooth_template

CLEAR_ASYMMETRY_UM = 60.0


def infer_sides(truths_um: Array, photo_scores: Array) -> Array:
    """1 for a right eye and -1 for a left: nerve fibres thicken the retina towards the disc."""
    quarter = truths_um.shape[1] // 4
    band = truths_um[:, quarter:-quarter]
    asymmetry_um = (band[..., -quarter:] - band[..., :quarter]).mean(axis=(1, 2))
    return np.where(photo_scores + np.tanh(asymmetry_um / CLEAR_ASYMMETRY_UM) / 2 >= 0, 1.0, -1.0)


def as_right_eyes(maps: Array, sides: Array) -> Array:
    """Mirror the maps of left eyes; applied again, it mirrors them back."""
    return np.where(sides[:, None, None] > 0, maps, maps[:, :, ::-1])


def fit_eyes(truths_um: Array, sides: Array) -> Eyes:
    typical = np.median(as_right_eyes(truths_um, sides), axis=0)
    return Eyes(np.median(truths_um, axis=0), smooth_template(typical))
