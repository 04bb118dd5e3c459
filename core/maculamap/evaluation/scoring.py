"""Score estimates against OCT. Cases stream through, and only a few numbers of each are kept."""

from collections.abc import Iterable
from itertools import pairwise

import numpy as np

from maculamap.bundles.figures import THICK_UM, THICKENED_CENTRE_UM, RegionFigures, ThicknessFigures
from maculamap.estimate.hatching import hatching
from maculamap.estimate.readings import GRID, calibrated_readings, region_means, region_name
from maculamap.evaluation.cases import CENTRED_GRID, Case
from maculamap.evaluation.detection import Ranks
from maculamap.geometry.laterality import Eye
from maculamap.stats.oct_error import CaseError, case_error, coverage, error_summary
from maculamap.thickness.etdrs import Sector

_Errors = list[tuple[CaseError, str]]
"""The error of each case, with its patient."""


def score(cases: Iterable[Case]) -> ThicknessFigures:
    """Every figure of a model card or of `evaluate`."""
    pixels, thick, thickened, missed, hatched = [], [], [], 0, 0
    sectors: dict[str, _Errors] = {region_name(r, Eye.OD): [] for r in (*Sector, GRID)}
    thick_ranks, thin_ranks = Ranks(thick=True), Ranks(thick=False)
    for case in cases:
        patient, layers = case.pair.patient, case.layers
        pixels.append((case.error, patient))
        thick.append((case_error(*layers[:, case.pair.truth_um[case.scored] > THICK_UM]), patient))
        hatched += int(hatching(case.pair.signs, case.maps().rise_um).sum())
        thick_ranks.add(patient, *layers)
        thin_ranks.add(patient, *layers)
        truths_um = region_means(case.pair.truth_um, CENTRED_GRID)
        averages_um = region_means(case.templates.average_um, CENTRED_GRID)
        readings = calibrated_readings(case.maps(), CENTRED_GRID, case.calibration.rings)
        for region, reading in readings.items():
            estimated = reading.value_um, reading.low_um, reading.high_um, averages_um[region]
            error = case_error(*np.array([[truths_um[region], *estimated]]).T)
            sectors[region_name(region, case.eye)].append((error, patient))
            if region == Sector.CENTRE and truths_um[region] > THICKENED_CENTRE_UM:
                thickened.append(error)
                missed += reading.value_um <= THICKENED_CENTRE_UM
    by_width = sorted(pixels, key=lambda one: one[0].width_um)
    thirds = [len(pixels) * third // 3 for third in range(4)]
    overall, has_thick = _region(pixels), any(error.values for error, _ in thick)
    return ThicknessFigures(
        photos=len(pixels),
        patients=len({patient for _, patient in pixels}),
        error=overall.error,
        coverage=overall.coverage,
        coverage_where_thick=coverage(*zip(*thick, strict=True)) if has_thick else None,
        thick=thick_ranks.areas(),
        thin=thin_ranks.areas(),
        sectors={name: _region(errors) for name, errors in sectors.items() if errors},
        by_width=tuple(_region(by_width[a:b]) for a, b in pairwise(thirds) if b > a),
        thickened_maculae=len(thickened),
        thickened_maculae_missed=missed,
        thickened_maculae_covered=round(sum(error.covered_share for error in thickened)),
        hatched_percent=100 * hatched / sum(error.values for error, _ in pixels),
    )


def map_figures(cases: Iterable[Case]) -> RegionFigures:
    """The error and the coverage over every pixel."""
    return _region([(case.error, case.pair.patient) for case in cases])


def _region(errors: _Errors) -> RegionFigures:
    cases, patients = zip(*errors, strict=True)
    return RegionFigures(error_summary(cases, patients), coverage(cases, patients))
