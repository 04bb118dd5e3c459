"""A map's picture: its colours, with contour lines, hatching, and the photo's vessels and lesions.

Vessels and lesions only give the map its bearings. They carry no thickness.
"""

from collections.abc import Mapping
from dataclasses import replace
from functools import lru_cache

import cv2
import numpy as np

from maculamap.arrays import Array, blur, fill_blanks, filled, resize_square
from maculamap.estimate.estimator import Estimate
from maculamap.macula.placement import Macula
from maculamap.photos.photo import Patch
from maculamap.signs.names import Lesion
from maculamap.signs.signs import Signs
from maculamap.thickness.colours import THICKNESS_SCALES, ColourScale

CONTOUR_DARKNESS, VESSEL_DARKNESS = 0.4, 0.2
BLANK_RGB = 57, 70, 86
VESSEL_RGB, VESSEL_COVER = (96, 14, 22), 0.62
LESION_RGB = {
    Lesion.HAEMORRHAGE: ((104, 10, 24), (255, 214, 208)),
    Lesion.EXUDATES: ((255, 250, 226), (92, 66, 20)),
}
"""Each kind's colour on a surface, and that of its rim, by which it shows on any thickness."""
CONTOUR_STEP_UM = 25.0
"""About an estimate's mean error: closer lines would draw differences that it cannot tell."""
CONTOUR_SMOOTHING = 1 / 100
"""As a share of the map's side. It keeps an OCT's speckle out of the lines."""
LEVEL_UM = (10.0, 30.0)
"""Slopes, in µm across the whole map, over which lines fade in. On level ground they are noise."""
CROWDED_PX = (2.5, 5.0)
"""Distances between lines over which they fade in, so that a cliff is not blacked out."""
LINES_ACROSS = 420
"""A line is as wide as the picture's side divided by this, and no thinner than a pixel."""
HATCHED_PX = 384
"""A hatched picture is at least this large, so that its stripes are sharp."""
STRIPES, STRIPE_SHARE = 20, 0.16
"""How many cross the map's side, and how much of it they cover. The map must show through."""
STRIPE_RGB, STRIPE_OPACITY = (30, 34, 44), 0.62
VEIL_OPACITY = 0.14
"""Between the stripes. With their outline, it keeps the part plain on a map too small for them."""
VESSELS_PX = 256
WIDEST_VESSEL = 1 / 28
"""The widest vessel, as a share of the crop's side."""
MEDIAN_PX = 48
"""At this size a median of five pixels is three times as wide as any vessel."""
GRAIN_PERCENTILE, VESSEL_PERCENTILE = 80, 99
LEAST_CONTRAST = 0.03
"""A vessel at full strength is at least this much darker than the retina, so that the grain of a
hazy photo is not drawn as vessels."""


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
    size_px = max(size_px, len(values_um))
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
            soft = blur(
                resize_square(lesions[lesion].astype(np.float32), size_px), max(size_px / 400, 0.8)
            )
            rgba = painted(rgba, rim, np.clip(5 * soft - 0.4, 0, 0.7))
            rgba = painted(rgba, colour, np.clip(5 * soft - 1.6, 0, 0.92))
    return rgba


def _inside_rim(known: Array, size_px: int) -> Array:
    """How much of each pixel lies within a smooth line just inside the blanks' stepped edge."""
    soft = resize_square(blur(known.astype(np.float32), 1.2), size_px)
    inside: Array = np.clip((soft - 0.7) * size_px / len(known) * 2.5, 0, 1)
    return inside


def contour_cover(thickness_um: Array, size_px: int, left_out: Array | None = None) -> Array:
    """A line at every `CONTOUR_STEP_UM`, except where the map is blank or `left_out` is true."""
    own_px, known = len(thickness_um), np.isfinite(thickness_um)
    smooth_um = blur(
        np.nan_to_num(filled(thickness_um)).astype(np.float32), CONTOUR_SMOOTHING * own_px
    )
    slope_um = np.hypot(*np.gradient(smooth_um)) * own_px + 1e-3
    apart_px = CONTOUR_STEP_UM * size_px / slope_um
    shown = known if left_out is None else known & ~left_out
    strength = _ramp(slope_um, *LEVEL_UM) * _ramp(apart_px, *CROWDED_PX) * shown
    steps = cv2.resize(
        smooth_um / CONTOUR_STEP_UM, (size_px, size_px), interpolation=cv2.INTER_LINEAR
    )
    off_px = np.abs(steps - np.rint(steps)) / resize_square(1 / apart_px, size_px)
    half_width_px = max(size_px / LINES_ACROSS, 1) / 2
    cover: Array = np.clip(half_width_px + 0.5 - off_px, 0, 1) * resize_square(strength, size_px)
    return cover


