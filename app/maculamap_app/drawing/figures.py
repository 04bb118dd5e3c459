"""The colour bar, the caution box and the labelled relief, each drawn into a given box."""

import numpy as np
from PySide6.QtCore import QPointF, QRectF

from maculamap.arrays import Array
from maculamap.geometry.laterality import Eye
from maculamap.thickness.colours import ColourScale
from maculamap.thickness.etdrs import direction_names
from maculamap_app.drawing.canvas import Align, Canvas
from maculamap_app.drawing.relief import Relief

BAR_HEIGHT = 30


def draw_colour_bar(canvas: Canvas, box: QRectF, scale: ColourScale) -> None:
    bar = QRectF(box.left() + 12, box.top(), box.width() - 58, box.height() * 0.36)
    size = round(box.height() * 0.37)
    canvas.fill(bar.adjusted(-0.6, -0.6, 0.6, 0.6), canvas.palette.quiet)
    canvas.picture(bar, scale.table[None])
    low, high = scale.limits_um
    for value, text in scale.ticks:
        at = QPointF(bar.left() + bar.width() * (value - low) / (high - low), bar.bottom() + size)
        canvas.label(at, text, size, canvas.palette.quiet)
    canvas.label(QPointF(bar.right() + 24, bar.center().y() - 1), "µm", size, canvas.palette.quiet)


def draw_caution(canvas: Canvas, box: QRectF, text: str, size: int = 14) -> None:
    canvas.fill(box, canvas.palette.caution_ground)
    inner = box.adjusted(10, 2, -10, -2)
    canvas.text(inner, text, size, canvas.palette.caution, Align.AlignLeft | Align.AlignVCenter)


def draw_relief(
    canvas: Canvas, box: QRectF, relief: Relief, heights_um: Array, colours: Array, eye: Eye | None
) -> None:
    """Draw a labelled surface. `relief` has the shape of `box`, at any resolution."""
    canvas.picture(box, relief.render(heights_um, colours))
    size = int(np.clip(box.width() / 36, 10, 16))
    places = relief.label_pixels() * box.width() / relief.width_px
    for name, (x, y) in zip(direction_names(eye), places.tolist(), strict=True):
        canvas.label(box.topLeft() + QPointF(x, y), name, size, canvas.palette.quiet)
    caption = f"{relief.field_mm:.1f} mm wide · height ×{relief.exaggeration:g} · on a flat base"
    canvas.label(
        QPointF(box.center().x(), box.bottom() - size), caption, size, canvas.palette.quiet
    )
