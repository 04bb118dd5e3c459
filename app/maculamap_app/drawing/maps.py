"""A scene as a flat map, with its ETDRS grid, its sector values and its directions."""

from dataclasses import replace

from PySide6.QtCore import QPointF, QRectF, Qt

from maculamap.thickness.etdrs import RADII_MM, EtdrsGrid
from maculamap_app.drawing.bullseye import (
    Bullseye,
    draw_directions,
    draw_figures,
    figures_box,
    sector_middle,
)
from maculamap_app.drawing.canvas import Canvas, grid_path, text_size
from maculamap_app.drawing.palette import SCREEN
from maculamap_app.drawing.scenes import Scene

GRID_INK = "#b4ffffff"
ON_PLATES = replace(SCREEN, text="#ffffff", quiet="#d3dae1")
LEAST_MM = 39
"""The least length of a millimetre at which intervals fit. No value is shown without its own."""
STAMP_SIZE = 11


def draw_map(canvas: Canvas, box: QRectF, scene: Scene) -> None:
    """Fill a square with a map, its grid and its directions."""
    size_px = round(box.width() * min(canvas.painter.transform().m11(), 2))
    canvas.fill(box, canvas.palette.rule)
    canvas.picture(box, scene.flat_picture(size_px))
    if grid := scene.grid:
        with canvas.layer():
            canvas.painter.setClipRect(box, Qt.ClipOperation.IntersectClip)
            path = grid_path(_middle(box, grid), box.width() / grid.field_mm)
            canvas.stroke(path, GRID_INK, max(box.width() / 420, 0.8))
    draw_directions(canvas, box.center(), box.width() / 2 - 7, scene.directions_eye)


def draw_sector_values(canvas: Canvas, box: QRectF, grid: EtdrsGrid, bullseye: Bullseye) -> None:
    """Write each sector's value over its interval, on the map that fills `box`."""
    mm = box.width() / grid.field_mm
    if mm < LEAST_MM:
        return
    size = min(max(int(mm / 5.6), 8), 14)
    for sector, figures in bullseye.sectors.items():
        at = _middle(box, grid) + sector_middle(sector, RADII_MM) * mm
        plate = figures_box(figures, at, size, mm - 1)
        canvas.plate(plate, radius=3)
        draw_figures(Canvas(canvas.painter, ON_PLATES), plate, figures, size)


def draw_stamp(canvas: Canvas, view: QRectF, text: str) -> None:
    """Say what a view shows in its upper left corner. A narrow one gets the first clause."""
    if text_size(text, STAMP_SIZE).width() + 18 > view.width() / 2:
        text = text.partition(",")[0]
    if text:
        box = QRectF(view.topLeft(), text_size(text, STAMP_SIZE)).adjusted(0, 0, 8, 2)
        canvas.fill(box, "#c80a0d10")
        canvas.label(box.center(), text, STAMP_SIZE, canvas.palette.caution)


def _middle(box: QRectF, grid: EtdrsGrid) -> QPointF:
    return box.topLeft() + QPointF(grid.across, grid.down) * box.width()
