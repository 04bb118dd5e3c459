"""Thickness that is known only as ETDRS sector means, as `pairs.csv` stores it."""

import math
from collections.abc import Mapping

from maculamap.errors import DatasetError
from maculamap.geometry.laterality import Eye
from maculamap.oct.maps import OctMap
from maculamap.tables.rows import NO_LABEL, Row
from maculamap.thickness.etdrs import Sector, sector_means

SECTOR_NAMES = tuple(sector.name_in(Eye.OS) for sector in Sector)
"""The clinical names, such as `centre` and `inner_nasal`."""
SECTOR_COLUMNS = {name: f"oct_{name}_um" for name in SECTOR_NAMES}
"""The prefix keeps a table that was made from `predict`'s results from passing for the truth."""
PLAUSIBLE_UM = (50, 2000)
MISSING_CODES = (99, 777, 888, 998, 999, 999.9)
"""What people type for a value that is missing. These would pass for a thickness."""

Sectors = Mapping[Sector, float]
"""Mean thickness in µm, by place in the picture, of those sectors that have a value."""


def sectors_of(oct_map: OctMap) -> Sectors:
    means_um = sector_means(oct_map.thickness_um, oct_map.etdrs_grid)
    return {sector: mean for sector, mean in means_um.items() if math.isfinite(mean)}


def sectors_in(row: Row, eye: Eye | None) -> Sectors:
    filled = {
        column for column, text in row.cells.items() if text.casefold() not in {"", *NO_LABEL}
    }
    given = {name: row.number(c) for name, c in SECTOR_COLUMNS.items() if c in filled}
    given = {name: value for name, value in given.items() if value not in MISSING_CODES}
    low, high = PLAUSIBLE_UM
    for name, value_um in given.items():
        if not low <= value_um <= high:
            raise DatasetError(
                f"{row.place} has {value_um:g} for {SECTOR_COLUMNS[name]}, "
                f"which must be {low} to {high} µm, or empty."
            )
    placed = {s: given[s.name_in(eye)] for s in Sector if s.name_in(eye) in given}
    if len(placed) < len(given):
        raise DatasetError(
            f"{row.place} needs OD or OS as its eye_id, to tell which side is nasal."
        )
    return placed
