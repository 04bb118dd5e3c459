"""A study's report, in the order in which it is read. The terminal, window and PDF all show it."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from datetime import datetime

from maculamap.evaluation.tables import Section
from maculamap.stats.figures import MIN_PATIENTS, UNDEFINED, ValueWithInterval
from maculamap.studies.design import counted
from maculamap.studies.questions import ALONE, UNGRADABLE, WITH_ESTIMATE, Kind, Protocol, Question
from maculamap.studies.ratings import OLD_CONTROL_NOTE, OLD_LIST_NOTE, PROTOCOL_NOTES
from maculamap.studies.records import AmendmentKind
from maculamap.studies.results import (
    Accuracy,
    AccuracyResults,
    Conduct,
    Effort,
    GraderAgreement,
    Paired,
    QuestionResults,
    Results,
    ScoreSummary,
)
from maculamap_app.exports.studies.plots import Forest, Plot, Shares, shares_plots

TITLE = "Primary endpoint"
CHANGES = {1: "rose", -1: "fell", 0: "did not clearly change", None: "has too few patients to tell"}
COMPARISONS = {
    1: "scored higher than",
    -1: "scored lower than",
    0: "did not clearly differ from",
    None: "has too few patients to be compared with",
}
ACCURACY_COLUMNS = "Pairs of answers", ALONE, WITH_ESTIMATE, "Gain, points"
OCT_ROWS = "Not thickened", "Thickened"
ALL_GRADERS = "All graders"

MAX_MATRICES = 10
"""Five graders make this many pairs. The JSON has the matrices of any number."""
INTERVALS = (
    f"Intervals come from a bootstrap over patients, and need {MIN_PATIENTS} or more of them. "
    "They hold for these graders, and do not say how others would do. "
    "None is corrected for the number of comparisons."
)


Table = list[tuple[str, ...]]


@dataclass(frozen=True)
class StudyReport:
    title: str
    issued: str
    overview: str
    cautions: list[str]
    content: list[Section | Plot]

    @property
    def text(self) -> str:
        sections = (one.text for one in self.content if isinstance(one, Section))
        return "\n\n".join([self.title, "\n".join([*self.cautions, self.overview]), *sections])


def report_of(results: Results, *, by_arm: bool = True) -> StudyReport:
    """Without `by_arm`, nothing in it tells how any arm is doing."""
    overview, cautions = _overview(results), list(_cautions(results))
    issued = f"{_day(results.date)} · MaculaMap {results.version}"
    return StudyReport(results.title, issued, overview, cautions, list(_content(results, by_arm)))


def _content(results: Results, by_arm: bool) -> Iterator[Section | Plot]:
    if by_arm:
        yield from _endpoint_sections(results)
        yield from _score_sections(results, with_differences=not results.accuracy)
    else:
        yield _progress(results)
    yield from _agreement_sections(results, by_arm=by_arm)
    yield from _adjudication_sections(results, by_arm=by_arm)
    if by_arm:
        for number, further in enumerate(results.further, start=2):
            yield from _question(number, further)
        yield _progress(results)
    yield from _design_sections(results)
    yield from _comments(results, by_arm=by_arm)


def _question(number: int, results: QuestionResults) -> Iterator[Section]:
    """The results of a question after the first."""
    question = results.question
    title = f"Question {number}: {question.text}"
    if question.kind is Kind.REASON:
        counts = zip(*(pooled.counts for pooled in results.pooled.values()), strict=True)
        rows = [(why, *map(str, n)) for why, n in zip(question.options, counts, strict=True)]
        yield Section(title, rows=[("Reason", *results.pooled), *rows])
        return
    numbers = question.numbers
    note = f" The mean counts the answers as {numbers[0]} to {numbers[-1]}."
    lines = ["All graders are pooled." + note * (question.kind is Kind.CONFIDENCE)]
    yield Section(title, lines, _pooled_table(results))
    yield from _difference_sections(results, f"Differences between arms in question {number}")
    if found := _overall_agreement(results):
        table_of_agreement = _agreement_table(question, found)
        yield Section(f"Agreement on question {number}", rows=table_of_agreement, is_minor=True)


def _endpoint_sections(results: Results) -> Iterator[Section | Plot]:
    if results.accuracy:
        yield from _accuracy_sections(results, results.accuracy)
        return
    lines = [
        f"“{one.arms[0]}” {COMPARISONS[_direction(one.mean_difference)]} “{one.arms[1]}”: "
        f"a paired difference of {_difference_text(results.question, one.mean_difference)}."
        for one in results.differences
        if one.grader is None and one.n
    ]
    lines.append(f"The question was “{results.question.text}” All graders are pooled.")
    lines += [PROTOCOL_NOTES[Protocol.PAPER]] * (results.protocol is Protocol.PAPER)
    yield from (Section(TITLE, lines, _pooled_table(results)), _pooled_plot(results))


def _direction(difference: ValueWithInterval) -> int | None:
    """1 or -1 where the interval lies wholly on that side of zero, else 0. None without one."""
    return None if math.isnan(difference.low) else (difference.low > 0) - (difference.high < 0)


def _models_section(found: AccuracyResults) -> Iterator[Section]:
    rows = [("Flagged by", "Thickened eyes", "Sensitivity", "Other eyes", "Specificity")]
    for name, one in (("The estimated centre", found.model), ("Any sign", found.model_signs)):
        if one:
            thickened = str(one.thickened), f"{one.sensitivity:.0%}"
            rows.append((name, *thickened, str(one.not_thickened), f"{one.specificity:.0%}"))
    if rows[1:]:
        note = "This is what graders were shown beside the photo, read as a yes or no of its own."
        yield Section("The model alone", [note], rows, is_minor=True)


def _measures(accuracy: Accuracy) -> dict[str, Paired]:
    return {"Sensitivity": accuracy.sensitivity, "Specificity": accuracy.specificity}


def _cells(paired: Paired) -> tuple[str, ...]:
    shares = f"{paired.alone:.0%}", f"{paired.with_estimate:.0%}"
    return str(paired.n), *shares, f"{paired.difference.times(100):+z.0f}"


def _accuracy_table(first_heading: str, parts: dict[str, Accuracy]) -> Table:
    rows = [
        (name, measure, *_cells(paired))
        for name, accuracy in parts.items()
        for measure, paired in _measures(accuracy).items()
    ]
    return [(first_heading, "Measure", *ACCURACY_COLUMNS), *rows]


def _accuracy_sections(results: Results, found: AccuracyResults) -> Iterator[Section | Plot]:
    measures = _measures(found.overall)
    lines = [
        f"With the estimate, {name.lower()} {CHANGES[_direction(paired.difference)]}: "
        f"{_difference_text(results.question, paired.difference)}."
        for name, paired in measures.items()
        if paired.n
    ]
    lines.append(
        f"The question was “{results.question.text}” The OCT is the reference, and all graders are "
        "pooled. An eye counts where a grader could grade it both ways."
    )
    rows = [("Measure", *ACCURACY_COLUMNS), *((n, *_cells(one)) for n, one in measures.items())]
    changes = [(name, paired.difference.times(100)) for name, paired in measures.items()]
    axis = "Percentage points gained with the estimate"
    yield Section(TITLE, lines, rows)
    yield Forest(changes, 100, axis)
    yield from _models_section(found)
    yield Section("By grader", rows=_accuracy_table("Grader", found.graders), is_minor=True)
    others = {
        "Ungradable counts as thickened": found.ungradable_as_thickened,
        "The photo alone came first": found.alone_first,
        **({"Adjudicated consensus": found.consensus} if found.consensus else {}),
    }
    note = (
        "Screening refers an eye that cannot be graded. Where the photo alone came first, "
        "no memory of its estimate can have helped."
    )
    yield Section("Counted in other ways", [note], _accuracy_table("Way", others), is_minor=True)
    counts = [
        (grader, arm, truth, *map(str, row))
        for grader, accuracy in {ALL_GRADERS: found.overall, **found.graders}.items()
        for arm, confusion in accuracy.confusion.items()
        for truth, row in zip(OCT_ROWS, confusion, strict=True)
    ]
    header = "Grader", "Arm", "OCT", "Answered no", "Answered yes", "Ungradable"
    yield Section("Confusion matrices against the OCT", rows=[header, *counts], is_minor=True)


def _labels(question: Question) -> list[str]:
    return [question.label(index) for index in range(len(question.options))]


def _headings(question: Question) -> list[str]:
    """The answers as the heads of columns. Numbers stand for all but a few short words."""
    is_short = question.kind is not Kind.SCALE and len("".join(question.options)) <= 36
    return list(question.options) if is_short else [str(one) for one in question.numbers]


def _key_to(question: Question) -> list[str]:
    """A line on what the numbers in `headings` stand for, where there is need."""
    if _headings(question) == list(question.options):
        return []
    numbered = zip(question.numbers, question.options, strict=True)
    return ["; ".join(f"{key}: {option}" for key, option in numbered) + "."]


def _summary_table(question: Question, named: Sequence[tuple[str, str, ScoreSummary]]) -> Table:
    """A row for each grader and arm."""
    has_mean = question.is_ordered and question.kind is not Kind.YES_NO

    def cells(one: ScoreSummary) -> tuple[str, ...]:
        if has_mean:
            return f"{one.mean:.2f}", _number(one.sd)
        return (f"{one.mean:.0%}",) if question.is_ordered else ()

    last = ("Mean", "SD") if has_mean else ("Share of yes",) if question.is_ordered else ()
    rows = [
        (grader, arm, str(one.n), *map(str, one.counts), str(one.ungradable), *cells(one))
        for grader, arm, one in named
    ]
    return [("Grader", "Arm", "n", *_headings(question), UNGRADABLE, *last), *rows]


def _pooled_table(results: QuestionResults) -> Table:
    """All graders together, with a column for each arm."""
    question, arms = results.question, results.pooled.values()
    rows = [("", *results.pooled), ("Answers", *(str(one.n) for one in arms))]
    if question.is_ordered and question.kind is not Kind.YES_NO:
        rows.append(("Mean score", *(f"{one.mean:.2f}" for one in arms)))
    if question.positive_from is not None:
        shares = (f"{one.positive_share:.0%}" for one in arms if one.positive_share)
        rows.append((f"Positive: {question.positive_from} or more", *shares))
    for index, label in enumerate(_labels(question)):
        rows.append((label, *(f"{one.shares[index]:.0%}" for one in arms)))
    return rows


def _difference_text(question: Question, difference: ValueWithInterval) -> str:
    """A difference between mean scores, or between shares of yes in percentage points."""
    if question.kind is Kind.YES_NO and not math.isnan(difference.value):
        return f"{difference.times(100):+z.0f} points"
    return f"{difference:+z.2f}"


def _pooled_plot(results: QuestionResults) -> Plot:
    """The differences between the arms, or without any each arm's answers."""
    question, pooled = results.question, [one for one in results.differences if one.grader is None]
    if not pooled:
        return Shares([(arm, one.counts) for arm, one in results.pooled.items()], _labels(question))
    limit, axis = len(question.options) - 1, "Difference in mean score"
    if is_share := question.kind is Kind.YES_NO:
        limit, axis = 100, "Difference in the share of yes, in percentage points"
    rows = [(" − ".join(d.arms), d.mean_difference.times(100 if is_share else 1)) for d in pooled]
    return Forest(rows, limit, axis)


