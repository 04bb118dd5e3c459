"""Fit the average and the typical eye to the training maps."""

from collections.abc import Sequence

import numpy as np

from maculamap.arrays import Array, blur, fill_blanks, filled, resize_square
from maculamap.datasets.cache import CENTRE_MM
from maculamap.errors import DatasetError
from maculamap.estimate.maps import Templates, smooth_template
from maculamap.geometry.grid import Grid
from maculamap.geometry.laterality import Eye

MIN_SCANNED_MIDDLE = 0.9
DEVICE_SIGMA_PX = 10.0
"""A few maps show how one OCT device differs from another, but only broadly."""


def as_right_eye(values: Array, eye: Eye) -> Array:
    """The map of a left eye mirrored, and that of a right eye as it is. It is its own inverse."""
    return values if eye is Eye.OD else values[:, ::-1]


def resize_known(values: Array, size_px: int) -> Array:
    """A map averaged over its known pixels, and NaN where under half of a cell is known."""
    share = resize_square(np.isfinite(values).astype(np.float32), size_px)
    return resize_square(np.nan_to_num(values), size_px) / np.where(share >= 0.5, share, np.nan)


def fit_templates(truths_um: Array, eyes: Sequence[Eye], start: Templates | None) -> Templates:
    """The medians of these maps, where they were scanned.

    `start` is of the model being fine-tuned, whose U-Nets expect its typical eye's detail.
    """
    as_right_um = np.stack([as_right_eye(*one) for one in zip(truths_um, eyes, strict=True)])
    is_scanned = np.isfinite(truths_um).mean(axis=0) >= 0.5
    is_scanned &= is_scanned[:, ::-1] & np.isfinite(as_right_um).any(axis=0)
    central = np.abs(Grid(len(is_scanned)).steps_mm) < CENTRE_MM / 2
    if is_scanned[central][:, central].mean() < MIN_SCANNED_MIDDLE:
        raise DatasetError("Most maps must be centred on the fovea, and have values all around it.")
    scanned_um = truths_um[:, is_scanned]
    if len(truths_um) > 1 and (np.nanmin(scanned_um, 0) == np.nanmax(scanned_um, 0)).all():
        raise DatasetError("The maps are all the same, so there is nothing to learn from them.")

    def median(maps_um: Array) -> Array:
        values = np.zeros(is_scanned.shape, np.float32)
        values[is_scanned] = np.nanmedian(maps_um[:, is_scanned], axis=0)
        return fill_blanks(values, is_scanned)

    typical = smooth_template(median(as_right_um))
    if start:
        before = filled(start.typical_right_um)
        typical = before + blur(typical - before, DEVICE_SIGMA_PX)
    return Templates(median(truths_um), np.where(is_scanned, typical, np.nan))
