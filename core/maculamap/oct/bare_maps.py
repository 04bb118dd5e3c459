"""Read a file that holds a map and nothing else, and refuse what could be read in two ways."""

from dataclasses import replace
from functools import cache
from pathlib import Path

import cv2
import numpy as np

from maculamap.arrays import Array, brightest, darkest, fill_blanks
from maculamap.errors import MapError, UnknownPageError, UnknownScaleError
from maculamap.files import open_file
from maculamap.oct import colour_maps, numbers
from maculamap.oct.colour_maps import MIN_FITTING_SHARE, fitting_share, is_coloured, read_colours
from maculamap.oct.form import FROM_A_BAR, PALETTES, MapForm, MapKind, named_scale, versions_of
from maculamap.oct.maps import (
    MAX_MAP_PX,
    OctMap,
    broad_parts,
    grown,
    resampled,
    round_brush,
    stretched,
)
from maculamap.oct.translucent import MAX_USUAL_MISFIT, likeliest_opacity, read_translucent
from maculamap.photos import reading as photos
from maculamap.photos.writing import writing_mask
from maculamap.thickness.colours import TOPCON, ColourScale
from maculamap.thickness.overlay import OVERLAY_PX, read_overlay, unexplained_share

MIN_KNOWN_SHARE = 0.1
MAX_GREY_SPREAD = 6
WITH_MARGIN = "with a blank margin that counts as part of its field"
OTHER_PICTURE_SIGNATURES = (b"BM", b"RIFF")

WORKING_PX = (128, 512)
"""The sides between which a picture is read. Strokes cannot be told in a smaller one."""
COLOUR_SAMPLE_PX = 64
SQUARE_ELONGATION, MIN_SCAN_ELONGATION = 1.05, 1.5
"""A picture whose sides' ratio lies between these has something beside its map.

A longer one is taken to have one pixel for each A-scan and B-scan.
"""
MAX_UNEXPLAINED_SHARE = 0.35
MIN_GREEN_SHARE = 0.1
"""The share of green that a map has. A dark fundus photo has none, and would read as swollen."""
MAX_USUAL_GREY = 90
MAX_OVERLAY_SPREAD = 110
LINE_CONTRAST = 50
BLANK_LEVEL = 2
MIN_SURROUNDINGS_SHARE = 0.02
PAPER_LEVEL = 200
"""The level above which white is paper. An overlay's own white is darker."""
UNKNOWN_COLOURS = (
    "The picture is neither a Topcon overlay nor in a known scale's colours; "
    "if it is a thickness map, give its colour scale."
)
RAINBOW = (
    "This is a rainbow map, and each device gives those colours other thicknesses; "
    "give its scale, which is topcon only for a Topcon's."
)
NOT_ONE_MAP = (
    "The picture is not one square map; crop it to the map alone, or, if it is a device's page, "
    "mark its map and colour bar once."
)
SURELY_A_MAP = "surely_a_map"
"""The ID of an UnknownScaleError for a picture that is painted in some known palette."""


def read_bare_map(path: Path, form: MapForm) -> OctMap:
    """The map in a file, as wide as the form says. Raises MapError, which names the cause."""
    values = _read_numbers(path)
    if values is None:
        values = photos.load_photo(path).overview
    oct_map = (_from_picture if values.ndim == 3 else _from_numbers)(values, form)
    oct_map = replace(oct_map, field_mm=form.field_mm)
    if np.isfinite(oct_map.thickness_um).mean() < MIN_KNOWN_SHARE:
        raise MapError("Nearly all of the map is blank.")
    if has_margin(oct_map.thickness_um):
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
    rgb = squared(rgb)
    if translucent := _from_translucent(rgb, form):
        return translucent
    scale = scale_of(rgb, form)
    if scale is None:
        thickness_um, overlay = read_marked_overlay(rgb)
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


def squared(rgb: Array) -> Array:
    """A square picture within WORKING_PX, with no blended colours."""
    if (elongation := _elongation(rgb)) > SQUARE_ELONGATION:
        content = _without_margins(rgb)
        if _elongation(content) <= SQUARE_ELONGATION:
            rgb = content
        elif elongation < MIN_SCAN_ELONGATION or _has_gap(rgb):
            raise UnknownPageError(NOT_ONE_MAP)
    side = int(np.clip(max(rgb.shape[:2]), *WORKING_PX))
    return cv2.resize(rgb, (side, side), interpolation=cv2.INTER_NEAREST_EXACT)


def has_margin(thickness_um: Array) -> bool:
    """Whether a whole side is blank. Only the user can tell unscanned retina from a frame."""
    known = np.isfinite(thickness_um)
    return not all(side.any() for side in (*known[[1, -2]], *known.T[[1, -2]]))


