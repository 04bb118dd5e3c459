"""How a study was run: its state, data, instructions, amendments, graders and comments."""

from collections.abc import Iterator
from datetime import datetime

from maculamap.evaluation.tables import Section
from maculamap.stats.figures import MIN_PATIENTS
from maculamap.studies.design import counted
from maculamap.studies.ratings import OLD_CONTROL_NOTE, OLD_LIST_NOTE
from maculamap.studies.records import AmendmentKind
from maculamap.studies.results import Conduct, Effort, Results
from maculamap_app.exports.studies.answers import labels

INTERVALS = (
    f"Intervals come from a bootstrap over patients, and need {MIN_PATIENTS} or more of them. "
    "They hold for these graders, and do not say how others would do. "
    "None is corrected for the number of comparisons."
)


def day(time: datetime) -> str:
    return f"{time.astimezone():%Y-%m-%d}"


def minute(time: datetime) -> str:
    return f"{time.astimezone():%Y-%m-%d %H:%M}"


def overview(results: Results) -> str:
    size = f"{counted(results.cases, 'case')} of {counted(results.patients, 'patient')}"
    parts = [f"{size}, and {counted(len(results.graders), 'grader')}."]
    if conduct := results.conduct:
        if conduct.made:
            parts.append(f"Set up on {day(conduct.made)}.")
        parts.append(f"Locked on {day(conduct.locked)}." if conduct.locked else "Not locked.")
    parts.append(f"Reported on {day(results.date)} by MaculaMap {results.version}.")
    return " ".join([*parts, "Brackets hold 95% intervals."])


def cautions(results: Results) -> Iterator[str]:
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


def progress(results: Results) -> Section:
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


def design_sections(results: Results) -> Iterator[Section]:
    conduct, notes = results.conduct, list(results.notes)
    if conduct and conduct.made_by_version:
        notes.append(f"The pictures were frozen by MaculaMap {conduct.made_by_version}.")
    yield Section("Design and data", [*notes, INTERVALS])
    if conduct:
        for wording, answers in conduct.wordings_seen:
            title = "Instructions to graders"
            title += f", for {counted(answers, 'answer')}" * (len(conduct.wordings_seen) > 1)
            rows = [(question.text, "; ".join(labels(question))) for question in wording.questions]
            lines = list(filter(None, wording.instructions.splitlines()))
            yield Section(title, lines, [("Question", "Answers"), *rows])
        yield _amendments(conduct)


def comments(results: Results, *, by_arm: bool) -> Iterator[Section]:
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
            minute(entry.time),
            entry.text + f" Checksum of its answers: {entry.checksum[:16]}." * bool(entry.checksum),
            *(entry.reason, entry.by),
        )
        for entry in conduct.amendments
    ]
    return Section(title, lines, [("When", "What", "Why", "By"), *rows])
