"""A scene in 3D: its walls, its directions, the pin on its fovea and its height scale in µm.

The window, the exports and the show all draw with these. None of it needs OpenGL.
"""

import math
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property

import cv2
import numpy as np
from PySide6.QtCore import QPointF, QRectF
from PySide6.QtGui import QColor, QPainter

from maculamap.arrays import Array, filled, resize_square
from maculamap.thickness.colours import MAX_THICKNESS_UM, THICKNESS_SCALES
from maculamap.thickness.etdrs import direction_names
from maculamap.thickness.surface import DEFAULT_EXAGGERATION
from maculamap_app.drawing.block import WHOLE_MAP, Block, Footprint, Line
from maculamap_app.drawing.bullseye import COMPASS
from maculamap_app.drawing.canvas import (
    RIGHT_MIDDLE,
    Canvas,
    pen,
    polygon,
    text_size,
)
from maculamap_app.drawing.scenes import Scene

HEIGHTS_PX, CAPTION_HEIGHT = 128, 22
WALL, CUT_FACE, ON_WALL = "#3b495a", "#2a7aa1", "#d5dee8"
SHRINK_BELOW = 0.6
"""A picture that is drawn at less of its size is halved first, or its lines would glitter."""
ROOM_FOR_WORDS = 14
"""A block is at least this many letters' heights wide, or it has initials and no fovea's name."""


@dataclass(frozen=True)
class Camera:
    """An orbiting camera. At azimuth 0 it looks from the inferior edge, so superior is up."""

    azimuth_degrees: float = -20
    elevation_degrees: float = 38
    zoom: float = 1.0

    def turned(self, right_degrees: float, up_degrees: float) -> "Camera":
        elevation = min(max(self.elevation_degrees + up_degrees, 2), 89.9)
        return Camera((self.azimuth_degrees + right_degrees) % 360, elevation, self.zoom)

    def zoomed(self, factor: float) -> "Camera":
        return replace(self, zoom=min(max(self.zoom * factor, 0.5), 6))


@dataclass(frozen=True, eq=False)
class Surface:
    """A scene with its heights exaggerated."""

    scene: Scene
    exaggeration: float = DEFAULT_EXAGGERATION
    texture_px: int | None = None
    """The side of its own picture, for a surface that is drawn at a known size."""

    @cached_property
    def colours(self) -> Array:
        scene = self.scene
        return scene.surface_colours(self.texture_px) if self.texture_px else scene.colours

    @property
    def sides_per_um(self) -> float:
        return self.exaggeration / 1000 / self.scene.field_mm

    @cached_property
    def heights(self) -> Array:
        return self.heights_of(self.scene.heights_um)

    @cached_property
    def footprint(self) -> Footprint:
        """The convex outline of the map's values. A blank inside it is drawn grey."""
        known = np.isfinite(self.scene.heights_um).astype(np.uint8)
        inner = cv2.findNonZero(cv2.erode(known, np.ones((3, 3), np.uint8)))
        if known.all() or inner is None:
            return WHOLE_MAP
        hull = cv2.approxPolyDP(cv2.convexHull(inner, clockwise=True), 0.9, closed=True)[:, 0]
        return tuple(map(tuple, (hull / (len(known) - 1)).tolist())) if len(hull) > 2 else WHOLE_MAP

    def heights_of(self, values_um: Array) -> Array:
        """A map in µm, with NaN where it is blank, as heights for a `Block`."""
        whole_um = np.nan_to_num(filled(values_um)).astype(np.float32)
        return resize_square(whole_um, HEIGHTS_PX) * np.float32(self.sides_per_um)

    def framed(self, box: QRectF, camera: Camera, cut: Line | None = None) -> Block:
        """The block that fits a box. Its size does not depend on the map, so that it holds still.

        Of the two parts that a cut makes, the one nearer the viewer is taken away.
        """
        tilt, size = math.radians(camera.elevation_degrees), text_px(box)
        rise = MAX_THICKNESS_UM * self.sides_per_um * math.cos(tilt)
        depth = min(1.3 * math.sin(tilt), 1.05)
        margin = 3.4 * size * (math.cos(tilt) > 0.2)
        across, down = (box.width() - margin - size) / 1.34, box.height() - 3 * size
        side = max(min(across, down / (depth + 0.75 * rise)), 1) * camera.zoom
        centre = box.center() + QPointF(margin / 2, 0.35 * rise * side + size / 2)
        angles = camera.azimuth_degrees, camera.elevation_degrees
        block = Block(centre, side, *angles, self.footprint)
        if cut is None or cut[0] == cut[1]:
            return block
        start, end = block.project(np.array(cut), 0)
        block = replace(block, cut=cut if start[0] < end[0] else (cut[1], cut[0]))
        whole, kept = (
            block.project(np.array(one), 0)[:, 1] for one in (self.footprint, block.corners)
        )
        return replace(block, centre=centre + QPointF(0, (whole.max() - kept.max()) / 2))


