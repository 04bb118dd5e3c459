"""Crops with what the generator should say about them, and endless variations of those."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from typing import NamedTuple

import cv2
import numpy as np
from numpy.random import Generator

from maculamap.arrays import Array, blur
from maculamap.bundles.manifest import Preprocessing
from maculamap.estimate.enhancement import CROP_PX, enhance
from maculamap.estimate.outputs import TO_UNIT
from maculamap.photos.photo import Patch
from maculamap.training.data.cameras import through_another_camera

BLEND_SHARE = 0.3
NO_HINTS = np.zeros((1, 1, 1), np.float32)
WHOLE_CROP = np.ones((CROP_PX, CROP_PX), bool)

TARGET, REACHES, OCT, TYPICAL = (np.s_[..., a:b] for a, b in ((0, 1), (1, 3), (3, 4), (4, 5)))
"""The channels of a lesson in µm. The target and the OCT are differences from the typical eye."""


@dataclass(frozen=True)
class Sample:
    crop: Patch
    """With its blank corners filled."""
    side: float
    """1 for a right eye, -1 for a left."""
    targets: Array
    """The channels above, or a heightmap with levels from 0 to 1."""
    hints: Array
    """The teacher's leading features."""
    is_sharp: bool = False
    """From a whole photo, which shows finer detail than the crops of the pairs do."""


class Batch(NamedTuple):
    inputs: Array
    sides: Array
    targets: Array
    hints: Array


def batch_of(lessons: Iterable[Sample], preprocessing: Preprocessing) -> Batch:
    rows = [
        (enhance(one.crop, preprocessing) * TO_UNIT, one.side, one.targets, one.hints)
        for one in lessons
    ]
    return Batch(*(np.array(column, np.float32) for column in zip(*rows, strict=True)))


def flipped(lesson: Sample, axes: tuple[int, ...]) -> Sample:
    rgb, targets, hints = (np.flip(values, axes).copy() for values in _layers(lesson))
    side = -lesson.side if 1 in axes else lesson.side
    return Sample(Patch(rgb, WHOLE_CROP), side, targets, hints)


def varied(lesson: Sample, partner: Sample, rng: Generator) -> Sample:
    """Warped and recoloured, and sometimes blended with the partner."""
    side = float(rng.choice([-1, 1]))
    layers = _warped(lesson, side, rng)
    if rng.random() < BLEND_SHARE:
        share = rng.uniform(0.2, 0.5)
        layers = [
            cv2.addWeighted(own, 1 - share, other, share, 0).reshape(own.shape)
            for own, other in zip(layers, _warped(partner, side, rng), strict=True)
        ]
    rgb, targets, hints = layers
    crop = _photographed(rgb, rng, is_sharp=lesson.is_sharp)
    return replace(lesson, crop=crop, side=side, targets=targets, hints=hints)


def _layers(lesson: Sample) -> tuple[Array, Array, Array]:
    return lesson.crop.rgb, lesson.targets, lesson.hints


def _warped(lesson: Sample, side: float, rng: Generator) -> list[Array]:
    turn = cv2.getRotationMatrix2D((0, 0), rng.normal(0, 7), np.exp(rng.normal(0.03, 0.06)))[:, :2]
    turn = (turn + rng.normal(0, 0.03, (2, 2))) * [side * lesson.side, rng.choice([-1, 1])]
    shift = rng.normal(0, 0.025, 2)

    def warp(values: Array) -> Array:
        size_px = len(values)
        middle = np.full(2, (size_px - 1) / 2)
        matrix = np.column_stack([turn, middle - turn @ middle + shift * size_px])
        warped = cv2.warpAffine(values, matrix, (size_px, size_px), borderMode=cv2.BORDER_REFLECT)
        return warped.reshape(values.shape)

    return [warp(values) for values in _layers(lesson)]


def _photographed(rgb: Array, rng: Generator, *, is_sharp: bool) -> Patch:
    if is_sharp and rng.random() < 0.5:
        rgb = blur(rgb, rng.uniform(0.4, 1.3))
    if rng.random() < 0.75:
        rgb = through_another_camera(rgb, rng, strength=rng.uniform(0.1, 0.8))
    inside = WHOLE_CROP
    if rng.random() < 0.15:
        x, y = (rng.normal(0.5, 0.15, 2) * CROP_PX).astype(int).tolist()
        radius = int(rng.uniform(0.7, 0.85) * CROP_PX)
        inside = cv2.circle(np.zeros(inside.shape, np.uint8), (x, y), radius, 1, -1) > 0
    return Patch(rgb, inside)