def _score_sections(
    results: QuestionResults, *, with_differences: bool
) -> Iterator[Section | Plot]:
    """Each grader's answers to the first question."""
    question = results.question
    named = [(name, *arm) for name, one in results.graders.items() for arm in one.arms.items()]
    note = "First showings only. Ungradable cases are counted, not scored."
    yield Section("Answers by grader", [note, *_key_to(question)], _summary_table(question, named))
    yield from shares_plots(
        [(f"{who} · {arm}", s.counts) for who, arm, s in named], _labels(question)
    )
    if question.positive_from is not None:
        rows = [
            (
                *(grader, arm, str(one.positives.n)),
                UNDEFINED if one.positive_percent is None else f"{one.positive_percent:.0f}%",
                *(_number(one.positives.mean), _number(one.positives.sd)),
            )
            for grader, arm, one in named
            if one.positives
        ]
        header = "Grader", "Arm", "n", "Positive", "Their mean", "SD"
        note = f"Those that scored {question.positive_from} or more."
        yield Section("Positive cases", [note], [header, *rows], is_minor=True)
    if with_differences:
        yield from _difference_sections(results, "Differences between arms")


def _difference_sections(results: QuestionResults, title: str) -> Iterator[Section]:
    rows = [
        (
            *(" − ".join(one.arms), one.grader or ALL_GRADERS, str(one.n)),
            _difference_text(results.question, one.mean_difference),
        )
        for one in results.differences
    ]
    if rows:
        table = [("Arms", "Grader", "Pairs", "Mean difference"), *rows]
        note = "Paired by grader and case."
        yield Section(title, [note], table, is_minor=True)


