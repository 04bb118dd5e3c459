"""Changes that the store has not taken yet. Any window saves them once it can."""

import os
import time
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path
from typing import cast

import msgspec

from maculamap.clinic.entries import AnyEntry, Entry
from maculamap.clinic.format_3 import read_change
from maculamap.clinic.tables import Change, Edit
from maculamap.files import write_atomically


class UnsavedChanges:
    """A queue that is kept in a folder, a file to a change, or in memory while the disk is full."""

    def __init__(self, folder: Path) -> None:
        self.in_memory: tuple[Change, ...] = ()
        self._folder = folder
        self._latest_ns = 0

    def add(self, edits: tuple[Edit, ...], entries: tuple[Entry, ...]) -> None:
        self._latest_ns = max(time.time_ns(), self._latest_ns + 1)
        name = f"{self._latest_ns:020}-{os.urandom(4).hex()}"
        self.in_memory += (Change(name, edits, cast(tuple[AnyEntry, ...], entries)),)

    def all(self) -> list[Change]:
        """This window's changes and every other's, the oldest first."""
        changes = {change.id: change for change in self.in_memory}
        with suppress(OSError):
            for path in self._folder.glob("[0-9]*.json"):
                with suppress(OSError, msgspec.DecodeError, RecursionError):
                    changes[path.stem] = _decoded(path.read_bytes())
        return [changes[name] for name in sorted(changes)]

    def write_out(self) -> None:
        """Move changes from memory to the folder, as far as the disk allows."""
        with suppress(OSError):
            for change in self.in_memory:
                self._folder.mkdir(mode=0o700, exist_ok=True)
                write_atomically(self._folder / f"{change.id}.json", msgspec.json.encode(change))
                self.in_memory = self.in_memory[1:]

    def discard(self, saved: Iterable[Change]) -> None:
        names = {change.id for change in saved}
        self.in_memory = tuple(change for change in self.in_memory if change.id not in names)
        for name in names:
            with suppress(OSError):
                (self._folder / f"{name}.json").unlink()


def _decoded(content: bytes) -> Change:
    try:
        return msgspec.json.decode(content, type=Change)
    except msgspec.ValidationError:
        return read_change(content)
