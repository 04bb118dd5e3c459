"""How well graders agree, with each other and with themselves, and what the adjudicator settled."""

from collections.abc import Iterator, Sequence

from maculamap.evaluation.tables import Section
from maculamap.studies.design import counted
from maculamap.studies.questions import UNGRADABLE, Kind, Question
from maculamap.studies.results import GraderAgreement, QuestionResults, Results
from maculamap_app.exports.studies.answers import Table, headings, labels, summary_table
from maculamap_app.exports.studies.conduct import minute

MAX_MATRICES = 10
"""The pairs of five graders. The JSON has the matrices of any number."""


def agreement_table(question: Question, found: Sequence[tuple[str, GraderAgreement]]) -> Table:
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


def overall_agreement(results: QuestionResults) -> list[tuple[str, GraderAgreement]]:
    between = [("All first showings", one) for one in results.agreement]
    return between + [("Own hidden repeats", one) for one in results.repeatability]


def agreement_sections(results: Results, *, by_arm: bool) -> Iterator[Section]:
    question, found = results.question, overall_agreement(results)
    found += [("Before adjudication began", one) for one in results.agreement_before_adjudication]
    if by_arm:
        found += [(arm, one) for arm, own in results.agreement_by_arm.items() for one in own]
    if not any(one.n for _, one in found):
        return
    lines = ["Ungradable cases are left out. Kappa is undefined if no answer varies."]
    if results.agreement_before_adjudication:
        lines.append("Answers changed after adjudication began, so the earlier figures stand too.")
    yield Section("Agreement", lines, agreement_table(question, found))
    for one in results.agreement if len(results.agreement) <= MAX_MATRICES else ():
        first, second = one.graders
        rows = [
            (label, *map(str, counts))
            for label, counts in zip([*labels(question), UNGRADABLE], one.confusion, strict=True)
        ]
        table = [("", *headings(question), UNGRADABLE), *rows]
        note = f"Rows are the answers of {first}, and columns those of {second}."
        yield Section(f"Confusion matrix: {first} and {second}", [note], table, is_minor=True)


def adjudication_sections(results: Results, *, by_arm: bool) -> Iterator[Section]:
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
        rows = summary_table(question, [("Consensus", *arm) for arm in consensus.arms.items()])
    yield Section("Adjudication", [" ".join(lines)], rows)
    if conduct and conduct.late_changes:
        changes = [
            (
                *(minute(one.time), one.grader, one.case, *[one.arm] * by_arm),
                *(question.label(one.before), question.label(one.after)),
            )
            for one in conduct.late_changes
        ]
        table = [("When", "Grader", "Case", *["Arm"] * by_arm, "Before", "After"), *changes]
        yield Section("Answers changed after adjudication began", rows=table, is_minor=True)
