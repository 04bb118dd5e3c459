"""An upright RGB photo, decoded lazily at the resolutions that are asked for, and its aperture."""

import math
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cached_property, partial

import cv2
import numpy as np

from maculamap.arrays import Array, blur, brightest, darkest, resize_square
from maculamap.geometry.shapes import Point, Square
from maculamap.photos.details import Details
from maculamap.photos.writing import writing_mask

OVERVIEW_MIN_PX = 700
FIELD_MASK_PX = 256
MAX_DECODER_REDUCTION = 8
FIELD_MARGIN = 1.02

BLACK_LEVEL = 7
GLOW_SHARE = 0.12
"""The share of the retina's brightness that stray light lifts the border to."""
DARK_GREY_LEVEL = 26
GREY_SPREAD = 4
WHITE_LEVEL = 236


@dataclass(frozen=True)
class Patch:
    """A square of a photo, resampled."""

    rgb: Array
    """8-bit, shaped (size, size, 3)."""
    inside: Array
    """True where the camera saw the eye; false on the border, beyond it and under writing."""

    @property
    def retina(self) -> Array:
        """RGBA that is black and transparent wherever a camera could have written a name."""
        return cv2.copyTo(cv2.cvtColor(self.rgb, cv2.COLOR_RGB2RGBA), self.inside.astype(np.uint8))

    def blurred(self, sigma_px: float) -> "Patch":
        return Patch(blur(self.rgb, sigma_px), self.inside) if sigma_px else self


