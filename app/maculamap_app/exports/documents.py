"""Reports as Qt's rich text, which a window shows and `Paper` prints on numbered A4 pages.

A report is a sequence of parts. A part is either HTML from the functions here, which escape every
text that they are given, or a `Drawing`.
"""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from html import escape
from typing import TYPE_CHECKING, NamedTuple

import numpy as np
from PySide6.QtCore import QRectF, QSizeF, Qt, QUrl
from PySide6.QtGui import (
    QAbstractTextDocumentLayout,
    QImage,
    QPagedPaintDevice,
    QTextBlock,
    QTextCursor,
    QTextDocument,
    QTextTable,
)

from maculamap.evaluation.tables import Rows, Section
from maculamap_app.drawing.canvas import (
    LEFT_MIDDLE,
    RIGHT_MIDDLE,
    Canvas,
    canvas_on,
    font_of,
    legible,
    pdf_bytes,
)
from maculamap_app.drawing.palette import PAPER, Palette
from maculamap_app.exports.letterhead import Letterhead

if TYPE_CHECKING:
    from matplotlib.figure import Figure

BODY_WIDTH = 888
"""The width of a report, in the units of all its sizes. An A4 page is 1,000 wide."""
TEXT_SIZE, CELL_PADDING = 13, 3
PLOT_INCHES, PLOT_DPI, PLOT_POINTS = 8.9, 200, 9
PAGE_WIDTH, PAGE_HEIGHT = 1000, 1414
MARGIN, TOP, BOTTOM = (PAGE_WIDTH - BODY_WIDTH) // 2, 34, 1384
LETTERHEAD_HEIGHT, LOGO_SIZE = 62, QSizeF(170, 52)
UNSPLIT_LINES, UNSPLIT_HEIGHT = 12, 260
"""Neither a table's row of up to this many lines is split between pages, nor a table this short."""
IMAGE = "\ufffc"
"""The text of a paragraph that holds only an image."""

_Span = tuple[float, float]
"""The top and the bottom of a strip of a laid-out report."""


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


def table(
    rows: Rows,
    widths: Sequence[int] = (),
    *,
    has_header: bool = True,
    styles: Mapping[tuple[int, int], str] | None = None,
) -> str:
    """A table as wide as the report. On paper, every page repeats its header.

    `widths` has each column's share in percent. Without it, a column's text decides its width.
    `styles` has the CSS of single cells' text, by row and column.
    """
    shares = [f'width="{percent}%"' for percent in widths] or [""] * len(rows[0])
    texts = [[_text(cell) for cell in row] for row in rows]
    for (row, column), style in (styles or {}).items():
        texts[row][column] = f'<span style="{style}">{texts[row][column]}</span>'

    def line(cells: Sequence[str], tag: str) -> str:
        own = zip(shares, cells, strict=True)
        html = (f'<{tag} dir="ltr" {share}>{cell}</{tag}>' for share, cell in own)
        return f"<tr>{''.join(html)}</tr>"

    header = f"<thead>{line(texts[0], 'th')}</thead>" if has_header else ""
    body = "".join(line(row, "td") for row in texts[has_header:])
    return f'<table width="100%" cellspacing="0">{header}{body}</table>'


def plot(draw: Callable[["Figure"], None], height_inches: float, palette: Palette) -> Drawing:
    """What `draw` puts on a matplotlib figure that is as wide as the report."""
    from matplotlib.backends.backend_agg import FigureCanvasAgg
    from matplotlib.figure import Figure

    size = PLOT_INCHES, height_inches
    figure = Figure(size, PLOT_DPI, facecolor=palette.ground, layout="constrained")
    draw(figure)
    for axes in figure.axes:
        axes.set_facecolor(palette.ground)
        axes.spines[["top", "right"]].set_visible(False)
        axes.spines[["left", "bottom"]].set_color(palette.quiet)
        axes.tick_params(color=palette.quiet, labelcolor=palette.text, labelsize=PLOT_POINTS)
        for label in (axes.xaxis.label, axes.yaxis.label, axes.title):
            label.set(color=palette.text, size=PLOT_POINTS + 1)
    pixels, (width, height) = FigureCanvasAgg(figure).print_to_buffer()  # type: ignore[no-untyped-call]
    rgb = np.frombuffer(pixels, np.uint8).reshape(height, width, 4)[..., :3]
    return Drawing(BODY_WIDTH * height / width, lambda canvas, box: canvas.picture(box, rgb))


