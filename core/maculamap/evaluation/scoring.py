"""Score estimates against OCT."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise

import numpy as np

from maculamap.arrays import Array
from maculamap.bundles.figures import (
    THICK_UM,
    THICKENED_CENTRE_UM,
    THIN_UM,
    Coverage,
    Detection,
    Error,
    Figure,
    RegionFigures,
    ThicknessFigures,
)
from maculamap.bundles.manifest import Calibration
from maculamap.datasets.pairs import Pair
from maculamap.errors import DatasetError
from maculamap.estimate.maps import Eyes, Maps, compose_maps, right_eye_chance
from maculamap.estimate.readings import (
    GRID,
    Reading,
    calibrated_readings,
    region_means,
    region_name,
)
from maculamap.evaluation.bootstrap import Statistic, bootstrap
from maculamap.macula.anatomy import FIELD_MM
from maculamap.photos.details import Eye
from maculamap.thickness.colours import MAX_THICKNESS_UM
from maculamap.thickness.etdrs import EtdrsGrid, Sector

CENTRED_GRID = EtdrsGrid(FIELD_MM)
RANK_BINS = int(MAX_THICKNESS_UM) + 1


@dataclass(frozen=True)
class Case:
    """A pair, and what a model that never saw its patient made of it."""

    pair: Pair
    output: Array
    eyes: Eyes
    calibration: Calibration

    @cached_property
    def maps(self) -> Maps:
        return compose_maps(self.output, self.eyes, self.calibration, self.pair.crop.inside, None)

    @cached_property
    def readings(self) -> dict[str, Reading]:
        return calibrated_readings(self.maps, CENTRED_GRID, self.calibration.rings)

    @cached_property
    def truths_um(self) -> dict[str, float]:
        return region_means(self.pair.truth_um, CENTRED_GRID)

    @property
    def eye(self) -> Eye:
        return Eye.OD if right_eye_chance(self.output) >= 0.5 else Eye.OS


@dataclass(frozen=True)
class _Values:
    """The pixels of one case, or its one value for a sector."""

    patient: str
    truth: Array
    estimate: Array
    low: Array
    high: Array
    average_eye: Array

    @property
    def covered(self) -> Array:
        return (self.low <= self.truth) & (self.truth <= self.high)


def score(cases: Sequence[Case]) -> ThicknessFigures:
    pixels = [_pixels(case, case.pair.crop.inside) for case in cases]
    thick = [
        _pixels(case, case.pair.crop.inside & (case.pair.truth_um > THICK_UM)) for case in cases
    ]
    by_width = sorted(pixels, key=lambda v: float(np.mean(v.high - v.low)))
    thirds = [len(cases) * third // 3 for third in range(4)]
    sectors = _sectors(cases)
    thickened = [v for v in sectors.get(Sector.CENTRE, []) if v.truth[0] > THICKENED_CENTRE_UM]
    return ThicknessFigures(
        photos=len(cases),
        patients=len({case.pair.patient for case in cases}),
        error=_error(pixels),
        coverage=_coverage(pixels),
        coverage_where_thick=_coverage(thick) if any(v.truth.size for v in thick) else None,
        thick=_detection(pixels, thick=True),
        thin=_detection(pixels, thick=False),
        sectors={name: _region(v) for name, v in sectors.items()},
        by_width=tuple(_region(by_width[a:b]) for a, b in pairwise(thirds) if b > a),
        thickened_maculae=len(thickened),
        thickened_maculae_missed=sum(bool(v.estimate[0] <= THICKENED_CENTRE_UM) for v in thickened),
        thickened_maculae_covered=sum(bool(v.covered[0]) for v in thickened),
    )


def map_figures(cases: Sequence[Case]) -> RegionFigures:
    return _region([_pixels(case, case.pair.crop.inside) for case in cases])


def area_under_curve(positives: Array, negatives: Array) -> Array:
    """From counts in bins of rising score, along the last axis. A tie counts half."""
    below = np.cumsum(negatives, axis=-1) - negatives / 2
    area: Array = (positives * below).sum(-1) / (positives.sum(-1) * negatives.sum(-1))
    return area


def _figure(statistic: Statistic, totals: Array, patients: Sequence[str]) -> Figure:
    figure = bootstrap(statistic, totals, patients)
    if figure is None:
        raise DatasetError("These maps equal the average eye, so no error can be compared with it.")
    return figure


def _pixels(case: Case, chosen: Array) -> _Values:
    maps = case.maps
    layers = case.pair.truth_um, maps.thickness_um, maps.low_um, maps.high_um, maps.average_eye_um
    return _Values(case.pair.patient, *(layer[chosen] for layer in layers))


def _sectors(cases: Sequence[Case]) -> dict[str, list[_Values]]:
    sectors: dict[str, list[_Values]] = {region_name(r, Eye.OD): [] for r in (*Sector, GRID)}
    for case in cases:
        averages = region_means(case.eyes.average_um, CENTRED_GRID)
        for region, reading in case.readings.items():
            said = reading.value_um, reading.low_um, reading.high_um
            values = np.array([case.truths_um[region], *said, averages[region]])[:, None]
            sectors[region_name(region, case.eye)].append(_Values(case.pair.patient, *values))
    return {name: values for name, values in sectors.items() if values}


def _region(cases: Sequence[_Values]) -> RegionFigures:
    return RegionFigures(_error(cases), _coverage(cases))


def _error(cases: Sequence[_Values]) -> Error:
    errors = np.array(
        [[np.abs(guess - v.truth).mean() for guess in (v.estimate, v.average_eye)] for v in cases]
    )
    gain = _figure(lambda s: 100 * (1 - s[:, 0] / s[:, 1]), errors, [v.patient for v in cases])
    return Error(float(errors[:, 0].mean()), float(errors[:, 1].mean()), gain)


def _coverage(cases: Sequence[_Values]) -> Coverage:
    totals = np.array([[v.covered.sum(), v.truth.size, (v.high - v.low).sum()] for v in cases])
    percent = _figure(lambda s: 100 * s[:, 0] / s[:, 1], totals, [v.patient for v in cases])
    return Coverage(percent, float(totals[:, 2].sum() / totals[:, 1].sum()))


def _detection(cases: Sequence[_Values], *, thick: bool) -> Detection | None:
    def histograms(v: _Values) -> Array:
        wanted = v.truth > THICK_UM if thick else v.truth < THIN_UM
        scores = (v.estimate, v.high if thick else v.low, v.average_eye)
        ranks = [np.rint(s if thick else MAX_THICKNESS_UM - s).astype(int) for s in scores]
        counts = [
            np.bincount(r[kind], minlength=RANK_BINS) for r in ranks for kind in (wanted, ~wanted)
        ]
        return np.concatenate(counts)

    def areas(sums: Array) -> Array:
        counts = sums.reshape(len(sums), 3, 2, RANK_BINS)
        return area_under_curve(counts[:, :, 0], counts[:, :, 1])

    totals, patients = np.array([histograms(v) for v in cases]), [v.patient for v in cases]
    if not totals.reshape(-1, 2, RANK_BINS).any(axis=(0, 2)).all():
        return None
    by_map, by_bound, by_average_eye = areas(totals.sum(axis=0, keepdims=True))[0].tolist()
    return Detection(
        by_map,
        by_bound,
        by_average_eye,
        map_gain=_figure(lambda sums: areas(sums) @ [1, 0, -1], totals, patients),
        bound_gain=_figure(lambda sums: areas(sums) @ [0, 1, -1], totals, patients),
    )
