"""A show that runs unattended, and hides every other window until its exit word is typed."""

import re
from dataclasses import replace

from PySide6.QtCore import QDeadlineTimer, QEvent, QObject, Qt, QTimer
from PySide6.QtGui import QCloseEvent, QKeyEvent
from PySide6.QtWidgets import QApplication, QWidget
from shiboken6 import isValid

from maculamap.errors import MaculaMapError
from maculamap_app.presentation.playlists import SAMPLE_SHOW, Playlist
from maculamap_app.presentation.subjects import Setting
from maculamap_app.presentation.window import PresentationWindow

EXIT_WORD = re.compile("[A-Za-z0-9]{4,40}")
NO_EXIT_WORD = "The exit word must have 4 to 40 letters from A to Z or digits."
WATCH_MS = 500
REMINDER_MS = 8000
OFF_SCREEN = Qt.WidgetAttribute.WA_DontShowOnScreen
NO_NATIVE_DIALOGS = Qt.ApplicationAttribute.AA_DontUseNativeDialogs


def checked_exit_word(word: str) -> str:
    """The word in lower case. Raises MaculaMapError if it could be hit by chance, or not typed."""
    if not EXIT_WORD.fullmatch(word):
        raise MaculaMapError(NO_EXIT_WORD)
    return word.lower()


class BoothWindow(PresentationWindow):
    """It has no parent, so that no shortcut of the viewer reaches through it."""

    def __init__(
        self, playlist: Playlist, setting: Setting, exit_word: str, *, reminds: bool = False
    ) -> None:
        """With `reminds`, the first seconds show the word, for someone who did not choose it."""
        self._exit_word, self._typed = checked_exit_word(exit_word), ""
        super().__init__(replace(playlist, loop=True), setting)
        self.setWindowFlag(Qt.WindowType.WindowStaysOnTopHint)
        # On X11 it then belongs to no desktop, and stays when a window manager changes desktops.
        self.setWindowFlag(Qt.WindowType.X11BypassWindowManagerHint, _is_on_x11())
        self._reminder = QDeadlineTimer(REMINDER_MS * reminds)
        self._curtain = _Curtain(self)
        self._watch = QTimer(self, interval=WATCH_MS)
        self._watch.timeout.connect(self._stay_in_front)
        self.player.exhausted.connect(self._play_the_samples)

    @property
    def hint(self) -> str:
        if not self._reminder.hasExpired():
            return f"To end the show, type: {self._exit_word}"
        moment = self.player.moment
        return "Drag to turn it" if moment and moment.step.last_pose.tilt else ""

    def present(self, near: QWidget | None = None) -> None:
        super().present(near)
        self._curtain.draw()
        self._stay_in_front()
        self._watch.start()

    def keyPressEvent(self, event: QKeyEvent) -> None:
        self._typed = (self._typed + event.text().lower())[-len(self._exit_word) :]
        if self._typed == self._exit_word:
            self.close()

    def closeEvent(self, event: QCloseEvent) -> None:
        if self._typed != self._exit_word:
            event.ignore()
            return
        self.releaseKeyboard()
        self.releaseMouse()
        self._curtain.lift()
        super().closeEvent(event)

    def _stay_in_front(self) -> None:
        if self.isMinimized() or not (self.isVisible() and self.isFullScreen()):
            self.showFullScreen()
        if not self.isActiveWindow():
            self.raise_()
            self.activateWindow()
        self.grabKeyboard()
        self.grabMouse()  # Or Alt with the wheel or a drag would go to the window manager.

    def _play_the_samples(self) -> None:
        """For when every photo has gone, as with a drive that was pulled out."""
        if self.player.playlist.slides != SAMPLE_SHOW.slides:
            self.player.start(SAMPLE_SHOW, self.player.setting)


class _Curtain(QObject):
    """Hides every other window of the program, and holds back those that open later."""

    def __init__(self, booth: QWidget) -> None:
        super().__init__(booth)
        self._booth = booth
        self._held: dict[QWidget, Qt.WindowModality] = {}
        self._had_native_dialogs = not QApplication.testAttribute(NO_NATIVE_DIALOGS)
        self._soon = QTimer(self, singleShot=True)
        self._soon.timeout.connect(self._hide_others)

    def draw(self) -> None:
        QApplication.setAttribute(NO_NATIVE_DIALOGS)  # The system would show those itself.
        self._hide_others()
        _application().installEventFilter(self)

    def lift(self) -> None:
        _application().removeEventFilter(self)
        QApplication.setAttribute(NO_NATIVE_DIALOGS, not self._had_native_dialogs)
        self._hide_others()
        for window in sorted(filter(isValid, self._held), key=lambda one: bool(one.parent())):
            window.setAttribute(OFF_SCREEN, False)
            window.setWindowModality(self._held[window])
            window.show()

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        is_shown = event.type() == QEvent.Type.Show and watched is not self._booth
        if is_shown and isinstance(watched, QWidget) and watched.isWindow():
            # Qt is about to put it on the screen, and is past the point where it can be hidden.
            self._held.setdefault(watched, watched.windowModality())
            # First, or it would block the exit word. A message box's own method would show it.
            QWidget.setWindowModality(watched, Qt.WindowModality.NonModal)
            watched.setAttribute(OFF_SCREEN)
            self._soon.start(0)
        return False

    def _hide_others(self) -> None:
        for window in QApplication.topLevelWidgets():
            if window.isVisible() and window is not self._booth:
                if window.windowType() not in (Qt.WindowType.Popup, Qt.WindowType.ToolTip):
                    self._held.setdefault(window, window.windowModality())
                window.hide()


def _is_on_x11() -> bool:
    return QApplication.platformName() == "xcb"


def _application() -> QObject:
    application = QApplication.instance()
    assert application
    return application
