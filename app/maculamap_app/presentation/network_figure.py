"""Draw the chain of U-Nets, what each one changes, and the map as it takes shape."""

import cv2
from PySide6.QtCore import QPointF, QRectF, Qt
from PySide6.QtGui import QColor

from maculamap_app.drawing.canvas import Canvas, image_over
from maculamap_app.drawing.figures import draw_colour_bar
from maculamap_app.drawing.scenes import CHANGE
from maculamap_app.presentation.figures import (
    MARGIN,
    TOP_CENTRE,
    WIDTH,
    between,
    blended,
    faded,
    pen,
    square,
    tinted,
)
from maculamap_app.presentation.script import eased
from maculamap_app.presentation.stories import Network

AXIS_Y = 410
INPUT = QRectF(MARGIN, AXIS_Y - 120, 240, 240)
OUTPUT = QRectF(WIDTH - MARGIN - 430, AXIS_Y - 120, 430, 430)
ARROW, TILE, TILES_TOP = 44, 220, 640
LEVELS = (0, 1, 2, 3, 2, 1, 0)
"""How deep each block of a U-Net lies."""
UNLIT = "#33404e"


def draw_network(canvas: Canvas, network: Network, stage: float) -> None:
    count = len(network.changes)
    left = INPUT.right() + 10
    pitch = (OUTPUT.left() - 10 - ARROW - left) / count
    arrow = min(ARROW, pitch / 5)
    _title(canvas, INPUT, "The macula")
    for index in range(count):
        passed = min(max(stage - index, 0), 1)
        start = left + index * pitch
        column = QRectF(start + arrow, AXIS_Y - 100, pitch - arrow, 170).adjusted(6, 0, -6, 0)
        _draw_arrow(canvas, start, arrow, eased(passed, 0, 0.15))
        _draw_unet(canvas, column, passed)
        with faded(canvas, between(0.45, 1, eased(passed, 0, 0.3))):
            name = QRectF(column.left(), column.bottom() + 14, column.width(), 46)
            canvas.text(name, f"U-Net {index + 1}", 36, align=TOP_CENTRE, bold=True)
            job = QRectF(column.left() - 14, name.bottom() + 4, column.width() + 28, 76)
            canvas.text(job, network.jobs[index], 26, canvas.palette.quiet, TOP_CENTRE)
        if shown := eased(passed, 0.45, 1):
            side = min(TILE, column.width())
            tile = square(
                QPointF(column.center().x(), TILES_TOP + side / 2 - 30 * (1 - shown)), side
            )
            with faded(canvas, shown):
                canvas.painter.drawImage(tile, image_over(network.changes[index]))
    _draw_arrow(canvas, OUTPUT.left() - 10 - ARROW, ARROW, eased(stage, 0.7, 1))
    with faded(canvas, eased(stage, 0.45, 1)):
        key = QRectF(MARGIN, TILES_TOP + 40, INPUT.width() + 20, 80)
        canvas.text(key, "What each adds or takes away", 30)
        draw_colour_bar(canvas, QRectF(MARGIN + 10, key.bottom() + 16, 290, 56), CHANGE)
    _draw_map(canvas, network, stage)


def _draw_map(canvas: Canvas, network: Network, stage: float) -> None:
    count = len(network.changes)
    before = min(int(stage), count)
    share = eased(stage - before, 0.4, 1)
    blend = cv2.addWeighted(network.maps[before], 1 - share, network.maps[before + 1], share, 0)
    canvas.painter.drawImage(OUTPUT, image_over(blend))
    names = "A typical eye", *(f"After U-Net {n + 1}" for n in range(count)), "The estimate"
    with faded(canvas, abs(2 * share - 1)):
        _title(canvas, OUTPUT, names[before + round(share)])


def _title(canvas: Canvas, picture: QRectF, text: str) -> None:
    box = QRectF(picture.left(), picture.bottom() + 14, picture.width(), 46)
    canvas.text(box, text, 36, align=TOP_CENTRE, bold=True)


def _draw_unet(canvas: Canvas, box: QRectF, passed: float) -> None:
    """Blocks that shrink down one arm of a U and grow up the other, with their skip connections."""
    painter, pitch = canvas.painter, box.width() / len(LEVELS)
    bars = []
    for index, level in enumerate(LEVELS):
        wide, tall = pitch * (0.42 + 0.13 * level), 130 * 0.64**level
        middle = QPointF(box.left() + (index + 0.5) * pitch, box.top() + 65 + 30 * level)
        bars.append(QRectF(middle.x() - wide / 2, middle.y() - tall / 2, wide, tall))
    with faded(canvas, 1):
        for level in range(max(LEVELS)):
            down, up = bars[level], bars[-1 - level]
            dotted = pen(_glowing(canvas, eased(passed, 0.3, 0.8)), 3)
            dotted.setDashPattern([0.1, 3])
            painter.setPen(dotted)
            y = down.top() + 12
            painter.drawLine(QPointF(down.right() + 6, y), QPointF(up.left() - 4, y))
        painter.setPen(Qt.PenStyle.NoPen)
        for index, bar in enumerate(bars):
            start = 0.7 * index / len(bars)
            painter.setBrush(_glowing(canvas, eased(passed, start, start + 0.15)))
            painter.drawRoundedRect(bar, 6, 6)
            if flash := eased(passed, start, start + 0.15) - eased(
                passed, start + 0.15, start + 0.4
            ):
                painter.setBrush(tinted("white", flash))
                painter.drawRoundedRect(bar, 6, 6)


def _draw_arrow(canvas: Canvas, left: float, length: float, lit: float) -> None:
    tip, barb = QPointF(left + length - 4, AXIS_Y), length / 4
    canvas.painter.setPen(pen(_glowing(canvas, lit), 4))
    for tail in (QPointF(8 - length, 0), QPointF(-barb, -barb), QPointF(-barb, barb)):
        canvas.painter.drawLine(tip, tip + tail)


def _glowing(canvas: Canvas, share: float) -> QColor:
    return blended(UNLIT, canvas.palette.accent, share)
