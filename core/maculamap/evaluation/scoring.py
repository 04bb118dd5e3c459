"""Score estimates against OCT. Cases stream through, and only a few numbers of each are kept."""

from collections.abc import Iterable
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from maculamap.arrays import Array
from maculamap.bundles.figures import THICK_UM, THICKENED_CENTRE_UM, ThicknessFigures
from maculamap.errors import DatasetError
from maculamap.estimate.readings import GRID, region_name
from maculamap.evaluation.cases import Case, RegionValues
from maculamap.evaluation.detection import Ranks, rank_counts
from maculamap.geometry.laterality import Eye
from maculamap.stats.figures import RegionFigures
from maculamap.stats.oct_error import CaseError, case_error, coverage, error_summary
from maculamap.stats.skill import PairedValues, skill_of
from maculamap.thickness.etdrs import Sector

STEP_PX = 8
"""For `Skill`, a map is sampled this far apart, which keeps a large dataset's in memory."""

_Errors = list[tuple[CaseError, str]]
"""The error of each case, with its patient."""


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
