"""A list that lives on disk, so that memory does not grow with a dataset."""

import os
import pickle
import tempfile
import threading
import weakref
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Generic, SupportsIndex, TypeVar

Item = TypeVar("Item")


class DiskList(Generic[Item]):
    """A list pickled to a file without a name, so that even a killed process leaves no photo."""

    def __init__(self, items: Iterable[Item] = (), near: Path | None = None) -> None:
        """Store the items on the disk of `near`. The system's temporary folder may be memory."""
        folder = near and next(path for path in (near, *near.absolute().parents) if path.is_dir())
        self._file = tempfile.TemporaryFile(dir=folder)  # noqa: SIM115
        weakref.finalize(self, self._file.close)
        self._starts: list[int] = []
        self._lock = threading.Lock()
        for item in items:
            self.append(item)

    def append(self, item: Item) -> None:
        with self._lock:
            self._starts.append(self._file.seek(0, os.SEEK_END))
            pickle.dump(item, self._file)

    def __len__(self) -> int:
        return len(self._starts)

    def __getitem__(self, index: SupportsIndex) -> Item:
        with self._lock:
            self._file.seek(self._starts[index])
            item: Item = pickle.load(self._file)
            return item

    def __iter__(self) -> Iterator[Item]:
        return (self[index] for index in range(len(self)))
