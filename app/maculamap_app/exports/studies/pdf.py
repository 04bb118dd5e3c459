"""A study's report as rich text with its plots, and on pages with a place to sign it."""

from collections.abc import Iterator
from dataclasses import replace

from maculamap.evaluation.tables import Section
from maculamap.installation import data_folder
from maculamap_app.drawing.palette import PAPER, Palette
from maculamap_app.exports.documents import (
    Drawing,
    Paper,
    Part,
    paragraph,
    places_to_sign,
    plot,
    section,
)
from maculamap_app.exports.letterhead import saved_letterhead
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
    places = places_to_sign(84, *((f"{who}: name, signature and date", "", 420) for who in SIGNERS))
    return paper.pdf([*report_parts(report, PAPER), places])


def _plot(content: Plot, palette: Palette) -> Drawing:
    inches = min(ROW_INCHES * len(content.rows) + AXIS_INCHES, MAX_PLOT_INCHES)
    return plot(lambda figure: content.draw(figure.subplots(), palette), inches, palette)
