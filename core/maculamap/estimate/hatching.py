"""Where a macula is diseased and its thickness cannot be told, which every view shows hatched."""

import cv2
import numpy as np

from maculamap.arrays import Array, resize_square
from maculamap.signs.names import Lesion, Sign
from maculamap.signs.signs import Signs
from maculamap.thickness import swelling

SLIGHT_RISE_UM, VISIBLE_RISE_UM, SWOLLEN_RISE_UM = 5.0, 20.0, 40.0
SWOLLEN_SCORE = 0.5


def hatching(signs: Signs, rise_um: Array) -> Array:
    """The mask of every sign that the map does not show. `rise_um` is what lesions added to it.

    Only vascular lesions have a rule for their height. That sign is hatched too where it raised
    nothing visibly, and in a photo that looks swollen where it raised little or left the pit as it
    was. The pit is drawn wherever the crop is centred, so it is hatched with any doubt about it.
    """
    known, looks_swollen = np.isfinite(rise_um), signs.swelling_score >= SWOLLEN_SCORE
    rise_um = resize_square(np.nan_to_num(rise_um), signs.grid.size_px)
    from_centre_mm = signs.grid.distances_mm()
    masks = [region for sign, region in signs.regions.items() if sign is not Sign.VASCULAR]
    pit_is_in_doubt = bool(masks) or looks_swollen
    if (vascular := signs.regions.get(Sign.VASCULAR)) is not None:
        if rise_um.max() < (SWOLLEN_RISE_UM if looks_swollen else VISIBLE_RISE_UM):
            exudates, blood = (signs.lesion_masks[lesion].astype(np.float32) for lesion in Lesion)
            by_rule_um = swelling.rise_um(swelling.lesion_density(exudates, blood, signs.grid))
            masks += [vascular, by_rule_um >= SLIGHT_RISE_UM]
        elif looks_swollen and rise_um[from_centre_mm <= 0.5].mean() < VISIBLE_RISE_UM:
            masks.append(vascular & (rise_um < VISIBLE_RISE_UM))
    if not masks:
        return np.zeros_like(known)
    if pit_is_in_doubt:
        masks.append(from_centre_mm <= swelling.PIT_RIM_MM)
    outlines, _ = cv2.findContours(
        np.any(masks, axis=0).astype(np.uint8), cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE
    )
    solid = cv2.drawContours(np.zeros(masks[0].shape, np.float32), outlines, -1, 1, cv2.FILLED)
    hatched: Array = known & (resize_square(solid, len(known)) >= 0.5)
    return hatched
