"""The viewer's window: the list of visits, a page of views, the decision and the caveat."""

from functools import cached_property, partial
from pathlib import Path
from typing import TYPE_CHECKING

from PySide6.QtCore import Qt, Signal
from PySide6.QtGui import QCloseEvent, QDragEnterEvent, QDropEvent, QIcon
from PySide6.QtWidgets import QAbstractSpinBox, QMainWindow, QMessageBox, QStackedWidget, QWidget

from maculamap.bundles.manifest import MANIFEST_FILE
from maculamap.clinic.visit_text import entry_text
from maculamap_app.ui.widgets import column, label, message_box, page_of, row, show_message
from maculamap_app.ui.worker import stop_background_work
from maculamap_app.viewer.exporter import Exporter
from maculamap_app.viewer.eye_page import EyePage
from maculamap_app.viewer.notices import NoticeBar
from maculamap_app.viewer.panels.decision_bar import DecisionBar
from maculamap_app.viewer.panels.footer import Footer
from maculamap_app.viewer.panels.notes import NoteBox
from maculamap_app.viewer.panels.thumbnails import Thumbnails
from maculamap_app.viewer.state.options import Tab
from maculamap_app.viewer.state.screen import Page
from maculamap_app.viewer.state.viewer_model import ViewerModel
from maculamap_app.viewer.two_photos import (
    ComparisonPage,
    EyeSide,
    TwoPhotoPage,
    VisitPage,
    VisitSide,
)
from maculamap_app.viewer.typing_guard import TypingGuard
from maculamap_app.viewer.visit_list import VisitList
from maculamap_resources import ICON

INVITATION = (
    "Drop a colour fundus photo or a folder here, to see an estimate of the macula's thickness."
)
EMPTY_FOLDER = "This folder has no photos yet. New ones will appear as the camera saves them."
if TYPE_CHECKING:
    from maculamap_app.viewer.oct.attacher import OctAttacher
    from maculamap_app.viewer.oct.page import OctPage

SHOW_OCT = "oct.show"
"""The action whose button takes any dropped file as an OCT map."""


class Welcome(QWidget):
    def __init__(self) -> None:
        super().__init__()
        icon, self.text = label(), label(INVITATION, "quiet")
        icon.setPixmap(QIcon(str(ICON)).pixmap(96, 96))
        parts = icon, label("MaculaMap", "title"), self.text
        for part in parts:
            part.setAlignment(Qt.AlignmentFlag.AlignCenter)
        self.buttons = row(spacing=10)
        self.setLayout(column(None, *parts, row(None, self.buttons, None), None, spacing=14))


