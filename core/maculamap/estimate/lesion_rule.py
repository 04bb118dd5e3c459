"""The fixed rule from lesions to thickening, which only models of versions 0.3 and 0.4 follow.

Their networks hold the rise and the filling of the pit as layers. What they need around that is
here. The sizes came from published figures, and none was fitted:

- In screening, an exudate within a disc diameter of the fovea went with a centre of 261 ± 54 µm,
  against 244 ± 23 without one (IOVS abstract 2268856). So a speck adds under 20 µm.
- Eyes under treatment for diabetic oedema have a median centre of 326 µm, and 5 to 95% lie between
  219 and 531 (OLIVES, Prabhushankar 2022). So a ring of exudates adds about 70 µm, a sheet of
  lesions twice that, and the interval must reach from a healthy thickness to far above the map.
"""

import numpy as np

from maculamap.arrays import Array, blur, resize_square
from maculamap.geometry.grid import FIELD_MM, Grid
from maculamap.signs.names import Lesion, Sign
from maculamap.signs.signs import Signs
from maculamap.thickness.colours import MAX_THICKNESS_UM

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
LIFTING_LESIONS_MM2 = (0.04, 0.12)
"""From a couple of specks to several: the area of lesions over which the lift sets in."""
RAISED_UM = 1.0
"""From this rise on, an interval takes in the typical eye."""


def lesion_inputs(signs: Signs, size_px: int) -> dict[str, Array]:
    """The share of each cell that each kind of lesion covers, under the vascular sign alone."""
    return {
        lesion.value: resize_square((mask & (Sign.VASCULAR in signs)).astype(np.float32), size_px)
        for lesion, mask in signs.lesion_masks.items()
    }


def lesion_density(inputs: dict[str, Array]) -> Array:
    """The share of the nearby retina that these `lesion_inputs` cover."""
    cover = inputs[Lesion.EXUDATES] + HAEMORRHAGE_WEIGHT * inputs[Lesion.HAEMORRHAGE]
    return blur(cover, SPREAD_MM / Grid(len(cover)).mm_per_px)


def rule_rise_um(density: Array, typical_um: Array) -> Array:
    """What the rule adds to the typical eye: a rise that levels off, and the filling of the pit."""
    density = resize_square(density, len(typical_um))
    grid = Grid(len(typical_um))
    distances_mm = grid.distances_mm()
    lost = float(np.interp(density[distances_mm <= 0.5].mean(), PIT_LOST_DENSITIES, (0, 1)))
    rim_um = np.nanmean(typical_um[np.abs(distances_mm - PIT_RIM_MM) <= grid.mm_per_px])
    within = np.clip(2 * (PIT_RIM_MM + 0.25 - distances_mm), 0, 1)
    filling_um = lost * within * np.maximum(rim_um - typical_um, 0)
    return np.asarray(MAX_RISE_UM * density / (density + HALF_RISE_DENSITY) + filling_um, "float32")


def lift_um(density: Array, shortfall_um: Array) -> Array:
    """What makes lesions rise from a healthy eye, where the network drew a thinner one."""
    share = np.interp(density.mean() * FIELD_MM**2, LIFTING_LESIONS_MM2, (0, 1))
    lift: Array = np.float32(share) * np.maximum(shortfall_um, 0)
    return lift


def raised_interval(
    value_um: Array, low_um: Array, high_um: Array, rise_um: Array, typical_um: Array
) -> tuple[Array, Array]:
    """An interval, widened wherever the rule raised the value, since no OCT checked by how much.

    There it takes in a healthy thickness, and reaches `UPPER_REACH` rises above the value.
    """
    raised = np.minimum(rise_um / RAISED_UM, 1)
    low_um = low_um - raised * np.maximum(low_um - np.minimum(typical_um, value_um - rise_um), 0)
    high_um = high_um + raised * np.maximum(typical_um - high_um, 0)
    high_um = np.maximum(high_um, value_um + UPPER_REACH * rise_um)
    return np.clip(low_um, 0, MAX_THICKNESS_UM), np.clip(high_um, 0, MAX_THICKNESS_UM)
