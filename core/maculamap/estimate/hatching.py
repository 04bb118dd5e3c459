"""Where a macula is diseased and its thickness cannot be told, which every view shows hatched."""

import cv2
import numpy as np

from maculamap.arrays import Array, resize_square
from maculamap.signs.names import Lesion, Sign
from maculamap.signs.signs import Signs
from maculamap.thickness import swelling

VISIBLE_RISE_UM, SWOLLEN_RISE_UM = 5.0, 40.0
SWOLLEN_SCORE = 0.5


def hatching(signs: Signs, rise_um: Array) -> Array:
    """The mask of every sign that the map does not show. `rise_um` is what lesions added to it.

    Only vascular lesions have a rule for their height. That sign is hatched too where it raised
    nothing, or only a little in a photo that looks swollen. The pit is drawn wherever the crop is
    centred, so it is hatched with any sign that may have changed it.
    """
    known, looks_swollen = np.isfinite(rise_um), signs.swelling_score >= SWOLLEN_SCORE
    expected_um = SWOLLEN_RISE_UM if looks_swollen else VISIBLE_RISE_UM
    masks = [region for sign, region in signs.regions.items() if sign is not Sign.VASCULAR]
    pit_is_in_doubt = bool(masks) or looks_swollen
    if Sign.VASCULAR in signs.regions and rise_um[known].max(initial=0) < expected_um:
        exudates, blood = (signs.lesion_masks[lesion].astype(np.float32) for lesion in Lesion)
        by_rule_um = swelling.rise_um(swelling.lesion_density(exudates, blood, signs.grid))
        masks += [signs.regions[Sign.VASCULAR], by_rule_um >= VISIBLE_RISE_UM]
    if not masks:
        return np.zeros_like(known)
    if pit_is_in_doubt:
        masks.append(signs.grid.distances_mm() <= swelling.PIT_RIM_MM)
    outlines, _ = cv2.findContours(
        np.any(masks, axis=0).astype(np.uint8), cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE
    )
    solid = cv2.drawContours(np.zeros(masks[0].shape, np.float32), outlines, -1, 1, cv2.FILLED)
    hatched: Array = known & (resize_square(solid, len(known)) >= 0.5)
    return hatched