def scale_of(rgb: Array, form: MapForm) -> ColourScale | None:
    """The scale that the picture is painted in, or None for an overlay."""
    colours = _usual_colours(rgb)
    is_green = bool(len(colours) and np.mean(colours[:, 1] >= colours[:, 0]) >= MIN_GREEN_SHARE)
    if form.kind != MapKind.OVERLAY and form.scale:
        scale = colour_maps.closest(rgb, versions_of(form.scale))
        if fitting_share(rgb, scale) >= MIN_FITTING_SHARE:
            return scale
        if scale != TOPCON:
            raise MapError(f"The picture's colours are not those of the {scale.name} scale.")
    elif form.kind != MapKind.OVERLAY and is_green and _is_vivid(colours):
        share = fitting_share(rgb, TOPCON)
        # Jet runs through some of Topcon's colours.
        if share >= MIN_FITTING_SHARE and share > fitting_share(rgb, _palettes()["jet"]):
            raise UnknownScaleError(RAINBOW, SURELY_A_MAP)
    if form.kind != MapKind.COLOURS and len(colours):
        is_dark = np.median(colours.min(axis=1)) <= MAX_USUAL_GREY
        is_likely = form.kind == MapKind.OVERLAY or (is_green and is_dark)
        if is_likely and unexplained_share(colours) <= MAX_UNEXPLAINED_SHARE:
            return None
    if form.kind == MapKind.OVERLAY:
        raise MapError("The picture's colours are not those of a Topcon overlay.")
    shares = {name: fitting_share(rgb, scale) for name, scale in _palettes().items()}
    likeliest = max(shares, key=shares.__getitem__)
    if shares[likeliest] < MIN_FITTING_SHARE:
        raise UnknownScaleError(UNKNOWN_COLOURS)
    raise UnknownScaleError(
        f"The colours look like the {likeliest} scale; give the scale and the µm at its two ends.",
        SURELY_A_MAP,
    )


def read_marked_overlay(rgb: Array) -> tuple[Array, Array]:
    """The thickness, and the overlay at its size. Strokes and lines of writing are filled in."""
    blank, grey = _surroundings(rgb), darkest(rgb)
    thin = (
        cv2.morphologyEx(grey, cv2.MORPH_TOPHAT, round_brush(len(rgb) // OVERLAY_PX))
        > LINE_CONTRAST
    )
    opaque = brightest(rgb) - grey > MAX_OVERLAY_SPREAD
    marks = blank | thin | opaque | (grey > PAPER_LEVEL)
    if (writing := writing_mask(rgb, np.full_like(grey, 255))) is not None:
        marks |= writing > 0
    cleaned = fill_blanks(rgb, ~grown(marks, 2 + len(rgb) // 400))
    thickness_um = read_overlay(stretched(cleaned, OVERLAY_PX))
    thickness_um[np.isnan(resampled(np.where(blank, np.nan, 0), OVERLAY_PX))] = np.nan
    return thickness_um, stretched(rgb, OVERLAY_PX)


def _is_vivid(colours: Array) -> bool:
    """Whether the usual colour is as bright as an opaque rainbow's."""
    return bool(np.median(brightest(colours[None])) > PAPER_LEVEL)


def _elongation(rgb: Array) -> float:
    return float(max(rgb.shape[:2]) / min(rgb.shape[:2]))


def _is_plain(rgb: Array) -> Array:
    return colour_maps.is_black(rgb) | colour_maps.is_white(rgb)


def _without_margins(rgb: Array) -> Array:
    left, top, wide, tall = cv2.boundingRect((~_is_plain(rgb)).astype(np.uint8))
    return rgb[top : top + tall, left : left + wide] if wide else rgb


def _has_gap(rgb: Array) -> bool:
    return any(_is_plain(rgb).all(axis=axis).any() for axis in (0, 1))


@cache
def _palettes() -> dict[str, ColourScale]:
    return {name: named_scale(name, (0, 1)) for name in PALETTES}


def _usual_colours(rgb: Array) -> Array:
    small = stretched(rgb, COLOUR_SAMPLE_PX)
    colours: Array = small[is_coloured(small)]
    return colours


def _surroundings(rgb: Array) -> Array:
    """The mask of paper, and of black that ends sharply.

    A dark overlay fades into its own black.
    """
    stroke = colour_maps.stroke_px(rgb)
    level = brightest(rgb)
    black = broad_parts(cv2.medianBlur(level, 5) <= BLANK_LEVEL, stroke)
    beyond = grown(black, 2 * stroke) & ~grown(black, stroke)
    is_sharp = beyond.any() and np.median(level[beyond]) > colour_maps.BLACK_LEVEL
    paper = broad_parts(colour_maps.is_white(rgb), stroke)
    if is_sharp and black.mean() >= MIN_SURROUNDINGS_SHARE:
        return paper | (grown(black, stroke) & colour_maps.is_black(rgb))
    return paper
