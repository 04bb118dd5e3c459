"""Compare candidates by their errors on patients whom they did not learn from."""

from collections.abc import Sequence

import numpy as np

from maculamap.arrays import Array

MIN_PATIENTS = 10
"""With fewer to learn from, no choice can be tested, and only the device's offset is learned."""
CLEAR_STANDARD_ERRORS = 2.0


def is_lower(errors: Array, others: Array, patients: Sequence[str], by: float) -> bool:
    """Whether the cases' errors are lower than the others by this many standard errors."""
    _, patient_of_case = np.unique(patients, return_inverse=True)
    gains = np.bincount(patient_of_case, others - errors) / np.bincount(patient_of_case)
    return bool(gains.mean() > by * gains.std(ddof=1) / np.sqrt(len(gains)))


def is_clearly_lower(errors: Array, others: Array, patients: Sequence[str]) -> bool:
    return is_lower(errors, others, patients, CLEAR_STANDARD_ERRORS)


def simplest_good(errors: Array, patients: Sequence[str]) -> int:
    """The first candidate within a standard error of the best, if that clearly beats the first.

    `errors` has a row for each candidate, from no change to the most, and a column for each case.
    """
    best = errors[errors.mean(axis=1).argmin()]
    if not is_clearly_lower(best, errors[0], patients):
        return 0
    return next(index for index, own in enumerate(errors) if not is_lower(best, own, patients, 1))