def places_to_sign(height: float, *places: tuple[str, str, int]) -> Drawing:
    """Lines to write on. Each has its title, what is written on it already, and its width."""

    def draw(canvas: Canvas, box: QRectF) -> None:
        left = box.left()
        for title, text, width in places:
            line = QRectF(left, box.bottom() - 36, width, 20)
            canvas.text(line, text, 14, align=LEFT_MIDDLE)
            canvas.fill(QRectF(left, line.bottom(), width, 0.8), PAPER.quiet)
            canvas.text(line.adjusted(0, 22, 0, 15), title, 10, PAPER.quiet)
            left += width + 20

    return Drawing(height, draw, stays_with_previous=True)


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


@dataclass(frozen=True)
class Paper:
    """What every page of a report carries."""

    letterhead: Letterhead
    title: str
    issued: str
    head: Sequence[Part] = ()
    foot: Sequence[Part] = ()

    def pdf(self, parts: Iterable[Part]) -> bytes:
        return pdf_bytes(self.title, lambda writer: self.draw(writer, parts))

    def draw(self, device: QPagedPaintDevice, parts: Iterable[Part]) -> None:
        head, body, foot = _Flow(self.head), _Flow(parts), _Flow(self.foot)
        body_top, foot_top = TOP + LETTERHEAD_HEIGHT + head.height, BOTTOM - foot.height
        pages = body.pages(foot_top - body_top)
        with canvas_on(device, PAGE_WIDTH, PAGE_HEIGHT, PAPER) as canvas:
            for number, spans in enumerate(pages, start=1):
                if number > 1:
                    device.newPage()
                self._draw_letterhead(canvas, f"{self.issued} · page {number} of {len(pages)}")
                head.draw(canvas, TOP + LETTERHEAD_HEIGHT)
                body.draw(canvas, body_top, spans)
                foot.draw(canvas, foot_top)

    def _draw_letterhead(self, canvas: Canvas, issued: str) -> None:
        left, right = float(MARGIN), QRectF(PAGE_WIDTH - MARGIN - 340, TOP, 340, 30)
        if not (logo := QImage.fromData(self.letterhead.logo)).isNull():
            size = QSizeF(logo.size()).scaled(LOGO_SIZE, Qt.AspectRatioMode.KeepAspectRatio)
            top = TOP + (LOGO_SIZE.height() - size.height()) / 2
            canvas.painter.drawImage(QRectF(left, top, size.width(), size.height()), logo)
            left += size.width() + 14
        box = QRectF(left, TOP, right.left() - left - 10, 26)
        canvas.text(box, self.letterhead.clinic, 20, align=LEFT_MIDDLE, bold=True)
        address = ", ".join(filter(None, map(str.strip, self.letterhead.address.splitlines())))
        canvas.text(box.translated(0, 27), address, 12, PAPER.quiet)
        canvas.text(right, self.title, 22, PAPER.accent, RIGHT_MIDDLE, bold=True)
        canvas.text(right.adjusted(0, 30, 0, 20), issued, 12, PAPER.quiet, RIGHT_MIDDLE)
        canvas.fill(QRectF(MARGIN, TOP + LETTERHEAD_HEIGHT - 5, BODY_WIDTH, 2), PAPER.accent)


class _Cut(NamedTuple):
    """A height at which a page may start, and the table header that is then repeated."""

    y: float
    header: _Span = (0, 0)


