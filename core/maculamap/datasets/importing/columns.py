"""Split a sheet into its tables, and choose their columns of patient, date, eye and thickness."""

import re
from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from datetime import date
from typing import NamedTuple

from maculamap.datasets.importing.questions import NONE, Ask, FileQuestion
from maculamap.errors import DatasetError
from maculamap.geometry.laterality import Eye
from maculamap.tables.cells import HEAD_ROWS, Cell, Line
from maculamap.tables.dates import date_readings
from maculamap.tables.headings import (
    BORN,
    CENTRE,
    DATE,
    DEVICE,
    EYE,
    EYES,
    NAME,
    PATIENT,
    SCANNED,
    SEX,
    THICKNESS_ROLES,
    Certainty,
    Heading,
    eye_in,
    read_headings,
)

NUMBER_OR_DATE = re.compile(r"\d[\d\W]*")
EYE_IN_A_TITLE = re.compile(r"\b(?i:(right|left) eyes?)\b|\b(OD|OS|RE|LE)\b")

FIRST_SCAN_YEAR = 1990
SIDES = {Eye.OD: "right", Eye.OS: "left"}
CONTENTS = {
    **{name: f"the thickness of the {name.replace('_', ' ')} sector" for name in THICKNESS_ROLES},
    CENTRE: "the macula's thickness in the central 1 mm",
    PATIENT: "the patient's ID, as the photos have it",
    BORN: "the patient's birth date",
    SEX: "the patient's sex",
    DATE: "the date of the scan",
    EYE: "the eye",
    DEVICE: "the OCT device",
}
CELL_TESTS: dict[str, Callable[[Cell], object]] = {
    PATIENT: bool,
    DATE: lambda cell: any(
        day <= date.today() for day in date_readings(cell, FIRST_SCAN_YEAR).values()
    ),
    EYE: lambda cell: eye_in(str(cell)),
    CENTRE: lambda cell: str(cell)[:1].isdigit() and not date_readings(cell),
}
"""For these roles, a column under an unknown heading is offered too, if a cell of it passes."""
OUTRANKED = {PATIENT: {Certainty.POSSIBLE}, CENTRE: {Certainty.PLAIN}}
"""By role, the weaker headings that an exact one replaces unasked; for other roles, all.

A plain "ID" may be what the photos have, and "Baseline CST" may be of the date that was chosen.
"""


class Title(NamedTuple):
    """The words above some rows, and the number of the row that they end in."""

    text: str
    number: int

    @property
    def eye(self) -> Eye | None:
        eyes = {EYES["".join(found).lower()] for found in EYE_IN_A_TITLE.findall(self.text)}
        return eye_in(self.text) or (eyes.pop() if len(eyes) == 1 else None)


@dataclass
class TableBlock:
    header: list[Line]
    """The rows of headings. There are several where "Right eye" stands over "CST"."""
    headings: list[Heading]
    lines: list[Line] = field(default_factory=list)
    titles: dict[int, Title] = field(default_factory=dict)
    """By a row's number, the title that it stands under."""


def has_known_headings(lines: Sequence[Line]) -> bool:
    return any(map(_is_header, lines[:HEAD_ROWS]))


def find_blocks(sheet: Sequence[Line]) -> list[TableBlock]:
    """The sheet's blocks. Headings that are repeated further down continue their block."""
    lines = [line for line in sheet if any(line.cells)]
    head = lines[:HEAD_ROWS]
    first = next(filter(_is_header, head), None) or max(head, key=lambda one: len(_words(one)))
    blocks: list[TableBlock] = []
    pending: list[Line] = []  # The rows that may be titles, or the upper rows of headings.
    title, index = Title("", 0), 0
    while index < len(lines):
        line, index = lines[index], index + 1
        if line is first or (blocks and _starts_a_block(line, first, len(pending))):
            header = _with_groups(line, pending)
            while index < len(lines) and _continues(header, lines[index]):
                header, index = [*header, lines[index]], index + 1
            above = [one for one in pending if one not in header or len(_filled(one)) == 1]
            title, pending, headings = _title(above, line), [], _headings(header)
            if not blocks or blocks[-1].headings != headings:
                blocks.append(TableBlock(header, headings))
        elif not blocks or _may_be_a_title(line, blocks[-1]):
            pending.append(line)
        else:
            title, pending = _title(pending, pending[-1]) if pending else title, []
            blocks[-1].lines.append(line)
            blocks[-1].titles[line.number] = title
    return blocks


def _filled(line: Line) -> list[int]:
    return [column for column, cell in enumerate(line.cells) if cell]