TopPainter = Callable[[QPainter, Block, Surface], None]


def text_px(box: QRectF) -> int:
    return int(np.clip(min(box.width(), 1.3 * box.height()) / 32, 10, 15))


def draw_top(painter: QPainter, block: Block, surface: Surface) -> None:
    texture = fitted(painter, block, surface.colours)
    block.draw_top(painter, surface.heights, block.lit(texture, surface.heights))


def draw_surface(
    canvas: Canvas, block: Block, surface: Surface, size: int, top: TopPainter = draw_top
) -> None:
    """Draw a labelled surface with text of this size. `top` draws the lit map itself."""
    with canvas.layer():
        top(canvas.painter, block, surface)
        draw_walls(canvas, block, surface.heights)
        draw_landmarks(canvas, block, surface, surface.heights, size)


def fitted(painter: QPainter, block: Block, texture: Array) -> Array:
    """A texture that is no finer than the block shows it."""
    while block.side * painter.deviceTransform().m11() < SHRINK_BELOW * len(texture) > 8:
        texture = resize_square(texture, len(texture) // 2)
    return texture


def draw_walls(canvas: Canvas, block: Block, heights: Array) -> None:
    """Each wall has one flat colour, since lines or bands would pass for layers of the retina."""
    for wall in block.near_walls:
        rightward = wall.outward[0] * block.axes[0, 0] - wall.outward[1] * block.axes[0, 1]
        colour = QColor(CUT_FACE if wall.is_cut else WALL).lighter(round(100 - 32 * rightward))
        canvas.painter.setPen(colour)  # It closes the seams between the walls.
        canvas.painter.setBrush(colour)
        canvas.painter.drawPolygon(polygon(block.band(wall.places, None, heights)))
    for wall in block.near_walls:
        if wall.is_cut:
            canvas.line(block.rim(wall.places, heights), pen("white", max(block.side / 200, 1.5)))


def draw_landmarks(
    canvas: Canvas, block: Block, surface: Surface, heights: Array, size: int
) -> None:
    """Name the directions, pin the fovea, and stand the height scale on the leftmost corner."""
    scene, has_room = surface.scene, block.side >= ROOM_FOR_WORDS * size
    for name, way in zip(direction_names(scene.directions_eye), COMPASS.values(), strict=False):
        if not (has_room and _name_wall(canvas, block, name, way, size)):
            _name_rim(canvas, block, heights, name[0], way, size)
    if scene.grid and block.holds(fovea := (scene.grid.across, scene.grid.down)):
        _draw_pin(canvas, block.in_sight(fovea, heights), block, "Fovea" * has_room, size)
    _draw_height_scale(canvas, block, surface, size)


def _name_wall(canvas: Canvas, block: Block, name: str, way: tuple[int, int], size: int) -> bool:
    """Write a direction along the foot of its wall. Returns whether it had room there."""
    wall = next((one for one in block.near_walls if np.dot(one.outward, way) > 0.999), None)
    if wall is None or wall.is_cut or block.elevation_degrees > 65:
        return False
    start, end = block.project(wall.places[[0, -1]], 0)
    across, down = end - start
    if across < max(text_size(name, size).width() + size, 1.3 * abs(down)):
        return False
    with canvas.layer():
        canvas.painter.translate(*(start + end) / 2)
        canvas.painter.shear(0, down / across)
        canvas.label(QPointF(0, -size), name, size, ON_WALL)
    return True


def _name_rim(
    canvas: Canvas, block: Block, heights: Array, initial: str, way: tuple[int, int], size: int
) -> None:
    """Put a direction's initial on the middle of its rim, as the flat map does."""
    reaches = (block.corners - 0.5) @ way
    if (reach := float(reaches.max())) < 0.3:  # That side is cut away.
        return
    place = 0.5 + way[0] * reach, 0.5 + way[1] * reach
    if not block.holds(place):
        place = tuple(block.corners[reaches > reach - 0.02].mean(axis=0))
    canvas.tag(block.in_sight(place, heights), initial, size - 1, bold=True)


def _draw_pin(canvas: Canvas, foot: QPointF, block: Block, name: str, size: int) -> None:
    painter = canvas.painter
    head = foot - QPointF(0, 0.16 * block.side * block.axes[1, 2])
    for colour, width in (("#90000000", size / 4), ("white", size / 9)):
        painter.setPen(pen(colour, width))
        painter.drawLine(foot, head)
    painter.setPen(QColor("#90000000"))
    painter.setBrush(QColor("white"))
    painter.drawEllipse(head, size / 3.6, size / 3.6)
    if name:
        canvas.tag(head - QPointF(0, 1.1 * size), name, size - 1)


def _draw_height_scale(canvas: Canvas, block: Block, surface: Surface, size: int) -> None:
    """An upright ruler, which has the map's own colours where those show thickness."""
    px_per_um = surface.sides_per_um * block.side * block.axes[1, 2]
    step_um = next((one for one in (100, 250, 500) if one * px_per_um >= 1.15 * size), None)
    if step_um is None:  # From above, there is no height to see.
        return
    x, y = min(block.project(np.array(block.footprint), 0).round(2).tolist(), key=lambda p: p[0])
    length, quiet = MAX_THICKNESS_UM * px_per_um, canvas.palette.quiet
    post = QRectF(x - 0.8 * size, y - length, 0.4 * size, length)
    canvas.fill(post, quiet)
    if (scale := surface.scene.scale) and scale in THICKNESS_SCALES:
        canvas.picture(post.adjusted(0.5, 0.5, -0.5, -0.5), scale.table[::-20, None])
    for value_um in range(0, int(MAX_THICKNESS_UM) + 1, step_um):
        level = y - value_um * px_per_um
        canvas.fill(QRectF(post.left() - size / 4, level - 0.5, size / 4, 1), quiet)
        box = QRectF(post.left() - 4.4 * size, level - size, 4 * size, 2 * size)
        canvas.text(box, str(value_um), size - 1, quiet, RIGHT_MIDDLE)
    canvas.label(QPointF(post.left() - 0.6 * size, post.top() - 1.2 * size), "µm", size - 1, quiet)


def draw_relief(
    canvas: Canvas, box: QRectF, surface: Surface, camera: Camera | None = None
) -> None:
    """Draw a labelled surface, and its caption below `box`."""
    size = text_px(box)
    draw_surface(canvas, surface.framed(box, camera or Camera()), surface, size)
    width_mm, times = surface.scene.field_mm, surface.exaggeration
    caption = f"{width_mm:.1f} mm wide · height ×{times:g} · on a flat base"
    below = QPointF(box.center().x(), box.bottom() + CAPTION_HEIGHT / 2)
    canvas.label(below, caption, size, canvas.palette.quiet)
