"""The geometry of a map seen as a solid block, and a way to draw its top without OpenGL.

The view is orthographic, so each column of pixels sees one straight line across the map. Along
that line, the running maximum of the surface's height on screen says which point each pixel shows.

Places are (across, down) in fractions of the map's side. Heights are in the same unit, in a square
float32 array without NaN.
"""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import cv2
import numpy as np
from PySide6.QtCore import QPointF, Qt
from PySide6.QtGui import QBrush, QPainter, QTransform

from maculamap.arrays import Array, resize_square
from maculamap.geometry.shapes import Place
from maculamap_app.drawing.canvas import (
    image_over,
    polygon,
)

SAMPLES = 112
"""How many places are sampled along each column's line."""
RIM_SAMPLES = 64
"""How many places are sampled along a wall that is as long as the map's side."""
OUTLINE_STEP_PX = 4
LAMPS = (((-0.88, 0.4, 0.25), 0.72), ((0.25, 0.3, 0.92), 0.42))
"""Directions and strengths: to the viewer's right, up the picture, and out of it. The first lamp
rakes the surface from the left, so that a swelling has a bright side and a dark one."""
AMBIENT, GLOSS, GLOSS_POWER = 0.24, 0.2, 24

Footprint = tuple[Place, ...]
"""The corners of a convex outline, anticlockwise as the map is shown."""
WHOLE_MAP: Footprint = (0, 0), (0, 1), (1, 1), (1, 0)
Line = tuple[Place, Place]


class Wall(NamedTuple):
    """One of a block's walls."""

    places: Array
    """Along its rim, from the viewer's left to right."""
    outward: Place
    """Its normal, on the map."""
    is_cut: bool


