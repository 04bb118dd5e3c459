"""Compare recipes that were scored on the same patients, each with the first."""

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

import msgspec
import numpy as np

from maculamap.arrays import Array
from maculamap.evaluation.cases import Case
from maculamap.evaluation.pictures import (
    AVERAGE_EYE,
    MEAN_PICTURE,
    PICTURE_COLUMNS,
    PICTURE_NOTE,
    Constant,
    PictureFigures,
    PictureMetrics,
    likenesses,
    picture_cells,
    picture_figures,
)
from maculamap.evaluation.tables import table
from maculamap.stats.bootstrap import mean_difference, mean_with_interval
from maculamap.stats.figures import ErrorSummary, ValueWithInterval
from maculamap.stats.oct_error import CaseError, error_summary


class Measures(NamedTuple):
    """What was measured of one recipe, for each held-out photo."""

    patients: list[str]
    errors: list[CaseError]
    likenesses: Array

    @property
    def errors_um(self) -> Array:
        return np.array([error.model_um for error in self.errors])


class RecipeFigures(msgspec.Struct, frozen=True):
    photos: int
    patients: int
    error: ErrorSummary
    error_um: ValueWithInterval
    pictures: PictureFigures
    error_less_first_um: ValueWithInterval | None
    pictures_less_first: PictureMetrics | None
    """Paired by patient. None for the first recipe itself."""


class RecipeComparison(msgspec.Struct, frozen=True):
    folds: int
    fits: int
    notes: tuple[str, ...]
    rows: dict[str, RecipeFigures]
    recipes: dict[str, dict[str, Any]]


def measure(cases: Sequence[Case], constants: Sequence[Constant]) -> Measures:
    rows = [(likenesses(case, own), case.error) for case, own in zip(cases, constants, strict=True)]
    scores, errors = zip(*rows, strict=True)
    return Measures([case.pair.patient for case in cases], list(errors), np.array(scores))


def compared(measures: Mapping[str, Measures]) -> dict[str, RecipeFigures]:
    first = next(iter(measures.values()))
    return {name: _row(own, first) for name, own in measures.items()}


def comparison_report(comparison: RecipeComparison) -> str:
    rows = comparison.rows
    (first_name, first), *others = rows.items()
    held_out = (
        f"Each of {comparison.folds} folds was held out in turn"
        if comparison.fits > 1
        else f"One of {comparison.folds} folds was held out"
    )
    baseline = f"{first.error.average_eye_um:.1f}", "0"
    figures = [
        ("Recipe", *PICTURE_COLUMNS, "Error, µm", "Below the average eye's, %"),
        (MEAN_PICTURE, *picture_cells(first.pictures.constant), "", ""),
        (AVERAGE_EYE, *picture_cells(first.pictures.average_eye), *baseline),
        *(
            (
                name,
                *picture_cells(row.pictures.model),
                f"{row.error_um:.1f}",
                f"{row.error.gain_percent:.1f}",
            )
            for name, row in rows.items()
        ),
    ]
    differences = [
        (
            name,
            *picture_cells(row.pictures_less_first, "+"),
            f"{row.error_less_first_um:+.1f}",
        )
        for name, row in others
        if row.pictures_less_first and row.error_less_first_um
    ]
    parts = [
        *comparison.notes,
        f"{held_out}: {first.photos} photos of {first.patients} patients. Brackets hold 95% "
        "bootstrap intervals over patients, which leave out what another seed would change. "
        f"{PICTURE_NOTE}",
        table(figures),
    ]
    if differences:
        parts.append(table([(f"Less {first_name}", *PICTURE_COLUMNS, "Error, µm"), *differences]))
    return "\n\n".join(parts) + "\n"


def _row(own: Measures, first: Measures) -> RecipeFigures:
    def less_first(values: Array, first_values: Array) -> ValueWithInterval:
        return mean_difference(values, own.patients, first_values, first.patients)

    is_first = own is first
    return RecipeFigures(
        photos=len(own.patients),
        patients=len(set(own.patients)),
        error=error_summary(own.errors, own.patients),
        error_um=mean_with_interval(own.errors_um, own.patients),
        pictures=picture_figures(own.likenesses, own.patients),
        error_less_first_um=None if is_first else less_first(own.errors_um, first.errors_um),
        pictures_less_first=None
        if is_first
        else PictureMetrics(*map(less_first, own.likenesses[:, 0].T, first.likenesses[:, 0].T)),
    )
