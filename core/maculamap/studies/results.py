"""A study's results. Intervals are 95%, by patient. What is undefined is NaN or None, not zero."""

import math
from datetime import datetime
from typing import Any

import msgspec

from maculamap.stats.figures import ValueWithInterval
from maculamap.studies.questions import Protocol, Question, Wording
from maculamap.studies.records import Amendment

JSON_KEYS = {
    "mean": ("mean", "mean_interval"),
    "raw": ("raw", "raw_interval"),
    "weighted_kappa": ("weighted_kappa", "weighted_kappa_interval"),
    "mean_difference": ("mean", "interval"),
}
"""The figures that the JSON gives as two keys of their parent: the value's, and the interval's."""

Confusion = list[list[int]]
"""Counts, with a column for each answer and a last one for ungradable."""


class Moments(msgspec.Struct, frozen=True):
    n: int
    mean: float | None
    sd: float | None


class ScoreSummary(msgspec.Struct, frozen=True):
    n: int
    mean: ValueWithInterval
    sd: float | None
    counts: list[int]
    positive_percent: float | None
    positives: Moments | None
    """Only a scale with classes, such as the paper's, has positives."""
    ungradable: int


class Pooled(ScoreSummary, frozen=True):
    """All graders' first showings of one arm."""

    shares: list[ValueWithInterval]
    """The share of each answer, from 0 to 1."""
    positive_share: ValueWithInterval | None


class GraderResult(ScoreSummary, frozen=True):
    """One grader's first showings of all arms. `assigned` and `answered` count the repeats too."""

    assigned: int
    answered: int
    finished: bool
    arms: dict[str, ScoreSummary]


class GraderAgreement(msgspec.Struct, frozen=True):
    graders: list[str]
    n: int
    raw: ValueWithInterval
    """The share, from 0 to 1, of identical scores."""
    weighted_kappa: ValueWithInterval
    """With quadratic weights; for a choice, whose answers have no order, without."""
    confusion: Confusion
    """The first grader's answers are its rows."""


class Difference(msgspec.Struct, frozen=True):
    """The first arm's score less the second's, where one grader scored both for one case."""

    arms: list[str]
    grader: str | None
    """The grader; None for all graders together."""
    n: int
    mean_difference: ValueWithInterval


class Consensus(msgspec.Struct, frozen=True):
    """The adjudicated score, or else the one that all graders gave."""

    disagreements: int
    adjudicated: int
    reopened: int
    arms: dict[str, ScoreSummary]


class Paired(msgspec.Struct, frozen=True):
    """The share of right answers from the photo alone and with its estimate, on the same cases."""

    n: int
    alone: ValueWithInterval
    with_estimate: ValueWithInterval
    difference: ValueWithInterval


class Accuracy(msgspec.Struct, frozen=True):
    sensitivity: Paired
    specificity: Paired
    confusion: dict[str, Confusion]
    """By arm. Its rows are the OCT's: not thickened, and thickened."""


class ModelAccuracy(msgspec.Struct, frozen=True):
    """One of the model's own answers against the OCT, over all the eyes that have one."""

    thickened: int
    not_thickened: int
    sensitivity: ValueWithInterval
    specificity: ValueWithInterval


class AccuracyResults(msgspec.Struct, frozen=True):
    overall: Accuracy
    graders: dict[str, Accuracy]
    ungradable_as_thickened: Accuracy
    """Screening counts so, since it refers any eye that cannot be graded."""
    alone_first: Accuracy
    """Where the photo came alone first, so that no memory of its estimate can have helped."""
    consensus: Accuracy | None
    """Only once every disagreement is adjudicated, as the agreed cases are the easy ones."""
    model: ModelAccuracy | None
    """The accuracy of the estimated centre, held against the same threshold as the OCT's."""
    model_signs: ModelAccuracy | None
    """The accuracy of counting any sign as thickened. A study of format 2 has neither."""


class LateChange(msgspec.Struct, frozen=True):
    """An answer that a grader changed after adjudication began."""

    grader: str
    case: str
    arm: str
    before: int | None
    after: int | None
    time: datetime


class Comment(msgspec.Struct, frozen=True):
    by: str
    case: str
    arm: str
    score: int | None
    text: str


class Effort(msgspec.Struct, frozen=True):
    median_seconds: float | None
    practice_agreed: int
    practice_with_reference: int
    changed: int
    """How many answers to the first question are not those that were first given."""


class Conduct(msgspec.Struct, frozen=True, kw_only=True):
    """How a study was run. A table of scores has none of this."""

    wording: Wording
    """The wording that most answers were given under."""
    wordings_seen: list[tuple[Wording, int]]
    """Each wording that any answer was given under, with the number of those answers."""
    made: datetime | None
    made_by_version: str
    locked: datetime | None
    amendments: list[Amendment]
    adjudicators: list[str]
    late_changes: list[LateChange]
    efforts: dict[str, Effort]
    irregularities: list[str]
    """Sentences on what was changed outside MaculaMap."""


class QuestionResults(msgspec.Struct, frozen=True, kw_only=True):
    question: Question
    pooled: dict[str, Pooled]
    graders: dict[str, GraderResult]
    agreement: list[GraderAgreement]
    repeatability: list[GraderAgreement]
    differences: list[Difference]


class Results(QuestionResults, frozen=True, kw_only=True):
    """The results of the first question, and all else about the study."""

    title: str
    date: datetime
    version: str
    protocol: Protocol | None
    notes: list[str]
    cases: int
    patients: int
    consensus: Consensus | None
    accuracy: AccuracyResults | None
    agreement_by_arm: dict[str, list[GraderAgreement]]
    agreement_before_adjudication: list[GraderAgreement]
    """Empty unless an answer was changed since."""
    further: list[QuestionResults]
    comments: list[Comment]
    conduct: Conduct | None


def results_json(results: Results) -> bytes:
    """The results in the layout that the manual describes."""
    return msgspec.json.format(msgspec.json.encode(_laid_out(msgspec.to_builtins(results))))


def _laid_out(record: Any) -> Any:
    if isinstance(record, list | tuple):
        return [_laid_out(one) for one in record]
    if not isinstance(record, dict):
        return record
    if _is_figure(record):
        ends = None if math.isnan(record["low"]) else [record["low"], record["high"]]
        return {"value": record["value"], "interval": ends}
    laid_out: dict[str, Any] = {}
    for key, part in record.items():
        if key in JSON_KEYS and _is_figure(part):
            laid_out.update(zip(JSON_KEYS[key], _laid_out(part).values(), strict=True))
        else:
            laid_out[key] = _laid_out(part)
    return laid_out


def _is_figure(record: object) -> bool:
    return isinstance(record, dict) and isinstance(record.get("low"), float)
