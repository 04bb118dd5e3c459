"""The lessons of one fit, made from its training patients alone."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from maculamap.arrays import Array, resize_square
from maculamap.datasets.pairs import visit_weights
from maculamap.estimate.maps import Eyes
from maculamap.training.lessons import Batch, Lesson, lesson_for, varied_batch
from maculamap.training.material import Material
from maculamap.training.priors import as_right_eyes, fit_eyes, infer_sides
from maculamap.training.recipes import ThicknessRecipe
from maculamap.training.teacher import guide_without_teacher, teach

TRUSTED_DIFFERENCE_UM = 60.0
"""A target follows the OCT only this far, so that L2 is not ruled by a few segmentation streaks."""


@dataclass(frozen=True)
class Curriculum:
    eyes: Eyes
    pairs: Sequence[Lesson]
    pair_weights: Array
    unlabelled: Sequence[Lesson]
    batch_size: int

    @property
    def pairs_per_batch(self) -> int:
        """Pairs come first in every batch."""
        return math.ceil(self.batch_size / 2) if self.unlabelled else self.batch_size

    @property
    def steps(self) -> int:
        """An epoch draws as many pairs as there are."""
        return math.ceil(len(self.pairs) / self.pairs_per_batch)

    def batches(self, rng: np.random.Generator) -> Iterator[Batch]:
        def draw() -> list[Lesson]:
            pairs = rng.choice(len(self.pairs), self.pairs_per_batch, p=self.pair_weights)
            others = rng.choice(len(self.unlabelled), self.batch_size - self.pairs_per_batch)
            return [self.pairs[i] for i in pairs] + [self.unlabelled[i] for i in others]

        for _ in range(self.steps):
            yield varied_batch(draw(), draw(), rng)


def plan_curriculum(
    material: Material, chosen: Array, recipe: ThicknessRecipe, map_px: int
) -> Curriculum:
    """`chosen` holds the indices of the pairs that this fit may learn from."""
    pairs = [material.pairs[index] for index in chosen]
    truths_um, weights = np.stack([pair.truth_um for pair in pairs]), visit_weights(pairs)
    sides = infer_sides(truths_um, material.pair_side_scores[chosen])
    eyes = fit_eyes(truths_um, sides)
    differences = as_right_eyes(as_right_eyes(truths_um, sides) - eyes.typical_right_um, sides)
    differences = np.stack([resize_square(difference, map_px) for difference in differences])

    features = material.pair_features[chosen]
    if recipe.teacher:
        guides, macula_guides = teach(
            features, differences, weights, material.macula_features, recipe.teacher
        )
        unlabelled = unlabelled_lessons(material, recipe, macula_guides)
    else:
        guides = np.repeat(guide_without_teacher(differences)[None], len(pairs), axis=0)
        unlabelled = []
    shortfall = np.clip(differences - guides[..., 0], -TRUSTED_DIFFERENCE_UM, TRUSTED_DIFFERENCE_UM)
    guides[..., 0] += recipe.truth_share * shortfall
    lessons = [
        lesson_for(pair.crop, side, np.dstack([guide, truth]), _hints(own, recipe), is_sharp=False)
        for pair, side, guide, truth, own in zip(
            pairs, sides, guides, differences, features, strict=True
        )
    ]
    return Curriculum(eyes, lessons, weights, unlabelled, recipe.batch_size)


def unlabelled_lessons(
    material: Material, recipe: ThicknessRecipe, guides: Array | None = None
) -> list[Lesson]:
    """Before there are guides, the lessons hold only features and sides."""
    if guides is None:
        guides = np.zeros((len(material.maculae), 2, 2, 3), np.float32)
    cases = material.maculae, material.macula_sides, guides, material.macula_features
    return [
        lesson_for(
            macula.patch, side, guide[..., [0, 1, 2, 0]].copy(), _hints(own, recipe), is_sharp=True
        )
        for macula, side, guide, own in zip(*cases, strict=True)
    ]


def _hints(features: Array, recipe: ThicknessRecipe) -> Array:
    if recipe.teacher is None:
        return np.zeros((*features.shape[:2], 1), np.float32)
    return features[..., : recipe.teacher.hints] / np.float32(2)
