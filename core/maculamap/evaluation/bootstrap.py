"""Intervals by resampling patients, since two photos of one patient are not two pieces of news."""

from collections.abc import Callable, Sequence

import numpy as np

from maculamap.arrays import Array
from maculamap.bundles.figures import Figure

RESAMPLES = 2000


def bootstrap(
    statistic: Callable[[Array], Array], totals: Array, patients: Sequence[str]
) -> Figure:
    """`totals` has a row of amounts for each case; `statistic` maps rows of sums to values."""
    names, patient_of_case = np.unique(patients, return_inverse=True)
    by_patient = np.zeros((len(names), totals.shape[1]))
    np.add.at(by_patient, patient_of_case, totals)
    chances = np.full(len(names), 1 / len(names))
    draws = np.random.default_rng(0).multinomial(len(names), chances, RESAMPLES)
    with np.errstate(divide="ignore", invalid="ignore"):
        values = statistic(np.vstack([np.ones(len(names)), draws]) @ by_patient)
    if not np.isfinite(values[0]):
        return Figure(0.0, 0.0, 0.0)
    low, high = np.percentile(values[np.isfinite(values)], [2.5, 97.5])
    return Figure(float(values[0]), float(low), float(high))
