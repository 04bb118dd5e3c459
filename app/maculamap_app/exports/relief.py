"""Draw a map as a lit surface without OpenGL, so that reports come out on any machine."""

from dataclasses import dataclass

import cv2
import numpy as np

from maculamap.arrays import Array, resize_square
from maculamap.thickness.surface import surface_points, surface_quads, view_axes

DEFAULT_EXAGGERATION = 8
OVERSAMPLING = 2
SUBPIXEL_BITS = 4
LIGHT = np.array([-0.45, 0.35, 0.82])
"""Towards the lamp: to the viewer's left, up the picture, and out of it."""
WIDTH_IN_FIELDS = 1.5
EYE_LEVEL_UM = 230


@dataclass(frozen=True)
class Relief:
    """An orthographic view of a surface."""

    field_mm: float
    width_px: int
    height_px: int
    exaggeration: float = DEFAULT_EXAGGERATION
    azimuth_degrees: float = -20
    elevation_degrees: float = 38

    def project(self, points_mm: Array) -> Array:
        """To pixels across and down, and nearness to the viewer."""
        px_per_mm = min(self.width_px, self.height_px * 1.45) / (WIDTH_IN_FIELDS * self.field_mm)
        centred = points_mm - [0, 0, EYE_LEVEL_UM * self.exaggeration / 1000]
        pixels: Array = centred @ self._axes().T * [px_per_mm, -px_per_mm, 1]
        return pixels + np.array([self.width_px / 2, self.height_px / 2, 0])

    def edge_middles(self) -> Array:
        """Where to write superior, left, inferior and right."""
        reach, height = 0.62 * self.field_mm, EYE_LEVEL_UM * self.exaggeration / 1000
        places = [(0, reach), (-reach * 1.08, 0), (0, -reach), (reach * 1.08, 0)]
        return self.project(np.array([(x, y, height) for x, y in places]))[:, :2]

    def render(self, thickness_um: Array, colours: Array) -> Array:
        """Premultiplied RGBA. `colours` is a picture of the same square as the map."""
        points = surface_points(thickness_um, self.field_mm, self.exaggeration)
        quads = surface_quads(np.isfinite(thickness_um))
        normals = np.cross(
            points[quads[:, 2]] - points[quads[:, 0]], points[quads[:, 3]] - points[quads[:, 1]]
        )
        facing = normals @ self._axes().T @ LIGHT / np.linalg.norm(normals, axis=1)
        rgb = resize_square(colours, len(thickness_um)).reshape(len(points), -1)[quads, :3]
        lit = rgb.mean(axis=1) * (0.3 + 0.7 * np.clip(facing, 0, 1))[:, None]
        fills = np.column_stack([lit, np.full(len(lit), 255)])

        projected = self.project(points)[quads]
        corners = np.rint(projected[..., :2] * (OVERSAMPLING << SUBPIXEL_BITS)).astype(np.int32)
        far_to_near = np.argsort(projected[:, 0, 2])
        canvas = np.zeros(
            (self.height_px * OVERSAMPLING, self.width_px * OVERSAMPLING, 4), np.uint8
        )
        for quad, fill in zip(corners[far_to_near], fills[far_to_near].tolist(), strict=True):
            cv2.fillConvexPoly(canvas, quad, fill, cv2.LINE_8, SUBPIXEL_BITS)
        return cv2.resize(canvas, (self.width_px, self.height_px), interpolation=cv2.INTER_AREA)

    def _axes(self) -> Array:
        return view_axes(self.azimuth_degrees, self.elevation_degrees)
