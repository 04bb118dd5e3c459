"""Lay a raster of B-scans onto a square map, upright as in a photo."""

from dataclasses import dataclass
from datetime import date, timedelta

import cv2
import numpy as np

from maculamap.arrays import Array
from maculamap.errors import MapError
from maculamap.geometry.grid import Grid
from maculamap.geometry.shapes import MIDDLE, Place
from maculamap.oct.maps import MAX_MAP_PX, SCAN_LIMITS_MM, OctMap, from_weighted, to_weighted
from maculamap.oct.numbers import MAX_SIDE, MAX_UM, USUAL_UM
from maculamap.oct.scans import ScanHeader
from maculamap.tables.dates import DAY_ZERO

MIN_BSCANS = 7
MAX_SPACING_MM = 0.5
"""The widest gap between B-scans: the radius of the central subfield."""
MAX_SKEW = 0.05
"""How far B-scans may differ from the first in direction and length, as a share of its length."""
NOT_A_VOLUME = (
    "This is a line, circle or star scan, which has no thickness map; export a volume scan."
)
NO_BOUNDARIES = (
    "The file holds no layer boundaries; open the scan's thickness map on the device, "
    "and export it again."
)
NOT_THE_MACULA = "This is a scan of the optic disc or the front of the eye; use the macular scan."
OPENING = (
    "The scan has a round gap where the fovea should be, as a scan of the optic disc has; "
    "use the macular scan, or correct its boundaries on the device."
)
MIN_OPENING_MM, MAX_OPENING_OFFSET_MM, MAX_OPENING_UM = 1.2, 1.5, 50
"""A small disc's width, which few macular holes reach; how far off centre; and how thin it is."""
DAY_LIMIT = 100_000


@dataclass(frozen=True, eq=False)
class Raster:
    """Thickness along parallel B-scans. Positions are in mm, rightwards and down as in a photo."""

    thickness_um: Array
    """A row for each B-scan."""
    starts_mm: Array
    ends_mm: Array
    fovea_mm: tuple[float, float] | None = None


def even_raster(
    thickness_um: Array, width_mm: float, height_mm: float, fovea_mm: tuple[float, float] | None
) -> Raster:
    """A raster whose rows fill a rectangle from its top."""
    downs = (np.arange(len(thickness_um)) + 0.5) / len(thickness_um) * height_mm
    starts = np.column_stack([np.zeros_like(downs), downs])
    return Raster(thickness_um, starts, np.add(starts, (width_mm, 0)), fovea_mm)


def are_parallel(starts: Array, ends: Array) -> bool:
    """Whether these B-scans are enough for a volume, and alike in direction and length."""
    if len(lines := ends - starts) < MIN_BSCANS:
        return False
    return bool(np.abs(lines - lines[0]).max() < MAX_SKEW * np.hypot(*lines[0]))


def day_of(days: float) -> date | None:
    """A date as Heidelberg's files write it: a count of days, which is zero where unknown."""
    return DAY_ZERO + timedelta(float(days)) if 1 <= days < DAY_LIMIT else None


def between(inner_px: Array, outer_px: Array, um_per_px: float) -> Array:
    """The thickness between two boundaries. Zero or the largest float marks a missing one."""
    is_found = (inner_px > 0) & (inner_px < MAX_SIDE) & (outer_px > 0) & (outer_px < MAX_SIDE)
    depth_px: Array = np.where(is_found, outer_px, np.nan) - np.where(is_found, inner_px, 0)
    return depth_px * um_per_px


def to_map(raster: Raster, header: ScanHeader, source: str) -> OctMap:
    """The raster within the smallest square. `source` names the format and its scale."""
    along, offsets_mm = _axes(raster)
    corners = np.concatenate([raster.starts_mm, raster.ends_mm])
    middle_mm, field_mm = (corners.min(0) + corners.max(0)) / 2, float(np.ptp(corners, 0).max())
    if not SCAN_LIMITS_MM[0] <= field_mm <= SCAN_LIMITS_MM[1]:
        raise MapError(f"The file gives the scan a width of {field_mm:.3g} mm, which none has.")
    grid = Grid(min(max(raster.thickness_um.shape), MAX_MAP_PX), round(field_mm, 3))
    places = np.dstack(np.meshgrid(grid.steps_mm, grid.steps_mm)) + middle_mm - raster.starts_mm[0]
    thickness_um = _sampled(
        _plausible(raster.thickness_um),
        offsets_mm,
        places @ along / (along @ along),
        places @ _normal(along),
    )
    fovea = MIDDLE
    if raster.fovea_mm is not None:
        across, down = (raster.fovea_mm - middle_mm) / field_mm + 0.5
        fovea = (float(across), float(down)) if 0 < across < 1 and 0 < down < 1 else MIDDLE
    if _has_opening(thickness_um, grid, fovea):
        raise MapError(OPENING)
    centring = "its middle taken as the fovea" if fovea is MIDDLE else "fovea as stated"
    description = f"{source}, {field_mm:.1f} mm wide, {centring}"
    eye = header.details.eye
    return OctMap(thickness_um, description, grid.field_mm, eye, fovea, device=header.device)


