"""A study's answers as a tidy table, with what is known of its cases and of how it was run."""

import re
import statistics
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from datetime import datetime

import msgspec

from maculamap.errors import StudyError
from maculamap.studies.adjudication import Panel
from maculamap.studies.design import counted
from maculamap.studies.questions import CONTROL, Protocol, Question
from maculamap.studies.records import AmendmentKind, Answer, CaseKey
from maculamap.studies.results import Conduct, Effort
from maculamap.studies.study import Showings, Slot, Study

PROTOCOL_NOTES = {
    Protocol.PAPER: "The paper's protocol: graders saw the photo and its reconstruction. It has no "
    "control, so any plausible map might score as well.",
    Protocol.MASKED: "The masked protocol: graders saw the photo, the OCT and an unlabelled map.",
    Protocol.THICKENING: "The thickening protocol: each grader judged each eye from the photo "
    "alone, and from the photo with its signs and estimate, in random order. None saw the OCT.",
}
CONTROL_NOTE = (
    "The control is another patient's estimate for the same side, drawn in the same way. An eye's "
    "own map rises where its photo has exudates or blood, so such eyes can tell a grader the arm."
)
OLD_CONTROL_NOTE = "The control was the average eye, which graders can tell from an estimate."
NO_WASHOUT = "There was no washout, so a grader may have remembered an eye from the first half."
OLD_LIST_NOTE = (
    "Version 0.4 let a grader go back to an eye's estimate before judging its photo alone."
)
OLD_FOLDER_NAME = re.compile(
    r"^Data: the (dataset|folder) “.*”, of (?=[\d,]+ (pairs|photos)\.)", re.S
)
"""The key of format 2 names the source's folder, which may be named after a patient."""


class Rating(msgspec.Struct, frozen=True, gc=False):
    """One showing to one grader."""

    grader: str
    case: str
    arm: str
    showing: int
    """Which showing this is: 1, or 2 for a hidden repeat. Only the first counts for an arm."""
    is_answered: bool
    score: int | None
    """The index of the answer to the first question; None if ungradable, or not yet answered."""
    further: tuple[int | None, ...] = ()
    comment: str = ""
    place: int = 0
    """Its place in the grader's order, from 1; 0 where that is unknown."""
    time: datetime | None = None
    seconds: float | None = None
    revisions: int = 0
    edition: int = 0


@dataclass(frozen=True)
class Ruling:
    """An adjudicator's verdict, as a study or a table of scores gives it."""

    score: int | None
    by: str = ""
    comment: str = ""


@dataclass(frozen=True)
class Ratings:
    title: str
    protocol: Protocol | None
    questions: tuple[Question, ...]
    """They have the words that most answers were given under, so no amendment relabels those."""
    rows: list[Rating]
    arms: tuple[str, ...]
    cases: Mapping[str, CaseKey]
    notes: tuple[str, ...] = ()
    verdicts: Mapping[Slot, Ruling] = field(default_factory=dict)
    """The verdicts that no later answer has reopened."""
    reopened: frozenset[Slot] = frozenset()
    conduct: Conduct | None = None
    editions: Mapping[int, tuple[Question, ...]] = field(default_factory=dict)
    """The questions in each wording that they have had."""


def ratings_of(study: Study) -> Ratings:
    brief, key, panel = study.pack.brief, study.key, Panel(study)
    rows = [
        _rating(grader, slot, showing, place, answers)
        for grader, own in panel.showings.items()
        for slot, showings in own.items()
        for showing, (place, answers) in enumerate(showings, start=1)
    ]
    numbers = {grader: number for number, grader in enumerate(brief.graders)}
    rows.sort(key=lambda rating: (numbers[rating.grader], rating.place))
    disputes = panel.disputes()
    standing = {slot: one.verdict for slot, one in disputes.items() if one.verdict}
    given = {(rating.score, *rating.further) for rating in rows}
    sizes = [len(question.options) for question in brief.wording.questions]
    for scores in given | {(verdict.score,) for verdict in standing.values()}:
        if any((score or 0) >= size for score, size in zip(scores, sizes, strict=False)):
            raise StudyError(f"{study.folder} is damaged: an answer is not one of its question's.")
    editions = {number: one.questions for number, one in enumerate(study.editions())}
    if any(one.shape != brief.wording.shape for one in study.editions()):
        raise StudyError(f"{study.folder} is damaged: its questions are not those it was given.")
    seen = study.wordings_seen(panel.showings.values())
    selection = (OLD_FOLDER_NAME.sub(r"Data: a \1 of ", line) for line in key.selection)
    return Ratings(
        *(brief.title, brief.protocol, seen[0][0].questions, rows, key.arms, key.cases),
        editions=editions,
        notes=(*_design_notes(study, panel), *selection, f"Seed: {key.seed}."),
        verdicts={slot: Ruling(one.score, one.by, one.comment) for slot, one in standing.items()},
        reopened=frozenset(slot for slot, one in disputes.items() if one.is_reopened),
        conduct=Conduct(
            wording=seen[0][0],
            wordings_seen=seen,
            made=key.made,
            made_by_version=key.made_by_version,
            locked=brief.locked,
            amendments=study.amendments(),
            adjudicators=panel.adjudicators or [brief.adjudicator] * bool(brief.adjudicator),
            late_changes=list(panel.late_changes()),
            efforts={grader: _effort(study, grader, own) for grader, own in panel.showings.items()},
            irregularities=list(_irregularities(study)),
        ),
    )


