"""Read a spreadsheet of central or ETDRS thickness, with a row for each eye or for both."""

import re
import statistics
import unicodedata
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from datetime import date
from functools import partial
from pathlib import Path

from maculamap.datasets.importing.columns import (
    FIRST_SCAN_YEAR,
    SIDES,
    Columns,
    TableBlock,
    Title,
    choose_columns,
    find_blocks,
    has_known_headings,
)
from maculamap.datasets.importing.questions import (
    NO,
    NONE,
    YES,
    Ask,
    FileQuestion,
    read_dates,
    spelled,
)
from maculamap.datasets.importing.records import FilePart, LeftOut, Measurement, Reason, ScanRecord
from maculamap.datasets.listing import MISSING_CODES, PLAUSIBLE_UM
from maculamap.errors import DatasetError
from maculamap.files import printable
from maculamap.geometry.laterality import Eye
from maculamap.oct.scans import CIRRUS, SPECTRALIS, TOPCON, known_device
from maculamap.photos.details import Details, Patient
from maculamap.tables.cells import Line, read_sheets
from maculamap.tables.headings import (
    BORN,
    CENTRE,
    DATE,
    DEVICE,
    EYE,
    PATIENT,
    SEX,
    UM_PER_UNIT,
    Heading,
    eye_in,
    names_other_tissue,
)
from maculamap.tables.rows import NO_LABEL, SHIFTED, Row, shifted_rows

ALL, UNKNOWN = "all", "unknown"
FIRST_BIRTH_YEAR = 1890
PREVIEW_ROWS, MAX_PREVIEW_ROWS = 4, 12
"""How many rows are shown of each eye under each title, and in all."""
NO_VALUE = NO_LABEL | {"", "0", "--", "–", "—", "nd", "not done", "x"}
THICKNESS = re.compile(r"((?:\d{1,6}(?:[.,]\d*)?|[.,]\d+)(?:e[+-]\d\d?)?) ?(\D*)")
THOUSANDS = re.compile(r"1[.,]\d{3}")
AS_TEXT = re.compile(r"""'(.*)|="(.*)\"""")
"""The two ways to keep a spreadsheet from dropping an ID's leading zeros."""
SEXES = {
    **dict.fromkeys(("f", "female", "woman", "w", "weiblich", "femme"), "F"),
    **dict.fromkeys(("m", "male", "man", "männlich", "h", "homme"), "M"),
}

Result = ScanRecord | LeftOut


def read_spreadsheet(path: Path, ask: Ask) -> list[Result]:
    """A scan for each eye of each row, or why it is left out. The user sees a preview first.

    Raises DatasetError where the file cannot be read, or has no columns for scans.
    """
    if not (sheets := read_sheets(path)):
        raise DatasetError(f"{printable(path.name)} is empty.")
    for asks_all in (False, True):
        reader = _Reader(path, ask, asks_all=asks_all)
        results = reader.read(sheets)
        if not reader.preview or ask(reader.confirmation(results)) == YES:
            return results
    raise DatasetError(f"The preview of {printable(path.name)} was not confirmed.")


def without_contradictions(results: Sequence[Result]) -> list[Result]:
    """Leave out the rows that give one eye different values on one day and device."""

    def visit(scan: ScanRecord) -> tuple[object, ...]:
        patient = scan.details.patient or Patient()
        return patient.id_key, scan.details.taken, scan.details.eye, scan.read().device

    dated = [one for one in results if isinstance(one, ScanRecord) and one.details.taken]
    values = defaultdict(set)
    for scan in dated:
        values[visit(scan)].add(frozenset(scan.read().sectors_um.items()))
    faulty = {scan for scan in dated if len(values[visit(scan)]) > 1}
    message = "Another row gives other values for this eye on this day; keep the right one."
    return [
        LeftOut(one.source, Reason.FAULTY_ROW, message) if one in faulty else one for one in results
    ]


