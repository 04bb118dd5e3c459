"""Watch a clinic's folders: wait for files that are being written, and sit out an outage."""

import time
from collections.abc import Callable, Iterable
from pathlib import Path

from maculamap.clinic.keys import MISSING, Stamp, stamp_of
from maculamap.errors import PhotoError
from maculamap.photos.folders import photo_paths
from maculamap.photos.reading import load_photo

SETTLING_SECONDS = 20
"""How long a file that does not open must rest before it counts as complete."""
OUTAGE_SECONDS = 120
"""How long a folder that is suddenly empty may be a share that is no longer mounted."""


class FolderWatch:
    """Polls folders, since notifications do not cross network shares. One thread may use it."""

    def __init__(self, inputs: Iterable[Path]) -> None:
        self.is_out_of_reach = False
        """Whether a folder is gone for now, so that its files are listed as they last were."""
        self._inputs = list(inputs)
        self._folders = [given for given in self._inputs if given.is_dir()]
        self._listed: dict[Path, Stamp] | None = None
        self._complete: dict[Path, Stamp] = {}
        self._arriving: dict[Path, tuple[Stamp, float]] = {}
        self._empty_since: dict[Path, float] = {}

    def poll(self, give_way: Callable[[], object] = lambda: None) -> dict[Path, Stamp]:
        """The files to list now. A new or rewritten one waits until it is complete.

        `give_way` is called before each file is looked at.
        """
        stamps = {}
        try:
            for path in photo_paths(self._inputs):
                give_way()
                stamps[path] = stamp_of(path)
        except OSError:  # A share that is down may answer with any error.
            self.is_out_of_reach = True
            return self._listed or {}
        if self._listed is None:
            self._listed, self._complete = stamps, dict(stamps)
            return stamps
        if stamps and stamps == self._listed and not (self._arriving or self._empty_since):
            self.is_out_of_reach = False
            return self._listed
        present = {path: stamp for path, stamp in stamps.items() if stamp != MISSING}
        absent = [folder for folder in self._folders if self._is_absent(folder, present)]
        listed = {
            path: stamp
            for path, stamp in self._listed.items()
            if path in stamps or any(path.is_relative_to(folder) for folder in absent)
        }
        self.is_out_of_reach = bool(listed.keys() - stamps.keys())
        self._arriving = {p: one for p, one in self._arriving.items() if p in present}
        for path, stamp in present.items():
            if self._complete.get(path) == stamp or self._has_settled(path, stamp):
                listed[path] = self._complete[path] = stamp
        self._listed = listed
        return listed

    def _is_absent(self, folder: Path, present: Iterable[Path]) -> bool:
        if any(path.is_relative_to(folder) for path in present):
            self._empty_since.pop(folder, None)
            return False
        since = self._empty_since.setdefault(folder, time.monotonic())
        return stamp_of(folder) == MISSING or time.monotonic() - since < OUTAGE_SECONDS

    def _has_settled(self, path: Path, stamp: Stamp) -> bool:
        earlier, since = self._arriving.get(path, (None, 0.0))
        if earlier != stamp:
            self._arriving[path] = stamp, time.monotonic()
            return False
        return time.monotonic() - since > SETTLING_SECONDS or _opens(path)


def _opens(path: Path) -> bool:
    try:
        load_photo(path)
    except PhotoError:
        return False
    return True
