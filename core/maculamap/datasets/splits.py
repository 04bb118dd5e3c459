"""Splits that keep each patient on one side."""

from collections.abc import Sequence

import numpy as np

from maculamap.arrays import Array
from maculamap.errors import DatasetError


def patient_folds(patients: Sequence[str], folds: int, seed: int) -> Array:
    """The fold, from 0, of each case. Folds differ by at most one in their number of patients."""
    names, patient_of_case = np.unique(patients, return_inverse=True)
    if len(names) < folds:
        raise DatasetError(
            f"Splitting into {folds} folds needs at least {folds} patients, "
            f"and this dataset has {len(names)}."
        )
    fold_of_patient = np.random.default_rng(seed).permutation(len(names)) % folds
    return fold_of_patient[patient_of_case]
