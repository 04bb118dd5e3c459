"""Fetch photos in the background, into the list or into a patient's history."""

from concurrent.futures import CancelledError, Future
from datetime import date
from enum import Enum, auto
from functools import partial

from PySide6.QtCore import Signal

from maculamap.archive.fetching import Fetch, Fetched
from maculamap.archive.queries import Query
from maculamap.archive.settings import Archive
from maculamap_app.runtime.faults import explain
from maculamap_app.ui.worker import Worker
from maculamap_app.viewer.window import Window


class Purpose(Enum):
    LIST = auto()
    HISTORY = auto()
    KEEPING_UP = auto()
    """Nobody asked just now, so a fault opens no dialog."""


class Fetcher(Worker):
    """Only `Fetch.run` is on the worker's thread, one at a time, since a C-MOVE needs our port.

    The latest request goes first. It stops the fetch under way, which is then resumed.
    """

    _counted = Signal(int)

    def __init__(self, window: Window) -> None:
        super().__init__(window)
        self._window, self._viewer, self._footer = window, window.viewer, window.footer
        self.jobs: list[tuple[Fetch, Purpose]] = []
        """The fetch under way, and then those that wait."""
        self._today: Fetch | None = None
        """It is kept, since it knows which studies are complete."""
        self._is_behind = False
        self._counted.connect(lambda count: self._footer.show_progress(f"Photos fetched: {count}"))

    def fetch_list(self, archive: Archive, query: Query) -> None:
        """Open the query's folder as the list, which then shows the photos as they arrive."""
        fetch = _fetch_of(archive, query)
        fetch.folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        if not self._is_listed(fetch):
            self._viewer.open([fetch.folder])
        self._add(fetch, Purpose.LIST)

    def fetch_earlier(self, archive: Archive, patient_id: str) -> None:
        self._add(_fetch_of(archive, Query(patient_id=patient_id)), Purpose.HISTORY)

    def keep_up(self, archive: Archive) -> None:
        """Fetch what is new, if the list is today's."""
        fetch = _fetch_of(archive, Query(date.today()))
        if archive.keeps_up_to_date and not self.jobs and self._is_listed(fetch):
            if not self._today or (self._today.archive, self._today.query) != (
                archive,
                fetch.query,
            ):
                self._today = fetch
            self._add(self._today, Purpose.KEEPING_UP)

    def close(self, *, finish: bool = False) -> None:
        for fetch, _ in self.jobs:
            fetch.stop.set()
        super().close(finish=finish)

    def _is_listed(self, fetch: Fetch) -> bool:
        return self._viewer.worklist.inputs == [fetch.folder.absolute()]

    def _add(self, fetch: Fetch, purpose: Purpose) -> None:
        self.jobs.insert(1, (fetch, purpose))
        if len(self.jobs) == 1:
            self._start()
        else:
            self.jobs[0][0].stop.set()

    def _start(self) -> None:
        fetch, purpose = self.jobs[0]
        if purpose is not Purpose.KEEPING_UP:
            self._footer.show_progress("Asking the archive…")
        fetch.stop.clear()
        self.run(partial(fetch.run, self._counted.emit), self._ended)

    def _ended(self, future: Future[Fetched]) -> None:
        fetch, purpose = job = self.jobs.pop(0)
        error = future.exception()
        if not isinstance(error, CancelledError):
            self._tell(
                fetch, purpose, Fetched(warning=explain(error)) if error else future.result()
            )
        elif purpose is Purpose.HISTORY or self._is_listed(fetch):
            self.jobs.append(job)
        if self.jobs:
            self._start()

    def _tell(self, fetch: Fetch, purpose: Purpose, fetched: Fetched) -> None:
        sentence = fetched.sentence
        if purpose is Purpose.HISTORY and fetch.folder.is_dir():
            self._viewer.add_to_history(fetch.folder)
            sentence += " See Visit > History, or Compare." * bool(fetched.new or fetched.held)
        if purpose is not Purpose.KEEPING_UP and fetched.warning:
            self._footer.show_briefly("")
            self._viewer.failed.emit(sentence)
        elif fetched.warning:
            self._footer.show_progress(f"The list is not up to date. {sentence}")
        elif purpose is not Purpose.KEEPING_UP or fetched.new or self._is_behind:
            self._footer.show_briefly(sentence)
        self._is_behind = bool(fetched.warning)


def _fetch_of(archive: Archive, query: Query) -> Fetch:
    return Fetch(archive, query, archive.photos_folder / query.folder_name, archive.photos_folder)
