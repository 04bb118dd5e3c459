"""From scores to results."""

from collections.abc import Sequence
from itertools import combinations

import msgspec
import numpy as np

from maculamap.arrays import Array
from maculamap.stats.bootstrap import Statistic, bootstrap_patients
from maculamap.studies.design import SCORES
from maculamap.studies.ratings import Ratings
from maculamap.studies.results import (
    Agreement,
    Consensus,
    Difference,
    GraderResult,
    Interval,
    Moments,
    Results,
    Summary,
)

LEVELS = len(SCORES)
DISAGREEMENT = np.subtract.outer(SCORES, SCORES) ** 2
MIN_PATIENTS = 5
UNGRADABLE, UNANSWERED, NOT_ASSIGNED = -1, -2, -3


def weighted_kappa(tables: Array) -> Array:
    """Cohen's kappa with quadratic weights, of 4 by 4 tables of counts along the last two axes."""
    totals = tables.sum(axis=(-2, -1), keepdims=True)
    by_chance = tables.sum(axis=-1, keepdims=True) * tables.sum(axis=-2, keepdims=True) / totals
    observed, expected = ((DISAGREEMENT * t).sum(axis=(-2, -1)) for t in (tables, by_chance))
    kappa: Array = 1 - observed / expected
    return kappa


def analyse(ratings: Ratings) -> Results:
    graders = list(dict.fromkeys(rating.grader for rating in ratings.rows))
    patient_of = {rating.case: rating.patient for rating in ratings.rows}
    cases = sorted(patient_of)
    grader_at, case_at, arm_at = (
        {n: i for i, n in enumerate(s)} for s in (graders, cases, ratings.arms)
    )
    scores = np.full((len(graders), 2, len(arm_at), len(cases)), NOT_ASSIGNED)
    for r in ratings.rows:
        value = r.score if r.score is not None else UNGRADABLE if r.is_answered else UNANSWERED
        scores[grader_at[r.grader], r.showing - 1, arm_at[r.arm], case_at[r.case]] = value
    verdicts = np.full(scores.shape[2:], UNANSWERED)
    for (case, arm), score in ratings.adjudicated.items():
        verdicts[arm_at[arm], case_at[case]] = UNGRADABLE if score is None else score

    by = _ByPatient([patient_of[case] for case in cases])
    first = dict(zip(graders, scores[:, 0], strict=True))
    everyone: list[tuple[str | None, Array]] = [(None, scores[:, 0]), *first.items()]
    return Results(
        title=ratings.title,
        notes=list(ratings.notes),
        cases=len(cases),
        patients=by.patients,
        graders={g: _grader(own, ratings.arms, by) for g, own in zip(graders, scores, strict=True)},
        agreement=[_agreement([a, b], first[a], first[b], by) for a, b in combinations(graders, 2)],
        repeatability=[
            _agreement([grader], own[0], own[1], by)
            for grader, own in zip(graders, scores, strict=True)
            if (own[1] != NOT_ASSIGNED).any()
        ],
        differences=[
            _difference([a, b], grader, own[..., arm_at[a], :], own[..., arm_at[b], :], by)
            for a, b in combinations(ratings.arms, 2)
            for grader, own in everyone
        ],
        consensus=_consensus(scores[:, 0], verdicts, ratings.arms, by)
        if len(graders) > 1
        else None,
    )


class _ByPatient:
    """Works on arrays whose last axis is the case."""

    def __init__(self, patient_of_case: Sequence[str]) -> None:
        names, self._index = np.unique(patient_of_case, return_inverse=True)
        self.patients = len(names)

    def counts(self, kinds: Array, chosen: Array, size: int) -> Array:
        """(patients, size): how many of the chosen values are of each kind."""
        patients = np.broadcast_to(self._index, kinds.shape)[chosen]
        counts = np.bincount(patients * size + kinds[chosen], minlength=self.patients * size)
        return counts.reshape(self.patients, size)


def _with_interval(statistic: Statistic, counts: Array) -> tuple[float | None, Interval]:
    figure = bootstrap_patients(statistic, counts)
    if figure is None:
        return None, None
    # Resampling a handful of patients, or scores that never vary, would feign certainty.
    says_something = counts.any(axis=1).sum() >= MIN_PATIENTS and figure.low < figure.high
    return figure.value, (figure.low, figure.high) if says_something else None


def _mean_of(values: Sequence[int]) -> Statistic:
    return lambda sums: sums @ np.array(values) / sums.sum(axis=1)


def _moments(scores: Array) -> Moments:
    n = len(scores)
    return Moments(
        n, float(scores.mean()) if n else None, float(scores.std(ddof=1)) if n > 1 else None
    )


def _summary(scores: Array, by: _ByPatient) -> Summary:
    given, counts = scores[scores >= 0], by.counts(scores, scores >= 0, LEVELS)
    return Summary(
        **msgspec.structs.asdict(_moments(given)),
        mean_interval=_with_interval(_mean_of(SCORES), counts)[1],
        counts=counts.sum(axis=0).tolist(),
        positive_percent=100 * int((given > 0).sum()) / len(given) if len(given) else None,
        positives=_moments(given[given > 0]),
        ungradable=int((scores == UNGRADABLE).sum()),
    )


def _grader(scores: Array, arms: Sequence[str], by: _ByPatient) -> GraderResult:
    return GraderResult(
        **msgspec.structs.asdict(_summary(scores[0], by)),
        assigned=int((scores != NOT_ASSIGNED).sum()),
        answered=int((scores >= UNGRADABLE).sum()),
        finished=not (scores == UNANSWERED).any(),
        arms={arm: _summary(own, by) for arm, own in zip(arms, scores[0], strict=True)},
    )


def _agreement(graders: list[str], first: Array, second: Array, by: _ByPatient) -> Agreement:
    counts = by.counts(first * LEVELS + second, (first >= 0) & (second >= 0), LEVELS**2)
    raw = _with_interval(_mean_of(np.eye(LEVELS, dtype=int).ravel().tolist()), counts)
    kappa = _with_interval(lambda sums: weighted_kappa(sums.reshape(-1, LEVELS, LEVELS)), counts)
    return Agreement(graders, int(counts.sum()), *raw, *kappa)


def _difference(
    arms: list[str], grader: str | None, first: Array, second: Array, by: _ByPatient
) -> Difference:
    steps = range(1 - LEVELS, LEVELS)
    counts = by.counts(first - second - steps[0], (first >= 0) & (second >= 0), len(steps))
    return Difference(arms, grader, int(counts.sum()), *_with_interval(_mean_of(steps), counts))


def _consensus(first: Array, verdicts: Array, arms: Sequence[str], by: _ByPatient) -> Consensus:
    highest = first.max(axis=0)
    differ = ((first != highest) & (first >= UNGRADABLE)).any(axis=0)
    agreed = np.where(differ | (first == UNANSWERED).any(axis=0), UNANSWERED, highest)
    is_adjudicated = verdicts >= UNGRADABLE
    final = np.where(is_adjudicated, verdicts, agreed)
    summaries = {arm: _summary(own, by) for arm, own in zip(arms, final, strict=True)}
    return Consensus(int(differ.sum()), int((differ & is_adjudicated).sum()), summaries)
