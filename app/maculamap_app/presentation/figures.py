"""The figures of a frame: a macula lying flat or in 3D, and its legend, reading and profile."""

from collections.abc import Sequence
from dataclasses import replace
from functools import cache

import numpy as np
from PySide6.QtCore import QPointF, QRectF
from PySide6.QtGui import QColor

from maculamap.arrays import Array, to_uint8
from maculamap.estimate.readings import Reading
from maculamap.thickness.colours import MAX_THICKNESS_UM
from maculamap.thickness.etdrs import side_names
from maculamap.thickness.profiles import cross_section, runs_of
from maculamap_app.drawing.block import Block
from maculamap_app.drawing.canvas import (
    LEFT_MIDDLE,
    RIGHT_MIDDLE,
    Canvas,
    centred,
    image_over,
    pen,
    tinted,
)
from maculamap_app.drawing.marks import MarkStyle
from maculamap_app.drawing.palette import SCREEN, VIEW_GROUND
from maculamap_app.drawing.surface import draw_landmarks, draw_walls, fitted
from maculamap_app.presentation.script import Pose, eased
from maculamap_app.presentation.subjects import PhotoPictures, Subject

WIDTH, HEIGHT, MARGIN = 1920, 1080, 90
PALETTE = replace(SCREEN, ground=VIEW_GROUND, text="#f4f7fa", quiet="#a3afbc")
GLASS, NOTE = "#bfe8ff", "#bcc8d4"
RING = 0.115
"""A landmark's ring has this radius, as a share of the crop's side."""
LANDMARK_SIZE = 38
GLASS_PX, PANES = 420, 14
GLASS_ALPHA, GRID_ALPHA = 0.13, 0.6
SOLID_LABEL_SIZE = 24
LEGEND_LINE = 54
AXIS_WIDTH, AXIS_HEIGHT = 96, 34


def between(start: float, end: float, share: float) -> float:
    return start + (end - start) * share


def draw_flat(
    canvas: Canvas, box: QRectF, pictures: PhotoPictures | None, texture: Array, pose: Pose
) -> None:
    painter = canvas.painter
    if pictures is None or pose.zoom > 0.999:
        painter.drawImage(box, image_over(texture))
        return
    own = pictures.crop_in_whole
    # The side grows by equal factors, which the eye takes for an even speed.
    side = box.width() / own.width() ** pose.zoom
    offset = (own.center() - QPointF(0.5, 0.5)) * box.width() * (1 - pose.zoom)
    crop = centred(box.center() + offset, own.width() * side, own.width() * side)
    whole = QRectF(crop.left() - own.left() * side, crop.top() - own.top() * side, side, side)
    with canvas.layer():
        painter.setClipRect(box)
        painter.drawImage(whole, image_over(pictures.whole))
        if sharp := eased(pose.zoom, 0.5, 0.95):
            with canvas.layer(sharp):
                painter.drawImage(crop, image_over(texture))
    if pose.outline:
        with canvas.layer(pose.outline):
            painter.setPen(pen("white", 4))
            painter.drawRect(crop.intersected(box))
    for name, place, share in (
        ("Optic disc", pictures.disc, pose.disc),
        ("Fovea", pictures.fovea, pose.fovea),
    ):
        if place and share:
            _draw_landmark(
                canvas, whole.topLeft() + QPointF(*place) * side, RING * crop.width(), name, share
            )


def _draw_landmark(canvas: Canvas, at: QPointF, radius: float, name: str, share: float) -> None:
    """A ring that closes on its landmark, with its name underneath."""
    painter, reach = canvas.painter, radius * between(2.2, 1.2, share)
    with canvas.layer(share):
        for ring in (pen(tinted("black", 0.3), 10), pen("white", 5)):
            painter.setPen(ring)
            painter.drawEllipse(at, reach, reach)
        canvas.tag(at + QPointF(0, reach + 42), name, LANDMARK_SIZE, bold=True)


def draw_solid(canvas: Canvas, block: Block, subject: Subject, texture: Array, pose: Pose) -> None:
    painter, surface = canvas.painter, subject.surface
    heights = surface.heights * np.float32(pose.height)
    texture = block.lit(fitted(painter, block, texture), heights, pose.height)
    block.draw_top(painter, heights, texture)
    with canvas.layer():
        draw_walls(canvas, block, heights)
    if pose.interval and subject.bounds_um:
        share = np.float32(pose.height * pose.interval)
        low, high = (
            heights + (surface.heights_of(one) - surface.heights) * share
            for one in subject.bounds_um
        )
        with canvas.layer(eased(pose.interval, 0, 0.5)):
            _draw_glass(canvas, block, low, high)
    if shown := eased(pose.height, 0.85, 1):
        with canvas.layer(shown):
            draw_landmarks(canvas, block, surface, heights, SOLID_LABEL_SIZE)


