"""Pictures and GIFs of an eye, and the panels that they share with its report.

Each picture carries its caveat, since it will travel alone.
"""

import io
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager

import numpy as np
from PIL import Image
from PySide6.QtCore import QPointF, QRectF
from PySide6.QtGui import QImage, QPainterPath

from maculamap.arrays import Array, brightest, darkest, to_uint8
from maculamap_app.drawing.bullseye import draw_bullseye
from maculamap_app.drawing.canvas import (
    Align,
    Canvas,
    centred,
    new_picture,
    png_bytes,
)
from maculamap_app.drawing.figures import (
    BAR_HEIGHT,
    SummaryBox,
    draw_caution,
    draw_colour_bar,
    draw_map,
)
from maculamap_app.drawing.marks import draw_legend, draw_marks, marks_of
from maculamap_app.drawing.palette import SCREEN
from maculamap_app.drawing.scenes import Scene
from maculamap_app.drawing.surface import CAPTION_HEIGHT, Camera, Surface, draw_relief
from maculamap_app.exports.export_data import PICTURE_PX, ExportData

SHEET_WIDTH = 1720
PANEL, GAP = 400, 24
FRAME_WIDTH, RELIEF_HEIGHT = 800, 470
TITLE_HEIGHT, CAUTION_HEIGHT = 58, 46
TURNTABLE_FRAMES = 72
FRAME_MS = 90
SMALL_BOX = 250
SURFACE_PX = 256
"""About the width of the surface in a picture or a report, and so that of its texture."""
DITHER = (np.array([[0, 8, 2, 10], [12, 4, 14, 6], [3, 11, 1, 9], [15, 7, 13, 5]]) - 7.5) / 2
"""Bayer's pattern, in 8-bit levels. It stands still from frame to frame, as Pillow's would not."""
LEAST_CHROMA = 48


def summary_picture(data: ExportData) -> Array:
    """What the photo shows, over photo, map, sectors and surface in a row, as RGB."""
    width = SHEET_WIDTH - 2 * GAP
    summary = SummaryBox(data.summary, width, 16)
    top = TITLE_HEIGHT + round(summary.height) + 14
    with new_picture(SHEET_WIDTH, top + PANEL + 116, SCREEN) as canvas:
        title = f"{data.eye_label} · {data.patient_label}"
        canvas.text(QRectF(GAP, 18, width * 0.68, 32), title, 22, bold=True)
        source = QRectF(GAP + width * 0.7, 24, width * 0.3, 22)
        canvas.text(source, data.source_label, 15, SCREEN.quiet, Align.AlignRight)
        summary.draw(canvas, GAP, TITLE_HEIGHT)
        draw_marked_photo(canvas, QRectF(GAP, top, PANEL, PANEL), data, data.context_crops)
        for index, draw in enumerate((draw_scene, draw_sectors, draw_in_3d), start=1):
            height = PANEL if draw is draw_scene else PANEL + 42
            draw(canvas, QRectF(GAP + index * (PANEL + GAP), top, PANEL, height), data.scene)
        draw_caution(canvas, QRectF(GAP, top + PANEL + 50, width, CAUTION_HEIGHT), data.caveat, 16)
        return canvas.pixels()


def summary_png(data: ExportData) -> bytes:
    return png_bytes(summary_picture(data))


def captioned(view: QImage, scene: Scene, caption: str) -> Array:
    """A picture of a view, with its title, its signs, its scale and its cautions."""
    scale = max(view.width() / FRAME_WIDTH, 1)
    width, height = view.width() / scale, view.height() / scale
    with _framed(scene, height + 32, scale) as (canvas, box):
        canvas.painter.drawImage(QRectF((FRAME_WIDTH - width) / 2, box.top(), width, height), view)
        canvas.label(QPointF(FRAME_WIDTH / 2, box.bottom() - 16), caption, 14, SCREEN.quiet)
        return canvas.pixels()


def turntable_gif(scene: Scene, exaggeration: float) -> bytes:
    """One full turn that loops without a seam."""
    surface = Surface(scene, exaggeration)

    def frame(turns: float) -> Array:
        with _framed(scene, RELIEF_HEIGHT + CAPTION_HEIGHT + 6) as (canvas, box):
            box.setHeight(RELIEF_HEIGHT)
            draw_relief(canvas, box, surface, Camera().turned(360 * turns, 0))
            return canvas.pixels()

    frames = (frame(number / TURNTABLE_FRAMES) for number in range(TURNTABLE_FRAMES))
    return gif_bytes(in_one_palette(frames, [frame(0), frame(0.5)]), FRAME_MS)


