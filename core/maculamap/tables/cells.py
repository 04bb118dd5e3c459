"""The cells of a CSV file or an xlsx workbook, before they are given any meaning."""

import csv
import io
import json
import re
import unicodedata
import warnings
import zipfile
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import closing
from datetime import date, datetime
from itertools import islice
from pathlib import Path
from typing import NamedTuple

from maculamap.errors import DatasetError, reason
from maculamap.files import read_file
from maculamap.tables.headings import read_heading

MAX_MB, MAX_UNPACKED_MB = 50, 200
MAX_CELLS, MAX_WORKBOOK_CELLS = 5_000_000, 1_000_000
MAX_COLUMNS, MAX_ROWS = 500, 1_048_576
"""A workbook's columns beyond these are not read. No workbook that Excel saves has more rows."""
WORKBOOK_SUFFIXES = (".xlsx", ".xlsm", ".xls", ".ods")
TEXT_SUFFIXES = (".csv", ".tsv", ".txt")
DELIMITERS = "\t;|,"
"""Of two that fit equally well, the earlier is taken: the comma may be the decimal mark."""
HEAD_ROWS = 40
"""The rows in which the delimiter and the first headings are looked for."""
COMMA_IN_TEXT = re.compile(r'(?!.*")(?=.*,\S).*[^\W\d_]\.?, [^\W\d_]')
OLD_OFFICE_SIGNATURE, ZIP_SIGNATURE = b"\xd0\xcf\x11\xe0", b"PK\x03\x04"
SAVE_AS = "save it as xlsx or CSV, without a password"

Cell = str | date

warnings.filterwarnings("ignore", module="openpyxl")  # It complains of styles that it drops.


class Line(NamedTuple):
    """A row of a sheet, under the number that the user sees."""

    number: int
    cells: Sequence[Cell]
    has_comma_in_text: bool = False
    """Whether it has a comma spaced as in "Roe, Jo" beside others that are not, and no quotes."""

    def cell(self, column: int) -> Cell:
        return self.cells[column] if column < len(self.cells) else ""

    @property
    def texts(self) -> list[str]:
        return [str(cell) for cell in self.cells]


def read_sheets(path: Path, delimiters: str = DELIMITERS) -> dict[str, list[Line]]:
    """The rows of each visible sheet that holds anything, by the sheet's name.

    A CSV file is one sheet without a name. Raises DatasetError, which names the file.
    """
    try:
        content = read_file(path, MAX_MB)
        if content.startswith(OLD_OFFICE_SIGNATURE):
            raise DatasetError(f"is an old or a locked workbook; {SAVE_AS}")
        is_workbook = content.startswith(ZIP_SIGNATURE)
        sheets = _workbook(content) if is_workbook else {"": _csv(content, delimiters)}
    except OSError as error:
        raise DatasetError(f"{path.name} cannot be read: {reason(error)}.") from error
    except csv.Error as error:
        raise DatasetError(f"{path.name} is not a CSV file: {error}.") from error
    except DatasetError as error:
        raise DatasetError(f"{path.name} {error}.") from error
    return {name: lines for name, lines in sheets.items() if any(any(one.cells) for one in lines)}


def tidied(text: str) -> str:
    """Text without invisible differences: kinds of space, and encodings of accents."""
    return " ".join(unicodedata.normalize("NFC", text).replace("\0", "").split())


def _csv(content: bytes, delimiters: str) -> list[Line]:
    try:
        text = content.decode(json.detect_encoding(content))  # UTF-8, UTF-16 or UTF-32.
    except UnicodeError:
        text = content.decode("cp1252", "replace")  # Excel's plain CSV on Windows.
    # A row takes as long to read as five cells.
    rows = max(map(text.count, "\r\n"))
    if max(map(text.count, delimiters)) + 5 * rows > MAX_CELLS:
        raise DatasetError(f"is over the limit of {MAX_CELLS:,} cells")
    written = io.StringIO(text, None).readlines()

    def split(delimiter: str) -> Iterator[Line]:
        reader = csv.reader(written, delimiter=delimiter, skipinitialspace=True)
        for row in filter(None, reader):
            is_spaced = delimiter == "," and COMMA_IN_TEXT.match(written[reader.line_num - 1])
            yield Line(reader.line_num, [tidied(cell) for cell in row], bool(is_spaced))

    def fit(delimiter: str) -> tuple[int, int]:
        """The most headings that it sets apart in one row, and the most rows of one width."""
        head = [line.texts for line in islice(split(delimiter), HEAD_ROWS) if line.cells[1:]]
        words = ({cell for cell in row[:MAX_COLUMNS] if cell[:1].isalpha()} for row in head)
        known = (sum(read_heading(0, word).is_sure for word in row) for row in words)
        most_known = 0 if delimiter == " " else max((n for n in known if n > 1), default=0)
        return most_known, max(Counter(map(len, head)).values(), default=0)

    return list(split(max(delimiters, key=fit)))


def _workbook(content: bytes) -> dict[str, list[Line]]:
    import openpyxl

    try:
        _check_size(content)
        book = openpyxl.load_workbook(io.BytesIO(content), read_only=True, data_only=True)
        sheets = {}
        with closing(book):
            for sheet in (sheet for sheet in book.worksheets if sheet.sheet_state == "visible"):
                sheet.reset_dimensions()  # Else each row is padded to the size that it claims.
                rows = enumerate(islice(sheet.iter_rows(values_only=True), MAX_ROWS), start=1)
                sheets[sheet.title] = [Line(n, _cells(row[:MAX_COLUMNS])) for n, row in rows if row]
        return sheets
    except DatasetError:
        raise
    except Exception as error:  # The parser meets damage with every kind of exception.
        raise DatasetError(f"is no xlsx workbook, or a damaged one; {SAVE_AS}") from error


def _check_size(workbook: bytes) -> None:
    with zipfile.ZipFile(io.BytesIO(workbook)) as archive:
        if sum(part.file_size for part in archive.infolist()) > MAX_UNPACKED_MB * 1_000_000:
            raise DatasetError(f"is over the limit of {MAX_UNPACKED_MB} MB once unpacked")
        parts = (archive.read(name) for name in archive.namelist() if name.endswith(".xml"))
        # A cell is two XML elements.
        if sum(part.count(b"<") - part.count(b"</") for part in parts) > 2 * MAX_WORKBOOK_CELLS:
            raise DatasetError(f"is over the limit of {MAX_WORKBOOK_CELLS:,} cells; save it as CSV")


def _cells(values: Sequence[object]) -> list[Cell]:
    """A workbook's row without the empty cells at its end, which are only formatting."""
    filled = [column for column, value in enumerate(values, start=1) if value is not None]
    return [_cell(value) for value in values[: max(filled, default=0)]]


def _cell(value: object) -> Cell:
    if isinstance(value, date):
        return value.date() if isinstance(value, datetime) else value
    if isinstance(value, float) and value.is_integer():
        value = int(value)
    return "" if value is None else tidied(str(value))
