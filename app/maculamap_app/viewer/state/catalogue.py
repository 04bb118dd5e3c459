"""The photos that are open, kept in step with the disk from a background thread."""

import time
from collections import defaultdict
from collections.abc import Sequence
from concurrent.futures import Future
from contextlib import suppress
from functools import partial
from pathlib import Path

from PySide6.QtCore import QObject, QTimer, Signal

from maculamap.clinic.catalogue import Entry, FolderWatch, Stamp, identify
from maculamap.clinic.review import PhotoKey
from maculamap.clinic.store import Store
from maculamap.errors import StoreError
from maculamap.photos.details import Patient
from maculamap.photos.patterns import NamePattern
from maculamap_app.ui.state import State
from maculamap_app.ui.worker import Worker

POLL_MS = 1500
BATCH_SECONDS = 0.4


class Catalogue(QObject):
    """The open files. They are listed by name at once; their headers arrive in batches."""

    changed = Signal()
    rewritten = Signal(object)

    def __init__(self, store: Store, pattern: State[NamePattern], parent: QObject) -> None:
        super().__init__(parent)
        self.entries: dict[Path, Entry] = {}
        self.is_listed = False
        self._store, self._pattern = store, pattern
        self._watch = FolderWatch([])
        self._unread: dict[Path, None] = {}
        self._is_busy = False
        self._worker = Worker(self)
        self._timer = QTimer(self, interval=POLL_MS)
        self._timer.timeout.connect(self._poll)
        pattern.changed.connect(self.read_again)

    def open(self, inputs: Sequence[Path]) -> None:
        self.entries, self._unread, self.is_listed = {}, {}, False
        self._watch = FolderWatch(inputs)
        self.changed.emit()
        self._is_busy = False
        self._poll()
        self._timer.start()

    def read_again(self, path: Path | None = None) -> None:
        """Find out afresh whose one photo is, or whose all are."""
        self._unread |= dict.fromkeys([path] if path else self.entries)
        if not self._is_busy:
            self._read_batch()

    def _poll(self) -> None:
        if not self._is_busy:
            self._is_busy = True
            self._worker.run(self._watch.poll, partial(self._listed, self._watch))

    def _listed(self, watch: FolderWatch, future: Future[dict[Path, Stamp]]) -> None:
        if watch is not self._watch:
            return
        stamps, before = future.result(), self.entries
        fresh = [p for p, stamp in stamps.items() if p not in before or before[p].stamp != stamp]
        if fresh or len(stamps) != len(before) or not self.is_listed:
            self.entries = {path: before[path] for path in stamps if path in before}
            self.entries |= {path: Entry(path, stamps[path]) for path in fresh}
            self._unread |= dict.fromkeys(fresh)
            self.is_listed = True
            self.changed.emit()
            for path in before.keys() & fresh:
                self.rewritten.emit(path)
        self._read_batch()

    def _read_batch(self) -> None:
        waiting = [self.entries[path] for path in self._unread if path in self.entries]
        self._unread, self._is_busy = {}, bool(waiting)
        if waiting:
            job = partial(_identify_some, waiting, self._pattern.value, self._store)
            self._worker.run(job, partial(self._read, self._watch, waiting))

    def _read(self, watch: FolderWatch, waiting: list[Entry], future: Future[list[Entry]]) -> None:
        if watch is not self._watch:
            return
        read = future.result()
        self._unread |= dict.fromkeys(entry.path for entry in waiting[len(read) :])
        if read != waiting[: len(read)]:
            self.entries |= {entry.path: entry for entry in read}
            self.changed.emit()
        self._read_batch()


def _identify_some(entries: Sequence[Entry], pattern: NamePattern, store: Store) -> list[Entry]:
    typed: dict[int, dict[PhotoKey, Patient]] = defaultdict(dict)
    with suppress(StoreError):
        for key, patient in store.typed_patients().items():
            typed[key.size_bytes][key] = patient
    deadline, read = time.monotonic() + BATCH_SECONDS, []
    for entry in entries:
        read.append(identify(entry, pattern, typed))
        if time.monotonic() > deadline:
            break
    return read
