"""Intervals by resampling patients, since two photos of one patient are not two pieces of news."""

from collections.abc import Callable, Sequence
from functools import lru_cache

import numpy as np

from maculamap.arrays import Array
from maculamap.bundles.figures import Figure

RESAMPLES = 2000


Statistic = Callable[[Array], Array]
"""From rows of summed amounts to a value for each row."""


def bootstrap(statistic: Statistic, totals: Array, patients: Sequence[str]) -> Figure | None:
    """`totals` has a row of amounts for each case. None where the statistic is undefined."""
    names, patient_of_case = np.unique(patients, return_inverse=True)
    by_patient = np.zeros((len(names), totals.shape[1]))
    np.add.at(by_patient, patient_of_case, totals)
    return bootstrap_patients(statistic, by_patient)


def bootstrap_patients(statistic: Statistic, by_patient: Array) -> Figure | None:
    with np.errstate(divide="ignore", invalid="ignore"):
        values = statistic(_draws(len(by_patient)) @ by_patient)
    if not np.isfinite(values[0]):
        return None
    low, high = np.percentile(values[np.isfinite(values)], [2.5, 97.5])
    return Figure(float(values[0]), float(low), float(high))


@lru_cache(maxsize=1)
def _draws(patients: int) -> Array:
    """How often each patient is drawn, in each resample. The first row is the sample itself."""
    rng = np.random.default_rng(0)
    draws = np.ones((RESAMPLES + 1, patients))
    for row in draws[1:]:
        row[:] = np.bincount(rng.integers(patients, size=patients), minlength=patients)
    return draws
