"""Compute a study's results from its ratings."""

import math
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from datetime import UTC, datetime
from importlib.metadata import version
from itertools import combinations

import numpy as np
from msgspec.structs import asdict

from maculamap.arrays import Array
from maculamap.stats.agreement import kappa
from maculamap.stats.bootstrap import Statistic, bootstrap_counts, mean_of
from maculamap.stats.figures import MIN_PATIENTS, ValueWithInterval
from maculamap.studies.questions import ALONE, WITH_ESTIMATE, Protocol, Question
from maculamap.studies.ratings import Rating, Ratings
from maculamap.studies.results import (
    Accuracy,
    AccuracyResults,
    Comment,
    Confusion,
    Consensus,
    Difference,
    GraderAgreement,
    GraderResult,
    ModelAccuracy,
    Moments,
    Paired,
    Pooled,
    QuestionResults,
    Results,
    ScoreSummary,
)

UNGRADABLE, UNANSWERED, NOT_ASSIGNED = -1, -2, -3
PSEUDO_COUNT_FOR_A_CHOICE = 0.75
"""Unweighted kappa runs low in a small sample. With the usual count, its interval held only 90%."""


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


def analyse(ratings: Ratings) -> Results:
    grid = ScoreGrid(ratings)
    primary, *further = (_Analysis(grid, question) for question in ratings.questions)
    scores = grid.scores(0)
    first = scores[:, 0]
    consensus, final = primary.consensus(first, ratings) if len(first) > 1 else (None, None)
    is_settled = consensus and consensus.adjudicated == consensus.disagreements
    late_changes = ratings.conduct.late_changes if ratings.conduct else []
    earlier = first.copy()
    for one in late_changes:
        at = grid.grader_at[one.grader], grid.arm_at[one.arm], grid.case_at[one.case]
        earlier[at] = code(one.before)
    return Results(
        **asdict(primary.results(scores)),
        title=ratings.title,
        date=datetime.now(UTC),
        version=version("maculamap"),
        protocol=ratings.protocol,
        notes=list(ratings.notes),
        cases=len(grid.cases),
        patients=len(np.unique(grid.patients)),
        consensus=consensus,
        accuracy=_accuracy(ratings, grid, first, final if is_settled else None)
        if ratings.protocol is Protocol.THICKENING
        else None,
        agreement_by_arm={arm: primary.between(first[:, at]) for arm, at in grid.arm_at.items()}
        if len(grid.arms) > 1
        else {},
        agreement_before_adjudication=primary.between(earlier) if late_changes else [],
        further=[one.results(grid.scores(at)) for at, one in enumerate(further, start=1)],
        comments=sorted(_comments(ratings), key=lambda one: (one.case, one.arm)),
        conduct=ratings.conduct,
    )


def _accuracy(
    ratings: Ratings, grid: ScoreGrid, first: Array, consensus: Array | None
) -> AccuracyResults:
    """Sensitivity and specificity against the OCT.

    `first` has the first answers, shaped (graders, arms, cases), and `consensus` the panel's.
    """
    keys = [ratings.cases[case] for case in grid.cases]
    said = [(key.is_thickened, key.is_thickened_by_model, key.has_signs) for key in keys]
    truth, by_centre, by_signs = np.nan_to_num(np.array(said, float), nan=UNANSWERED).astype(int).T

    def accuracy(answers: Array) -> Accuracy:
        alone, aided = answers[..., 0, :], answers[..., 1, :]
        return Accuracy(
            sensitivity=_paired(grid, alone, aided, truth, 1),
            specificity=_paired(grid, alone, aided, truth, 0),
            confusion={
                arm: confusion(truth, own, (2, 3))
                for arm, own in zip(grid.arms, (alone, aided), strict=True)
            },
        )

    places = grid.of(lambda rating: rating.place)[:, 0]
    return AccuracyResults(
        overall=accuracy(first),
        graders={grader: accuracy(own) for grader, own in zip(grid.graders, first, strict=True)},
        ungradable_as_thickened=accuracy(np.where(first == UNGRADABLE, 1, first)),
        alone_first=accuracy(np.where(places[:, :1] < places[:, 1:], first, UNANSWERED)),
        consensus=None if consensus is None else accuracy(consensus),
        model=_model_accuracy(grid, by_centre, truth),
        model_signs=_model_accuracy(grid, by_signs, truth),
    )


def _paired(grid: ScoreGrid, alone: Array, aided: Array, truth: Array, right: int) -> Paired:
    """Over the eyes whose right answer is this one, where a grader answered both ways."""
    chosen = (alone >= 0) & (aided >= 0) & (truth == right)
    hits = [(answers == right).astype(int) for answers in (alone, aided)]
    before, after = (grid.figure(mean_of((0, 1)), one, 2, chosen) for one in hits)
    difference = grid.figure(mean_of((-1, 0, 1)), hits[1] - hits[0] + 1, 3, chosen)
    return Paired(int(chosen.sum()), before, after, difference)


def _model_accuracy(grid: ScoreGrid, answers: Array, truth: Array) -> ModelAccuracy | None:
    kinds = [(answers >= 0) & (truth == right) for right in (1, 0)]
    thickened, others = (grid.figure(mean_of((0, 1)), answers == truth, 2, one) for one in kinds)
    counts = [int(one.sum()) for one in kinds]
    return ModelAccuracy(counts[0], counts[1], thickened, others) if any(counts) else None


def _comments(ratings: Ratings) -> Iterator[Comment]:
    for r in ratings.rows:
        if r.comment and r.is_answered:
            yield Comment(r.grader, r.case, r.arm, r.score, r.comment)
    for slot, verdict in ratings.verdicts.items():
        if verdict.comment:
            yield Comment(verdict.by or "Adjudicator", *slot, verdict.score, verdict.comment)


