"""The full-screen window of a show, and the booth, which runs it unattended."""

import re
from dataclasses import replace

from PySide6.QtCore import (
    QDeadlineTimer,
    QElapsedTimer,
    QEvent,
    QObject,
    QPointF,
    Qt,
    QTimer,
    Signal,
)
from PySide6.QtGui import (
    QCloseEvent,
    QColor,
    QGuiApplication,
    QKeyEvent,
    QMouseEvent,
    QPainter,
    QPaintEvent,
)
from PySide6.QtWidgets import QApplication, QWidget
from shiboken6 import isValid

from maculamap.errors import MaculaMapError
from maculamap_app.drawing.canvas import Canvas, canvas_on, tinted
from maculamap_app.presentation.figures import HEIGHT, PALETTE, WIDTH
from maculamap_app.presentation.frames import draw_frame, draw_notice
from maculamap_app.presentation.player import Player
from maculamap_app.presentation.playlists import SAMPLE_SHOW, Playlist
from maculamap_app.presentation.subjects import Setting
from maculamap_app.runtime.faults import explain
from maculamap_app.ui.worker import stop_background_work

Key = Qt.Key
FORWARD = (Key.Key_Right, Key.Key_Down, Key.Key_PageDown, Key.Key_Space, Key.Key_Return)
BACK = (Key.Key_Left, Key.Key_Up, Key.Key_PageUp, Key.Key_Backspace)
BLANK = (Key.Key_B, Key.Key_Period)
FRAME_MS = 25
LONGEST_FRAME_S = 0.2
"""After a stall, such as a computer's sleep, the show goes on from where it was."""
POINTER_MS = 2000
"""The pointer hides once it has rested this long."""
DEGREES_ACROSS_SCREEN = 480
NOTHING_TO_SHOW = "There is no estimate to show."
BEFORE_LEAVING = "Press Esc again to return to the viewer."
EXIT_WORD = re.compile("[A-Za-z0-9]{4,40}")
NO_EXIT_WORD = "The exit word must have 4 to 40 letters from A to Z or digits."
WATCH_MS = 500
REMINDER_MS = 8000
OFF_SCREEN = Qt.WidgetAttribute.WA_DontShowOnScreen
NO_NATIVE_DIALOGS = Qt.ApplicationAttribute.AA_DontUseNativeDialogs


class PresentationWindow(QWidget):
    closed = Signal()

    def __init__(self, playlist: Playlist, setting: Setting, parent: QWidget | None = None) -> None:
        super().__init__(parent, Qt.WindowType.Window)
        self.setWindowTitle("MaculaMap presentation")
        self.setAttribute(Qt.WidgetAttribute.WA_OpaquePaintEvent)
        self.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        self.setFocusPolicy(Qt.FocusPolicy.StrongFocus)
        self.player = Player(playlist, setting, self)
        self.is_blank = self.is_leaving = False
        self._painted: object = None
        self._held_at: QPointF | None = None
        self._since_frame = QElapsedTimer()
        self._frames = QTimer(self, interval=FRAME_MS, timerType=Qt.TimerType.PreciseTimer)
        self._frames.timeout.connect(self._next_frame)
        self._pointer = QTimer(self, interval=POINTER_MS, singleShot=True)
        self._pointer.timeout.connect(lambda: self.setCursor(Qt.CursorShape.BlankCursor))
        self.setCursor(Qt.CursorShape.BlankCursor)
        self.setMouseTracking(True)

    @property
    def hint(self) -> str:
        """A few words for a visitor, under a surface."""
        return ""

    def present(self, near: QWidget | None = None) -> None:
        """Fill the playlist's screen, or else the one that `near` is on."""
        screens, middle = QGuiApplication.screens(), (near or self).geometry().center()
        own = next((one for one in screens if one.geometry().contains(middle)), screens[0])
        screen = next((one for one in screens if one.name() == self.player.playlist.screen), own)
        self.setScreen(screen)
        self.setGeometry(screen.geometry())
        self.showFullScreen()
        self.activateWindow()
        self.setFocus()
        self._since_frame.start()
        self._frames.start()

    def paintEvent(self, event: QPaintEvent) -> None:
        with QPainter(self) as painter:
            painter.fillRect(self.rect(), QColor(PALETTE.ground))
        if self.is_blank:
            return
        with canvas_on(self, WIDTH, HEIGHT, PALETTE) as canvas:
            try:
                self._draw(canvas)
            except Exception as error:  # A dialog would come before the audience, at every frame.
                explain(error)
                self.player.drop_slide()

    def keyPressEvent(self, event: QKeyEvent) -> None:
        key, player = event.key(), self.player
        # The viewer may be listing patients, so one stray key must not bring it before a hall.
        may_leave = self.is_leaving or not self.parent()
        if key == Key.Key_Escape and may_leave and not event.isAutoRepeat():
            self.close()
            return
        was_paused = self.is_blank or self.is_leaving
        self.is_blank, self.is_leaving = key in BLANK and not self.is_blank, key == Key.Key_Escape
        if key in FORWARD + BACK and not was_paused:
            player.is_automatic = False
            player.advance(1 if key in FORWARD else -1)
        elif key in (Key.Key_N, Key.Key_P):
            player.skip(1 if key == Key.Key_N else -1)
        elif key == Key.Key_A:
            player.is_automatic = not player.is_automatic
        elif key == Key.Key_T:
            player.sways = not player.sways
        self.update()

    def mousePressEvent(self, event: QMouseEvent) -> None:
        """Qt makes mouse events of touches, too."""
        self._held_at = event.position()

    def mouseReleaseEvent(self, event: QMouseEvent) -> None:
        self._held_at = None

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        self.setCursor(Qt.CursorShape.OpenHandCursor)
        self._pointer.start()
        if self._held_at is not None and event.buttons():
            moved = (event.position() - self._held_at) * DEGREES_ACROSS_SCREEN / self.width()
            self._held_at = event.position()
            self.player.turn(-moved.x(), moved.y())

    def closeEvent(self, event: QCloseEvent) -> None:
        stop_background_work(self)
        self.closed.emit()

    def _next_frame(self) -> None:
        player, seconds = self.player, min(self._since_frame.restart() / 1000, LONGEST_FRAME_S)
        if not (self.is_blank or self.is_leaving):
            player.run(seconds)
        if (shown := (player.moment, player.veil, player.is_loading, self.hint)) != self._painted:
            self._painted = shown
            self.update()

    def _draw(self, canvas: Canvas) -> None:
        player, title = self.player, self.player.playlist.title
        if self.is_leaving:
            draw_notice(canvas, title, BEFORE_LEAVING)
        elif moment := player.moment:
            draw_frame(canvas, moment, title, self.hint)
            if player.veil:
                canvas.painter.fillRect(0, 0, WIDTH, HEIGHT, tinted(PALETTE.ground, player.veil))
        else:
            draw_notice(canvas, title, "" if player.is_loading else NOTHING_TO_SHOW)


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
        is_on_x11 = QApplication.platformName() == "xcb"
        self.setWindowFlag(Qt.WindowType.X11BypassWindowManagerHint, is_on_x11)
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


def _application() -> QObject:
    application = QApplication.instance()
    assert application
    return application
