"""A model's output for a photo, from a network that never saw that photo's patient."""

from collections.abc import Iterable

import numpy as np

from maculamap.arrays import Array
from maculamap.bundles.manifest import HELD_OUT_FILE, Calibration
from maculamap.datasets.fingerprints import KnownPhotos
from maculamap.estimate.maps import Eyes, run_generator
from maculamap.estimate.model import Model
from maculamap.evaluation.held_out import HeldOut
from maculamap.photos.photo import Patch


class Unseen:
    def __init__(self, model: Model, photos: Iterable[tuple[str, str]]) -> None:
        """`photos` holds the patient and the fingerprint of every photo at hand."""
        self._model = model
        self._held_out = HeldOut(**model.bundle.arrays(HELD_OUT_FILE))
        self._paired = KnownPhotos(model.manifest.fingerprints)
        unlabelled = KnownPhotos(model.manifest.unlabelled_fingerprints)
        self._known_patients = {
            patient
            for patient, fingerprint in photos
            if self.is_cross_validated(fingerprint) or unlabelled.find(fingerprint) is not None
        }

    def is_cross_validated(self, fingerprint: str) -> bool:
        """The model learned from this photo, and kept the output of the fold that did not."""
        return self._paired.find(fingerprint) is not None

    def allows(self, patient: str, fingerprint: str) -> bool:
        return patient not in self._known_patients or self.is_cross_validated(fingerprint)

    def output(self, crop: Patch, fingerprint: str) -> tuple[Array, Eyes, Calibration]:
        """For a photo that `allows`: the output, and the rest of what makes it a map."""
        model, index = self._model, self._paired.find(fingerprint)
        if index is None:
            return run_generator(model.network, crop)[1], model.eyes, model.manifest.calibration
        fold = self._held_out.folds[index]
        output = self._held_out.outputs[index].astype(np.float32)
        return output, self._held_out.eyes(fold), model.manifest.fold_calibrations[fold]
