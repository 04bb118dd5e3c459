"""What the viewer remembers: its file-name pattern, its recent folders, and where each was left."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import msgspec
from PySide6.QtCore import QSettings

from maculamap.clinic.arranging import Filter, Order
from maculamap.clinic.keys import stored_path
from maculamap.errors import PatternError
from maculamap.photos.patterns import NamePattern

MAX_RECENT = 8


def settings_in(folder: Path) -> QSettings:
    return QSettings(str(folder / "settings.ini"), QSettings.Format.IniFormat)


def saved_pattern(settings: QSettings) -> NamePattern:
    try:
        return NamePattern(str(settings.value("pattern", "")))
    except PatternError:
        return NamePattern()


@dataclass(frozen=True)
class Bookmark:
    """Folders that were opened together, and how their list was left."""

    folders: tuple[str, ...]
    photo: str = ""
    order: Order = Order.PATIENT
    filter: Filter = Filter.ALL

    @property
    def paths(self) -> list[Path]:
        return list(map(Path, self.folders))


class RecentFolders:
    def __init__(self, settings: QSettings) -> None:
        self._settings = settings

    @property
    def bookmarks(self) -> list[Bookmark]:
        """The latest first."""
        try:
            stored = str(self._settings.value("recent_folders", ""))
            return msgspec.json.decode(stored, type=list[Bookmark])
        except (msgspec.DecodeError, RecursionError):
            # Earlier versions kept only the last folders.
            last = self._settings.value("folders", [], list)
            return [Bookmark(tuple(map(str, last)))] if isinstance(last, list) and last else []

    def find(self, folders: Sequence[Path]) -> Bookmark:
        names = tuple(map(stored_path, folders))
        return next((one for one in self.bookmarks if one.folders == names), Bookmark(names))

    def put(self, bookmark: Bookmark) -> None:
        others = (one for one in self.bookmarks if one.folders != bookmark.folders)
        self._save([bookmark, *others][:MAX_RECENT])

    def clear(self) -> None:
        self._save([])

    def _save(self, bookmarks: list[Bookmark]) -> None:
        self._settings.setValue("recent_folders", msgspec.json.encode(bookmarks).decode())
        self._settings.remove("folders")
