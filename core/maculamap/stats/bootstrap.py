"""Intervals by resampling patients, since two photos of one patient are not two pieces of news."""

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
"""More patients than this are resampled in blocks, which is as valid and bounds the memory."""


Statistic = Callable[[Array], Array]
"""From rows of summed amounts to a value for each row."""


def bootstrap(
    statistic: Statistic, totals: Array, patients: Sequence[str]
) -> ValueWithInterval | None:
    """`totals` has a row of amounts for each case. None where the statistic is undefined."""
    names, patient_of_case = np.unique(patients, return_inverse=True)
    by_patient = np.zeros((min(len(names), MAX_BLOCKS), totals.shape[1]))
    np.add.at(by_patient, patient_of_case % MAX_BLOCKS, totals)
    return bootstrap_patients(statistic, by_patient, _tail(len(names)))


def mean_figure(values: Array, patients: Sequence[str]) -> ValueWithInterval:
    """The mean of one finite value for each case."""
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


def defined(figure: ValueWithInterval | None) -> ValueWithInterval:
    if figure is None:
        raise DatasetError("These maps equal the average eye, so no error can be compared with it.")
    return figure


def bootstrap_patients(
    statistic: Statistic, by_patient: Array, tail: float = TAIL
) -> ValueWithInterval | None:
    with np.errstate(divide="ignore", invalid="ignore"):
        values = statistic(_draws(len(by_patient)) @ by_patient)
    if not np.isfinite(values[0]):
        return None
    low, high = np.quantile(values[np.isfinite(values)], [tail, 1 - tail])
    return ValueWithInterval(float(values[0]), float(low), float(high))


def student_quantile(share: float, degrees_of_freedom: int) -> float:
    from scipy.special import stdtrit

    return float(stdtrit(degrees_of_freedom, share))


def _tail(patients: int) -> float:
    """Resamples of few patients vary too little, so the interval reaches further into them."""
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
