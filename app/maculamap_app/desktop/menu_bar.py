"""Turn the lists of action IDs into a window's menus, buttons and shortcuts."""

from functools import partial

from PySide6.QtCore import QObject
from PySide6.QtGui import QAction, QActionGroup, QKeySequence
from PySide6.QtWidgets import QBoxLayout, QMenu, QToolButton

from maculamap.estimate.model import BUNDLED
from maculamap_app.desktop import menus
from maculamap_app.desktop.actions import ACTIONS
from maculamap_app.ui.models import Models
from maculamap_app.ui.settings import Bookmark
from maculamap_app.ui.widgets import as_caption, button
from maculamap_app.viewer.actions.action import AnyAction
from maculamap_app.viewer.panels.decision_bar import add_findings
from maculamap_app.viewer.state.viewer_model import ViewerModel
from maculamap_app.viewer.two_photos import ComparisonPage, VisitPage
from maculamap_app.viewer.window import Window

NAME_PX, FOLDER_PX, CAPTION_PX = 280, 380, 170


class MenuBar(QObject):
    """Keeps each entry enabled and ticked as the `ViewerModel` says. Its object name is its ID."""

    def __init__(self, window: Window) -> None:
        super().__init__(window)
        self._window = window
        self._entries = {name: self._entry(action) for name, action in ACTIONS.items()}
        self._buttons: list[tuple[QToolButton, menus.Buttons]] = []
        for title, groups in menus.MENUS.items():
            self._fill(window.menuBar().addMenu(title), groups)
        self._add_buttons(window.welcome.buttons, menus.WELCOME_BUTTONS)
        self._add_buttons(window.page.top_bar, menus.EYE_BUTTONS)
        self._add_buttons(window.page.identity.beside_patient, menus.PATIENT_BUTTONS)
        self._add_buttons(window.decision_bar.buttons, menus.DECISION_BUTTONS)
        window.visit_page_built.connect(self._add_visit_buttons)
        window.comparison_built.connect(self._add_comparison_buttons)
        window.viewer.changed.connect(self._refresh)

    def _entry(self, action: AnyAction) -> QAction:
        entry = QAction(action.title, self, checkable=action.is_checked is not None)
        entry.setObjectName(action.id)
        entry.setShortcuts([QKeySequence(key) for key in menus.KEYS.get(action.id, [])])
        entry.setAutoRepeat(action.id not in menus.UNREPEATED)
        entry.triggered.connect(lambda: action.trigger(self._window))
        entry.triggered.connect(self._refresh)
        return entry

    def _fill(self, widget: QMenu, groups: menus.Groups) -> None:
        for group in groups:
            if widget.actions():
                widget.addSeparator()
            for item in group:
                if item in menus.SUBMENUS:
                    title, inner = menus.SUBMENUS[item]
                    self._fill(widget.addMenu(title), inner)
                elif item == menus.RECENT_FOLDERS:
                    add_recent_folders(self._window.viewer, widget)
                elif item == menus.FINDINGS:
                    add_findings(self._window.viewer, widget)
                elif item == menus.RECENT_MODELS:
                    ModelChoices(self._window.viewer.models, widget)
                else:
                    widget.addAction(self._entries[item])

    def _add_visit_buttons(self, page: VisitPage) -> None:
        self._add_buttons(page.top_bar, menus.VISIT_BUTTONS)

    def _add_comparison_buttons(self, comparison: ComparisonPage) -> None:
        self._add_buttons(comparison.top_bar, menus.COMPARISON_BUTTONS)

    def _add_buttons(self, bar: QBoxLayout, captions: menus.Buttons) -> None:
        for name in captions:
            entry = self._entries[name]
            keys = entry.shortcut().toString()
            widget = button("", entry.trigger, keys and f"{entry.text()} ({keys})", raised=True)
            widget.setObjectName(name)
            widget.setCheckable(name in menus.DECISIONS)
            bar.addWidget(widget)
            self._buttons.append((widget, captions))
        self._refresh()

    def _refresh(self) -> None:
        viewer = self._window.viewer
        for name, action in ACTIONS.items():
            if action.is_enabled:
                self._entries[name].setEnabled(action.is_enabled(viewer))
            if action.is_checked:
                self._entries[name].setChecked(action.is_checked(viewer))
        for widget, captions in self._buttons:
            caption = captions[widget.objectName()]
            text = caption if isinstance(caption, str) else caption(viewer)
            widget.setText(text if text is caption else as_caption(text, widget, CAPTION_PX))
            widget.setVisible(bool(text))
            widget.setEnabled(self._entries[widget.objectName()].isEnabled())
            widget.setChecked(self._entries[widget.objectName()].isChecked())


class ModelChoices(QActionGroup):
    """A menu entry for each model. The tick is on the one in use, not on one that loads."""

    def __init__(self, models: Models, menu: QMenu) -> None:
        super().__init__(menu)
        self._models, self._menu = models, menu
        self._end = menu.addSeparator()
        menu.aboutToShow.connect(self._refresh)
        models.changed.connect(self._refresh)
        self._refresh()

    def _refresh(self) -> None:
        for action in self.actions():
            self.removeAction(action)
            self._menu.removeAction(action)
            action.deleteLater()
        self._add(BUNDLED, "The bundled model")
        for source, name in self._models.recent.items():
            folder = as_caption(source, self._menu, FOLDER_PX)
            self._add(source, f"{as_caption(name, self._menu, NAME_PX)}  ·  {folder}")

    def _add(self, source: str, text: str) -> None:
        action = self.addAction(text)
        action.setCheckable(True)
        action.setChecked(source == self._models.source)
        action.triggered.connect(partial(self._choose, source))
        self._menu.insertAction(self._end, action)

    def _choose(self, source: str, _is_checked: bool = False) -> None:
        self._models.choose(source)
        self._refresh()


GONE = "That folder has been moved, or is out of reach."


def add_recent_folders(viewer: ViewerModel, parent: QMenu) -> None:
    menu = parent.addMenu("&Recent folders")
    menu.aboutToShow.connect(partial(_fill, viewer, menu))


def _fill(viewer: ViewerModel, menu: QMenu) -> None:
    menu.clear()
    bookmarks = viewer.recent.bookmarks
    for bookmark in bookmarks:
        caption = as_caption(", ".join(bookmark.folders), menu, FOLDER_PX)
        menu.addAction(caption, partial(_reopen, viewer, bookmark))
    menu.addSeparator()
    menu.addAction("Forget these folders", viewer.recent.clear).setEnabled(bool(bookmarks))


def _reopen(viewer: ViewerModel, bookmark: Bookmark) -> None:
    if not viewer.reopen(bookmark):
        viewer.failed.emit(GONE)
