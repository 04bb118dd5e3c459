"""Which pairs each fit learns from, and which it is scored on."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace
from typing import TypeVar

import numpy as np

from maculamap.arrays import Array
from maculamap.datasets.bscans import ScannedEye
from maculamap.datasets.splits import patient_folds
from maculamap.errors import DatasetError

Item = TypeVar("Item")

NEVER_HELD_OUT = -1
MAX_HELD_OUT = 1000
"""This many photos measure a model well. A larger dataset gets one fit, not one for each fold."""


@dataclass(frozen=True)
class Split:
    """The folds of a dataset, and the fits that leave them out."""

    folds: Array
    """Each pair's fold. One fold's intervals are calibrated on the others'."""
    fits: tuple[tuple[int, ...], ...]
    """The folds that each fit leaves out."""
    scan_folds: Sequence[int] = ()
    """The fold of each eye with B-scans."""

    @property
    def is_cross_validation(self) -> bool:
        return len(self.fits) > 1

    @property
    def held_out(self) -> Array:
        return np.flatnonzero(self.folds != NEVER_HELD_OUT)

    @property
    def fit_of_pair(self) -> Array:
        """The fit that leaves each pair out."""
        return self.folds if self.is_cross_validation else np.minimum(self.folds, 0)

    def with_scans(self, scans: Sequence[ScannedEye], seed: int) -> "Split":
        """The split with these eyes too. Each fold gets its share of each series' oedema."""
        if not scans:
            return self
        patients, folds = [one.patient for one in scans], max(map(max, self.fits)) + 1
        swollen = {one.patient for one in scans if one.has_oedema}
        strata = [f"{one.patient in swollen} {one.series}" for one in scans]
        scan_folds = patient_folds(
            patients, folds if self.is_cross_validation else 5 * folds, seed, strata
        )
        return replace(self, scan_folds=scan_folds.tolist())


def evenly(items: Sequence[Item], at_most: int) -> Sequence[Item]:
    """No more than this many of the items, at even steps."""
    return items[:: -(-len(items) // at_most) or 1]


def plan_split(
    patients: Sequence[str],
    folds: int,
    seed: int,
    *,
    cross_validate: bool,
    already_learned: Collection[str] = (),
) -> Split:
    """A split by patient. None who is `already_learned`, by a model to fine-tune, is held out."""
    names = np.array(patients)
    is_new = ~np.isin(names, list(already_learned))
    new_patients = len(set(names[is_new]))
    if already_learned and new_patients < folds:
        raise DatasetError(
            f"Measuring a fine-tuned model needs {folds} patients whom the model to start from has "
            f"not learned from, and this dataset has {new_patients}; train without --from instead."
        )
    fold_of = np.full(len(names), NEVER_HELD_OUT)
    fold_of[is_new] = patient_folds(names[is_new].tolist(), folds, seed)
    if cross_validate and is_new.sum() <= MAX_HELD_OUT:
        return Split(fold_of, tuple((fold,) for fold in range(folds)))

    first_fold, photos = np.unique(names[fold_of == 0], return_counts=True)
    if len(first_fold) < 2:
        raise DatasetError(
            f"Holding out one patient in {folds} needs more than {folds} patients, "
            f"and this dataset has {new_patients}."
        )
    order = np.random.default_rng(seed).permutation(len(first_fold))
    count = max(2, int(np.searchsorted(photos[order].cumsum(), MAX_HELD_OUT, side="right")))
    is_held_out = np.isin(names, first_fold[order[:count]])
    halves = np.full(len(names), NEVER_HELD_OUT)
    halves[is_held_out] = patient_folds(names[is_held_out].tolist(), 2, seed)
    return Split(halves, ((0, 1),))
