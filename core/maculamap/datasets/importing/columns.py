"""Choose the columns of a spreadsheet that hold the patient, the date, the eye and thickness."""

from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass, replace
from datetime import date

from maculamap.datasets.importing.blocks import TableBlock
from maculamap.datasets.importing.questions import NONE, Ask, FileQuestion
from maculamap.errors import DatasetError
from maculamap.geometry.laterality import Eye
from maculamap.tables.cells import HEAD_ROWS, Cell
from maculamap.tables.dates import date_readings
from maculamap.tables.headings import (
    BORN,
    CENTRE,
    DATE,
    DEVICE,
    EYE,
    NAME,
    PATIENT,
    SCANNED,
    SEX,
    THICKNESS_ROLES,
    Fit,
    Heading,
    eye_in,
)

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
OUTRANKED = {PATIENT: {Fit.POSSIBLE}, CENTRE: {Fit.PLAIN}}
"""The rivals that an exact heading beats without a question. For other roles, it beats all.

A plain "ID" may be what the photos have, and "Baseline CST" may be of the date that was chosen.
"""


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
        """One eye's own columns, and unless one of them is sure, those that both eyes share."""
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
            role == DATE and unknown and rivals[0].fit is Fit.PLAIN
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
    beaten = OUTRANKED.get(best.role, {Fit.POSSIBLE, Fit.PLAIN}) if best.fit is Fit.EXACT else ()
    return all(other.fit in beaten for other in others)