def _words(line: Line) -> set[str]:
    return {text for text in line.texts if text and not NUMBER_OR_DATE.fullmatch(text)}


def _has_numbers(line: Line) -> bool:
    return any(map(NUMBER_OR_DATE.fullmatch, line.texts))


def _is_header(line: Line) -> bool:
    """Whether a row is mostly words, of which at least two are known headings."""
    words = list(_words(line))
    if _has_numbers(line) and 2 * len(words) <= len(_filled(line)):
        return False
    return len({heading.role for heading in read_headings(words) if heading.is_sure}) > 1


def _starts_a_block(line: Line, first: Line, wordy_rows_above: int) -> bool:
    """Whether a row holds headings. Deep in a run of text, only a repeat of the first ones does."""
    if _has_numbers(line):
        return False
    is_a_repeat = len(_words(line) & _words(first)) > 1
    return is_a_repeat or (wordy_rows_above < HEAD_ROWS and _is_header(line))


def _may_be_a_title(line: Line, block: TableBlock) -> bool:
    """Whether a row holds no measurement: it has no number, or only a few words and an eye."""
    text, filled = " ".join(line.texts).strip(), len(_filled(line))
    needs_eye = not any(heading.role == EYE for heading in block.headings)
    if needs_eye and filled <= 2 < len(block.headings) and EYE_IN_A_TITLE.match(text):
        return True
    return not any(map(str.isdigit, text)) or (filled == 1 and " " in text)


def _title(lines: Sequence[Line], last: Line) -> Title:
    return Title(" ".join(text for line in lines for text in line.texts if text), last.number)


def _with_groups(main: Line, above: Sequence[Line]) -> list[Line]:
    """A row of headings, and the rows right above it that group its columns."""
    header = [main]
    for line in reversed(above):
        is_a_title = _filled(line)[-1] <= _filled(main)[0]
        if line.number + 1 < header[0].number or is_a_title or _has_numbers(line):
            break
        header.insert(0, line)
    return header


def _continues(header: Sequence[Line], line: Line) -> bool:
    """Whether a row divides the headings above it, as "Right" and "Left" do under "CST"."""
    is_indented = _filled(line)[0] > _filled(header[-1])[0] and len(_filled(line)) > 1
    return line.number == header[-1].number + 1 and is_indented and not _has_numbers(line)


def _headings(header: Sequence[Line]) -> list[Heading]:
    """Each column's lowest cell, under those above. A merged cell is kept in its first column."""
    own, groups, carried = [], [], [""] * len(header)
    for column in range(max(_filled(line)[-1] for line in header) + 1):
        cells = [str(line.cell(column)) for line in header]
        filled = [level for level, text in enumerate(cells) if text] or [0]
        carried[filled[0] :] = cells[filled[0] :]
        own.append(cells[filled[-1]])
        groups.append(" ".join(filter(None, carried[: filled[-1]])))
    return [heading for heading in read_headings(own, groups) if heading.text]


@dataclass(frozen=True)
class Columns:
    """The columns that describe one scan in each row. A row with both eyes has two of these."""

    by_role: dict[str, Heading]
    eye: Eye | None
    """The eye that the headings name, where each has columns of its own."""
    names: list[Heading]
    scanned: list[Heading]

    @property
    def thickness(self) -> dict[str, Heading]:
        return {role: one for role, one in self.by_role.items() if role in THICKNESS_ROLES}


def choose_columns(block: TableBlock, name: str, ask: Ask, *, is_eye_titled: bool) -> list[Columns]:
    """The columns of each row's one or two scans. `name` names the sheet in questions.

    Raises DatasetError where there is no patient's ID, or no thickness.
    """
    counts = Counter([heading.text.casefold() for heading in block.headings] + [NONE])
    headings = [
        replace(one, text=f"{one.text} (column {one.column + 1})")
        if counts[one.text.casefold()] > 1
        else one
        for one in block.headings
    ]
    chooser = _Chooser(replace(block, headings=headings), name, ask, is_eye_titled)
    chosen = [chooser.columns(eye) for eye in _eyes(headings, name)]
    if not any(columns.thickness for columns in chosen):
        raise DatasetError(f"There is no column of central or ETDRS thickness in {name}.")
    return [columns for columns in chosen if columns.thickness]