class _Reader:
    """One reading of a spreadsheet, with the answers and the preview that belong to it."""

    def __init__(self, path: Path, ask: Ask, *, asks_all: bool) -> None:
        self._path, self._ask_user, self._asks_all = path, ask, asks_all
        self._answers: dict[tuple[str, ...], str] = {}
        self._notes: list[str] = []
        self.preview: dict[object, list[ScanRecord]] = defaultdict(list)

    def ask(self, question: FileQuestion) -> str:
        """Ask once, although both eyes and many rows may raise the same question."""
        if (key := (question.key, question.text, *question.choices)) not in self._answers:
            if self._asks_all and question.key.partition("-")[0] in (PATIENT, DATE, EYE, CENTRE):
                question = replace(question, is_settled=False)
            self._answers[key] = self._ask_user(question)
        return self._answers[key]

    def read(self, sheets: dict[str, list[Line]]) -> list[Result]:
        name, results = printable(self._path.name), list[Result]()
        titles = [title for title in sheets if has_known_headings(sheets[title])] or list(sheets)
        if len(titles) > 1:
            choices = {title: title for title in titles} | {ALL: "All of them"}
            text = f"Which sheet of {name} holds the thickness?"
            answer = self.ask(FileQuestion("sheet", text, choices))
            titles = [answer] if answer in titles else titles
        for title in titles:
            if not (blocks := [block for block in find_blocks(sheets[title]) if block.lines]):
                raise DatasetError(f"{name} has no rows below its headings.")
            part = f"sheet {title}" if len(sheets) > 1 else ""
            first_title = blocks[0].titles[blocks[0].lines[0].number]
            sheet = _Sheet(FilePart(self._path, part), title, first_title, self.ask)
            for block in blocks:
                results += self._read_block(sheet, block)
        return results

    def _read_block(self, sheet: "_Sheet", block: TableBlock) -> Iterator[Result]:
        is_titled = any(title.eye for title in {*block.titles.values(), Title(sheet.title, 0)})
        for columns in choose_columns(block, sheet.name, self.ask, is_eye_titled=is_titled):
            used = ", ".join(
                f"{role.replace('_', ' ')} from “{heading.text}”"
                for role, heading in (
                    *columns.by_role.items(),
                    *(("name", h) for h in columns.names),
                )
            )
            side = f", {SIDES[columns.eye]} eyes" if columns.eye else ""
            self._notes.append(f"{sheet.name}{side}: {used}.")
            for title, result in sheet.scans(block, columns):
                shown = self.preview[sheet.name, title, columns.eye]
                if isinstance(result, ScanRecord) and len(shown) < PREVIEW_ROWS:
                    shown.append(result)
                yield result

    def confirmation(self, results: Sequence[Result]) -> FileQuestion:
        faulty = sum(isinstance(one, LeftOut) for one in results)
        counts = f"Scans read: {len(results) - faulty:,}. Left out: {faulty:,}."
        scans = [scan for shown in self.preview.values() for scan in shown][:MAX_PREVIEW_ROWS]
        headings = "Where", "Patient", "Date", "Eye", "Thickness in µm", "Device"
        return FileQuestion(
            "preview",
            "\n".join([*self._notes[:MAX_PREVIEW_ROWS], f"{counts} The first were read as:"]),
            {YES: "Yes, that is right", NO: "No, let me choose the columns"},
            YES,
            preview=[headings, *map(_preview_row, scans)],
        )


def _preview_row(scan: ScanRecord) -> tuple[str, ...]:
    details, measured = scan.details, scan.read()
    (sector, value_um), *others = measured.sectors_um.items()
    return (
        scan.source.part.removesuffix(f", {SIDES[details.eye or Eye.OD]} eye"),
        (details.patient or Patient()).full_label,
        spelled(details.taken) if details.taken else "none",
        SIDES[details.eye] if details.eye else "",
        f"{sector.replace('_', ' ')} {value_um:g}"
        + (f", and {len(others)} more" if others else ""),
        measured.device or UNKNOWN,
    )


