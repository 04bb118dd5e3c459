"""The error of estimates against OCT, beside the average eye's, and whether a model has skill.

Skill is telling one eye from another better than a guess that ignores the photo.
The average eye is no baseline for that. It comes from the model's training data, so in a sicker
clinic, or on a device that reads thicker, any thicker guess beats it. The guess here is the
dataset's own median, and the model is relieved of its bias, so that neither gains from the level.
"""

import math
from collections import defaultdict
from collections.abc import Iterable, Sequence
from typing import NamedTuple

import msgspec
import numpy as np

from maculamap.arrays import Array
from maculamap.errors import DatasetError
from maculamap.stats.bootstrap import are_enough, bootstrap, defined
from maculamap.stats.figures import MIN_PATIENTS, Coverage, ErrorSummary, ValueWithInterval
from maculamap.thickness.colours import MAX_THICKNESS_UM

LEAST_GAIN_PERCENT = 1.0
"""An error that is lower by less than this is as good as the same."""


class CaseError(NamedTuple):
    """The means over one case's pixels, or over its one value for a sector."""

    values: int
    """How many were compared. With none, each mean is 0."""
    model_um: float
    average_eye_um: float
    covered_share: float
    """The share of the values that lie inside the 90% interval."""
    width_um: float


def signed_error_um(estimate_um: Array, oct_um: Array) -> Array:
    """The estimate less the OCT.

    An estimate at the top of the scale stands for anything above it. Any other is held to all
    that the OCT measured: 400 µm for a swelling of 790 is 390 µm off.
    """
    is_open = estimate_um >= MAX_THICKNESS_UM
    error: Array = estimate_um - np.where(is_open, np.minimum(oct_um, estimate_um), oct_um)
    return error


def case_error(
    oct_um: Array, estimate_um: Array, low_um: Array, high_um: Array, average_eye_um: Array
) -> CaseError:
    """Compare arrays of one shape, wherever all of them have a value."""
    layers = oct_um, estimate_um, low_um, high_um, average_eye_um
    known = np.isfinite(oct_um + estimate_um + low_um + high_um + average_eye_um)
    truth, estimate, low, high, average_eye = (one[known] for one in layers)
    amounts = (
        np.abs(signed_error_um(estimate, truth)),
        np.abs(signed_error_um(average_eye, truth)),
        (low <= truth) & (np.minimum(truth, MAX_THICKNESS_UM) <= high),
        high - low,
    )
    return CaseError(truth.size, *(float(one.sum()) / max(truth.size, 1) for one in amounts))


def error_summary(cases: Sequence[CaseError], patients: Sequence[str]) -> ErrorSummary:
    """The mean absolute error over cases, each of which counts the same."""
    errors_um = np.array([(case.model_um, case.average_eye_um) for case in cases])
    model_um, average_eye_um = errors_um.mean(axis=0).tolist()
    gain = gain_percent(errors_um, patients)
    return ErrorSummary(model_um, average_eye_um, gain, len(set(patients)) >= MIN_PATIENTS)


def gain_percent(errors: Array, patients: Sequence[str]) -> ValueWithInterval:
    """By how much the first column of errors is lower than the second."""
    if not errors[:, 1].any():
        raise DatasetError("These maps equal the average eye, so no error can be compared with it.")
    limits = -math.inf, 100
    return defined(bootstrap(lambda s: 100 * (1 - s[:, 0] / s[:, 1]), errors, patients, limits))


def coverage(cases: Sequence[CaseError], patients: Sequence[str]) -> Coverage:
    """How often the interval held the OCT, over all the values of these cases."""
    totals = np.array([np.multiply(c.values, (c.covered_share, 1, c.width_um)) for c in cases])
    percent = defined(bootstrap(lambda s: 100 * s[:, 0] / s[:, 1], totals, patients, (0, 100)))
    measured = [patient for patient, case in zip(patients, cases, strict=True) if case.values]
    return Coverage(percent, float(totals[:, 2].sum() / totals[:, 1].sum()), are_enough(measured))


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
