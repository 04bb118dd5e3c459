"""Which graded photos train the encoder, which set its thresholds, and which measure it."""

from collections.abc import Sequence
from typing import NamedTuple

from maculamap.datasets.graded import GradedPhoto
from maculamap.datasets.splits import patient_folds
from maculamap.errors import DatasetError
from maculamap.training.recipes.signs import SignsRecipe

TEST_FOLD, THRESHOLD_FOLD = 0, 1


class SignsSplit(NamedTuple):
    """Indices of photos. No patient is in two parts."""

    training: list[int]
    normal: list[int]
    tested: list[int]


def split_graded(photos: Sequence[GradedPhoto], recipe: SignsRecipe) -> SignsSplit:
    """Only normal photos set thresholds, so the other patients of their fold train too."""
    strata = [" ".join([photo.source, *photo.findings]) for photo in photos]
    folds = patient_folds([photo.patient for photo in photos], recipe.folds, recipe.seed, strata)
    tested = [index for index, fold in enumerate(folds) if fold == TEST_FOLD]
    normal = [
        index
        for index, photo in enumerate(photos)
        if folds[index] == THRESHOLD_FOLD and recipe.labels.is_normal(photo.findings)
    ]
    if not normal:
        raise DatasetError("Setting the thresholds needs more photos that are graded as normal.")
    held_out = {photos[index].patient for index in tested + normal}
    training = [index for index, photo in enumerate(photos) if photo.patient not in held_out]
    return SignsSplit(training, normal, tested)
