"""Split a sheet into its blocks: each set of headings, with the rows and the titles under it."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from maculamap.geometry.laterality import Eye
from maculamap.tables.cells import HEAD_ROWS, Line
from maculamap.tables.headings import EYE, EYES, Heading, eye_in, read_headings

NUMBER_OR_DATE = re.compile(r"\d[\d\W]*")
EYE_IN_A_TITLE = re.compile(r"\b(?i:(right|left) eyes?)\b|\b(OD|OS|RE|LE)\b")


class Title(NamedTuple):
    """The words above some rows, and the number of the row that they end in."""

    text: str
    number: int

    @property
    def eye(self) -> Eye | None:
        eyes = {EYES["".join(found).lower()] for found in EYE_IN_A_TITLE.findall(self.text)}
        return eye_in(self.text) or (eyes.pop() if len(eyes) == 1 else None)


@dataclass
class TableBlock:
    header: list[Line]
    """The rows of headings. There are several where "Right eye" stands over "CST"."""
    headings: list[Heading]
    lines: list[Line] = field(default_factory=list)
    titles: dict[int, Title] = field(default_factory=dict)
    """By a row's number, the title that it stands under."""


def has_known_headings(lines: Sequence[Line]) -> bool:
    return any(map(_is_header, lines[:HEAD_ROWS]))


def find_blocks(sheet: Sequence[Line]) -> list[TableBlock]:
    """The sheet's blocks. Headings that are repeated further down continue their block."""
    lines = [line for line in sheet if any(line.cells)]
    head = lines[:HEAD_ROWS]
    first = next(filter(_is_header, head), None) or max(head, key=lambda one: len(_words(one)))
    blocks: list[TableBlock] = []
    pending: list[Line] = []  # The rows that may be titles, or the upper rows of headings.
    title, index = Title("", 0), 0
    while index < len(lines):
        line, index = lines[index], index + 1
        if line is first or (blocks and _starts_a_block(line, first, len(pending))):
            header = _with_groups(line, pending)
            while index < len(lines) and _continues(header, lines[index]):
                header, index = [*header, lines[index]], index + 1
            above = [one for one in pending if one not in header or len(_filled(one)) == 1]
            title, pending, headings = _title(above, line), [], _headings(header)
            if not blocks or blocks[-1].headings != headings:
                blocks.append(TableBlock(header, headings))
        elif not blocks or _may_be_a_title(line, blocks[-1]):
            pending.append(line)
        else:
            title, pending = _title(pending, pending[-1]) if pending else title, []
            blocks[-1].lines.append(line)
            blocks[-1].titles[line.number] = title
    return blocks


def _filled(line: Line) -> list[int]:
    return [column for column, cell in enumerate(line.cells) if cell]


def _words(line: Line) -> set[str]:
    return {text for text in line.texts if text and not NUMBER_OR_DATE.fullmatch(text)}


def _has_numbers(line: Line) -> bool:
    return any(map(NUMBER_OR_DATE.fullmatch, line.texts))


def _is_header(line: Line) -> bool:
    """Whether a row is mostly words, of which at least two are known headings."""
    words = list(_words(line))
    if _has_numbers(line) and 2 * len(words) <= len(_filled(line)):
        return False
    return len({heading.role for heading in read_headings(words) if heading.is_sure}) > 1


def _starts_a_block(line: Line, first: Line, wordy_rows_above: int) -> bool:
    """Whether a row holds headings. Deep in a run of text, only a repeat of the first ones does."""
    if _has_numbers(line):
        return False
    is_a_repeat = len(_words(line) & _words(first)) > 1
    return is_a_repeat or (wordy_rows_above < HEAD_ROWS and _is_header(line))


def _may_be_a_title(line: Line, block: TableBlock) -> bool:
    """Whether a row holds no measurement: it has no number, or only a few words and an eye."""
    text, filled = " ".join(line.texts).strip(), len(_filled(line))
    needs_eye = not any(heading.role == EYE for heading in block.headings)
    if needs_eye and filled <= 2 < len(block.headings) and EYE_IN_A_TITLE.match(text):
        return True
    return not any(map(str.isdigit, text)) or (filled == 1 and " " in text)


def _title(lines: Sequence[Line], last: Line) -> Title:
    return Title(" ".join(text for line in lines for text in line.texts if text), last.number)


def _with_groups(main: Line, above: Sequence[Line]) -> list[Line]:
    """A row of headings, and the rows right above it that group its columns."""
    header = [main]
    for line in reversed(above):
        is_a_title = _filled(line)[-1] <= _filled(main)[0]
        if line.number + 1 < header[0].number or is_a_title or _has_numbers(line):
            break
        header.insert(0, line)
    return header


def _continues(header: Sequence[Line], line: Line) -> bool:
    """Whether a row divides the headings above it, as "Right" and "Left" do under "CST"."""
    is_indented = _filled(line)[0] > _filled(header[-1])[0] and len(_filled(line)) > 1
    return line.number == header[-1].number + 1 and is_indented and not _has_numbers(line)


def _headings(header: Sequence[Line]) -> list[Heading]:
    """Each column's lowest cell, under those above. A merged cell is kept in its first column."""
    own, groups, carried = [], [], [""] * len(header)
    for column in range(max(_filled(line)[-1] for line in header) + 1):
        cells = [str(line.cell(column)) for line in header]
        filled = [level for level, text in enumerate(cells) if text] or [0]
        carried[filled[0] :] = cells[filled[0] :]
        own.append(cells[filled[-1]])
        groups.append(" ".join(filter(None, carried[: filled[-1]])))
    return [heading for heading in read_headings(own, groups) if heading.text]
