"""A square raster on the retina, which knows its size in pixels and in millimetres."""

from dataclasses import dataclass

import numpy as np

from maculamap.arrays import Array

FIELD_MM = 7.0
"""The side of the square around the fovea that is cropped and estimated."""


@dataclass(frozen=True)
class Grid:
    size_px: int
    field_mm: float = FIELD_MM

    @property
    def mm_per_px(self) -> float:
        return self.field_mm / self.size_px

    @property
    def steps_mm(self) -> Array:
        """The distance of each row's or column's middle from the middle of the grid."""
        steps = (np.arange(self.size_px, dtype=np.float32) + 0.5) / self.size_px
        return (steps - 0.5) * self.field_mm

    def distances_mm(self, across: float = 0.5, down: float = 0.5) -> Array:
        """Each pixel's distance from a place that is given in fractions of the side."""
        x, y = (self.steps_mm - (start - 0.5) * self.field_mm for start in (across, down))
        distances: Array = np.hypot(x, y[:, None])
        return distances
