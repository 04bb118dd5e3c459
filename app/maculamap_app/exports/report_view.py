"""A report's parts on the screen."""

from PySide6.QtCore import QRectF, Qt
from PySide6.QtGui import QImage
from PySide6.QtWidgets import QTextBrowser

from maculamap_app.drawing.canvas import new_picture, to_qimage
from maculamap_app.drawing.palette import SCREEN
from maculamap_app.exports.documents import BODY_WIDTH, Drawing, Part, fill


class ReportView(QTextBrowser):
    def __init__(self) -> None:
        super().__init__(openLinks=False)
        self.setAccessibleName("Report")
        self.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.setStyleSheet(f"QTextBrowser {{ background: {SCREEN.ground}; padding-left: 12px }}")

    def show_parts(self, parts: list[Part]) -> None:
        fill(self.document(), parts, SCREEN, self._image_of)

    def _image_of(self, drawing: Drawing) -> QImage:
        with new_picture(BODY_WIDTH, drawing.height, SCREEN, 2) as canvas:
            drawing.draw(canvas, QRectF(0, 0, BODY_WIDTH, drawing.height))
            image = to_qimage(canvas.pixels())
        width_px = round(BODY_WIDTH * self.devicePixelRatioF())
        return image.scaledToWidth(width_px, Qt.TransformationMode.SmoothTransformation)
