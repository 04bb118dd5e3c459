"""The one-page report, for one eye or both. The same routine draws for PDF and for a printer."""

from collections.abc import Callable, Sequence
from datetime import date

from PySide6.QtCore import QRectF
from PySide6.QtGui import QPaintDevice

from maculamap_app.drawing.canvas import Align, Canvas, canvas_on, pdf_bytes
from maculamap_app.drawing.figures import draw_caution
from maculamap_app.drawing.palette import PAPER
from maculamap_app.exports import panels
from maculamap_app.exports.export_data import ExportData

TITLE = "Macular thickness estimate"
PAGE_WIDTH, PAGE_HEIGHT = 1000, 1414
MARGIN, GUTTER = 56, 32
BODY_WIDTH = PAGE_WIDTH - 2 * MARGIN
COLUMN = (BODY_WIDTH - GUTTER) / 2
EYES_TOP, NOTES_TOP, FOOTER_TOP = 188, 1204, 1312


def report_pdf(eyes: Sequence[ExportData]) -> bytes:
    return pdf_bytes(TITLE, lambda writer: draw_report(writer, eyes))


def draw_report(device: QPaintDevice, eyes: Sequence[ExportData]) -> None:
    """Two eyes are one patient's eyes, the right eye first."""
    with canvas_on(device, PAGE_WIDTH, PAGE_HEIGHT, PAPER) as canvas:
        _draw_header(canvas, eyes[0])
        width = BODY_WIDTH if len(eyes) == 1 else COLUMN
        for index, data in enumerate(eyes):
            left = MARGIN + index * (COLUMN + GUTTER)
            _draw_eye_title(canvas, QRectF(left, EYES_TOP, width, 62), data)
            (_draw_one_eye if len(eyes) == 1 else _draw_column)(canvas, left, data)
            _heading(canvas, left, NOTES_TOP, width, "Notes")
            canvas.text(QRectF(left, NOTES_TOP + 26, width, 76), data.notes, 13)
        _draw_footer(canvas, eyes[0])


def _draw_header(canvas: Canvas, data: ExportData) -> None:
    top = QRectF(MARGIN, 44, BODY_WIDTH, 36)
    canvas.text(top, TITLE, 27, PAPER.accent, bold=True)
    canvas.text(top, "MaculaMap", 16, PAPER.quiet, Align.AlignRight | Align.AlignVCenter)
    canvas.fill(QRectF(MARGIN, 84, BODY_WIDTH, 2), PAPER.accent)
    canvas.text(QRectF(MARGIN, 96, BODY_WIDTH - 190, 34), data.patient_label, 21, bold=True)
    if not data.anonymous:
        made = QRectF(MARGIN, 102, BODY_WIDTH, 20)
        canvas.text(made, f"Report of {date.today()}", 13, PAPER.quiet, Align.AlignRight)
    draw_caution(canvas, QRectF(MARGIN, 136, BODY_WIDTH, 36), data.estimate.model.caveat)


def _draw_eye_title(canvas: Canvas, box: QRectF, data: ExportData) -> None:
    canvas.text(box, data.eye_label, 19, bold=True)
    source = QRectF(box.left() + 170, box.top(), box.width() - 170, 26)
    canvas.text(source, data.source_label, 12, PAPER.quiet, Align.AlignRight | Align.AlignVCenter)
    if warnings := data.estimate.warnings:
        draw_caution(canvas, box.adjusted(0, 28, 0, 0), " ".join(warnings), 12)


def _draw_one_eye(canvas: Canvas, left: float, data: ExportData) -> None:
    right, top, side = left + COLUMN + GUTTER, EYES_TOP + 66, COLUMN
    _panel(
        canvas, QRectF(left, top, side, side), "Photo with the estimate", panels.draw_photo, data
    )
    _panel(canvas, QRectF(right, top, side, side), "Estimated thickness", panels.draw_map, data)
    lower = QRectF(left, top + side + 68, side, 420)
    _panel(canvas, lower, "ETDRS sectors, µm", panels.draw_sectors, data)
    _panel(canvas, lower.translated(right - left, 0), "3D view", panels.draw_surface, data)


def _draw_column(canvas: Canvas, left: float, data: ExportData) -> None:
    top, side = EYES_TOP + 66, (COLUMN - 12) / 2
    photo = QRectF(left, top, side, side)
    _panel(canvas, photo, "Photo with the estimate", panels.draw_photo, data)
    _panel(canvas, photo.translated(side + 12, 0), "Estimated thickness", panels.draw_map, data)
    _panel(
        canvas,
        QRectF(left, top + 272, COLUMN, 384),
        "ETDRS sectors, µm",
        panels.draw_sectors,
        data,
    )
    _panel(canvas, QRectF(left, top + 690, COLUMN, 226), "3D view", panels.draw_surface, data)


def _panel(
    canvas: Canvas,
    box: QRectF,
    title: str,
    draw: Callable[[Canvas, QRectF, ExportData], None],
    data: ExportData,
) -> None:
    _heading(canvas, box.left(), box.top(), box.width(), title)
    draw(canvas, box.translated(0, 26), data)


def _heading(canvas: Canvas, left: float, top: float, width: float, title: str) -> None:
    canvas.text(QRectF(left, top, width, 18), title, 13, PAPER.accent, bold=True)
    canvas.fill(QRectF(left, top + 20, width, 0.8), PAPER.rule)


def _draw_footer(canvas: Canvas, data: ExportData) -> None:
    model = data.estimate.model
    canvas.fill(QRectF(MARGIN, FOOTER_TOP, BODY_WIDTH, 0.8), PAPER.rule)
    text = (
        f"{model.label}. {model.error_summary} Millimetres are approximate. "
        "This report gives no diagnosis, and an estimate cannot show change between visits."
    )
    canvas.text(QRectF(MARGIN, FOOTER_TOP + 8, BODY_WIDTH, 50), text, 12, PAPER.quiet)
