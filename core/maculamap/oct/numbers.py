"""Read files that hold numbers, not colours, and judge whether the numbers are micrometres."""

import math
import zipfile
from pathlib import Path
from typing import IO

import numpy as np
from numpy.lib import format as npy
from PIL import Image

from maculamap.arrays import Array
from maculamap.errors import MapError, UnknownUnitError
from maculamap.oct.gaps import ringed_by
from maculamap.photos.pixels import EXIF_ORIENTATION, upright

MAX_SIDE = 4096
MIN_SIDE = 16
NPZ_KEY = "thickness_um"
NO_VALUE_CODES = (9999, 32767, 65535)
USUAL_UM = (100.0, 1000.0)
"""The range in which the median of any macula's map lies."""
MAX_UM = 2500.0
HOLE_RIM_UM = 60.0
OTHER_UNITS = {"millimetres": 1000.0, "tenths of a µm": 0.1, "hundredths of a µm": 0.01}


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
