"""Read a CSV file as spreadsheets save it."""

import csv
import io
import re
import unicodedata
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from maculamap.errors import DatasetError

DELIMITERS = ",;\t|"
PLAIN_NUMBER = re.compile(r"[+-]?\d*[.,]?\d+([eE][+-]?\d+)?")


@dataclass(frozen=True)
class Row:
    place: str
    """The file and the line, for messages."""
    cells: dict[str, str]

    def text(self, column: str) -> str:
        if not self.cells.get(column):
            raise DatasetError(f"{self.place} has no {column}.")
        return self.cells[column]

    def number(self, column: str) -> float:
        """With a decimal point or a decimal comma; 1,234 could be either, and is refused."""
        text = self.text(column)
        if not PLAIN_NUMBER.fullmatch(text) or re.fullmatch(r"[1-9]\d{0,2},\d{3}", text):
            raise DatasetError(f"{self.place} has {text} for {column}; write it like 1234.5.")
        return float(text.replace(",", "."))


def tidied(text: str) -> str:
    """Without the differences that no one can see: kinds of space, and ways to encode an accent."""
    return " ".join(unicodedata.normalize("NFC", text).replace("\0", "").split())


def read_table(path: Path, columns: Sequence[str]) -> list[Row]:
    """The rows below the first one that names all `columns`. Titles and empty rows are skipped."""
    try:
        text = path.read_text("utf-8-sig")
    except OSError as error:
        raise DatasetError(f"{path} cannot be read: {str(error.strerror).lower()}.") from error
    except UnicodeError as error:
        raise DatasetError(f"{path} is not in UTF-8; save it as CSV UTF-8.") from error
    try:
        for delimiter in DELIMITERS:
            if (rows := _rows(text, delimiter, columns, path.name)) is not None:
                return rows
    except csv.Error as error:
        raise DatasetError(f"{path} is not a CSV file: {error}.") from error
    raise DatasetError(f"{path} needs a header row with the columns {', '.join(columns)}.")


def _rows(text: str, delimiter: str, columns: Sequence[str], name: str) -> list[Row] | None:
    reader = csv.reader(io.StringIO(text), delimiter=delimiter, skipinitialspace=True)
    headers = (["_".join(cell.casefold().split()) for cell in cells] for cells in reader)
    header = next((names for names in headers if set(columns) <= set(names)), None)
    if header is None:
        return None
    if repeated := [column for column in columns if header.count(column) > 1]:
        raise DatasetError(f"{name} has two columns named {repeated[0]}.")
    rows = []
    for cells in reader:
        place, values = f"Line {reader.line_num} of {name}", [tidied(cell) for cell in cells]
        if any(values[len(header) :]):
            raise DatasetError(f"{place} has more cells than the header.")
        if any(values) and ["_".join(value.casefold().split()) for value in values] != header:
            rows.append(Row(place, dict(zip(header, values, strict=False))))
    return rows
