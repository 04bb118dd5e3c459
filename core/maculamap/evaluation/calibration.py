"""Set the width of the 90% intervals from errors on patients that the network never saw."""

from collections.abc import Sequence
from dataclasses import replace

import msgspec
import numpy as np

from maculamap.arrays import Array
from maculamap.bundles.manifest import Calibration, Factors
from maculamap.estimate.maps import raw_reaches
from maculamap.estimate.readings import GRID, ring_of
from maculamap.evaluation.cases import Case
from maculamap.stats.bootstrap import student_quantile
from maculamap.thickness.etdrs import Sector

TAIL = 0.05
MIN_FACTOR = 0.05
RINGS = {region: Factors(1, 1) for region in (*(sector.ring for sector in Sector), GRID)}
UNCALIBRATED = Calibration(stretch=0, stretch_from_um=1, pixel=Factors(1, 1), rings=RINGS)


def calibrate(cases: Sequence[Case], stretch: float) -> Calibration:
    """Factors that leave the truth below the interval in 5% of these cases, and above it in 5%."""
    usual_reach_um = float(np.median([case.output.above_um for case in cases]))
    patients = len({case.pair.patient for case in cases})
    pixels = []
    for case in cases:
        errors = case.pair.truth_um - case.maps().thickness_um
        layers = np.stack([errors, *raw_reaches(case.output, stretch, usual_reach_um)], axis=-1)
        pixels.append(layers[case.scored][::7])
    by_pixel = Calibration(
        stretch, usual_reach_um, _factors(np.concatenate(pixels), patients), RINGS
    )

    means: dict[str, list[tuple[float, float, float]]] = {ring: [] for ring in RINGS}
    for case in cases:
        widened = replace(case, calibration=by_pixel)
        for region, (mean, truth_um) in widened.regions(widened.maps()).items():
            error = truth_um - mean.value_um
            reaches = max(mean.value_um - mean.low_um, 1), max(mean.high_um - mean.value_um, 1)
            means[ring_of(region)].append((error, *reaches))
    rings = {ring: _factors(np.array(rows), patients) for ring, rows in means.items() if rows}
    return msgspec.structs.replace(by_pixel, rings=RINGS | rings)


def _factors(rows: Array, patients: int) -> Factors:
    """Each row is an error, and the raw reaches below and above. Few rows give wider intervals."""
    errors, below, above = rows.T
    level = min((1 - TAIL) * (1 + 1 / len(rows)), 1)

    def needed(ratios: Array) -> float:
        least = MIN_FACTOR
        if patients * TAIL < 1:
            # Too few to have shown a tail, which is then taken to be a normal one's.
            least += student_quantile(1 - TAIL, patients) * float(np.sqrt(np.mean(ratios**2)))
        return max(float(np.quantile(ratios, level)), least)

    return Factors(needed(-errors / below), needed(errors / above))
