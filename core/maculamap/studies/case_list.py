"""A coordinator's list of the photos to use, as a CSV file."""

from dataclasses import dataclass
from pathlib import Path

from maculamap.datasets.names import Folder
from maculamap.errors import DatasetError
from maculamap.studies.cells import answer_in, one_spelling, yes_or_no_in
from maculamap.studies.questions import Question
from maculamap.tables.rows import read_table

HEADINGS = {
    "stratum": "strata|group",
    "reference": "reference_answer|answer|thickened",
}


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
    for row in read_table(path, ["file"], HEADINGS):
        if (photo := folder.find(row)) in cases:
            raise DatasetError(f"{row.place} names {row.text('file')} a second time.")
        stratum = row.cells.get("stratum", "")
        cases[photo] = ListedCase(
            one_spelling(row.label("patient")),
            strata.setdefault(one_spelling(stratum), stratum),
            bool(yes_or_no_in(row, "practice")),
            *(answer_in(row, "reference", question) if question else (False, None)),
            row.cells.get("feedback", ""),
        )
    if all(case.is_practice for case in cases.values()):
        raise DatasetError(f"{path} lists no case to score.")
    return cases
