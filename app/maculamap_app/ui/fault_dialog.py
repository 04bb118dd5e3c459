"""Show an error that no one caught in a plain dialog, whichever thread it came from."""

from contextlib import AbstractContextManager

from PySide6.QtCore import QObject, Qt, Signal
from PySide6.QtWidgets import QApplication, QMessageBox, QWidget

from maculamap_app.runtime.faults import reporting_faults
from maculamap_app.ui.widgets import message_box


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
