"""Agreement between two graders, corrected for chance."""

import numpy as np

from maculamap.arrays import Array


def weighted_kappa(tables: Array) -> Array:
    """Cohen's kappa with quadratic weights, of square tables of counts along the last two axes."""
    levels = np.arange(tables.shape[-1])
    weights = np.subtract.outer(levels, levels) ** 2
    totals = tables.sum(axis=(-2, -1), keepdims=True)
    by_chance = tables.sum(axis=-1, keepdims=True) * tables.sum(axis=-2, keepdims=True) / totals
    observed, expected = ((weights * table).sum(axis=(-2, -1)) for table in (tables, by_chance))
    kappa: Array = 1 - observed / expected
    return kappa
