"""Read a Heidelberg .vol's thickness from its layer boundaries, without reading its pictures."""

import struct
from pathlib import Path
from typing import BinaryIO

import numpy as np

from maculamap.errors import MapError
from maculamap.files import open_file
from maculamap.geometry.laterality import Eye
from maculamap.oct.devices.rasters import NO_BOUNDARIES, Raster, between, day_of, to_map
from maculamap.oct.form import MapForm
from maculamap.oct.maps import OctMap
from maculamap.oct.numbers import MAX_SIDE
from maculamap.oct.scans import SPECTRALIS, Scan, ScanHeader
from maculamap.photos.details import Details, Patient, padded_text

HEADER_BYTES = 2048
HEADER = np.dtype(
    {
        "names": [
            *("a_scans", "b_scans", "depth_px", "mm_per_px", "localizer_px", "eye"),
            *("patient_id", "born", "visited", "grid_offset"),
        ],
        "formats": ["<u4", "<u4", "<u4", "<f8", "2<u4", "S4", "S24", "<f8", "<f8", "<u4"],
        "offsets": [12, 16, 20, 40, 48, 84, 140, 164, 200, 212],
    }
)
B_SCAN = struct.Struct("<12xI4d2I")
"""Header's size, start and end in mm, and the boundaries' number and offset. ILM and BM lead."""
GRID_CENTRE = struct.Struct("<28x2d")
MIN_CUP_UM, MIN_CUP_SHARE = 30, 0.005
"""How far a cup's floor lies below Bruch's membrane at least, and over what share of the scan."""
BUNDLES_MM, MIN_BUNDLES_UM = (1.3, 2.1), 25
"""The ring in which the nerve fibre bundles thicken the retina above and below a disc."""
LIKE_A_DISC = (
    "This scan has the shape of an optic disc, and a .vol does not say what was scanned; use the "
    "macular scan, or, if this is one, export it as XML or .e2e."
)


def list_scans(path: Path) -> list[ScanHeader]:
    with open_file(path) as stream:
        file = _header(stream)
    patient = Patient(padded_text(file["patient_id"]), birth_date=day_of(file["born"]))
    eye = Eye.__members__.get(padded_text(file["eye"]))
    details = Details(patient if patient.label else None, day_of(file["visited"]), eye)
    return [ScanHeader(path, 0, SPECTRALIS, details)]


def read_scan(header: ScanHeader, _form: MapForm) -> Scan:
    with open_file(header.path) as stream:
        file = _header(stream)
        a_scans = int(file["a_scans"])
        start = HEADER_BYTES + int(np.prod(file["localizer_px"], dtype=np.uint64))
        ends, boundaries = [], []
        for _ in range(min(file["b_scans"], MAX_SIDE)):
            stream.seek(start)
            header_bytes, *line, count, offset = B_SCAN.unpack(stream.read(B_SCAN.size))
            if count < 2:
                raise MapError(NO_BOUNDARIES)
            stream.seek(start + offset)
            ends.append(line)
            pair = stream.read(8 * min(a_scans, MAX_SIDE))
            boundaries.append(np.frombuffer(pair, "<f4").reshape(2, a_scans))
            start += header_bytes + 4 * a_scans * int(file["depth_px"])
        stream.seek(file["grid_offset"])
        fovea_mm = GRID_CENTRE.unpack(stream.read(GRID_CENTRE.size)) if stream.tell() else None
    um_per_px, lines = 1000 * float(file["mm_per_px"]), np.array(ends)
    inner, outer = np.stack(boundaries, axis=1)
    raster = Raster(between(inner, outer, um_per_px), lines[:, :2], lines[:, 2:], fovea_mm)
    source = f"Heidelberg .vol, ILM to Bruch's membrane, {um_per_px:.2f} µm a pixel"
    oct_map = to_map(raster, header, source)
    if np.mean(raster.thickness_um < -MIN_CUP_UM) > MIN_CUP_SHARE or _has_bundles(oct_map):
        raise MapError(LIKE_A_DISC)
    return Scan(header, oct_map)


def _has_bundles(oct_map: OctMap) -> bool:
    """Whether the retina is thicker both above and below the middle than on either side of it."""
    steps_mm, width_mm = oct_map.grid.steps_mm, oct_map.field_mm
    x, y = np.meshgrid(*(steps_mm - (place - 0.5) * width_mm for place in oct_map.fovea))
    ring = (np.digitize(np.hypot(x, y), BUNDLES_MM) == 1) & np.isfinite(oct_map.thickness_um)
    quadrants = [ring & side for side in (-y > abs(x), y > abs(x), -x > abs(y), x > abs(y))]
    if not all(one.any() for one in quadrants):
        return False
    above, below, *sides = (np.median(oct_map.thickness_um[one]) for one in quadrants)
    return bool(min(above, below) - max(sides) > MIN_BUNDLES_UM)


def _header(stream: BinaryIO) -> np.void:
    header: np.void = np.frombuffer(stream.read(HEADER.itemsize), HEADER, 1)[0]
    return header
