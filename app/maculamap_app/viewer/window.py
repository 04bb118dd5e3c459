"""The viewer's window: the photo list, the eye or the comparison, and the caveat under them all."""

from collections.abc import Sequence
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

from PySide6.QtCore import Qt
from PySide6.QtGui import QCloseEvent, QDragEnterEvent, QDropEvent
from PySide6.QtWidgets import QMainWindow, QStackedWidget, QWidget

from maculamap.bundles.manifest import MANIFEST_FILE
from maculamap_app.viewer.exporter import Exporter
from maculamap_app.viewer.eye_page import EyePage
from maculamap_app.viewer.library.catalogue import Catalogue
from maculamap_app.viewer.library.photo_list import PhotoList
from maculamap_app.viewer.menus import Menus
from maculamap_app.viewer.panels.footer import Footer
from maculamap_app.viewer.panels.welcome import Welcome
from maculamap_app.viewer.state.options import Adjustment
from maculamap_app.viewer.state.session import Session
from maculamap_app.viewer.state.shared import Shared
from maculamap_app.viewer.state.worker import stop_background_work
from maculamap_app.viewer.widgets import column, row, tell

if TYPE_CHECKING:
    from maculamap_app.viewer.comparison import Comparison


class Window(QMainWindow):
    def __init__(self, shared: Shared, session: Session) -> None:
        """Both come ready made, so that a photo can be on its way while the widgets load."""
        super().__init__()
        self.setWindowTitle("MaculaMap")
        self.setAcceptDrops(True)
        self.shared, self.session = shared, session
        shared.setParent(self)
        self.catalogue = Catalogue(shared.store, shared.pattern, self)
        self.exporter = Exporter(shared.options, lambda: self.catalogue.entries, self)
        self.photos, self.footer = PhotoList(self.catalogue), Footer(shared.models)
        self.welcome, self.page = Welcome(), EyePage(self.session, shared)
        self.comparison: Comparison | None = None
        self.pages = QStackedWidget()
        self.pages.addWidget(self.welcome)
        self.pages.addWidget(self.page)
        body = row(self.photos, self.pages, spacing=12, grow=self.pages)
        central = QWidget()
        central.setLayout(column(body, self.footer, grow=body))
        central.setContentsMargins(10, 6, 10, 8)
        self.setCentralWidget(central)
        self.photos.hide()
        self._shows_folder = False
        self.menus = Menus(self)

        self.photos.chosen.connect(self._show_photo)
        self.catalogue.changed.connect(self._listed)
        self.catalogue.rewritten.connect(self._reopen)
        self.exporter.progressed.connect(self.footer.say)
        shared.models.refused.connect(lambda message: tell(self, message))
        shared.pattern.changed.connect(self._reopen)
        self._watch(self.session)

    @property
    def is_comparing(self) -> bool:
        return self.pages.currentWidget() is self.comparison

    @property
    def sessions(self) -> list[Session]:
        """Those on screen."""
        if self.comparison and self.is_comparing:
            return [side.session for side in self.comparison.sides]
        return [self.session]

    def open(self, inputs: Sequence[Path]) -> None:
        """Photos and folders take the place of what was open. Folders reopen at the next launch."""
        inputs = [path.absolute() for path in inputs]
        folders = [str(path) for path in inputs if path.is_dir()]
        if folders:
            self.shared.settings.setValue("folders", folders)
        self.stop_comparing()
        self._shows_folder = bool(folders)
        self._show_photo(None if inputs[0].is_dir() else inputs[0])
        self.photos.search.clear()
        self.catalogue.open(inputs)

    def reopen_last_folder(self) -> None:
        folders = [Path(name) for name in self.shared.settings.value("folders", [], list)]  # type: ignore[attr-defined]
        if still_there := [folder for folder in folders if folder.is_dir()]:
            self.open(still_there)

    def compare(self) -> None:
        """Two selected photos; otherwise this one, with its partner or whichever is chosen next."""
        if self.is_comparing:
            self.stop_comparing()
            return
        selected, path = self.photos.selected, self.session.path
        pair = selected if len(selected) == 2 else [path, self.photos.partner()]
        if None in pair:
            tell(self, "Open a folder or two photos, to have something to compare with.")
            return
        self.session.leaving.emit()
        if self.comparison is None:
            from maculamap_app.viewer.comparison import Comparison

            self.comparison = Comparison(self.shared)
            self.pages.addWidget(self.comparison)
            self.menus.furnish_comparison(self.comparison)
            for side in self.comparison.sides:
                self._watch(side.session)
        self.comparison.open(*pair)
        self.pages.setCurrentWidget(self.comparison)
        self.menus.refresh()

    def stop_comparing(self) -> None:
        if self.comparison and self.is_comparing:
            self.comparison.open(None, None)
            self.pages.setCurrentWidget(self.page)
            self._show_photo(self.photos.current)

    def dragEnterEvent(self, event: QDragEnterEvent) -> None:
        event.setAccepted(any(url.isLocalFile() for url in event.mimeData().urls()))

    def dropEvent(self, event: QDropEvent) -> None:
        paths = [Path(url.toLocalFile()) for url in event.mimeData().urls() if url.isLocalFile()]
        only = paths[0] if len(paths) == 1 else None
        if only and (only / MANIFEST_FILE).exists():
            self.shared.models.choose(only)
        elif only and only.is_file() and self.session.examination and not self.is_comparing:
            is_meant_as_oct = self.childAt(event.position()) is self.menus.oct_button
            otherwise = None if is_meant_as_oct else partial(self.open, paths)
            self.menus.commands.attaching.take_drop(only, otherwise)
        elif paths:
            self.open(paths)

    def closeEvent(self, event: QCloseEvent) -> None:
        self.session.leaving.emit()
        self.shared.settings.setValue("geometry", self.saveGeometry())
        for child in self.findChildren(QWidget):
            if child.isWindow() and child.isVisible():
                child.close()
        stop_background_work(self, finishing=self.exporter.worker)
        super().closeEvent(event)

    def _watch(self, session: Session) -> None:
        session.failed.connect(lambda message: tell(self, message))
        session.patient_changed.connect(lambda: self.catalogue.read_again(session.path))
        session.changed.connect(self.menus.refresh)

    def _show_photo(self, path: Path | None) -> None:
        if self.comparison and self.is_comparing:
            self.comparison.sides[1].session.open(path)
            return
        self.shared.adjustment.set(Adjustment())
        self.pages.setCurrentWidget(self.page if path else self.welcome)
        self.session.open(path, self.photos.neighbours() if path == self.photos.current else ())

    def _listed(self) -> None:
        entries, path = self.catalogue.entries, self.session.path
        self.photos.setVisible(self._shows_folder or len(entries) > 1)
        self.welcome.show_empty_folder(
            self._shows_folder and self.catalogue.is_listed and not entries
        )
        if path is None and self.photos.entries:
            self.photos.choose(self.photos.entries[0].path)
            self.photos.view.setFocus(Qt.FocusReason.OtherFocusReason)
        elif path and self.photos.current is None:
            self.photos.choose(path, quietly=True)

    def _reopen(self, path: Path | None = None) -> None:
        """That photo if it is on screen, or else all that are."""
        for session in self.sessions:
            if path in (None, session.path):
                session.open(session.path)
