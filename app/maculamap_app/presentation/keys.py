"""Draw what explains a picture from across a hall: its legend, a number or a profile."""

from collections.abc import Sequence

import numpy as np
from PySide6.QtCore import QPointF, QRectF, Qt

from maculamap.arrays import Array
from maculamap.estimate.readings import Reading
from maculamap.thickness.colours import MAX_THICKNESS_UM
from maculamap.thickness.etdrs import side_names
from maculamap.thickness.profiles import cross_section, runs_of
from maculamap_app.drawing.block import polygon
from maculamap_app.drawing.canvas import Canvas
from maculamap_app.drawing.marks import MarkStyle
from maculamap_app.presentation.kit import GLASS, LEFT, RIGHT, faded, pen, tinted
from maculamap_app.presentation.subjects import Subject

LEGEND_LINE = 54
AXIS_WIDTH, AXIS_HEIGHT = 96, 34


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
