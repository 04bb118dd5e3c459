"""A thickness map as geometry, in mm: x to the picture's right, y superior, z up from a flat base."""

from dataclasses import dataclass

import numpy as np

from maculamap.arrays import Array, fill_blanks


@dataclass(frozen=True)
class Mesh:
    points_mm: Array
    triangles: Array
    """Anticlockwise as seen from outside."""


def surface_points(thickness_um: Array, field_mm: float, exaggeration: float) -> Array:
    """One point for each pixel, in the map's own order. Blank pixels continue their neighbours."""
    size_px = len(thickness_um)
    steps_mm = ((np.arange(size_px) + 0.5) / size_px - 0.5) * field_mm
    x, y = np.meshgrid(steps_mm, -steps_mm)
    z = np.nan_to_num(fill_blanks(thickness_um, np.isfinite(thickness_um))) * exaggeration / 1000
    return np.stack([x, y, z], axis=-1).reshape(-1, 3).astype(np.float32)


def texture_coordinates(size_px: int) -> Array:
    """For each point, its place in a picture of the same square; v runs up, as in OpenGL."""
    steps = (np.arange(size_px, dtype=np.float32) + 0.5) / size_px
    return np.stack(np.meshgrid(steps, 1 - steps), axis=-1).reshape(-1, 2)


def surface_triangles(known: Array) -> Array:
    """Two triangles for every four neighbouring pixels that all have a value."""
    index = np.arange(known.size).reshape(known.shape)
    corners = [np.s_[:-1, :-1], np.s_[1:, :-1], np.s_[1:, 1:], np.s_[:-1, 1:]]
    whole = np.logical_and.reduce([known[corner] for corner in corners])
    quads = np.stack([index[corner][whole] for corner in corners], axis=-1)
    return quads[:, [0, 1, 2, 0, 2, 3]].reshape(-1, 3)


def surface_mesh(thickness_um: Array, field_mm: float, exaggeration: float) -> Mesh:
    points = surface_points(thickness_um, field_mm, exaggeration)
    return Mesh(points, surface_triangles(np.isfinite(thickness_um)))


def solid_mesh(surface: Mesh, base_mm: float) -> Mesh:
    """Close a surface with walls and a floor `base_mm` below zero, so that it can be printed."""
    count = len(surface.points_mm)
    floor = surface.points_mm.copy()
    floor[:, 2] = -base_mm
    edges = surface.triangles[:, [0, 1, 1, 2, 2, 0]].reshape(-1, 2)
    start, end = edges[~np.isin(edges @ [count, 1], edges @ [1, count])].T
    walls = [
        np.column_stack([end, start, start + count]),
        np.column_stack([end, start + count, end + count]),
    ]
    triangles = np.concatenate([surface.triangles, surface.triangles[:, ::-1] + count, *walls])
    return Mesh(np.concatenate([surface.points_mm, floor]), triangles)