def _draw_glass(canvas: Canvas, block: Block, low: Array, high: Array) -> None:
    block.draw_top(canvas.painter, high, _glass(), is_glass=True)
    for wall in block.near_walls:
        canvas.area(block.band(wall.places, low, high), tinted(GLASS, 0.26))
        for bound in (low, high):
            canvas.line(block.rim(wall.places, bound), pen(GLASS, 2))


@cache
def _glass() -> Array:
    """A faint pane with a grid, by which its shape can be seen, as premultiplied RGBA."""
    alpha, period = np.full((GLASS_PX, GLASS_PX), GLASS_ALPHA), GLASS_PX // PANES
    alpha[::period] = alpha[:, ::period] = alpha[-1] = alpha[:, -1] = GRID_ALPHA
    return to_uint8(alpha[..., None] * QColor(GLASS).toTuple())


def draw_legend(canvas: Canvas, box: QRectF, styles: Sequence[MarkStyle]) -> None:
    for index, style in enumerate(styles):
        height = min(LEGEND_LINE, box.height() / len(styles))
        line = QRectF(box.left(), box.top() + index * height, box.width(), height)
        canvas.painter.setPen(style.pen(3))
        canvas.painter.drawEllipse(QPointF(line.left() + 20, line.center().y()), 16, 16)
        canvas.text(line.adjusted(60, 0, 0, 0), style.label, 34, align=LEFT_MIDDLE)


def draw_centre(canvas: Canvas, box: QRectF, centre: Reading) -> None:
    """The central sector with its interval. It is dimmed where it has no measured skill."""
    quiet = canvas.palette.quiet
    lines = (
        ("At the centre" + " (go by the interval)" * centre.range_only, 32, quiet),
        (f"{centre.value_text} µm", 84, quiet if centre.range_only else ""),
        (f"90% interval: {centre.range_text} µm", 38, GLASS),
    )
    top = box.top()
    for text, size, colour in lines:
        canvas.text(
            QRectF(box.left(), top, box.width(), size * 1.3), text, size, colour, bold=size > 50
        )
        top += size * 1.3


def draw_profile(canvas: Canvas, box: QRectF, subject: Subject, down: float) -> None:
    """Thickness along the cut, within its interval. A hatched stretch is dashed."""
    quiet, scene = canvas.palette.quiet, subject.scene
    plot = box.adjusted(AXIS_WIDTH, 0, 0, -AXIS_HEIGHT)

    def curve(values: Array) -> Array:
        line_um = cross_section(values.astype(np.float32), (0, down), (1, down))[::2]
        ys = plot.bottom() - np.minimum(line_um / MAX_THICKNESS_UM, 1) * plot.height()
        return np.column_stack([np.linspace(plot.left(), plot.right(), len(ys)), ys])

    for value in (0, 250, 500):
        y = plot.bottom() - value / MAX_THICKNESS_UM * plot.height()
        canvas.fill(QRectF(plot.left(), y - 1, plot.width(), 2), canvas.palette.rule)
        label = QRectF(box.left() - 30, y - 16, AXIS_WIDTH + 18, 32)
        canvas.text(label, "≥500 µm" if value == 500 else str(value), 22, quiet, RIGHT_MIDDLE)
    foot = QRectF(plot.left(), plot.bottom() + 4, plot.width(), AXIS_HEIGHT)
    for name, align in zip(
        side_names(scene.directions_eye), (LEFT_MIDDLE, RIGHT_MIDDLE), strict=True
    ):
        canvas.text(foot, name.capitalize(), 22, quiet, align)
    if subject.bounds_um:
        canvas.label(foot.center(), "Shaded: 90% interval", 22, quiet)
    line = curve(scene.heights_um)
    known = np.isfinite(line[:, 1])
    low, high = map(curve, subject.bounds_um or (0 * scene.heights_um, scene.heights_um))
    shade = tinted(GLASS, 0.22) if subject.bounds_um else tinted(canvas.palette.accent, 0.3)
    for run in runs_of(known):
        canvas.area(np.concatenate([high[run], low[run][::-1]]), shade)
    hatched = np.zeros_like(known)
    if scene.hatched is not None:
        hatched = curve(scene.hatched * MAX_THICKNESS_UM)[:, 1] < plot.center().y()
    dashed = pen(quiet, 3)
    dashed.setDashPattern([2, 3])
    for stretch, style in ((known & ~hatched, pen("white", 4)), (known & hatched, dashed)):
        for run in runs_of(stretch):
            canvas.line(line[run], style)
