"""A study's report on numbered pages, with a place to sign it."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import partial
from itertools import chain

import numpy as np
from PySide6.QtCore import QRectF

from maculamap.installation import data_folder
from maculamap_app.drawing.canvas import Canvas, pdf_bytes, text_size
from maculamap_app.drawing.palette import PAPER
from maculamap_app.exports.letterhead import saved_letterhead
from maculamap_app.exports.pages import (
    BODY_WIDTH,
    TEXT_SIZE,
    Block,
    Pages,
    heading,
    paragraph,
    rows_of_text,
    rule,
)
from maculamap_app.exports.studies.plots import draw_plot, parts_of
from maculamap_app.exports.studies.report import Report
from maculamap_app.exports.studies.sections import Section

TITLE = "Reader study"
CELL_PADDING = 18
KEPT_WHOLE = 420
"""A section this tall is never split between pages. Half as much text stays with its table."""
SIGNERS = "Coordinator", "Principal investigator"


def study_pdf(report: Report) -> bytes:
    blocks = [
        *(Block(8), paragraph(report.title, 22, bold=True), paragraph(report.overview)),
        *(paragraph(caution, colour=PAPER.signs, bold=True) for caution in report.cautions),
        *chain.from_iterable(map(_section, report.sections)),
    ]
    blocks[-1] = replace(blocks[-1], keeps_next=True)
    blocks.append(Block(84, _draw_places_to_sign))
    foot = [rule(), paragraph(f"{report.title} · For research use.", 11, PAPER.quiet)]
    pages = Pages(saved_letterhead(data_folder()), TITLE, report.issued, foot=foot)
    return pdf_bytes(TITLE, partial(pages.draw, blocks=blocks))


def _section(section: Section) -> list[Block]:
    title = paragraph(section.title, 14, bold=True) if section.is_minor else heading(section.title)
    continued = heading(section.title, "continued")
    blocks = [_kept(Block(10 if section.is_minor else 20)), _kept(title)]
    for line in section.lines:
        blocks += [*rows_of_text([line], [BODY_WIDTH], continued), Block(4)]
    if section.rows:
        if sum(block.height for block in blocks) <= KEPT_WHOLE / 2:
            blocks = [_kept(block) for block in blocks]
        blocks += _table(section.rows, continued)
    if sum(block.height for block in blocks) <= KEPT_WHOLE:
        blocks[:-1] = map(_kept, blocks[:-1])
    for plot, height in parts_of(section.plot) if section.plot else ():
        blocks += [Block(10), Block(height, partial(draw_plot, plot), running_head=continued)]
    return blocks


def _table(rows: Sequence[Sequence[str]], continued: Block) -> Iterator[Block]:
    widths = _column_widths(rows)
    header = _stacked([Block(3), *rows_of_text(rows[0], widths, continued), Block(4)], shaded=True)
    again = _stacked([continued, header])
    yield from (_kept(Block(2)), _kept(header), _kept(Block(4)))
    for row in rows[1:]:
        *lines, last = rows_of_text(row, widths, again)
        yield from (*lines, _kept(last), rule(7))


def _column_widths(rows: Sequence[Sequence[str]]) -> list[float]:
    """Each column's own width, with the spare room shared out. Only the widest ones wrap."""
    longest = (sorted(column, key=len)[-3:] for column in zip(*rows, strict=True))
    needed = np.array([max(text_size(c, TEXT_SIZE).width() for c in cells) for cells in longest])
    needed += CELL_PADDING
    limits = np.arange(BODY_WIDTH, 0, -4)
    limit = next(one for one in limits if np.minimum(needed, one).sum() <= BODY_WIDTH)
    widths = np.minimum(needed, limit)
    return list(widths + (BODY_WIDTH - widths.sum()) / len(widths))


def _kept(block: Block) -> Block:
    return replace(block, keeps_next=True)


def _stacked(blocks: Sequence[Block], *, shaded: bool = False) -> Block:
    def draw(canvas: Canvas, box: QRectF) -> None:
        if shaded:
            canvas.fill(box.adjusted(-4, 0, 0, 0), PAPER.plain_ground)
        top = box.top()
        for block in blocks:
            block.draw(canvas, QRectF(box.left(), top, box.width(), block.height))
            top += block.height

    return Block(sum(block.height for block in blocks), draw)


def _draw_places_to_sign(canvas: Canvas, box: QRectF) -> None:
    width = box.width() / len(SIGNERS)
    for index, signer in enumerate(SIGNERS):
        line = QRectF(box.left() + index * width, box.bottom() - 22, width - 40, 0.8)
        canvas.fill(line, PAPER.quiet)
        caption = f"{signer}: name, signature and date"
        canvas.text(line.adjusted(0, 3, 0, 20), caption, 11, PAPER.quiet)
