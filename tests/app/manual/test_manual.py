import re

import pytest
from PySide6.QtCore import QUrl
from PySide6.QtGui import QDesktopServices
from PySide6.QtWidgets import QWidget

from driving import actions, dialog
from maculamap_app.manual.pages import contents, path_of
from maculamap_app.manual.window import ManualWindow, PageView

LINK = re.compile(r"(!?)\[[^\]]*\]\((?!https?:)([^)]+)\)")


@pytest.fixture
def manual(qtbot):
    qtbot.addWidget(owner := QWidget())
    window = ManualWindow(owner)
    window.present("README.md")
    yield window
    window.close()


def test_help_opens_one_manual(viewer):
    window = viewer()
    actions(window)["help.manual"].trigger()
    assert dialog(window, ManualWindow).view.page.name == "docs/viewer.md"
    actions(window)["help.reading"].trigger()
    (manual,) = window.findChildren(ManualWindow)
    assert manual.view.page.name == "docs/reading.md"


def test_every_link_leads_to_a_page_and_its_heading_and_every_picture_loads(qapp):
    pages = {page.name: page for group in contents().values() for page in group}
    view, anchors, broken = PageView(), {}, []
    for page in pages.values():
        view.show_page(page)
        anchors[page.name] = {"", *view.headings()}
    links = [(page, *link) for page in pages.values() for link in LINK.findall(page.markdown)]
    for page, is_picture, link in links:
        name, anchor = page.target_of(link)
        if not (path_of(name).is_file() if is_picture else anchor in anchors.get(name, ())):
            broken.append(f"{page.name}: {link}")
    assert len(links) > 20
    assert broken == []


def test_a_link_scrolls_to_its_heading_and_back_returns(manual, monkeypatch):
    view, bar = manual.view, manual.view.verticalScrollBar()
    bar.setValue(200)
    view.anchorClicked.emit(QUrl("docs/architecture.md#where-to-add-things"))
    assert view.cursorForPosition(view.viewport().rect().topLeft()).block().text() == (
        "Where to add things"
    )
    assert manual.titles.currentItem().text() == "Architecture"
    manual.back.click()
    assert (view.page.name, bar.value(), manual.back.isEnabled()) == ("README.md", 200, False)

    monkeypatch.setattr(QDesktopServices, "openUrl", (opened := []).append)
    view.anchorClicked.emit(paper := QUrl("https://arxiv.org/abs/2009.01601"))
    assert (opened, view.page.name) == ([paper], "README.md")


def test_pictures_fit_a_narrow_window(manual, qtbot):
    manual.resize(700, 500)
    qtbot.waitUntil(lambda: manual.view.width() < 450)
    assert manual.view.document().size().width() <= manual.view.viewport().width()


def test_a_search_lists_the_pages_that_hold_the_words_and_marks_them(manual):
    manual.search.setText("ADD-TO-MENU.cmd")
    items = map(manual.titles.item, range(manual.titles.count()))
    assert [item.text() for item in items if not item.isHidden()] == [manual.view.page.title]
    assert manual.view.page.name == "docs/install.md"
    assert manual.view.extraSelections()[0].cursor.selectedText() == "add-to-menu.cmd"
    manual.search.setText("no such words")
    assert manual.nothing_found.isVisible()
