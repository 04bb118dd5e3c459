"""A few drawing verbs over QPainter. Text is always drawn as plain text."""

import os
import re
import struct
import sys
import unicodedata
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cache
from typing import cast

import cv2
import numpy as np
from imagecodecs import zlibng_crc32, zlibng_encode
from PySide6.QtCore import QBuffer, QCoreApplication, QMarginsF, QPointF, QRectF, QSizeF, Qt
from PySide6.QtGui import (
    QColor,
    QFont,
    QFontMetricsF,
    QGuiApplication,
    QImage,
    QPageSize,
    QPaintDevice,
    QPainter,
    QPainterPath,
    QPdfWriter,
    QPen,
    QPolygonF,
)

from maculamap.arrays import Array
from maculamap.thickness.etdrs import RADII_MM
from maculamap_app.drawing.palette import FONT_FAMILIES, Palette

Align = Qt.AlignmentFlag
TOP_LEFT = Align.AlignLeft | Align.AlignTop
LEFT_MIDDLE, RIGHT_MIDDLE = (
    side | Align.AlignVCenter for side in (Align.AlignLeft, Align.AlignRight)
)
PLATE = "#b80a0d10"
"""The ground of words that lie on a picture."""
NO_FONT = "□"
ID_OR_DATE = re.compile(r"^ID |\d{4}-\d\d-\d\d$")
PDF_DATES = re.compile(rb'/(Creation|Mod)Date \(D:[^)]*\)|xmp:\w+Date="[^"]*"')


@cache
def ensure_application() -> QCoreApplication:
    """Start Qt for drawing without a window.

    Fonts need an application object, and without a display Qt aborts unless it is offscreen.
    Windows and macOS always have one, and their own platform knows their fonts.
    """
    os.environ.setdefault("QT_LOGGING_RULES", "qt.qpa.fonts=false;qt.text.font.db=false")
    platform = ["-platform", "offscreen"] if sys.platform == "linux" else []
    return QGuiApplication.instance() or QGuiApplication(["maculamap", *platform])


def to_qimage(pixels: Array) -> QImage:
    """A QImage that owns a copy of 8-bit RGB or premultiplied RGBA pixels."""
    pixels = np.ascontiguousarray(pixels)
    rows, columns, channels = pixels.shape
    formats = {3: QImage.Format.Format_RGB888, 4: QImage.Format.Format_RGBA8888_Premultiplied}
    return QImage(pixels.data, columns, rows, columns * channels, formats[channels]).copy()


def image_over(rgba: Array, *, is_opaque: bool = True) -> QImage:
    """A QImage that shares these pixels, and so must not outlive them."""
    formats = QImage.Format
    kind = formats.Format_RGBX8888 if is_opaque else formats.Format_RGBA8888_Premultiplied
    return QImage(rgba.data, rgba.shape[1], rgba.shape[0], rgba.strides[0], kind)


def to_array(image: QImage) -> Array:
    """An image's pixels as 8-bit RGB."""
    if image.format() != QImage.Format.Format_RGB32:  # Qt would copy it even in that format.
        image = image.convertToFormat(QImage.Format.Format_RGB32)
    bgra = np.frombuffer(image.constBits(), np.uint8).reshape(image.height(), image.width(), 4)
    return cv2.cvtColor(bgra, cv2.COLOR_BGRA2RGB)


def png_bytes(rgb: Array) -> bytes:
    """An 8-bit RGB picture as PNG. libpng takes over twice as long."""
    height, width, _ = rgb.shape
    rows = rgb.reshape(height, 3 * width)
    # Each row starts with 2, PNG's mark for a row that is stored as its change from the one above.
    filtered = np.empty((height, 1 + 3 * width), np.uint8)
    filtered[:, 0], filtered[0, 1:] = 2, rows[0]
    np.subtract(rows[1:], rows[:-1], out=filtered[1:, 1:])
    header = b"IHDR" + struct.pack(">2I5B", width, height, 8, 2, 0, 0, 0)
    chunks = header, b"IDAT" + zlibng_encode(filtered.tobytes(), level=1), b"IEND"
    framed = ((len(one) - 4).to_bytes(4) + one + zlibng_crc32(one).to_bytes(4) for one in chunks)
    return b"\x89PNG\r\n\x1a\n" + b"".join(framed)