@dataclass(frozen=True)
class _Sheet:
    source: FilePart
    title: str
    first_title: Title
    ask: Ask

    @property
    def name(self) -> str:
        return str(replace(self.source, path=Path(self.source.path.name)))

    def scans(self, block: TableBlock, columns: Columns) -> Iterator[tuple[Title, Result]]:
        shifted = shifted_rows(block.header, block.lines)
        lines = self._filled_down(columns, block.lines)
        sound = [line for line in lines if line.number not in shifted]
        days = self._dates(columns.by_role.get(DATE), sound, "dates", FIRST_SCAN_YEAR)
        births = self._dates(columns.by_role.get(BORN), sound, "birth-dates", FIRST_BIRTH_YEAR)
        units = {role: self._unit(heading, sound) for role, heading in columns.thickness.items()}
        eye_part = f"{SIDES[columns.eye]} eye" if columns.eye else ""
        for line in lines:
            title = block.titles[line.number]
            parts = self.source.part, f"row {line.number}", eye_part
            source = replace(self.source, part=", ".join(filter(None, parts)))
            cells = {role: str(line.cell(one.column)) for role, one in columns.by_role.items()}
            try:
                if line.number in shifted:
                    raise DatasetError(f"The row {SHIFTED}.")
                self._check_is_macula(line, columns, title)
                patient = _patient(line, columns, births.get(line.number))
                details = Details(patient, days.get(line.number), self._eye(cells, columns, title))
                _check_is_in_place(line, block)
                values_um = _thickness(cells, columns, units)
                if cells.get(DATE) and not details.taken:
                    raise DatasetError(
                        f"“{cells[DATE]}” is not a scan's date; write it like 2024-03-31."
                    )
            except DatasetError as error:
                yield title, LeftOut(source, Reason.FAULTY_ROW, str(error))
                continue
            read = partial(Measurement, self._device(cells.get(DEVICE, "")), None, values_um)
            yield title, ScanRecord(source, details, read, has_map=False)

    def _filled_down(self, columns: Columns, lines: Sequence[Line]) -> Sequence[Line]:
        """The rows, with the patient and date that were written only once for several of them."""
        patient = columns.by_role[PATIENT].column
        if not (blank := [line for line in lines[1:] if not line.cell(patient)]):
            return lines
        text = (
            f"Rows of {self.name} without a patient: {len(blank):,}, such as row "
            f"{blank[0].number}. Is each of the patient in the row above it?"
        )
        choices = {YES: "Yes, the cells were merged or left empty", NO: "No, leave them out"}
        if self.ask(FileQuestion("fill-down", text, choices, NO)) == NO:
            return lines
        shared = [h.column for role, h in columns.by_role.items() if role in (PATIENT, DATE)]
        filled = [lines[0]]
        for line in lines[1:]:
            cells = [line.cell(column) for column in range(max(len(line.cells), max(shared) + 1))]
            for column in () if cells[patient] else shared:
                cells[column] = cells[column] or filled[-1].cell(column)
            filled.append(Line(line.number, cells))
        return filled

    def _dates(
        self, heading: Heading | None, lines: Sequence[Line], key: str, first_year: int
    ) -> dict[int, date | None]:
        if heading is None:
            return {}
        cells = [line.cell(heading.column) for line in lines]
        where = f"the column “{heading.text}” of {self.name}"
        days = read_dates(cells, key, where, self.ask, first_year)
        return {line.number: day for line, day in zip(lines, days, strict=True)}

    def _unit(self, heading: Heading, lines: Sequence[Line]) -> int:
        """The µm in one unit. A centre of 0.25 may be in mm, but it may be a volume as well."""
        found = (THICKNESS.fullmatch(_plain(str(line.cell(heading.column)))) for line in lines)
        bare = [n for one in found if one and not one[2] and (n := float(one[1].replace(",", ".")))]
        if not bare or statistics.median_high(bare) > PLAUSIBLE_UM[1] / 1000:
            return 1
        text = (
            f"The values under “{heading.text}” in {self.name}, such as {bare[0]:g}, are not in "
            "µm. What are they?"
        )
        choices = {"mm": "Thickness in millimetres", "other": "Something else, such as a volume"}
        if heading.um_per_unit != 1000 and self.ask(FileQuestion("unit", text, choices)) != "mm":
            raise DatasetError(f"The column “{heading.text}” holds no thickness in µm or mm.")
        return 1000

    def _check_is_macula(self, line: Line, columns: Columns, title: Title) -> None:
        for heading in columns.scanned:
            if names_other_tissue(text := str(line.cell(heading.column))):
                raise DatasetError(f"Its “{heading.text}” is “{text}”, not the macula's retina.")
        for text in filter(names_other_tissue, (title.text, self.title)):
            question = f"Do the rows under “{text}” in {self.name} hold the macula's thickness?"
            choices = {NO: "No, leave them out", YES: "Yes, that of the whole retina"}
            if self.ask(FileQuestion("macula", question, choices, NO)) == NO:
                raise DatasetError(f"It stands under “{text}”, so it may not be of the macula.")

    def _eye(self, cells: dict[str, str], columns: Columns, title: Title) -> Eye:
        """The eye that the headings, the row, its title or the sheet's name give, in that order."""
        if EYE in cells:
            if eye := eye_in(cells[EYE]):
                return eye
            written = f"“{cells[EYE]}” is not one eye" if cells[EYE] else "The row has no eye"
            raise DatasetError(f"{written}; write right or left, R or L, or OD or OS.")
        # A later title that names no eye may mean the other one, as "Fellow eye" does.
        is_first = title.text in ("", self.first_title.text)
        of_sheet = Title(self.title, 0).eye if is_first else None
        if eye := columns.eye or title.eye or of_sheet:
            return eye
        text = f"Which eye are the rows below row {title.number} of {self.name} of?"
        choices = {side: f"The {side} eye" for side in SIDES.values()} | {NONE: "Leave them out"}
        if eye := eye_in(self.ask(FileQuestion(f"below-row-{title.number}", text, choices))):
            return eye
        raise DatasetError("The row has no eye; add a column for it.")

    def _device(self, written: str) -> str:
        """A known device's name, or the user's answer. A cell's own words might name somebody."""
        if device := known_device(_plain(written)):
            return device
        rows = "the rows that name no known device" if written else "the values"
        text = f"Which OCT measured {rows} in {self.name}? Devices differ by 30 µm and more."
        choices = {name: name for name in (CIRRUS, SPECTRALIS, TOPCON)} | {UNKNOWN: "I do not know"}
        answer = self.ask(FileQuestion("device", text, choices, UNKNOWN, is_open=True))
        return known_device(answer) or ("" if answer.casefold() in NO_LABEL else answer)


