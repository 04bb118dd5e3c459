"""A pair, with what a model that never saw its patient made of it."""

from dataclasses import dataclass

import numpy as np

from maculamap.arrays import Array
from maculamap.bundles.manifest import Calibration
from maculamap.datasets.pairs import Pair
from maculamap.estimate.maps import Maps, Templates, compose_maps
from maculamap.estimate.outputs import Output
from maculamap.estimate.readings import Reading, calibrated_readings, region_means
from maculamap.geometry.grid import FIELD_MM
from maculamap.geometry.laterality import Eye
from maculamap.thickness.etdrs import EtdrsGrid

CENTRED_GRID = EtdrsGrid(FIELD_MM)


@dataclass(frozen=True)
class Case:
    """Its maps are made when asked for and not kept, so that a thousand cases stay small."""

    pair: Pair
    output: Output
    eyes: Templates
    calibration: Calibration

    @property
    def eye(self) -> Eye:
        return Eye.OD if self.output.right_eye_chance >= 0.5 else Eye.OS

    @property
    def scored(self) -> Array:
        """The pixels that have both an estimate and an OCT value."""
        has_values: Array = np.isfinite(self.pair.truth_um + self.eyes.typical_um(0.5))
        return self.pair.crop.inside & has_values

    def maps(self) -> Maps:
        """Blank where there is nothing to score."""
        return compose_maps(self.output, self.eyes, self.calibration, self.scored, None)

    def errors_um(self) -> tuple[float, float]:
        """The mean absolute error of the map, and of the average eye."""
        maps = self.maps()
        errors = np.abs([maps.thickness_um, maps.average_eye_um] - self.pair.truth_um)
        model_um, average_eye_um = errors[:, self.scored].mean(axis=1).tolist()
        return model_um, average_eye_um

    def regions(self, maps: Maps) -> dict[str, tuple[Reading, float]]:
        """Each region's reading from these maps, with the OCT's mean there."""
        truths_um = region_means(self.pair.truth_um, CENTRED_GRID)
        readings = calibrated_readings(maps, CENTRED_GRID, self.calibration.rings)
        return {region: (reading, truths_um[region]) for region, reading in readings.items()}
