"""The colour bar, the caution box, an eye's summary and the labelled relief."""

from typing import NamedTuple

from PySide6.QtCore import QPointF, QRectF

from maculamap.thickness.colours import ColourScale
from maculamap_app.drawing.canvas import (
    LEFT_MIDDLE,
    Canvas,
    text_size,
)
from maculamap_app.drawing.palette import ALARM_GROUND, ALARM_TEXT
from maculamap_app.drawing.summary import Summary
from maculamap_app.drawing.surface import Camera, Surface, draw_surface, text_px

BAR_HEIGHT, CAPTION_HEIGHT = 30, 22
INSET, PADDING, GAP = 10, 6, 4


def draw_colour_bar(canvas: Canvas, box: QRectF, scale: ColourScale) -> None:
    size = round(box.height() * 0.37)
    bar = QRectF(box.left() + size, box.top(), box.width() - 5 * size, size)
    canvas.fill(bar.adjusted(-0.6, -0.6, 0.6, 0.6), canvas.palette.quiet)
    canvas.picture(bar, scale.table[None, ::8])
    low, high = scale.limits_um
    ticks = scale.ticks
    if bar.width() < 2.6 * size * len(ticks):
        ticks = [*ticks[:-2:2], ticks[-1]]
    for value, text in ticks:
        at = QPointF(bar.left() + bar.width() * (value - low) / (high - low), bar.bottom() + size)
        canvas.label(at, text, size, canvas.palette.quiet)
    canvas.label(
        QPointF(bar.right() + 2 * size, bar.center().y() - 1), "µm", size, canvas.palette.quiet
    )


def draw_caution(canvas: Canvas, box: QRectF, text: str, size: int = 14) -> None:
    canvas.fill(box, canvas.palette.caution_ground)
    inner = box.adjusted(10, 2, -10, -2)
    canvas.text(inner, text, size, canvas.palette.caution, LEFT_MIDDLE)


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
    canvas: Canvas, box: QRectF, surface: Surface, camera: Camera | None = None
) -> None:
    """Draw a labelled surface, and its caption below `box`."""
    size = text_px(box)
    draw_surface(canvas, surface.framed(box, camera or Camera()), surface, size)
    width_mm, times = surface.scene.field_mm, surface.exaggeration
    caption = f"{width_mm:.1f} mm wide · height ×{times:g} · on a flat base"
    below = QPointF(box.center().x(), box.bottom() + CAPTION_HEIGHT / 2)
    canvas.label(below, caption, size, canvas.palette.quiet)
