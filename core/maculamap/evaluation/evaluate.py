"""Score a model on a dataset, and never on a patient that it learned from."""

from collections.abc import Sequence

import msgspec

from maculamap.bundles.figures import ThicknessFigures
from maculamap.datasets.fingerprints import fingerprint
from maculamap.datasets.pairs import Pair
from maculamap.errors import DatasetError
from maculamap.estimate.model import Model
from maculamap.evaluation.scoring import Case, score
from maculamap.evaluation.unseen import Unseen


class Evaluation(msgspec.Struct, frozen=True):
    model: str
    new_photos: int
    """Of patients that the model never saw; scored with the model itself."""
    cross_validated_photos: int
    """The model learned from these, so the fold that left their patient out is scored."""
    left_out_photos: int
    """Other photos of patients that the model learned from, and photos that are blank."""
    figures: ThicknessFigures


def evaluate(pairs: Sequence[Pair], model: Model) -> Evaluation:
    usable = [pair for pair in pairs if pair.crop.inside.any()]
    prints = [fingerprint(pair.crop) for pair in usable]
    unseen = Unseen(model, zip((pair.patient for pair in usable), prints, strict=True))
    fair = [
        (p, mark) for p, mark in zip(usable, prints, strict=True) if unseen.allows(p.patient, mark)
    ]
    if not fair:
        raise DatasetError(
            "The dataset has no photo of a patient that the model did not learn from."
        )
    cases = [Case(pair, *unseen.output(pair.crop, mark)) for pair, mark in fair]
    known = sum(unseen.is_cross_validated(mark) for _, mark in fair)
    left_out = len(pairs) - len(fair)
    return Evaluation(model.manifest.name, len(fair) - known, known, left_out, score(cases))