def _plain(text: str) -> str:
    return unicodedata.normalize("NFKC", text).casefold()


def _patient(line: Line, columns: Columns, born: date | None) -> Patient:
    cell = line.cell(columns.by_role[PATIENT].column)
    if isinstance(cell, date):
        raise DatasetError("The spreadsheet made a date of this ID; format the column as text.")
    text = next(filter(None, kept.groups()), "") if (kept := AS_TEXT.fullmatch(cell)) else cell
    parts = (str(line.cell(heading.column)) for heading in columns.names)
    name = " ".join(p for p in parts if p.casefold() not in NO_VALUE and not re.search(r"\d", p))
    sex = str(line.cell(columns.by_role[SEX].column)) if SEX in columns.by_role else ""
    patient_id = Row("The row", {"the patient": text}).label("the patient")
    patient = Patient(patient_id, name, birth_date=born, sex=SEXES.get(_plain(sex).strip("."), ""))
    if not patient.is_identified or text.casefold() in NO_LABEL:
        raise DatasetError("The row has no patient's ID.")
    return patient


def _check_is_in_place(line: Line, block: TableBlock) -> None:
    """Refuse both eyes of a row with words for one's thickness: its cells may have moved along."""
    for heading in block.headings:
        if heading.role == CENTRE and heading.is_sure:
            text = str(line.cell(heading.column))
            if _plain(text) not in NO_VALUE and not re.search(r"\d", text):
                raise DatasetError(f"“{text}” under “{heading.text}” is not a number.")


def _thickness(cells: dict[str, str], columns: Columns, units: dict[str, int]) -> dict[str, float]:
    values_um, (low, high), why_none = {}, PLAUSIBLE_UM, "The row has no thickness."
    for role, heading in columns.thickness.items():
        if (text := _plain(cells[role])) in NO_VALUE:
            continue
        found = THICKNESS.fullmatch(re.sub(r"^1 (?=\d{3})", "1", text))
        unit = found and (UM_PER_UNIT.get(found[2]) if found[2] else units[role])
        value_um = round(float(found[1].replace(",", ".")) * unit, 2) if found and unit else 0
        if found and unit == 1 and THOUSANDS.fullmatch(found[1]):
            value_um = float(re.sub(r"\D", "", found[1]))
        written = f"“{cells[role]}” under “{heading.text}”"
        if value_um in MISSING_CODES:
            why_none = f"{written} is taken as the code for a missing value."
        elif low <= value_um <= high:
            values_um[role] = value_um
        else:
            raise DatasetError(f"{written} is not a thickness of {low} to {high} µm.")
    if not values_um:
        raise DatasetError(why_none)
    return values_um
