"""A photo's output from a network that never saw its patient, and what a run keeps of those."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from maculamap.arrays import Array
from maculamap.bundles.manifest import HELD_OUT_FILE, Calibration, Method
from maculamap.datasets.fingerprints import KnownPhotos
from maculamap.datasets.pairs import Pair
from maculamap.estimate.maps import Templates
from maculamap.estimate.model import Model
from maculamap.estimate.outputs import Output
from maculamap.evaluation.calibration import UNCALIBRATED
from maculamap.evaluation.cases import Case, run_on_pair
from maculamap.photos.photo import Patch
from maculamap.signs.model import bundled_signs_model, find_signs


@dataclass(frozen=True)
class HeldOut:
    """The arrays of `held_out.npz`. Photos are in the order of the model's fingerprints."""

    stages_um: Array
    below_um: Array
    above_um: Array
    right_eye_log_odds: Array
    folds: Array
    average_um: Array
    typical_right_um: Array
    """The templates are by fold, and every other array is by photo."""
    likenesses: Array | None = None
    """The scores of painted pictures. Those are not kept, since they may show vessels."""
    lesion_density: Array | None = None
    healthy_right_um: Array | None = None
    adaptation: Array | None = None
    hatched: Array | None = None
    """Each map's hatching, with eight pixels of a row to a byte."""
    doubt: Array | None = None

    @classmethod
    def of(cls, outputs: Sequence[Output], folds: Array, templates: Sequence[Templates]) -> Self:
        """The arrays for an output of each photo, and the templates of each fold."""
        scores = [one.picture_scores for one in outputs if one.picture_scores is not None]
        densities = [one.lesion_density for one in outputs if one.lesion_density is not None]
        healthy = [one.healthy_right_um for one in templates if one.healthy_right_um is not None]
        return cls(
            np.array([one.stages_um for one in outputs], np.float16),
            np.array([one.below_um for one in outputs], np.float16),
            np.array([one.above_um for one in outputs], np.float16),
            np.array([one.right_eye_log_odds for one in outputs]),
            folds,
            np.stack([one.average_um for one in templates]),
            np.stack([one.typical_right_um for one in templates]),
            np.stack(scores) if scores else None,
            np.stack(densities) if densities else None,
            np.stack(healthy) if healthy else None,
            _adaptations(outputs),
            doubt=np.array([one.doubt for one in outputs]),
        )

    @property
    def arrays(self) -> dict[str, Array]:
        return {name: values for name, values in vars(self).items() if values is not None}

    def templates(self, index: int) -> Templates:
        fold = self.folds[index]
        healthy = None if self.healthy_right_um is None else self.healthy_right_um[fold]
        return Templates(self.average_um[fold], self.typical_right_um[fold], healthy)

    def output(self, index: int, method: Method) -> Output:
        return Output(
            self.stages_um[index].astype(np.float32),
            self.below_um[index].astype(np.float32),
            self.above_um[index].astype(np.float32),
            float(self.right_eye_log_odds[index]),
            method,
            picture_scores=None if self.likenesses is None else self.likenesses[index],
            lesion_density=None if self.lesion_density is None else self.lesion_density[index],
            adaptation=None
            if self.adaptation is None
            else self.adaptation[index].astype(np.float32),
            doubt=1.0 if self.doubt is None else float(self.doubt[index]),
        )

    def with_hatching(self, cases: Sequence[Case]) -> Self:
        return replace(self, hatched=np.stack([np.packbits(case.hatched, -1) for case in cases]))

    def hatching(self, index: int) -> Array | None:
        return None if self.hatched is None else np.unpackbits(self.hatched[index], -1).view(bool)

    def uncalibrated_cases(self, pairs: Sequence[Pair], method: Method) -> list[Case]:
        return [
            Case(
                pair,
                self.output(index, method),
                self.templates(index),
                UNCALIBRATED,
                self.hatching(index),
            )
            for index, pair in enumerate(pairs)
        ]

    def cross_calibrated(
        self, cases: Sequence[Case], calibrate: Callable[[Sequence[Case], int], Calibration]
    ) -> tuple[list[Case], list[Calibration]]:
        """The cases with intervals from the other folds' errors, and each fold's calibration.

        `calibrate` takes the cases of the other folds, and the fold that it must leave out.
        """
        folded = list(zip(cases, self.folds, strict=True))
        calibrations = [
            calibrate([case for case, own in folded if own != fold], fold)
            for fold in range(len(self.average_um))
        ]
        return [replace(case, calibration=calibrations[own]) for case, own in folded], calibrations


def _adaptations(outputs: Sequence[Output]) -> Array | None:
    """Each output's correction, which is zero where its fold chose none. None if no fold did."""
    planes = [one.adaptation for one in outputs]
    some = next((one for one in planes if one is not None), None)
    if some is None:
        return None
    return np.array([0 * some if one is None else one for one in planes], np.float16)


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
