"""Keep a held key, and words typed outside a note, from acting as shortcuts."""

import time

from PySide6.QtCore import QEvent, QObject, Qt
from PySide6.QtGui import QAction, QKeyEvent, QKeySequence
from PySide6.QtWidgets import QAbstractSpinBox, QLineEdit, QPlainTextEdit, QWidget

from maculamap_app.viewer.state.viewer_model import ViewerModel

WORD_GAP_S, PAUSE_S = 0.8, 2.0
"""The gap that ends a word; and the longer one that ends what was recognised as typing."""
REPEAT_MS = 20
"""X11 repeats a key as a release and a press this close, and does not always flag that."""
DECIDING, MOVING = "01234", "npil"
"""A decision may follow at once on a key that moves to a visit or a photo."""
TYPING = "Keys ignored: that looked like typing. Press Enter to write a note."
NOT_TEXT = (
    Qt.KeyboardModifier.ControlModifier
    | Qt.KeyboardModifier.AltModifier
    | Qt.KeyboardModifier.MetaModifier
)


class TypingGuard(QObject):
    """It sees each key before the shortcuts do.

    A digit in a word decides nothing. A word with a key that is no shortcut is surely typing, so
    whatever its earlier keys changed is undone, and its later keys do nothing.
    """

    def __init__(self, viewer: ViewerModel, window: QWidget) -> None:
        super().__init__(window)
        self._viewer, self._window = viewer, window
        self._word, self._last_key_at, self._steps_before = "", 0.0, 0
        self._is_typing = False
        self._released = 0, 0
        window.installEventFilter(self)
        # A view may keep a release to itself, but every key passes the native window.
        window.winId()
        window.windowHandle().installEventFilter(self)

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        if not isinstance(event, QKeyEvent):
            return False
        if event.type() == QEvent.Type.KeyRelease:
            self._released = event.key(), event.timestamp()
        is_offered = watched is self._window and event.type() == QEvent.Type.ShortcutOverride
        if is_offered and self._refuses(event):
            event.accept()
            return True
        return False

    def _refuses(self, event: QKeyEvent) -> bool:
        letter, (released, released_ms) = event.text(), self._released
        is_writing = isinstance(
            self._window.focusWidget(), QLineEdit | QPlainTextEdit | QAbstractSpinBox
        )
        if is_writing or event.modifiers() & NOT_TEXT or not letter.isprintable():
            self._last_key_at = 0.0
            return False
        if not letter:
            return False
        if not event.modifiers() & Qt.KeyboardModifier.ShiftModifier:
            letter = letter.lower()  # Caps Lock changes no shortcut.
        is_held = released == event.key() and 0 <= event.timestamp() - released_ms < REPEAT_MS
        if event.isAutoRepeat() or (is_held and released_ms):
            return letter in DECIDING or self._is_typing
        now, past = time.monotonic(), self._viewer.worklist.past
        is_capital = self._word[-1:].isupper()
        if now - self._last_key_at > (PAUSE_S if self._is_typing or is_capital else WORD_GAP_S):
            self._word, self._is_typing, self._steps_before = "", False, len(past)
        is_in_a_word = any(map(str.isalpha, self._word.strip(MOVING)))
        if self._word and not self._is_typing and not self._is_a_shortcut(event):
            self._is_typing = True
            for _ in past[self._steps_before :]:
                self._viewer.undo()
        self._word, self._last_key_at = self._word + letter, now
        is_refused = self._is_typing or (letter in DECIDING and is_in_a_word)
        if is_refused:
            self._viewer.warned.emit(TYPING)
        return is_refused

    def _is_a_shortcut(self, event: QKeyEvent) -> bool:
        """Signs such as + and − are the views' own keys."""
        if not (event.text().isalnum() or event.text() == " ") or event.text() in DECIDING:
            return True
        key = QKeySequence(event.keyCombination())
        return any(key in action.shortcuts() for action in self._window.findChildren(QAction))
