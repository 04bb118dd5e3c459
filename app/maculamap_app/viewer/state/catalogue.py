"""The photos that are open, kept in step with the disk and the store from a background thread."""

import time
from collections.abc import Sequence
from concurrent.futures import Future
from contextlib import suppress
from functools import partial
from pathlib import Path

from PySide6.QtCore import QObject, QTimer, Signal

from maculamap.clinic.catalogue import Entry, Relabelling, identify
from maculamap.clinic.keys import Stamp
from maculamap.clinic.records import Index
from maculamap.clinic.store import Store
from maculamap.clinic.watching import FolderWatch
from maculamap.errors import StoreError
from maculamap.photos.patterns import NamePattern
from maculamap_app.ui.state import State
from maculamap_app.ui.worker import Worker

POLL_MS = 1500
BATCH_SECONDS = 0.4

Survey = tuple[dict[Path, Stamp], Relabelling]


class Catalogue(QObject):
    """The open files. They are listed by name at once; their headers arrive in batches."""

    changed = Signal()

    def __init__(self, store: Store, pattern: State[NamePattern], parent: QObject) -> None:
        super().__init__(parent)
        self.entries: dict[Path, Entry] = {}
        self.is_listed = False
        self.is_out_of_reach = False
        self._store, self._pattern = store, pattern
        self._watch = FolderWatch([])
        self._relabelling = Relabelling(Index())
        self._indexed: tuple[object, Relabelling] = None, self._relabelling
        self._unread: dict[Path, None] = {}
        self._missed: dict[Path, None] = {}
        """The files that were away when their turn came."""
        self._is_busy = False
        self._worker = Worker(self)
        self._timer = QTimer(self, interval=POLL_MS)
        self._timer.timeout.connect(self.poll)
        pattern.changed.connect(self._read_again)

    def open(self, inputs: Sequence[Path]) -> None:
        self.entries, self._unread, self._missed = {}, {}, {}
        self.is_listed = self.is_out_of_reach = False
        self._watch = FolderWatch(inputs)
        self.changed.emit()
        self._is_busy = False
        self.poll()
        self._timer.start()

    def poll(self) -> None:
        """Look at the folders and the store now."""
        if not self._is_busy:
            self._is_busy = True
            self._worker.run(partial(self._survey, self._watch), partial(self._listed, self._watch))

    def _survey(self, watch: FolderWatch) -> Survey:
        """On the worker's thread. While the store cannot be read, its last state stands."""
        if (revision := self._store.revision) != self._indexed[0]:
            with suppress(StoreError):
                self._indexed = revision, Relabelling(self._store.index())
        return watch.poll(), self._indexed[1]

    def _read_again(self) -> None:
        self._unread |= dict.fromkeys(self.entries)
        if not self._is_busy:
            self._read_batch()

    def _listed(self, watch: FolderWatch, future: Future[Survey]) -> None:
        if watch is not self._watch:
            return
        (stamps, relabelling), before = future.result(), self.entries
        affected = relabelling.affected(self._relabelling, before.values())
        self._relabelling = relabelling
        fresh = [p for p, stamp in stamps.items() if p not in before or before[p].stamp != stamp]
        self._unread |= dict.fromkeys([*(entry.path for entry in affected), *fresh])
        if not watch.is_out_of_reach:
            self._unread, self._missed = self._unread | self._missed, {}
        is_as_it_was = self.is_listed and watch.is_out_of_reach == self.is_out_of_reach
        if fresh or len(stamps) != len(before) or not is_as_it_was:
            self.entries = {path: before[path] for path in stamps if path in before}
            self.entries |= {path: Entry(path, stamps[path]) for path in fresh}
            self.is_listed, self.is_out_of_reach = True, watch.is_out_of_reach
            self.changed.emit()
        self._read_batch()

    def _read_batch(self) -> None:
        waiting = [self.entries[path] for path in self._unread if path in self.entries]
        self._unread, self._is_busy = {}, bool(waiting)
        if waiting:
            job = partial(_identify_some, waiting, self._pattern.value, self._relabelling)
            self._worker.run(job, partial(self._read, self._watch, waiting))

    def _read(
        self, watch: FolderWatch, waiting: list[Entry], future: Future[dict[Path, Entry | None]]
    ) -> None:
        if watch is not self._watch:
            return
        read = future.result()
        self._unread |= dict.fromkeys(entry.path for entry in waiting[len(read) :])
        self._missed |= dict.fromkeys(path for path, entry in read.items() if entry is None)
        if news := {path: one for path, one in read.items() if one and one != self.entries[path]}:
            self.entries |= news
            self.changed.emit()
        self._read_batch()


def _identify_some(
    entries: Sequence[Entry], pattern: NamePattern, relabelling: Relabelling
) -> dict[Path, Entry | None]:
    """As many entries as a batch's time allows, identified."""
    deadline = time.monotonic() + BATCH_SECONDS
    read: dict[Path, Entry | None] = {}
    for entry in entries:
        read[entry.path] = identify(entry, pattern, relabelling)
        if time.monotonic() > deadline:
            break
    return read
