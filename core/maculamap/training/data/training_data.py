"""Everything that a thickness run prepares once, because no fold's OCT teaches another by it."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from maculamap.arrays import Array, filled
from maculamap.bundles.runners import Device
from maculamap.datasets.cache import CachedDataset
from maculamap.datasets.fingerprints import KnownPhotos, augmented_hashes
from maculamap.datasets.unlabelled import read_maculae
from maculamap.errors import RecipeError
from maculamap.estimate.model import Model, load_model
from maculamap.estimate.outputs import side_score
from maculamap.geometry.laterality import Eye
from maculamap.macula.placement import Macula
from maculamap.progress import progress_bar
from maculamap.shelf import Shelf
from maculamap.training.features import PatchFeatures
from maculamap.training.recipes import Teacher

MIN_UNLABELLED = 50
MAX_SAMPLE = 1200
"""Of the unlabelled crops, from which the features' components and the side's rule are found."""
SIDE_RIDGE = 0.3


@dataclass(frozen=True)
class TrainingData:
    stock: CachedDataset
    sides: Array
    """Of each pair: 1 for a right eye and -1 for a left."""
    start: Model | None = None
    """The model that is being fine-tuned."""
    maculae: Sequence[Macula] = ()
    """Crops without an OCT."""
    features: Shelf[Array] | None = None
    """The teacher's, (16, 16, components): for each pair, and then for each macula."""


def side_of(macula: Macula) -> float:
    return 1.0 if macula.pictured_eye is Eye.OD else -1.0


def prepare(stock: CachedDataset, start: Model | None = None) -> TrainingData:
    """For a recipe without a teacher. The bundled model tells each crop's side, and no more."""
    bundled = load_model(device=Device.CPU)
    outputs = (bundled.run(pair.crop)[1] for pair in stock.tracked("Telling right from left"))
    photo_scores = [2 * output.right_eye_chance - 1 for output in outputs]
    return TrainingData(stock, _sides(stock, photo_scores), start)


def without_an_oct(folders: Sequence[Path], stock: CachedDataset) -> list[Macula]:
    """The maculae in these folders, less those of the pairs, which a fit may have to hold out."""
    paired = KnownPhotos([label.fingerprint for label in stock.labels])
    return [
        one
        for one in read_maculae(folders)
        if paired.recognise(augmented_hashes(one.patch)) is None
    ]


def check_enough_unlabelled(maculae: Sequence[Macula]) -> None:
    if len(maculae) < MIN_UNLABELLED:
        raise RecipeError(
            f"This recipe needs at least {MIN_UNLABELLED} usable whole photos from --unlabelled, "
            f"and got {len(maculae)}."
        )


def prepare_for_teacher(
    stock: CachedDataset, maculae: Sequence[Macula], teacher: Teacher, cache: Path
) -> TrainingData:
    features_of = PatchFeatures(teacher, cache)
    sample = maculae[:: -(-len(maculae) // MAX_SAMPLE)]
    found = [
        features_of(m.patch) for m in progress_bar(sample, len(sample), "Teacher's components")
    ]
    even, odd = (np.stack(column) for column in zip(*found, strict=True))
    mean, projection = _principal_components(even, teacher.components)
    side_rule = _side_rule(odd, np.array([side_of(macula) for macula in sample]))

    shelf: Shelf[Array] = Shelf(near=cache)
    photo_scores = []
    for pair in stock.tracked("Teacher's features"):
        own_even, own_odd = features_of(pair.crop)
        shelf.append((own_even - mean) @ projection)
        photo_scores.append(float(own_odd @ side_rule))
    for macula in maculae:
        shelf.append((features_of(macula.patch)[0] - mean) @ projection)
    return TrainingData(stock, _sides(stock, photo_scores), None, maculae, shelf)


def _sides(stock: CachedDataset, photo_scores: Sequence[float]) -> Array:
    """The photo's score, about 1 or -1, outweighs the OCT's asymmetry."""
    oct_scores = np.array([side_score(filled(pair.truth_um)) for pair in stock.pairs])
    return np.where(photo_scores + oct_scores / 2 >= 0, 1.0, -1.0)


def _principal_components(features: Array, count: int) -> tuple[Array, Array]:
    """The mean at each place, and a projection to components of unit variance on average."""
    mean = features.mean(axis=0, dtype=np.float32)
    sample = (features[:, ::2, ::2] - mean[::2, ::2]).reshape(-1, features.shape[-1])
    spread = sample.std(axis=0)
    sample /= spread
    variances, axes = np.linalg.eigh(sample.T @ sample / len(sample))
    variances, axes = variances[::-1][:count], axes[:, ::-1][:, :count]
    return mean, (axes / spread[:, None] / np.sqrt(variances.mean())).astype(np.float32)


def _side_rule(features: Array, sides: Array) -> Array:
    """Ridge regression on crops whose disc was seen, for crops that were cut without it."""
    spread = features.astype(np.float32).std(axis=0) + 1e-6
    known = features / spread
    kernel = known @ known.T
    ridge = SIDE_RIDGE * kernel.diagonal().mean() * np.eye(len(kernel))
    rule: Array = known.T @ np.linalg.solve(kernel + ridge, sides) / spread
    return rule
