"""Measure a crop's image quality, and judge it. docs/finding-the-macula.md explains each limit."""

from dataclasses import dataclass, replace
from functools import cache

import cv2
import numpy as np

from maculamap.arrays import Array, blur, fill_blanks
from maculamap.macula.findings import Finding, FindingId, refusal
from maculamap.photos.photo import Patch, Photo

QUALITY_PX = 128
"""The size at which a crop is measured. Every limit was set at this size."""
CENTRE_RADIUS_SHARE = 1.25 / 7
"""The part of a crop that counts as its centre: 1.25 mm around the fovea, in a 7 mm field."""
GRID_RADIUS_SHARE = 3 / 7
LIT_QUANTILE = 0.85
VESSEL_QUANTILE = 0.97
"""The larger vessels cover about 3% of a crop."""
LESION_PALENESS = 0.1
"""A part is a lesion if its log of red over green is this far below the crop's median."""
BLOOD_REDNESS = 0.2
"""A dark part is blood if that log is this far above the lit retina's."""
LOST_DETAIL = 0.0045
"""The contrast, as a share of the lit retina's green, below which no vessel can be made out."""

BLACK_PICTURE_LEVEL = 12.0
GREY_CHROMA_SHARE = 0.05
RED_FREE_SHARE = 0.6
SINGLE_CHANNEL_SHARE = 0.08
BUSIEST_RETINA = 9.0
"""No retina is sharper than this, in the unit of `ImageQuality.sharpness`."""
MAX_DARK_SHARE = 0.22
MIN_VESSEL_CONTRAST = 1.3

NOT_A_FUNDUS = refusal(FindingId.NOT_A_FUNDUS, "This does not look like a fundus photo.")
NOT_IN_COLOUR = refusal(
    FindingId.NOT_IN_COLOUR,
    "This is not a colour photo; red-free, infrared, autofluorescence "
    "and angiography frames cannot be estimated.",
)
HAZY = Finding(FindingId.HAZY, "The view is hazy: the vessels are faint, and signs may be hidden.")
UNEVEN = Finding(FindingId.DARK, "Much of the macula is dark, from uneven light or from blood.")


@dataclass(frozen=True)
class ImageQuality:
    """The measures by which a crop is judged."""

    brightness: float
    """Mean grey level of the centre, from 0 to 255. Blood counts as the crop's median."""
    dark_share: float
    """How much of the central 6 mm is less than half as bright in red as the crop's lit parts."""
    shadow_share: float
    """How much of it is that dark, shows no detail, and is not the colour of blood."""
    sharpness: float
    """Contrast of vessel-sized detail in the green channel, in percent of the local brightness."""
    vessel_contrast: float
    """Contrast of the boldest thin dark lines, in percent. Unlike sharpness, blots add little."""
    redness: float
    """Logarithm of red over green."""
    blueness: float
    """Logarithm of blue over green."""
    blank_share: float


def measure_quality(crop: Patch) -> ImageQuality:
    """The measures of a crop of `QUALITY_PX`."""
    rgb = fill_blanks(crop.rgb, crop.inside).astype(np.float32)
    radius = _radii(len(rgb))
    red, green, blue = (mean + 1 for mean in cv2.mean(rgb)[:3])
    # The finer blur removes noise; the constants keep dark noise from counting.
    fine, coarse = blur(rgb[..., 1], 0.8), blur(rgb[..., 1], 2.0)
    detail = ((fine - coarse) / (coarse + 10))[crop.inside]
    lighting = blur(rgb[..., 0], 2.0)
    redness = np.log((lighting + 5) / (coarse + 5))
    # Beside a mass of exudate or bare sclera, any retina would seem to lie in shadow.
    is_retina = redness > _median_and_lit(redness)[0] - LESION_PALENESS
    usual_red, lit_red = _median_and_lit(lighting[is_retina])
    lit_green = _median_and_lit(coarse[is_retina])[1]
    lit_redness = redness[is_retina & (lighting >= usual_red)].mean()
    is_dark = (lighting < 0.5 * lit_red) & crop.inside
    is_blood = is_dark & (redness > lit_redness + BLOOD_REDNESS)
    is_blank = blur(np.abs(fine - coarse), 3.0) < LOST_DETAIL * (lit_green + 10)
    grey = cv2.cvtColor(rgb, cv2.COLOR_RGB2GRAY)
    grey[is_blood] = _median_and_lit(grey)[0]
    on_grid = radius < GRID_RADIUS_SHARE
    return ImageQuality(
        brightness=float(grey[radius < CENTRE_RADIUS_SHARE].mean()),
        dark_share=float(is_dark[on_grid].mean()),
        shadow_share=float((is_dark & is_blank & ~is_blood)[on_grid].mean()),
        sharpness=float(100 * np.sqrt(np.mean(detail**2))) if detail.size else 0.0,
        vessel_contrast=_vessel_contrast(rgb[..., 1], coarse, crop.inside),
        redness=float(np.log(red / green)),
        blueness=float(np.log(blue / green)),
        blank_share=float(1 - crop.inside.mean()),
    )


