"""The pictures of a report: the photos as the reader saw them, the program's, and any real OCT."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace

from PySide6.QtCore import QRectF, QSizeF, Qt
from PySide6.QtGui import QPainter

from maculamap.photos.details import isolated
from maculamap.signs.names import Sign
from maculamap.thickness.colours import ColourScale
from maculamap_app.drawing.canvas import Align, Canvas
from maculamap_app.drawing.figures import BAR_HEIGHT, SummaryBox
from maculamap_app.drawing.oct_comparison import COLUMNS, OctComparison, Row
from maculamap_app.drawing.palette import PAPER
from maculamap_app.exports import panels
from maculamap_app.exports.documents import BODY_WIDTH, Drawing, Part, heading, paragraph
from maculamap_app.exports.export_data import ExportData, EyeData
from maculamap_app.exports.paper import LEFT_MIDDLE, RIGHT_MIDDLE
from maculamap_app.exports.report_data import Report

PRINT_PX_PER_UNIT = 2.48
"""300 dots an inch, on a page that is 1,000 units wide."""
CAPTION, GUTTER = 17, 12
PHOTO_HEIGHTS = {1: 380, 2: 250}
"""Of the photos without marks, by how many of them stand side by side."""
LONE_SIDE, OCT_HEIGHT = 400, 250
PAIRED_SIDES, ROOM_FOR_TEXT = (296, 250), 185
"""The marked photos of two eyes shrink where the page's text is taller than this."""
NOT_SHOWN = "Its photo cannot be shown."
OCT_COLUMN_WIDTHS = (150, 150, 80, 80, 156)

Panel = Callable[[Canvas, QRectF, ExportData], None]


def photos_part(eyes: Sequence[EyeData]) -> Drawing:
    """The photos without marks, side by side."""
    width = (BODY_WIDTH + GUTTER) / len(eyes) - GUTTER

    def draw(canvas: Canvas, box: QRectF) -> None:
        for number, eye in enumerate(eyes):
            line = QRectF(box.left() + number * (width + GUTTER), box.top() + 4, width, CAPTION)
            canvas.text(line, " · ".join(filter(None, (eye.eye_label, eye.source_label))), 12)
            _draw_photo(eye, canvas, QRectF(line.bottomLeft(), QSizeF(width, height)))

    height = PHOTO_HEIGHTS[min(len(eyes), 2)]
    return Drawing(4 + CAPTION + height, draw)


def result_parts(report: Report, text_height: float) -> Iterator[Part]:
    """What the program made of each eye. `text_height` is that of the reader's words above."""
    boxes = [_summary_box(eye, report.rejected.get(eye.eye, ())) for eye in report.estimated]
    is_tight = text_height + sum(box.height for box in boxes) > ROOM_FOR_TEXT
    side = LONE_SIDE if len(boxes) == 1 else PAIRED_SIDES[is_tight]
    for eye in report.eyes:
        if isinstance(eye, ExportData):
            yield _result(eye, boxes.pop(0), side)
        else:
            yield paragraph(f"{eye.eye_label}: no signs, map or numbers. {eye.refusal}", bold=True)


def _result(eye: ExportData, box: SummaryBox, side: int) -> Drawing:
    """The marked photo is the largest of the pictures."""

    def draw(canvas: Canvas, place: QRectF) -> None:
        box.draw(canvas, place.left(), place.top())
        left, top = place.left(), place.top() + box.height + 2
        _captioned(canvas, QRectF(left, top, side, side), marked, panels.draw_crop, eye)
        left, map_side = left + side + GUTTER, 200 if is_alone else side - BAR_HEIGHT
        square = QRectF(left, top, map_side, map_side)
        _captioned(canvas, square, "Estimated thickness", panels.draw_map, eye)
        if is_alone:
            below = QRectF(left, top + map_side + 48, map_side, side - map_side - 48)
            _captioned(canvas, below, "3D view", panels.draw_surface, eye)
        rest = QRectF(square.right() + GUTTER, top, place.right() - square.right() - GUTTER, side)
        _captioned(canvas, rest, "Estimated ETDRS sectors", panels.draw_sectors, eye)

    is_alone, marked = side == LONE_SIDE, "The macula, with the program's marks"
    return Drawing(box.height + CAPTION + side + 8, draw)


