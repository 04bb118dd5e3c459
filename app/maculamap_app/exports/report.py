"""The one-page report, for one eye or both. The same routine draws for PDF and for a printer."""

from collections.abc import Callable, Sequence
from datetime import date

from PySide6.QtCore import QRectF
from PySide6.QtGui import QPaintDevice

from maculamap_app.exports import panels
from maculamap_app.exports.canvas import PAPER, Align, Canvas, canvas_on, pdf_bytes
from maculamap_app.exports.handout import Handout

TITLE = "Macular thickness estimate"
PAGE_WIDTH, PAGE_HEIGHT = 1000, 1414
MARGIN, GUTTER = 56, 32
BODY_WIDTH = PAGE_WIDTH - 2 * MARGIN
COLUMN = (BODY_WIDTH - GUTTER) / 2
EYES_TOP, NOTES_TOP, FOOTER_TOP = 188, 1204, 1312


def report_pdf(handouts: Sequence[Handout]) -> bytes:
    return pdf_bytes(TITLE, lambda writer: draw_report(writer, handouts))


def draw_report(device: QPaintDevice, handouts: Sequence[Handout]) -> None:
    """Two handouts are one patient's eyes, the right eye first."""
    with canvas_on(device, PAGE_WIDTH, PAGE_HEIGHT, PAPER) as canvas:
        _draw_header(canvas, handouts[0])
        width = BODY_WIDTH if len(handouts) == 1 else COLUMN
        for index, handout in enumerate(handouts):
            left = MARGIN + index * (COLUMN + GUTTER)
            _draw_eye_title(canvas, QRectF(left, EYES_TOP, width, 62), handout)
            (_draw_one_eye if len(handouts) == 1 else _draw_column)(canvas, left, handout)
            _heading(canvas, left, NOTES_TOP, width, "Notes")
            canvas.text(QRectF(left, NOTES_TOP + 26, width, 76), handout.notes, 13)
        _draw_footer(canvas, handouts[0])


def _draw_header(canvas: Canvas, handout: Handout) -> None:
    top = QRectF(MARGIN, 44, BODY_WIDTH, 36)
    canvas.text(top, TITLE, 27, PAPER.accent, bold=True)
    canvas.text(top, "MaculaMap", 16, PAPER.quiet, Align.AlignRight | Align.AlignVCenter)
    canvas.fill(QRectF(MARGIN, 84, BODY_WIDTH, 2), PAPER.accent)
    canvas.text(QRectF(MARGIN, 96, BODY_WIDTH - 190, 34), handout.patient_label, 21, bold=True)
    if not handout.anonymous:
        made = QRectF(MARGIN, 102, BODY_WIDTH, 20)
        canvas.text(made, f"Report of {date.today()}", 13, PAPER.quiet, Align.AlignRight)
    panels.draw_caution(canvas, QRectF(MARGIN, 136, BODY_WIDTH, 36), handout.estimate.model.caveat)


def _draw_eye_title(canvas: Canvas, box: QRectF, handout: Handout) -> None:
    canvas.text(box, handout.eye_label, 19, bold=True)
    source = QRectF(box.left() + 170, box.top(), box.width() - 170, 26)
    canvas.text(
        source, handout.source_label, 12, PAPER.quiet, Align.AlignRight | Align.AlignVCenter
    )
    if warnings := handout.estimate.warnings:
        panels.draw_caution(canvas, box.adjusted(0, 28, 0, 0), " ".join(warnings), 12)


def _draw_one_eye(canvas: Canvas, left: float, handout: Handout) -> None:
    right, top, side = left + COLUMN + GUTTER, EYES_TOP + 66, COLUMN
    _panel(
        canvas, QRectF(left, top, side, side), "Photo with the estimate", panels.draw_photo, handout
    )
    _panel(canvas, QRectF(right, top, side, side), "Estimated thickness", panels.draw_map, handout)
    lower = QRectF(left, top + side + 68, side, 420)
    _panel(canvas, lower, "ETDRS sectors, µm", panels.draw_sectors, handout)
    _panel(canvas, lower.translated(right - left, 0), "3D view", panels.draw_surface, handout)


def _draw_column(canvas: Canvas, left: float, handout: Handout) -> None:
    top, side = EYES_TOP + 66, (COLUMN - 12) / 2
    photo = QRectF(left, top, side, side)
    _panel(canvas, photo, "Photo with the estimate", panels.draw_photo, handout)
    _panel(canvas, photo.translated(side + 12, 0), "Estimated thickness", panels.draw_map, handout)
    _panel(
        canvas,
        QRectF(left, top + 272, COLUMN, 384),
        "ETDRS sectors, µm",
        panels.draw_sectors,
        handout,
    )
    _panel(canvas, QRectF(left, top + 690, COLUMN, 226), "3D view", panels.draw_surface, handout)


def _panel(
    canvas: Canvas,
    box: QRectF,
    title: str,
    draw: Callable[[Canvas, QRectF, Handout], None],
    handout: Handout,
) -> None:
    _heading(canvas, box.left(), box.top(), box.width(), title)
    draw(canvas, box.translated(0, 26), handout)


def _heading(canvas: Canvas, left: float, top: float, width: float, title: str) -> None:
    canvas.text(QRectF(left, top, width, 18), title, 13, PAPER.accent, bold=True)
    canvas.fill(QRectF(left, top + 20, width, 0.8), PAPER.rule)


def _draw_footer(canvas: Canvas, handout: Handout) -> None:
    model = handout.estimate.model
    canvas.fill(QRectF(MARGIN, FOOTER_TOP, BODY_WIDTH, 0.8), PAPER.rule)
    text = (
        f"{model.label}. {model.error_summary} Millimetres are approximate. "
        "This report gives no diagnosis, and an estimate cannot show change between visits."
    )
    canvas.text(QRectF(MARGIN, FOOTER_TOP + 8, BODY_WIDTH, 50), text, 12, PAPER.quiet)
