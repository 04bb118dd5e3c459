"""Judge whether a photo can be estimated. docs/finding-the-macula.md explains each limit."""

from dataclasses import dataclass, replace

import cv2
import numpy as np

from maculamap.macula.findings import Finding, FindingId, refusal
from maculamap.macula.measures import ImageQuality
from maculamap.photos.photo import Photo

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
