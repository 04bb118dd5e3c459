"""Samples, which are images with whichever targets they have, their augmentation and batches."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field, replace
from typing import Any

import cv2
import numpy as np
from numpy.random import Generator

from maculamap.arrays import Array
from maculamap.bundles.manifest import Preprocessing
from maculamap.geometry.laterality import Eye
from maculamap.photos.enhancement import TO_UNIT, enhance
from maculamap.photos.photo import Patch

Shapes = Mapping[str, tuple[int, ...]]
Batch = dict[str, Any]
"""Arrays or tensors by name: `image`, from 0 to 1, each target, and the `mask_of` each target."""


@dataclass(frozen=True)
class Sample:
    """An 8-bit RGB image and its targets. A target is NaN wherever it is not known."""

    image: Array
    eye: Eye | None = None
    """The eye that the image seems to show. In a batch it is the target `right_eye`."""
    maps: Mapping[str, Array] = field(default_factory=dict)
    """What lies over the image at any resolution, and moves with it: thickness, a lesion mask."""
    labels: Mapping[str, Array | float] = field(default_factory=dict)
    """What holds for the image as a whole: class labels, the means of named sectors."""

    def moved(self, move: Callable[[Array], Array], *, mirrors: bool) -> "Sample":
        """The sample with its image and every map moved alike."""
        other = {Eye.OD: Eye.OS, Eye.OS: Eye.OD, None: None}[self.eye]
        maps = {name: move(values) for name, values in self.maps.items()}
        return replace(self, image=move(self.image), eye=other if mirrors else self.eye, maps=maps)


def mask_of(name: str) -> str:
    """The key of the mask that is 1 where this target is known, and 0 elsewhere."""
    return f"{name}_mask"


def batch_of(samples: Iterable[Sample], shapes: Shapes) -> Batch:
    """A batch with the targets that `shapes` names. Those that a sample lacks are masked out."""
    samples = list(samples)
    targets = [_targets(sample) for sample in samples]
    batch = {"image": np.stack([sample.image for sample in samples]) * TO_UNIT}
    for name, shape in shapes.items():
        values = np.full((len(samples), *shape), np.nan, np.float32)
        for row, own in enumerate(targets):
            if name in own:
                values[row] = np.reshape(own[name], shape)
        known = np.isfinite(values)
        batch[name], batch[mask_of(name)] = np.where(known, values, 0), known.astype(np.float32)
    return batch


def _targets(sample: Sample) -> dict[str, Array | float]:
    eye = {"right_eye": float(sample.eye is Eye.OD)} if sample.eye else {}
    return {**eye, **sample.maps, **sample.labels}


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
