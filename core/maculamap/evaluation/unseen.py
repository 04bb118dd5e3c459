"""A model's output for a photo, from a network that never saw that photo's patient."""

from collections.abc import Iterable

from maculamap.bundles.manifest import HELD_OUT_FILE, Calibration
from maculamap.datasets.fingerprints import KnownPhotos
from maculamap.datasets.pairs import Pair
from maculamap.estimate.maps import Templates
from maculamap.estimate.model import Model
from maculamap.estimate.outputs import Output
from maculamap.evaluation.cases import Case, run_on_pair
from maculamap.evaluation.held_out import HeldOut
from maculamap.photos.photo import Patch
from maculamap.signs.model import bundled_signs_model, find_signs


class Unseen:
    """Tells which photos a model may be scored on, and gives its outputs for them."""

    def __init__(self, model: Model, photos: Iterable[tuple[str, bytes]]) -> None:
        """`photos` holds the patient and the augmented hashes of every photo at hand."""
        self._model = model
        self._held_out = HeldOut(**model.bundle.arrays(HELD_OUT_FILE))
        self._paired = KnownPhotos(model.manifest.fingerprints)
        known, folds = KnownPhotos(model.manifest.all_fingerprints), self._held_out.folds
        self._folds_of_patient: dict[str, set[int | None]] = {}
        known_to_signs = KnownPhotos(bundled_signs_model().manifest.fingerprints)
        self._patients_of_signs: set[str] = set()
        for patient, hashes in photos:
            if known_to_signs.recognise(hashes) is not None:
                self._patients_of_signs.add(patient)
            if (index := known.recognise(hashes)) is not None:
                fold = int(folds[index]) if index < len(folds) else None
                self._folds_of_patient.setdefault(patient, set()).add(fold)

    def is_cross_validated(self, fingerprint: str) -> bool:
        """Whether the model learned from this photo, and kept the output of a fold that did not."""
        return self._paired.find(fingerprint) is not None

    def allows(self, patient: str, fingerprint: str) -> bool:
        """Whether the patient is new, or one fit held out this photo and all of that patient."""
        if patient not in self._folds_of_patient:
            return True
        index = self._paired.find(fingerprint)
        return index is not None and self._folds_of_patient[patient] == {
            self._held_out.folds[index]
        }

    def allows_signs(self, patient: str) -> bool:
        """Whether the patient is new to the network that finds the signs."""
        return patient not in self._patients_of_signs

    def output(
        self, crop: Patch, fine_crop: Patch, fingerprint: str
    ) -> tuple[Output, Templates, Calibration]:
        """The output for a photo that it `allows`, and the rest of what makes that a map."""
        model, index = self._model, self._paired.find(fingerprint)
        if index is None:
            _, output = model.generator.run(crop, find_signs(fine_crop))
            return output, model.templates, model.manifest.calibration
        held_out = self._held_out
        calibration = model.manifest.fold_calibrations[held_out.folds[index]]
        return held_out.output(index, model.manifest.method), held_out.templates(index), calibration

    def case(self, pair: Pair, fingerprint: str) -> Case:
        """The case of a pair that it `allows`."""
        if (index := self._paired.find(fingerprint)) is not None:
            held_out = self.output(pair.crop, pair.fine_crop, fingerprint)
            return Case(pair, *held_out, self._held_out.hatching(index))
        model = self._model
        output = run_on_pair(model.generator, pair)
        return Case(pair, output, model.templates, model.manifest.calibration)
