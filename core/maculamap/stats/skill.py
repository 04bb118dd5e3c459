"""Whether a model tells one eye from another better than a guess that ignores the photo.

The average eye is no baseline for that. It comes from the model's training data, so in a sicker
clinic, or on a device that reads thicker, any thicker guess beats it. The guess here is the
dataset's own median, and the model is relieved of its bias, so that neither gains from the level.
"""

from collections import defaultdict
from collections.abc import Iterable
from typing import NamedTuple

import msgspec
import numpy as np

from maculamap.arrays import Array
from maculamap.stats.figures import MIN_PATIENTS, ValueWithInterval
from maculamap.stats.oct_error import gain_percent

LEAST_GAIN_PERCENT = 1.0
"""An error that is lower by less than this is as good as the same."""


class PairedValues(NamedTuple):
    """One eye's thickness in µm at places that all eyes share, and NaN where it is unknown."""

    patient: str
    oct_device: str
    oct_um: Array
    estimate_um: Array


class Skill(msgspec.Struct, frozen=True):
    """Mean absolute errors over the OCT's maps, or without a map over its sectors."""

    patients: int
    error_without_bias_um: float
    """The model's, once its median error at each place is taken away."""
    error_of_median_um: float
    """That of giving every eye the dataset's median at each place."""
    gain_percent: ValueWithInterval | None
    """By how much the first is lower than the second. None where the OCT's values never differ."""

    @property
    def is_clear(self) -> bool:
        gain = self.gain_percent
        return gain is not None and self.patients >= MIN_PATIENTS and is_clear_gain(gain)


def is_clear_gain(gain_percent: ValueWithInterval) -> bool:
    return gain_percent.low > 0 and gain_percent.value >= LEAST_GAIN_PERCENT


def skill_of(eyes: Iterable[PairedValues]) -> Skill:
    """Each device has medians of its own, so that telling the devices apart is no skill either."""
    groups = defaultdict(list)
    for eye in eyes:
        if np.isfinite(eye.oct_um + eye.estimate_um).any():
            groups[eye.oct_device, len(eye.oct_um)].append(eye)
    patients = [eye.patient for group in groups.values() for eye in group]
    errors_um = np.vstack([np.empty((0, 2)), *map(_errors_um, groups.values())])
    model_um, median_um = (errors_um.sum(axis=0) / max(len(patients), 1)).tolist()
    gain = gain_percent(errors_um, patients) if median_um else None
    return Skill(len(set(patients)), model_um, median_um, gain)


def _errors_um(eyes: list[PairedValues]) -> Array:
    """For each eye, the error of the model without its bias, and that of the median."""
    missed_um = np.array([eye.oct_um - eye.estimate_um for eye in eyes], float)
    oct_um = np.where(np.isnan(missed_um), np.nan, [eye.oct_um for eye in eyes])
    both_um = np.stack([missed_um, oct_um])[..., np.isfinite(missed_um).any(axis=0)]
    return np.transpose(np.nanmean(abs(both_um - np.nanmedian(both_um, 1, keepdims=True)), axis=2))
