"""Splits that keep each patient on one side."""

from collections.abc import Sequence

import numpy as np

from maculamap.arrays import Array
from maculamap.errors import DatasetError


def patient_folds(
    patients: Sequence[str], folds: int, seed: int, strata: Sequence[str] | None = None
) -> Array:
    """The fold, from 0, of each case. Folds differ by at most one in their number of patients.

    With `strata`, each fold also gets its share of every stratum, by a patient's first case.
    """
    names, first_case, patient_of_case = np.unique(patients, True, True)
    if len(names) < folds:
        raise DatasetError(
            f"Splitting into {folds} folds needs at least {folds} patients, "
            f"and this dataset has {len(names)}."
        )
    places = np.random.default_rng(seed).permutation(len(names))
    if strata is not None:
        places = np.lexsort((places, np.asarray(strata)[first_case])).argsort()
    return places[patient_of_case] % folds