def _number(value: float | None) -> str:
    return UNDEFINED if value is None else f"{value:.2f}"


def _agreement_table(question: Question, found: Sequence[tuple[str, GraderAgreement]]) -> Table:
    """A row for each agreement, after the words that say which cases it is of."""
    is_weighted = question.is_ordered and question.kind is not Kind.YES_NO
    rows = [
        (
            " and ".join(one.graders),
            cases,
            str(one.n),
            f"{one.raw:.0%}",
            f"{one.weighted_kappa:z.2f}",
        )
        for cases, one in found
    ]
    kappa = "Kappa, quadratic weights" if is_weighted else "Kappa"
    return [("Graders", "Showings", "Pairs", "Same answer", kappa), *rows]


def _overall_agreement(results: QuestionResults) -> list[tuple[str, GraderAgreement]]:
    between = [("All first showings", one) for one in results.agreement]
    return between + [("Own hidden repeats", one) for one in results.repeatability]


def _agreement_sections(results: Results, *, by_arm: bool) -> Iterator[Section]:
    question, found = results.question, _overall_agreement(results)
    found += [("Before adjudication began", one) for one in results.agreement_before_adjudication]
    if by_arm:
        found += [(arm, one) for arm, own in results.agreement_by_arm.items() for one in own]
    if not any(one.n for _, one in found):
        return
    lines = ["Ungradable cases are left out. Kappa is undefined if no answer varies."]
    if results.agreement_before_adjudication:
        lines.append("Answers changed after adjudication began, so the earlier figures stand too.")
    yield Section("Agreement", lines, _agreement_table(question, found))
    for one in results.agreement if len(results.agreement) <= MAX_MATRICES else ():
        first, second = one.graders
        rows = [
            (label, *map(str, counts))
            for label, counts in zip([*_labels(question), UNGRADABLE], one.confusion, strict=True)
        ]
        table = [("", *_headings(question), UNGRADABLE), *rows]
        note = f"Rows are the answers of {first}, and columns those of {second}."
        yield Section(f"Confusion matrix: {first} and {second}", [note], table, is_minor=True)


