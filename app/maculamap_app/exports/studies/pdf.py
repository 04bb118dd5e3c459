"""A study's report as rich text with its plots, and on pages with a place to sign it."""

from collections.abc import Iterator
from dataclasses import replace

from PySide6.QtCore import QRectF

from maculamap.evaluation.tables import Section
from maculamap.installation import data_folder
from maculamap_app.drawing.canvas import Canvas
from maculamap_app.drawing.palette import PAPER, Palette
from maculamap_app.exports.documents import Drawing, Paper, Part, paragraph, picture, section
from maculamap_app.exports.letterhead import saved_letterhead
from maculamap_app.exports.plots import plot_pixels
from maculamap_app.exports.studies.plots import Plot
from maculamap_app.exports.studies.report import StudyReport

TITLE = "Reader study"
SIGNERS = "Coordinator", "Principal investigator"
ROW_INCHES, AXIS_INCHES, MAX_PLOT_INCHES = 0.26, 0.6, 10


def report_parts(report: StudyReport, palette: Palette, max_rows: int = 0) -> Iterator[Part]:
    """The report's parts. With `max_rows`, a longer table is cut short and says so."""
    yield from (paragraph(report.title, 22, bold=True), paragraph(report.overview))
    yield from (paragraph(text, colour=palette.signs, bold=True) for text in report.cautions)
    for one in report.content:
        if not isinstance(one, Section):
            yield _plot(one, palette)
        elif 0 < max_rows < len(one.rows):
            yield section(replace(one, rows=one.rows[:max_rows]))
            yield paragraph(f"The PDF has all {len(one.rows) - 1:,} rows.", colour=palette.quiet)
        else:
            yield section(one)


def study_pdf(report: StudyReport) -> bytes:
    foot = [paragraph(f"{report.title} · For research use.", 11, PAPER.quiet)]
    paper = Paper(saved_letterhead(data_folder()), TITLE, report.issued, [Drawing(8)], foot)
    places = Drawing(84, _draw_places_to_sign, stays_with_previous=True)
    return paper.pdf([*report_parts(report, PAPER), places])


def _plot(plot: Plot, palette: Palette) -> Drawing:
    inches = min(ROW_INCHES * len(plot.rows) + AXIS_INCHES, MAX_PLOT_INCHES)
    return picture(plot_pixels(lambda f: plot.draw(f.subplots(), palette), inches, palette))


def _draw_places_to_sign(canvas: Canvas, box: QRectF) -> None:
    width = box.width() / len(SIGNERS)
    for index, signer in enumerate(SIGNERS):
        line = QRectF(box.left() + index * width, box.bottom() - 22, width - 40, 0.8)
        canvas.fill(line, PAPER.quiet)
        caption = f"{signer}: name, signature and date"
        canvas.text(line.adjusted(0, 3, 0, 20), caption, 11, PAPER.quiet)