def _has_opening(thickness_um: Array, grid: Grid, fovea: Place) -> bool:
    """Whether the retina is missing in a disc's width near the fovea, and only around there.

    Not every format says what was scanned, but the outer boundary ends at the disc's edge.
    """
    is_gap = ~(thickness_um > MAX_OPENING_UM)
    depths_mm = grid.mm_per_px * cv2.distanceTransform(is_gap.astype(np.uint8), cv2.DIST_L2, 5)
    across, down = (grid.steps_mm - (place - 0.5) * grid.field_mm for place in fovea)
    is_near = np.hypot(*np.meshgrid(across, down)) < MAX_OPENING_OFFSET_MM
    labels: Array = cv2.connectedComponents(is_gap.astype(np.uint8))[1]
    is_enclosed = ~np.isin(labels, np.r_[labels[0], labels[-1], labels[:, 0], labels[:, -1]])
    return bool((is_near & is_enclosed & (2 * depths_mm >= MIN_OPENING_MM)).any())


def _normal(along: Array) -> Array:
    return np.array([-along[1], along[0]] / np.hypot(*along))


def _axes(raster: Raster) -> tuple[Array, Array]:
    """The first B-scan from its start to its end, and each one's distance to its side."""
    if not are_parallel(raster.starts_mm, raster.ends_mm):
        raise MapError(NOT_A_VOLUME)
    lines = raster.ends_mm - raster.starts_mm
    offsets_mm = (raster.starts_mm - raster.starts_mm[0]) @ _normal(lines[0])
    gaps_mm = np.diff(np.sort(offsets_mm))
    if not gaps_mm.min() > 0:
        raise MapError(NOT_A_VOLUME)
    if gaps_mm.max() > MAX_SPACING_MM:
        raise MapError(f"The B-scans lie {gaps_mm.max():.1f} mm apart, too far to make a map.")
    return lines[0], offsets_mm


def _plausible(thickness_um: Array) -> Array:
    known = (thickness_um >= 0) & (thickness_um <= MAX_UM)
    if not (known & (thickness_um > 0)).any():
        raise MapError(NO_BOUNDARIES)
    if not USUAL_UM[0] <= (median_um := np.median(thickness_um[known])) <= USUAL_UM[1]:
        raise MapError(
            f"The scan's median thickness is {median_um:.0f} µm, which no macula's is; "
            "check its layer boundaries on the device."
        )
    return np.where(known, thickness_um, np.nan)


def _sampled(thickness_um: Array, offsets_mm: Array, shares: Array, sides_mm: Array) -> Array:
    """The thickness at these shares of a B-scan's length and distances to its side."""
    order = np.argsort(offsets_mm)
    width = min(thickness_um.shape[1], MAX_MAP_PX)
    rows = cv2.resize(
        to_weighted(thickness_um[order]), (width, len(order)), interpolation=cv2.INTER_AREA
    )
    across = (shares * width - 0.5).astype(np.float32)
    down = np.interp(sides_mm, offsets_mm[order], np.arange(len(order))).astype(np.float32)
    layers = cv2.remap(rows, across, down, cv2.INTER_LINEAR, borderMode=cv2.BORDER_REPLICATE)
    reach_mm = np.ptp(offsets_mm) / (len(order) - 1) / 2
    is_beside = (sides_mm < offsets_mm.min() - reach_mm) | (sides_mm > offsets_mm.max() + reach_mm)
    return np.where(is_beside | (np.abs(shares - 0.5) > 0.5), np.nan, from_weighted(layers))
