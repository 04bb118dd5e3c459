"""A thickness map that an OCT measured, and the handling of its pixels that have no value."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace

import cv2
import numpy as np

from maculamap.arrays import Array
from maculamap.geometry.grid import FIELD_MM, Grid
from maculamap.geometry.laterality import Eye
from maculamap.geometry.shapes import MIDDLE, Place
from maculamap.thickness.etdrs import EtdrsGrid, Sector

MAX_MAP_PX = 256
"""The largest side that is kept: 27 µm a pixel over 7 mm, about as close as B-scans lie."""
SCAN_LIMITS_MM = (2.0, 24.0)

RING_PX = 3


@dataclass(frozen=True, eq=False)
class OctMap:
    """The thickness that an OCT measured, upright as in a photo, with superior at the top.

    `thickness_um` is float32 in µm, shaped (n, n) for an n of up to 256, and NaN where there is no
    value. It is `field_mm` wide. `fovea` is across and down, as shares of that from the upper left.
    `eye` is None unless the file names one.
    """

    thickness_um: Array
    description: str = ""
    """How the file was read, such as "Topcon overlay"."""
    field_mm: float = FIELD_MM
    eye: Eye | None = None
    fovea: Place = MIDDLE
    overlay: Array | None = None
    """The 8-bit RGB picture at the map's size, if it is one of Topcon's overlays."""
    device: str = ""
    """The OCT that measured it. Empty for a bare map, whose file states no width either."""
    printed_um: Mapping[Sector, float] = field(default_factory=dict)
    """The sector means that the device's report prints, as far as they could be read."""

    @property
    def grid(self) -> Grid:
        return Grid(len(self.thickness_um), self.field_mm)

    @property
    def etdrs_grid(self) -> EtdrsGrid:
        return EtdrsGrid(self.field_mm, *self.fovea)

    def flipped(self, axes: tuple[int, ...]) -> "OctMap":
        """The map with its rows (axis 0) or columns (axis 1) reversed. Its eye's label stays."""
        across, down = self.fovea
        return replace(
            self,
            thickness_um=np.flip(self.thickness_um, axes),
            fovea=(1 - across if 1 in axes else across, 1 - down if 0 in axes else down),
            overlay=None if self.overlay is None else np.flip(self.overlay, axes),
            printed_um=flipped_sectors(self.printed_um, axes),
        )

    def on(self, grid: Grid, fovea: Place = MIDDLE) -> Array:
        """The thickness resampled onto a grid whose fovea lies there; NaN beyond the scan."""
        if (grid, fovea) == (self.grid, self.fovea):
            return self.thickness_um
        # Interpolation takes in two pixels each way, so it would skip some of a finer map's.
        size_px = min(self.grid.size_px, round(2 * self.field_mm / grid.mm_per_px))
        across, down = (
            (grid.steps_mm - (target - 0.5) * grid.field_mm) / self.field_mm + own
            for target, own in zip(fovea, self.fovea, strict=True)
        )
        columns, rows = (p.astype(np.float32) * size_px - 0.5 for p in np.meshgrid(across, down))
        source = to_weighted(resampled(self.thickness_um, size_px))
        values_um = from_weighted(
            cv2.remap(source, columns, rows, cv2.INTER_LINEAR, borderMode=cv2.BORDER_REPLICATE)
        )
        values_um[np.abs(down - 0.5) > 0.5] = np.nan
        values_um[:, np.abs(across - 0.5) > 0.5] = np.nan
        return values_um


def flipped_sectors(
    sectors_um: Mapping[Sector, float], axes: tuple[int, ...]
) -> Mapping[Sector, float]:
    """The sectors of a picture whose rows (axis 0) or columns (axis 1) were reversed."""
    opposites = (("superior", "inferior"), ("left", "right"))
    swaps = {a: b for axis in axes for a, b in (opposites[axis], opposites[axis][::-1])}
    return {
        Sector(f"{s.ring}_{swaps[s.direction]}") if s.direction in swaps else s: value_um
        for s, value_um in sectors_um.items()
    }


def round_brush(radius_px: int) -> Array:
    return cv2.getStructuringElement(cv2.MORPH_ELLIPSE, (2 * radius_px + 1,) * 2)


def grown(mask: Array, radius_px: int) -> Array:
    return cv2.dilate(mask.astype(np.uint8), round_brush(radius_px)) > 0


def broad_parts(mask: Array, radius_px: int) -> Array:
    """The mask without its lines, letters and specks."""
    return grown(cv2.erode(mask.astype(np.uint8), round_brush(radius_px)), radius_px + 1) & mask


def ringed_by(patches: Array, wanted: Array, known: Array) -> Array:
    """The mask of those connected patches whose known neighbours are mostly `wanted`."""
    count, labels = cv2.connectedComponents(patches.astype(np.uint8))
    nearby: Array = cv2.dilate(labels.astype(np.float32), round_brush(RING_PX)).astype(np.intp)
    ring = known & ~patches
    votes = np.bincount(nearby[ring], np.where(wanted[ring], 1, -1), count)
    ringed: Array = patches & (votes > 0)[np.asarray(labels, np.intp)]
    return ringed


def resampled(thickness_um: Array, size_px: int) -> Array:
    """A square float32 map from one of any shape. NaN neither spreads nor pulls values down."""
    return from_weighted(stretched(to_weighted(thickness_um), size_px))


def stretched(values: Array, size_px: int) -> Array:
    """Resize to a square.

    It takes one axis at a time, because B-scans are sampled densely along and sparsely across.
    """
    if values.shape[:2] == (size_px, size_px):
        return values.copy()
    for _ in range(2):
        method = cv2.INTER_AREA if size_px < len(values) else cv2.INTER_LINEAR
        values = cv2.resize(values, (values.shape[1], size_px), interpolation=method).swapaxes(0, 1)
    return np.ascontiguousarray(values)


def to_weighted(thickness_um: Array) -> Array:
    """A map as two layers that can be interpolated: its values, and 1 where it has one."""
    known = np.isfinite(thickness_um)
    return np.dstack([np.where(known, thickness_um, 0), known]).astype(np.float32)


def from_weighted(layers: Array) -> Array:
    """The inverse of `to_weighted`; NaN where less than half was known."""
    total, weight = layers[..., 0], layers[..., 1]
    return np.where(weight >= 0.5, total / np.maximum(weight, 0.5), np.nan).astype(np.float32)
