"""The one-page report, for one eye or both. The same routine draws for PDF and for a printer."""

from collections.abc import Sequence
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
PANELS = (
    ("Photo with the estimate", panels.draw_photo),
    ("Estimated thickness", panels.draw_map),
    ("ETDRS sectors, µm", panels.draw_sectors),
    ("3D view", panels.draw_surface),
)


def report_pdf(eyes: Sequence[ExportData]) -> bytes:
    return pdf_bytes(TITLE, lambda writer: draw_report(writer, eyes))


def draw_report(device: QPaintDevice, eyes: Sequence[ExportData]) -> None:
    """Draw the report of one eye, or of one patient's two with the right eye first."""
    with canvas_on(device, PAGE_WIDTH, PAGE_HEIGHT, PAPER) as canvas:
        _draw_header(canvas, eyes[0])
        width = BODY_WIDTH if len(eyes) == 1 else COLUMN
        for index, data in enumerate(eyes):
            left = MARGIN + index * (COLUMN + GUTTER)
            _draw_eye_title(canvas, QRectF(left, EYES_TOP, width, 62), data)
            boxes = _panel_boxes(left, is_alone=len(eyes) == 1)
            for box, (title, draw) in zip(boxes, PANELS, strict=True):
                _heading(canvas, box.left(), box.top(), box.width(), title)
                draw(canvas, box.translated(0, 26), data)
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


def _panel_boxes(left: float, *, is_alone: bool) -> list[QRectF]:
    """Where PANELS go: over the whole page for one eye, and in a column for each of two."""
    top, side = EYES_TOP + 66, COLUMN if is_alone else (COLUMN - 12) / 2
    photo = QRectF(left, top, side, side)
    if is_alone:
        lower, step = QRectF(left, top + side + 68, side, 420), COLUMN + GUTTER
        return [photo, photo.translated(step, 0), lower, lower.translated(step, 0)]
    sectors, surface = QRectF(left, top + 272, COLUMN, 384), QRectF(left, top + 690, COLUMN, 226)
    return [photo, photo.translated(side + 12, 0), sectors, surface]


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
