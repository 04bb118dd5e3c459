"""Where a macula is diseased and its thickness cannot be told, which every view shows hatched."""

import cv2
import numpy as np

from maculamap.arrays import Array, blur, resize_square
from maculamap.signs.names import Lesion, Sign
from maculamap.signs.signs import Signs

SLIGHT_RISE_UM, VISIBLE_RISE_UM, SWOLLEN_RISE_UM = 5.0, 20.0, 40.0
SWOLLEN_SCORE = 0.5
PIT_RADIUS_MM = 1.1
AROUND_LESIONS_MM, FEW_LESIONS = 0.6, 0.002
"""Retina counts as near lesions where they cover that share of it, within this distance."""
BLEED_MM, BLEED_SHARE = 0.3, 0.6
"""A bleed is large where it covers that share of the retina, within this distance."""


def hatching(signs: Signs, rise_um: Array) -> Array:
    """The mask of every sign that the map does not show. `rise_um` is as in `Maps`.

    OCT has taught the height of vascular disease alone. That sign is hatched too where it raised
    nothing visibly, and in a photo that looks swollen where it raised little or left the pit as it
    was. The pit is drawn wherever the crop is centred, so it is hatched with any doubt about it.
    So is a swelling for which no sign accounts, and a large bleed, whose height no OCT has taught.
    """
    known, looks_swollen = np.isfinite(rise_um), signs.swelling_score >= SWOLLEN_SCORE
    rise_um = resize_square(np.nan_to_num(rise_um), signs.grid.size_px)
    from_centre_mm = signs.grid.distances_mm()
    masks = [region for sign, region in signs.regions.items() if sign is not Sign.VASCULAR]
    pit_is_in_doubt = bool(masks) or looks_swollen
    if (vascular := signs.regions.get(Sign.VASCULAR)) is not None:
        if rise_um.max() < (SWOLLEN_RISE_UM if looks_swollen else VISIBLE_RISE_UM):
            lesions = np.any(list(signs.lesion_masks.values()), axis=0).astype(np.float32)
            nearby = blur(lesions, AROUND_LESIONS_MM / signs.grid.mm_per_px) >= FEW_LESIONS
            masks += [vascular, nearby]
        elif looks_swollen and rise_um[from_centre_mm <= 0.5].mean() < VISIBLE_RISE_UM:
            masks.append(vascular & (rise_um < VISIBLE_RISE_UM))
    if not signs and rise_um.max() >= SWOLLEN_RISE_UM:
        masks.append(rise_um >= VISIBLE_RISE_UM)
    blood = signs.lesion_masks[Lesion.HAEMORRHAGE].astype(np.float32)
    if blood.any() and (cover := blur(blood, BLEED_MM / signs.grid.mm_per_px)).max() >= BLEED_SHARE:
        masks.append(cover >= BLEED_SHARE / 3)
    if not masks:
        return np.zeros_like(known)
    if pit_is_in_doubt:
        masks.append(from_centre_mm <= PIT_RADIUS_MM)
    outlines, _ = cv2.findContours(
        np.any(masks, axis=0).astype(np.uint8), cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE
    )
    solid = cv2.drawContours(np.zeros(masks[0].shape, np.float32), outlines, -1, 1, cv2.FILLED)
    hatched: Array = known & (resize_square(solid, len(known)) >= 0.5)
    return hatched
