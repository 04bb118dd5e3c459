"""Bootstrap intervals. Patients are resampled, as one patient's photos are not independent."""

import math
from collections.abc import Callable, Sequence
from functools import lru_cache
from statistics import NormalDist

import numpy as np

from maculamap.arrays import Array
from maculamap.bundles.figures import ValueWithInterval
from maculamap.errors import DatasetError

RESAMPLES = 2000
TAIL = 0.025
MIN_PATIENTS, MANY_PATIENTS = 5, 30
MAX_BLOCKS = 1000
"""The most units that are resampled. More patients share blocks, which bounds the memory."""

Statistic = Callable[[Array], Array]
"""A function from rows of summed amounts to a value for each row."""
Patients = Sequence[str] | Array
"""The name or number of each case's patient."""


def bootstrap(statistic: Statistic, totals: Array, patients: Patients) -> ValueWithInterval | None:
    """A statistic with its 95% interval, from a row of amounts for each case. None if undefined."""
    block_of_case, count = _blocks(patients)
    by_block = np.zeros((min(count, MAX_BLOCKS), totals.shape[1]))
    np.add.at(by_block, block_of_case, totals)
    return _resample(statistic, by_block, count)


def bootstrap_counts(
    statistic: Statistic, categories: Array, size: int, patients: Patients
) -> ValueWithInterval | None:
    """`bootstrap` for a statistic of how many cases fall in each of `size` categories."""
    block_of_case, count = _blocks(patients)
    by_block = np.zeros((min(count, MAX_BLOCKS), size))
    np.add.at(by_block, (block_of_case, categories), 1)
    return _resample(statistic, by_block, count)


def mean_with_interval(values: Array, patients: Patients) -> ValueWithInterval:
    """The mean of one finite value for each case. The mean of booleans is a share."""
    totals = np.column_stack([values, np.ones(len(values))])
    return defined(bootstrap(lambda sums: sums[:, 0] / sums[:, 1], totals, patients))


def mean_difference(
    values: Array, patients: Sequence[str], others: Array, their_patients: Sequence[str]
) -> ValueWithInterval:
    """The mean of `values` less that of `others`, with a patient's cases in both drawn together."""
    totals = np.zeros((len(values) + len(others), 4))
    totals[: len(values), 0], totals[: len(values), 1] = values, 1
    totals[len(values) :, 2], totals[len(values) :, 3] = others, 1
    everyone = [*patients, *their_patients]
    return defined(bootstrap(lambda s: s[:, 0] / s[:, 1] - s[:, 2] / s[:, 3], totals, everyone))


def defined(result: ValueWithInterval | None) -> ValueWithInterval:
    """The result of a bootstrap that must have one."""
    if result is None:
        raise DatasetError("There is nothing to measure in these cases.")
    return result


def student_quantile(share: float, degrees_of_freedom: int) -> float:
    from scipy.special import stdtrit

    return float(stdtrit(degrees_of_freedom, share))


def _blocks(patients: Patients) -> tuple[Array, int]:
    """The block that each case is resampled in, and the number of patients."""
    names, patient_of_case = np.unique(patients, return_inverse=True)
    return patient_of_case % MAX_BLOCKS, len(names)


def _resample(statistic: Statistic, by_block: Array, patients: int) -> ValueWithInterval | None:
    if not patients:
        return None
    with np.errstate(divide="ignore", invalid="ignore"):
        values = statistic(_draws(len(by_block)) @ by_block)
    if not np.isfinite(values[0]):
        return None
    tail = _tail(patients)
    low, high = np.quantile(values[np.isfinite(values)], [tail, 1 - tail])
    return ValueWithInterval(float(values[0]), float(low), float(high))


def _tail(patients: int) -> float:
    """The share of resamples beyond each end. Those of few patients vary too little."""
    if not 1 < patients < MANY_PATIENTS:
        return TAIL
    deviations = student_quantile(TAIL, patients - 1) * math.sqrt(patients / (patients - 1))
    return NormalDist().cdf(deviations)


@lru_cache(maxsize=1)
def _draws(patients: int) -> Array:
    """How often each patient is drawn, in each resample. The first row is the sample itself."""
    rng = np.random.default_rng(0)
    draws = np.ones((RESAMPLES + 1, patients))
    for row in draws[1:]:
        row[:] = np.bincount(rng.integers(patients, size=patients), minlength=patients)
    return draws
