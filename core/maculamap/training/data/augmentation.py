"""Random variations of a sample, at any size: flips, warps, blends and other cameras."""

from dataclasses import replace

import cv2
import numpy as np
from numpy.random import Generator

from maculamap.arrays import Array
from maculamap.bundles.manifest import Preprocessing
from maculamap.photos.enhancement import enhance
from maculamap.photos.photo import Patch
from maculamap.training.data.cameras import through_another_camera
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


def blended(sample: Sample, other: Sample, share: float) -> Sample:
    """The sample with this share of the other mixed in. A target is known where both are."""

    def mixed(own: Array | float, theirs: Array | float) -> Array:
        return np.asarray((1 - share) * own + share * theirs, np.float32)

    return replace(
        sample,
        image=cv2.addWeighted(sample.image, 1 - share, other.image, share, 0),
        maps={n: mixed(own, other.maps[n]) for n, own in sample.maps.items() if n in other.maps},
        labels={n: mixed(own, other.labels.get(n, np.nan)) for n, own in sample.labels.items()},
    )


def photographed(sample: Sample, rng: Generator, preprocessing: Preprocessing) -> Sample:
    """The sample as another camera might show it, sometimes with a blank corner, and enhanced."""
    rgb, size_px = sample.image, len(sample.image)
    if rng.random() < 0.75:
        rgb = through_another_camera(rgb, rng, strength=rng.uniform(0.1, 0.8))
    inside = np.ones((size_px, size_px), bool)
    if rng.random() < 0.15:
        x, y = (rng.normal(0.5, 0.15, 2) * size_px).astype(int).tolist()
        radius = int(rng.uniform(0.7, 0.85) * size_px)
        inside = cv2.circle(np.zeros(inside.shape, np.uint8), (x, y), radius, 1, -1) > 0
    return replace(sample, image=enhance(Patch(rgb, inside), preprocessing))


def enhanced(sample: Sample, preprocessing: Preprocessing) -> Sample:
    """The sample as a network sees it, with no variation."""
    whole = Patch(sample.image, np.ones(sample.image.shape[:2], bool))
    return replace(sample, image=enhance(whole, preprocessing))
