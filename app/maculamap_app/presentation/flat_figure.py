"""Draw a macula while it lies flat: the whole photo, its landmarks, and the zoom to the crop."""

from PySide6.QtCore import QPointF, QRectF, Qt

from maculamap.arrays import Array
from maculamap.geometry.shapes import Place
from maculamap_app.drawing.canvas import Canvas, image_over, text_size
from maculamap_app.presentation.kit import between, faded, pen, square, tinted
from maculamap_app.presentation.pictures import PhotoPictures
from maculamap_app.presentation.poses import Pose, eased

RING = 0.115
"""A landmark's ring has this radius, as a share of the crop's side."""
LABEL_SIZE = 38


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
            text_size(name, LABEL_SIZE, bold=True).width() + 48,
        )
        painter.setPen(Qt.PenStyle.NoPen)
        painter.setBrush(tinted("black", 0.62))
        painter.drawRoundedRect(QRectF(middle.x() - width / 2, middle.y() - 30, width, 60), 30, 30)
        canvas.label(middle, name, LABEL_SIZE, "white", bold=True)
