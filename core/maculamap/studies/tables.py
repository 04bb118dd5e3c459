"""Read names and answers from a table's cells, and a coordinator's list of the photos to use."""

from dataclasses import dataclass
from pathlib import Path
from unicodedata import normalize

from maculamap.datasets.names import Folder
from maculamap.errors import DatasetError
from maculamap.photos.details import plain_id
from maculamap.studies.questions import Kind, Question
from maculamap.tables.rows import Row, plain_label, read_table

LIST_HEADINGS = {"stratum": "strata|group", "reference": "reference_answer|answer|thickened"}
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


@dataclass(frozen=True)
class ListedCase:
    patient: str = ""
    stratum: str = ""
    is_practice: bool = False
    has_reference: bool = False
    reference: int | None = None
    """The right answer to the first question; None for ungradable."""
    feedback: str = ""


def read_case_list(path: Path, photos: Path, question: Question | None) -> dict[Path, ListedCase]:
    """The listed photos in this folder. Their references are read if `question` is given."""
    folder, cases = Folder(photos), dict[Path, ListedCase]()
    strata: dict[str, str] = {}
    for row in read_table(path, ["file"], LIST_HEADINGS):
        if (photo := folder.find(row)) in cases:
            raise DatasetError(f"{row.place} names {row.text('file')} a second time.")
        stratum = row.cells.get("stratum", "")
        cases[photo] = ListedCase(
            plain_id(row.label("patient")),
            strata.setdefault(one_spelling(stratum), stratum),
            bool(yes_or_no_in(row, "practice")),
            *(answer_in(row, "reference", question) if question else (False, None)),
            row.cells.get("feedback", ""),
        )
    if all(case.is_practice for case in cases.values()):
        raise DatasetError(f"{path} lists no case to score.")
    return cases
