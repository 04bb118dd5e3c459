"""One pair, with the output of a model that was not trained on its patient."""

import math
from dataclasses import dataclass
from functools import cached_property, lru_cache
from typing import NamedTuple

import numpy as np

from maculamap.arrays import Array
from maculamap.bundles.manifest import Calibration
from maculamap.datasets.pairs import Pair
from maculamap.estimate.generator import Generator
from maculamap.estimate.hatching import hatching
from maculamap.estimate.maps import Maps, Templates, compose_maps
from maculamap.estimate.outputs import Output
from maculamap.estimate.readings import GRID, Reading, calibrated_readings, region_means
from maculamap.geometry.grid import FIELD_MM
from maculamap.geometry.laterality import Eye
from maculamap.parallel import MAX_THREADS
from maculamap.signs.model import find_signs
from maculamap.stats.oct_error import CaseError, case_error, signed_error_um
from maculamap.thickness.etdrs import EtdrsGrid, Sector, mean_over_grid

CENTRED_GRID = EtdrsGrid(FIELD_MM)


class RegionValues(NamedTuple):
    """One region's mean in the OCT, in the estimate and in the average eye."""

    oct_um: float
    reading: Reading
    average_eye_um: float

    @property
    def error(self) -> CaseError:
        return case_error(*np.array([self.layers]).T)

    @property
    def layers(self) -> tuple[float, ...]:
        reading = self.reading
        return self.oct_um, reading.value_um, reading.low_um, reading.high_um, self.average_eye_um


@dataclass(frozen=True, eq=False)
class Case:
    """A pair and a model's output for it. Its maps are not kept, so that many cases stay small."""

    pair: Pair
    output: Output
    templates: Templates
    calibration: Calibration
    kept_hatching: Array | None = None
    """The hatching that a run kept with its held-out output, which spares looking for signs."""

    @property
    def eye(self) -> Eye:
        """The eye that the dataset names, or else the one that the network sees."""
        return self.pair.eye or self.output.eye

    @property
    def scored(self) -> Array:
        """The pixels that have an estimate and, where the OCT is a map, a value of that too."""
        truth_um = self.pair.truth_um if self.pair.oct_map else 0
        has_values: Array = np.isfinite(truth_um + self.templates.typical_um(0.5))
        return self.pair.crop.inside & has_values

    def maps(self) -> Maps:
        """The case's maps, which are blank where there is nothing to score."""
        return _latest_maps(self)

    @property
    def hatched(self) -> Array:
        if self.kept_hatching is not None:
            return np.asarray(self.kept_hatching & self.scored)
        return hatching(self.pair.signs, self.maps().rise_um)

    @cached_property
    def oct_means_um(self) -> dict[str, float]:
        """The OCT's mean in each sector that has one, and under GRID that of all nine."""
        if self.pair.oct_map:
            means_um = region_means(self.pair.truth_um, CENTRED_GRID)
        else:
            given_um = {sector: self.pair.sectors_um.get(sector, math.nan) for sector in Sector}
            means_um = {s.value: um for s, um in given_um.items()} | {
                GRID: mean_over_grid(given_um)
            }
        return {region: um for region, um in means_um.items() if math.isfinite(um)}

    @cached_property
    def readings(self) -> dict[str, Reading]:
        return calibrated_readings(self.maps(), CENTRED_GRID, self.calibration.rings)

    @cached_property
    def regions(self) -> dict[str, RegionValues]:
        """The regions that have both an estimate and an OCT value."""
        averages_um = region_means(self.templates.average_um, CENTRED_GRID)
        return {
            region: RegionValues(self.oct_means_um[region], reading, averages_um[region])
            for region, reading in self.readings.items()
            if region in self.oct_means_um
        }

    @property
    def layers(self) -> Array:
        """The OCT, the map, its interval's ends and the average eye, as rows.

        There is a column for each scored pixel, or without an OCT map for each measured sector.
        """
        if not self.pair.oct_map:
            return np.reshape([one.layers for one in self._sectors.values()], (-1, 5)).T
        maps = self.maps()
        estimated = maps.thickness_um, maps.low_um, maps.high_um, maps.average_eye_um
        scored = self.scored
        return np.stack([one[scored] for one in (self.pair.truth_um, *estimated)])

    @cached_property
    def error(self) -> CaseError:
        return case_error(*self.layers)

    def error_of(self, map_um: Array) -> float:
        """The mean absolute error of another map, which has no blanks, on the same truth."""
        if self.pair.oct_map:
            errors_um = signed_error_um(map_um, self.pair.truth_um)[self.scored]
        else:
            means_um = region_means(map_um, CENTRED_GRID)
            both_um = [(means_um[sector], one.oct_um) for sector, one in self._sectors.items()]
            errors_um = signed_error_um(*np.reshape(both_um, (-1, 2)).T)
        return float(np.abs(errors_um).sum() / max(errors_um.size, 1))

    @property
    def _sectors(self) -> dict[str, RegionValues]:
        return {region: one for region, one in self.regions.items() if region != GRID}


def run_on_pair(generator: Generator, pair: Pair, blur_px: float = 0) -> Output:
    """A generator's output for a pair's photo, after a blur of this many of its crop's pixels."""
    if not blur_px:
        return generator.run(pair.crop, pair.signs)[1]
    fine_crop = pair.fine_crop.blurred(blur_px * len(pair.fine_crop.rgb) / pair.grid.size_px)
    return generator.run(pair.crop.blurred(blur_px), find_signs(fine_crop))[1]


@lru_cache(maxsize=2 * MAX_THREADS)
def _latest_maps(case: Case) -> Maps:
    return compose_maps(case.output, case.templates, case.calibration, case.scored, None)
