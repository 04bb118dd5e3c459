"""Start Qt for any of the program's windows, and run it until they close."""

import os
import signal
import sys

from PySide6 import QtCore, QtGui, QtWidgets
from PySide6.QtCore import QtMsgType, qInstallMessageHandler
from PySide6.QtWidgets import QApplication, QWidget

from maculamap_app.runtime.display import WITHOUT_A_WINDOW
from maculamap_app.runtime.gl_probe import request_desktop_opengl
from maculamap_app.runtime.qt_loading import build_all_classes
from maculamap_app.ui.fault_dialog import showing_faults
from maculamap_app.ui.theme import apply_theme

UNREACHABLE = f"The viewer cannot reach a display (maculamap doctor says why); {WITHOUT_A_WINDOW}"


def start_application() -> QApplication:
    build_all_classes(QtCore, QtGui, QtWidgets)
    request_desktop_opengl()
    qInstallMessageHandler(_exit_instead_of_aborting)
    application = QApplication(["maculamap"])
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