def pdf_bytes(title: str, draw: Callable[[QPdfWriter], None]) -> bytes:
    """A PDF on A4, at 300 dots an inch and without margins unless `draw` sets others."""
    buffer = QBuffer()
    buffer.open(QBuffer.OpenModeFlag.WriteOnly)
    writer = QPdfWriter(buffer)
    writer.setTitle(title)
    writer.setCreator("MaculaMap")
    writer.setResolution(300)
    writer.setPageSize(QPageSize(QPageSize.PageSizeId.A4))
    writer.setPageMargins(QMarginsF())
    draw(writer)
    return bytes(buffer.data().data())


def undated(pdf: bytes) -> bytes:
    """A PDF without the time of writing, which Qt cannot be told to leave out.

    Spaces take its place, so that the file's offsets hold.
    """
    return PDF_DATES.sub(lambda found: b" " * len(found[0]), pdf)


def font_of(size_px: int, *, bold: bool = False) -> QFont:
    return QFont(_font(size_px, bold=bold))


@cache
def _font(size_px: int, *, bold: bool) -> QFont:
    font = QFont(FONT_FAMILIES)
    font.setPixelSize(size_px)
    font.setBold(bold)
    font.setHintingPreference(QFont.HintingPreference.PreferNoHinting)
    # Contextual glyphs look the same, but cannot be searched for or copied from a PDF.
    font.setFeature(QFont.Tag("calt"), 0)
    return font


def legible(text: str) -> str:
    """Text with a box in place of each letter that no installed font has.

    Qt sets digits in the script of the letters beside them, and would make boxes of those too.
    """
    return text if text.isascii() else "".join(map(_legible_character, text))


@cache
def _legible_character(character: str) -> str:
    is_of_a_script = unicodedata.category(character)[0] in "LMNP"
    has_font = QFontMetricsF(font_of(12)).inFontUcs4(ord(character))
    return NO_FONT if is_of_a_script and not has_font else character


