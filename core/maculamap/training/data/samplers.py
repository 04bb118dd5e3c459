"""The lessons of one fit, made from its training patients alone, and each only when it is drawn."""

import math
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import lru_cache

import numpy as np
from numpy.random import Generator

from maculamap.arrays import FLIPS, Array, fill_blanks, filled, resize_square
from maculamap.estimate.maps import Templates
from maculamap.estimate.outputs import TO_UNIT
from maculamap.photos.photo import Patch
from maculamap.thickness.heightmaps import heightmap_of
from maculamap.training.data.samples import (
    NO_HINTS,
    WHOLE_CROP,
    Batch,
    Sample,
    batch_of,
    flipped,
    varied,
)
from maculamap.training.data.templates import as_right_eye, fit_eyes
from maculamap.training.data.training_data import TrainingData, side_of
from maculamap.training.losses import TRUSTED_DIFFERENCE_UM
from maculamap.training.recipes import ThicknessRecipe
from maculamap.training.teacher import guide_from, teach

MAX_MAPS_FOR_EYES = 1000


def visit_weights(eye_ids: Sequence[str]) -> Array:
    """Chances of drawing each pair, such that an eye counts once however often it was seen."""
    visits = Counter(eye_ids)
    return np.array([1 / (visits[eye_id] * len(visits)) for eye_id in eye_ids])


class TrainingSet:
    """By their place in the material: the pairs, and then the crops without an OCT."""

    def __init__(
        self, material: TrainingData, chosen: Array, recipe: ThicknessRecipe, map_px: int
    ) -> None:
        """`chosen` holds the indices of the pairs that this fit may learn from."""
        self._material, self._recipe, self._map_px = material, recipe, map_px
        stock, start = material.stock, material.start
        sample = chosen[:: math.ceil(len(chosen) / MAX_MAPS_FOR_EYES)]
        truths_um = np.stack([stock.pairs[index].truth_um for index in sample])
        self.eyes: Templates = fit_eyes(
            truths_um, material.sides[sample], start.eyes if start else None
        )
        self._typical_um = resize_square(filled(self.eyes.typical_right_um), map_px)
        self.pairs = chosen
        self.weights = visit_weights([stock.labels[index].eye_id for index in chosen])
        self.unlabelled = len(stock.pairs) + np.arange(len(material.maculae))
        self._quantiles: dict[int, Array] = {}

    def consult_teacher(self) -> None:
        """Until then, lessons have the teacher's features but not its maps."""
        teacher, features = self._recipe.teacher, self._material.features
        if teacher and features:
            self._quantiles = teach(
                features, self._difference_um, self.pairs, self.weights, self.unlabelled, teacher
            )

    def __getitem__(self, index: int) -> Sample:
        material, pairs = self._material, self._material.stock.pairs
        if index >= len(pairs):
            macula = material.maculae[index - len(pairs)]
            targets = self._maps_um(index, side_of(macula), None)
            return Sample(_whole(macula.patch), side_of(macula), targets, self._hints(index), True)
        pair, side = pairs[index], material.sides[index]
        if self._recipe.target == "rgb":
            targets = heightmap_of(pair.truth_um, pair.overlay) * TO_UNIT
        else:
            targets = self._maps_um(index, side, self._from_typical_um(pair.truth_um, side))
        return Sample(_whole(pair.crop), side, targets, self._hints(index))

    def _difference_um(self, index: int) -> Array:
        material = self._material
        return self._from_typical_um(material.stock.pairs[index].truth_um, material.sides[index])

    def _from_typical_um(self, truth_um: Array, side: float) -> Array:
        return resize_square(filled(truth_um), self._map_px) - as_right_eye(self._typical_um, side)

    def _maps_um(self, index: int, side: float, difference_um: Array | None) -> Array:
        guide = np.zeros((self._map_px, self._map_px, 3), np.float32)
        if index in self._quantiles:
            guide = guide_from(self._quantiles[index], self._map_px)
        if difference_um is None:
            difference_um = guide[..., 0]
        elif self._recipe.teacher:
            shortfall = difference_um - guide[..., 0]
            trusted = np.clip(shortfall, -TRUSTED_DIFFERENCE_UM, TRUSTED_DIFFERENCE_UM)
            guide[..., 0] += self._recipe.truth_share * trusted
        else:
            guide[..., 0] = difference_um
        return np.dstack([guide, difference_um, as_right_eye(self._typical_um, side)])

    def _hints(self, index: int) -> Array:
        teacher, features = self._recipe.teacher, self._material.features
        return features[index][..., : teacher.hints] / 2 if teacher and features else NO_HINTS


@dataclass(frozen=True)
class Sampler:
    """An endless stream of lessons, of which `epoch` count as one pass."""

    epoch: int
    lessons_at: Callable[[range, Generator], Iterator[Sample]]
    recipe: ThicknessRecipe

    def draw(self, places: range, rng: Generator) -> Batch:
        return batch_of(self.lessons_at(places, rng), self.recipe.preprocessing)


def main_curriculum(lessons: TrainingSet, recipe: ThicknessRecipe) -> Sampler:
    if recipe.augmentation == "flips":
        return _of_flips(lessons, recipe)
    has_unlabelled = len(lessons.unlabelled) > 0

    def lessons_at(places: range, rng: Generator) -> Iterator[Sample]:
        drawn = rng.choice(lessons.pairs, (len(places), 2), p=lessons.weights)
        if has_unlabelled:
            drawn[1::2] = rng.choice(lessons.unlabelled, drawn[1::2].shape)
        return (varied(lessons[own], lessons[partner], rng) for own, partner in drawn)

    return Sampler(len(lessons.pairs) * (1 + has_unlabelled), lessons_at, recipe)


def unlabelled_curriculum(lessons: TrainingSet, recipe: ThicknessRecipe) -> Sampler:
    def lessons_at(places: range, rng: Generator) -> Iterator[Sample]:
        drawn = rng.choice(lessons.unlabelled, (len(places), 2))
        return (varied(lessons[own], lessons[partner], rng) for own, partner in drawn)

    return Sampler(len(lessons.unlabelled), lessons_at, recipe)


def _of_flips(lessons: TrainingSet, recipe: ThicknessRecipe) -> Sampler:
    """Each flip of each pair once an epoch. Where flips are split, they are pairs already."""
    flips = FLIPS if recipe.split == "patients" else FLIPS[:1]
    epoch = len(lessons.pairs) * len(flips)

    @lru_cache(maxsize=2)
    def order(number: int) -> Array:
        return np.random.default_rng([recipe.seed, number]).permutation(epoch)

    def lessons_at(places: range, _rng: Generator) -> Iterator[Sample]:
        for place in places:
            pair, flip = divmod(order(place // epoch)[place % epoch], len(flips))
            yield flipped(lessons[lessons.pairs[pair]], flips[flip])

    return Sampler(epoch, lessons_at, recipe)


def _whole(crop: Patch) -> Patch:
    return Patch(fill_blanks(crop.rgb, crop.inside), WHOLE_CROP)
