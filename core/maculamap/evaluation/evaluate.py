"""Score a model on a dataset, and never on a patient that it learned from."""

from collections.abc import Iterator

import msgspec
import numpy as np

from maculamap.bundles.figures import ThicknessFigures
from maculamap.datasets.cache import cache_dataset
from maculamap.datasets.pairs import Dataset
from maculamap.datasets.splits import patient_folds
from maculamap.errors import DatasetError
from maculamap.estimate.model import Model
from maculamap.evaluation.cases import Case
from maculamap.evaluation.picture_tables import picture_report
from maculamap.evaluation.pictures import (
    PictureFigures,
    constant_pictures,
    likenesses,
    picture_figures,
)
from maculamap.evaluation.scoring import score
from maculamap.evaluation.tables import thickness_report
from maculamap.evaluation.unseen import Unseen
from maculamap.progress import progress_bar

CONSTANT_FOLDS = 5
EXAMPLES = {"Best": 0.0, "Typical": 0.5, "Worst": 1.0}
"""The cases that are drawn, with their ranks by error."""


class Evaluation(msgspec.Struct, frozen=True):
    """The result of `evaluate`."""

    model: str
    caveat: str
    new_photos: int
    """Photos of patients that the model never saw, which the model itself is scored on."""
    cross_validated_photos: int
    """The model was made with these, so the network that left their patient out is scored."""
    left_out_photos: int
    """Other photos of patients that the model learned from, and pairs that are blank."""
    notes: tuple[str, ...]
    figures: ThicknessFigures
    pictures: PictureFigures | None
    """The paper's metrics. A single patient leaves no one to make the constant picture from."""

    @property
    def report(self) -> str:
        parts = [self.model, self.caveat, *self.notes]
        if self.cross_validated_photos:
            parts.append(
                f"The model was made with {self.cross_validated_photos} of these photos, so they "
                "are scored with a network that never saw their patient."
            )
        if self.left_out_photos:
            parts.append(
                f"Left out, as blank or of a patient it learned from: {self.left_out_photos}."
            )
        parts.append(thickness_report(self.figures))
        return "\n\n".join([*parts, picture_report(self.pictures)] if self.pictures else parts)


def evaluate(dataset: Dataset, model: Model) -> tuple[Evaluation, dict[str, Case]]:
    """The figures, and the best, the typical and the worst case."""
    cached = cache_dataset(dataset.pairs())
    photos = [(entry.patient, entry.fingerprint) for entry in cached.index]
    unseen = Unseen(model, cached.augmented_hashes())
    fair = [index for index, photo in enumerate(photos) if unseen.allows(*photo)]
    if not fair:
        raise DatasetError(
            "The dataset has no usable photo of a patient that the model did not learn from."
        )
    fold_count = min(CONSTANT_FOLDS, len(set(cached.patients)))
    folds = patient_folds(cached.patients, fold_count, seed=0)
    constants = constant_pictures(cached.pairs, folds) if fold_count > 1 else {}
    errors_um, compared = [], []

    def case_at(index: int) -> Case:
        pair = cached.pairs[index]
        return Case(
            pair, *unseen.output(pair.crop, pair.fine_crop, cached.index[index].fingerprint)
        )

    def cases() -> Iterator[Case]:
        for index in progress_bar(fair, len(fair), "Scoring"):
            case = case_at(index)
            errors_um.append(case.error.model_um)
            if constants:
                compared.append(np.array(likenesses(case, constants[folds[index]])))
            yield case

    figures = score(cases())
    patients = [cached.index[index].patient for index in fair]
    known = sum(unseen.is_cross_validated(cached.index[index].fingerprint) for index in fair)
    evaluation = Evaluation(
        model=model.manifest.name,
        caveat=model.caveat,
        new_photos=len(fair) - known,
        cross_validated_photos=known,
        left_out_photos=cached.blank + len(photos) - len(fair),
        notes=dataset.notes,
        figures=figures,
        pictures=picture_figures(np.array(compared), patients) if compared else None,
    )
    ranked = np.array(fair)[np.argsort(errors_um)]
    return evaluation, {
        title: case_at(ranked[round(rank * (len(ranked) - 1))]) for title, rank in EXAMPLES.items()
    }
