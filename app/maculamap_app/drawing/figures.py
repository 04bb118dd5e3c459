"""The flat figures of windows and exports: a map, its colour bar, a caution and a summary."""

from dataclasses import replace
from typing import NamedTuple

from PySide6.QtCore import QPointF, QRectF, Qt

from maculamap.thickness.colours import ColourScale
from maculamap.thickness.etdrs import RADII_MM, EtdrsGrid
from maculamap_app.drawing.bullseye import (
    Bullseye,
    draw_directions,
    draw_figures,
    figures_box,
    sector_middle,
)
from maculamap_app.drawing.canvas import (
    LEFT_MIDDLE,
    Canvas,
    grid_path,
    text_size,
)
from maculamap_app.drawing.palette import ALARM_GROUND, ALARM_TEXT, SCREEN
from maculamap_app.drawing.scenes import Scene
from maculamap_app.drawing.summary import Summary

GRID_INK = "#b4ffffff"
ON_PLATES = replace(SCREEN, text="#ffffff", quiet="#d3dae1")
LEAST_MM = 39
"""The least length of a millimetre at which intervals fit. No value is shown without its own."""
STAMP_SIZE = 11
BAR_HEIGHT = 30
INSET, PADDING, GAP = 10, 6, 4


def draw_map(canvas: Canvas, box: QRectF, scene: Scene) -> None:
    """Fill a square with a map, its grid and its directions."""
    size_px = round(box.width() * min(canvas.painter.transform().m11(), 2))
    canvas.fill(box, canvas.palette.rule)
    canvas.picture(box, scene.flat_picture(size_px))
    if grid := scene.grid:
        with canvas.layer():
            canvas.painter.setClipRect(box, Qt.ClipOperation.IntersectClip)
            path = grid_path(_middle(box, grid), box.width() / grid.field_mm)
            canvas.stroke(path, GRID_INK, max(box.width() / 420, 0.8))
    draw_directions(canvas, box.center(), box.width() / 2 - 7, scene.directions_eye)


def draw_sector_values(canvas: Canvas, box: QRectF, grid: EtdrsGrid, bullseye: Bullseye) -> None:
    """Write each sector's value over its interval, on the map that fills `box`."""
    mm = box.width() / grid.field_mm
    if mm < LEAST_MM:
        return
    size = min(max(int(mm / 5.6), 8), 14)
    for sector, figures in bullseye.sectors.items():
        at = _middle(box, grid) + sector_middle(sector, RADII_MM) * mm
        plate = figures_box(figures, at, size, mm - 1)
        canvas.plate(plate, radius=3)
        draw_figures(Canvas(canvas.painter, ON_PLATES), plate, figures, size)


def draw_stamp(canvas: Canvas, view: QRectF, text: str) -> None:
    """Say what a view shows in its upper left corner. A narrow one gets the first clause."""
    if text_size(text, STAMP_SIZE).width() + 18 > view.width() / 2:
        text = text.partition(",")[0]
    if text:
        box = QRectF(view.topLeft(), text_size(text, STAMP_SIZE)).adjusted(0, 0, 8, 2)
        canvas.fill(box, "#c80a0d10")
        canvas.label(box.center(), text, STAMP_SIZE, canvas.palette.caution)


def _middle(box: QRectF, grid: EtdrsGrid) -> QPointF:
    return box.topLeft() + QPointF(grid.across, grid.down) * box.width()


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