@dataclass(frozen=True, eq=False)
class Photo:
    """A photo. `decode(n)` gives its 8-bit RGB pixels reduced n times, for n of 1, 2, 4 or 8."""

    width: int
    height: int
    decode: Callable[[int], Array] = field(repr=False)
    details: Details = field(default_factory=Details, repr=False)
    _levels: dict[int, Array] = field(default_factory=dict, repr=False)

    def __reduce__(self) -> tuple[type["Photo"], tuple[object, ...]]:
        """Pickle without the decoded pixels. `decode` must be picklable, so never a closure."""
        return Photo, (self.width, self.height, self.decode, self.details)

    @classmethod
    def from_rgb(cls, rgb: Array, details: Details | None = None) -> "Photo":
        return cls(rgb.shape[1], rgb.shape[0], partial(_reduce, rgb), details or Details())

    @property
    def overview_reduction(self) -> int:
        wanted = _power_of_two_below(max(self.width, self.height) / OVERVIEW_MIN_PX)
        return min(wanted, MAX_DECODER_REDUCTION)

    @property
    def overview(self) -> Array:
        """The reduced decode, which serves everything but zooming and very small crops."""
        return self.reduced(self.overview_reduction)

    def reduced(self, reduction: int) -> Array:
        """The picture reduced by a power of two."""
        if reduction not in self._levels:
            self._levels[reduction] = (
                self.decode(reduction)
                if reduction <= self.overview_reduction
                else _reduce(self.reduced(reduction // 2), 2)
            )
        return self._levels[reduction]

    @cached_property
    def thumbnail(self) -> Array:
        """A small picture of the whole photo."""
        scale = min(1.0, FIELD_MASK_PX / max(self.width, self.height))
        size = max(1, round(self.width * scale)), max(1, round(self.height * scale))
        level = self.reduced(_power_of_two_below(1 / scale))
        return cv2.resize(level, size, interpolation=cv2.INTER_AREA)

    @cached_property
    def field_mask(self) -> Array:
        """255 where the thumbnail shows the eye, and 0 on its border."""
        return photographed_area(self.thumbnail)

    @cached_property
    def _writing(self) -> Array | None:
        return writing_mask(self.overview, self.field_mask)

    @property
    def has_writing(self) -> bool:
        """Whether text was found burned into the retina. No patch counts it as `inside`."""
        return self._writing is not None

    def has_writing_in(self, square: Square) -> bool:
        return bool(self._under_writing(square, FIELD_MASK_PX).any())

    @property
    def field_square(self) -> Square:
        """The smallest square around the photographed area."""
        rows, columns = self.field_mask.shape
        left, top, wide, tall = cv2.boundingRect(self.field_mask)
        if not wide:
            wide, tall = columns, rows
        across, down = self.width / columns, self.height / rows
        centre = Point((left + wide / 2) * across, (top + tall / 2) * down)
        return Square(centre, max(wide * across, tall * down))

    def field_picture(self, size_px: int) -> Array:
        """The picture without its border, with at most this many pixels along its longer side."""
        field = self.field_square
        level = self.reduced(_power_of_two_below(field.size_px / size_px))
        reach = np.array([[-0.5], [0.5]]) * FIELD_MARGIN * field.size_px
        corners = (field.centre + reach).clip(0) * level.shape[1] / self.width
        (left, top), (right, bottom) = corners.round().astype(int)
        cut = level[top:bottom, left:right]
        shrink = min(size_px / max(cut.shape), 1)
        return cv2.resize(cut, None, fx=shrink, fy=shrink, interpolation=cv2.INTER_AREA)

    @property
    def has_aperture(self) -> bool:
        """Whether all four corners are border, as in a whole photo."""
        return not self.field_mask[[0, 0, -1, -1], [0, -1, 0, -1]].any()

    @property
    def central_square(self) -> Square:
        """The largest square that the picture holds."""
        return Square(Point(self.width / 2, self.height / 2), min(self.width, self.height))

    def patch(
        self, square: Square, size_px: int, oversampling: int = 2, *, finest: int = 1
    ) -> Patch:
        """Resample a square to `size_px`, averaging `oversampling` samples along each axis.

        A picture for display needs no oversampling, and 1 often saves a second decode.
        The pixels come from the photo reduced `finest` times or more.
        """
        wanted = _power_of_two_below(square.size_px / (oversampling * size_px))
        level = self.reduced(max(wanted, finest))
        oversampled_px = size_px * (oversampling if square.size_px > 1.25 * size_px else 1)
        rgb = self._warp(level, square, oversampled_px, cv2.BORDER_REPLICATE)
        inside = self._warp(self.field_mask, square, size_px, cv2.BORDER_CONSTANT) > 127
        return Patch(resize_square(rgb, size_px), inside & ~self._under_writing(square, size_px))

    def anonymous_patch(self, square: Square, size_px: int, oversampling: int = 2) -> Patch:
        """A patch whose `inside` also omits the picture's corners, where cameras write text."""
        patch, field = self.patch(square, size_px, oversampling), self.field_square
        steps = (np.arange(size_px) + 0.5) / size_px * square.size_px
        across, down = (steps + start for start in np.subtract(square.corner, field.centre))
        return Patch(
            patch.rgb, patch.inside & (np.hypot(across, down[:, None]) <= field.size_px / 2)
        )

    def _under_writing(self, square: Square, size_px: int) -> Array:
        if self._writing is None:
            return np.zeros((size_px, size_px), bool)
        return self._warp(self._writing, square, size_px, cv2.BORDER_CONSTANT) > 0

    def _warp(self, level: Array, square: Square, size_px: int, border: int) -> Array:
        across, down = level.shape[1] / self.width, level.shape[0] / self.height
        step = square.size_px / size_px
        # OpenCV puts whole coordinates on pixel centres; Point puts them on pixel corners.
        x, y = (start + step / 2 for start in square.corner)
        matrix = np.array([[across * step, 0, across * x - 0.5], [0, down * step, down * y - 0.5]])
        flags = cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP
        return cv2.warpAffine(level, matrix, (size_px, size_px), flags=flags, borderMode=border)


def _power_of_two_below(value: float) -> int:
    return 1 << int(math.log2(max(value, 1)))


def _reduce(rgb: Array, reduction: int) -> Array:
    if reduction == 1:
        return rgb
    size = math.ceil(rgb.shape[1] / reduction), math.ceil(rgb.shape[0] / reduction)
    return cv2.resize(rgb, size, interpolation=cv2.INTER_AREA)


def lit_pixels(thumbnail: Array) -> Array:
    """1 where a picture is neither black, dark grey nor white, and 0 there and on writing."""
    high, low = brightest(thumbnail), darkest(thumbnail)
    dark_grey = (high <= DARK_GREY_LEVEL) & (high - low <= GREY_SPREAD)
    black_level = max(
        BLACK_LEVEL, GLOW_SHARE * float(np.quantile(high[::8], 0.75, method="nearest"))
    )
    lit = ~((high <= black_level) | dark_grey | (low >= WHITE_LEVEL))
    return cv2.morphologyEx(lit.astype(np.uint8), cv2.MORPH_OPEN, np.ones((7, 7), np.uint8))


def photographed_area(thumbnail: Array) -> Array:
    """255 inside the camera's aperture and 0 outside, whether the border is black, white or absent.

    An aperture is convex, so the hull restores shadows and a burnt-out disc that look like border.
    """
    lit = lit_pixels(thumbnail)
    # OpenCV draws a polygon's left and right edges differently, which would spoil mirroring.
    area = _largest_hull(lit) & cv2.flip(_largest_hull(cv2.flip(lit, 1)), 1)
    # The rim is a blend of retina and border.
    return cv2.erode(area, np.ones((3, 3), np.uint8))


def _largest_hull(lit: Array) -> Array:
    outlines, _ = cv2.findContours(lit, cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE)
    area = np.zeros(lit.shape, np.uint8)
    if outlines:
        cv2.fillConvexPoly(area, cv2.convexHull(max(outlines, key=cv2.contourArea)), 255)
    return area
