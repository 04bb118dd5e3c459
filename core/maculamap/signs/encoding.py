"""Run the encoder, whose one pass over a crop serves the signs, the lesions and the generator."""

from dataclasses import dataclass

import cv2
import numpy as np

from maculamap.arrays import Array, resize_square
from maculamap.bundles.runners import Network, Tensors, mirror
from maculamap.geometry.laterality import Eye
from maculamap.macula.placement import Macula
from maculamap.photos.enhancement import TO_UNIT, enhance
from maculamap.photos.photo import Patch
from maculamap.signs.names import RIGHT_EYE, SCORES, map_output

CROP_PX = 192
"""The side of the crop that the bundled encoder takes."""


@dataclass(frozen=True, eq=False)
class Encoding:
    """What the encoder made of a crop, after a left eye's was mirrored into a right eye."""

    crop: Patch
    """As it lies in the photo."""
    eye: Eye
    enhanced: Array
    """The 8-bit picture that the encoder saw, as a right eye."""
    outputs: Tensors
    """By name, as a right eye: log odds, maps of log odds, and the features."""

    @property
    def as_photographed(self) -> Tensors:
        """The outputs, with their maps lying as the photo does."""
        return self.outputs if self.eye is Eye.OD else mirror(self.outputs)


def encoder_crop(macula: Macula, size_px: int = CROP_PX) -> Patch:
    """The crop as the encoder takes it: from the reduced decode, wherever that is fine enough."""
    reduction = macula.photo.overview_reduction
    is_fine_enough = macula.crop.size_px >= size_px * reduction
    return macula.photo.patch(macula.crop, size_px, finest=reduction if is_fine_enough else 1)


def encode(network: Network, size_px: int, crop: Patch, eye: Eye | None) -> Encoding:
    """Encode a crop of any size. Without an `eye`, the encoder judges which it is.

    Either way, a mirrored crop gives exactly the mirrored result.
    """

    def encoded_as(side: Eye) -> Encoding:
        rgb, inside = crop.rgb, crop.inside
        if side is Eye.OS:
            rgb, inside = cv2.flip(rgb, 1), inside[:, ::-1]
        if len(rgb) != size_px:
            rgb = resize_square(rgb, size_px)
            inside = resize_square(inside.astype(np.float32), size_px) > 0.5
        enhanced = enhance(Patch(rgb, inside))
        outputs = network({"image": enhanced * TO_UNIT})
        evidence = {name: _without_corners(outputs[name]) for name in map(map_output, SCORES)}
        return Encoding(crop, side, enhanced, outputs | evidence)

    first = encoded_as(eye or _brighter_side(crop))
    if eye or first.outputs[RIGHT_EYE] > 0:
        return first
    second = encoded_as(Eye.OS if first.eye is Eye.OD else Eye.OD)
    return max(first, second, key=lambda one: float(one.outputs[RIGHT_EYE]))


def _without_corners(evidence: Array) -> Array:
    """A sign's map, with each corner filled from within.

    The encoder learns to keep its verdict on the whole crop in a corner, where no disease lies.
    """
    cells, rim = np.arange(len(evidence)), len(evidence) // 6
    within = cells.clip(rim, len(evidence) - 1 - rim)
    is_corner = np.outer(cells != within, cells != within)
    return np.where(is_corner, evidence[within][:, within], evidence)


def _brighter_side(crop: Patch) -> Eye:
    """A first guess of the eye, which mostly spares a second pass: the disc's side is brighter."""
    green, edge_px = crop.rgb[..., 1], len(crop.rgb) // 4
    return Eye.OD if green[:, -edge_px:].sum() >= green[:, :edge_px].sum() else Eye.OS