def _vessel_contrast(green: Array, background: Array, inside: Array) -> float:
    """A ridge filter: a vessel curves the picture across itself only, and a blot both ways."""
    smooth = blur(green, 1.2)
    xx, yy, xy = (cv2.Sobel(smooth, -1, dx, dy) / 4 for dx, dy in ((2, 0), (0, 2), (1, 1)))
    mean, half_gap = (xx + yy) / 2, np.hypot((xx - yy) / 2, xy)
    across, along = mean + half_gap, mean - half_gap  # The Hessian's eigenvalues.
    clear_of_rim = cv2.erode(inside.astype(np.uint8), np.ones((5, 5), np.uint8)) > 0
    ridges = ((across - np.abs(along)) / (background + 10))[clear_of_rim]
    return 100 * float(np.sort(ridges)[int(VESSEL_QUANTILE * ridges.size)]) if ridges.size else 0.0


def _median_and_lit(levels: Array) -> tuple[float, float]:
    ordered = np.sort(levels.ravel()[::3])
    return float(ordered[len(ordered) // 2]), float(ordered[int(LIT_QUANTILE * len(ordered))])


@cache
def _radii(size_px: int) -> Array:
    """Each pixel's distance from the middle, as a share of the side."""
    steps = (np.arange(size_px) + 0.5) / size_px - 0.5
    return np.hypot(steps[:, None], steps)


@dataclass(frozen=True)
class Limit:
    """A measure beyond `warn` is marginal, and beyond `refuse` gives no usable estimate."""

    id: FindingId
    warn: float
    refuse: float
    warning: str
    refusal: str

    def judge(self, value: float) -> Finding | None:
        worse = np.sign(self.refuse - self.warn)
        if (value - self.refuse) * worse > 0:
            return refusal(self.id, self.refusal)
        return Finding(self.id, self.warning) if (value - self.warn) * worse > 0 else None


BLANK = Limit(
    FindingId.OUTSIDE_PHOTO,
    0.25,
    0.45,
    "Part of the macula lies outside the photo.",
    "Too little of the macula lies inside the photo.",
)
RESOLUTION = Limit(
    FindingId.FEW_PIXELS,
    110,
    64,
    "The photo has few pixels across the macula.",
    "The photo has too few pixels across the macula.",
)
BRIGHTNESS = Limit(
    FindingId.DARK, 42, 26, "The macula is rather dark.", "The photo is too dark at the macula."
)
BRIGHTNESS_WITHOUT_FOVEA = replace(BRIGHTNESS, refuse=BRIGHTNESS.warn - 1)
"""Stricter, since in a dim photo darkness may be what hides the fovea."""
SHADOW = Limit(
    FindingId.SHADOW,
    0.08,
    0.22,
    "A shadow covers part of the macula.",
    "The photo is too dark at the macula: a shadow covers it.",
)
SHARPNESS = Limit(
    FindingId.BLURRED,
    0.9,
    0.6,
    "The macula is rather blurred.",
    "The photo is too blurred at the macula.",
)


def judge_photo(photo: Photo) -> Finding | None:
    """The refusal of a picture that is black, not in colour or no fundus; otherwise None."""
    patch = photo.patch(photo.field_square, 64)
    if not patch.inside.any() and cv2.mean(patch.rgb)[1] > BLACK_PICTURE_LEVEL:
        return NOT_A_FUNDUS
    mask = patch.inside.astype(np.uint8)
    red, green, blue = cv2.mean(patch.rgb, mask)[:3]
    brightness = (red + green + blue) / 3
    if brightness < BLACK_PICTURE_LEVEL:
        return BRIGHTNESS.judge(brightness)
    if blue > max(red, green) * (1 + GREY_CHROMA_SHARE) and blue > 1.2 * red:
        return NOT_A_FUNDUS
    chroma = cv2.mean(np.ptp(cv2.split(patch.rgb), axis=0), mask)[0]
    is_grey = chroma < GREY_CHROMA_SHARE * brightness
    if is_grey or red < RED_FREE_SHARE * green or green < SINGLE_CHANNEL_SHARE * red:
        return NOT_IN_COLOUR
    return None


def judge_crop(quality: ImageQuality, size_px: float, *, sees_fovea: bool = True) -> list[Finding]:
    """The warnings and refusals for a crop that is `size_px` wide in its photo.

    Causes come before their effects, since a dark macula also looks blurred.
    """
    if quality.sharpness > BUSIEST_RETINA:
        return [NOT_A_FUNDUS]
    uneven = UNEVEN if quality.dark_share > MAX_DARK_SHARE else None
    hazy = HAZY if quality.vessel_contrast < MIN_VESSEL_CONTRAST else None
    findings = (
        BLANK.judge(quality.blank_share),
        RESOLUTION.judge(size_px),
        (BRIGHTNESS if sees_fovea else BRIGHTNESS_WITHOUT_FOVEA).judge(quality.brightness),
        SHADOW.judge(quality.shadow_share) or uneven,
        SHARPNESS.judge(quality.sharpness) or hazy,
    )
    return [finding for finding in findings if finding]
