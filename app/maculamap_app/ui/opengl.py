"""Try OpenGL and load VTK in the background, while every view already works without them."""

import importlib
import subprocess
from concurrent.futures import Future

from PySide6.QtCore import QObject, Signal

from maculamap_app.runtime import gl_probe
from maculamap_app.runtime.startup import loading
from maculamap_app.ui.worker import Worker


class OpenGLSupport(QObject):
    """A worker runs the probe and imports VTK. `decided` is emitted on the window's thread."""

    decided = Signal()

    def __init__(self, parent: QObject) -> None:
        super().__init__(parent)
        self.is_available = False
        self._worker = Worker(self)

    def start(self) -> None:
        self._worker.run(_prepare, self._finish)

    def _finish(self, future: Future[bool]) -> None:
        self.is_available = future.result()
        self.decided.emit()


def _prepare() -> bool:
    command = gl_probe.probe_command()
    with subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL) as probe:
        try:
            with loading():
                importlib.import_module("maculamap_app.ui.views.surface_renderer")
            return probe.wait(gl_probe.PROBE_TIMEOUT_S) == 0
        except (ImportError, subprocess.TimeoutExpired):
            probe.kill()
            return False
