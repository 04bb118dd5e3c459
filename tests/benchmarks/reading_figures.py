"""The pictures of docs/reading.md, from the sample photo with and without drawn lesions."""

import numpy as np
from PySide6.QtCore import QPointF, QRectF
from PySide6.QtGui import QColor, QPainterPath, QPolygonF

from drawn_sample import scarred_fellow_eye
from maculamap import Estimator
from maculamap.thickness.colours import OCT_COLOURS
from maculamap_app.drawing.bullseye import draw_bullseye
from maculamap_app.drawing.canvas import Align, new_picture
from maculamap_app.drawing.figures import (
    BAR_HEIGHT,
    draw_colour_bar,
    draw_map,
    draw_sector_values,
    draw_stamp,
)
from maculamap_app.drawing.marks import draw_legend, draw_marks, marks_of
from maculamap_app.drawing.palette import SCREEN
from maculamap_app.drawing.scenes import estimate_scene
from maculamap_app.drawing.surface import Surface, draw_relief
from maculamap_resources import DRAWN_SAMPLE_PHOTO, SAMPLE_PHOTO

SIDE, GAP, HEADING, SCALE = 330, 14, 34, 1.25
LAYERS = (
    ("Nerve fibres", "#e9eef3", 24, 1.0),
    ("Ganglion cells, inner plexiform", "#93a1b0", 50, 1.0),
    ("Inner nuclear, outer plexiform", "#677585", 42, 0.95),
    ("Outer nuclear", "#39444f", 46, -0.2),
    ("Photoreceptors' segments", "#aab6c2", 30, 0),
)
"""From the top: each one's colour, its height in the drawing, and how much of it the pit takes."""
BELOW = ("Pigment epithelium", "#e0a060", 24), ("Choroid", "#4a3030", 44)


def photo(canvas, box, estimate, _scene):
    macula, marks = estimate.macula, marks_of(estimate.signs)
    canvas.picture(box, macula.photo.patch(macula.crop, 512).rgb)
    draw_marks(canvas, box, marks)
    draw_legend(canvas, box.bottomLeft(), marks, room=SIDE)


def flat_map(canvas, box, _estimate, scene):
    draw_map(canvas, box, scene)
    draw_sector_values(canvas, box, scene.grid, scene.bullseye)
    draw_stamp(canvas, box, scene.stamp)
    draw_colour_bar(canvas, QRectF(box.left(), box.bottom() + 6, SIDE, BAR_HEIGHT), scene.scale)


def surface(canvas, box, _estimate, scene):
    draw_relief(canvas, box, Surface(scene))


def sectors(canvas, box, _estimate, scene):
    draw_bullseye(canvas, box.adjusted(0, 0, 0, BAR_HEIGHT + 6), scene.bullseye)


def panels(*parts):
    """Each part is a heading, a function that draws it, and an estimate."""
    foot = (BAR_HEIGHT + 6) * any(draw is flat_map for _, draw, _ in parts)
    width = GAP + len(parts) * (SIDE + GAP)
    with new_picture(width, HEADING + SIDE + foot + GAP, SCREEN, SCALE) as canvas:
        for index, (heading, draw, estimate) in enumerate(parts):
            box = QRectF(GAP + index * (SIDE + GAP), HEADING, SIDE, SIDE)
            canvas.text(QRectF(box.left(), 9, SIDE, 22), heading, 14, bold=True)
            draw(canvas, box, estimate, estimate_scene(estimate, OCT_COLOURS))
        return canvas.pixels()


def layers():
    """A schematic cross-section of a fovea, with where each maker's thickness ends."""
    across = np.linspace(230, 790, 200)
    pit, floor = np.exp(-(((across - 510) / 75) ** 2)), 236
    with new_picture(1046, 322, SCREEN, SCALE) as canvas:

        def name(text, y, colour=SCREEN.text):
            box = QRectF(0, y - 10, 220, 20)
            canvas.text(box, text, 13, colour, Align.AlignRight | Align.AlignVCenter)

        def band(text, colour, top, bottom):
            ys = np.concatenate([top, bottom[::-1]])
            outline = QPainterPath()
            outline.addPolygon(QPolygonF([*map(QPointF, [*across, *across[::-1]], ys)]))
            canvas.painter.fillPath(outline, QColor(colour))
            name(text, (top[0] + bottom[0]) / 2)

        bottom = top = np.full_like(across, floor)
        for text, colour, height, share in reversed(LAYERS):
            band(text, colour, top - height * (1 - share * pit), top)
            top = top - height * (1 - share * pit)
        for text, colour, height in BELOW:
            band(text, colour, bottom, bottom + height)
            bottom = bottom + height
        name("Inner limiting membrane", top[0] - 10, SCREEN.accent)
        makers = ("MaculaMap,\nTopcon", 0), ("Zeiss", 12), ("Heidelberg", 24)
        for x, (maker, deeper) in zip((840, 918, 990), makers, strict=True):
            colour, bracket = SCREEN.quiet if deeper else SCREEN.accent, QPainterPath()
            for y in (top[0], floor + deeper):
                bracket.addRect(x - 9, y, 18, 0)
            bracket.addRect(x, top[0], 0, floor + deeper - top[0])
            canvas.stroke(bracket, colour, 2)
            canvas.text(QRectF(x - 45, 268, 90, 40), maker, 13, colour, Align.AlignHCenter)
        return canvas.pixels()


def reading_figures():
    estimator = Estimator()
    plain, ring, scar = map(
        estimator.estimate, (SAMPLE_PHOTO, DRAWN_SAMPLE_PHOTO, scarred_fellow_eye())
    )
    return {
        "signs.jpg": panels(
            ("No signs seen", photo, plain),
            ("Drawn exudates and haemorrhage", photo, ring),
            ("A drawn scar", photo, scar),
        ),
        "map.jpg": panels(
            ("The map without signs", flat_map, plain),
            ("The map with the drawn exudates", flat_map, ring),
            ("The same, as a surface", surface, ring),
        ),
        "hatching.jpg": panels(
            ("A drawn scar", photo, scar),
            ("Its map", flat_map, scar),
            ("Its sectors", sectors, scar),
        ),
        "layers.png": layers(),
    }
