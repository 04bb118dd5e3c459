"""The report of a visit: first the reader's statement and signature, then the program's results."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from datetime import date
from functools import partial

from PySide6.QtCore import QRectF, QSizeF, Qt
from PySide6.QtGui import QPagedPaintDevice, QPainter

from maculamap.clinic.visit_text import reading_text
from maculamap.photos.details import Patient, isolated
from maculamap.signs.names import Sign
from maculamap.thickness.colours import OCT_COLOURS
from maculamap_app.drawing.canvas import (
    LEFT_MIDDLE,
    RIGHT_MIDDLE,
    Align,
    Canvas,
    centred,
    pdf_bytes,
    text_size,
    undated,
)
from maculamap_app.drawing.figures import BAR_HEIGHT, SummaryBox, draw_caution
from maculamap_app.drawing.oct_comparison import COLUMNS, OctComparison
from maculamap_app.drawing.palette import PAPER
from maculamap_app.exports.documents import (
    BODY_WIDTH,
    Drawing,
    Paper,
    Part,
    heading,
    paragraph,
    places_to_sign,
    table,
)
from maculamap_app.exports.export_data import ExportData, EyeData
from maculamap_app.exports.pictures import (
    draw_in_3d,
    draw_marked_photo,
    draw_scene,
    draw_sectors,
)
from maculamap_app.exports.report_data import Report, tone_of

TITLE = "Macular photo report"
UNDECIDED = "No decision has been recorded"
PROGRAM_HEADING = "The program's results, for the macula only"
NO_DIAGNOSIS = "The program looked only at the macula, and it gives no diagnosis."
NEW_PHOTO = "A photo came after this visit was decided, and the reader has not seen it."
WORDS_SIZE = 15
SEXES = {"F": "Female", "M": "Male", "O": "Other"}
PRINT_PX_PER_UNIT = 2.48
"""300 dots an inch, on a page that is 1,000 units wide."""
CAPTION, GUTTER = 17, 12
PHOTO_HEIGHTS = {1: 380, 2: 250}
"""Of the photos without marks, by how many of them stand side by side."""
LONE_SIDE, OCT_SIDE = 400, 240
PAIRED_SIDES, ROOM_FOR_TEXT = (296, 250), 185
"""The marked photos of two eyes shrink where the page's text is taller than this."""
OUTSIDE = "An OCT value in bold lies outside the interval."
NOT_SHOWN = "Its photo cannot be shown."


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
    yield _photos(report.eyes)
    if not report.anonymous:
        reader = report.decision.reader if report.decision else report.reader
        yield places_to_sign(42, ("Reader", reader, 330), ("Signature", "", 350), ("Date", "", 168))
    yield heading(PROGRAM_HEADING)
    heights = (text_size(text, WORDS_SIZE, BODY_WIDTH).height() + 3 for text, _ in words)
    yield from _results(report, sum(heights))
    yield from (paragraph(text, colour=PAPER.signs, bold=True) for text in report.other_signs)
    scale = next((eye.scale for eye in report.estimated), OCT_COLOURS)
    for eye in (*report.eyes, *report.other_scanned):
        if comparison := eye.oct(scale):
            yield from _oct(eye, comparison)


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


def _small_print(report: Report) -> list[Part]:
    """The caveat, and three sentences on how far the program can be trusted."""
    if not report.estimated:
        return [paragraph(f"For research use. {NO_DIAGNOSIS}", 11, PAPER.quiet)]
    model = report.estimated[0].estimate.model
    caveat, error = report.estimated[0].caveat, model.error_summary.replace(model.learned_from, "")
    return [
        Drawing(24, lambda canvas, box: draw_caution(canvas, box, caveat, 12)),
        paragraph(f"{NO_DIAGNOSIS} {error}".rstrip(), 11, PAPER.quiet),
    ]


def _photos(eyes: Sequence[EyeData]) -> Drawing:
    """The photos without marks, side by side."""
    width = (BODY_WIDTH + GUTTER) / len(eyes) - GUTTER

    def draw(canvas: Canvas, box: QRectF) -> None:
        for number, eye in enumerate(eyes):
            line = QRectF(box.left() + number * (width + GUTTER), box.top() + 4, width, CAPTION)
            canvas.text(line, " · ".join(filter(None, (eye.eye_label, eye.source_label))), 12)
            _draw_photo(eye, canvas, QRectF(line.bottomLeft(), QSizeF(width, height)))

    height = PHOTO_HEIGHTS[min(len(eyes), 2)]
    return Drawing(4 + CAPTION + height, draw)


