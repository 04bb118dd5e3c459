"""Score estimates against OCT. Cases stream through, and only a few numbers of each are kept."""

from collections.abc import Iterable
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from maculamap.arrays import Array
from maculamap.bundles.figures import THICK_UM, THICKENED_CENTRE_UM, THIN_UM, ThicknessFigures
from maculamap.errors import DatasetError
from maculamap.estimate.readings import GRID, region_name
from maculamap.evaluation.cases import Case, RegionValues
from maculamap.geometry.laterality import Eye
from maculamap.stats.auc import binned_auc
from maculamap.stats.bootstrap import MAX_BLOCKS, are_enough, bootstrap, defined
from maculamap.stats.figures import PixelAuc, RegionFigures
from maculamap.stats.oct_error import (
    CaseError,
    PairedValues,
    case_error,
    coverage,
    error_summary,
    skill_of,
)
from maculamap.thickness.colours import MAX_THICKNESS_UM
from maculamap.thickness.etdrs import Sector

RANK_BINS = int(MAX_THICKNESS_UM) + 1

STEP_PX = 8
"""For `Skill`, a map is sampled this far apart, which keeps a large dataset's in memory."""

_Errors = list[tuple[CaseError, str]]
"""The error of each case, with its patient."""


def rank_counts(layers: Array, *, thick: bool) -> Array:
    """Histograms of a case's map, its interval's end and the average eye, by what the OCT shows."""
    truth, estimate, low, high, average = layers
    wanted = truth > THICK_UM if thick else truth < THIN_UM
    scores = np.stack([estimate, high if thick else low, average])
    ranks = np.rint(scores if thick else MAX_THICKNESS_UM - scores).astype(np.int16)
    ranks = ranks.clip(0, RANK_BINS - 1) + np.int16(RANK_BINS) * ~wanted
    return np.stack([np.bincount(row, minlength=2 * RANK_BINS) for row in ranks])


class Ranks:
    """The `rank_counts` of many cases, added up by patient."""

    def __init__(self) -> None:
        self._block_of_patient: dict[str, int] = {}
        self._counts: dict[int, Array] = {}
        self._with_such_pixels: list[str] = []

    def add(self, patient: str, counts: Array) -> None:
        block = self._block_of_patient.setdefault(patient, len(self._block_of_patient) % MAX_BLOCKS)
        self._counts[block] = self._counts.get(block, 0) + counts
        if counts[0, :RANK_BINS].any():
            self._with_such_pixels.append(patient)

    def areas(self) -> PixelAuc | None:
        """The areas under the curve. None where the OCT shows no such retina, or nothing else."""
        counts = np.reshape(list(self._counts.values()), (-1, 3, 2, RANK_BINS))
        if not counts.sum(axis=(0, 1, 3)).all():
            return None
        # Most bins are empty, and resampling them would take most of the time.
        by_map, by_bound, by_average_eye = (
            one[..., one.any(axis=(0, 1))].reshape(len(one), -1) for one in counts.swapaxes(0, 1)
        )
        blocks, split = list(self._block_of_patient)[:MAX_BLOCKS], by_average_eye.shape[1]
        map_gain, bound_gain = (
            defined(
                bootstrap(
                    lambda sums: _area(sums[:, split:]) - _area(sums[:, :split]),
                    np.hstack([by_average_eye, own]),
                    blocks,
                )
            )
            for own in (by_map, by_bound)
        )
        areas = (_area(one.sum(axis=0)[None]).item() for one in (by_map, by_bound, by_average_eye))
        is_enough = are_enough(self._with_such_pixels)
        return PixelAuc(next(areas), next(areas), next(areas), map_gain, bound_gain, is_enough)


def _area(sums: Array) -> Array:
    return binned_auc(*np.split(sums, 2, axis=1))


class CaseScore(NamedTuple):
    """What one case adds to the figures."""

    patient: str
    error: CaseError
    regions: dict[str, RegionValues]
    """By clinical name."""
    thick: CaseError
    """The error where the OCT is over `THICK_UM`."""
    ranks: tuple[Array, Array] | None
    """The `rank_counts` for thick and for thin pixels. None without an OCT map."""
    hatched_px: int
    scored_px: int
    values: PairedValues


def score_case(case: Case) -> CaseScore:
    layers = case.layers
    return CaseScore(
        patient=case.pair.patient,
        error=case.error,
        regions={region_name(region, case.eye): one for region, one in case.regions.items()},
        thick=case_error(*layers[:, (layers[0] > THICK_UM) & bool(case.pair.oct_map)]),
        ranks=(rank_counts(layers, thick=True), rank_counts(layers, thick=False))
        if case.pair.oct_map
        else None,
        hatched_px=int(case.hatched.sum()),
        scored_px=int(case.scored.sum()),
        values=paired_values(case),
    )


def paired_values(case: Case) -> PairedValues:
    """A case's sectors, or its map as that of a right eye, so that knowing the side is no skill."""
    if case.pair.oct_map:
        maps_um = np.where(case.scored, [case.pair.truth_um, case.maps().thickness_um], np.nan)
        as_right_um = maps_um[..., :: 1 if case.eye is Eye.OD else -1]
        both_um = as_right_um[:, STEP_PX // 2 :: STEP_PX, STEP_PX // 2 :: STEP_PX].reshape(2, -1)
    else:
        known = {region_name(r, case.eye): one.layers[:2] for r, one in case.regions.items()}
        both_um = np.transpose([known.get(s.name_in(Eye.OD), (np.nan, np.nan)) for s in Sector])
    return PairedValues(case.pair.patient, case.pair.oct_device, *both_um.astype(np.float32))


def score(cases: Iterable[Case]) -> ThicknessFigures:
    """Every figure of a model card or of `evaluate`."""
    return figures_of(map(score_case, cases))


def figures_of(scores: Iterable[CaseScore]) -> ThicknessFigures:
    pixels, thick, thickened, hatched_px, scored_px, maps = [], [], [], 0, 0, 0
    sectors: dict[str, _Errors] = {region_name(r, Eye.OD): [] for r in (*Sector, GRID)}
    thick_ranks, thin_ranks, paired = Ranks(), Ranks(), []
    for one in (one for one in scores if one.error.values):
        pixels.append((one.error, one.patient))
        paired.append(one.values)
        thick.append((one.thick, one.patient))
        hatched_px, scored_px = hatched_px + one.hatched_px, scored_px + one.scored_px
        if one.ranks:
            maps += 1
            thick_ranks.add(one.patient, one.ranks[0])
            thin_ranks.add(one.patient, one.ranks[1])
        for name, values in one.regions.items():
            sectors[name].append((values.error, one.patient))
            if name == Sector.CENTRE and values.oct_um > THICKENED_CENTRE_UM:
                thickened.append(values)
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
        thickened_maculae_missed=sum(t.reading.value_um <= THICKENED_CENTRE_UM for t in thickened),
        thickened_maculae_covered=round(sum(one.error.covered_share for one in thickened)),
        hatched_percent=100 * hatched_px / scored_px,
        photos_without_map=len(pixels) - maps,
        skill=skill_of(paired),
    )


def map_figures(cases: Iterable[Case]) -> RegionFigures:
    """The error and the coverage over every pixel, or without an OCT map over every sector."""
    return _region([(case.error, case.pair.patient) for case in cases if case.error.values])


def _region(errors: _Errors) -> RegionFigures:
    if not errors:
        raise DatasetError("No sector that the OCT measured can be seen in its photo.")
    cases, patients = zip(*errors, strict=True)
    return RegionFigures(error_summary(cases, patients), coverage(cases, patients))
