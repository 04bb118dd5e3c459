"""The outlines of a macula's signs on its photo, and their legend.

Lesions have solid lines and rough regions have broken ones. Each also differs from the rest in
lightness or in its dashes, so that no two are told apart by hue alone.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import cv2
import numpy as np
from PySide6.QtCore import QPointF, QRectF, Qt
from PySide6.QtGui import QColor, QPainterPath, QPen, QTransform

from maculamap.arrays import Array, blur, resize_square
from maculamap.signs.names import Lesion, Sign
from maculamap.signs.signs import Signs
from maculamap_app.drawing.canvas import (
    LEFT_MIDDLE,
    Canvas,
    new_picture,
    polygon,
    text_size,
    tinted,
)
from maculamap_app.drawing.palette import SCREEN

REGION_ALPHA = 0.1
ENLARGEMENT = 3
"""Masks are traced this much finer than they are, for round outlines."""


@dataclass(frozen=True)
class MarkStyle:
    label: str
    colour: str
    dashes: tuple[float, ...] = ()
    weight: float = 1.4

    def pen(self, width: float) -> QPen:
        pen = QPen(QColor(self.colour), width * self.weight)
        pen.setCapStyle(Qt.PenCapStyle.FlatCap)
        if self.dashes:
            pen.setDashPattern(list(self.dashes))
        return pen


REGION_LINES: dict[str, tuple[str, tuple[float, ...]]] = {
    "vascular": ("#8fe1ff", (3, 2.5)),
    "membrane": ("#fff45c", (7, 3)),
    "degeneration": ("#e6d6ff", (5, 2, 1.5, 2)),
    "fluid": ("#7dffc4", (10, 2, 1.5, 2, 1.5, 2)),
    "hole": ("#c9f3ff", (4, 1)),
    "other": ("#ffffff", (1.5, 2)),
}
"""The colour and the dashes of each sign's outline."""
STYLES: dict[Lesion | Sign, MarkStyle] = {
    Lesion.EXUDATES: MarkStyle("Hard exudates", "#3ddcff"),
    Lesion.HAEMORRHAGE: MarkStyle("Haemorrhage", "#c8ffffff", weight=1),
    **{
        sign: MarkStyle(f"{sign.label.capitalize()}, roughly", *REGION_LINES[sign]) for sign in Sign
    },
}


@dataclass(frozen=True, eq=False)
class Mark:
    """The outlines of one kind of sign."""

    style: MarkStyle
    mask: Array
    path: QPainterPath
    """In fractions of the crop's side."""


def marks_of(signs: Signs) -> list[Mark]:
    """A mark for each region and each kind of lesion. Marked lesions stand for their region."""
    has_lesions = any(mask.any() for mask in signs.lesion_masks.values())
    masks: list[tuple[Lesion | Sign, Array]] = [*signs.regions.items(), *signs.lesion_masks.items()]
    return [
        Mark(STYLES[kind], mask, _outline(mask))
        for kind, mask in masks
        if mask.any() and not (kind is Sign.VASCULAR and has_lesions)
    ]


def draw_marks(canvas: Canvas, crop: QRectF, marks: Sequence[Mark], width: float = 1) -> None:
    to_crop = QTransform(crop.width(), 0, 0, crop.height(), crop.left(), crop.top())
    for mark in marks:
        path = to_crop.map(mark.path)
        if mark.style.dashes:
            # A region may have holes, and a line alone would not say which side is meant.
            canvas.painter.fillPath(path, tinted(mark.style.colour, REGION_ALPHA))
        canvas.painter.strokePath(path, mark.style.pen(width))


def draw_legend(
    canvas: Canvas, corner: QPointF, marks: Sequence[Mark], size: int = 11, room: float = 0
) -> None:
    """Name each mark, on dark plates from this lower left corner: in one row if `room` holds it."""
    height, sample = round(1.5 * size), 2 * size
    widths = [round(text_size(mark.style.label, size).width()) + sample + 16 for mark in marks]
    is_a_row = sum(widths) <= room
    for index, (mark, width) in enumerate(zip(marks, widths, strict=True)):
        if is_a_row:
            plate = QRectF(sum(widths[:index]), -height, width, height)
        else:
            plate = QRectF(0, (index - len(marks)) * height, max(widths), height)
        plate.translate(corner)
        canvas.fill(plate, "#b8000000")
        start = QPointF(plate.left() + 5, plate.center().y())
        canvas.painter.setPen(mark.style.pen(size / 8))
        canvas.painter.drawLine(start, start + QPointF(sample, 0))
        words = plate.adjusted(sample + 10, 0, 0, 0)
        canvas.text(words, mark.style.label, size, "white", LEFT_MIDDLE)


def with_marks(rgb: Array, marks: Sequence[Mark]) -> Array:
    """A crop's RGB picture, with these outlines in its pixels."""
    size_px = len(rgb)
    with new_picture(size_px, size_px, SCREEN) as canvas:
        box = QRectF(0, 0, size_px, size_px)
        canvas.picture(box, rgb)
        draw_marks(canvas, box, marks, size_px / 420)
        return canvas.pixels()


def _outline(mask: Array) -> QPainterPath:
    """A smooth line that runs a pixel outside a mask, so that it hides none of the lesion."""
    grown = cv2.dilate(mask * np.uint8(255), np.ones((3, 3), np.uint8))
    fine = resize_square(blur(grown, 0.6), ENLARGEMENT * len(mask))
    path = QPainterPath()
    solid = (fine > 127).view(np.uint8)
    for contour in cv2.findContours(solid, cv2.RETR_LIST, cv2.CHAIN_APPROX_NONE)[0]:
        # A running mean takes the pixels' steps out of the line.
        around = np.arange(0, len(contour), 3)[:, None] + np.arange(-2, 3)
        smooth = contour[around % len(contour), 0].sum(axis=1) / 5 + 0.5
        path.addPolygon(polygon(smooth / len(fine)))
        path.closeSubpath()
    return path