def shorter(text: str) -> str:
    """A label with some of the middle of its longest part cut out. IDs and dates are cut last.

    Each part keeps its ends, which hold the marks that stop a name from reversing the ID.
    """
    parts = text.split(" · ")
    index = max(
        range(len(parts)), key=lambda at: (not ID_OR_DATE.search(parts[at]), len(parts[at]))
    )
    part = parts[index]
    kept = (len(part) * 9 // 10 - 1) // 2
    parts[index] = f"{part[:kept]}…{part[-kept:]}" if kept > 1 else ""
    return " · ".join(filter(None, parts))


def text_size(text: str, size_px: int, width: float = 1e6, *, bold: bool = False) -> QSizeF:
    """The room that text needs, wrapped to a width."""
    metrics = QFontMetricsF(font_of(size_px, bold=bold))
    return metrics.boundingRect(QRectF(0, 0, width, 0), Qt.TextFlag.TextWordWrap, text).size()


def grid_path(centre: QPointF, unit: float, radii: Sequence[float] = RADII_MM) -> QPainterPath:
    """The lines of the ETDRS grid, where 1 mm is `unit` long."""
    path = QPainterPath()
    for radius in radii:
        path.addEllipse(centre, radius * unit, radius * unit)
    for across, down in ((1, 1), (1, -1), (-1, 1), (-1, -1)):
        diagonal = QPointF(across, down) * (unit * 0.5**0.5)
        path.moveTo(centre + diagonal * radii[0])
        path.lineTo(centre + diagonal * radii[-1])
    return path


def centred(at: QPointF, width: float, height: float) -> QRectF:
    return QRectF(at.x() - width / 2, at.y() - height / 2, width, height)


def polygon(points: Array) -> QPolygonF:
    return QPolygonF([QPointF(x, y) for x, y in points.tolist()])


def pen(colour: str | QColor, width: float) -> QPen:
    return QPen(QColor(colour), width, c=Qt.PenCapStyle.RoundCap)


def tinted(colour: str, alpha: float) -> QColor:
    tint = QColor(colour)
    tint.setAlphaF(alpha)
    return tint


@dataclass(frozen=True)
class Canvas:
    painter: QPainter
    palette: Palette

    def text(
        self,
        box: QRectF,
        text: str,
        size: int,
        colour: str = "",
        align: Align = TOP_LEFT,
        *,
        bold: bool = False,
    ) -> None:
        """Draw text wrapped to a box. What is too long is set smaller, and then cut short."""
        text, flags = legible(text), int(align) | int(Qt.TextFlag.TextWordWrap)
        smallest = max(7, size * 2 // 3)
        while not self._fits(box, text, flags, size, bold=bold) and len(text) > 1:
            if size > smallest:
                size -= 1
            else:
                text = shorter(text)
        self.painter.setPen(QColor(colour or self.palette.text))
        self.painter.drawText(box, flags, text)

    def label(
        self, at: QPointF, text: str, size: int, colour: str = "", *, bold: bool = False
    ) -> None:
        """Draw one short line, centred on a point."""
        self.text(
            centred(at, 30 * size, 2 * size), text, size, colour, Align.AlignCenter, bold=bold
        )

    def picture(self, box: QRectF, pixels: Array) -> None:
        self.painter.drawImage(box, to_qimage(pixels))

    def fill(self, box: QRectF, colour: str) -> None:
        self.painter.fillRect(box, QColor(colour))

    def stroke(self, path: QPainterPath, colour: str, width: float = 1.0) -> None:
        self.painter.strokePath(path, QPen(QColor(colour), width))

    def plate(self, box: QRectF, colour: str | QColor = PLATE, radius: float = 0) -> None:
        path = QPainterPath()
        path.addRoundedRect(box, radius, radius)
        self.painter.fillPath(path, QColor(colour))

    def tag(self, at: QPointF, text: str, size: int, *, bold: bool = False) -> None:
        """Draw a label on a dark plate, so that it can be read over any picture."""
        width = max(text_size(text, size, bold=bold).width() + size / 2, 1.3 * size)
        self.plate(centred(at, width, 1.3 * size), radius=size / 6)
        self.label(at, text, size, "white", bold=bold)

    def area(self, points: Array, colour: QColor) -> None:
        """Fill the polygon through these (n, 2) points."""
        path = QPainterPath()
        path.addPolygon(polygon(points))
        self.painter.fillPath(path, colour)

    def line(self, points: Array, style: QPen) -> None:
        self.painter.setPen(style)
        self.painter.drawPolyline(polygon(points))

    @contextmanager
    def layer(self, opacity: float = 1) -> Iterator[None]:
        """Draw at a share of the present opacity, and then restore the painter's state."""
        self.painter.save()
        self.painter.setOpacity(self.painter.opacity() * opacity)
        try:
            yield
        finally:
            self.painter.restore()

    def pixels(self) -> Array:
        """What has been drawn on a `new_picture`, as 8-bit RGB."""
        return to_array(cast(QImage, self.painter.device()))

    def _fits(self, box: QRectF, text: str, flags: int, size: int, *, bold: bool) -> bool:
        self.painter.setFont(font_of(size, bold=bold))
        needed = self.painter.boundingRect(box, flags, text)
        return needed.height() <= box.height() + 1 and needed.width() <= box.width() + 1


@contextmanager
def canvas_on(
    device: QPaintDevice, width: float, height: float, palette: Palette
) -> Iterator[Canvas]:
    """A canvas of this logical size, as large as fits the device, and centred on it."""
    with QPainter(device) as painter:
        hints = QPainter.RenderHint
        painter.setRenderHints(
            hints.Antialiasing | hints.SmoothPixmapTransform | hints.LosslessImageRendering
        )
        scale = min(device.width() / width, device.height() / height)
        painter.translate(
            round((device.width() - scale * width) / 2),
            round((device.height() - scale * height) / 2),
        )
        painter.scale(scale, scale)
        yield Canvas(painter, palette)


@contextmanager
def new_picture(width: int, height: float, palette: Palette, scale: float = 1) -> Iterator[Canvas]:
    """A canvas on a blank picture with `scale` pixels to the unit. Take its `pixels` at the end."""
    image = QImage(round(width * scale), round(height * scale), QImage.Format.Format_RGB32)
    image.fill(QColor(palette.ground))
    with canvas_on(image, width, height, palette) as canvas:
        yield canvas