@dataclass(frozen=True)
class Block:
    """A view of a map on a flat base. At azimuth 0, superior is furthest away."""

    centre: QPointF
    """Where the middle of the base lies on screen."""
    side: float
    azimuth_degrees: float
    elevation_degrees: float
    footprint: Footprint = WHOLE_MAP
    cut: Line | None = None
    """What lies to the right of this line, looking along it, is cut away."""

    @cached_property
    def axes(self) -> Array:
        """The viewer's right, up and backward, with x across, y superior and z up."""
        azimuth, elevation = np.radians([self.azimuth_degrees, self.elevation_degrees])
        right = np.array([np.cos(azimuth), np.sin(azimuth), 0])
        level = np.array([np.sin(azimuth), -np.cos(azimuth), 0])
        up = np.array([0, 0, np.cos(elevation)]) - level * np.sin(elevation)
        return np.stack([right, up, level * np.cos(elevation) + [0, 0, np.sin(elevation)]])

    @cached_property
    def towards_viewer(self) -> Array:
        """The unit direction on the map."""
        azimuth = math.radians(self.azimuth_degrees)
        return np.array([math.sin(azimuth), math.cos(azimuth)])

    @cached_property
    def corners(self) -> Array:
        """The footprint that the cut leaves. A cut that would leave next to nothing is not made."""
        corners = np.array(self.footprint, float)
        if self.cut is None:
            return corners
        start, end = np.array(self.cut)
        beyond = (corners - start) @ _outward(end - start)
        if beyond.min() > -0.01:
            return corners
        kept = []
        for index in range(len(corners)):
            (first, second), (near, far) = corners[[index - 1, index]], beyond[[index - 1, index]]
            if near * far < 0:
                kept.append(first + (second - first) * near / (near - far))
            if far <= 0:
                kept.append(second)
        return np.array(kept)

    @cached_property
    def near_walls(self) -> list[Wall]:
        """The walls that face the viewer, from left to right."""
        return sorted(self._near_walls(), key=lambda wall: self.project(wall.places[0], 0)[0])

    def holds(self, place: Place) -> bool:
        """Whether a place lies on what is left of the block, or at its rim."""
        return (
            cv2.pointPolygonTest(self.corners.astype(np.float32), place, measureDist=True) > -0.03
        )

    def project(self, places: Array, heights: Array | float) -> Array:
        x, y = places[..., 0] - 0.5, 0.5 - places[..., 1]
        right, up, _ = self.axes
        across, upward = x * right[0] + y * right[1], x * up[0] + y * up[1] + heights * up[2]
        pixels: Array = np.stack([across, -upward], axis=-1) * self.side + self.centre.toTuple()
        return pixels

    def rim(self, places: Array, heights: Array) -> Array:
        """Where these places of the surface lie on screen."""
        return self.project(places, heights_at(heights, places))

    def band(self, places: Array, lower: Array | None, upper: Array) -> Array:
        """The upright area between two surfaces along a line. No `lower` means the base."""
        bottom = self.project(places[[0, -1]], 0) if lower is None else self.rim(places, lower)
        return np.concatenate([self.rim(places, upper), bottom[::-1]])

    def lines_at(self, xs: Array) -> Array:
        """For each x on screen, `SAMPLES` places across the block, from near to far."""
        edges = self.project(self.corners, 0)[:, 0]
        xs = xs.clip(edges.min() + 0.01, edges.max() - 0.01)
        cos, sin, _ = self.axes[0]
        through = 0.5 + ((xs - self.centre.x()) / self.side)[:, None] * (cos, -sin)
        start, run = chords(self.corners, through, -self.towards_viewer)
        return cv2.merge([start[:, [n]] + run[:, [n]] * _STEPS for n in (0, 1)])

    def place_under(self, position: QPointF, heights: Array) -> Place | None:
        """The place of the surface that a point on screen shows, if any."""
        places = self.lines_at(np.array([position.x()]))[0]
        xs, ys = self.rim(places, heights).T
        reached = np.flatnonzero(ys <= position.y())
        if abs(xs[0] - position.x()) > 1 or not len(reached) or not reached[0]:
            return None
        across, down = places[reached[0] - 1 : reached[0] + 1].mean(axis=0).clip(0, 0.999).tolist()
        return across, down

    def in_sight(self, place: Place, heights: Array) -> QPointF:
        """A place on screen, or the point above it that clears whatever hides it."""
        own = self.rim(np.array([place]), heights)[0]
        places = self.lines_at(own[:1])[0]
        nearer = (places - place) @ self.towards_viewer > 0
        return QPointF(own[0], self.rim(places, heights)[nearer, 1].min(initial=own[1]))

    def lit(self, texture: Array, heights: Array, strength: float = 1) -> Array:
        """An RGBA picture of the map's square, as the lamps light it on these heights."""
        ways, strengths = map(np.array, zip(*LAMPS, strict=True))
        halfway = (ways[0] + (0, 0.5, 1)) / np.linalg.norm(ways[0] + (0, 0.5, 1))
        lamps = np.vstack([ways, halfway]) @ self.axes
        facing = np.maximum(cv2.transform(normals_of(heights), lamps), 0)
        light = 1 + strength * (AMBIENT + cv2.transform(facing, np.append(strengths, 0)[None]) - 1)
        gloss = strength * GLOSS * cv2.pow(facing[..., -1].copy(), GLOSS_POWER)
        shade, shine = (
            cv2.cvtColor(
                resize_square(cv2.convertScaleAbs(part, alpha=gain), len(texture)),
                cv2.COLOR_GRAY2RGBA,
            )
            for part, gain in ((light, 200), (gloss, 255))
        )
        return cv2.add(cv2.multiply(texture, shade, scale=1 / 200), shine)

    def draw_top(
        self, painter: QPainter, heights: Array, texture: Array, *, is_glass: bool = False
    ) -> None:
        """Draw the surface with this RGBA picture on it. Glass is premultiplied."""
        zoom = painter.deviceTransform().m11()
        # A very large block has its pixels enlarged, so that a 4K screen keeps the frame rate.
        density = min(zoom, 900 / self.side)
        edges = self.project(self.corners, 0)[:, 0] * density
        first = math.floor(edges.min())
        xs = (np.arange(first, math.ceil(edges.max())) + 0.5) / density
        places = self.lines_at(xs)
        _, up, _ = self.axes
        ups: Array = cv2.transform(places, np.array([[up[0], -up[1], (up[1] - up[0]) / 2]]))
        ups += heights_at(heights, places) * np.float32(up[2])
        skyline = np.maximum.accumulate(ups * np.float32(self.side * density), axis=1)
        floor = math.floor(skyline[:, 0].min()) - 2
        rows = math.ceil(skyline[:, -1].max()) + 2 - floor
        along = _shown_along(skyline - floor, rows)
        start, end = places[:, 0] * len(texture) - 0.5, places[:, -1] * len(texture) - 0.5
        across, down = (along * (end - start)[:, n] + start[:, n] for n in (0, 1))
        pixels = cv2.remap(texture, across, down, cv2.INTER_LINEAR, borderMode=cv2.BORDER_REPLICATE)

        columns = np.append(np.arange(0, len(xs), OUTLINE_STEP_PX), len(xs) - 1)
        far = np.column_stack([xs[columns], self.centre.y() - skyline[columns, -1] / density])
        near = [self.rim(wall.places, heights) for wall in self.near_walls]
        # The picture runs on past the surface's edges, and a filled outline makes those smooth.
        brush = QBrush(image_over(pixels, is_opaque=not is_glass))
        top = self.centre.y() - (floor + rows) / density
        brush.setTransform(QTransform(1 / density, 0, 0, 1 / density, first / density, top))
        painter.save()
        painter.setRenderHint(QPainter.RenderHint.SmoothPixmapTransform, zoom > density)
        painter.setPen(Qt.PenStyle.NoPen)
        painter.setBrush(brush)
        painter.drawPolygon(polygon(np.concatenate([*near, far[::-1]])))
        painter.restore()

    def _near_walls(self) -> Iterator[Wall]:
        cut = np.array(self.cut) if self.cut else None
        for start, end in zip(self.corners, np.roll(self.corners, -1, axis=0), strict=True):
            outward = _outward(end - start)
            if outward @ self.towards_viewer > 0.001:
                places = np.linspace(start, end, round(RIM_SAMPLES * math.dist(start, end)) + 2)
                is_cut = cut is not None and np.abs((cut - start) @ outward).max() < 1e-6
                yield Wall(places, (outward[0], outward[1]), bool(is_cut))


