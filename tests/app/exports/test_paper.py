import pytest

from maculamap_app.drawing.canvas import ensure_application
from maculamap_app.exports.documents import Drawing, Paper, heading, paragraph, table
from maculamap_app.exports.letterhead import Letterhead
from support import pdf_pages


def printed(*parts):
    ensure_application()
    paper = Paper(Letterhead(), "Title", "Today", [labelled("HEAD", 30)], [paragraph("FOOT")])
    return pdf_pages(paper.pdf(parts))


def labelled(text, height):
    return Drawing(height, lambda canvas, box: canvas.text(box, text, 13))


def test_a_long_table_repeats_its_header_and_prints_each_row_once_and_whole():
    rows = [(f"row-{n}.", "long " * (n % 90) + f"end-{n}.") for n in range(150)]
    pages = printed(table([("Name", "Note"), *rows]))
    assert len(pages) > 2
    for number, page in enumerate(pages, start=1):
        marks = "Name Note", "HEAD", "FOOT", f"page {number} of {len(pages)}"
        assert all(mark in page for mark in marks)
    for n in range(150):
        (page,) = (page for page in pages if f"row-{n}." in page)
        assert f"end-{n}." in page


def test_a_note_longer_than_a_page_is_printed_whole():
    note = "\n".join(f"line-{n}." for n in range(200))
    beside = table([("Note", note)], (30, 70), has_header=False)
    for part in (paragraph(note), table([("Note",), (note,)]), beside):
        text = " ".join(printed(Drawing(36), part))
        assert [line for line in note.split() if text.replace(" ", "").count(line) != 1] == []


def test_users_text_stays_text():
    text = '<b>A</b> & <img src="x">'
    (page,) = printed(heading(text), paragraph(text), paragraph("\ufffc"), table([(text,)] * 2))
    assert page.count(text) == 4


@pytest.mark.parametrize("above", [900, 1100, 1200])
def test_a_heading_stays_with_the_drawing_below_it(above):
    pages = printed(labelled("first", above), heading("Second"), labelled("below", 200))
    assert len(pages) == 1 + (above > 1000)
    assert ("first" in pages[0], "Second" in pages[-1], "below" in pages[-1]) == (True,) * 3