def _moments(values: Array) -> Moments:
    n = len(values)
    return Moments(
        n, float(values.mean()) if n else None, float(values.std(ddof=1)) if n > 1 else None
    )


@dataclass(frozen=True)
class _Analysis:
    """The statistics of one question. Only a first showing counts towards its arm."""

    grid: ScoreGrid
    question: Question

    @property
    def levels(self) -> int:
        return len(self.question.options)

    def results(self, scores: Array) -> QuestionResults:
        grid, first = self.grid, scores[:, 0]
        by_grader = dict(zip(grid.graders, scores, strict=True))
        everyone: list[tuple[str | None, Array]] = [(None, first)]
        everyone += zip(grid.graders, first, strict=True)
        compared = grid.arms[::-1] if grid.arms == (ALONE, WITH_ESTIMATE) else grid.arms
        return QuestionResults(
            question=self.question,
            pooled={arm: self._pooled(first[:, at]) for arm, at in grid.arm_at.items()},
            graders={grader: self._grader(own) for grader, own in by_grader.items()},
            agreement=self.between(first),
            repeatability=[
                self._agreement([grader], *own)
                for grader, own in by_grader.items()
                if (own[1] != NOT_ASSIGNED).any()
            ],
            differences=[
                self._difference(list(arms), grader, own)
                for arms in combinations(compared, 2)
                for grader, own in everyone
                if self.question.is_ordered
            ],
        )

    def between(self, first: Array) -> list[GraderAgreement]:
        """The agreement of each two graders."""
        pairs = combinations(self.grid.grader_at.items(), 2)
        return [self._agreement([a, b], first[one], first[other]) for (a, one), (b, other) in pairs]

    def consensus(self, first: Array, ratings: Ratings) -> tuple[Consensus, Array]:
        """The consensus, and its scores by arm and case. An open disagreement has none."""
        grid, highest = self.grid, first.max(axis=0)
        is_disputed = ((first != highest) & (first >= UNGRADABLE)).any(axis=0)
        for case, arm in (*ratings.reopened, *ratings.verdicts):
            is_disputed[grid.arm_at[arm], grid.case_at[case]] = True
        final = np.where(is_disputed | (first == UNANSWERED).any(axis=0), UNANSWERED, highest)
        for (case, arm), verdict in ratings.verdicts.items():
            final[grid.arm_at[arm], grid.case_at[case]] = code(verdict.score)
        counts = int(is_disputed.sum()), len(ratings.verdicts), len(ratings.reopened)
        by_arm = {arm: self._summary(final[at]) for arm, at in grid.arm_at.items()}
        return Consensus(*counts, by_arm), final

    def _summary(self, scores: Array) -> ScoreSummary:
        question, given = self.question, scores[scores >= 0]
        mean, sd, percent, positives = ValueWithInterval(math.nan), None, None, None
        if question.is_ordered:
            sd = _moments(given).sd
            mean = self.grid.figure(mean_of(question.numbers), scores, self.levels, scores >= 0)
        if question.positive_from is not None:
            values = given + question.numbers[0]
            positives = _moments(values[values >= question.positive_from])
            percent = 100 * positives.n / len(given) if len(given) else None
        return ScoreSummary(
            n=len(given),
            mean=mean,
            sd=sd,
            counts=np.bincount(given, minlength=self.levels).tolist(),
            positive_percent=percent,
            positives=positives,
            ungradable=int((scores == UNGRADABLE).sum()),
        )

    def _pooled(self, scores: Array) -> Pooled:
        def share(is_counted: Array) -> ValueWithInterval:
            return self.grid.figure(mean_of((0, 1)), is_counted, 2, scores >= 0)

        least, numbers = self.question.positive_from, self.question.numbers
        return Pooled(
            **asdict(self._summary(scores)),
            shares=[share(scores == level) for level in range(self.levels)],
            positive_share=None if least is None else share(scores >= numbers.index(least)),
        )

    def _grader(self, scores: Array) -> GraderResult:
        return GraderResult(
            **asdict(self._summary(scores[0])),
            assigned=int((scores != NOT_ASSIGNED).sum()),
            answered=int((scores >= UNGRADABLE).sum()),
            finished=not (scores == UNANSWERED).any(),
            arms={arm: self._summary(scores[0, at]) for arm, at in self.grid.arm_at.items()},
        )

    def _agreement(self, graders: list[str], first: Array, second: Array) -> GraderAgreement:
        levels, is_ordered = self.levels, self.question.is_ordered
        both = (first >= 0) & (second >= 0)
        raw = self.grid.figure(mean_of((0, 1)), first == second, 2, both)
        beyond_chance = self.grid.figure(
            lambda sums: kappa(sums.reshape(-1, levels, levels), quadratic=is_ordered),
            *(first * levels + second, levels**2, both),
            pseudo_count=None if is_ordered else PSEUDO_COUNT_FOR_A_CHOICE,
        )
        table = confusion(first, second, (levels + 1, levels + 1))
        return GraderAgreement(graders, int(both.sum()), raw, beyond_chance, table)

    def _difference(self, arms: list[str], grader: str | None, scores: Array) -> Difference:
        first, second = (scores[..., self.grid.arm_at[arm], :] for arm in arms)
        steps, both = range(1 - self.levels, self.levels), (first >= 0) & (second >= 0)
        mean = self.grid.figure(mean_of(steps), first - second - steps[0], len(steps), both)
        return Difference(arms, grader, int(both.sum()), mean)
