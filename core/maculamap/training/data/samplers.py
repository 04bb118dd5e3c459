"""Endless streams of batches from a training set."""

from dataclasses import dataclass, replace
from functools import lru_cache

import numpy as np
from numpy.random import Generator

from maculamap.arrays import FLIPS, Array, blur
from maculamap.training.data.augmentation import blended, enhanced, flipped, photographed, warped
from maculamap.training.data.lesions import with_drawn_lesions
from maculamap.training.data.samples import Batch, Sample, batch_of
from maculamap.training.data.training_set import TrainingSet
from maculamap.training.engine.loop import Draw

BLEND_SHARE = 0.3


@dataclass(frozen=True)
class Sampler:
    """An endless stream of samples, of which `epoch` count as one pass."""

    epoch: int
    draw: Draw


def main_sampler(samples: TrainingSet) -> Sampler:
    """The stream of the pairs, with as many crops without an OCT where there are any."""
    if samples.recipe.augmentation == "flips":
        return _flips(samples)
    pools = [(samples.pairs, samples.weights)]
    if len(samples.unlabelled):
        pools.append(_evenly_weighted(samples.unlabelled))
    recipe = samples.recipe
    lesion_share = recipe.drawn_lesion_share if recipe.generator.lesion_cells else 0
    return _variations(samples, pools, len(samples.pairs) * len(pools), lesion_share)


def unlabelled_sampler(samples: TrainingSet) -> Sampler:
    return _variations(samples, [_evenly_weighted(samples.unlabelled)], len(samples.unlabelled))


def _evenly_weighted(indices: Array) -> tuple[Array, Array]:
    return indices, np.full(len(indices), 1 / len(indices))


def _variations(
    samples: TrainingSet, pools: list[tuple[Array, Array]], epoch: int, lesion_share: float = 0
) -> Sampler:
    """A stream of varied samples. Each pool holds indices and their chances, and is as likely."""

    def variation(rng: Generator) -> Sample:
        indices, chances = pools[rng.integers(len(pools))]
        own, partner = rng.choice(indices, 2, p=chances)
        sample = warped(samples[own], rng, mirrored=rng.random() < 0.5)
        if rng.random() < BLEND_SHARE:
            other = warped(samples[partner], rng, mirrored=samples[partner].eye is not sample.eye)
            sample = blended(sample, other, rng.uniform(0.2, 0.5))
        if rng.random() < lesion_share:
            sample = with_drawn_lesions(sample, samples.typical_um(sample.eye), rng)
        # A whole photo shows finer detail than the crops of the pairs do.
        if indices is samples.unlabelled and rng.random() < 0.5:
            sample = replace(sample, image=blur(sample.image, rng.uniform(0.4, 1.3)))
        return photographed(sample, rng, samples.recipe.preprocessing)

    def draw(places: range, rng: Generator) -> Batch:
        return batch_of((variation(rng) for _ in places), samples.shapes)

    return Sampler(epoch, draw)


def _flips(samples: TrainingSet) -> Sampler:
    """Each flip of each pair once an epoch. Where flips are split, they are pairs already."""
    recipe = samples.recipe
    flips = FLIPS if recipe.split == "patients" else FLIPS[:1]
    epoch = len(samples.pairs) * len(flips)

    @lru_cache(maxsize=2)
    def order(number: int) -> Array:
        return np.random.default_rng([recipe.seed, number]).permutation(epoch)

    def sample_at(place: int) -> Sample:
        pair, flip = divmod(order(place // epoch)[place % epoch], len(flips))
        return enhanced(flipped(samples[samples.pairs[pair]], flips[flip]), recipe.preprocessing)

    return Sampler(epoch, lambda places, _rng: batch_of(map(sample_at, places), samples.shapes))
