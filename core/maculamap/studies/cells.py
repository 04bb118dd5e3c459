"""Read a name or an answer from a table's cell."""

from unicodedata import normalize

from maculamap.errors import DatasetError
from maculamap.studies.questions import Kind, Question
from maculamap.tables.rows import Row, plain_label

UNGRADABLE_WORDS = ("ungradable", "ungradeable", "u")
MISSING_WORDS = ("", "na", "nan", "n/a", "#n/a", "-")
YES_NO_WORDS = {"n": 0, "false": 0, "y": 1, "true": 1}
YES_OR_NO = Question(Kind.YES_NO).completed()


def one_spelling(text: str) -> str:
    """A name without what makes no new one: case, leading zeros, a full stop or wide letters."""
    return plain_label(normalize("NFKC", text).rstrip("."))


def answer_in(row: Row, column: str, question: Question) -> tuple[bool, int | None]:
    """Whether a cell holds an answer, and its index, which is None for ungradable."""
    text = row.cells.get(column, "")
    known = {one_spelling(option): index for index, option in enumerate(question.options)}
    known |= {str(number): index for index, number in enumerate(question.numbers)}
    known |= YES_NO_WORDS if question.kind is Kind.YES_NO else {}
    if (word := one_spelling(text)) in known:
        return True, known[word]
    if word in MISSING_WORDS + UNGRADABLE_WORDS:
        return word in UNGRADABLE_WORDS, None
    allowed = "yes, no" if question.kind is Kind.YES_NO else ", ".join(map(str, question.numbers))
    heading = dict(row.headings).get(column, column)
    raise DatasetError(f"{row.place} has {text} for {heading}; write {allowed} or ungradable.")


def yes_or_no_in(row: Row, column: str) -> bool | None:
    answer = answer_in(row, column, YES_OR_NO)[1]
    return None if answer is None else bool(answer)
