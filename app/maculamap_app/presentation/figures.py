"""The figures of a frame: a macula lying flat or in 3D, and its legend, reading and profile."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from functools import cache

import numpy as np
from PySide6.QtCore import QPointF, QRectF, Qt
from PySide6.QtGui import QColor, QPen

from maculamap.arrays import Array, to_uint8
from maculamap.estimate.readings import Reading
from maculamap.geometry.shapes import Place
from maculamap.thickness.colours import MAX_THICKNESS_UM
from maculamap.thickness.etdrs import side_names
from maculamap.thickness.profiles import cross_section, runs_of
from maculamap_app.drawing.block import Block, polygon
from maculamap_app.drawing.canvas import Align, Canvas, image_over, text_size
from maculamap_app.drawing.marks import MarkStyle
from maculamap_app.drawing.palette import SCREEN, VIEW_GROUND
from maculamap_app.drawing.surface import draw_landmarks, draw_walls, fitted
from maculamap_app.presentation.script import Pose, eased
from maculamap_app.presentation.subjects import PhotoPictures, Subject

WIDTH, HEIGHT, MARGIN = 1920, 1080, 90
PALETTE = replace(SCREEN, ground=VIEW_GROUND, text="#f4f7fa", quiet="#a3afbc")
GLASS, NOTE = "#bfe8ff", "#bcc8d4"
LEFT, RIGHT = (side | Align.AlignVCenter for side in (Align.AlignLeft, Align.AlignRight))
TOP_CENTRE = Align.AlignHCenter | Align.AlignTop
RING = 0.115
"""A landmark's ring has this radius, as a share of the crop's side."""
LANDMARK_SIZE = 38
GLASS_PX, PANES = 420, 14
GLASS_ALPHA, GRID_ALPHA = 0.13, 0.6
SOLID_LABEL_SIZE = 24
LEGEND_LINE = 54
AXIS_WIDTH, AXIS_HEIGHT = 96, 34


@contextmanager
def faded(canvas: Canvas, opacity: float) -> Iterator[None]:
    """Draw at a share of the present opacity, and then put the painter back as it was."""
    painter = canvas.painter
    painter.save()
    painter.setOpacity(painter.opacity() * opacity)
    try:
        yield
    finally:
        painter.restore()


def tinted(colour: str, alpha: float) -> QColor:
    tint = QColor(colour)
    tint.setAlphaF(alpha)
    return tint


def rgba_of(colour: str) -> Array:
    known = QColor(colour)
    return np.array([known.red(), known.green(), known.blue(), known.alpha()], float)


def blended(first: str, second: str, share: float, gain: float = 1) -> QColor:
    """A colour on the way from the first to the second, at a share of its brightness."""
    rgba = rgba_of(first) * (1 - share) + rgba_of(second) * share
    return QColor(*(rgba[:3] * gain).astype(int).tolist())


def pen(colour: str | QColor, width: float) -> QPen:
    return QPen(QColor(colour), width, c=Qt.PenCapStyle.RoundCap)


def square(centre: QPointF, side: float) -> QRectF:
    return QRectF(centre.x() - side / 2, centre.y() - side / 2, side, side)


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
    crop = square(box.center() + offset, own.width() * side)
    whole = QRectF(crop.left() - own.left() * side, crop.top() - own.top() * side, side, side)
    with faded(canvas, 1):
        painter.setClipRect(box)
        painter.drawImage(whole, image_over(pictures.whole))
        if sharp := eased(pose.zoom, 0.5, 0.95):
            with faded(canvas, sharp):
                painter.drawImage(crop, image_over(texture))
    if pose.outline:
        with faded(canvas, pose.outline):
            painter.setPen(pen("white", 4))
            painter.drawRect(crop.intersected(box))
    for name, place, share in (
        ("Optic disc", pictures.disc, pose.disc),
        ("Fovea", pictures.fovea, pose.fovea),
    ):
        if place and share:
            _draw_landmark(canvas, _point_in(whole, place), RING * crop.width(), name, share)


def _point_in(box: QRectF, place: Place) -> QPointF:
    return box.topLeft() + QPointF(*place) * box.width()


def _draw_landmark(canvas: Canvas, at: QPointF, radius: float, name: str, share: float) -> None:
    """A ring that closes on its landmark, with its name underneath."""
    painter, reach = canvas.painter, radius * between(2.2, 1.2, share)
    with faded(canvas, share):
        for ring in (pen(tinted("black", 0.3), 10), pen("white", 5)):
            painter.setPen(ring)
            painter.drawEllipse(at, reach, reach)
        middle, width = (
            at + QPointF(0, reach + 46),
            text_size(name, LANDMARK_SIZE, bold=True).width() + 48,
        )
        painter.setPen(Qt.PenStyle.NoPen)
        painter.setBrush(tinted("black", 0.62))
        painter.drawRoundedRect(QRectF(middle.x() - width / 2, middle.y() - 30, width, 60), 30, 30)
        canvas.label(middle, name, LANDMARK_SIZE, "white", bold=True)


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
            draw_landmarks(canvas, block, surface, heights, SOLID_LABEL_SIZE)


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


def draw_legend(canvas: Canvas, box: QRectF, styles: Sequence[MarkStyle]) -> None:
    for index, style in enumerate(styles):
        line = QRectF(box.left(), box.top() + index * LEGEND_LINE, box.width(), LEGEND_LINE)
        canvas.painter.setPen(style.pen(3))
        canvas.painter.drawEllipse(QPointF(line.left() + 20, line.center().y()), 16, 16)
        canvas.text(line.adjusted(60, 0, 0, 0), style.label, 34, align=LEFT)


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
    painter, quiet, scene = canvas.painter, canvas.palette.quiet, subject.scene
    plot = box.adjusted(AXIS_WIDTH, 0, 0, -AXIS_HEIGHT)

    def curve(values: Array) -> Array:
        line_um = cross_section(values.astype(np.float32), (0, down), (1, down))[::2]
        ys = plot.bottom() - np.minimum(line_um / MAX_THICKNESS_UM, 1) * plot.height()
        return np.column_stack([np.linspace(plot.left(), plot.right(), len(ys)), ys])

    for value in (0, 250, 500):
        y = plot.bottom() - value / MAX_THICKNESS_UM * plot.height()
        canvas.fill(QRectF(plot.left(), y - 1, plot.width(), 2), canvas.palette.rule)
        label = QRectF(box.left() - 30, y - 16, AXIS_WIDTH + 18, 32)
        canvas.text(label, "≥500 µm" if value == 500 else str(value), 22, quiet, RIGHT)
    foot = QRectF(plot.left(), plot.bottom() + 4, plot.width(), AXIS_HEIGHT)
    for name, align in zip(side_names(scene.directions_eye), (LEFT, RIGHT), strict=True):
        canvas.text(foot, name.capitalize(), 22, quiet, align)
    if subject.bounds_um:
        canvas.label(foot.center(), "Shaded: 90% interval", 22, quiet)
    line = curve(scene.heights_um)
    known = np.isfinite(line[:, 1])
    with faded(canvas, 1):
        painter.setPen(Qt.PenStyle.NoPen)
        if subject.bounds_um:
            low, high = map(curve, subject.bounds_um)
            painter.setBrush(tinted(GLASS, 0.22))
        else:
            low, high = line * (1, 0) + (0, plot.bottom()), line
            painter.setBrush(tinted(canvas.palette.accent, 0.3))
        for run in runs_of(known):
            painter.drawPolygon(polygon(np.concatenate([high[run], low[run][::-1]])))
        hatched = np.zeros_like(known)
        if scene.hatched is not None:
            hatched = curve(scene.hatched * MAX_THICKNESS_UM)[:, 1] < plot.center().y()
        dashed = pen(quiet, 3)
        dashed.setDashPattern([2, 3])
        for stretch, style in ((known & ~hatched, pen("white", 4)), (known & hatched, dashed)):
            painter.setPen(style)
            for run in runs_of(stretch):
                painter.drawPolyline(polygon(line[run]))
