"""The turns that put a photo upright."""

from enum import StrEnum
from functools import partial

import numpy as np

from maculamap.arrays import Array
from maculamap.photos.photo import Photo


class Turn(StrEnum):
    """A value of `Corrections.turn`: a clockwise rotation in degrees, or a top-to-bottom flip."""

    NONE = "0"
    CLOCKWISE = "90"
    HALF = "180"
    ANTICLOCKWISE = "270"
    FLIP = "flip"

    def apply(self, photo: Photo) -> Photo:
        """The turned photo, which shares the decoding of the original."""
        if self is Turn.NONE:
            return photo
        size = photo.width, photo.height
        width, height = size[::-1] if self in (Turn.CLOCKWISE, Turn.ANTICLOCKWISE) else size
        return Photo(width, height, partial(self._decode, photo), photo.details)

    def _decode(self, photo: Photo, reduction: int) -> Array:
        rgb = photo.reduced(reduction)
        turned = rgb[::-1] if self is Turn.FLIP else np.rot90(rgb, -int(self) // 90)
        return np.ascontiguousarray(turned)

    def then(self, further: "Turn") -> "Turn":
        """The one turn that puts the same side on top as this one followed by `further`.

        A flip with a rotation would leave the photo mirrored, so the flip is dropped there.
        """
        if Turn.NONE in (self, further):
            return further if self is Turn.NONE else self
        if self is Turn.FLIP:
            return Turn.NONE if further in (Turn.FLIP, Turn.HALF) else further
        return Turn(str((int(self) + (180 if further is Turn.FLIP else int(further))) % 360))
