"""What the training maps say before any photo is seen."""

import numpy as np

from maculamap.arrays import Array, blur, filled
from maculamap.datasets.cache import MIDDLE
from maculamap.errors import DatasetError
from maculamap.estimate.maps import Templates, smooth_template

MIN_SCANNED_MIDDLE = 0.9
DEVICE_SIGMA_PX = 10.0
"""A few maps show how one OCT device differs from another, but only broadly."""


def as_right_eye(values: Array, side: float) -> Array:
    """Mirror the map of a left eye; applied again, it mirrors it back."""
    return values if side > 0 else values[:, ::-1]


def fit_eyes(truths_um: Array, sides: Array, start: Templates | None) -> Templates:
    """`start` is of the model being fine-tuned, whose U-Nets expect its typical eye's detail."""
    is_scanned = np.isfinite(truths_um).mean(axis=0) >= 0.5
    is_scanned &= is_scanned[:, ::-1]
    if is_scanned[MIDDLE].mean() < MIN_SCANNED_MIDDLE:
        raise DatasetError("Most maps must be centred on the fovea, and have values all around it.")
    whole = np.stack([filled(truth) for truth in truths_um])
    if len(whole) > 1 and not np.ptp(whole, axis=0).any():
        raise DatasetError("The maps are all the same, so there is nothing to learn from them.")
    median = np.median([as_right_eye(*eye) for eye in zip(whole, sides, strict=True)], axis=0)
    typical = smooth_template(median)
    if start:
        before = filled(start.typical_right_um)
        typical = before + blur(typical - before, DEVICE_SIGMA_PX)
    return Templates(np.median(whole, axis=0), np.where(is_scanned, typical, np.nan))
