"""Score estimates against OCT. Cases stream through, and only a few numbers of each are kept."""

from collections.abc import Iterable, Sequence
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from maculamap.arrays import Array
from maculamap.bundles.figures import (
    THICK_UM,
    THICKENED_CENTRE_UM,
    Coverage,
    ErrorSummary,
    RegionFigures,
    ThicknessFigures,
    ValueWithInterval,
)
from maculamap.estimate.maps import Maps
from maculamap.estimate.readings import GRID, region_means, region_name
from maculamap.evaluation.cases import CENTRED_GRID, Case
from maculamap.evaluation.detection import Ranks
from maculamap.geometry.laterality import Eye
from maculamap.stats.bootstrap import MIN_PATIENTS, bootstrap, defined
from maculamap.thickness.etdrs import Sector


class _Tally(NamedTuple):
    """Sums over the pixels of one case, or over its one value for a sector."""

    patient: str
    values: int
    error_um: float
    average_eye_error_um: float
    covered: int
    width_um: float


def score(cases: Iterable[Case]) -> ThicknessFigures:
    pixels, thick, thickened, missed = [], [], [], 0
    sectors: dict[str, list[_Tally]] = {region_name(r, Eye.OD): [] for r in (*Sector, GRID)}
    thick_ranks, thin_ranks = Ranks(thick=True), Ranks(thick=False)
    for case in cases:
        patient, maps = case.pair.patient, case.maps()
        layers = _layers(case, maps)
        pixels.append(_tally(patient, layers))
        thick.append(_tally(patient, layers[:, layers[0] > THICK_UM]))
        thick_ranks.add(patient, *layers)
        thin_ranks.add(patient, *layers)
        averages = region_means(case.eyes.average_um, CENTRED_GRID)
        for region, (reading, truth_um) in case.regions(maps).items():
            means = truth_um, reading.value_um, reading.low_um, reading.high_um, averages[region]
            tally = _tally(patient, np.array(means)[:, None])
            sectors[region_name(region, case.eye)].append(tally)
            if region == Sector.CENTRE and truth_um > THICKENED_CENTRE_UM:
                thickened.append(tally)
                missed += reading.value_um <= THICKENED_CENTRE_UM
    by_width = sorted(pixels, key=lambda tally: tally.width_um / tally.values)
    thirds = [len(pixels) * third // 3 for third in range(4)]
    return ThicknessFigures(
        photos=len(pixels),
        patients=len({tally.patient for tally in pixels}),
        error=_error(pixels),
        coverage=_coverage(pixels),
        coverage_where_thick=_coverage(thick) if any(tally.values for tally in thick) else None,
        thick=thick_ranks.detection(),
        thin=thin_ranks.detection(),
        sectors={name: _region(tallies) for name, tallies in sectors.items() if tallies},
        by_width=tuple(_region(by_width[a:b]) for a, b in pairwise(thirds) if b > a),
        thickened_maculae=len(thickened),
        thickened_maculae_missed=missed,
        thickened_maculae_covered=sum(tally.covered for tally in thickened),
    )


def map_figures(cases: Iterable[Case]) -> RegionFigures:
    return _region([_tally(case.pair.patient, _layers(case, case.maps())) for case in cases])


def mean_error(errors_um: Array, patients: Sequence[str]) -> ErrorSummary:
    """From the model's and the average eye's error in each case."""
    model_um, average_eye_um = errors_um.mean(axis=0).tolist()
    gain = gain_percent(errors_um, patients)
    return ErrorSummary(model_um, average_eye_um, gain, len(set(patients)) >= MIN_PATIENTS)


def gain_percent(errors: Array, patients: Sequence[str]) -> ValueWithInterval:
    """How much lower the first column of errors is than the second."""
    return defined(bootstrap(lambda sums: 100 * (1 - sums[:, 0] / sums[:, 1]), errors, patients))


def _layers(case: Case, maps: Maps) -> Array:
    said = maps.thickness_um, maps.low_um, maps.high_um, maps.average_eye_um
    return np.stack([case.pair.truth_um, *said])[:, case.scored]


def _tally(patient: str, layers: Array) -> _Tally:
    truth, estimate, low, high, average_eye = layers
    return _Tally(
        patient,
        values=truth.size,
        error_um=float(np.abs(estimate - truth).sum()),
        average_eye_error_um=float(np.abs(average_eye - truth).sum()),
        covered=int(np.count_nonzero((low <= truth) & (truth <= high))),
        width_um=float((high - low).sum()),
    )


def _region(tallies: Sequence[_Tally]) -> RegionFigures:
    return RegionFigures(_error(tallies), _coverage(tallies))


def _error(tallies: Sequence[_Tally]) -> ErrorSummary:
    errors = np.array([(t.error_um / t.values, t.average_eye_error_um / t.values) for t in tallies])
    return mean_error(errors, [tally.patient for tally in tallies])


def _coverage(tallies: Sequence[_Tally]) -> Coverage:
    totals = np.array([(t.covered, t.values, t.width_um) for t in tallies])
    percent = defined(
        bootstrap(lambda s: 100 * s[:, 0] / s[:, 1], totals, [t.patient for t in tallies])
    )
    return Coverage(percent, float(totals[:, 2].sum() / totals[:, 1].sum()))
