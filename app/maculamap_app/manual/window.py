"""The manual's window: its pages and a search on the left, and one page on the right."""

from PySide6.QtCore import QSize, Qt, QUrl
from PySide6.QtGui import (
    QColor,
    QDesktopServices,
    QImage,
    QKeySequence,
    QShortcut,
    QTextBlock,
    QTextCursor,
    QTextImageFormat,
    QTextLength,
)
from PySide6.QtWidgets import (
    QLineEdit,
    QListWidget,
    QListWidgetItem,
    QTextBrowser,
    QTextEdit,
    QWidget,
)

from maculamap_app.drawing.palette import SCREEN
from maculamap_app.manual.pages import ManualPage, anchor_of, contents, path_of
from maculamap_app.ui.dialogs import blocks_of, resize_within_screen, show_markdown
from maculamap_app.ui.widgets import button, column, label, page_of, row

PICTURE = "\N{OBJECT REPLACEMENT CHARACTER}"
TEXT_PX = 15
WIDTH_PX = 940
PICTURE_PX = 850
"""The widest picture that fits between the margins at that width."""
LIST_PX = 270
HEADING_PX = 30
HEIGHT_PX = 820
NAME = Qt.ItemDataRole.UserRole


class PageView(QTextBrowser):
    """A page with its pictures fitted to its width. It follows no link by itself."""

    def __init__(self) -> None:
        super().__init__(openLinks=False)
        self.page = ManualPage("", "")
        self.setAccessibleName("Page")
        self.setStyleSheet(f"QTextBrowser {{ font-size: {TEXT_PX}px; }}")

    def show_page(self, page: ManualPage) -> None:
        self.page = page
        self.ensurePolished()
        show_markdown(self, page.markdown)
        self._fit_pictures()
        self.document().size()  # This finishes the layout, which sets how far the page scrolls.

    def headings(self) -> dict[str, QTextBlock]:
        """The page's headings, by their anchors."""
        blocks = [one for one in blocks_of(self.document()) if one.blockFormat().headingLevel()]
        return {anchor_of(block.text()): block for block in reversed(blocks)}

    def scroll_to_heading(self, anchor: str) -> None:
        if block := self.headings().get(anchor):
            place = self.document().documentLayout().blockBoundingRect(block)
            self.verticalScrollBar().setValue(int(place.top()))

    def highlight(self, words: str) -> None:
        """Mark each place where the words stand, and bring the first into view."""
        marks, found = [], QTextCursor(self.document())
        while words and not (found := self.document().find(words, found)).isNull():
            mark = QTextEdit.ExtraSelection()
            mark.cursor = found
            mark.format.setBackground(QColor(SCREEN.caution))
            mark.format.setForeground(QColor(SCREEN.ground))
            marks.append(mark)
        self.setExtraSelections(marks)
        if marks:
            self.setTextCursor(marks[0].cursor)
            bar = self.verticalScrollBar()
            bar.setValue(bar.value() + self.cursorRect().top() - self.viewport().height() // 3)

    def loadResource(self, kind: int, name: QUrl | str) -> QImage:
        picture = QImage(path_of(self.page.target_of(QUrl(name).path())[0]))
        if picture.isNull():
            return picture
        width_px = min(picture.width(), PICTURE_PX)
        ratio = self.devicePixelRatio()
        smooth = Qt.TransformationMode.SmoothTransformation
        fitted = picture.scaledToWidth(round(width_px * ratio), smooth)
        fitted.setDevicePixelRatio(ratio)
        return fitted

    def _fit_pictures(self) -> None:
        """Let each picture shrink with a narrow window."""
        fitting = QTextImageFormat()
        fitting.setMaximumWidth(QTextLength(QTextLength.Type.PercentageLength, 100))
        found = QTextCursor(self.document())
        while not (found := self.document().find(PICTURE, found)).isNull():
            found.mergeCharFormat(fitting)


class ManualWindow(QWidget):
    """A window of its own, so that it can stay open beside the viewer."""

    def __init__(self, parent: QWidget) -> None:
        super().__init__(parent, Qt.WindowType.Window)
        self.setWindowTitle("MaculaMap's manual")
        self.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        self._pages: dict[str, tuple[ManualPage, QListWidgetItem]] = {}
        self._history: list[tuple[str, int]] = []
        """The pages that were left, and how far each was scrolled."""

        self.view = PageView()
        self.view.anchorClicked.connect(self._follow)
        self.search = QLineEdit(placeholderText="Search the manual", clearButtonEnabled=True)
        self.search.textChanged.connect(self._filter)
        self.search.returnPressed.connect(self._find_next)
        self.back = button("← Back", self._go_back, "Back to the last page (Alt+Left)", raised=True)
        self.titles = QListWidget()
        self.titles.setWordWrap(True)
        self.titles.setSpacing(2)
        self.titles.setAccessibleName("Pages")
        self.titles.currentItemChanged.connect(self._choose)
        self.nothing_found = label("No page holds these words.", "quiet")
        self._list_pages()

        tools = row(self.back, self.search)
        side = page_of(column(tools, self.nothing_found, self.titles, grow=self.titles))
        side.setFixedWidth(LIST_PX)
        self.nothing_found.hide()
        self.setLayout(row(side, self.view, spacing=10, grow=self.view))
        self.setContentsMargins(10, 10, 10, 10)
        keys = QKeySequence.StandardKey
        QShortcut(keys.Find, self, self.search.setFocus)
        QShortcut(keys.Back, self, self.back.click)
        QShortcut(keys.Cancel, self, self.close)
        resize_within_screen(self, LIST_PX + WIDTH_PX, HEIGHT_PX)

    def present(self, name: str) -> None:
        """Come to the front with this page."""
        self.show()
        self.raise_()
        self.activateWindow()
        self.view.setFocus()
        self._go_to(name)

    def _list_pages(self) -> None:
        for heading, pages in contents().items():
            item = QListWidgetItem(heading.upper(), self.titles)
            item.setFlags(Qt.ItemFlag.NoItemFlags)
            item.setForeground(QColor(SCREEN.accent))
            item.setTextAlignment(Qt.AlignmentFlag.AlignBottom)
            item.setSizeHint(QSize(0, HEADING_PX))
            for page in pages:
                item = QListWidgetItem(page.title, self.titles)
                item.setData(NAME, page.name)
                self._pages[page.name] = page, item

    def _choose(self, item: QListWidgetItem | None) -> None:
        if item and item.data(NAME) != self.view.page.name:
            self._go_to(item.data(NAME))

    def _follow(self, link: QUrl) -> None:
        if link.isRelative():
            self._go_to(*self.view.page.target_of(link.toString()))
        else:
            QDesktopServices.openUrl(link)

    def _go_to(self, name: str, anchor: str = "") -> None:
        if name in self._pages:
            if self.view.page.name:
                self._history.append((self.view.page.name, self.view.verticalScrollBar().value()))
            self._show(name)
            self.view.scroll_to_heading(anchor)

    def _go_back(self) -> None:
        name, position = self._history.pop()
        self._show(name)
        self.view.verticalScrollBar().setValue(position)

    def _show(self, name: str) -> None:
        page, item = self._pages[name]
        self.view.show_page(page)
        self.view.highlight(self.search.text().strip())
        self.titles.setCurrentItem(item)
        self.back.setEnabled(bool(self._history))

    def _filter(self, words: str) -> None:
        """List only the pages that hold the words, and show one of them."""
        found = [name for name, (page, _) in self._pages.items() if page.mentions(words)]
        self.nothing_found.setVisible(not found)
        if found and self.view.page.name not in found:
            self._go_to(found[0])
        self.view.highlight(words.strip())
        for item in map(self.titles.item, range(self.titles.count())):
            item.setHidden(bool(words.strip()) and item.data(NAME) not in found)

    def _find_next(self) -> None:
        if not self.view.find(words := self.search.text().strip()):
            self.view.highlight(words)