class Window(QMainWindow):
    """Shows a `ViewerModel`. It knows no menu and no action; those are added to it."""

    page_built = Signal(TwoPhotoPage)

    def __init__(self, viewer: ViewerModel) -> None:
        super().__init__()
        self.setWindowTitle("MaculaMap")
        self.setAcceptDrops(True)
        self.viewer, self.session = viewer, viewer.session
        viewer.setParent(self)
        self.visit_list, self.footer = VisitList(viewer.visits), Footer(viewer.models)
        self.exporter = Exporter(viewer, self.footer, self)
        self.decision_bar = DecisionBar(viewer)
        self.welcome, self.page = Welcome(), EyePage(viewer.session, viewer)
        self.pages = QStackedWidget()
        self.pages.addWidget(self.welcome)
        self.pages.addWidget(self.page)
        self.notices = NoticeBar(viewer)
        self._may_lose_changes = False
        self.thumbnails = Thumbnails(viewer)
        views = row(self.thumbnails, self.pages, grow=self.pages)
        shown = column(self.notices, views, self.decision_bar, spacing=4, grow=views)
        body = row(self.visit_list, shown, spacing=8, grow=shown)
        central = page_of(column(body, self.footer, spacing=3, grow=body))
        central.setContentsMargins(8, 3, 8, 3)
        self.setCentralWidget(central)
        viewer.failed.connect(partial(show_message, self))
        viewer.announced.connect(self.footer.show_briefly)
        viewer.warned.connect(self.footer.warn)
        viewer.first_photo_chosen.connect(lambda: self.visit_list.view.setFocus())
        self.page.notes.finished.connect(self.leave_notes)
        self.decision_bar.notes.finished.connect(self.leave_notes)
        TypingGuard(viewer, self)
        viewer.changed.connect(self._refresh)
        self._refresh()

    @cached_property
    def comparison(self) -> ComparisonPage:
        comparison = ComparisonPage(self.viewer)
        self.pages.addWidget(comparison)
        self.page_built.emit(comparison)
        return comparison

    @cached_property
    def visit_page(self) -> VisitPage:
        page = VisitPage(self.viewer)
        self.pages.addWidget(page)
        for side in page.sides:
            side.notes.finished.connect(self.leave_notes)
        self.page_built.emit(page)
        return page

    @cached_property
    def oct_attacher(self) -> "OctAttacher":
        from maculamap_app.viewer.oct.attacher import OctAttacher

        return OctAttacher(self.session, self)

    @property
    def active_page(self) -> EyePage | EyeSide:
        """The views of the viewer's active session."""
        page = self._page
        return page if isinstance(page, EyePage) else page.sides[self.viewer.screen.active_side]

    @property
    def _page(self) -> EyePage | TwoPhotoPage:
        if self.viewer.screen.page is Page.ONE_EYE:
            return self.page
        return self.comparison if self.viewer.is_comparing else self.visit_page

    @property
    def oct_page(self) -> "OctPage | None":
        """The OCT page, if it is on screen."""
        return self.page.oct.content if self.page.oct.isVisible() else None

    def take_enter(self) -> None:
        """End a search or a typed number, and from anywhere else go to the visit's note."""
        focused = self.focusWidget()
        if focused is self.visit_list.search:
            self.visit_list.choose_first()
        elif isinstance(focused, QAbstractSpinBox):
            focused.interpretText()
        elif self.decision_bar.notes.isVisible():
            self.decision_bar.notes.setFocus()

    def leave_notes(self) -> None:
        """Give the keyboard back to the keys that decide and move."""
        if isinstance(self.focusWidget(), NoteBox):
            if self.page.notes.hasFocus():
                self.page.open_tab(Tab.SURFACE)
            self._rest_focus()

    def go_to_eye_notes(self) -> None:
        if isinstance(page := self.active_page, EyePage):
            page.open_tab(Tab.NOTES)
        elif isinstance(page, VisitSide):
            page.notes.setFocus()

    def _rest_focus(self) -> None:
        is_listing = self.visit_list.isVisible()
        (self.visit_list.view if is_listing else self.active_page.photo.view).setFocus()

    def dragEnterEvent(self, event: QDragEnterEvent) -> None:
        event.setAccepted(any(url.isLocalFile() for url in event.mimeData().urls()))

    def dropEvent(self, event: QDropEvent) -> None:
        paths = [Path(url.toLocalFile()) for url in event.mimeData().urls() if url.isLocalFile()]
        only, viewer = paths[0] if len(paths) == 1 else None, self.viewer
        if only and (only / MANIFEST_FILE).exists():
            viewer.models.choose(only)
        elif only and only.is_file() and viewer.active.examination and not viewer.is_comparing:
            target = self.childAt(event.position())
            if viewer.screen.page is Page.BOTH_EYES:
                for number, side in enumerate(self.visit_page.sides):
                    if target and side.isAncestorOf(target):
                        viewer.screen.activate(number)
                viewer.on_screen.enlarge()
            is_meant_as_oct = target and target.objectName() == SHOW_OCT
            otherwise = None if is_meant_as_oct else partial(viewer.open, paths)
            self.oct_attacher.take_drop(only, otherwise)
        elif paths:
            viewer.open(paths)

    def closeEvent(self, event: QCloseEvent) -> None:
        self.viewer.screen.save_typing()
        self.viewer.remember_place()
        self.viewer.store.retry()
        if self.viewer.store.unsaved.in_memory and not self._may_lose_changes:
            event.ignore()
            self._ask_before_losing_changes()
            return
        self.viewer.settings.setValue("geometry", self.saveGeometry())
        for child in self.findChildren(QWidget):
            if child.isWindow() and child.isVisible():
                child.close()
        stop_background_work(self, finishing=self.exporter.worker)
        super().closeEvent(event)

    def _ask_before_losing_changes(self) -> None:
        store = self.viewer.store
        box = message_box(
            self,
            f"{store.save_error} Your latest changes are only in this window. "
            "Once the disk can be written, they save themselves.",
        )
        changes = store.unsaved.in_memory
        said = {
            entry.id: (entry.patient, entry_text(entry) or getattr(entry, "text", ""))
            for change in changes
            for entry in change.entries
        }
        notes = {key.file.path: after.notes for one in changes for key, _, after in one.edits}
        lines = [f"{who.label if who else ''}\n{text}" for who, text in said.values() if text]
        lines += ["\n".join([path, *texts.values()]) for path, texts in notes.items()]
        box.setDetailedText("\n\n".join(lines))
        box.addButton("Quit and lose them", QMessageBox.ButtonRole.AcceptRole)
        box.setDefaultButton(
            box.addButton("Keep the window open", QMessageBox.ButtonRole.RejectRole)
        )
        box.accepted.connect(self._quit_anyway)
        box.open()

    def _quit_anyway(self) -> None:
        self._may_lose_changes = True
        self.close()

    def _refresh(self) -> None:
        viewer, photos = self.viewer, self.viewer.worklist.photos
        self.visit_list.setVisible(
            viewer.shows_folder or max(len(photos), len(viewer.visits.rows)) > 1
        )
        is_empty = viewer.shows_folder and viewer.queue.is_listed and not photos
        self.welcome.text.setText(EMPTY_FOLDER if is_empty else INVITATION)
        is_open = bool(viewer.screen.paths or viewer.visits.current)
        self.decision_bar.setVisible(is_open and not viewer.is_comparing)
        self.thumbnails.setVisible(len(self.thumbnails.tiles) > 1 and not viewer.is_comparing)
        self._turn_to(self._page if is_open else self.welcome)

    def _turn_to(self, page: QWidget) -> None:
        """Show a page. Focus that was in a note stays in one, so typing triggers no shortcut."""
        earlier, focused = self.pages.currentWidget(), self.focusWidget()
        if page is earlier:
            return
        has_focus = focused and earlier and earlier.isAncestorOf(focused)
        if has_focus:
            self.setFocus()  # Otherwise Qt picks some widget of the new page.
        self.pages.setCurrentWidget(page)
        if has_focus and isinstance(focused, NoteBox) and not self.viewer.is_comparing:
            self.go_to_eye_notes()
        elif has_focus:
            self._rest_focus()
