"""A study's report as one document, which the window shows and the PDF holds."""

from html import escape

from PySide6.QtCore import QMarginsF, QSizeF, QUrl
from PySide6.QtGui import QPageLayout, QPdfWriter, QTextDocument

from maculamap.studies.results import Results
from maculamap_app.drawing.canvas import font_of, pdf_bytes
from maculamap_app.drawing.palette import PAPER, Palette
from maculamap_app.exports.study_plots import PX_PER_UNIT, plot_images
from maculamap_app.exports.study_tables import Section, overview, sections

PAGE_DPI = 96


def fill_document(document: QTextDocument, results: Results, palette: Palette) -> None:
    document.clear()
    document.setDefaultFont(font_of(12))
    lines = "<br>".join(map(escape, overview(results)))
    html = [f'<h1 style="color: {palette.accent}">{escape(results.title)}</h1><p>{lines}</p>']
    for section in sections(results):
        html.append(_section_html(section, palette))
        for image in plot_images(section.plot, results, palette) if section.plot else ():
            name, size = f"plot-{len(html)}", image.size() / PX_PER_UNIT * 0.92
            document.addResource(QTextDocument.ResourceType.ImageResource, QUrl(name), image)
            html.append(
                f'<p><img src="{name}" width="{size.width()}" height="{size.height()}"></p>'
            )
    document.setHtml(f'<body style="color: {palette.text}">{"".join(html)}</body>')


def study_pdf(results: Results) -> bytes:
    def draw(writer: QPdfWriter) -> None:
        writer.setResolution(PAGE_DPI)
        writer.setPageMargins(QMarginsF(16, 16, 16, 16), QPageLayout.Unit.Millimeter)
        document = QTextDocument()
        document.documentLayout().setPaintDevice(writer)
        fill_document(document, results, PAPER)
        document.setPageSize(QSizeF(writer.width(), writer.height()))
        document.print_(writer)

    return pdf_bytes("Reader study", draw)


def _section_html(section: Section, palette: Palette) -> str:
    def line(cells: tuple[str, ...], style: str) -> str:
        style += f"; border-bottom: 1px solid {palette.rule}"
        return "".join(["<tr>", *(f'<td style="{style}">{escape(c)}</td>' for c in cells), "</tr>"])

    header, *rows = section.rows
    note = f'<p style="color: {palette.quiet}">{escape(section.note)}</p>' if section.note else ""
    return (
        f'<h3 style="color: {palette.accent}; margin-top: 20px">{escape(section.title)}</h3>{note}'
        '<table width="100%" cellpadding="3" style="border-collapse: collapse">'
        f"<thead>{line(header, 'font-weight: 600')}</thead>"
        f"{''.join(line(row, 'font-weight: 400') for row in rows)}</table>"
    )
