"""A study's report, in the order in which it is read. The terminal, window and PDF all show it."""

from collections.abc import Iterator
from dataclasses import dataclass

from maculamap.evaluation.tables import Section
from maculamap.studies.questions import Kind
from maculamap.studies.results import QuestionResults, Results
from maculamap_app.exports.studies.agreement import (
    adjudication_sections,
    agreement_sections,
    agreement_table,
    overall_agreement,
)
from maculamap_app.exports.studies.answers import (
    difference_sections,
    pooled_table,
    score_sections,
)
from maculamap_app.exports.studies.conduct import (
    cautions,
    comments,
    day,
    design_sections,
    overview,
    progress,
)
from maculamap_app.exports.studies.endpoint import endpoint_sections
from maculamap_app.exports.studies.plots import Plot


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
    if by_arm:
        sections = [
            *endpoint_sections(results),
            *score_sections(results, with_differences=not results.accuracy),
            *agreement_sections(results, by_arm=True),
            *adjudication_sections(results, by_arm=True),
            *(
                section
                for further in enumerate(results.further, 2)
                for section in _question(*further)
            ),
            progress(results),
        ]
    else:
        sections = [
            progress(results),
            *agreement_sections(results, by_arm=False),
            *adjudication_sections(results, by_arm=False),
        ]
    sections += [*design_sections(results), *comments(results, by_arm=by_arm)]
    issued = f"{day(results.date)} · MaculaMap {results.version}"
    return StudyReport(results.title, issued, overview(results), list(cautions(results)), sections)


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
    yield Section(title, lines, pooled_table(results))
    yield from difference_sections(results, f"Differences between arms in question {number}")
    if found := overall_agreement(results):
        table_of_agreement = agreement_table(question, found)
        yield Section(f"Agreement on question {number}", rows=table_of_agreement, is_minor=True)
