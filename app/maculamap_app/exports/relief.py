"""Draw a map as a lit surface without OpenGL, so that reports come out on any machine."""

from dataclasses import dataclass

import cv2
import numpy as np

from maculamap.arrays import Array, resize_square
from maculamap.thickness.surface import (
    Mesh,
    label_points,
    middle_point,
    surface_mesh,
    view_axes,
    wall_mesh,
)

DEFAULT_EXAGGERATION = 8
OVERSAMPLING = 2
FACE_PX = 5
"""Of the picture's width for each face across the map; smaller faces only cost time."""
SUBPIXEL_BITS = 4
LIGHT = np.array([-0.45, 0.35, 0.82])
"""Towards the lamp: to the viewer's left, up the picture, and out of it."""
WIDTH_IN_FIELDS = 1.5
WALL_RGB = (96, 112, 128)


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
        px_per_mm = min(self.width_px, self.height_px * 1.17) / (WIDTH_IN_FIELDS * self.field_mm)
        centred = points_mm - middle_point(self.exaggeration)
        pixels: Array = centred @ self._axes().T * [px_per_mm, -px_per_mm, 1]
        pixels[:, :2] += self.width_px / 2, self.height_px / 2
        return pixels

    def label_pixels(self) -> Array:
        """Where to write superior, left, inferior and right."""
        return self.project(label_points(self.field_mm, self.exaggeration, self._axes()[2]))[:, :2]

    def render(self, thickness_um: Array, colours: Array) -> Array:
        """Premultiplied RGBA. `colours` is a picture of the same square as the map."""
        size = self.width_px * OVERSAMPLING, self.height_px * OVERSAMPLING
        canvas = np.zeros((*size[::-1], 4), np.uint8)
        thickness_um = resize_square(thickness_um, min(len(thickness_um), self.width_px // FACE_PX))
        surface = surface_mesh(thickness_um, self.field_mm, self.exaggeration)
        walls = wall_mesh(surface)
        self._paint(canvas, walls, np.array([WALL_RGB]))
        rgb = resize_square(colours, len(thickness_um)).reshape(thickness_um.size, -1)
        self._paint(canvas, surface, rgb[surface.quads, :3].mean(axis=1))
        return cv2.resize(canvas, (self.width_px, self.height_px), interpolation=cv2.INTER_AREA)

    def _paint(self, canvas: Array, mesh: Mesh, colours: Array) -> None:
        """Nearer faces over further ones."""
        first, second, third, fourth = mesh.points_mm[mesh.quads.T]
        normals = np.cross(third - first, fourth - second) @ self._axes().T
        facing = normals @ LIGHT / (np.linalg.norm(normals, axis=1) + 1e-12)
        lit = colours * (0.3 + 0.7 * np.clip(facing, 0, 1))[:, None]
        fills = np.column_stack([lit, np.full(len(lit), 255)])
        projected = self.project(mesh.points_mm)[mesh.quads]
        corners = np.rint(projected[..., :2] * (OVERSAMPLING << SUBPIXEL_BITS)).astype(np.int32)
        order = np.argsort(projected[:, 0, 2])
        order = order[normals[order, 2] > 0]
        for quad, fill in zip(corners[order], fills[order].tolist(), strict=True):
            cv2.fillConvexPoly(canvas, quad, fill, cv2.LINE_8, SUBPIXEL_BITS)

    def _axes(self) -> Array:
        return view_axes(self.azimuth_degrees, self.elevation_degrees)
