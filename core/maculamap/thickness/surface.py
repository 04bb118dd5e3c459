"""A thickness map in mm: x to the picture's right, y superior, z up from a flat base."""

from dataclasses import dataclass

import numpy as np

from maculamap.arrays import Array, filled
from maculamap.geometry.grid import Grid

DEFAULT_EXAGGERATION = 8


@dataclass(frozen=True)
class Mesh:
    points_mm: Array
    quads: Array
    """The faces, with their corners anticlockwise as seen from outside."""

    @property
    def triangles(self) -> Array:
        return self.quads[:, [0, 1, 2, 0, 2, 3]].reshape(-1, 3)


def _points(thickness_um: Array, field_mm: float, exaggeration: float) -> Array:
    """One point for each pixel, in the map's own order. Blank pixels continue their neighbours."""
    steps_mm = Grid(len(thickness_um), field_mm).steps_mm
    x, y = np.meshgrid(steps_mm, -steps_mm)
    z = np.nan_to_num(filled(thickness_um)) * exaggeration / 1000
    return np.stack([x, y, z], axis=-1).reshape(-1, 3).astype(np.float32)


def texture_coordinates(size_px: int) -> Array:
    """For each point, its place in a picture of the same square; v runs up, as in OpenGL."""
    steps = (np.arange(size_px, dtype=np.float32) + 0.5) / size_px
    return np.stack(np.meshgrid(steps, 1 - steps), axis=-1).reshape(-1, 2)


def grid_quads(known: Array) -> Array:
    """The indices of every four neighbouring pixels that all have a value, anticlockwise."""
    index = np.arange(known.size).reshape(known.shape)
    corners = [np.s_[:-1, :-1], np.s_[1:, :-1], np.s_[1:, 1:], np.s_[:-1, 1:]]
    whole = np.logical_and.reduce([known[corner] for corner in corners])
    return np.stack([index[corner][whole] for corner in corners], axis=-1)


def surface_mesh(thickness_um: Array, field_mm: float, exaggeration: float) -> Mesh:
    points = _points(thickness_um, field_mm, exaggeration)
    return Mesh(points, grid_quads(np.isfinite(thickness_um)))


def _wall_mesh(surface: Mesh, base_mm: float) -> Mesh:
    """Walls from a surface's rim down to `base_mm` below zero, on its points and their shadows."""
    count = len(surface.points_mm)
    floor = surface.points_mm.copy()
    floor[:, 2] = -base_mm
    edges = surface.quads[:, [0, 1, 1, 2, 2, 3, 3, 0]].reshape(-1, 2)
    forward, backward = edges @ [count, 1], edges @ [1, count]
    start, end = edges[~np.isin(forward, backward, assume_unique=True)].T
    quads = np.column_stack([end, start, start + count, end + count])
    return Mesh(np.concatenate([surface.points_mm, floor]), quads)


def solid_mesh(surface: Mesh, base_mm: float) -> Mesh:
    """Close a surface with walls and a floor, so that it can be printed."""
    walls = _wall_mesh(surface, base_mm)
    floor = surface.quads[:, [0, 3, 2, 1]] + len(surface.points_mm)
    return Mesh(walls.points_mm, np.concatenate([surface.quads, floor, walls.quads]))
