"""Read a table whose columns the caller knows, such as `pairs.csv` or a study's scores."""

import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from maculamap.errors import DatasetError
from maculamap.tables.cells import HEAD_ROWS, Line, read_sheets
from maculamap.tables.headings import FILE, NAME, PATIENT, Certainty, read_headings

NO_LABEL = frozenset({"na", "n/a", "#n/a", "nan", "null", "none", "unknown", "-", "?"})
YES_OR_NO = {
    **dict.fromkeys(("1", "yes", "y", "true"), True),
    **dict.fromkeys(("0", "no", "n", "false"), False),
}
PLAIN_NUMBER = re.compile(r"[+-]?\d*[.,]?\d+([eE][+-]?\d+)?")
WHOLE_NUMBER = re.compile(r"0*(\d+?)([.,]0+)?")
EXPONENT_ID = re.compile(r"(\d)(?:[.,](\d+))?[eE]\+(\d{1,3})")
"""What a spreadsheet makes of a long number, often dropping the digits that told it from others."""
MISLEADING = re.compile(r"id|(study|case)_?(id|n\w*|code|ref)|(centre|(inner|outer)_[a-z]+)_um")
"""Headings that may number the rows and not the patients, and those of `predict`'s estimates."""
SHIFTED = (
    "has more cells than the header, or a comma within a text; put such a text in quotes, and "
    "name every column"
)


@dataclass(frozen=True)
class Row:
    """One row of a table, with its cells by their columns' keys."""

    place: str
    """The file and the line, for messages."""
    cells: dict[str, str]
    headings: tuple[tuple[str, str], ...] = ()
    """Every column's key, with its heading as it was written."""

    def text(self, column: str) -> str:
        """A cell's name or ID, which must be there."""
        return self.label(column) or self._filled(column)

    def label(self, column: str) -> str:
        """A cell's name or ID, which may be empty."""
        text = self.cells.get(column, "")
        if not (number := EXPONENT_ID.fullmatch(text)):
            return text
        first, rest, exponent = number.groups("")
        if len(rest) != int(exponent):
            raise DatasetError(
                f"{self.place} has {text} for {column}, an ID that a spreadsheet has rounded; "
                "format the column as text, and fill it in again from its source."
            )
        return first + rest

    def number(self, column: str) -> float:
        """A cell's number, with a decimal point or comma. 1,234 could be either, and is refused."""
        text = self._filled(column)
        if not PLAIN_NUMBER.fullmatch(text) or re.fullmatch(r"[1-9]\d{0,2},\d{3}", text):
            raise DatasetError(f"{self.place} has {text} for {column}; write it like 1234.5.")
        return float(text.replace(",", "."))

    def finding(self, column: str) -> str:
        """A cell's words as `plain_label` spells them. It is empty for n/a and its like."""
        text = plain_label(self.cells.get(column, ""))
        return "" if text in NO_LABEL - {"none"} else text

    def yes_or_no(self, column: str) -> bool | None:
        """A cell's answer, or None where it gives none."""
        if (text := self.finding(column)) and text not in YES_OR_NO:
            raise DatasetError(f"{self.place} has {self.cells[column]} for {column}; write 0 or 1.")
        return YES_OR_NO.get(text)

    def _filled(self, column: str) -> str:
        if not self.cells.get(column):
            raise DatasetError(f"{self.place} has no {column}.")
        return self.cells[column]


def plain_label(text: str) -> str:
    """A label in one spelling, since a spreadsheet turns 007 into 7, and a script into 7.0."""
    number = WHOLE_NUMBER.fullmatch(text)
    return number[1] if number else text.casefold()


def _refuse(message: str) -> None:
    raise DatasetError(message)


