"""Where a macula is diseased and its thickness cannot be told, which every view shows hatched."""

import numpy as np

from maculamap.arrays import Array, resize_square
from maculamap.signs.names import Sign
from maculamap.signs.signs import Signs

VISIBLE_RISE_UM, SWOLLEN_RISE_UM = 5.0, 40.0
SWOLLEN_SCORE = 0.5


def hatching(signs: Signs, rise_um: Array) -> Array:
    """The mask of every sign that the map does not show. `rise_um` is what lesions added to it.

    Only vascular lesions have a rule for their height. That sign is hatched too where it raised
    nothing, or only a little in a photo that looks swollen.
    """
    known = np.isfinite(rise_um)
    expected_um = SWOLLEN_RISE_UM if signs.swelling_score >= SWOLLEN_SCORE else VISIBLE_RISE_UM
    is_drawn = rise_um[known].max(initial=0) >= expected_um
    hatched = np.zeros(rise_um.shape, bool)
    for sign, region in signs.regions.items():
        if not (sign is Sign.VASCULAR and is_drawn):
            hatched |= resize_square(region.astype(np.float32), len(hatched)) >= 0.5
    return hatched & known