def _results(report: Report, text_height: float) -> Iterator[Part]:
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
        draw_marked_photo(canvas, _captioned(canvas, QRectF(left, top, side, side), marked), eye)
        left, map_side = left + side + GUTTER, 200 if is_alone else side - BAR_HEIGHT
        square = QRectF(left, top, map_side, map_side)
        draw_scene(canvas, _captioned(canvas, square, "Estimated thickness"), eye.scene)
        if is_alone:
            below = QRectF(left, top + map_side + 48, map_side, side - map_side - 48)
            draw_in_3d(canvas, _captioned(canvas, below, "3D view"), eye.scene)
        rest = QRectF(square.right() + GUTTER, top, place.right() - square.right() - GUTTER, side)
        draw_sectors(canvas, _captioned(canvas, rest, "Estimated ETDRS sectors"), eye.scene)

    is_alone, marked = side == LONE_SIDE, "The macula, with the program's marks"
    return Drawing(box.height + CAPTION + side + 8, draw)


def _summary_box(eye: ExportData, rejected: Sequence[Sign]) -> SummaryBox:
    signs = [one.label + " (rejected by the reader)" * (one in rejected) for one in eye.signs]
    headline = f"Signs: {', '.join(signs)}." if signs else eye.summary.signs
    stands = any(one not in rejected for one in eye.signs)
    summary = replace(eye.summary, signs=f"{eye.eye_label}. {headline}", has_signs=stands)
    return SummaryBox(summary, BODY_WIDTH, 11)


def _oct(eye: EyeData, comparison: OctComparison) -> Iterator[Part]:
    """The OCT's map, and if it was compared, the estimate's, their difference and the sectors."""
    compared = (comparison.estimated, comparison.difference) if comparison.agreement else ()

    def draw(canvas: Canvas, box: QRectF) -> None:
        for number, scene in enumerate(filter(None, (comparison.measured, *compared))):
            square = QRectF(box.left() + number * BODY_WIDTH / 3, box.top(), OCT_SIDE, OCT_SIDE)
            draw_scene(canvas, _captioned(canvas, square, scene.title), scene)

    yield heading(f"Real OCT of {eye.eye_label}")
    if comparison.caution:
        yield paragraph(comparison.caution, colour=PAPER.signs, bold=True)
    yield Drawing(CAPTION + OCT_SIDE + BAR_HEIGHT + 6, draw, stays_with_previous=True)
    yield paragraph(f"{comparison.verdict} {comparison.summary}".strip(), 12)
    if rows := dict(enumerate(comparison.rows, start=1)):
        styles = {(at, 1): f"color: {PAPER.quiet}" for at, row in rows.items() if row.is_dim}
        styles |= {(at, 2): "font-weight: 700" for at, row in rows.items() if row.is_outside}
        titles = [" ".join(title.split()) for title in COLUMNS]
        yield table([titles, *(row.cells for row in rows.values())], styles=styles)
        source = eye.file_name and f"With the estimate from {isolated(eye.file_name)}."
        yield paragraph(f"{OUTSIDE} {comparison.note} {source}".strip(), 12)


def _captioned(canvas: Canvas, box: QRectF, title: str) -> QRectF:
    """Write a title at the top of a box, and return the box moved below it."""
    canvas.text(QRectF(box.left(), box.top(), box.width(), CAPTION), title, 11, PAPER.quiet)
    return box.translated(0, CAPTION)


def _draw_photo(eye: EyeData, canvas: Canvas, box: QRectF) -> None:
    rgb = eye.clean_photo(round(max(box.width(), box.height()) * PRINT_PX_PER_UNIT))
    canvas.fill(box, PAPER.plain_ground if rgb is None else "black")
    if rgb is None:
        canvas.text(box, NOT_SHOWN, 13, PAPER.quiet, Align.AlignCenter)
        return
    size = QSizeF(*rgb.shape[1::-1]).scaled(box.size(), Qt.AspectRatioMode.KeepAspectRatio)
    # Qt then keeps it as a JPEG of quality 94, which makes the report a fifth of the size.
    canvas.painter.setRenderHint(QPainter.RenderHint.LosslessImageRendering, False)
    canvas.picture(centred(box.center(), size.width(), size.height()), rgb)
    canvas.painter.setRenderHint(QPainter.RenderHint.LosslessImageRendering)
