"""The report of a visit: first the reader's statement and signature, then the program's results."""

from collections.abc import Iterator
from datetime import date
from functools import partial

from PySide6.QtCore import QRectF
from PySide6.QtGui import QPagedPaintDevice

from maculamap.clinic.visit_text import reading_text
from maculamap.estimate.model import misses
from maculamap.photos.details import Patient, isolated
from maculamap.thickness.colours import OCT_COLOURS
from maculamap_app.drawing.canvas import Canvas, pdf_bytes, text_size, undated
from maculamap_app.drawing.figures import draw_caution
from maculamap_app.drawing.palette import PAPER
from maculamap_app.exports.documents import BODY_WIDTH, Drawing, Part, heading, paragraph
from maculamap_app.exports.paper import LEFT_MIDDLE, RIGHT_MIDDLE, Paper
from maculamap_app.exports.report_data import Report, tone_of
from maculamap_app.exports.report_eyes import oct_parts, photos_part, result_parts

TITLE = "Macular photo report"
UNDECIDED = "No decision has been recorded"
PROGRAM_HEADING = "The program's results, for the macula only"
ONLY_THE_MACULA = "The program looked only at the macula, and it gives no diagnosis."
NEW_PHOTO = "A photo came after this visit was decided, and the reader has not seen it."
WORDS_SIZE = 15
SEXES = {"F": "Female", "M": "Male", "O": "Other"}


def report_pdf(report: Report) -> bytes:
    pdf = pdf_bytes(TITLE, lambda writer: draw_report(writer, report))
    return undated(pdf) if report.anonymous else pdf


def draw_report(device: QPagedPaintDevice, report: Report) -> None:
    issued = "MaculaMap" + f" · written {date.today()}" * (not report.anonymous)
    patient = Drawing(50, partial(_draw_patient, report))
    paper = Paper(report.letterhead, TITLE, issued, [patient], _small_print(report))
    paper.draw(device, _body(report))


def _body(report: Report) -> Iterator[Part]:
    words = list(_readers_words(report))
    yield Drawing(36, partial(_draw_decision, report))
    yield from (paragraph(text, WORDS_SIZE, bold=is_bold) for text, is_bold in words)
    yield photos_part(report.eyes)
    if not report.anonymous:
        yield Drawing(42, partial(_draw_signature, report), stays_with_previous=True)
    yield heading(PROGRAM_HEADING)
    heights = (text_size(text, WORDS_SIZE, BODY_WIDTH).height() + 3 for text, _ in words)
    yield from result_parts(report, sum(heights))
    yield from (paragraph(text, colour=PAPER.signs, bold=True) for text in report.other_signs)
    scale = next((eye.scale for eye in report.estimated), OCT_COLOURS)
    for eye in (*report.eyes, *report.other_scanned):
        if comparison := eye.oct(scale):
            yield from oct_parts(eye, comparison, scale)


def _readers_words(report: Report) -> Iterator[tuple[str, bool]]:
    """Each line under the decision, and whether it is bold."""
    decision = report.decision
    if decision and decision.reason and not report.anonymous:
        yield f"Reason: {isolated(decision.reason)}", True
    if report.has_new_photo:
        yield NEW_PHOTO, True
    for other in report.standing[1:]:
        differs = decision is not None and other.kind is not decision.kind
        said = (
            other.kind.label if report.anonymous else f"{reading_text(other)} ({other.signature})"
        )
        yield f"Another reader {'disagrees' if differs else 'agrees'}: {said}", differs
    yield from ((f"{title}: {text}", False) for title, text in report.statements)
    yield from ((sentence, True) for sentence in report.omissions)


def _draw_patient(report: Report, canvas: Canvas, box: QRectF) -> None:
    first = report.eyes[0]
    patient, line = first.patient or Patient(), QRectF(box.left(), box.top(), box.width(), 28)
    canvas.text(line, patient.label or first.patient_label, 21, align=LEFT_MIDDLE, bold=True)
    if not report.anonymous:
        days = dict.fromkeys(str(eye.taken) for eye in report.eyes if eye.taken)
        facts = (
            f"Born {patient.birth_date}" if patient.birth_date else "Birth date not given",
            SEXES.get(patient.sex, "Sex not given"),
            patient.issuer and f"ID issued by {isolated(patient.issuer)}",
            f"Photographed {' and '.join(days)}" if days else "Date of the photos not given",
        )
        canvas.text(line.adjusted(0, 27, 0, 17), " · ".join(filter(None, facts)), 13)


def _draw_decision(report: Report, canvas: Canvas, box: QRectF) -> None:
    decision, box = report.decision, box.adjusted(0, 0, 0, -2)
    tone = tone_of(decision, PAPER)
    is_plain = tone is PAPER.plain
    ground, ink = (tone.ground, tone.text) if is_plain else (tone.solid, tone.on_solid)
    canvas.fill(box, ground)
    inner = box.adjusted(10, 0, -10, 0)
    said = f"Reader's decision: {decision.kind.label}" if decision else UNDECIDED
    canvas.text(inner, said, 18, ink, LEFT_MIDDLE, bold=bool(decision))
    if decision and not report.anonymous:
        right = inner.adjusted(inner.width() / 2, 0, 0, 0)
        signature = "Settled by " * decision.settles + decision.signature
        canvas.text(right, signature, 13, ink, RIGHT_MIDDLE)


def _draw_signature(report: Report, canvas: Canvas, box: QRectF) -> None:
    reader = report.decision.reader if report.decision else report.reader
    left = box.left()
    for title, text, width in (("Reader", reader, 330), ("Signature", "", 350), ("Date", "", 168)):
        line = QRectF(left, box.bottom() - 36, width, 20)
        canvas.text(line, text, 14, align=LEFT_MIDDLE)
        canvas.fill(QRectF(left, line.bottom(), width, 0.8), PAPER.quiet)
        canvas.text(line.adjusted(0, 22, 0, 15), title, 10, PAPER.quiet)
        left += width + 20


def _small_print(report: Report) -> list[Part]:
    """The caveat, and three sentences on how far the program can be trusted."""
    if not report.estimated:
        return [paragraph(f"For research use. {ONLY_THE_MACULA}", 11, PAPER.quiet)]
    model = report.estimated[0].estimate.model
    figures, caveat = model.manifest.figures, f"{model.caveat} {model.label}."
    error = (
        f"On {figures.patients} patients that it had not seen, its map was off by "
        f"{figures.error.model_um:.0f} µm on average, and a guess that ignores the photo by "
        f"{figures.error.average_eye_um:.0f} µm."
    )
    return [
        Drawing(24, lambda canvas, box: draw_caution(canvas, box, caveat, 12)),
        paragraph(f"{ONLY_THE_MACULA} {error} {misses(figures)}", 11, PAPER.quiet),
    ]
