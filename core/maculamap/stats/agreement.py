"""How well two measurements agree: Bland and Altman's limits, correlation, and Cohen's kappa."""

import msgspec
import numpy as np

from maculamap.arrays import Array
from maculamap.stats.bootstrap import Patients, are_enough, bootstrap, mean_with_interval
from maculamap.stats.figures import ValueWithInterval

LIMIT_DEVIATIONS = 1.96


class BlandAltman(msgspec.Struct, frozen=True):
    """The agreement of estimates with measurements. Differences are the estimate less the other."""

    eyes: int
    has_enough_eyes: bool
    bias_um: ValueWithInterval
    limits_um: tuple[float, float]
    """The bias, less and plus 1.96 standard deviations of the differences."""
    correlation: ValueWithInterval | None
    """Pearson's r. None where either side does not vary."""
    error_without_bias_um: float
    """The mean absolute difference, once the median difference is taken away."""
    error_of_median_um: float
    """The same for giving every eye the median of these measurements, which ignores the photo."""


def bland_altman(estimates_um: Array, measured_um: Array, patients: Patients) -> BlandAltman:
    """The agreement over the eyes of at least two patients."""
    differences_um = estimates_um - measured_um
    bias_um = mean_with_interval(differences_um, patients)
    reach_um = LIMIT_DEVIATIONS * float(differences_um.std(ddof=1))
    return BlandAltman(
        eyes=len(differences_um),
        has_enough_eyes=are_enough(patients),
        bias_um=bias_um,
        limits_um=(bias_um.value - reach_um, bias_um.value + reach_um),
        correlation=correlation(estimates_um, measured_um, patients),
        error_without_bias_um=_spread(differences_um),
        error_of_median_um=_spread(measured_um),
    )


def _spread(values: Array) -> float:
    return float(np.abs(values - np.median(values)).mean())


def correlation(first: Array, second: Array, patients: Patients) -> ValueWithInterval | None:
    def pearson(sums: Array) -> Array:
        x, y, xx, yy, xy = (sums[:, 1:] / sums[:, :1]).T
        return np.asarray((xy - x * y) / np.sqrt((xx - x**2) * (yy - y**2)))

    x, y = first - first.mean(), second - second.mean()
    if not (np.ptp(x) and np.ptp(y)):
        return None
    totals = np.column_stack([np.ones(len(x)), x, y, x**2, y**2, x * y])
    return bootstrap(pearson, totals, patients, (-1, 1))


def mean_of_others(values: Array, patients: Patients) -> Array:
    """For each case, the mean over the cases of all other patients."""
    _, own = np.unique(patients, return_inverse=True)
    sums, counts = np.bincount(own, values), np.bincount(own)
    return np.asarray((sums.sum() - sums[own]) / (counts.sum() - counts[own]))


def kappa(tables: Array, *, quadratic: bool) -> Array:
    """Cohen's kappa of square tables of counts along the last two axes, weighted or not."""
    levels = np.arange(tables.shape[-1])
    steps = np.subtract.outer(levels, levels)
    weights = steps**2 if quadratic else steps != 0
    totals = tables.sum(axis=(-2, -1), keepdims=True)
    by_chance = tables.sum(axis=-1, keepdims=True) * tables.sum(axis=-2, keepdims=True) / totals
    observed, expected = ((weights * table).sum(axis=(-2, -1)) for table in (tables, by_chance))
    beyond_chance: Array = 1 - observed / expected
    return beyond_chance