@contextmanager
def _framed(scene: Scene, height: float, scale: float = 1) -> Iterator[tuple[Canvas, QRectF]]:
    """A picture that says all that must be said of a scene, and the box that is left for it."""
    summary = scene.summary and SummaryBox(scene.summary, FRAME_WIDTH, 14)
    top = TITLE_HEIGHT + (round(summary.height) + 6 if summary else 0)
    box = QRectF(0, top, FRAME_WIDTH, height)
    with new_picture(FRAME_WIDTH, box.bottom() + CAUTION_HEIGHT, SCREEN, scale) as canvas:
        title = f"{scene.title} · {scene.eye}" if scene.eye else scene.title
        canvas.text(QRectF(10, 14, 450, 28), title, 19, bold=True)
        if scene.scale:
            draw_colour_bar(canvas, QRectF(FRAME_WIDTH - 330, 16, 320, 32), scene.scale)
        if summary:
            summary.draw(canvas, 0, TITLE_HEIGHT)
        foot = QRectF(0, box.bottom(), FRAME_WIDTH, CAUTION_HEIGHT)
        draw_caution(canvas, foot, " ".join(scene.cautions))
        yield canvas, box


def draw_marked_photo(canvas: Canvas, box: QRectF, data: ExportData, crops: float = 1) -> None:
    """The photo with its signs, in a square that is this many crops wide."""
    canvas.fill(box, "black")
    size_px = min(round(box.width() * canvas.painter.transform().m11()), PICTURE_PX)
    canvas.picture(box, data.patch(size_px, crops).retina)
    side, outline = box.width() / crops, QPainterPath()
    crop, marks = centred(box.center(), side, side), marks_of(data.signs)
    if crops > 1:
        outline.addRect(crop)
        canvas.stroke(outline, "#b0ffffff", 0.7)
    draw_marks(canvas, crop, marks, side / 360)
    draw_legend(canvas, box.bottomLeft(), marks, 11 if box.width() > SMALL_BOX else 8)


def draw_scene(canvas: Canvas, box: QRectF, scene: Scene) -> None:
    """A map with its grid and directions. `box` is square; the colour bar goes below it."""
    assert scene.scale
    draw_map(canvas, box, scene)
    height = BAR_HEIGHT if box.width() > SMALL_BOX else 0.72 * BAR_HEIGHT
    draw_colour_bar(canvas, QRectF(box.left(), box.bottom() + 5, box.width(), height), scene.scale)


def draw_sectors(canvas: Canvas, box: QRectF, scene: Scene) -> None:
    assert scene.bullseye
    draw_bullseye(canvas, box, scene.bullseye)


def draw_in_3d(canvas: Canvas, box: QRectF, scene: Scene) -> None:
    surface = Surface(scene, texture_px=SURFACE_PX)
    draw_relief(canvas, box.adjusted(0, 0, 0, -CAPTION_HEIGHT), surface)


def in_one_palette(frames: Iterable[Array], samples: Sequence[Array]) -> list[Image.Image]:
    """Frames in the colours of these samples. With a palette each, they would flicker.

    What has colour is dithered, since bands would pass for anatomy. Grounds and words stay plain.
    """
    sample = Image.fromarray(np.concatenate(samples)[::2, ::2])
    palette, images = sample.quantize(255, Image.Quantize.MAXCOVERAGE, kmeans=1), []
    for rgb in frames:
        pattern = DITHER[np.arange(rgb.shape[0])[:, None] % 4, np.arange(rgb.shape[1]) % 4]
        grain = pattern * (brightest(rgb) - darkest(rgb) > LEAST_CHROMA)
        image = Image.fromarray(to_uint8(rgb + grain.astype(np.float32)[..., None]))
        images.append(image.quantize(palette=palette, dither=Image.Dither.NONE))
    return images


def gif_bytes(frames: Sequence[Image.Image], durations_ms: int | list[int]) -> bytes:
    buffer, (first, *rest) = io.BytesIO(), frames
    first.save(buffer, "GIF", save_all=True, append_images=rest, duration=durations_ms, loop=0)
    return buffer.getvalue()
