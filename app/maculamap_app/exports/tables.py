"""CSV that is safe to open in a spreadsheet."""

import csv
import io
from collections.abc import Collection, Iterable, Mapping, Sequence

from maculamap.estimate.readings import Reading
from maculamap.geometry.laterality import Eye
from maculamap.thickness.etdrs import Sector

FORMULA_STARTS = ("=", "+", "-", "@", "\t", "\r", "\n")
SECTOR_READING_COLUMNS = [
    f"{sector.name_in(Eye.OS)}{part}_um" for sector in Sector for part in ("", "_low", "_high")
]

YES_OR_NO = {True: "yes", False: "no", None: None}

Cell = str | int | float | None


def as_text(cell: Cell) -> Cell:
    """Escape a cell with an apostrophe, if a spreadsheet would run it as a formula."""
    could_run = isinstance(cell, str) and cell.lstrip(" ").startswith(FORMULA_STARTS)
    return f"'{cell}" if could_run else cell


def sector_cells(sectors: Mapping[str, Reading]) -> dict[str, Cell]:
    """The cells of `SECTOR_READING_COLUMNS`, from readings by their clinical names."""
    return {
        f"{name}{part}_um": round(value_um)
        for name, one in sectors.items()
        for part, value_um in (("", one.value_um), ("_low", one.low_um), ("_high", one.high_um))
    }


def csv_text(rows: Iterable[Sequence[Cell]]) -> str:
    buffer = io.StringIO()
    csv.writer(buffer).writerows([as_text(cell) for cell in row] for row in rows)
    return buffer.getvalue()


def csv_of(columns: Collection[str], rows: Iterable[Mapping[str, Cell]]) -> str:
    """CSV with a header, in which whatever a row lacks is empty."""
    return csv_text([list(columns), *([row.get(name) for name in columns] for row in rows)])
