"""A pair, with what a model that never saw its patient made of it."""

from dataclasses import dataclass
from functools import cached_property, lru_cache

import numpy as np

from maculamap.arrays import Array
from maculamap.bundles.manifest import Calibration
from maculamap.datasets.pairs import Pair
from maculamap.estimate.generator import Generator
from maculamap.estimate.maps import Maps, Templates, compose_maps
from maculamap.estimate.outputs import Output
from maculamap.geometry.grid import FIELD_MM
from maculamap.geometry.laterality import Eye
from maculamap.stats.oct_error import CaseError, case_error
from maculamap.thickness.etdrs import EtdrsGrid

CENTRED_GRID = EtdrsGrid(FIELD_MM)


@dataclass(frozen=True, eq=False)
class Case:
    """A pair and a model's output for it. Its maps are not kept, so that many cases stay small."""

    pair: Pair
    output: Output
    templates: Templates
    calibration: Calibration

    @property
    def eye(self) -> Eye:
        return Eye.OD if self.output.right_eye_chance >= 0.5 else Eye.OS

    @property
    def scored(self) -> Array:
        """The pixels that have both an estimate and an OCT value."""
        has_values: Array = np.isfinite(self.pair.truth_um + self.templates.typical_um(0.5))
        return self.pair.crop.inside & has_values

    def maps(self) -> Maps:
        """The case's maps, which are blank where there is nothing to score."""
        return _latest_maps(self)

    @property
    def layers(self) -> Array:
        """The OCT, the map, its interval's ends and the average eye, at each scored pixel."""
        maps = self.maps()
        estimated = maps.thickness_um, maps.low_um, maps.high_um, maps.average_eye_um
        return np.stack([self.pair.truth_um, *estimated])[:, self.scored]

    @cached_property
    def error(self) -> CaseError:
        return case_error(*self.layers)


def run_on_pair(generator: Generator, pair: Pair, blur_px: float = 0) -> Output:
    """A generator's output for a pair's photo, after a blur of this many of its crop's pixels."""
    fine_crop = pair.fine_crop.blurred(blur_px * len(pair.fine_crop.rgb) / pair.grid.size_px)
    return generator.run(pair.crop.blurred(blur_px), generator.lesions_in(fine_crop))[1]


@lru_cache(maxsize=1)
def _latest_maps(case: Case) -> Maps:
    return compose_maps(case.output, case.templates, case.calibration, case.scored, None)
