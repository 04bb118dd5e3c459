"""Ratings as arrays, whose last axis is the case, and the interval of any statistic of them."""

import math
from collections.abc import Callable

import numpy as np

from maculamap.arrays import Array
from maculamap.stats.bootstrap import Statistic, bootstrap_counts
from maculamap.stats.figures import MIN_PATIENTS, ValueWithInterval
from maculamap.studies.ratings import Rating, Ratings
from maculamap.studies.results import Confusion

UNGRADABLE, UNANSWERED, NOT_ASSIGNED = -1, -2, -3


def code(score: int | None) -> int:
    return UNGRADABLE if score is None else score


class ScoreGrid:
    def __init__(self, ratings: Ratings) -> None:
        self.graders = list(dict.fromkeys(rating.grader for rating in ratings.rows))
        self.arms, self.cases = ratings.arms, sorted(ratings.cases)
        self.grader_at, self.arm_at, self.case_at = (
            {name: index for index, name in enumerate(names)}
            for names in (self.graders, self.arms, self.cases)
        )
        patients = [ratings.cases[case].patient for case in self.cases]
        self.patients = np.unique(patients, return_inverse=True)[1]
        self._rows = ratings.rows
        self._index = (
            np.array([self.grader_at[rating.grader] for rating in ratings.rows]),
            np.array([rating.showing - 1 for rating in ratings.rows]),
            np.array([self.arm_at[rating.arm] for rating in ratings.rows]),
            np.array([self.case_at[rating.case] for rating in ratings.rows]),
        )

    def of(self, value: Callable[[Rating], int]) -> Array:
        """A value for each grader, showing, arm and case."""
        values = np.full((len(self.graders), 2, len(self.arms), len(self.cases)), NOT_ASSIGNED)
        values[self._index] = [value(rating) for rating in self._rows]
        return values

    def scores(self, question: int) -> Array:
        """The index of each answer to a question, or one of the negative codes."""

        def score(rating: Rating) -> int:
            if not rating.is_answered:
                return UNANSWERED
            if question == 0:
                return code(rating.score)
            return code(rating.further[question - 1] if question <= len(rating.further) else None)

        return self.of(score)

    def figure(
        self,
        statistic: Statistic,
        categories: Array,
        size: int,
        chosen: Array,
        pseudo_count: float | None = None,
    ) -> ValueWithInterval:
        """A statistic of the `chosen` values. It has no interval with under five patients."""
        patients = np.broadcast_to(self.patients, chosen.shape)[chosen]
        categories = np.broadcast_to(categories, chosen.shape)[chosen].astype(int)
        result = bootstrap_counts(statistic, categories, size, patients, pseudo_count)
        if result is None:
            return ValueWithInterval(math.nan)
        has_enough = np.count_nonzero(np.bincount(patients)) >= MIN_PATIENTS
        return result if has_enough else ValueWithInterval(result.value)


def confusion(rows: Array, columns: Array, shape: tuple[int, int]) -> Confusion:
    """Count pairs of answers. Ungradable, being −1, falls in the last row or column."""
    rows, columns = np.broadcast_arrays(rows, columns)
    answered, counts = (rows >= UNGRADABLE) & (columns >= UNGRADABLE), np.zeros(shape, int)
    np.add.at(counts, (rows[answered], columns[answered]), 1)
    table: Confusion = counts.tolist()
    return table
