"""What the generator reads: the encoder's features, and its soft values for signs and lesions."""

from functools import cache

import numpy as np

from maculamap.arrays import Array, resize_square
from maculamap.bundles.runners import Tensors
from maculamap.geometry.grid import Grid
from maculamap.signs.names import FEATURES, SCORES, Lesion, map_output
from maculamap.signs.signs import chance

MAP_PX = 32
"""The side of the generator's maps. The error supports no finer detail."""
SOFTNESS = 2.0
"""Log odds are divided by this, so that a small change in a photo moves its map little."""
LESIONS, PLACES = "lesions", "places"
PLACE_SIGMAS_MM = (0.45, 1.0, 2.0)


def cues_of(outputs: Tensors) -> Tensors:
    """The generator's inputs, from the encoder's outputs for a right eye.

    `FEATURES` is (cells, cells, channels): the whole crop's chance of each of the `SCORES`, then
    each one's local evidence, then the teacher's components. `LESIONS` is (MAP_PX, MAP_PX, 2): the
    expected share of each cell that exudates and haemorrhage cover. `PLACES` never changes.
    """
    evidence = np.dstack([outputs[map_output(name)] for name in SCORES])
    overall = np.broadcast_to([outputs[name] for name in SCORES], evidence.shape)
    chances = chance(np.dstack([overall / SOFTNESS, evidence]))
    lesions = [resize_square(chance(outputs[map_output(lesion)]), MAP_PX) for lesion in Lesion]
    features = np.dstack([chances, outputs[FEATURES]])
    return {FEATURES: features, LESIONS: np.dstack(lesions), PLACES: places()}


@cache
def places() -> Array:
    """Where each cell lies, as channels: three bells around the fovea, and towards the disc."""
    grid = Grid(MAP_PX)
    bells = [np.exp(-((grid.distances_mm() / sigma_mm) ** 2) / 2) for sigma_mm in PLACE_SIGMAS_MM]
    nasal = np.broadcast_to(2 * grid.steps_mm / grid.field_mm, (MAP_PX, MAP_PX))
    return np.dstack([*bells, nasal]).astype(np.float32)
