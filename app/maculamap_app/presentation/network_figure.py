"""Draw the encoder, the chain of U-Nets, what each one changes, and the map as it takes shape."""

from collections.abc import Sequence

import cv2
import numpy as np
from PySide6.QtCore import QPointF, QRectF
from PySide6.QtGui import QColor

from maculamap_app.drawing.canvas import Align, Canvas, centred, image_over, pen, tinted
from maculamap_app.drawing.figures import draw_colour_bar
from maculamap_app.drawing.scenes import CHANGE
from maculamap_app.presentation.figures import MARGIN, WIDTH, between
from maculamap_app.presentation.script import eased
from maculamap_app.presentation.stories import NetworkPictures

AXIS_Y = 410
INPUT = QRectF(MARGIN, AXIS_Y - 120, 240, 240)
OUTPUT = QRectF(WIDTH - MARGIN - 430, AXIS_Y - 120, 430, 430)
ARROW, TILE, TILES_TOP = 44, 220, 640
ENCODER_LEVELS, UNET_LEVELS = (0, 1, 2, 3), (0, 1, 2, 3, 2, 1, 0)
"""How deep each of a network's blocks lies."""
ENCODER = "Encoder", "Finds signs and lesions"
UNLIT = "#33404e"


def draw_network(canvas: Canvas, network: NetworkPictures, stage: float) -> None:
    """`stage` counts the U-Nets that the map has passed. An encoder has done its work by then."""
    first, count = -network.has_encoder, len(network.changes)
    left = INPUT.right() + 10
    pitch = (OUTPUT.left() - 10 - ARROW - left) / (count - first)
    arrow = min(ARROW, pitch / 5)
    _title(canvas, INPUT, "The macula")
    for index in range(first, count):
        passed, start = min(max(stage - index, 0), 1), left + (index - first) * pitch
        column = QRectF(start + arrow + 6, AXIS_Y - 100, pitch - arrow - 12, 170)
        name, job = ENCODER if index < 0 else (f"U-Net {index + 1}", network.jobs[index])
        _draw_arrow(canvas, start, arrow, eased(passed, 0, 0.15))
        _draw_blocks(canvas, column, ENCODER_LEVELS if index < 0 else UNET_LEVELS, passed)
        with canvas.layer(between(0.45, 1, eased(passed, 0, 0.3))):
            _title(canvas, column, name)
            below = QRectF(column.left() - 14, column.bottom() + 64, column.width() + 28, 76)
            canvas.text(below, job, 26, canvas.palette.quiet, Align.AlignHCenter)
        if index >= 0 and (shown := eased(passed, 0.45, 1)):
            side = min(TILE, column.width())
            middle = QPointF(column.center().x(), TILES_TOP + side / 2 - 30 * (1 - shown))
            with canvas.layer(shown):
                canvas.painter.drawImage(
                    centred(middle, side, side), image_over(network.changes[index])
                )
    _draw_arrow(canvas, OUTPUT.left() - 10 - ARROW, ARROW, eased(stage, 0.7, 1))
    with canvas.layer(eased(stage, 0.45, 1)):
        key = QRectF(MARGIN, TILES_TOP + 40, INPUT.width() + 80, 80)
        canvas.text(key, "What each U-Net adds or takes away", 30)
        draw_colour_bar(canvas, QRectF(MARGIN + 10, key.bottom() + 16, 290, 56), CHANGE)
    _draw_map(canvas, network, stage)


def _draw_map(canvas: Canvas, network: NetworkPictures, stage: float) -> None:
    count = len(network.changes)
    before = min(int(stage), count)
    share = eased(stage - before, 0.4, 1)
    blend = cv2.addWeighted(network.maps[before], 1 - share, network.maps[before + 1], share, 0)
    canvas.painter.drawImage(OUTPUT, image_over(blend))
    names = "A typical eye", *(f"After U-Net {n + 1}" for n in range(count)), "The estimate"
    with canvas.layer(abs(2 * share - 1)):
        _title(canvas, OUTPUT, names[before + round(share)])


def _title(canvas: Canvas, picture: QRectF, text: str) -> None:
    box = QRectF(picture.left(), picture.bottom() + 14, picture.width(), 46)
    canvas.text(box, text, 36, align=Align.AlignHCenter, bold=True)


def _draw_blocks(canvas: Canvas, box: QRectF, levels: Sequence[int], passed: float) -> None:
    """Blocks that shrink with their depth, and a skip connection between each two of one depth."""
    pitch, bars = box.width() / len(levels), []
    for index, level in enumerate(levels):
        middle = QPointF(box.left() + (index + 0.5) * pitch, box.top() + 65 + 30 * level)
        bars.append(centred(middle, pitch * (0.42 + 0.13 * level), 130 * 0.64**level))
    dotted = pen(_glowing(canvas, eased(passed, 0.3, 0.8)), 3)
    dotted.setDashPattern([0.1, 3])
    for level in range(len(levels) - max(levels) - 1):
        down, up, y = bars[level], bars[-1 - level], bars[level].top() + 12
        canvas.line(np.array([(down.right() + 6, y), (up.left() - 4, y)]), dotted)
    for index, bar in enumerate(bars):
        start = 0.7 * index / len(bars)
        lit, settled = eased(passed, start, start + 0.15), eased(passed, start + 0.15, start + 0.4)
        canvas.plate(bar, _glowing(canvas, lit), 6)
        canvas.plate(bar, tinted("white", lit - settled), 6)


def _draw_arrow(canvas: Canvas, left: float, length: float, lit: float) -> None:
    tip, barb = np.array([left + length - 4, AXIS_Y]), length / 4
    for tail in ((8 - length, 0), (-barb, -barb), (-barb, barb)):
        canvas.line(np.array([tip, tip + tail]), pen(_glowing(canvas, lit), 4))


def _glowing(canvas: Canvas, share: float) -> QColor:
    unlit, lit = (np.array(QColor(one).toTuple()) for one in (UNLIT, canvas.palette.accent))
    return QColor(*(unlit + share * (lit - unlit)).astype(int).tolist())
