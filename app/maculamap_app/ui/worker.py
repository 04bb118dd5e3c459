"""Run slow work off the window's thread, and bring each result back to it."""

import threading
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import CancelledError, Future, ThreadPoolExecutor
from functools import partial
from typing import Any, TypeVar

from PySide6.QtCore import QObject, Qt, QTimer, Signal
from PySide6.QtWidgets import QProgressDialog, QWidget

from maculamap.errors import MaculaMapError, describe
from maculamap.progress import Thing, Track
from maculamap_app.runtime.faults import explain
from maculamap_app.ui.widgets import show_message

Result = TypeVar("Result")


class Worker(QObject):
    """Jobs run on a background thread. Every method and callback runs on the window's thread.

    A callback gets the finished future. It is not called after `abandon` or `close`.
    """

    _finished = Signal(object, object)
    waits_to_close = True
    """Whether `close` waits for the job under way."""

    def __init__(self, parent: QObject, threads: int = 1) -> None:
        super().__init__(parent)
        self._pool = ThreadPoolExecutor(threads)
        self._awaited: list[tuple[Future[Any], Callable[[Future[Any]], object]]] = []
        self.is_open = True
        self._finished.connect(self._deliver, Qt.ConnectionType.QueuedConnection)

    @property
    def is_busy(self) -> bool:
        return self.is_open and bool(self._awaited)

    def submit(self, job: Callable[[], Result]) -> Future[Result]:
        """Start a job. After `close`, its future never finishes."""
        return self._pool.submit(job) if self.is_open else Future()

    def when_done(self, future: Future[Result], then: Callable[[Future[Result]], object]) -> None:
        self._awaited.append((future, then))
        # A callback that held its own future would keep a photo in memory until a collection.
        future.add_done_callback(
            lambda done: self._finished.emit(done, then) if self.is_open else None
        )

    def run(self, job: Callable[[], Result], then: Callable[[Future[Result]], object]) -> None:
        self.when_done(self.submit(job), then)

    def attempt(
        self,
        job: Callable[[], Result],
        done: Callable[[Result], object],
        refused: Callable[[str], object],
    ) -> None:
        """Run a job, and pass on its result, or else the sentence that refuses its input."""

        def ended(future: Future[Result]) -> None:
            if isinstance(error := future.exception(), MaculaMapError | OSError):
                refused(describe(error))
            else:
                done(future.result())

        self.run(job, ended)

    def run_instead(
        self, job: Callable[[], Result], then: Callable[[Future[Result]], object]
    ) -> None:
        """Run a job in place of the earlier ones."""
        self.abandon()
        self.run(job, then)

    def abandon(self) -> None:
        """Cancel the jobs that have not started, and drop the result of any that has."""
        while self._awaited:
            self._awaited.pop()[0].cancel()

    def close(self, *, finish: bool = False) -> None:
        self.is_open = False
        self._pool.shutdown(self.waits_to_close, cancel_futures=not finish)

    def _deliver(self, future: Future[Any], then: Callable[[Future[Any]], object]) -> None:
        if (future, then) in self._awaited:
            self._awaited.remove((future, then))
            if self.is_open and not future.cancelled():
                then(future)


def stop_background_work(owner: QObject, finishing: Worker | None = None) -> None:
    """Stop a closing window's timers and workers. Only `finishing` does its waiting jobs."""
    for timer in owner.findChildren(QTimer):
        timer.stop()
    for worker in owner.findChildren(Worker):
        worker.close(finish=worker is finishing)


class JobProgress(QObject):
    """A long job's progress as text, for a window that may close before the job ends."""

    advanced = Signal(str)
    counted = Signal(int, int)
    """How many things are done, and of how many."""

    def __init__(self, parent: QObject) -> None:
        super().__init__(parent)
        self._cancelled = threading.Event()

    def track(self, things: Iterable[Thing], total: int, title: str) -> Iterator[Thing]:
        """A `Track`, for the job's thread. It ends the job once that is cancelled."""
        for number, thing in enumerate(things, start=1):
            if self._cancelled.is_set():
                raise CancelledError
            self.advanced.emit(f"{title}: {number} of {total}")
            self.counted.emit(number, total)
            yield thing

    @property
    def is_cancelled(self) -> bool:
        return self._cancelled.is_set()

    def cancel(self) -> None:
        self._cancelled.set()


def run_with_progress(
    window: QWidget, title: str, job: Callable[[Track], Result], done: Callable[[Result], object]
) -> None:
    """Run a long job behind a dialog that can cancel it. A failure is shown as a sentence."""
    dialog = QProgressDialog(f"{title}…", "Cancel", 0, 0, window)
    dialog.setWindowTitle(title)
    dialog.setWindowModality(Qt.WindowModality.WindowModal)
    progress, worker = JobProgress(dialog), Worker(dialog)
    progress.advanced.connect(dialog.setLabelText)
    dialog.canceled.connect(progress.cancel)

    def ended(future: Future[Result]) -> None:
        error, is_cancelled = future.exception(), dialog.wasCanceled()
        worker.close()
        dialog.close()
        dialog.deleteLater()
        if error is None and not is_cancelled:
            done(future.result())
        elif error and not isinstance(error, CancelledError):
            show_message(window, explain(error))

    worker.run(partial(job, progress.track), ended)
    dialog.show()
