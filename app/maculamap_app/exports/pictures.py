"""Pictures for a screen or a slide. Each carries its caveat, since it will travel alone."""

from collections.abc import Iterator
from contextlib import contextmanager

import numpy as np
from PySide6.QtCore import QPointF, QRectF
from PySide6.QtGui import QImage

from maculamap.arrays import Array
from maculamap_app.drawing.canvas import Align, Canvas, new_picture, png_bytes
from maculamap_app.drawing.figures import (
    CAPTION_HEIGHT,
    SummaryBox,
    draw_caution,
    draw_colour_bar,
    draw_relief,
)
from maculamap_app.drawing.gif import gif_bytes, in_one_palette
from maculamap_app.drawing.palette import SCREEN
from maculamap_app.drawing.scenes import Scene
from maculamap_app.drawing.surface import Camera, Surface
from maculamap_app.exports import panels
from maculamap_app.exports.export_data import ExportData

SHEET_WIDTH = 1720
PANEL, GAP = 400, 24
FRAME_WIDTH, RELIEF_HEIGHT = 800, 470
TITLE_HEIGHT, CAUTION_HEIGHT = 58, 46
TURNTABLE_FRAMES = 72
FRAME_MS = 90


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
        parts = panels.draw_photo, panels.draw_map, panels.draw_sectors, panels.draw_surface
        for index, draw in enumerate(parts):
            height = PANEL if index < 2 else PANEL + 42
            draw(canvas, QRectF(GAP + index * (PANEL + GAP), top, PANEL, height), data)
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
    azimuths = np.arange(TURNTABLE_FRAMES) * 360 / TURNTABLE_FRAMES
    frames = (_turntable_frame(scene, exaggeration, azimuth) for azimuth in azimuths.tolist())
    samples = [_turntable_frame(scene, exaggeration, turn) for turn in (0, 180)]
    return gif_bytes(in_one_palette(frames, samples), FRAME_MS)


def _turntable_frame(scene: Scene, exaggeration: float, azimuth_degrees: float) -> Array:
    with _framed(scene, RELIEF_HEIGHT + CAPTION_HEIGHT + 6) as (canvas, box):
        box.setHeight(RELIEF_HEIGHT)
        camera = Camera().turned(azimuth_degrees, 0)
        draw_relief(canvas, box, Surface(scene, exaggeration), camera)
        return canvas.pixels()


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
