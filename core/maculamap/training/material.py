"""Everything that a thickness run prepares once, because no OCT of any fold goes into it."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from maculamap.arrays import Array
from maculamap.datasets.pairs import Pair
from maculamap.errors import RecipeError
from maculamap.macula.placement import Macula
from maculamap.photos.details import Eye
from maculamap.training.features import CELLS, patch_features
from maculamap.training.recipes import Teacher

MIN_UNLABELLED = 50
SIDE_RIDGE = 0.3


@dataclass(frozen=True)
class Material:
    pairs: Sequence[Pair]
    maculae: Sequence[Macula]
    """Crops without an OCT."""
    pair_features: Array
    macula_features: Array
    """(crops, 16, 16, components) from the teacher; without one there are no components."""
    pair_side_scores: Array
    """From each pair's photo alone: about 1 for a right eye, -1 for a left, 0 if unknown."""

    @property
    def macula_sides(self) -> Array:
        return _sides(self.maculae)


def prepare(
    pairs: Sequence[Pair], maculae: Sequence[Macula], teacher: Teacher | None, cache: Path
) -> Material:
    if teacher is None:
        none = np.zeros((len(pairs), CELLS, CELLS, 0), np.float32)
        return Material(pairs, [], none, none[:0], np.zeros(len(pairs)))
    if len(maculae) < MIN_UNLABELLED:
        raise RecipeError(
            f"This recipe needs at least {MIN_UNLABELLED} usable whole photos from --unlabelled, "
            f"and got {len(maculae)}."
        )
    pair_even, pair_odd = patch_features([pair.crop for pair in pairs], teacher, cache)
    even, odd = patch_features([macula.patch for macula in maculae], teacher, cache)
    mean, projection = _principal_components(even, teacher.components)

    def project(features: Array) -> Array:
        return np.stack([(one - mean) @ projection for one in features])

    side_scores = _side_scores(odd, _sides(maculae), pair_odd)
    return Material(pairs, maculae, project(pair_even), project(even), side_scores)


def _sides(maculae: Sequence[Macula]) -> Array:
    return np.array([1.0 if macula.pictured_eye is Eye.OD else -1.0 for macula in maculae])


def _principal_components(features: Array, count: int) -> tuple[Array, Array]:
    """The mean at each place, and a projection to components of unit variance on average."""
    mean = features.mean(axis=0, dtype=np.float32)
    sample = (features[:, ::2, ::2] - mean[::2, ::2]).reshape(-1, features.shape[-1])
    spread = sample.std(axis=0)
    sample /= spread
    variances, axes = np.linalg.eigh(sample.T @ sample / len(sample))
    variances, axes = variances[::-1][:count], axes[:, ::-1][:, :count]
    return mean, (axes / spread[:, None] / np.sqrt(variances.mean())).astype(np.float32)


def _side_scores(known: Array, sides: Array, unknown: Array) -> Array:
    """Ridge regression from crops whose disc was seen to crops that were cut without it."""
    spread = known.astype(np.float32).std(axis=0) + 1e-6
    known, unknown = known / spread, unknown / spread
    kernel = known @ known.T
    ridge = SIDE_RIDGE * kernel.diagonal().mean() * np.eye(len(kernel))
    scores: Array = unknown @ known.T @ np.linalg.solve(kernel + ridge, sides)
    return scores
