"""What cross-validation keeps: the output for each photo from the fold that left it out."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from maculamap.arrays import Array
from maculamap.bundles.manifest import Calibration
from maculamap.datasets.pairs import Pair
from maculamap.estimate.maps import Eyes
from maculamap.evaluation.calibration import UNCALIBRATED, calibrate
from maculamap.evaluation.scoring import Case


@dataclass(frozen=True)
class HeldOut:
    outputs: Array
    folds: Array
    """Both by photo, in the order of the model's fingerprints."""
    average_um: Array
    typical_right_um: Array
    """Both by fold."""

    def eyes(self, fold: int) -> Eyes:
        return Eyes(self.average_um[fold], self.typical_right_um[fold])

    def uncalibrated_cases(self, pairs: Sequence[Pair]) -> list[Case]:
        rows = zip(pairs, self.outputs.astype(np.float32), self.folds, strict=True)
        return [Case(pair, output, self.eyes(fold), UNCALIBRATED) for pair, output, fold in rows]

    def cross_calibrated(
        self, pairs: Sequence[Pair], stretch: float
    ) -> tuple[list[Case], list[Calibration]]:
        """Each fold's intervals are set from the other folds' errors, so coverage is measured."""
        cases = list(zip(self.uncalibrated_cases(pairs), self.folds, strict=True))
        calibrations = [
            calibrate([case for case, own in cases if own != fold], stretch)
            for fold in range(len(self.average_um))
        ]
        return [replace(case, calibration=calibrations[own]) for case, own in cases], calibrations
