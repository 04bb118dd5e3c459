"""The visits of a batch's photos as the viewer lists them, so that their reports agree."""

import threading
from collections.abc import Sequence
from pathlib import Path

from maculamap.clinic.keys import ReviewKey
from maculamap.clinic.photo_queue import read_worklist
from maculamap.clinic.store import Store
from maculamap.clinic.visits import Visit
from maculamap.clinic.worklist import Worklist
from maculamap.photos.details import Details
from maculamap.photos.patterns import NamePattern
from maculamap_app.ui.settings import RecentFolders, saved_pattern, settings_in


class SavedVisits:
    """Whether a decision stands depends on photos that the batch may not have been given.

    So it also lists the files beside them, and any recent folder of the viewer that holds them.
    """

    def __init__(self, store: Store, inputs: Sequence[Path], pattern: NamePattern) -> None:
        settings = settings_in(store.path.parent)
        self._store, self._pattern = store, pattern if pattern.text else saved_pattern(settings)
        self._inputs = [path.absolute() for path in inputs]
        self._recent = [bookmark.paths for bookmark in RecentFolders(settings).bookmarks]
        self._worklist: Worklist | None = None
        self._lock = threading.Lock()

    def visit_of(self, path: Path, key: ReviewKey) -> Visit | None:
        """A photo's visit, if anything is on record about it or its patient. Raises StoreError."""
        typed = self._store.find(key).review.patient
        patients = typed, key.patient, self._pattern.apply(path.absolute(), Details()).patient
        if not self._store.look_up([], [*key.aliases, *(one.key for one in patients if one)])[1]:
            return None
        with self._lock:
            self._worklist = self._worklist or read_worklist(
                self._around(), self._store, self._pattern
            )
            return self._worklist.visit_of(path.absolute())

    def _around(self) -> list[Path]:
        parents = {path.parent for path in self._inputs if path.is_file()}
        beside = [path for parent in parents for path in parent.iterdir() if path.is_file()]
        own = (
            folders
            for folders in self._recent
            if any(path.is_relative_to(folder) for folder in folders for path in self._inputs)
        )
        return [*self._inputs, *beside, *(folder for folders in own for folder in folders)]
