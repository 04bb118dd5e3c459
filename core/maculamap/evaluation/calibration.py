"""Set the width of the 90% intervals from errors on patients that the network never saw."""

import math
from collections.abc import Sequence

import numpy as np

from maculamap.arrays import Array
from maculamap.bundles.manifest import Calibration, Factors
from maculamap.estimate.maps import interval_offsets
from maculamap.estimate.readings import GRID, region_means, ring_of
from maculamap.evaluation.cases import CENTRED_GRID, Case
from maculamap.stats.bootstrap import student_quantile
from maculamap.thickness.colours import MAX_THICKNESS_UM
from maculamap.thickness.etdrs import Sector

OUTSIDE = 0.1
"""The share of truths that an interval leaves out."""
MIN_FACTOR = 0.05
RINGS = {region: Factors(1, 1) for region in (*(sector.ring for sector in Sector), GRID)}
UNCALIBRATED = Calibration(stretch=0, stretch_from_um=1, pixel=Factors(1, 1), rings=RINGS)


def calibrate(
    cases: Sequence[Case],
    stretch: float,
    upper_tail: float = OUTSIDE / 2,
    unmeasured: Calibration = UNCALIBRATED,
) -> Calibration:
    """Factors that hold 90% of these cases' truths, and leave `upper_tail` of them above.

    Pixels and rings for which no case has a truth keep the factors of `unmeasured`.
    """
    usual_offset_um = float(np.median([case.output.above_um for case in cases]))
    stretched = Calibration(stretch, usual_offset_um, Factors(1, 1), RINGS)
    patients = len({case.pair.patient for case in cases})
    layers = []
    for case in cases:
        maps = case.maps()
        offsets = interval_offsets(case.output, stretched, maps.grid)
        truth_um = np.minimum(case.pair.truth_um, MAX_THICKNESS_UM)
        # An old model's rule widens the interval by itself, so its rise is left out here.
        healthy_um = maps.thickness_um - (0 if maps.rule_um is None else maps.rule_um)
        layers.append((truth_um - healthy_um, *offsets, healthy_um))
    pixels = [np.stack(own[:3], axis=-1)[np.isfinite(own[0])][::7] for own in layers]
    mapped = len({case.pair.patient for case in cases if case.pair.oct_map})
    pixel = _factors(np.concatenate(pixels), mapped, upper_tail) if mapped else unmeasured.pixel

    rows: dict[str, list[tuple[float, ...]]] = {ring: [] for ring in RINGS}
    for case, (_, below_um, above_um, thickness_um) in zip(cases, layers, strict=True):
        below_um = np.minimum(pixel.below * below_um, thickness_um)
        above_um = np.minimum(pixel.above * above_um, MAX_THICKNESS_UM - thickness_um)
        means, below, above = (
            region_means(um, CENTRED_GRID) for um in (thickness_um, below_um, above_um)
        )
        for region, oct_um in case.oct_means_um.items():
            if not math.isnan(error := min(oct_um, MAX_THICKNESS_UM) - means[region]):
                rows[ring_of(region)].append((error, max(below[region], 1), max(above[region], 1)))
    rings = {
        ring: _factors(np.array(own), patients, upper_tail) for ring, own in rows.items() if own
    }
    return Calibration(stretch, usual_offset_um, pixel, unmeasured.rings | rings)


def _factors(rows: Array, patients: int, upper_tail: float) -> Factors:
    """The factors for rows of an error and its offsets below and above. Few rows widen them."""
    errors, below, above = rows.T

    def needed(ratios: Array, tail: float) -> float:
        level, least = min((1 - tail) * (1 + 1 / len(rows)), 1), MIN_FACTOR
        if patients * tail < 1:
            # Too few to have shown a tail, which is then taken to be a normal one's.
            least += student_quantile(1 - tail, patients) * float(np.sqrt(np.mean(ratios**2)))
        return max(float(np.quantile(ratios, level)), least)

    return Factors(
        needed(-errors / below, OUTSIDE - upper_tail), needed(errors / above, upper_tail)
    )