def _summary_box(eye: ExportData, rejected: Sequence[Sign]) -> SummaryBox:
    signs = [one.label + " (rejected by the reader)" * (one in rejected) for one in eye.signs]
    headline = f"Signs: {', '.join(signs)}." if signs else eye.summary.signs
    stands = any(one not in rejected for one in eye.signs)
    summary = replace(eye.summary, signs=f"{eye.eye_label}. {headline}", has_signs=stands)
    return SummaryBox(summary, BODY_WIDTH, 11)


def oct_parts(eye: EyeData, comparison: OctComparison, scale: ColourScale) -> Iterator[Part]:
    def draw(canvas: Canvas, box: QRectF) -> None:
        side = box.height() - BAR_HEIGHT - 10
        square = QRectF(box.left(), box.top(), side, side)
        panels.draw_scene(canvas, square, comparison.measured, scale)
        _draw_oct_table(canvas, box.adjusted(272, 0, 0, 0), comparison)

    yield heading(f"Real OCT of {eye.eye_label}, as measured")
    if comparison.caution:
        yield paragraph(comparison.caution, colour=PAPER.signs, bold=True)
    yield Drawing(OCT_HEIGHT, draw, stays_with_previous=True)
    compared = (
        eye.file_name and comparison.rows and f"With the estimate from {isolated(eye.file_name)}."
    )
    sentences = (
        comparison.verdict,
        comparison.summary,
        comparison.rows and comparison.note,
        compared,
    )
    yield paragraph(" ".join(text for text in sentences if text), 12)


def _draw_photo(eye: EyeData, canvas: Canvas, box: QRectF) -> None:
    rgb = eye.clean_photo(round(max(box.width(), box.height()) * PRINT_PX_PER_UNIT))
    canvas.fill(box, PAPER.plain_ground if rgb is None else "black")
    if rgb is None:
        canvas.text(box, NOT_SHOWN, 13, PAPER.quiet, Align.AlignCenter)
        return
    fitted = QRectF()
    fitted.setSize(QSizeF(*rgb.shape[1::-1]).scaled(box.size(), Qt.AspectRatioMode.KeepAspectRatio))
    fitted.moveCenter(box.center())
    # Qt then keeps it as a JPEG of quality 94, which makes the report a fifth of the size.
    canvas.painter.setRenderHint(QPainter.RenderHint.LosslessImageRendering, False)
    canvas.picture(fitted, rgb)
    canvas.painter.setRenderHint(QPainter.RenderHint.LosslessImageRendering)


def _captioned(canvas: Canvas, box: QRectF, title: str, draw: Panel, eye: ExportData) -> None:
    canvas.text(QRectF(box.left(), box.top(), box.width(), CAPTION), title, 11, PAPER.quiet)
    draw(canvas, box.translated(0, CAPTION), eye)


def _draw_oct_table(canvas: Canvas, box: QRectF, comparison: OctComparison) -> None:
    if not comparison.rows:
        return
    titles = tuple(" ".join(title.split()) for title in COLUMNS)
    for number, (cells, is_dim, is_outside) in enumerate(
        [Row(titles, False, False), *comparison.rows]
    ):
        left, top = box.left(), box.top() + 22 * number
        for index, (text, width) in enumerate(zip(cells, OCT_COLUMN_WIDTHS, strict=True)):
            align = RIGHT_MIDDLE if index else LEFT_MIDDLE
            is_bold = not number or (is_outside and index == 2)
            colour = PAPER.quiet if is_dim and index == 1 else PAPER.text
            canvas.text(QRectF(left, top, width, 21), text, 12, colour, align, bold=is_bold)
            left += width
        canvas.fill(QRectF(box.left(), top + 21, box.width(), 0.6), PAPER.rule)
