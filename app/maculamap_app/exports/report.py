"""The report, for one eye or both. The same routine draws for PDF and for a printer.

It is one page, unless the notes need more.
"""

from collections.abc import Callable, Sequence
from datetime import date

from PySide6.QtCore import QRectF
from PySide6.QtGui import QPagedPaintDevice

from maculamap.signs.model import bundled_signs_model
from maculamap_app.drawing.canvas import Align, Canvas, canvas_on, pdf_bytes, undated, wrapped
from maculamap_app.drawing.figures import BAR_HEIGHT, SummaryBox, draw_caution
from maculamap_app.drawing.palette import PAPER
from maculamap_app.exports import panels
from maculamap_app.exports.export_data import ExportData
from maculamap_app.exports.sign_rates import sign_rates

TITLE = "Macular thickness estimate"
PAGE_WIDTH, PAGE_HEIGHT = 1000, 1414
MARGIN, GUTTER, HEADING = 56, 32, 26
BODY_WIDTH = PAGE_WIDTH - 2 * MARGIN
COLUMN = (BODY_WIDTH - GUTTER) / 2
EYES_TOP, SUMMARY_TOP, NOTES_TOP, FOOTER_TOP = 172, 202, 1188, 1292
NOTE_PX, NOTE_LINE = 13, 17
FIRST_PAGE_LINES = (FOOTER_TOP - NOTES_TOP - HEADING) // NOTE_LINE
LATER_PAGE_LINES = (FOOTER_TOP - EYES_TOP - HEADING) // NOTE_LINE

Panel = tuple[str, Callable[[Canvas, QRectF, ExportData], None], QRectF]


def report_pdf(eyes: Sequence[ExportData]) -> bytes:
    pdf = pdf_bytes(TITLE, lambda writer: draw_report(writer, eyes))
    return undated(pdf) if eyes[0].anonymous else pdf


def draw_report(device: QPagedPaintDevice, eyes: Sequence[ExportData]) -> None:
    """Draw the report of one eye, or of one patient's two with the right eye first."""
    width = BODY_WIDTH if len(eyes) == 1 else COLUMN
    lefts = [MARGIN + index * (COLUMN + GUTTER) for index in range(len(eyes))]
    notes = [_note_pages(data.notes, width) for data in eyes]
    pages = max(map(len, notes))
    with canvas_on(device, PAGE_WIDTH, PAGE_HEIGHT, PAPER) as canvas:
        for page in range(pages):
            if page:
                device.newPage()
            _draw_header(canvas, eyes[0], f" · page {page + 1} of {pages}" * (pages > 1))
            if not page:
                _draw_eyes(canvas, eyes, lefts, width)
            for data, left, own in zip(eyes, lefts, notes, strict=True):
                if page < len(own):
                    title = f"Notes on {data.eye_label}, continued" if page else "Notes"
                    title += " (more on the next page)" * (page + 1 < len(own))
                    box = QRectF(left, EYES_TOP if page else NOTES_TOP, width, NOTE_LINE)
                    _draw_notes(canvas, box, title, own[page])
            _draw_footer(canvas, eyes[0])


def _note_pages(notes: str, width: float) -> list[list[str]]:
    lines = wrapped(notes.rstrip(), NOTE_PX, width - 4)
    starts = range(FIRST_PAGE_LINES, len(lines), LATER_PAGE_LINES)
    return [lines[:FIRST_PAGE_LINES], *(lines[start:][:LATER_PAGE_LINES] for start in starts)]


def _draw_header(canvas: Canvas, data: ExportData, page: str) -> None:
    top = QRectF(MARGIN, 40, BODY_WIDTH, 36)
    canvas.text(top, TITLE, 27, PAPER.accent, bold=True)
    made = "MaculaMap" + f" · report of {date.today()}" * (not data.anonymous) + page
    canvas.text(top, made, 13, PAPER.quiet, Align.AlignRight | Align.AlignVCenter)
    canvas.fill(QRectF(MARGIN, 80, BODY_WIDTH, 2), PAPER.accent)
    patient = QRectF(MARGIN, 86, BODY_WIDTH, 40)
    canvas.text(patient, data.patient_label, 21, align=Align.AlignVCenter, bold=True)
    draw_caution(canvas, QRectF(MARGIN, 128, BODY_WIDTH, 32), data.estimate.model.caveat, 13)


def _draw_eyes(
    canvas: Canvas, eyes: Sequence[ExportData], lefts: Sequence[float], width: float
) -> None:
    is_alone = len(eyes) == 1
    summaries = [SummaryBox(data.summary, width, 14 if is_alone else 12) for data in eyes]
    top = SUMMARY_TOP + max(summary.height for summary in summaries) + 12
    for data, left, summary in zip(eyes, lefts, summaries, strict=True):
        canvas.text(QRectF(left, EYES_TOP, 170, 26), data.eye_label, 19, bold=True)
        source, right = QRectF(left + 170, EYES_TOP, width - 170, 26), Align.AlignRight
        canvas.text(source, data.source_label, 12, PAPER.quiet, right | Align.AlignVCenter)
        summary.draw(canvas, left, SUMMARY_TOP)
        for title, draw, box in _panels(left, top, is_alone=is_alone):
            _heading(canvas, box, title)
            draw(canvas, box.translated(0, HEADING), data)


def _panels(left: float, top: float, *, is_alone: bool) -> list[Panel]:
    """The panels: over the whole page for one eye, and in a column for each of two."""
    side, step = (COLUMN, COLUMN + GUTTER) if is_alone else (COLUMN / 2 - 4, COLUMN / 2 + 4)
    photo = QRectF(left, top, side, side)
    lower = photo.bottom() + HEADING + BAR_HEIGHT + 10
    room = NOTES_TOP - 8 - lower - HEADING
    sectors = QRectF(left, lower, COLUMN, room if is_alone else 0.66 * room)
    surface = (
        sectors.translated(step, 0)
        if is_alone
        else QRectF(left, sectors.bottom() + HEADING, COLUMN, 0.34 * room - HEADING)
    )
    return [
        ("Photo", panels.draw_photo if is_alone else panels.draw_crop, photo),
        ("Estimated thickness", panels.draw_map, photo.translated(step, 0)),
        ("ETDRS sectors, µm", panels.draw_sectors, sectors),
        ("3D view", panels.draw_surface, surface),
    ]


def _draw_notes(canvas: Canvas, first_line: QRectF, title: str, lines: Sequence[str]) -> None:
    _heading(canvas, first_line, title)
    for number, line in enumerate(lines):
        canvas.line(first_line.translated(0, HEADING + number * NOTE_LINE), line, NOTE_PX)


def _heading(canvas: Canvas, box: QRectF, title: str) -> None:
    canvas.text(QRectF(box.left(), box.top(), box.width(), 18), title, 13, PAPER.accent, bold=True)
    canvas.fill(QRectF(box.left(), box.top() + 20, box.width(), 0.8), PAPER.rule)


def _draw_footer(canvas: Canvas, data: ExportData) -> None:
    model = data.estimate.model
    canvas.fill(QRectF(MARGIN, FOOTER_TOP, BODY_WIDTH, 0.8), PAPER.rule)
    text = (
        f"{sign_rates(bundled_signs_model())} The swelling score, from 0 to 1, is how "
        "much the photo looks like those of swollen maculae; it is no probability.\n"
        f"{model.label}. {model.error_summary} Millimetres are approximate. "
        "This report gives no diagnosis, and an estimate cannot show change between visits."
    )
    canvas.text(QRectF(MARGIN, FOOTER_TOP + 6, BODY_WIDTH, 78), text, 11, PAPER.quiet)
