"""Crops with what the generator should say about them, and endless variations of those."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import cv2
import numpy as np
from numpy.random import Generator

from maculamap.arrays import Array, blur, fill_blanks
from maculamap.estimate.enhancement import CROP_PX, enhance
from maculamap.photos.photo import Patch
from maculamap.training.cameras import through_another_camera

BLEND_SHARE = 0.3


@dataclass(frozen=True)
class Lesson:
    rgb: Array
    side: float
    """1 for a right eye, -1 for a left."""
    maps_um: Array
    """The target, the reaches below and above it, and the OCT; all less the typical eye."""
    hints: Array
    """The teacher's leading features."""
    is_sharp: bool
    """From a whole photo, which shows finer detail than the crops of the pairs do."""


class Batch(NamedTuple):
    inputs: Array
    sides: Array
    maps_um: Array
    hints: Array


def lesson_for(crop: Patch, side: float, maps_um: Array, hints: Array, *, is_sharp: bool) -> Lesson:
    return Lesson(fill_blanks(crop.rgb, crop.inside), side, maps_um, hints, is_sharp)


def varied_batch(lessons: Sequence[Lesson], partners: Sequence[Lesson], rng: Generator) -> Batch:
    """Each lesson warped and recoloured, and some blended with their partner."""
    rows = []
    for lesson, partner in zip(lessons, partners, strict=True):
        side = float(rng.choice([-1, 1]))
        rgb, maps_um, hints = _warped(lesson, side, rng)
        if rng.random() < BLEND_SHARE:
            share = rng.uniform(0.2, 0.5)
            rgb, maps_um, hints = (
                cv2.addWeighted(own, 1 - share, other, share, 0).reshape(own.shape)
                for own, other in zip(
                    (rgb, maps_um, hints), _warped(partner, side, rng), strict=True
                )
            )
        crop = _photographed(rgb, rng, is_sharp=lesson.is_sharp)
        rows.append((enhance(crop) / np.float32(255), np.float32(side), maps_um, hints))
    return Batch(*(np.stack(column) for column in zip(*rows, strict=True)))


def _warped(lesson: Lesson, side: float, rng: Generator) -> tuple[Array, Array, Array]:
    turn = cv2.getRotationMatrix2D((0, 0), rng.normal(0, 7), np.exp(rng.normal(0.03, 0.06)))[:, :2]
    turn = (turn + rng.normal(0, 0.03, (2, 2))) * [side * lesson.side, rng.choice([-1, 1])]
    shift = rng.normal(0, 0.025, 2)

    def warp(values: Array) -> Array:
        size_px = len(values)
        middle = np.full(2, (size_px - 1) / 2)
        matrix = np.column_stack([turn, middle - turn @ middle + shift * size_px])
        warped = cv2.warpAffine(values, matrix, (size_px, size_px), borderMode=cv2.BORDER_REFLECT)
        return warped.reshape(values.shape)

    return warp(lesson.rgb), warp(lesson.maps_um), warp(lesson.hints)


def _photographed(rgb: Array, rng: Generator, *, is_sharp: bool) -> Patch:
    if is_sharp and rng.random() < 0.5:
        rgb = blur(rgb, rng.uniform(0.4, 1.3))
    if rng.random() < 0.75:
        rgb = through_another_camera(rgb, rng, strength=rng.uniform(0.1, 0.8))
    inside = np.ones((CROP_PX, CROP_PX), bool)
    if rng.random() < 0.15:
        x, y = (rng.normal(0.5, 0.15, 2) * CROP_PX).astype(int).tolist()
        radius = int(rng.uniform(0.7, 0.85) * CROP_PX)
        inside = cv2.circle(np.zeros(inside.shape, np.uint8), (x, y), radius, 1, -1) > 0
    return Patch(rgb, inside)
