"""Read a grid of numbers from CSV, as spreadsheets and scripts save it."""

import re
import unicodedata
from collections import Counter
from functools import cache
from pathlib import Path

import numpy as np

from maculamap.arrays import Array
from maculamap.errors import DatasetError, MapError
from maculamap.oct.numbers import MIN_SIDE, check_shape
from maculamap.tables.cells import DELIMITERS, read_sheets

MAX_MEGABYTES = 16
NO_VALUE = frozenset(
    {"", "-", "--", "nan", "na", "n/a", "#n/a", "null", "none", "inf", "-inf", "infinity"}
)
NUMBER = re.compile(r"[+-]?(\d[\d.,]*|[.,]\d+)(e[+-]?\d+)?")
THOUSANDS = re.compile(r"[1-9][.,]\d{3}")
IGNORED = re.compile(r"\s|\0|'|[μu]m$")
NOT_A_MAP = "The file is not a map in npy, npz, CSV or a picture format"

_Line = tuple[int, list[str]]


def read_sheet(path: Path) -> Array:
    """A table's grid of numbers, without titles, header row or index column.

    Empty cells are NaN.
    """
    if path.stat().st_size > MAX_MEGABYTES * 1_000_000:
        raise MapError(f"The file is no picture or array, and over {MAX_MEGABYTES} MB as a table.")
    lines = _body(_lines(path))
    grid = _without_index(_numbers(lines))
    # Only the corner between a header row and an index column may hold a word.
    for number, cells in lines[len(lines) - len(grid) :]:
        if word := next(filter(_is_text, cells), None):
            raise MapError(f"Line {number} has {word[:20]} where a number should be.")
    columns = _without_index(_without_index(grid.T)[::-1])[::-1]
    grid = _without_padding(columns.T)
    check_shape(grid.shape)
    return grid


def _lines(path: Path) -> list[_Line]:
    try:
        sheet = read_sheets(path, f"{DELIMITERS} ").get("", [])
    except DatasetError as error:
        raise MapError(f"{NOT_A_MAP}: {error}") from error
    if sum(len(line.cells) >= MIN_SIDE for line in sheet) < MIN_SIDE:
        raise MapError(f"{NOT_A_MAP}; a CSV map is a grid of at least {MIN_SIDE} by {MIN_SIDE}.")
    plain = cache(lambda cell: IGNORED.sub("", unicodedata.normalize("NFKC", cell).lower()))
    return [(line.number, list(map(plain, line.cells))) for line in sheet]


def _is_text(cell: str) -> bool:
    return cell not in NO_VALUE and not NUMBER.fullmatch(cell)


def _body(lines: list[_Line]) -> list[_Line]:
    """The lines without the rows of words above and below the grid, or the columns beside it."""
    width = Counter(len(cells) for _, cells in lines).most_common(1)[0][0]
    words = Counter(n for _, cells in lines for n, cell in enumerate(cells) if _is_text(cell))
    kept = [column for column in range(width) if words[column] <= len(lines) / 2]
    if not kept:
        raise MapError("The table holds words, not a grid of thicknesses.")
    lines = [(number, cells[kept[0] : kept[-1] + 1] + cells[width:]) for number, cells in lines]
    width = kept[-1] + 1 - kept[0]

    def is_caption(cells: list[str]) -> bool:
        numbers = sum(bool(NUMBER.fullmatch(cell)) for cell in cells)
        return len(cells) < width / 2 or (numbers < width / 4 and any(map(_is_text, cells)))

    body = [(number, cells) for number, cells in lines if not is_caption(cells)]
    filled = [number for number, cells in body if any(cells)] or [0]
    for number, cells in lines:
        if filled[0] < number < filled[-1] and is_caption(cells) and any(cells):
            raise MapError(f"Line {number} interrupts the grid; a file holds one map alone.")
    for number, cells in body:
        if any(cells[width:]) or (len(cells) < width - 1 and any(cells)):
            raise MapError(f"Line {number} has {len(cells)} cells, and the others have {width}.")
    return [(number, [*cells, *[""] * width][:width]) for number, cells in body]


def _numbers(lines: list[_Line]) -> Array:
    """The cells as numbers. 1,050 has a decimal comma only if the file's other cells do."""
    values = {cell: np.nan for _, row in lines for cell in row}
    cells = [cell for cell in values if NUMBER.fullmatch(cell)]
    decimal_marks = {_last_mark(cell) for cell in cells if not THOUSANDS.fullmatch(cell)}
    for cell in cells:
        mark = _last_mark(cell)
        whole, _, rest = cell.rpartition(mark) if mark in decimal_marks - {""} else (cell, "", "")
        values[cell] = float(re.sub("[.,]", "", whole) + (f".{rest}" if rest else ""))
    return np.array([[values[cell] for cell in row] for _, row in lines], ndmin=2)


def _last_mark(cell: str) -> str:
    return cell.rstrip("0123456789e+-")[-1:]


def _without_index(grid: Array) -> Array:
    """Drop a first row that counts or measures the columns: even steps, unlike the next row's."""
    filled = np.flatnonzero(np.isfinite(grid).any(axis=1))
    if len(filled) < MIN_SIDE:
        return grid
    first, second = grid[filled[0], 1:], grid[filled[1], 1:]
    steps = np.diff(first[np.isfinite(first)])
    if len(steps) < MIN_SIDE - 2 or not np.median(steps):
        return grid
    is_even = np.allclose(steps, np.median(steps), rtol=0.3, atol=0)
    is_like_next = np.isclose(first, second, rtol=0.1).mean() > 0.5
    return grid[filled[0] + 1 :] if is_even and not is_like_next else grid


def _without_padding(grid: Array) -> Array:
    """The grid without empty rows and columns, except in a square, where they are unscanned."""
    rows, columns = (np.flatnonzero(np.isfinite(grid).any(axis=axis)) for axis in (1, 0))
    if not len(rows) or (len(grid) == grid.shape[1] and len(grid) - len(rows) != 1):
        return grid
    if len(rows) == len(columns):
        return grid[np.ix_(rows, columns)]
    if len(grid) == grid.shape[1]:
        return grid
    return grid[rows[0] : rows[-1] + 1, columns[0] : columns[-1] + 1]
