"""Start Qt for any of the program's windows, run it, and show uncaught errors in a dialog."""

import os
import signal
import sys
from contextlib import AbstractContextManager
from pathlib import Path

from PySide6 import QtCore, QtGui, QtWidgets
from PySide6.QtCore import QEvent, QObject, Qt, QTimer, QtMsgType, Signal, qInstallMessageHandler
from PySide6.QtGui import QFileOpenEvent
from PySide6.QtWidgets import QApplication, QMessageBox, QWidget

from maculamap_app.runtime.faults import reporting_faults
from maculamap_app.runtime.gl_probe import request_desktop_opengl
from maculamap_app.runtime.startup import WITHOUT_A_WINDOW, build_all_classes
from maculamap_app.ui.theme import apply_theme
from maculamap_app.ui.widgets import message_box

UNREACHABLE = f"The viewer cannot reach a display (maculamap doctor says why); {WITHOUT_A_WINDOW}"


class Application(QApplication):
    """macOS sends what is opened from Finder or the Dock as events, one for each file."""

    files_opened = Signal(list)

    def __init__(self) -> None:
        super().__init__(["maculamap"])
        self._files: list[Path] = []

    def event(self, event: QEvent) -> bool:
        if isinstance(event, QFileOpenEvent) and event.file():
            self._files.append(Path(event.file()))
            QTimer.singleShot(0, self._pass_files_on)
            return True
        return super().event(event)

    def _pass_files_on(self) -> None:
        files, self._files = self._files, []
        if files:
            self.files_opened.emit(files)


def start_application() -> Application:
    build_all_classes(QtCore, QtGui, QtWidgets)
    request_desktop_opengl()
    qInstallMessageHandler(_exit_instead_of_aborting)
    application = Application()
    qInstallMessageHandler(None)
    apply_theme(application)
    return application


def run_until_closed(application: QApplication, window: QWidget) -> None:
    signal.signal(signal.SIGINT, signal.SIG_DFL)
    with showing_faults(window):
        application.exec()


def _exit_instead_of_aborting(kind: QtMsgType, _context: object, _message: str) -> None:
    if kind == QtMsgType.QtFatalMsg:
        print(f"Error: {UNREACHABLE}", file=sys.stderr)
        os._exit(1)


class _FaultReporter(QObject):
    arrived = Signal(str)

    def __init__(self, window: QWidget) -> None:
        super().__init__(window)
        self._window = window
        # Queued, since a dialog can open neither on another thread nor in the middle of a paint.
        self.arrived.connect(self._show, Qt.ConnectionType.QueuedConnection)

    def _show(self, sentence: str) -> None:
        """Show the sentence once, however often it comes, over whichever window is in use."""
        boxes = [one for one in QApplication.topLevelWidgets() if isinstance(one, QMessageBox)]
        if not any(box.isVisible() and box.text() == sentence for box in boxes):
            box = message_box(QApplication.activeWindow() or self._window, sentence)
            box.setTextInteractionFlags(Qt.TextInteractionFlag.TextSelectableByMouse)
            box.open()


def showing_faults(window: QWidget) -> AbstractContextManager[None]:
    return reporting_faults(_FaultReporter(window).arrived.emit)
