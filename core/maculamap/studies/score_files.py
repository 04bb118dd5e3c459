"""Read scores from a CSV file: a row for each score, or a column for each grader."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path

import msgspec

from maculamap.errors import DatasetError
from maculamap.photos.details import plain_id
from maculamap.studies.design import MAX_CASES, MAX_GRADERS
from maculamap.studies.questions import (
    ALONE,
    CONTROL,
    PRESETS,
    WITH_ESTIMATE,
    Kind,
    Protocol,
    Question,
)
from maculamap.studies.ratings import Rating, Ratings, Ruling
from maculamap.studies.records import CaseKey
from maculamap.studies.tables import answer_in, one_spelling, yes_or_no_in
from maculamap.tables.rows import Row, read_table

ONLY_ARM = "Reconstruction"
OLD_CONTROL = "average eye"
"""The arm that marks a masked study in a table of version 0.2."""
OWN_QUESTIONS = "own questions"
"""Follows the protocol's name, where a preset's question cannot read the scores."""
MAX_ARMS = 20
LIMITS = {"grader": MAX_GRADERS, "case": MAX_CASES, "arm": MAX_ARMS}
HEADINGS = {
    "case": r"(case|image|photo)_?(id|name|no\.?|nr|number|#)?|id",
    "grader": r"reader|rater|grader_name",
    "score": r"grade|rating",
    "comment": r"comments|notes?|remarks?",
    "adjudicated_score": r"adjudicated|adjudicator|consensus",
}
GRADER_WORDS = re.compile(
    r"\b(grader|reader|rater|observer|reviewer|assessor|expert|ophthalmologist|doctor)\b"
)
REMARK_WORDS = re.compile(r"\b(comment|note|remark|date|time|minute|second|confidence)s?\b")
OTHER_WORDS = re.compile(
    r"\b(adjudicat\w+|age|arm|average|batch|camera|case|cent(er|re)|clinic|cohort|consensus|day|"
    r"device|diagnosis|diff\w*|duration|exam|eye|file\w*|follow ?up|gender|group|hospital|id|image|"
    r"index|laterality|mean|median|model|month|number|oct|order|patient|period|phase|photo|"
    r"protocol|quality|reference|repeat|round|row|scan|sd|sequence|series|session|set|sex|showing|"
    r"side|site|source|stage|stratum|study|sum|thickness|timepoint|total|trial|truth|type|visit|"
    r"wave|week|year)s?\b"
)
"""A heading with one of these words is not a grader's, unless it also says that it is."""


def read_ratings(
    path: Path, questions: tuple[Question, ...] = (), graders: Sequence[str] = ()
) -> Ratings:
    """Without `questions`, the scores are those of the table's protocol, or else the paper's.

    `graders` names the graders' columns, where the headings do not tell them from the others.
    """
    read = read_table(path, ["case"], HEADINGS)
    # A row of dashes or of other marks alone is no case.
    table = [row for row in read if any(map(str.isalnum, "".join(row.cells.values())))]
    if not table:
        raise DatasetError(f"{path} holds no scores.")
    protocol = _protocol(table, has_questions=bool(questions))
    questions = questions or (_usual_question(protocol),)
    names, rows = _Names(path), dict[tuple[str, str, str, int], Rating]()
    cases, verdicts, reopened = dict[str, CaseKey](), {}, set()
    columns = _grader_columns(table, path, graders)
    for row in _one_for_each_score(table, columns) if columns else table:
        rating = _rating(row, names, questions)
        slot = rating.case, rating.arm
        who = rating.grader, *slot, rating.showing
        patient = names.of("patient", row) if "patient" in row.cells else rating.case
        reference, by_model, has_signs = (
            yes_or_no_in(row, column) if protocol is Protocol.THICKENING else None
            for column in ("reference", "model_thickened", "model_signs")
        )
        case = CaseKey(
            *(row.cells.get("source", ""), patient, "", reference),
            is_thickened_by_model=by_model,
            has_signs=has_signs,
        )
        known = cases.setdefault(rating.case, case)
        if (known.patient, known.is_thickened) != (patient, reference):
            other = "patient" if known.patient != patient else "reference"
            raise DatasetError(f"{row.place} gives case {rating.case} a second {other}.")
        if rows.setdefault(who, rating) is not rating:
            raise DatasetError(
                f"{row.place} scores case {rating.case} a second time for grader {rating.grader}; "
                "remove it, or tell them apart with a column named arm or showing."
            )
        is_adjudicated, verdict = answer_in(row, "adjudicated_score", questions[0])
        if is_adjudicated:
            verdicts[slot] = Ruling(verdict)
        if row.cells.get("adjudication") == "reopened":
            reopened.add(slot)
    named = dict.fromkeys(rating.arm for rating in rows.values())
    # A control goes last, so that a difference is always the model's gain.
    arms = tuple(sorted(named, key=lambda arm: arm.casefold() in (OLD_CONTROL, CONTROL.casefold())))
    if protocol is Protocol.THICKENING:
        if set(arms) != {ALONE, WITH_ESTIMATE} or questions[0].kind is not Kind.YES_NO:
            raise DatasetError(f"{path} needs yes or no, for the arms {ALONE} and {WITH_ESTIMATE}.")
        arms = ALONE, WITH_ESTIMATE
    notes = ["Data: a table of scores."]
    if columns:
        notes.append(f"These columns were read as graders: {', '.join(columns.values())}.")
    if all(name == case.patient for name, case in cases.items()):
        notes.append("The table names no patients, so each case counts as one.")
    return Ratings(
        *("Reader study", protocol, questions, list(rows.values()), arms, cases),
        *(tuple(notes), verdicts, frozenset(reopened)),
    )


