"""The encoder's teacher: small heads on a frozen DINOv2, which sees each photo once."""

from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

import cv2
import keras
import numpy as np
from numpy.random import Generator

from maculamap.arrays import FLIPS, Array, resize_square
from maculamap.disk_list import DiskList
from maculamap.photos.enhancement import TO_UNIT
from maculamap.progress import progress_bar
from maculamap.signs.names import FEATURES, SCORES, map_output
from maculamap.signs.signs import chance
from maculamap.training.data.samples import Batch, Sample, batch_of, enhanced
from maculamap.training.data.splitting import evenly
from maculamap.training.engine.loop import Draw
from maculamap.training.engine.precision import precision
from maculamap.training.networks.dinov2 import PATCH_PX, Dinov2
from maculamap.training.recipes.signs import SignsRecipe, SignsTeacher
from maculamap.training.signs.network import CELL_PX, IMAGENET_LEVEL, IMAGENET_SPREAD
from maculamap.training.signs.samples import EVIDENCE

CELLS = 16
"""The patches along a side of the crop."""
COMPONENT_PHOTOS = 1200
GRADERS_SHARE, TEMPERATURE = 0.5, 1.3
"""The encoder's labels are this much the graders', and otherwise the teacher's softened chances."""


def dino_features(samples: DiskList[Sample], teacher: SignsTeacher, near: Path) -> DiskList[Array]:
    """The features of each sample after the teacher's blocks, shaped (CELLS, CELLS, channels)."""
    picture = keras.Input((CELLS * PATCH_PX, CELLS * PATCH_PX, 3))
    with precision(bfloat16=teacher.bfloat16):
        blocks = Dinov2(teacher.model, teacher.blocks, CELLS)(picture)
    network = keras.Model(picture, keras.ops.cast(keras.ops.concatenate(blocks, -1), "float16"))

    def features(sample: Sample) -> Array:
        levels = resize_square(enhanced(sample, "balance+clahe").image, CELLS * PATCH_PX) * TO_UNIT
        return np.asarray(
            network.predict_on_batch((levels[None] - IMAGENET_LEVEL) / IMAGENET_SPREAD)[0]
        )

    return DiskList(map(features, progress_bar(samples, len(samples), "DINOv2")), near)


def principal_components(features: DiskList[Array], count: int, near: Path) -> DiskList[Array]:
    """The features' first components, less what their place in the crop explains.

    They are found in 2 by 2 patches, so that they tell retinas apart more than single vessels, and
    are scaled half-way to whitening: the first still count most, and the last count at all.
    """
    some = np.stack([features[index] for index in evenly(range(len(features)), COMPONENT_PHOTOS)])
    mean = some.mean(axis=0, dtype=np.float32)
    mean = np.mean([np.flip(mean, axes) for axes in FLIPS], axis=0)
    squares = ((one - mean).reshape(CELLS // 2, 2, CELLS // 2, 2, -1).mean((1, 3)) for one in some)
    every_other_row = [one[number % 2 :: 2] for number, one in enumerate(squares)]
    cells = np.concatenate(every_other_row).reshape(-1, mean.shape[-1])
    variances, axes = np.linalg.eigh(cells.T @ cells / len(cells))
    variances, axes = np.maximum(variances[::-1][:count], 1e-6), axes[:, ::-1][:, :count]
    projection = axes * variances**-0.25 / np.sqrt(np.sqrt(variances).mean())
    projected = (np.tensordot(one - mean, projection, 1).astype(np.float16) for one in features)
    return DiskList(projected, near)


def feature_batches(components: DiskList[Array], samples: DiskList[Sample], weights: Array) -> Draw:
    """Batches of the labelled samples' components, flipped at random, for the heads."""
    labels = [sample.labels for sample in samples]
    chances = weights * [bool(own) for own in labels]

    def varied(index: int, rng: Generator) -> Sample:
        # Two other photos' overall look is added as noise, or the heads would learn the cameras.
        plus, minus = (
            components[other].mean((0, 1)) for other in rng.integers(len(labels), size=2)
        )
        own = np.flip(components[index], FLIPS[rng.integers(len(FLIPS))]) + 0.5 * (plus - minus)
        return Sample(np.zeros(()), maps={FEATURES: own}, labels=labels[index])

    def draw(places: range, rng: Generator) -> Batch:
        chosen = rng.choice(len(labels), len(places), p=chances / chances.sum())
        shapes = dict.fromkeys(map(str, SCORES), ()) | {FEATURES: components[0].shape}
        return batch_of((varied(index, rng) for index in chosen), shapes)

    return draw


def taught_samples(
    heads: keras.Model, components: DiskList[Array], samples: DiskList[Sample], recipe: SignsRecipe
) -> Iterator[Sample]:
    """Each sample with the teacher's first components, its evidence, and its soft labels."""
    cells = recipe.input_px // CELL_PX
    for sample, own in zip(
        samples, progress_bar(components, len(samples), "Teaching"), strict=True
    ):
        said = heads.predict_on_batch(np.stack([np.flip(own, axes) for axes in FLIPS], dtype="f4"))
        by_flip = np.concatenate([said[map_output(name)] for name in SCORES], axis=-1)
        evidence = np.mean([np.flip(*one) for one in zip(by_flip, FLIPS, strict=True)], axis=0)
        copied = {EVIDENCE: evidence, FEATURES: np.float32(own[..., : recipe.features] / 2)}
        labels = dict(sample.labels)
        for name in SCORES:
            taught = float(chance(said[name].mean() / TEMPERATURE))
            labels[name] = GRADERS_SHARE * labels.get(name, taught) + (1 - GRADERS_SHARE) * taught
        maps = {name: cv2.resize(values, (cells, cells)) for name, values in copied.items()}
        yield replace(sample, maps={**sample.maps, **maps}, labels=labels)
