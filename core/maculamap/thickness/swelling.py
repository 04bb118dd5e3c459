"""The rule from vascular lesions in a photo to thickening in µm.

No paired data gives µm for eyes with exudates or haemorrhage, so the sizes are taken from
published figures. They were fixed before any model was trained with them, and none is fitted.

- In screening, an exudate within a disc diameter of the fovea went with a centre of 261 ± 54 µm,
  against 244 ± 23 without one (IOVS abstract 2268856). So a speck adds under 20 µm.
- Eyes under treatment for diabetic oedema have a median centre of 326 µm, and 5 to 95% lie between
  219 and 531 (OLIVES, Prabhushankar 2022). So a ring of exudates adds about 70 µm, a sheet of
  lesions twice that, and the interval must reach from a healthy thickness to far above the map.
"""

import numpy as np

from maculamap.arrays import Array, blur
from maculamap.geometry.grid import Grid

SPREAD_MM = 0.6
"""Fluid lies around and between the lesions: a ring of exudates marks the edge of a swelling."""
HAEMORRHAGE_WEIGHT = 0.5
"""Blood is weaker evidence of a leak than lipid is."""
MAX_RISE_UM = 180.0
HALF_RISE_DENSITY = 0.08
PIT_LOST_DENSITIES = (0.02, 0.08)
"""At the fovea: the pit starts to fill at the first, and is gone at the second."""
PIT_RIM_MM = 1.1
UPPER_REACH = 2.5
"""The interval ends at least this many rises above the map: OLIVES's 95% against its median."""


def lesion_density(exudates: Array, haemorrhage: Array, grid: Grid) -> Array:
    """The share of the nearby retina that lesions cover, from each pixel's share of either kind."""
    return blur(exudates + HAEMORRHAGE_WEIGHT * haemorrhage, SPREAD_MM / grid.mm_per_px)


def rise_um(density: Array) -> Array:
    """How much thicker the retina is drawn: in proportion to few lesions, and levelling off."""
    return MAX_RISE_UM * density / (density + HALF_RISE_DENSITY)


def pit_filling_um(density: Array, healthy_um: Array, grid: Grid) -> Array:
    """What lifts a healthy map's pit towards its rim, as lesions at the fovea grow heavy."""
    distances_mm = grid.distances_mm()
    at_fovea = float(density[distances_mm <= 0.5].mean())
    lost = float(np.interp(at_fovea, PIT_LOST_DENSITIES, (0, 1)))
    rim_um = np.nanmean(healthy_um[np.abs(distances_mm - PIT_RIM_MM) <= grid.mm_per_px])
    within = np.clip(2 * (PIT_RIM_MM + 0.25 - distances_mm), 0, 1)
    filling: Array = lost * within * np.maximum(rim_um - healthy_um, 0)
    return filling


def swelling_um(exudates: Array, haemorrhage: Array, healthy_um: Array, grid: Grid) -> Array:
    """What these lesions add to a healthy map that is centred on the fovea."""
    density = lesion_density(exudates, haemorrhage, grid)
    swelling: Array = rise_um(density) + pit_filling_um(density, healthy_um, grid)
    return swelling