def _adjudication_sections(results: Results, *, by_arm: bool) -> Iterator[Section]:
    consensus, conduct, question = results.consensus, results.conduct, results.question
    if consensus is None:
        return
    disagreements = counted(consensus.disagreements, "disagreement")
    lines = [f"{consensus.adjudicated} of {disagreements} adjudicated."]
    if not consensus.disagreements:
        lines = ["The graders have not disagreed on any case."]
    if conduct and conduct.adjudicators:
        lines.append(f"Adjudicator: {', '.join(conduct.adjudicators)}.")
    if consensus.reopened:
        lines.append(f"Reopened, since an answer changed after the verdict: {consensus.reopened}.")
    rows: Table = []
    if by_arm and (consensus.adjudicated or not consensus.disagreements):
        lines.append(
            "The consensus is the verdict, or the answer that all gave. It leaves out open "
            "disagreements. Every other table keeps the graders' own answers."
        )
        rows = _summary_table(question, [("Consensus", *arm) for arm in consensus.arms.items()])
    yield Section("Adjudication", [" ".join(lines)], rows)
    if conduct and conduct.late_changes:
        changes = [
            (
                *(_minute(one.time), one.grader, one.case, *[one.arm] * by_arm),
                *(question.label(one.before), question.label(one.after)),
            )
            for one in conduct.late_changes
        ]
        table = [("When", "Grader", "Case", *["Arm"] * by_arm, "Before", "After"), *changes]
        yield Section("Answers changed after adjudication began", rows=table, is_minor=True)


def _day(time: datetime) -> str:
    return f"{time.astimezone():%Y-%m-%d}"


def _minute(time: datetime) -> str:
    return f"{time.astimezone():%Y-%m-%d %H:%M}"