class _Flow:
    """Parts that Qt has laid out in one long column, from which pages are cut.

    Qt's own page breaks would split a table's row, and part a heading from what follows it.
    A drawing's place is held by a blank image and then painted, so that its text stays text.
    """

    def __init__(self, parts: Iterable[Part]) -> None:
        parts = list(parts)
        self._document = document = QTextDocument(documentMargin=0, useDesignMetrics=True)
        blank = QImage(1, 1, QImage.Format.Format_ARGB32)
        blank.fill(Qt.GlobalColor.transparent)
        fill(document, parts, PAPER, lambda _: blank)
        document.setTextWidth(BODY_WIDTH)
        self.height = document.size().height() if parts else 0
        self._blocks = [document.findBlockByNumber(n) for n in range(document.blockCount())]
        places = (self._line_tops(block)[0] for block in self._blocks if block.text() == IMAGE)
        self._line_below: dict[float, float] = {}
        """For each cut within a paragraph, the top of the line after the one that starts there."""
        self._drawings = dict(
            zip(places, (part for part in parts if isinstance(part, Drawing)), strict=True)
        )

    def pages(self, room: float) -> list[list[_Span]]:
        """The spans of the column that each page shows, for pages with this much room."""
        pages, start, end = [], _Cut(0), _Cut(0)
        for cut in (*self._cuts(), _Cut(self.height)):
            if end != start and cut.y - start.y + start.header[1] - start.header[0] > room:
                pages.append([start.header, (start.y, end.y)])
                start = end
            end = cut
        return [*pages, [start.header, (start.y, self.height)]]

    def draw(self, canvas: Canvas, top: float, spans: Sequence[_Span] = ()) -> None:
        """Draw these spans below each other, or else the whole column."""
        for start, end in spans or [(0, self.height)]:
            if end <= start:
                continue
            canvas.painter.save()
            canvas.painter.translate(MARGIN, top - start)
            shown = QRectF(0, start, BODY_WIDTH, end - start)
            context = QAbstractTextDocumentLayout.PaintContext()
            # Qt also writes a paragraph's last line above the clip, which a PDF would hold twice.
            context.clip = shown.adjusted(0, self._line_below.get(start, start) - start + 2, 0, -2)
            canvas.painter.setClipRect(shown)
            self._document.documentLayout().draw(canvas.painter, context)
            for place, drawing in self._drawings.items():
                if start <= place < end:
                    drawing.draw(canvas, QRectF(0, place, BODY_WIDTH, drawing.height))
            canvas.painter.restore()
            top += end - start

    def _cuts(self) -> Iterator[_Cut]:
        for block in self._blocks:
            cursor = QTextCursor(block)
            if table := cursor.currentTable():
                cell = table.cellAt(cursor)
                yield from self._cuts_in_row(table, cell.row()) if not cell.column() else ()
            elif block.text():
                tops = self._line_tops(block)
                drawing = self._drawings.get(tops[0])
                is_tied = _is_tied(block) or (drawing and drawing.stays_with_previous)
                yield from () if is_tied else [_Cut(tops[0])]
                yield from self._cuts_in_text([tops], 1, (0, 0))

    def _cuts_in_row(self, table: QTextTable, row: int) -> Iterator[_Cut]:
        """A page starts with a table's first row only together with its header and its heading."""

        def line_tops(row: int, column: int = 0) -> list[float]:
            return self._line_tops(table.cellAt(row, column).firstCursorPosition().block())

        header_rows = table.format().headerRowCount()
        header = line_tops(0)[0] - CELL_PADDING, line_tops(header_rows)[0] - CELL_PADDING
        cells = [line_tops(row, column) for column in range(table.columns())]
        is_long = line_tops(table.rows() - 1)[0] - header[0] > UNSPLIT_HEIGHT
        if row > header_rows and is_long:
            yield _Cut(cells[0][0] - CELL_PADDING, header)
        elif row == 0 and not _is_tied(table.firstCursorPosition().block()):
            yield _Cut(cells[0][0] - CELL_PADDING)
        yield from self._cuts_in_text(cells, UNSPLIT_LINES, header)

    def _cuts_in_text(self, texts: list[list[float]], kept: int, header: _Span) -> Iterator[_Cut]:
        """Between the lines of texts that stand side by side. None leaves a last line alone."""
        tops = max(texts, key=len)
        for line in range(kept, len(tops)):
            if all(len(own) != line + 1 for own in texts):
                self._line_below[tops[line]] = tops[line + 1]
                yield _Cut(tops[line], header)

    def _line_tops(self, block: QTextBlock) -> list[float]:
        top, lines = self._document.documentLayout().blockBoundingRect(block).top(), block.layout()
        return [top + lines.lineAt(n).y() for n in range(lines.lineCount())] or [top]


def _is_tied(block: QTextBlock) -> bool:
    """Whether a paragraph or a table follows a heading, at once or after two paragraphs."""
    if block.blockFormat().headingLevel():
        return False
    for _ in range(3):
        block = block.previous()
        if not block.isValid() or block.text() == IMAGE:
            return False
        if block.blockFormat().headingLevel():
            return True
    return False
