"""Get 3D ready in the background, while the 2D views already work."""

import importlib
import subprocess
from concurrent.futures import Future

from PySide6.QtCore import QObject, Signal

from maculamap_app.runtime import gl_probe
from maculamap_app.runtime.startup import loading
from maculamap_app.ui.worker import Worker

NO_OPENGL = (
    "3D needs OpenGL 3.2, which this display or its driver does not provide. "
    "Everything else works, and reports still show the surface."
)


class OpenGLSupport(QObject):
    decided = Signal()

    def __init__(self, parent: QObject) -> None:
        super().__init__(parent)
        self.is_available = False
        self.message = "Starting 3D…"
        self._worker = Worker(self)

    def start(self) -> None:
        self._worker.run(_prepare, self._finish)

    def _finish(self, future: Future[bool]) -> None:
        self.is_available = future.result()
        self.message = "" if self.is_available else NO_OPENGL
        self.decided.emit()


def _prepare() -> bool:
    command = gl_probe.probe_command()
    with subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL) as probe:
        try:
            with loading():
                importlib.import_module("maculamap_app.ui.views.surface_view")
            return probe.wait(gl_probe.PROBE_TIMEOUT_S) == 0
        except (ImportError, subprocess.TimeoutExpired):
            probe.kill()
            return False
