"""Score a model on a dataset, and never on a patient that it learned from."""

from collections.abc import Sequence

import msgspec

from maculamap.bundles.figures import ThicknessFigures
from maculamap.bundles.manifest import HELD_OUT_FILE
from maculamap.datasets.fingerprints import find_fingerprint
from maculamap.datasets.pairs import Pair
from maculamap.errors import DatasetError
from maculamap.estimate.maps import run_generator
from maculamap.estimate.model import Model
from maculamap.evaluation.held_out import HeldOut
from maculamap.evaluation.scoring import Case, score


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
    manifest = model.manifest
    held_out = HeldOut(**model.bundle.arrays(HELD_OUT_FILE))
    usable = [pair for pair in pairs if pair.crop.inside.any()]
    matches = [(pair, find_fingerprint(pair.crop, manifest.fingerprints)) for pair in usable]
    known = [
        held_out.case(index, pair, manifest.fold_calibrations)
        for pair, index in matches
        if index is not None
    ]
    known_patients = {case.pair.patient for case in known}
    new = [
        Case(pair, run_generator(model.network, pair.crop)[1], model.eyes, manifest.calibration)
        for pair in usable
        if pair.patient not in known_patients
    ]
    if not new and not known:
        raise DatasetError("The dataset has no photo that can be scored.")
    left_out = len(pairs) - len(new) - len(known)
    return Evaluation(manifest.name, len(new), len(known), left_out, score(new + known))
