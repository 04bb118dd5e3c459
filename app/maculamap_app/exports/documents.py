"""Reports as Qt's rich text, which a window shows and `paper.py` prints.

A report is a sequence of parts. A part is either HTML from the functions here, which escape every
text that they are given, or a `Drawing`.
"""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from html import escape

from PySide6.QtCore import QRectF, QUrl
from PySide6.QtGui import QImage, QTextDocument

from maculamap.arrays import Array
from maculamap.evaluation.tables import Rows, Section
from maculamap_app.drawing.canvas import Canvas, font_of, legible
from maculamap_app.drawing.palette import Palette

BODY_WIDTH = 888
"""The width of a report, in the units of all its sizes. An A4 page is 1,000 wide."""
TEXT_SIZE, CELL_PADDING = 13, 3


@dataclass(frozen=True)
class Drawing:
    """A painted strip across the report, which is never split. `draw` is given its box."""

    height: float
    draw: Callable[[Canvas, QRectF], None] = lambda canvas, box: None
    stays_with_previous: bool = False
    """Whether it must not start a page, as a place to sign must not."""


Part = str | Drawing


def heading(title: str, *, is_minor: bool = False) -> str:
    """A heading. On paper it stays on the page of what follows it."""
    tag = "h4" if is_minor else "h3"
    return f'<{tag} dir="ltr">{_text(title)}</{tag}>'


def paragraph(text: str, size: int = TEXT_SIZE, colour: str = "", *, bold: bool = False) -> str:
    style = f"font-size: {size}px; font-weight: {700 if bold else 400}"
    style += f"; color: {colour}" if colour else ""
    return f'<p dir="ltr" style="{style}">{_text(text)}</p>'


def table(rows: Rows, widths: Sequence[int] = (), *, has_header: bool = True) -> str:
    """A table as wide as the report. On paper, every page repeats its header.

    `widths` has each column's share in percent. Without it, a column's text decides its width.
    """
    shares = [f'width="{percent}%"' for percent in widths] or [""] * len(rows[0])

    def line(cells: Sequence[str], tag: str) -> str:
        own = zip(shares, cells, strict=True)
        html = (f'<{tag} dir="ltr" {share}>{_text(cell)}</{tag}>' for share, cell in own)
        return f"<tr>{''.join(html)}</tr>"

    header = f"<thead>{line(rows[0], 'th')}</thead>" if has_header else ""
    body = "".join(line(row, "td") for row in rows[has_header:])
    return f'<table width="100%" cellspacing="0">{header}{body}</table>'


def picture(rgb: Array) -> Drawing:
    """8-bit pixels, as wide as the report."""
    height = BODY_WIDTH * rgb.shape[0] / rgb.shape[1]
    return Drawing(height, lambda canvas, box: canvas.picture(box, rgb))


def section(content: Section) -> str:
    parts = [heading(content.title, is_minor=content.is_minor), *map(paragraph, content.lines)]
    return "".join([*parts, table(content.rows) if content.rows else ""])


def fill(
    document: QTextDocument,
    parts: Iterable[Part],
    palette: Palette,
    image_of: Callable[[Drawing], QImage],
) -> None:
    """Replace a document's content. Each drawing becomes a paragraph that holds its image."""
    document.clear()
    document.setUndoRedoEnabled(False)
    document.setDefaultFont(font_of(TEXT_SIZE))
    document.setDefaultStyleSheet(_style_sheet(palette))
    html = []
    for number, part in enumerate(parts):
        if isinstance(part, str):
            html.append(part)
            continue
        name = f"drawing-{number}"
        document.addResource(QTextDocument.ResourceType.ImageResource, QUrl(name), image_of(part))
        size = f'width="{BODY_WIDTH}" height="{part.height:.0f}"'
        html.append(f'<div style="font-size: 1px"><img src="{name}" {size}></div>')
    document.setHtml("".join(html))


def _text(text: str) -> str:
    """Text as HTML that keeps its lines. U+FFFC would pass for a drawing's place."""
    return "<br>".join(escape(legible(text).replace("\ufffc", "")).expandtabs(4).splitlines())


def _style_sheet(palette: Palette) -> str:
    return f"""
        p, td, th, h4 {{ color: {palette.text}; white-space: pre-wrap }}
        p {{ margin: 2px 0 }}
        h3 {{ color: {palette.accent}; margin: 16px 0 3px 0 }}
        h4 {{ margin: 10px 0 2px 0 }}
        table {{ border-collapse: collapse; margin: 4px 0 }}
        td, th {{ padding: {CELL_PADDING}px 5px; border-bottom: 1px solid {palette.rule} }}
        th {{ background: {palette.plain_ground}; text-align: left }}
    """
