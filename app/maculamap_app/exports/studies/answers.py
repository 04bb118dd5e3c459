"""The tables and plots of one question's answers."""

import math
from collections.abc import Iterator, Sequence

from maculamap.evaluation.tables import Section
from maculamap.stats.figures import UNDEFINED, ValueWithInterval
from maculamap.studies.questions import UNGRADABLE, Kind, Question
from maculamap.studies.results import QuestionResults, ScoreSummary
from maculamap_app.exports.studies.plots import Forest, Plot, Shares, shares_plots

ALL_GRADERS = "All graders"

Table = list[tuple[str, ...]]


def labels(question: Question) -> list[str]:
    return [question.label(index) for index in range(len(question.options))]


def headings(question: Question) -> list[str]:
    """The answers as the heads of columns. Numbers stand for all but a few short words."""
    is_short = question.kind is not Kind.SCALE and len("".join(question.options)) <= 36
    return list(question.options) if is_short else [str(one) for one in question.numbers]


def key_to(question: Question) -> list[str]:
    """A line on what the numbers in `headings` stand for, where there is need."""
    if headings(question) == list(question.options):
        return []
    numbered = zip(question.numbers, question.options, strict=True)
    return ["; ".join(f"{key}: {option}" for key, option in numbered) + "."]


def summary_table(question: Question, named: Sequence[tuple[str, str, ScoreSummary]]) -> Table:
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
    return [("Grader", "Arm", "n", *headings(question), UNGRADABLE, *last), *rows]


def pooled_table(results: QuestionResults) -> Table:
    """All graders together, with a column for each arm."""
    question, arms = results.question, results.pooled.values()
    rows = [("", *results.pooled), ("Answers", *(str(one.n) for one in arms))]
    if question.is_ordered and question.kind is not Kind.YES_NO:
        rows.append(("Mean score", *(f"{one.mean:.2f}" for one in arms)))
    if question.positive_from is not None:
        shares = (f"{one.positive_share:.0%}" for one in arms if one.positive_share)
        rows.append((f"Positive: {question.positive_from} or more", *shares))
    for index, label in enumerate(labels(question)):
        rows.append((label, *(f"{one.shares[index]:.0%}" for one in arms)))
    return rows


def difference_text(question: Question, difference: ValueWithInterval) -> str:
    """A difference between mean scores, or between shares of yes in percentage points."""
    if question.kind is Kind.YES_NO and not math.isnan(difference.value):
        return f"{difference.times(100):+z.0f} points"
    return f"{difference:+z.2f}"


def pooled_plot(results: QuestionResults) -> Plot:
    """The differences between the arms, or without any each arm's answers."""
    question, pooled = results.question, [one for one in results.differences if one.grader is None]
    if not pooled:
        return Shares([(arm, one.counts) for arm, one in results.pooled.items()], labels(question))
    limit, axis = len(question.options) - 1, "Difference in mean score"
    if is_share := question.kind is Kind.YES_NO:
        limit, axis = 100, "Difference in the share of yes, in percentage points"
    rows = [(" − ".join(d.arms), d.mean_difference.times(100 if is_share else 1)) for d in pooled]
    return Forest(rows, limit, axis)


def score_sections(results: QuestionResults, *, with_differences: bool) -> Iterator[Section | Plot]:
    """Each grader's answers to the first question."""
    question = results.question
    named = [(name, *arm) for name, one in results.graders.items() for arm in one.arms.items()]
    note = "First showings only. Ungradable cases are counted, not scored."
    yield Section("Answers by grader", [note, *key_to(question)], summary_table(question, named))
    yield from shares_plots(
        [(f"{who} · {arm}", s.counts) for who, arm, s in named], labels(question)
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
        yield from difference_sections(results, "Differences between arms")


def difference_sections(results: QuestionResults, title: str) -> Iterator[Section]:
    rows = [
        (
            *(" − ".join(one.arms), one.grader or ALL_GRADERS, str(one.n)),
            difference_text(results.question, one.mean_difference),
        )
        for one in results.differences
    ]
    if rows:
        table = [("Arms", "Grader", "Pairs", "Mean difference"), *rows]
        note = "Paired by grader and case."
        yield Section(title, [note], table, is_minor=True)


def _number(value: float | None) -> str:
    return UNDEFINED if value is None else f"{value:.2f}"
