"""Random variations of a sample, at any size: flips and warps."""

from dataclasses import replace

import cv2
import numpy as np
from numpy.random import Generator

from maculamap.arrays import Array
from maculamap.bundles.manifest import Preprocessing
from maculamap.photos.enhancement import enhance
from maculamap.photos.photo import Patch
from maculamap.training.data.samples import Sample


def flipped(sample: Sample, axes: tuple[int, ...]) -> Sample:
    return sample.moved(lambda values: np.flip(values, axes).copy(), mirrors=1 in axes)


def warped(sample: Sample, rng: Generator, *, mirrored: bool) -> Sample:
    """The sample turned, zoomed, sheared and shifted a little, and upside down half the time."""
    turn = cv2.getRotationMatrix2D((0, 0), rng.normal(0, 7), np.exp(rng.normal(0.03, 0.06)))[:, :2]
    turn = (turn + rng.normal(0, 0.03, (2, 2))) * [-1 if mirrored else 1, rng.choice([-1, 1])]
    shift = rng.normal(0, 0.025, 2)

    def warp(values: Array) -> Array:
        size_px = len(values)
        middle = np.full(2, (size_px - 1) / 2)
        matrix = np.column_stack([turn, middle - turn @ middle + shift * size_px])
        moved = cv2.warpAffine(values, matrix, (size_px, size_px), borderMode=cv2.BORDER_REFLECT)
        return moved.reshape(values.shape)

    return sample.moved(warp, mirrors=mirrored)


def enhanced(sample: Sample, preprocessing: Preprocessing) -> Sample:
    """The sample as a network sees it, with no variation."""
    whole = Patch(sample.image, np.ones(sample.image.shape[:2], bool))
    return replace(sample, image=enhance(whole, preprocessing))
