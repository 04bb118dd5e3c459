"""A study's results as tables of plain text, for the terminal, the window and the PDF alike."""

from dataclasses import dataclass
from typing import Literal

from maculamap.evaluation.tables import table
from maculamap.studies.ratings import Ratings
from maculamap.studies.results import Agreement, Interval, Results, Summary
from maculamap_app.exports.tables import csv_text

UNDEFINED = "undefined"
CONSENSUS = "Consensus"
Plot = Literal["scores", "differences", "kappas"]
"""The ID of a plot that goes under a table."""


@dataclass(frozen=True)
class Section:
    title: str
    note: str
    rows: list[tuple[str, ...]]
    """The header first."""
    plot: Plot | None = None


def overview(results: Results) -> list[str]:
    unfinished = [name for name, grader in results.graders.items() if not grader.finished]
    lines = [f"{results.cases} cases of {results.patients} patients.", *results.notes]
    if unfinished:
        lines.insert(0, f"Interim results. Not finished: {', '.join(unfinished)}.")
    return [*lines, "Brackets hold 95% bootstrap intervals over patients, where there are enough."]


def summaries(results: Results) -> list[tuple[str, str, Summary]]:
    return [(name, *arm) for name, grader in results.graders.items() for arm in grader.arms.items()]


def sections(results: Results) -> list[Section]:
    scored = summaries(results)
    progress = [
        (name, f"{g.answered} of {g.assigned}", "finished" if g.finished else "not finished")
        for name, g in results.graders.items()
    ]
    positives = [
        (
            *(grader, arm, str(s.positives.n), _number(s.positive_percent, ".1f", "%")),
            *(_number(s.positives.mean), _number(s.positives.sd, ".4f")),
        )
        for grader, arm, s in scored
    ]
    differences = [
        (
            " − ".join(d.arms),
            d.grader or "All graders",
            str(d.n),
            _figure(d.mean, d.interval, "+.2f"),
        )
        for d in results.differences
    ]
    found = [
        Section("Progress", "", [("Grader", "Answered", "State"), *progress]),
        _scores(
            "Scores",
            "First showings only. Ungradable cases are counted, not scored.",
            scored,
            "scores",
        ),
        Section(
            "Positive cases",
            "Those that scored 1 or more.",
            [("Grader", "Arm", "n", "Positive", "Their mean", "SD"), *positives],
        ),
        Section(
            "Differences between arms",
            "In score, paired by grader and case.",
            [("Arms", "Grader", "Pairs", "Mean difference"), *differences],
            "differences",
        ),
        _agreement("Agreement between graders", results.agreement, "kappas"),
        _agreement("Agreement within each grader, on hidden repeats", results.repeatability),
    ]
    if (consensus := results.consensus) and (consensus.adjudicated or not consensus.disagreements):
        note = (
            f"{consensus.adjudicated} of {consensus.disagreements} disagreements were adjudicated; "
            "the others are left out here. The tables above keep the graders' own scores."
        )
        found.append(
            _scores(CONSENSUS, note, [(CONSENSUS, *arm) for arm in consensus.arms.items()])
        )
    return [section for section in found if len(section.rows) > 1]


def results_text(results: Results) -> str:
    parts = [f"{s.title}\n{s.note}".strip() + f"\n\n{table(s.rows)}" for s in sections(results)]
    return "\n\n".join([results.title, "\n".join(overview(results)), *parts])


def tidy_csv(ratings: Ratings) -> bytes:
    """The scores as CSV, a row for each showing. `maculamap study report` reads it back."""

    def score(is_given: bool, value: int | None) -> int | str | None:
        return "ungradable" if is_given and value is None else value

    header = ["grader", "case", "patient", "arm", "showing", "score", "class", "comment", "time"]
    rows = [
        [
            *(r.grader, r.case, r.patient, r.arm, r.showing, score(r.is_answered, r.score)),
            None if r.score is None else "positive" if r.score else "negative",
            *(r.comment, r.time.isoformat(timespec="seconds") if r.time else None, r.revisions),
            score((r.case, r.arm) in ratings.adjudicated, ratings.adjudicated.get((r.case, r.arm))),
        ]
        for r in ratings.rows
    ]
    return csv_text([[*header, "revisions", "adjudicated_score"], *rows]).encode("utf-8-sig")


def _scores(
    title: str, note: str, scored: list[tuple[str, str, Summary]], plot: Plot | None = None
) -> Section:
    header = "Grader", "Arm", "n", "0", "1", "2", "3", "Ungradable", "Mean", "SD"
    rows = [
        (
            *(grader, arm, str(s.n), *map(str, s.counts), str(s.ungradable)),
            *(_figure(s.mean, s.mean_interval), _number(s.sd, ".4f")),
        )
        for grader, arm, s in scored
    ]
    return Section(title, note, [header, *rows], plot)


def _agreement(title: str, found: list[Agreement], plot: Plot | None = None) -> Section:
    rows = [
        (
            " and ".join(a.graders),
            str(a.n),
            _figure(a.raw, a.raw_interval, ".0%"),
            _figure(a.weighted_kappa, a.weighted_kappa_interval),
        )
        for a in found
    ]
    note = "Kappa has quadratic weights. It is undefined without pairs, or if no score varies."
    return Section(title, note, [("Graders", "Pairs", "Same score", "Weighted kappa"), *rows], plot)


def _number(value: float | None, spec: str = ".2f", unit: str = "") -> str:
    return UNDEFINED if value is None else f"{value:{spec}}{unit}"


def _figure(value: float | None, interval: Interval, spec: str = ".2f") -> str:
    span = f" ({interval[0]:{spec}} to {interval[1]:{spec}})" if interval else ""
    return _number(value, spec) + span
