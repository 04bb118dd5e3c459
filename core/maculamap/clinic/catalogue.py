"""A clinic's folder as a list: whose each photo is, and which files are still being written."""

import time
from collections.abc import Iterable, Mapping
from contextlib import suppress
from dataclasses import dataclass, field, replace
from datetime import date
from pathlib import Path
from typing import NamedTuple

from maculamap.clinic.review import PhotoKey, photo_key
from maculamap.errors import PhotoError
from maculamap.photos.details import Details, Patient
from maculamap.photos.folders import photo_paths
from maculamap.photos.patterns import NamePattern
from maculamap.photos.reading import load_photo, read_details

SETTLING_SECONDS = 20
"""How long a file that does not open must rest before it counts as complete."""


class Stamp(NamedTuple):
    size_bytes: int
    modified_ns: int


@dataclass(frozen=True)
class Entry:
    path: Path
    stamp: Stamp
    details: Details = field(default_factory=Details)

    @property
    def group(self) -> str:
        """A key that one patient's photos share. A photo that is not identified has its own."""
        return self.details.patient.key if self.details.patient else f"~{self.path}"

    @property
    def order(self) -> tuple[str, int, str, str]:
        newest_first = -(self.details.taken or date.min).toordinal()
        return self.group, newest_first, self.details.eye or "~", str(self.path)

    def matches(self, words: Iterable[str]) -> bool:
        patient, taken, eye = self.details.patient, self.details.taken, self.details.eye
        parts = patient and patient.label, taken, eye, self.path.name
        text = " ".join(str(part) for part in parts if part).casefold()
        return all(word in text for word in words)


def stamp_of(path: Path) -> Stamp:
    with suppress(OSError):
        status = path.stat()
        return Stamp(status.st_size, status.st_mtime_ns)
    return Stamp(0, 0)


def identify(
    entry: Entry, pattern: NamePattern, typed: Mapping[int, dict[PhotoKey, Patient]]
) -> Entry:
    """The entry with its patient, date and eye.

    `typed` is grouped by file size, so that only a file which could match is read whole.
    """
    details = pattern.apply(entry.path, read_details(entry.path))
    if candidates := typed.get(entry.stamp.size_bytes):
        with suppress(OSError):
            details = replace(
                details, patient=candidates.get(photo_key(entry.path), details.patient)
            )
    return replace(entry, details=replace(details, dicom_study=()))


class FolderWatch:
    """A watcher of folders.

    It polls, because change notifications do not reach across network shares.
    """

    def __init__(self, inputs: Iterable[Path]) -> None:
        self._inputs = list(inputs)
        self._listed: dict[Path, Stamp] | None = None
        self._arriving: dict[Path, tuple[Stamp, float]] = {}

    def poll(self) -> dict[Path, Stamp]:
        """The files to list now. A new or rewritten one waits until it is complete."""
        present = {path: stamp_of(path) for path in photo_paths(self._inputs)}
        if self._listed is None:
            self._listed = present
            return present
        listed = {path: stamp for path, stamp in self._listed.items() if path in present}
        arriving = {}
        for path, stamp in present.items():
            if listed.get(path) == stamp:
                continue
            earlier, since = self._arriving.get(path, (None, 0.0))
            if earlier != stamp:
                arriving[path] = stamp, time.monotonic()
            elif time.monotonic() - since > SETTLING_SECONDS or _opens(path):
                listed[path] = stamp
            else:
                arriving[path] = stamp, since
        self._listed, self._arriving = listed, arriving
        return listed


def _opens(path: Path) -> bool:
    try:
        load_photo(path)
    except PhotoError:
        return False
    return True