class _Names:
    """Each name as it was first spelled."""

    def __init__(self, path: Path) -> None:
        self._path = path
        self._spellings: dict[str, dict[str, str]] = defaultdict(dict)

    def of(self, column: str, row: Row) -> str:
        known, text = self._spellings[column], row.text(column)
        spelling = known.setdefault((plain_id if column == "patient" else one_spelling)(text), text)
        if column in LIMITS and len(known) > LIMITS[column]:
            raise DatasetError(
                f"{self._path} has more than the limit of {LIMITS[column]:,} {column}s."
            )
        return spelling


def _protocol(table: list[Row], *, has_questions: bool) -> Protocol | None:
    name, _, remark = table[0].cells.get("protocol", "").casefold().partition(", ")
    if remark == OWN_QUESTIONS and not has_questions:
        raise DatasetError("These scores answer a study's own questions; give their file too.")
    if any(row.cells.get("arm", "").casefold() == OLD_CONTROL for row in table):
        return Protocol.MASKED
    return Protocol(name) if name in list(Protocol) else None


def _usual_question(protocol: Protocol | None) -> Question:
    """A preset's question. A table does not name its scores, so they are numbers."""
    question = PRESETS[protocol or Protocol.PAPER].questions[0]
    if question.kind is not Kind.SCALE:
        return question
    return msgspec.structs.replace(
        question, text="Score", options=tuple(map(str, question.numbers))
    )


def _grader_columns(table: list[Row], path: Path, named: Sequence[str]) -> dict[str, str]:
    """The key and heading of each grader's column. There are none if each row is one score."""
    headings = [(key, written) for key, written in table[0].headings if key]
    keys = [key for key, _ in headings]
    if {"grader", "score"} <= set(keys):
        if named:
            raise DatasetError(f"{path.name} has a column named grader, so it needs no --grader.")
        return {}
    if named:
        wanted = {one_spelling(name): name for name in named}
        graders = [one for one in headings if wanted.pop(one_spelling(one[1]), None)]
        if wanted:
            raise DatasetError(f"{path.name} has no column named {next(iter(wanted.values()))}.")
    else:
        graders = _likely_graders([one for one in headings if one[0] not in HEADINGS], path)
    if not graders or (not named and {"grader", "score"} & set(keys)):
        raise DatasetError(
            f"{path} needs the columns grader, case and score, or case and one for each grader."
        )
    if twice := [written for key, written in graders if keys.count(key) > 1]:
        raise DatasetError(f"{path.name} has two columns for {twice[0]}.")
    return dict(graders)


def _likely_graders(headings: list[tuple[str, str]], path: Path) -> list[tuple[str, str]]:
    """Headings such as "Grader 1", or else names. A table with both kinds is ambiguous."""
    titled, unknown = [], []
    for key, written in headings:
        words = re.sub(r"[\W\d_]+|(?<=[a-z])(?=[A-Z])", " ", written).casefold()
        if REMARK_WORDS.search(words):
            continue
        if GRADER_WORDS.search(words):
            titled.append((key, written))
        elif not OTHER_WORDS.search(words):
            unknown.append((key, written))
    if titled and unknown:
        raise DatasetError(
            f"The column “{unknown[0][1]}” of {path.name} may or may not be a grader's; "
            "name each grader's column with --grader, or remove the others."
        )
    return titled or unknown


def _one_for_each_score(table: list[Row], graders: dict[str, str]) -> Iterator[Row]:
    for row in table:
        for number, (key, written) in enumerate(graders.items()):
            own = {"grader": written, "score": row.cells.get(key, "")}
            own |= {"comment": ""} if number else {}
            yield replace(row, cells=row.cells | own, headings=(("score", written),))


def _rating(row: Row, names: _Names, questions: tuple[Question, ...]) -> Rating:
    showing = row.number("showing") if row.cells.get("showing") else 1
    if showing not in (1, 2):
        raise DatasetError(f"{row.place} has {showing:g} for showing; it is 1, or 2 for a repeat.")
    return Rating(
        names.of("grader", row),
        names.of("case", row),
        names.of("arm", row) if "arm" in row.cells else ONLY_ARM,
        int(showing),
        *answer_in(row, "score", questions[0]),
        further=tuple(answer_in(row, f"score_{n}", q)[1] for n, q in enumerate(questions[1:], 2)),
        comment=row.cells.get("comment", ""),
        place=int(row.number("place_in_order")) if row.cells.get("place_in_order") else 0,
    )
