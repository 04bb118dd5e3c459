"""The outlines of a macula's signs on its photo, and their legend.

Lesions have solid lines and rough regions have broken ones. Each also differs from the rest in
lightness or in its dashes, so that no two are told apart by hue alone.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import cv2
import numpy as np
from PySide6.QtCore import QPointF, QRectF, Qt
from PySide6.QtGui import QColor, QPainterPath, QPen, QPolygonF, QTransform

from maculamap.arrays import Array, blur
from maculamap.photos.photo import Patch
from maculamap.signs.names import Lesion, Sign
from maculamap.signs.signs import Signs
from maculamap_app.drawing.canvas import Align, Canvas, new_picture, text_size
from maculamap_app.drawing.palette import SCREEN

REGION_ALPHA = 26
ENLARGEMENT = 3
"""Masks are traced this much finer than they are, for round outlines."""
CLEARANCE_PX = 3
"""In the traced pixels: an outline runs around its lesion, not over its edge."""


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


@dataclass(frozen=True)
class Mark:
    """The outlines of one kind of sign."""

    style: MarkStyle
    path: QPainterPath
    """In fractions of the crop's side."""


def marks_of(signs: Signs) -> list[Mark]:
    """A mark for each region and each kind of lesion. Marked lesions stand for their region."""
    has_lesions = any(mask.any() for mask in signs.lesion_masks.values())
    masks: list[tuple[Lesion | Sign, Array]] = [*signs.regions.items(), *signs.lesion_masks.items()]
    return [
        Mark(STYLES[kind], _outline(mask))
        for kind, mask in masks
        if mask.any() and not (kind is Sign.VASCULAR and has_lesions)
    ]


def draw_marks(canvas: Canvas, crop: QRectF, marks: Sequence[Mark], width: float = 1) -> None:
    to_crop = QTransform(crop.width(), 0, 0, crop.height(), crop.left(), crop.top())
    for mark in marks:
        path = to_crop.map(mark.path)
        if mark.style.dashes:
            # A region may have holes, and a line alone would not say which side is meant.
            tint = QColor(mark.style.colour)
            tint.setAlpha(REGION_ALPHA)
            canvas.painter.fillPath(path, tint)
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
        canvas.text(words, mark.style.label, size, "white", Align.AlignLeft | Align.AlignVCenter)


def marked_retina(crop: Patch, signs: Signs) -> Array:
    """A crop's retina as RGBA, with the outlines of its signs in the pixels."""
    size_px = len(crop.rgb)
    with new_picture(size_px, size_px, SCREEN) as canvas:
        box = QRectF(0, 0, size_px, size_px)
        canvas.picture(box, crop.rgb)
        draw_marks(canvas, box, marks_of(signs), size_px / 400)
        return Patch(canvas.pixels(), crop.inside).retina


def _outline(mask: Array) -> QPainterPath:
    size_px, reach = ENLARGEMENT * len(mask), 2 * CLEARANCE_PX + 1
    fine = cv2.resize(mask * np.uint8(255), (size_px, size_px), interpolation=cv2.INTER_NEAREST)
    grown = cv2.dilate(fine, cv2.getStructuringElement(cv2.MORPH_ELLIPSE, (reach, reach)))
    solid = (blur(grown, ENLARGEMENT / 2) > 127).astype(np.uint8)
    path = QPainterPath()
    for contour in cv2.findContours(solid, cv2.RETR_LIST, cv2.CHAIN_APPROX_NONE)[0]:
        points = contour[:, 0] + 0.5
        # A running mean takes the pixels' steps out of the line.
        around = np.arange(0, len(points), 2)[:, None] + np.arange(-2, 3)
        smooth = points.take(around, axis=0, mode="wrap").mean(axis=1) / size_px
        path.addPolygon(QPolygonF([QPointF(*point) for point in smooth.tolist()]))
        path.closeSubpath()
    return path