def read_table(
    path: Path,
    columns: Sequence[str],
    synonyms: Mapping[str, str] | None = None,
    report: Callable[[str], None] = _refuse,
    roles: Mapping[str, str] | None = None,
) -> list[Row]:
    """The rows below the first one that names all `columns`. Titles and empty rows are skipped.

    A column's key is its heading in small letters, with underscores. The columns `file` and
    `patient` are found under any heading that `tables.headings` knows for them.

    Args:
        path: A CSV file, or a workbook, whose first sheet with these columns is read.
        columns: The keys of the columns that the table must have.
        synonyms: For a column of the caller's own, a pattern of the other keys that it may have.
        report: Is given a sentence on each faulty row. By default, that raises DatasetError.
        roles: Further roles of `tables.headings` to look for, each with the key that it gets.

    Raises:
        DatasetError: The file cannot be read, lacks a column, or has two that could be the same.
    """
    synonyms, roles = synonyms or {}, {FILE: "file", PATIENT: "patient", **(roles or {})}
    for sheet in read_sheets(path).values():
        lines = [line for line in sheet if any(line.cells)]
        for index, header in enumerate(lines[:HEAD_ROWS], start=1):
            if set(columns) <= set(keys := _keys(header.texts, synonyms, roles)):
                headings = tuple(zip(keys, header.texts, strict=True))
                for column in (*columns, *synonyms, *roles.values()):
                    _check_is_there_once(path, column, [w for k, w in headings if k == column])
                return _rows(path, header, lines[index:], headings, report)
    raise DatasetError(f"{path} needs a header row with the columns {', '.join(columns)}.")


def shifted_rows(header: Sequence[Line], lines: Sequence[Line]) -> set[int]:
    """The numbers of the rows whose cells an unquoted comma has moved along.

    Such a row has more cells than its header. An empty cell too many counts, unless every row ends
    in one. Where rows may leave out their last cells, only the comma's spacing gives it away.
    """
    named = max(n for line in header for n, cell in enumerate(line.cells, start=1) if cell)
    shifted = {line.number for line in lines if any(line.cells[named:])}
    width = max(len(line.cells) for line in header)
    shortest = min((len(line.cells) for line in lines), default=0)
    if all(len(line.cells) > shortest for line in lines if line.number in shifted):
        width = max(width, shortest)
    if not any(line.has_comma_in_text for line in header):
        shifted |= {line.number for line in lines if line.has_comma_in_text}
    return shifted | {line.number for line in lines if len(line.cells) > width}


def _check_is_there_once(path: Path, column: str, headings: Sequence[str]) -> None:
    if len(headings) > 1:
        raise DatasetError(
            f"{path.name} has two columns that could be the {column}, “{headings[0]}” and "
            f"“{headings[1]}”; give the right one alone the heading {column}."
        )


def _key(text: str) -> str:
    return "_".join(text.casefold().replace("-", " ").split())


def _keys(texts: Sequence[str], synonyms: Mapping[str, str], roles: Mapping[str, str]) -> list[str]:
    """Each heading's key. Another name for a column counts only where none is its own."""
    keys = [_key(text) for text in texts]
    for column, pattern in synonyms.items():
        if column not in keys:
            keys = [column if re.fullmatch(pattern, key) else key for key in keys]
    taken = {*keys} & {*synonyms, *roles.values()}
    free = [
        heading
        for heading, key in zip(read_headings(texts), keys, strict=True)
        if heading.is_sure and not (heading.eye or key in taken or MISLEADING.fullmatch(key))
    ]
    for role, column in roles.items():
        found = [one for one in free if one.role == role]
        if role == PATIENT:  # Without an ID, the name keeps a patient's rows together.
            found = found or [one for one in free if (one.role, one.fit) == (NAME, Certainty.EXACT)]
        for heading in () if column in taken else found:
            keys[heading.column] = column
    return keys


def _rows(
    path: Path,
    header: Line,
    lines: Sequence[Line],
    headings: tuple[tuple[str, str], ...],
    report: Callable[[str], None],
) -> list[Row]:
    keys, first = [key for key, _ in headings], [_key(text) for text in header.texts]
    lines = [line for line in lines if list(map(_key, line.texts)) != first]
    rows, shifted = [], shifted_rows([header], lines)
    for line in lines:
        place = f"Line {line.number} of {path.name}"
        if line.number in shifted:
            report(f"{place} {SHIFTED}.")
        else:
            rows.append(Row(place, dict(zip(keys, line.texts, strict=False)), headings))
    return rows
