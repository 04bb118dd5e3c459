"""Pictures for a screen or a slide. Each carries its caveat, since it will travel alone."""

import io

import numpy as np
from PIL import Image
from PySide6.QtCore import QPointF, QRectF
from PySide6.QtGui import QImage

from maculamap.arrays import Array
from maculamap_app.drawing.canvas import Align, Canvas, new_picture, png_bytes
from maculamap_app.drawing.figures import draw_caution, draw_colour_bar, draw_relief
from maculamap_app.drawing.palette import SCREEN
from maculamap_app.drawing.relief import Relief
from maculamap_app.drawing.scenes import Scene
from maculamap_app.exports import panels
from maculamap_app.exports.export_data import ExportData

SHEET_WIDTH, SHEET_HEIGHT = 1720, 580
PANEL, GAP = 400, 24
FRAME_WIDTH, FRAME_HEIGHT = 800, 600
TURNTABLE_FRAMES = 72
FRAME_MS = 90


def summary_picture(data: ExportData) -> Array:
    """Photo, map, sectors and surface in a row, as RGB."""
    width = SHEET_WIDTH - 2 * GAP
    with new_picture(SHEET_WIDTH, SHEET_HEIGHT, SCREEN) as canvas:
        title = f"{data.patient_label} · {data.eye_label}"
        canvas.text(QRectF(GAP, 18, width * 0.6, 32), title, 22, bold=True)
        source = QRectF(GAP + width * 0.6, 24, width * 0.4, 22)
        canvas.text(source, data.source_label, 15, SCREEN.quiet, Align.AlignRight)
        parts = panels.draw_photo, panels.draw_map, panels.draw_sectors, panels.draw_surface
        for index, draw in enumerate(parts):
            height = PANEL if index < 2 else PANEL + 36
            draw(canvas, QRectF(GAP + index * (PANEL + GAP), 64, PANEL, height), data)
        draw_caution(canvas, QRectF(GAP, 514, width, 46), data.statement, 16)
        return canvas.pixels()


def summary_png(data: ExportData) -> bytes:
    return png_bytes(summary_picture(data))


def captioned(view: QImage, scene: Scene, caption: str) -> Array:
    """A picture of a view, with its title, its scale and its cautions."""
    scale = max(view.width() / FRAME_WIDTH, 1)
    height = view.height() / scale
    with new_picture(FRAME_WIDTH, height + 136, SCREEN, scale) as canvas:
        width = view.width() / scale
        canvas.painter.drawImage(QRectF((FRAME_WIDTH - width) / 2, 58, width, height), view)
        canvas.label(QPointF(FRAME_WIDTH / 2, height + 74), caption, 14, SCREEN.quiet)
        _draw_frame(canvas, scene, height + 136)
        return canvas.pixels()


def turntable_gif(scene: Scene, exaggeration: float) -> bytes:
    """One full turn that loops without a seam."""
    azimuths = np.arange(TURNTABLE_FRAMES) * 360 / TURNTABLE_FRAMES
    frames = (_turntable_frame(scene, exaggeration, azimuth) for azimuth in azimuths.tolist())
    # One palette for all frames, or the colours would flicker. Each colour counts once, so that
    # the narrow colour bar keeps its own.
    seen = np.concatenate([_turntable_frame(scene, exaggeration, turn) for turn in (0, 180)])
    palette = Image.fromarray(np.unique(seen.reshape(-1, 3), axis=0)[None]).quantize(255, kmeans=2)
    first, *rest = (
        Image.fromarray(frame).quantize(palette=palette, dither=Image.Dither.NONE)
        for frame in frames
    )
    buffer = io.BytesIO()
    first.save(buffer, "GIF", save_all=True, append_images=rest, duration=FRAME_MS, loop=0)
    return buffer.getvalue()


def _turntable_frame(scene: Scene, exaggeration: float, azimuth_degrees: float) -> Array:
    with new_picture(FRAME_WIDTH, FRAME_HEIGHT, SCREEN) as canvas:
        box = QRectF(0, 30, FRAME_WIDTH, 520)
        relief = Relief(scene.field_mm, FRAME_WIDTH, 520, exaggeration, azimuth_degrees - 20)
        draw_relief(canvas, box, relief, scene.heights_um, scene.colours, scene.eye)
        _draw_frame(canvas, scene, FRAME_HEIGHT)
        return canvas.pixels()


def _draw_frame(canvas: Canvas, scene: Scene, height: float) -> None:
    title = f"{scene.title} · {scene.eye}" if scene.eye else scene.title
    canvas.text(QRectF(16, 14, 440, 28), title, 19, bold=True)
    if scene.scale:
        draw_colour_bar(canvas, QRectF(FRAME_WIDTH - 330, 16, 320, 32), scene.scale)
    draw_caution(canvas, QRectF(0, height - 46, FRAME_WIDTH, 46), " ".join(scene.cautions))