def _rating(grader: str, slot: Slot, showing: int, place: int, answers: Sequence[Answer]) -> Rating:
    case, arm = slot
    if not answers:
        return Rating(grader, case, arm, showing, False, None, place=place)
    last = answers[-1]
    return Rating(
        grader,
        case,
        arm,
        showing,
        True,
        last.score,
        last.further,
        last.comment,
        place,
        last.time,
        answers[0].seconds,
        len(answers),
        last.edition,
    )


def _design_notes(study: Study, panel: Panel) -> Iterator[str]:
    protocol = study.pack.brief.protocol
    yield PROTOCOL_NOTES[protocol]
    if protocol is Protocol.MASKED:
        yield CONTROL_NOTE if CONTROL in study.key.arms else OLD_CONTROL_NOTE
    if protocol is Protocol.THICKENING:
        yield from _separation(study, panel)


def _separation(study: Study, panel: Panel) -> Iterator[str]:
    """How far apart an eye's two showings were, in the graders' orders and in time."""
    pairs = [
        [own[case, arm][0] for arm in study.key.arms]
        for own in panel.showings.values()
        for case in study.key.cases
    ]
    gaps = [abs(first - second) for (first, _), (second, _) in pairs]
    yield f"An eye's two showings were {min(gaps)} to {max(gaps)} places apart in a grader's order."
    days = study.pack.brief.washout_days
    yield f"The washout between the halves was {counted(days, 'day')}." if days else NO_WASHOUT
    if waits := [abs(a[0].time - b[0].time) for (_, a), (_, b) in pairs if a and b]:
        hours = min(waits).total_seconds() / 3600
        yield f"The shortest time between an eye's two answers was {hours:.1f} hours."
    if all(case.has_signs is None for case in study.key.cases.values()):  # It is of format 2.
        yield OLD_LIST_NOTE


def _effort(study: Study, grader: str, showings: Showings) -> Effort:
    histories = [answers for each in showings.values() for _, answers in each if answers]
    seconds = [answers[0].seconds for answers in histories if answers[0].seconds is not None]
    changed = sum(answers[0].score != answers[-1].score for answers in histories)
    references = study.pack.references().history
    own = study.pack.answers(grader).history if references else {}
    agreed = [
        own[item][0].score == kept[-1].score for item, kept in references.items() if item in own
    ]
    return Effort(
        statistics.median(seconds) if seconds else None, sum(agreed), len(agreed), changed
    )


def _irregularities(study: Study) -> Iterator[str]:
    brief, entries = study.pack.brief, study.amendments()
    if study.editions()[-1] != brief.wording:
        yield "The graders' wording was changed outside MaculaMap, with no amendment."
    answered = {path.parent.name for path in study.pack.folder.glob("answers/*/*.jsonl")}
    if answered - set(brief.graders.values()):
        yield "A grader who has answered was removed outside MaculaMap, and is left out here."
    locks = [entry for entry in entries if entry.kind in (AmendmentKind.LOCK, AmendmentKind.UNLOCK)]
    if locks and locks[-1].kind is AmendmentKind.LOCK:
        if not brief.locked:
            yield "The lock was removed outside MaculaMap."
        if locks[-1].checksum != study.answers_checksum():
            yield "The answers or their key are no longer those that were locked."
