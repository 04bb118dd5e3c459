"""Draw a macula in 3D as the show moves it: its block, and the glass of its interval."""

from functools import cache

import numpy as np
from PySide6.QtCore import Qt

from maculamap.arrays import Array, to_uint8
from maculamap_app.drawing.block import Block, polygon
from maculamap_app.drawing.canvas import Canvas
from maculamap_app.drawing.surface import draw_landmarks, draw_walls, fitted
from maculamap_app.presentation.kit import GLASS, faded, pen, rgba_of, tinted
from maculamap_app.presentation.poses import Pose, eased
from maculamap_app.presentation.subjects import Subject

GLASS_PX, PANES = 420, 14
GLASS_ALPHA, GRID_ALPHA = 0.13, 0.6
LABEL_SIZE = 24


def draw_solid(canvas: Canvas, block: Block, subject: Subject, texture: Array, pose: Pose) -> None:
    painter, surface = canvas.painter, subject.surface
    heights = surface.heights * np.float32(pose.height)
    texture = block.lit(fitted(painter, block, texture), heights, pose.height)
    block.draw_top(painter, heights, texture)
    with faded(canvas, 1):
        draw_walls(canvas, block, heights)
    if pose.interval and subject.bounds_um:
        share = np.float32(pose.height * pose.interval)
        low, high = (
            heights + (surface.heights_of(one) - surface.heights) * share
            for one in subject.bounds_um
        )
        with faded(canvas, eased(pose.interval, 0, 0.5)):
            _draw_glass(canvas, block, low, high)
    if shown := eased(pose.height, 0.85, 1):
        with faded(canvas, shown):
            draw_landmarks(canvas, block, surface, heights, LABEL_SIZE)


def _draw_glass(canvas: Canvas, block: Block, low: Array, high: Array) -> None:
    painter = canvas.painter
    block.draw_top(painter, high, _glass(), is_glass=True)
    for side in block.near_sides:
        painter.setPen(Qt.PenStyle.NoPen)
        painter.setBrush(tinted(GLASS, 0.26))
        painter.drawPolygon(block.band(side.places, low, high))
        painter.setPen(pen(GLASS, 2))
        for bound in (low, high):
            painter.drawPolyline(polygon(block.rim(side.places, bound)))


@cache
def _glass() -> Array:
    """A faint pane with a grid, by which its shape can be seen, as premultiplied RGBA."""
    alpha, period = np.full((GLASS_PX, GLASS_PX), GLASS_ALPHA), GLASS_PX // PANES
    alpha[::period] = alpha[:, ::period] = alpha[-1] = alpha[:, -1] = GRID_ALPHA
    return to_uint8(alpha[..., None] * rgba_of(GLASS))
