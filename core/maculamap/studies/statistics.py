"""Compute a study's results from its ratings."""

from collections.abc import Sequence
from itertools import combinations

import msgspec
import numpy as np

from maculamap.arrays import Array
from maculamap.stats.bootstrap import MIN_PATIENTS, Statistic, bootstrap_counts
from maculamap.stats.kappa import weighted_kappa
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
UNGRADABLE, UNANSWERED, NOT_ASSIGNED = -1, -2, -3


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

    names, patients = np.unique([patient_of[case] for case in cases], return_inverse=True)
    first = dict(zip(graders, scores[:, 0], strict=True))
    everyone: list[tuple[str | None, Array]] = [(None, scores[:, 0]), *first.items()]
    return Results(
        title=ratings.title,
        notes=list(ratings.notes),
        cases=len(cases),
        patients=len(names),
        graders={
            g: _grader(own, ratings.arms, patients) for g, own in zip(graders, scores, strict=True)
        },
        agreement=[
            _agreement([a, b], first[a], first[b], patients) for a, b in combinations(graders, 2)
        ],
        repeatability=[
            _agreement([grader], own[0], own[1], patients)
            for grader, own in zip(graders, scores, strict=True)
            if (own[1] != NOT_ASSIGNED).any()
        ],
        differences=[
            _difference([a, b], grader, own[..., arm_at[a], :], own[..., arm_at[b], :], patients)
            for a, b in combinations(ratings.arms, 2)
            for grader, own in everyone
        ],
        consensus=_consensus(scores[:, 0], verdicts, ratings.arms, patients)
        if len(graders) > 1
        else None,
    )


def _with_interval(
    statistic: Statistic, categories: Array, size: int, chosen: Array, patients: Array
) -> tuple[float | None, Interval]:
    """A statistic of the `chosen` values. Each array's last axis is the case."""
    patients = np.broadcast_to(patients, chosen.shape)[chosen]
    result = bootstrap_counts(statistic, categories[chosen], size, patients)
    if result is None:
        return None, None
    # Resampling a handful of patients, or scores that never vary, would feign certainty.
    is_informative = len(np.unique(patients)) >= MIN_PATIENTS and result.low < result.high
    return result.value, (result.low, result.high) if is_informative else None


def _mean_of(values: Sequence[int]) -> Statistic:
    return lambda sums: sums @ np.array(values) / sums.sum(axis=1)


def _moments(scores: Array) -> Moments:
    n = len(scores)
    return Moments(
        n, float(scores.mean()) if n else None, float(scores.std(ddof=1)) if n > 1 else None
    )


def _summary(scores: Array, patients: Array) -> Summary:
    given = scores[scores >= 0]
    return Summary(
        **msgspec.structs.asdict(_moments(given)),
        mean_interval=_with_interval(_mean_of(SCORES), scores, LEVELS, scores >= 0, patients)[1],
        counts=np.bincount(given, minlength=LEVELS).tolist(),
        positive_percent=100 * int((given > 0).sum()) / len(given) if len(given) else None,
        positives=_moments(given[given > 0]),
        ungradable=int((scores == UNGRADABLE).sum()),
    )


def _grader(scores: Array, arms: Sequence[str], patients: Array) -> GraderResult:
    return GraderResult(
        **msgspec.structs.asdict(_summary(scores[0], patients)),
        assigned=int((scores != NOT_ASSIGNED).sum()),
        answered=int((scores >= UNGRADABLE).sum()),
        finished=not (scores == UNANSWERED).any(),
        arms={arm: _summary(own, patients) for arm, own in zip(arms, scores[0], strict=True)},
    )


def _agreement(graders: list[str], first: Array, second: Array, patients: Array) -> Agreement:
    both = (first >= 0) & (second >= 0)
    cells = first * LEVELS + second, LEVELS**2, both, patients
    raw = _with_interval(_mean_of(np.eye(LEVELS, dtype=int).ravel().tolist()), *cells)
    kappa = _with_interval(lambda sums: weighted_kappa(sums.reshape(-1, LEVELS, LEVELS)), *cells)
    return Agreement(graders, int(both.sum()), *raw, *kappa)


def _difference(
    arms: list[str], grader: str | None, first: Array, second: Array, patients: Array
) -> Difference:
    steps, both = range(1 - LEVELS, LEVELS), (first >= 0) & (second >= 0)
    mean = _with_interval(_mean_of(steps), first - second - steps[0], len(steps), both, patients)
    return Difference(arms, grader, int(both.sum()), *mean)


def _consensus(first: Array, verdicts: Array, arms: Sequence[str], patients: Array) -> Consensus:
    highest = first.max(axis=0)
    differ = ((first != highest) & (first >= UNGRADABLE)).any(axis=0)
    agreed = np.where(differ | (first == UNANSWERED).any(axis=0), UNANSWERED, highest)
    is_adjudicated = verdicts >= UNGRADABLE
    final = np.where(is_adjudicated, verdicts, agreed)
    summaries = {arm: _summary(own, patients) for arm, own in zip(arms, final, strict=True)}
    return Consensus(int(differ.sum()), int((differ & is_adjudicated).sum()), summaries)
