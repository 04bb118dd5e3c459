"""Read a Topcon .fda's thickness from its layer contours."""

import struct
from dataclasses import replace
from pathlib import Path

import numpy as np

from maculamap.arrays import Array
from maculamap.errors import MapError
from maculamap.files import open_file
from maculamap.geometry.shapes import MIDDLE, Place
from maculamap.oct.devices.rasters import (
    NO_BOUNDARIES,
    NOT_A_VOLUME,
    NOT_THE_MACULA,
    even_raster,
    to_map,
)
from maculamap.oct.form import MapForm
from maculamap.oct.maps import OctMap
from maculamap.oct.scans import HIDDEN_PATIENT, OF_THE_DISC, TOPCON, Scan, ScanHeader
from maculamap.photos.details import padded_text
from maculamap.photos.topcon import FdaFile
from maculamap.thickness.etdrs import Sector, sector_means

SCAN = struct.Struct("<3xB8x3d")
"""The fixation, a B-scan's length and the distance across them in mm, and the µm in a pixel."""
CENTRAL_FIXATION, DISC_FIXATION, MACULAR_FIXATION, WIDE_FIXATION = range(4)
HORIZONTAL, VERTICAL = b"\2", b"\6"
OTHER_MODES = {b"\0": "line", b"\1": "circle", b"\3": "radial", b"\4": "cross", b"\13": "cross"}
FOVEAS = struct.Struct("<153x4d")
"""Where the device found the fovea, and where a user moved it, as shares of the map's sides."""
MAX_MACULAR_MM, MIN_PIT_UM = 10, 20
CONTOUR = struct.Struct("<20sH2I4x")
"""Name, type, A-scans and B-scans. Heights above the B-scan's lower edge follow, in pixels."""
CONTOUR_TYPES = {0: "<u2", 0x100: "<f8"}
BOUNDARIES = {"MULTILAYERS_1": ("MULTILAYERS_6",), "RETINA_1": ("RETINA_2", "RETINA_3")}
"""The inner limiting membrane, and the contours whose deepest is the pigment epithelium's top.

The other of RETINA_2 and RETINA_3 is the ellipsoid zone. Versions differ in which is which.
"""


def list_scans(path: Path) -> list[ScanHeader]:
    with open_file(path) as stream:
        file = FdaFile(stream)
        details, is_encrypted = file.details, bool(file.chunks(b"@PATIENT_INFO_03", 1))
        hides_patient = is_encrypted and not details.patient
        return [ScanHeader(path, 0, TOPCON, details, file.has_photo, hides_patient=hides_patient)]


def read_scan(header: ScanHeader, _form: MapForm) -> Scan:
    with open_file(header.path) as stream:
        file = FdaFile(stream)
        scans, contours = file.chunks(b"@PARAM_SCAN_04"), file.chunks(b"@CONTOUR_INFO")
        mode, fovea = next(iter(file.chunks(b"@IMG_JPEG", 1)), HORIZONTAL), _fovea(file)
        photo = file.photo() if file.has_photo else None
    if not scans:
        raise MapError("This Topcon file does not state its scale; export its report instead.")
    fixation, width_mm, height_mm, um_per_px = SCAN.unpack_from(scans[0])
    if fixation == DISC_FIXATION or fixation > WIDE_FIXATION:
        raise MapError(OF_THE_DISC if fixation == DISC_FIXATION else NOT_THE_MACULA)
    if mode not in (HORIZONTAL, VERTICAL):
        kind = OTHER_MODES.get(mode, "line or raster")
        raise MapError(
            f"This is a {kind} scan, which has no thickness map; use the 3D macula scan."
        )
    if not height_mm > 0:
        raise MapError(NOT_A_VOLUME)
    b_scans_um = _thickness_px(dict(map(_contour, contours))) * um_per_px
    # Horizontal B-scans follow from the bottom up. Vertical ones run downwards, from the left.
    thickness_um = b_scans_um[::-1] if mode == HORIZONTAL else b_scans_um.T
    size_mm = (width_mm, height_mm) if mode == HORIZONTAL else (height_mm, width_mm)
    fovea_mm = fovea and (fovea[0] * size_mm[0], fovea[1] * size_mm[1])
    source = f"Topcon .fda, ILM to the top of the RPE, {um_per_px:.2f} µm a pixel"
    oct_map = to_map(even_raster(thickness_um, *size_mm, fovea_mm), header, source)
    is_centred = fixation == MACULAR_FIXATION or (
        fixation == CENTRAL_FIXATION and _has_pit(oct_map)
    )
    if not fovea and (not is_centred or width_mm > max(height_mm, MAX_MACULAR_MM)):
        raise MapError(
            "This wide or off-centre scan does not state where its fovea is; use the macular scan."
        )
    if header.hides_patient:
        oct_map = replace(oct_map, description=f"{oct_map.description}; {HIDDEN_PATIENT}")
    return Scan(header, oct_map, photo)


def _fovea(file: FdaFile) -> Place | None:
    """The user's fovea, or else the device's. The middle is what it writes where it has none."""
    for chunk in file.chunks(b"@REGIST_INFO", FOVEAS.size):
        shares = FOVEAS.unpack(chunk.ljust(FOVEAS.size, b"\0"))  # Older files end before them.
        for across, down in (shares[2:], shares[:2]):
            if 0 < across < 1 and 0 < down < 1 and (across, down) != MIDDLE:
                return across, down
    return None


def _has_pit(oct_map: OctMap) -> bool:
    """Whether the middle is a fovea. Central fixation may put it between the disc and the fovea."""
    means_um = sector_means(oct_map.thickness_um, oct_map.etdrs_grid)
    ring_um = [mean_um for sector, mean_um in means_um.items() if sector.ring == "inner"]
    return bool(means_um[Sector.CENTRE] + MIN_PIT_UM < np.min(ring_um))


def _contour(chunk: bytes) -> tuple[str, Array]:
    """A contour's name and heights, which are NaN where the device found none."""
    name, kind, columns, rows = CONTOUR.unpack_from(chunk)
    heights = np.frombuffer(chunk, CONTOUR_TYPES[kind], rows * columns, CONTOUR.size)
    is_found = (heights > 0) & (heights < np.iinfo(np.int16).max)
    return padded_text(name), np.where(is_found, heights, np.nan).reshape(rows, columns)


def _thickness_px(contours: dict[str, Array]) -> Array:
    for inner, outers in BOUNDARIES.items():
        if contours.keys() >= {inner, *outers}:
            layers = [contours[inner] - contours[outer] for outer in outers]
            return np.asarray(np.max(layers, axis=0))
    raise MapError(NO_BOUNDARIES)
