"""Read a file that holds a map and nothing else, and refuse what could be read in two ways."""

from dataclasses import replace
from pathlib import Path

import numpy as np

from maculamap.arrays import Array, brightest, darkest
from maculamap.errors import MapError
from maculamap.files import open_file
from maculamap.oct import numbers, pictures
from maculamap.oct.colour_maps import MIN_FITTING_SHARE, fitting_share, is_coloured, read_colours
from maculamap.oct.form import MapForm, MapKind
from maculamap.oct.gaps import resampled
from maculamap.oct.maps import MAX_MAP_PX, OctMap
from maculamap.oct.scales import FROM_A_BAR
from maculamap.oct.translucent import MAX_USUAL_MISFIT, likeliest_opacity, read_translucent
from maculamap.photos import reading as photos

MIN_KNOWN_SHARE = 0.1
MAX_GREY_SPREAD = 6
WITH_MARGIN = "with a blank margin that counts as part of its field"
OTHER_PICTURE_SIGNATURES = (b"BM", b"RIFF")


def read_bare_map(path: Path, form: MapForm) -> OctMap:
    """The map in a file, as wide as the form says. Raises MapError, which names the cause."""
    values = _read_numbers(path)
    if values is None:
        values = photos.load_photo(path).overview
    oct_map = (_from_picture if values.ndim == 3 else _from_numbers)(values, form)
    oct_map = replace(oct_map, field_mm=form.field_mm)
    if np.isfinite(oct_map.thickness_um).mean() < MIN_KNOWN_SHARE:
        raise MapError("Nearly all of the map is blank.")
    if pictures.has_margin(oct_map.thickness_um):
        return replace(oct_map, description=f"{oct_map.description}, {WITH_MARGIN}")
    return oct_map


def is_picture(head: bytes) -> bool:
    signatures = photos.PILLOW_SIGNATURES + photos.TIFF_SIGNATURES + OTHER_PICTURE_SIGNATURES
    return head.startswith(signatures) or photos.is_heif(head) or photos.is_dicom(head)


def _read_numbers(path: Path) -> Array | None:
    """The numbers in a file; None for a picture of colours, or of 8-bit greys."""
    with open_file(path) as stream:
        head = stream.read(photos.DICOM_SIGNATURE.stop)
        if head.startswith(b"\x93NUMPY"):
            stream.seek(0)
            return numbers.read_npy(stream)
    if head.startswith(b"PK"):
        return numbers.read_npz(path)
    if head.startswith(photos.TIFF_SIGNATURES):
        return numbers.read_deep_tiff(path)
    if head.startswith(b"\x89PNG") and head[photos.PNG_BIT_DEPTH] > 8:
        return numbers.read_deep_png(path)
    return None if is_picture(head) else numbers.read_csv_grid(path)


def _from_numbers(values: Array, form: MapForm) -> OctMap:
    thickness_um = _bounded(numbers.as_micrometres(values, form.um_per_unit))
    unit = "µm" if form.um_per_unit in (None, 1) else f"units of {form.um_per_unit:g} µm"
    return OctMap(thickness_um, f"Thickness in {unit}")


def _from_picture(rgb: Array, form: MapForm) -> OctMap:
    if (brightest(rgb) - darkest(rgb)).max() <= MAX_GREY_SPREAD and form.scale is None:
        return _from_numbers(rgb[..., 1], form)
    if form.kind == MapKind.MICROMETRES and is_coloured(rgb).any():
        raise MapError("The file is a colour picture, not thickness in µm.")
    rgb = pictures.squared(rgb)
    if translucent := _from_translucent(rgb, form):
        return translucent
    scale = pictures.scale_of(rgb, form)
    if scale is None:
        thickness_um, overlay = pictures.read_marked_overlay(rgb)
        return OctMap(thickness_um, "Topcon overlay", overlay=overlay)
    low, high = scale.limits_um
    description = f"Colour map, {scale.name} scale, {low:g}–{high:g} µm"
    return OctMap(_bounded(read_colours(rgb, scale)), description)


def _from_translucent(rgb: Array, form: MapForm) -> OctMap | None:
    """A translucent map. It needs the device's own bar, since faint rainbows all look alike."""
    scale = form.scale
    if not scale or scale.name != FROM_A_BAR or form.kind == MapKind.OVERLAY:
        return None
    if fitting_share(rgb, scale) >= MIN_FITTING_SHARE:
        return None
    opacity, misfit = likeliest_opacity(rgb, scale)
    if misfit > MAX_USUAL_MISFIT:
        return None
    description = "Translucent map, {} scale, {:g}–{:g} µm".format(scale.name, *scale.limits_um)
    return OctMap(_bounded(read_translucent(rgb, scale, opacity)), description)


def _bounded(thickness_um: Array) -> Array:
    """A square map as fine as the file's finer axis, up to MAX_MAP_PX."""
    return resampled(thickness_um, min(max(thickness_um.shape), MAX_MAP_PX))
