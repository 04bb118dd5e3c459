"""Smooth maps that have given sector means, so that a spreadsheet can teach as a map does."""

from functools import cache

import numpy as np

from maculamap.arrays import Array, blur, filled
from maculamap.datasets.listing import Sectors
from maculamap.evaluation.cases import CENTRED_GRID
from maculamap.geometry.grid import Grid
from maculamap.thickness.colours import MAX_THICKNESS_UM
from maculamap.thickness.etdrs import Sector, sector_weights

SPREAD_MM = 0.7
"""How far beyond a sector its value is taken to tell."""


@cache
def pooling(size_px: int) -> Array:
    """The matrix that turns a flattened map without blanks into its nine sector means."""
    weights = sector_weights(CENTRED_GRID, size_px)
    return np.asarray(weights / weights.sum(axis=1, keepdims=True), np.float32)


def in_order(sectors_um: Sectors) -> Array:
    """A value for each `Sector`, which is NaN where there is none."""
    return np.array([sectors_um.get(sector, np.nan) for sector in Sector], np.float32)


def shortfalls_um(sectors_um: Sectors, map_um: Array) -> Array:
    """By how much each of these sector means, cut off at the scale's top, exceeds the map's."""
    on_scale_um = np.minimum(in_order(sectors_um), MAX_THICKNESS_UM)
    return np.asarray(on_scale_um - pooling(len(map_um)) @ filled(map_um).ravel())


def spread(means_um: Array, size_px: int) -> Array:
    """A smooth map with these sector means. Away from those that are known, it fades to zero."""
    known = np.isfinite(means_um)
    bumps = _bumps(size_px)[known]
    heights = np.linalg.solve(pooling(size_px)[known] @ bumps.T, means_um[known])
    return np.asarray((heights @ bumps).reshape(size_px, size_px), np.float32)


def spread_with_level(means_um: Array, size_px: int) -> Array:
    """The same, fading to the mean of those that are known, as a device's offset would."""
    level_um = np.nanmean(means_um)
    return np.asarray(level_um + spread(means_um - level_um, size_px))


@cache
def _bumps(size_px: int) -> Array:
    sigma_px = SPREAD_MM / Grid(size_px).mm_per_px
    sectors = pooling(size_px).reshape(-1, size_px, size_px)
    return np.stack([blur(sector, sigma_px).ravel() for sector in sectors])
