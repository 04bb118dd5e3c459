"""A long job's progress as a line of text, for a window that may close before the job ends."""

import threading
from collections.abc import Iterable, Iterator
from concurrent.futures import CancelledError

from PySide6.QtCore import QObject, Signal

from maculamap.progress import Thing


class Progress(QObject):
    advanced = Signal(str)

    def __init__(self, parent: QObject) -> None:
        super().__init__(parent)
        self._cancelled = threading.Event()

    def track(self, things: Iterable[Thing], total: int, title: str) -> Iterator[Thing]:
        """A `Track`, for the job's thread. It ends the job once that is cancelled."""
        for number, thing in enumerate(things, start=1):
            if self._cancelled.is_set():
                raise CancelledError
            self.advanced.emit(f"{title}: {number} of {total}")
            yield thing

    def cancel(self) -> None:
        self._cancelled.set()