def _eyes(headings: list[Heading], name: str) -> list[Eye | None]:
    """The eyes that have columns of their own, or None alone where each row is of one eye."""
    sided = {heading.eye for heading in headings if heading.eye}
    has_both = len(sided) == 2 and not any(heading.role == EYE for heading in headings)
    if not has_both and not any(one.eye and one.role in THICKNESS_ROLES for one in headings):
        return [None]
    # "CST" stands beside "Right CST" where "Right eye" was typed over the middle of its columns.
    sure = [heading for heading in headings if heading.is_sure and heading.role in THICKNESS_ROLES]
    for heading in sure:
        if not heading.eye and len({h.eye for h in sure if h.eye and h.role == heading.role}) == 1:
            raise DatasetError(
                f"It is not clear which eye “{heading.text}” is of, in column {heading.column + 1} "
                f"of {name}; write right or left in each heading of thickness."
            )
    return [eye for eye in Eye if eye in sided]


@dataclass(frozen=True)
class _Chooser:
    block: TableBlock
    name: str
    ask: Ask
    is_eye_titled: bool

    def columns(self, eye: Eye | None) -> Columns:
        if (patient := self._column(PATIENT, eye, is_expected=True)) is None:
            raise DatasetError(f"There is no column with the patient's ID in {self.name}.")
        found = {PATIENT: patient, DATE: self._column(DATE, eye, is_expected=True)}
        found[EYE] = None if eye else self._column(EYE, eye, is_expected=not self.is_eye_titled)
        rings = {role: self._column(role, eye) for role in THICKNESS_ROLES if role != CENTRE}
        found[CENTRE] = self._column(CENTRE, eye, is_expected=not any(rings.values()))
        found |= rings | {role: self._column(role, eye) for role in (BORN, SEX, DEVICE)}
        names, scanned = (self._with_role(role, eye) for role in (NAME, SCANNED))
        # Beside a column of IDs, "Patient" holds the name.
        names += [h for h in self._with_role(PATIENT, eye) if h.text.casefold() == "patient"]
        by_role = {role: heading for role, heading in found.items() if heading}
        return Columns(by_role, eye, [one for one in names if one != patient], scanned)

    def _with_role(self, role: str, eye: Eye | None) -> list[Heading]:
        """An eye's own columns for a role. If none is certain, the shared columns count too."""
        headings = [heading for heading in self.block.headings if heading.role == role]
        own = [heading for heading in headings if heading.eye is eye]
        if eye is None or role in THICKNESS_ROLES or any(heading.is_sure for heading in own):
            return own
        return [heading for heading in headings if heading.eye in (eye, None)]

    def _column(self, role: str, eye: Eye | None, *, is_expected: bool = False) -> Heading | None:
        """The column that clearly has a role, or else the one that the user names."""
        rivals = sorted(self._with_role(role, eye), key=lambda heading: -heading.fit)
        if not (rivals or is_expected):
            return None
        unknown = [
            heading
            for heading in self.block.headings
            if heading not in rivals and role in CELL_TESTS and self._could_be(heading, role, eye)
        ]
        if not (offered := [*rivals, *unknown]):
            return None
        # A plain "Date" is in doubt beside any other column of dates, such as "Baseline".
        is_clear = _is_clear(rivals) and not (
            role == DATE and unknown and rivals[0].fit is Certainty.PLAIN
        )
        key = "device-column" if role == DEVICE else role  # The key `device` takes its name.
        text = f"Which column of {self.name} holds {CONTENTS[role]}"
        if eye and any(heading.eye for heading in (rivals or offered)):
            key, text = f"{key}-{SIDES[eye]}", f"{text}, for the {SIDES[eye]} eye"
        choices = {heading.text: heading.text for heading in offered} | {NONE: "None of these"}
        default = rivals[0].text if is_clear else NONE if role == BORN else None
        answer = self.ask(FileQuestion(key, f"{text}?", choices, default, is_settled=is_clear))
        return next((heading for heading in offered if heading.text == answer), None)

    def _could_be(self, heading: Heading, role: str, eye: Eye | None) -> bool:
        is_of_eye = heading.eye is eye or (role != CENTRE and heading.eye is None)
        cells = (line.cell(heading.column) for line in self.block.lines[: 5 * HEAD_ROWS])
        return is_of_eye and not heading.role and any(map(CELL_TESTS[role], cells))


def _is_clear(rivals: list[Heading]) -> bool:
    """Whether the first of these headings, which fits best, is the one that is meant."""
    if not (rivals and rivals[0].is_sure):
        return False
    best, *others = rivals
    beaten = (
        OUTRANKED.get(best.role, {Certainty.POSSIBLE, Certainty.PLAIN})
        if best.fit is Certainty.EXACT
        else ()
    )
    return all(other.fit in beaten for other in others)
