"""Open photos in the background, and the next ones before they are asked for."""

from collections.abc import Sequence
from concurrent.futures import Future
from functools import partial
from pathlib import Path

from PySide6.QtCore import QObject

from maculamap.bundles.runners import work_alone
from maculamap.clinic.examination import Examination, examine_stored
from maculamap.clinic.keys import Stamp, stamp_of
from maculamap.clinic.store import Store
from maculamap.estimate.model import Model
from maculamap.photos.patterns import NamePattern
from maculamap_app.ui.models import Models
from maculamap_app.ui.state import State
from maculamap_app.ui.worker import Worker


class Loader(QObject):
    def __init__(
        self, models: Models, store: Store, pattern: State[NamePattern], parent: QObject
    ) -> None:
        super().__init__(parent)
        self.models = models
        self.store = store
        self._pattern = pattern
        self.worker = Worker(self)
        self.worker.submit(work_alone)  # The other core is the window's.
        self._futures: dict[tuple[Path, Stamp, str, Model], Future[Examination]] = {}

    def request(self, path: Path, next_up: Sequence[Path] = ()) -> Future[Examination]:
        """Start on a photo and the next ones. Work on others is dropped, so memory stays flat."""
        pattern, model = self._pattern.value, self.models.current
        wanted = [(one, stamp_of(one), pattern.text, model) for one in (path, *next_up)]
        for key, future in list(self._futures.items()):
            is_waiting_in_the_way = key != wanted[0] and not future.running() and not future.done()
            if key not in wanted or is_waiting_in_the_way:
                self._futures.pop(key).cancel()
        for key in wanted:
            if key not in self._futures:
                job = partial(examine_stored, key[0], self.store, pattern, model)
                self._futures[key] = self.worker.submit(job)
        return self._futures[wanted[0]]
