"""Read a map that is a grid of numbers, and judge whether the numbers are micrometres."""

import math
import re
import unicodedata
import zipfile
from collections import Counter
from functools import cache
from pathlib import Path
from typing import IO

import numpy as np
from numpy.lib import format as npy
from PIL import Image

from maculamap.arrays import Array
from maculamap.errors import DatasetError, MapError, UnknownUnitError
from maculamap.oct.maps import ringed_by
from maculamap.photos.pixels import EXIF_ORIENTATION, upright
from maculamap.tables.cells import DELIMITERS, read_sheets

MAX_SIDE = 4096
MIN_SIDE = 16
NPZ_KEY = "thickness_um"
NO_VALUE_CODES = (9999, 32767, 65535)
USUAL_UM = (100.0, 1000.0)
"""The range in which the median of any macula's map lies."""
MAX_UM = 2500.0
HOLE_RIM_UM = 60.0
OTHER_UNITS = {"millimetres": 1000.0, "tenths of a µm": 0.1, "hundredths of a µm": 0.01}
MAX_MEGABYTES = 16
NO_VALUE = frozenset(
    {"", "-", "--", "nan", "na", "n/a", "#n/a", "null", "none", "inf", "-inf", "infinity"}
)
NUMBER = re.compile(r"[+-]?(\d[\d.,]*|[.,]\d+)(e[+-]?\d+)?")
THOUSANDS = re.compile(r"[1-9][.,]\d{3}")
IGNORED = re.compile(r"\s|\0|'|[μu]m$")
NOT_A_MAP = "The file is not a map in npy, npz, CSV or a picture format"

_Line = tuple[int, list[str]]


def check_shape(shape: tuple[int, ...]) -> None:
    sides = [side for side in shape if side != 1]
    if len(sides) != 2 or min(sides) < MIN_SIDE or max(sides) > MAX_SIDE:
        raise MapError(
            f"The file holds {' by '.join(map(str, shape)) or 1} values, but a map is one grid "
            f"of {MIN_SIDE} to {MAX_SIDE} rows and columns."
        )


def read_npy(stream: IO[bytes]) -> Array:
    """Read an npy array, checking its header first so that nothing pickled or huge is loaded."""
    is_first_version = npy.read_magic(stream) == (1, 0)
    read_header = npy.read_array_header_1_0 if is_first_version else npy.read_array_header_2_0
    shape, _, dtype = read_header(stream)
    if dtype.kind not in "uif":
        raise MapError("The array holds other things than numbers; save a plain array of µm.")
    check_shape(shape)
    stream.seek(0)
    return npy.read_array(stream, allow_pickle=False).squeeze()


def read_npz(path: Path) -> Array:
    with zipfile.ZipFile(path) as archive:
        names = archive.namelist()
        if "xl/workbook.xml" in names or "content.xml" in names:
            raise MapError("This is a workbook; save the sheet as CSV UTF-8.")
        arrays = [name for name in names if name.endswith(".npy")]
        if "stages_um.npy" in arrays:
            raise MapError("This is an estimate that MaculaMap made, not an OCT's map.")
        name = arrays[0] if len(arrays) == 1 else f"{NPZ_KEY}.npy"
        if name not in arrays:
            raise MapError(f"The archive has no array named {NPZ_KEY}.")
        with archive.open(name) as stream:
            return read_npy(stream)


def read_deep_png(path: Path) -> Array | None:
    """The levels of a 16-bit grey PNG; None for any other PNG."""
    import imagecodecs

    with Image.open(path) as image:
        check_shape(image.size)
    return _single_channel(imagecodecs.png_decode(path.read_bytes()))


def read_deep_tiff(path: Path) -> Array | None:
    """The levels of a grey TIFF of more than 8 bits; None for any other TIFF."""
    import tifffile

    with tifffile.TiffFile(path) as tiff:
        page = tiff.pages.first
        if page.bitspersample <= 8:
            return None
        check_shape((len(tiff.pages), page.imagelength, page.imagewidth))
        if page.samplesperpixel > 4 or page.imagedepth > 1:
            check_shape(page.shape)
        pixels = np.moveaxis(page.asarray(), 0, -1) if page.axes[0] == "S" else page.asarray()
        return _single_channel(upright(pixels, page.tags.valueof(EXIF_ORIENTATION, 1)))


def as_micrometres(values: Array, um_per_unit: float | None) -> Array:
    """A file's values in µm, with NaN for what devices write where they did not scan.

    That is zero, negatives and NO_VALUE_CODES.
    """
    if values.dtype.itemsize == 1 and um_per_unit is None:
        raise UnknownUnitError(
            "The map has only 256 grey levels, which cannot be µm; "
            "give the µm per unit, or export it with 16 bits."
        )
    with np.errstate(over="ignore"):
        thickness_um = values.astype(np.float32) * np.float32(um_per_unit or 1)
    known = np.isfinite(thickness_um) & (thickness_um > 0) & ~np.isin(values, NO_VALUE_CODES)
    if not known.any():
        raise MapError("The map has no values above zero.")
    _check_unit(float(np.median(thickness_um[known])), um_per_unit)
    known &= thickness_um <= MAX_UM
    # In a macular hole, the retina thins out towards a zero that is true.
    known |= ringed_by(values == 0, thickness_um < HOLE_RIM_UM, known)
    return np.where(known, thickness_um, np.nan)


def _check_unit(median_um: float, um_per_unit: float | None) -> None:
    low, high = USUAL_UM
    if low <= median_um <= high:
        return
    if um_per_unit is not None:
        raise UnknownUnitError(
            f"At {um_per_unit:g} µm per unit the map's median is {median_um:.4g} µm, "
            "which no macula's is; correct the µm per unit."
        )
    unit = min(OTHER_UNITS, key=lambda name: abs(math.log(median_um * OTHER_UNITS[name] / 280)))
    guess = f" ({OTHER_UNITS[unit]:g} if they are {unit})"
    raise UnknownUnitError(
        f"The map's values, around {median_um:.5g}, are not a macula's thickness in µm; give the "
        f"µm per unit{guess if low <= median_um * OTHER_UNITS[unit] <= high else ''}."
    )


def _single_channel(pixels: Array) -> Array | None:
    """The levels of a grey picture, with 0 where it is transparent; None for a colour one."""
    pixels = np.atleast_3d(pixels)
    has_alpha = pixels.shape[2] in (2, 4)
    colour = pixels[..., :-1] if has_alpha else pixels
    if colour.shape[2] > 1 and np.ptp(np.nan_to_num(colour), axis=2).any():
        return None
    return np.where(pixels[..., -1] > 0, colour[..., 0], 0) if has_alpha else colour[..., 0]


def read_csv_grid(path: Path) -> Array:
    """A CSV file's numbers, without titles, header row or index column. Empty cells are NaN."""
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