def _overview(results: Results) -> str:
    size = f"{counted(results.cases, 'case')} of {counted(results.patients, 'patient')}"
    parts = [f"{size}, and {counted(len(results.graders), 'grader')}."]
    if conduct := results.conduct:
        if conduct.made:
            parts.append(f"Set up on {_day(conduct.made)}.")
        parts.append(f"Locked on {_day(conduct.locked)}." if conduct.locked else "Not locked.")
    parts.append(f"Reported on {_day(results.date)} by MaculaMap {results.version}.")
    return " ".join([*parts, "Brackets hold 95% intervals."])


def _cautions(results: Results) -> Iterator[str]:
    """What a reader must know before any figure."""
    conduct = results.conduct
    if unfinished := [name for name, grader in results.graders.items() if not grader.finished]:
        interim = "" if conduct and conduct.locked else "Interim results. "
        yield f"{interim}Not finished: {', '.join(unfinished)}."
    yield from (note for note in (OLD_CONTROL_NOTE, OLD_LIST_NOTE) if note in results.notes)
    if conduct is None:
        return
    if any(one.kind is AmendmentKind.WORDING or one.wordings for one in conduct.amendments):
        yield (
            "The wording was amended after grading began. "
            "The tables use the words that most answers were given under."
        )
    consensus = results.consensus
    if conduct.locked and consensus and (left := consensus.disagreements - consensus.adjudicated):
        yield f"The study was locked with no verdict on {counted(left, 'disagreement')}."
    if any(entry.kind is AmendmentKind.UNLOCK for entry in conduct.amendments):
        yield "The study was unlocked after a lock."
    if changes := len(conduct.late_changes):
        yield f"{counted(changes, 'answer')} changed after adjudication began."
    yield from conduct.irregularities


def _progress(results: Results) -> Section:
    efforts = results.conduct.efforts if results.conduct else {}
    has_times = any(effort.median_seconds is not None for effort in efforts.values())
    has_practice = any(effort.practice_with_reference for effort in efforts.values())

    def effort_cells(effort: Effort) -> Iterator[str]:
        if has_times:
            yield "" if effort.median_seconds is None else f"{effort.median_seconds:.0f} s"
        if has_practice:
            yield f"{effort.practice_agreed} of {effort.practice_with_reference}"
        yield str(effort.changed)

    rows = [
        (
            *(name, f"{one.answered} of {one.assigned}"),
            "finished" if one.finished else "not finished",
            *(effort_cells(efforts[name]) if efforts else ()),
        )
        for name, one in results.graders.items()
    ]
    more = ["Median time a showing"] * has_times + ["Practice answers right"] * has_practice
    more += ["Answers changed"] * bool(efforts)
    return Section("Graders", rows=[("Grader", "Answered", "State", *more), *rows])


def _design_sections(results: Results) -> Iterator[Section]:
    conduct, notes = results.conduct, list(results.notes)
    if conduct and conduct.made_by_version:
        notes.append(f"The pictures were frozen by MaculaMap {conduct.made_by_version}.")
    yield Section("Design and data", [*notes, INTERVALS])
    if conduct:
        for wording, answers in conduct.wordings_seen:
            title = "Instructions to graders"
            title += f", for {counted(answers, 'answer')}" * (len(conduct.wordings_seen) > 1)
            rows = [(question.text, "; ".join(_labels(question))) for question in wording.questions]
            lines = list(filter(None, wording.instructions.splitlines()))
            yield Section(title, lines, [("Question", "Answers"), *rows])
        yield _amendments(conduct)


def _comments(results: Results, *, by_arm: bool) -> Iterator[Section]:
    rows = [
        (one.case, *[one.arm] * by_arm, one.by, results.question.label(one.score), one.text)
        for one in results.comments
    ]
    if rows:
        header = "Case", *["Arm"] * by_arm, "By", "Answer", "Comment"
        yield Section("Comments", rows=[header, *rows])


def _amendments(conduct: Conduct) -> Section:
    title = "Amendments and audit trail"
    lines = []
    if not conduct.made:
        lines.append("The version that set this study up kept no record of changes to its wording.")
    if not conduct.amendments:
        return Section(title, lines or ["The design was not amended."])
    rows = [
        (
            _minute(entry.time),
            entry.text + f" Checksum of its answers: {entry.checksum[:16]}." * bool(entry.checksum),
            *(entry.reason, entry.by),
        )
        for entry in conduct.amendments
    ]
    return Section(title, lines, [("When", "What", "Why", "By"), *rows])
