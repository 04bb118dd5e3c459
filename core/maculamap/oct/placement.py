"""Lay a map onto another square of the retina."""

import cv2
import numpy as np

from maculamap.arrays import Array
from maculamap.geometry.grid import FIELD_MM
from maculamap.oct.gaps import weighted_mean


def lay_onto(
    thickness_um: Array,
    field_mm: float,
    target_mm: float = FIELD_MM,
    centre: tuple[float, float] = (0.5, 0.5),
    *,
    mirrored: bool = False,
) -> Array:
    """A square map of `field_mm`, as seen in a square of `target_mm`; NaN where it does not reach.

    `centre` is where the map's middle lies, in fractions of the target's side from its upper left.
    `mirrored` swaps the map's left and right first.
    """
    size_px = len(thickness_um)
    source = thickness_um[:, ::-1] if mirrored else thickness_um
    known = np.isfinite(source)
    layers = np.dstack([np.where(known, source, 0), known]).astype(np.float32)
    steps = (np.arange(size_px, dtype=np.float32) + 0.5) / size_px
    across, down = ((steps - start) * target_mm / field_mm + 0.5 for start in centre)
    columns, rows = (
        (part * size_px - 0.5).astype(np.float32) for part in np.meshgrid(across, down)
    )
    laid = weighted_mean(
        cv2.remap(layers, columns, rows, cv2.INTER_LINEAR, borderMode=cv2.BORDER_REPLICATE)
    )
    laid[np.abs(down - 0.5) > 0.5] = np.nan
    laid[:, np.abs(across - 0.5) > 0.5] = np.nan
    return laid
