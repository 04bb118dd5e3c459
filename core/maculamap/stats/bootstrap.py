"""Bootstrap intervals. Patients are resampled, as one patient's photos are not independent.

The plain percentile interval holds the truth only 84% of the time with five patients, and has no
width at a share of 100%. So counts and few patients each have a method of their own, whose coverage
is checked by simulation.
"""

import math
from collections.abc import Callable, Sequence
from functools import lru_cache

import numpy as np

from maculamap.arrays import Array
from maculamap.errors import DatasetError
from maculamap.stats.figures import MIN_EYES, MIN_PATIENTS, ValueWithInterval

RESAMPLES = 2000
TAIL = 0.025
MANY_PATIENTS = 80
MAX_BLOCKS = 1000
"""The most units that are resampled. More patients share blocks, which bounds the memory."""
MAX_STRETCH = 4
"""The most that a studentised interval exceeds Student's. Tied values would make it endless."""
FEW_CATEGORIES = 4
"""With more, the extreme ones lie further out, and the pseudo-count is halved."""

Statistic = Callable[[Array], Array]
"""A function from sums over cases, shaped (resamples, columns), to a value for each resample."""
Patients = Sequence[str] | Array
"""The name or number of each case's patient."""
Limits = tuple[float, float]
UNLIMITED = (-math.inf, math.inf)


def bootstrap(
    statistic: Statistic, totals: Array, patients: Patients, limits: Limits = UNLIMITED
) -> ValueWithInterval | None:
    """A statistic with its 95% interval, or None if it is undefined.

    `totals` is shaped (cases, columns), and `statistic` is given its sums over each resample.
    The interval is the percentile one, and with few patients also takes in the studentised one.
    `limits` are the values that the statistic cannot pass.
    """
    block_of_case, blocks, _ = _blocks(patients)
    if not blocks:
        return None
    by_block = np.zeros((blocks, totals.shape[1]))
    np.add.at(by_block, block_of_case, totals)
    with np.errstate(divide="ignore", invalid="ignore"):
        values = statistic(_draws(blocks) @ by_block)
        if not np.isfinite(value := float(values[0])):
            return None
        ends = [_quantile(values, TAIL), _quantile(values, 1 - TAIL)]
        if 1 < blocks < MANY_PATIENTS:
            ends += _studentised(value, statistic(by_block.sum(axis=0) - by_block))
    return ValueWithInterval(value, max(min(ends), limits[0]), min(max(ends), limits[1]))


def bootstrap_counts(
    statistic: Statistic,
    categories: Array,
    size: int,
    patients: Patients,
    pseudo_count: float | None = None,
) -> ValueWithInterval | None:
    """A statistic of how many cases fall in each of `size` categories, with its 95% interval.

    This is the Bayesian bootstrap. Each end allows for what was not seen, by adding a
    pseudo-count of half a patient to the category that pulls the statistic furthest that way. For
    a share it comes close to the mid-p binomial interval. `pseudo_count` replaces that half, for a
    statistic whose coverage needs more.
    """
    block_of_case, blocks, people = _blocks(patients)
    if not blocks:
        return None
    cells = np.bincount(block_of_case * size + categories, minlength=blocks * size)
    by_block = cells.reshape(blocks, size)
    total, cases_each = by_block.sum(axis=0, dtype=float), len(categories) / people
    usual_count = 0.5 if size <= FEW_CATEGORIES else 0.25
    weights, pseudo_weights = _weights(blocks, pseudo_count or usual_count)
    with np.errstate(divide="ignore", invalid="ignore"):
        if not np.isfinite(value := float(statistic(total[None])[0])):
            return None
        pulls = np.concatenate(
            [
                statistic(total + cases_each * np.eye(min(MAX_BLOCKS, size - start), size, start))
                for start in range(0, size, MAX_BLOCKS)
            ]
        )
        resampled, ends = weights @ by_block.astype(np.float32), [value]
        for category, share in ((np.nanargmin(pulls), TAIL), (np.nanargmax(pulls), 1 - TAIL)):
            added = np.outer(cases_each * pseudo_weights, np.arange(size) == category)
            ends.append(_quantile(statistic(resampled + added), share))
    return ValueWithInterval(value, min(ends), max(ends))


def mean_with_interval(
    values: Array, patients: Patients, limits: Limits = UNLIMITED
) -> ValueWithInterval:
    """The mean of one finite value for each case. The mean of booleans is a share."""
    if np.asarray(values).dtype == bool:
        return defined(bootstrap_counts(mean_of((0, 1)), np.asarray(values, int), 2, patients))
    totals = np.column_stack([values, np.ones(len(values))])
    return defined(bootstrap(lambda sums: sums[:, 0] / sums[:, 1], totals, patients, limits))


def mean_of(values: Sequence[int] | Array) -> Statistic:
    """The mean for `bootstrap_counts`, where each category stands for one of these values."""
    return lambda sums: sums @ np.array(values) / sums.sum(axis=1)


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


def are_enough(patients: Patients) -> bool:
    """Whether the cases of these patients are enough to print a figure of."""
    return len(patients) >= MIN_EYES and len(np.unique(patients)) >= MIN_PATIENTS


def student_quantile(share: float, degrees_of_freedom: int) -> float:
    """A quantile of Student's t. SciPy is imported here, so that the viewer starts without it."""
    from scipy.special import stdtrit

    return float(stdtrit(degrees_of_freedom, share))


def _blocks(patients: Patients) -> tuple[Array, int, int]:
    """The block that each case is resampled in, and the numbers of blocks and of patients."""
    names, patient_of_case = np.unique(patients, return_inverse=True)
    return patient_of_case % MAX_BLOCKS, min(len(names), MAX_BLOCKS), len(names)


def _quantile(values: Array, share: float) -> float:
    return float(np.quantile(values[np.isfinite(values)], share))


def _studentised(value: float, without_each: Array) -> list[float]:
    """The ends of the bootstrap-t interval on the jackknife's values, or Student's if wider."""
    known = without_each[np.isfinite(without_each)]
    count = len(known)
    if count < 2 or np.allclose(known, known[0], rtol=1e-9, atol=0):
        return []
    influence = (count - 1) * (known.mean() - known)
    error, student = influence.std(ddof=1) / count**0.5, student_quantile(1 - TAIL, count - 1)
    means, squares = (_draws(count) @ influence**power / count for power in (1, 2))
    ratios = means / np.sqrt(np.maximum(squares - means**2, 1e-12 * error**2) / (count - 1))
    below, above = np.clip(
        np.quantile([ratios, -ratios], 1 - TAIL, axis=1), student, MAX_STRETCH * student
    )
    return [float(value - below * error), float(value + above * error)]


@lru_cache(maxsize=2)
def _draws(patients: int) -> Array:
    """How often each patient is drawn, in each resample. The first row is the sample itself."""
    rng = np.random.default_rng(0)
    draws = np.ones((RESAMPLES + 1, patients))
    for row in draws[1:]:
        row[:] = np.bincount(rng.integers(patients, size=patients), minlength=patients)
    return draws


@lru_cache(maxsize=4)
def _weights(patients: int, pseudo_count: float) -> tuple[Array, Array]:
    """The weight of each patient in each resample, and that of the pseudo-count.

    Single precision halves the time of the product that a large study spends most on.
    """
    rng = np.random.default_rng(0)
    weights = rng.exponential(size=(RESAMPLES, patients)).astype(np.float32)
    return weights, rng.gamma(pseudo_count, size=RESAMPLES)
