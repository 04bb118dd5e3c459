"""The colour bar, the caution box, an eye's summary and the labelled relief."""

from typing import NamedTuple

import numpy as np
from PySide6.QtCore import QPointF, QRectF

from maculamap.arrays import Array
from maculamap.geometry.laterality import Eye
from maculamap.thickness.colours import ColourScale
from maculamap.thickness.etdrs import direction_names
from maculamap_app.drawing.canvas import Align, Canvas, text_size
from maculamap_app.drawing.palette import ALARM_GROUND, ALARM_TEXT
from maculamap_app.drawing.relief import Relief
from maculamap_app.drawing.summary import Summary

BAR_HEIGHT, CAPTION_HEIGHT = 30, 22
ROOM_FOR_WORDS = 200
"""A lower relief has initials for its directions, since words would run into it."""
INSET, PADDING, GAP = 10, 6, 4


def draw_colour_bar(canvas: Canvas, box: QRectF, scale: ColourScale) -> None:
    bar = QRectF(box.left() + 12, box.top(), box.width() - 58, box.height() * 0.36)
    size = round(box.height() * 0.37)
    canvas.fill(bar.adjusted(-0.6, -0.6, 0.6, 0.6), canvas.palette.quiet)
    canvas.picture(bar, scale.table[None])
    low, high = scale.limits_um
    ticks = scale.ticks
    if bar.width() < 2.6 * size * len(ticks):
        ticks = [*ticks[:-2:2], ticks[-1]]
    for value, text in ticks:
        at = QPointF(bar.left() + bar.width() * (value - low) / (high - low), bar.bottom() + size)
        canvas.label(at, text, size, canvas.palette.quiet)
    canvas.label(QPointF(bar.right() + 24, bar.center().y() - 1), "µm", size, canvas.palette.quiet)


def draw_caution(canvas: Canvas, box: QRectF, text: str, size: int = 14) -> None:
    canvas.fill(box, canvas.palette.caution_ground)
    inner = box.adjusted(10, 2, -10, -2)
    canvas.text(inner, text, size, canvas.palette.caution, Align.AlignLeft | Align.AlignVCenter)


class SummaryBox(NamedTuple):
    """An eye's summary at one width and text size: its signs, and under them its warnings."""

    summary: Summary
    width: float
    size: int

    @property
    def height(self) -> float:
        signs, details, warnings = self._text_heights()
        return signs + details + 2 * PADDING + (warnings and warnings + 2 * PADDING + GAP)

    def draw(self, canvas: Canvas, left: float, top: float) -> None:
        summary, palette = self.summary, canvas.palette
        signs, details, warnings = self._text_heights()
        colour, ground, *_ = summary.tone(palette)
        canvas.fill(QRectF(left, top, self.width, signs + details + 2 * PADDING), ground)
        box = QRectF(left + INSET, top + PADDING, self.width - 2 * INSET, signs)
        canvas.text(box, summary.signs, self.size + 2, colour, bold=True)
        box = QRectF(box.left(), box.bottom(), box.width(), details)
        canvas.text(box, summary.details, self.size)
        if warnings:
            box = QRectF(left, box.bottom() + PADDING + GAP, self.width, warnings + 2 * PADDING)
            canvas.fill(box, ALARM_GROUND if summary.is_grave else palette.doubt.ground)
            inner = box.adjusted(INSET, PADDING, -INSET, -PADDING)
            colour = ALARM_TEXT if summary.is_grave else palette.doubt.text
            canvas.text(inner, summary.warnings, self.size, colour, bold=summary.is_grave)

    def _text_heights(self) -> list[float]:
        summary, width = self.summary, self.width - 2 * INSET - 2
        return [
            text_size(text, size, width, bold=bold).height() + 1 if text else 0
            for text, size, bold in (
                (summary.signs, self.size + 2, True),
                (summary.details, self.size, False),
                (summary.warnings, self.size, summary.is_grave),
            )
        ]


def draw_relief(
    canvas: Canvas, box: QRectF, relief: Relief, heights_um: Array, colours: Array, eye: Eye | None
) -> None:
    """Draw a labelled surface, and its caption below `box`. `relief` has the shape of `box`."""
    canvas.picture(box, relief.render(heights_um, colours))
    size = int(np.clip(box.width() / 36, 10, 16))
    places = relief.label_pixels() * box.width() / relief.width_px
    for name, (x, y) in zip(direction_names(eye), places.tolist(), strict=True):
        text = name if box.height() >= ROOM_FOR_WORDS else name[0]
        canvas.label(box.topLeft() + QPointF(x, y), text, size, canvas.palette.quiet)
    caption = f"{relief.field_mm:.1f} mm wide · height ×{relief.exaggeration:g} · on a flat base"
    canvas.label(
        QPointF(box.center().x(), box.bottom() + CAPTION_HEIGHT / 2),
        caption,
        size,
        canvas.palette.quiet,
    )
