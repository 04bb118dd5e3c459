"""Scores as a tidy table, from a study or from a CSV file."""

from collections import defaultdict
from dataclasses import dataclass, field
from datetime import datetime
from pathlib import Path

import msgspec

from maculamap.datasets.tables import Row, read_table
from maculamap.errors import DatasetError
from maculamap.studies.design import MAX_CASES, MAX_GRADERS, SCORES

ONLY_ARM = "Reconstruction"
UNGRADABLE_WORDS = ("ungradable", "u")
MISSING_WORDS = ("", "na", "n/a", "-")
MAX_ARMS = 20
LIMITS = {"grader": MAX_GRADERS, "case": MAX_CASES, "arm": MAX_ARMS}


class Rating(msgspec.Struct, frozen=True):
    """One showing to one grader."""

    grader: str
    case: str
    patient: str
    arm: str
    showing: int
    """Which showing this is: 1, or 2 for a hidden repeat. Only the first counts for an arm."""
    is_answered: bool
    score: int | None
    """The score; None where it is ungradable, or not yet answered."""
    comment: str = ""
    time: datetime | None = None
    revisions: int = 0


@dataclass(frozen=True)
class Ratings:
    title: str
    rows: list[Rating]
    arms: tuple[str, ...]
    notes: tuple[str, ...] = ()
    adjudicated: dict[tuple[str, str], int | None] = field(default_factory=dict)
    """The adjudicated scores by case and arm; None for ungradable."""


def read_ratings(path: Path) -> Ratings:
    """Read a CSV with the columns grader, case and score, and maybe arm, patient and showing."""
    rows: dict[tuple[str, str, str, int], Rating] = {}
    spellings: dict[str, dict[str, str]] = defaultdict(dict)
    patients: dict[str, str] = {}
    adjudicated = {}

    def name(column: str, text: str) -> str:
        """A name in its first spelling, since case does not tell names apart."""
        spelling = spellings[column].setdefault(text.casefold(), text)
        if column in LIMITS and len(spellings[column]) > LIMITS[column]:
            raise DatasetError(f"{path} has more than the limit of {LIMITS[column]:,} {column}s.")
        return spelling

    for row in read_table(path, ["grader", "case", "score"]):
        grader, case = name("grader", row.text("grader")), name("case", row.text("case"))
        arm = name("arm", row.text("arm")) if "arm" in row.cells else ONLY_ARM
        patient = name("patient", row.text("patient")) if "patient" in row.cells else case
        showing = int(row.number("showing")) if row.cells.get("showing") else 1
        if patients.setdefault(case, patient) != patient:
            raise DatasetError(f"{row.place} gives case {case} a second patient.")
        if showing not in (1, 2):
            raise DatasetError(
                f"{row.place} has {showing} for showing; it is 1, or 2 for a repeat."
            )
        if (grader, case, arm, showing) in rows:
            raise DatasetError(
                f"{row.place} scores case {case} a second time for grader {grader}; "
                "remove it, or tell them apart with a column named arm or showing."
            )
        rating = Rating(grader, case, patient, arm, showing, *_score(row, "score"))
        rows[grader, case, arm, showing] = msgspec.structs.replace(
            rating, comment=row.cells.get("comment", "")
        )
        is_adjudicated, verdict = _score(row, "adjudicated_score")
        if is_adjudicated:
            adjudicated[case, arm] = verdict
    if not rows:
        raise DatasetError(f"{path} holds no scores.")
    arms = tuple(dict.fromkeys(rating.arm for rating in rows.values()))
    is_by_case = all(case == patient for case, patient in patients.items())
    notes = ("The table names no patients, so each case counts as one.",) if is_by_case else ()
    return Ratings(path.stem, list(rows.values()), arms, notes, adjudicated)


def _score(row: Row, column: str) -> tuple[bool, int | None]:
    text = row.cells.get(column, "").casefold()
    if text in MISSING_WORDS + UNGRADABLE_WORDS:
        return text in UNGRADABLE_WORDS, None
    if not text[0].isdigit() or row.number(column) not in SCORES:
        raise DatasetError(f"{row.place} has {text} for {column}; write 0, 1, 2, 3 or ungradable.")
    return True, int(row.number(column))
