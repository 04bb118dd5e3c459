"""The report of a visit: first the reader's statement and signature, then the program's results."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from datetime import date
from functools import partial

from PySide6.QtCore import QRectF, QSizeF, Qt
from PySide6.QtGui import QPagedPaintDevice, QPainter

from maculamap.clinic.visit_text import reading_text
from maculamap.estimate.model import misses
from maculamap.photos.details import Patient, isolated
from maculamap.signs.names import Sign
from maculamap.thickness.colours import OCT_COLOURS, ColourScale
from maculamap_app.drawing.canvas import Align, Canvas, pdf_bytes, text_size, undated
from maculamap_app.drawing.figures import BAR_HEIGHT, SummaryBox, draw_caution
from maculamap_app.drawing.oct_comparison import COLUMNS, OctComparison, SectorRow
from maculamap_app.drawing.palette import PAPER
from maculamap_app.exports.documents import (
    BODY_WIDTH,
    LEFT_MIDDLE,
    RIGHT_MIDDLE,
    Drawing,
    Paper,
    Part,
    heading,
    paragraph,
)
from maculamap_app.exports.export_data import ExportData, EyeData
from maculamap_app.exports.pictures import (
    draw_estimate,
    draw_in_3d,
    draw_marked_crop,
    draw_scene,
    draw_sectors,
)
from maculamap_app.exports.report_data import Report, tone_of

TITLE = "Macular photo report"
UNDECIDED = "No decision has been recorded"
PROGRAM_HEADING = "The program's results, for the macula only"
ONLY_THE_MACULA = "The program looked only at the macula, and it gives no diagnosis."
NEW_PHOTO = "A photo came after this visit was decided, and the reader has not seen it."
WORDS_SIZE = 15
SEXES = {"F": "Female", "M": "Male", "O": "Other"}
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
        _captioned(canvas, QRectF(left, top, side, side), marked, draw_marked_crop, eye)
        left, map_side = left + side + GUTTER, 200 if is_alone else side - BAR_HEIGHT
        square = QRectF(left, top, map_side, map_side)
        _captioned(canvas, square, "Estimated thickness", draw_estimate, eye)
        if is_alone:
            below = QRectF(left, top + map_side + 48, map_side, side - map_side - 48)
            _captioned(canvas, below, "3D view", draw_in_3d, eye)
        rest = QRectF(square.right() + GUTTER, top, place.right() - square.right() - GUTTER, side)
        _captioned(canvas, rest, "Estimated ETDRS sectors", draw_sectors, eye)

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
        draw_scene(canvas, square, comparison.measured, scale)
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
        [SectorRow(titles, False, False), *comparison.rows]
    ):
        left, top = box.left(), box.top() + 22 * number
        for index, (text, width) in enumerate(zip(cells, OCT_COLUMN_WIDTHS, strict=True)):
            align = RIGHT_MIDDLE if index else LEFT_MIDDLE
            is_bold = not number or (is_outside and index == 2)
            colour = PAPER.quiet if is_dim and index == 1 else PAPER.text
            canvas.text(QRectF(left, top, width, 21), text, 12, colour, align, bold=is_bold)
            left += width
        canvas.fill(QRectF(box.left(), top + 21, box.width(), 0.6), PAPER.rule)
