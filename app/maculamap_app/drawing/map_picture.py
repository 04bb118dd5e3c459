"""A map's picture: its colours, with contour lines, vessels and hatching."""

from collections.abc import Mapping

import cv2
import numpy as np

from maculamap.arrays import Array, blur, resize_square
from maculamap.signs.names import Lesion
from maculamap.thickness.colours import THICKNESS_SCALES, ColourScale
from maculamap_app.drawing.contours import contour_cover
from maculamap_app.drawing.hatching import painted, with_hatching

CONTOUR_DARKNESS, VESSEL_DARKNESS = 0.4, 0.2
BLANK_RGB = 57, 70, 86
VESSEL_RGB, VESSEL_COVER = (96, 14, 22), 0.62
LESION_RGB = {
    Lesion.HAEMORRHAGE: ((104, 10, 24), (255, 214, 208)),
    Lesion.EXUDATES: ((255, 250, 226), (92, 66, 20)),
}
"""Each kind's colour on a surface, and that of its rim, by which it shows on any thickness."""


def map_picture(
    values_um: Array,
    scale: ColourScale,
    size_px: int,
    hatched: Array | None = None,
    vessels: Array | None = None,
) -> Array:
    """Premultiplied RGBA. Lines and vessels only darken, so that the hue is the value's alone.

    Only thickness has contours, and none where it is hatched.
    """
    light = np.ones((size_px, size_px), np.float32)
    if scale in THICKNESS_SCALES:
        light -= CONTOUR_DARKNESS * contour_cover(values_um, size_px, hatched)
    if vessels is not None:
        light *= resize_square(1 - VESSEL_DARKNESS * vessels, size_px)
    shade = cv2.cvtColor(cv2.convertScaleAbs(light, alpha=255), cv2.COLOR_GRAY2RGBA)
    if not (known := np.isfinite(values_um)).all():
        shade = cv2.convertScaleAbs(shade * _inside_rim(known, size_px)[..., None])
    colours = resize_square(scale.paint(values_um), size_px)
    return with_hatching(cv2.multiply(colours, shade, scale=1 / 255), hatched, size_px)


def surface_picture(
    picture: Array, vessels: Array | None = None, lesions: Mapping[Lesion, Array] | None = None
) -> Array:
    """A square RGB or premultiplied RGBA picture as opaque RGBA, which is grey where it is blank.

    Vessels and lesions are painted in their own colours. As shadows they would pass for grooves.
    """
    rgba, size_px = cv2.cvtColor(picture, cv2.COLOR_RGB2RGBA), len(picture)
    if picture.shape[2] == 4 and picture[..., 3].min() < 255:
        blank = cv2.cvtColor(255 - picture[..., 3], cv2.COLOR_GRAY2RGBA)
        rgba = cv2.add(picture, cv2.multiply(blank, np.array([*BLANK_RGB, 255]) / 255))
    if vessels is not None:
        rgba = painted(rgba, VESSEL_RGB, resize_square(VESSEL_COVER * vessels, size_px))
    for lesion, (colour, rim) in LESION_RGB.items():
        if lesions and lesion in lesions and lesions[lesion].any():
            soft = blur(resize_square(lesions[lesion].astype(np.float32), size_px), size_px / 400)
            rgba = painted(rgba, rim, np.clip(5 * soft - 0.4, 0, 0.7))
            rgba = painted(rgba, colour, np.clip(5 * soft - 1.6, 0, 0.92))
    return rgba


def _inside_rim(known: Array, size_px: int) -> Array:
    """How much of each pixel lies within a smooth line just inside the blanks' stepped edge."""
    soft = resize_square(blur(known.astype(np.float32), 1.2), size_px)
    inside: Array = np.clip((soft - 0.7) * size_px / len(known) * 2.5, 0, 1)
    return inside
