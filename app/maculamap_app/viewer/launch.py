"""Start the viewer."""

import os
import signal
import sys
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from PySide6.QtCore import QByteArray, QSettings, QTimer, QtMsgType, qInstallMessageHandler
from PySide6.QtWidgets import QApplication, QWidget

from maculamap.bundles.runners import Device
from maculamap.clinic.store import Store, data_folder
from maculamap.estimate.model import Model
from maculamap_app.faults import explain
from maculamap_app.qt_loading import import_pyqtgraph
from maculamap_app.startup import loading
from maculamap_app.viewer.display import WITHOUT_A_WINDOW
from maculamap_app.viewer.fault_dialog import showing_faults
from maculamap_app.viewer.gl_probe import request_desktop_opengl
from maculamap_app.viewer.state.models import last_chosen_model
from maculamap_app.viewer.state.shared import Shared
from maculamap_app.viewer.theme import apply_theme
from maculamap_app.viewer.widgets import tell

if TYPE_CHECKING:
    from maculamap_app.viewer.window import Window

FIRST_SIZE = 1440, 860
FIRST_PAINT_MS, LONGEST_WAIT_MS = 30, 500


def start_application() -> QApplication:
    request_desktop_opengl()
    qInstallMessageHandler(_exit_instead_of_aborting)
    application = QApplication(["maculamap"])
    qInstallMessageHandler(None)
    apply_theme(application)
    return application


def open_window(
    paths: Sequence[Path], model: Model | None, folder: Path, device: str = Device.AUTO
) -> "Window":
    """`folder` holds the user's reviews and settings. With no model, it is the one last chosen."""
    folder.mkdir(mode=0o700, parents=True, exist_ok=True)
    settings = QSettings(str(folder / "settings.ini"), QSettings.Format.IniFormat)
    model, problem = (model, "") if model else last_chosen_model(settings, device)
    shared = Shared(model, device, Store(folder), settings)
    session = shared.new_session(shared)
    if paths and paths[0].is_file():
        session.prefetch(paths[0].absolute())
    with loading():
        import_pyqtgraph()
        from maculamap_app.viewer.window import Window

        window = Window(shared, session)
    geometry = settings.value("geometry")
    if not (isinstance(geometry, QByteArray) and window.restoreGeometry(geometry)):
        room = QApplication.primaryScreen().availableSize()
        window.resize(min(FIRST_SIZE[0], room.width()), min(FIRST_SIZE[1], room.height()))
    if paths:
        try:
            window.open(paths)
        except Exception as error:  # A photo may be ready before the event loop can catch a fault.
            problem = explain(error)
    else:
        window.reopen_last_folder()
    window.show()
    _start_3d_after_2d(window)
    if problem:
        tell(window, problem)
    return window


def run_viewer(paths: Sequence[Path], model: Model | None, device: str) -> None:
    application = start_application()
    run_until_closed(application, open_window(paths, model, data_folder(), device))


def run_until_closed(application: QApplication, window: QWidget) -> None:
    signal.signal(signal.SIGINT, signal.SIG_DFL)
    with showing_faults(window):
        application.exec()


def _start_3d_after_2d(window: "Window") -> None:
    """Loading VTK holds Python's lock for long spells, which the first photo would wait through."""
    timer = QTimer(window, singleShot=True)
    timer.timeout.connect(window.shared.graphics.start)
    timer.start(LONGEST_WAIT_MS)

    def hurry() -> None:
        if window.session.examination and timer.remainingTime() > FIRST_PAINT_MS:
            timer.start(FIRST_PAINT_MS)

    window.session.changed.connect(hurry)
    hurry()


def _exit_instead_of_aborting(kind: QtMsgType, _context: object, _message: str) -> None:
    if kind == QtMsgType.QtFatalMsg:
        problem = "The viewer cannot reach a display (maculamap doctor says why)"
        print(f"Error: {problem}; {WITHOUT_A_WINDOW}", file=sys.stderr)
        os._exit(1)
