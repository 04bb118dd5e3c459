"""What a run keeps of its held-out photos: each one's output, from a network that never saw it."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from maculamap.arrays import Array
from maculamap.bundles.manifest import Calibration, Method
from maculamap.datasets.pairs import Pair
from maculamap.estimate.maps import Templates
from maculamap.estimate.outputs import Output
from maculamap.evaluation.calibration import UNCALIBRATED, calibrate
from maculamap.evaluation.cases import Case


@dataclass(frozen=True)
class HeldOut:
    outputs: Array
    folds: Array
    """Both by photo, in the order of the model's fingerprints."""
    average_um: Array
    typical_right_um: Array
    """Both by fold."""
    likenesses: Array | None = None
    """By photo, from a generator of pictures. Those are not kept, since they may show vessels."""

    @property
    def arrays(self) -> dict[str, Array]:
        return {name: values for name, values in vars(self).items() if values is not None}

    def eyes(self, index: int) -> Templates:
        fold = self.folds[index]
        return Templates(self.average_um[fold], self.typical_right_um[fold])

    def output(self, index: int, method: Method) -> Output:
        likeness = None if self.likenesses is None else self.likenesses[index]
        return Output(self.outputs[index].astype(np.float32), method, likeness=likeness)

    def uncalibrated_cases(self, pairs: Sequence[Pair], method: Method) -> list[Case]:
        return [
            Case(pair, self.output(index, method), self.eyes(index), UNCALIBRATED)
            for index, pair in enumerate(pairs)
        ]

    def cross_calibrated(
        self, cases: Sequence[Case], stretch: float
    ) -> tuple[list[Case], list[Calibration]]:
        """Each fold's intervals are set from the other folds' errors, so coverage is measured."""
        folded = list(zip(cases, self.folds, strict=True))
        calibrations = [
            calibrate([case for case, own in folded if own != fold], stretch)
            for fold in range(len(self.average_um))
        ]
        return [replace(case, calibration=calibrations[own]) for case, own in folded], calibrations
