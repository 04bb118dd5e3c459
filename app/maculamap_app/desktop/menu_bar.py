"""Turn the lists of action IDs into a window's menus, buttons and shortcuts."""

from functools import partial

from PySide6.QtCore import QObject
from PySide6.QtGui import QAction, QKeySequence
from PySide6.QtWidgets import QBoxLayout, QMenu, QToolButton

from maculamap_app.desktop import menus
from maculamap_app.desktop.actions import ACTIONS
from maculamap_app.ui.widgets import as_caption, button
from maculamap_app.viewer.actions.action import Action, AnyAction
from maculamap_app.viewer.state.screen import Page
from maculamap_app.viewer.two_photos import TwoPhotoPage, VisitPage
from maculamap_app.viewer.window import Window

CAPTION_PX = 170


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
        window.page_built.connect(self._add_page_buttons)
        window.viewer.changed.connect(self._refresh)

    def _entry(self, action: AnyAction) -> QAction:
        entry = QAction(action.title, self, checkable=action.is_checked is not None)
        entry.setObjectName(action.id)
        entry.setShortcuts([QKeySequence(key) for key in menus.KEYS.get(action.id, [])])
        entry.setAutoRepeat(action.id not in menus.UNREPEATED)
        entry.triggered.connect(lambda: self._trigger(action))
        return entry

    def _trigger(self, action: AnyAction) -> None:
        viewer = self._window.viewer
        if action.needs_one_eye and viewer.screen.page is Page.BOTH_EYES:
            viewer.on_screen.enlarge()
        try:
            action.run(viewer) if isinstance(action, Action) else action.run(self._window)
        finally:
            self._refresh()

    def _fill(self, widget: QMenu, groups: menus.Groups) -> None:
        for group in groups:
            if widget.actions():
                widget.addSeparator()
            for item in group:
                if item in menus.SUBMENUS:
                    title, inner = menus.SUBMENUS[item]
                    self._fill(widget.addMenu(title), inner)
                elif item in menus.CHANGING:
                    title, fill = menus.CHANGING[item]
                    menu = widget.addMenu(title)
                    menu.aboutToShow.connect(partial(fill, menu, self._window.viewer))
                else:
                    widget.addAction(self._entries[item])

    def _add_page_buttons(self, page: TwoPhotoPage) -> None:
        is_visit = isinstance(page, VisitPage)
        self._add_buttons(
            page.top_bar, menus.VISIT_BUTTONS if is_visit else menus.COMPARISON_BUTTONS
        )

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