def _ramp(values: Array, low: float, high: float) -> Array:
    return np.clip((values - low) / (high - low), 0, 1)


def with_hatching(colours: Array, hatched: Array | None, size_px: int = HATCHED_PX) -> Array:
    """A square RGB or RGBA picture, with stripes where `hatched` is true."""
    if hatched is None or not hatched.any():
        return colours
    size_px = max(size_px, len(colours))
    picture = resize_square(colours, size_px)
    soft = resize_square(blur(hatched.astype(np.float32), 1), size_px)
    inside = np.clip(3 * soft - 1, 0, 1)
    lines = np.maximum(_stripes(size_px) * inside, 4 * inside * (1 - inside))
    cover = np.maximum(lines * np.float32(STRIPE_OPACITY), inside * np.float32(VEIL_OPACITY))
    if picture.shape[2] == 4:
        cover *= picture[..., 3] == 255
    return painted(picture, STRIPE_RGB, cover)


def painted(picture: Array, rgb: tuple[int, int, int], cover: Array) -> Array:
    """An 8-bit picture with a colour laid over each pixel by a float32 share from 0 to 1."""
    ink = cv2.add(np.zeros_like(picture), (*rgb, 255))
    return cv2.blendLinear(ink, picture, cover, 1 - cover)


@lru_cache(maxsize=4)
def _stripes(size_px: int) -> Array:
    """How much of each pixel the diagonal stripes cover."""
    period_px, steps = size_px / STRIPES, np.arange(size_px, dtype=np.float32)
    off_middle_px = np.abs((steps + steps[:, None]) % period_px - period_px / 2)
    cover: Array = np.clip((STRIPE_SHARE * period_px / 2 - off_middle_px) / 1.5 + 0.5, 0, 1)
    return cover


def vessels_of(crop: Patch) -> Array:
    """From 0 to 1 for each pixel: how plainly it is a thin dark line in the green channel."""
    size_px = len(crop.rgb)
    green = fill_blanks(cv2.extractChannel(crop.rgb, 1), crop.inside).astype(np.float32)
    green = blur(green, size_px / 280)
    reach = round(WIDEST_VESSEL * size_px) | 1
    kernel = cv2.getStructuringElement(cv2.MORPH_RECT, (reach, reach))
    median = cv2.medianBlur(resize_square(green, MEDIAN_PX), 5)
    # Without the median, plain retina between two exudates would pass for a vessel.
    ground = cv2.morphologyEx(green, cv2.MORPH_CLOSE, kernel)
    ground = np.minimum(ground, resize_square(median, size_px))
    darker = (ground - green) / (ground + 1) * cv2.erode(crop.inside.astype(np.uint8), kernel)
    levels = GRAIN_PERCENTILE, VESSEL_PERCENTILE
    # To interpolate, NumPy would import its masked arrays, which takes longer than all of this.
    grain, plain = np.percentile(darker[::4, ::4], levels, method="nearest").tolist()
    shadow: Array = np.clip((darker - grain) / max(plain - grain, LEAST_CONTRAST), 0, 1)
    return shadow.astype(np.float32)


def vessels_in(macula: Macula) -> Array:
    """The vessels of a macula, from only those pixels that an anonymous export may show."""
    return vessels_of(macula.photo.anonymous_patch(macula.crop, VESSELS_PX, oversampling=1))


def lesions_in(estimate: Estimate) -> Mapping[Lesion, Array]:
    """The masks of the lesions, from only those pixels that an anonymous export may show."""
    signs, macula = estimate.signs, estimate.macula
    if not signs:
        return {}
    shown = macula.photo.anonymous_patch(macula.crop, signs.grid.size_px, 1).inside
    return signs_within(signs, shown).lesion_masks


def signs_within(signs: Signs, shown: Array) -> Signs:
    """These signs with no mask outside `shown`, where an outline could trace a written name."""
    keep = resize_square(shown.astype(np.float32), signs.grid.size_px) > 0.99
    return replace(
        signs,
        regions={sign: mask & keep for sign, mask in signs.regions.items()},
        lesion_masks={lesion: mask & keep for lesion, mask in signs.lesion_masks.items()},
    )