def chords(corners: Array, through: Array, direction: Array) -> tuple[Array, Array]:
    """Where parallel lines enter a convex outline, and how they run until they leave it.

    Args:
        corners: (corners, 2), anticlockwise.
        through: (lines, 2), a point of each line.
        direction: (2,), that of all the lines.

    Returns:
        Two float32 arrays of (lines, 2).
    """
    normals = _outward(np.roll(corners, -1, axis=0) - corners)
    rates = normals @ direction
    room = (corners * normals).sum(axis=1) - through @ normals.T
    entering, leaving = rates < -1e-9, rates > 1e-9
    enters = (room[:, entering] / rates[entering]).max(axis=1)[:, None]
    leaves = (room[:, leaving] / rates[leaving]).min(axis=1)[:, None]
    start, run = through + enters * direction, (leaves - enters) * direction
    return start.astype(np.float32), run.astype(np.float32)


def normals_of(heights: Array) -> Array:
    """The upward unit normal of each pixel, with y towards superior."""
    down, across = np.gradient(heights * np.float32(len(heights)))
    length = np.sqrt(1 + across**2 + down**2)
    return np.asarray(cv2.merge([-across / length, down / length, 1 / length]))


def heights_at(heights: Array, places: Array) -> Array:
    """A map's values, of one or more channels, at (n, 2) or (m, n, 2) places."""
    pixels = places.astype(np.float32).reshape(-1, *places.shape[-2:]) * len(heights) - 0.5
    found = cv2.remap(heights, pixels, None, cv2.INTER_LINEAR, borderMode=cv2.BORDER_REPLICATE)
    return np.asarray(found.reshape(*places.shape[:-1], *heights.shape[2:]))


_STEPS = np.linspace(0, 1, SAMPLES, dtype=np.float32)


def _outward(edges: Array) -> Array:
    """The unit normals on the right of these directions."""
    normals: Array = edges[..., ::-1] * (-1, 1)
    unit: Array = normals / np.maximum(np.linalg.norm(normals, axis=-1, keepdims=True), 1e-12)
    return unit


def _shown_along(skyline: Array, rows: int) -> Array:
    """For each pixel, top row first, how far along its column's line it looks, from 0 to 1.

    Laid end to end, the columns make one rising function, which one interpolation inverts.
    """
    count = len(skyline)
    padded = np.pad(skyline, ((0, 0), (1, 1)), constant_values=((0, 0), (0, rows - 0.25)))
    levels = padded + (np.arange(count) * float(rows) - 0.5)[:, None]
    shares = np.tile(np.pad(_STEPS, 1, "edge").astype(float), count)
    along = np.interp(np.arange(count * rows, dtype=float), levels.ravel(), shares)
    columns: Array = along.astype(np.float32).reshape(count, rows)
    return cv2.rotate(columns, cv2.ROTATE_90_COUNTERCLOCKWISE)
