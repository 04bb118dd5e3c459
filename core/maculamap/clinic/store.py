"""Reviews, entries and playlists, in one SQLite file that only its owner can read."""

import os
import sqlite3
import threading
import time
import weakref
from collections.abc import Iterable, Iterator, Sequence
from contextlib import closing, contextmanager, suppress
from datetime import datetime
from enum import StrEnum, auto
from pathlib import Path
from typing import TypeVar, cast

import msgspec

from maculamap.clinic import migrations, records
from maculamap.clinic.entries import AnyEntry, Entry
from maculamap.clinic.keys import ReviewKey, stamp_of
from maculamap.clinic.migrations import read_change
from maculamap.clinic.records import Change, Edit, Found, News, Record
from maculamap.clinic.review import Review
from maculamap.errors import StoreError, reason
from maculamap.files import printable, write_atomically

PASSING_CAUSES = {
    sqlite3.SQLITE_BUSY: "are locked by another program",
    sqlite3.SQLITE_FULL: "are on a full disk",
    sqlite3.SQLITE_IOERR: "are on a disk that is full or failing",
    sqlite3.SQLITE_READONLY: "are read-only",
    sqlite3.SQLITE_CANTOPEN: "cannot be opened",
}

Playlist = TypeVar("Playlist")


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


class StoreFault(StrEnum):
    """The `id` of a StoreError."""

    PASSING = auto()
    """A lock, a full disk or a missing permission: the same call may work later."""
    LASTING = auto()
    """The file is damaged or of a newer format, and the way out is `Store.set_aside`."""


class Store:
    """The store. Each call has its own connection, so any thread may read or save.

    Reading neither creates nor changes it, and takes in the changes that wait to be saved.
    """

    def __init__(self, folder: Path, patience_s: float = 5.0) -> None:
        self.path = folder / "reviews.sqlite"
        self.unsaved = UnsavedChanges(folder / "unsaved")
        self.save_error: StoreError | None = None
        """Why changes are waiting, if any are."""
        self._patience_s = patience_s
        self._saving, self._copying = threading.RLock(), threading.Lock()
        self._copy = sqlite3.connect(":memory:", check_same_thread=False)
        self._copy_of: object = None
        weakref.finalize(self, self._copy.close)

    def find(self, key: ReviewKey) -> Found:
        with self._reading() as database:
            return records.find(database, key)

    def find_unsaved(self, key: ReviewKey) -> Found:
        """What the waiting changes alone say of a photo, for a store that cannot be read."""
        with self._copy_with(None, self.unsaved.all()) as database:
            return records.find(database, key)

    def look_up(
        self, keys: Sequence[ReviewKey], names: Iterable[str]
    ) -> tuple[list[Review], list[Entry]]:
        """The review of each key, and the entries under any of these `lookup_names`."""
        with self._reading() as database:
            return records.reviews_of(database, keys), records.entries_named(database, names)

    def open_referrals(self, prefix: str) -> list[Entry]:
        with self._reading() as database:
            return records.open_referrals(database, prefix)

    def news(self, mark: int | None) -> News:
        with self._reading() as database:
            return records.news(database, mark)

    def may_know(self, path: str, size_bytes: int, owner: str) -> tuple[bool, bool]:
        """Whether anything was saved about a file of this name; and of this size and patient."""
        query = """SELECT EXISTS (SELECT 1 FROM files WHERE path = :path),
            EXISTS (SELECT 1 FROM files WHERE size_bytes = :size AND owner = :owner)
            OR EXISTS (SELECT 1 FROM files WHERE size_bytes = :size AND owner IS NULL)"""
        with self._reading() as database:
            values = {"path": path, "size": size_bytes, "owner": owner}
            by_name, by_size = database.execute(query, values).fetchone()
            return bool(by_name), bool(by_size)

    def pixels_of(self, sha256: str) -> str | None:
        """The hash of a known file's pixels. It is "" if only version 0.2 knew the file."""
        with self._reading() as database:
            query = "SELECT max(pixels) FROM files WHERE sha256 = ?"
            pixels: str | None = database.execute(query, [sha256]).fetchone()[0]
            return pixels

    def with_oct(self) -> list[Record]:
        """The reviews that have an OCT map attached."""
        chosen = "SELECT review FROM review_values WHERE field = 'oct' AND value != 'null'"
        with self._reading() as database:
            return records.select(database, chosen)

    def save(self, key: ReviewKey, before: Review, after: Review) -> None:
        self.add([], [Edit(key, before, after)])

    def add(self, entries: Iterable[Entry], edits: Iterable[Edit] = ()) -> None:
        """Save entries, and merge edits into reviews. If that fails, they wait for `retry`."""
        entries, edits = tuple(entries), tuple(one for one in edits if one.before != one.after)
        if entries or edits:
            with self._saving:
                self.unsaved.add(edits, entries)
                self.retry()

    def retry(self) -> None:
        """Save the changes that wait, whichever window made them."""
        with self._saving:
            changes, self.save_error = self.unsaved.all(), None
            if not changes:
                return
            try:
                with self._writing() as database:
                    for change in _not_applied(database, changes):
                        records.apply(database, change, is_saved=True)
                        if change not in self.unsaved.in_memory:  # Others may find its file too.
                            database.execute("INSERT INTO applied_changes VALUES (?)", [change.id])
            except StoreError as error:
                self.save_error = error
                self.unsaved.write_out()
            else:
                self.unsaved.discard(changes)

    def upgrade(self) -> None:
        """Bring an older store up to date, if it can be written now. Reads are quicker after."""
        with suppress(StoreError, OSError):
            if self.path.exists():
                with self._writing():
                    pass

    def remember(self, key: ReviewKey) -> bool:
        """Note that a photo's review is now used with this file and patient; say if that worked."""
        try:
            with self._writing() as database:
                if record := records.find(database, key).record:
                    records.file_under(database, record.id, key, record)
        except StoreError:
            return False
        return True

    def set_aside(self) -> Path:
        """Rename a damaged store, and start a new one with what can still be read of it."""
        aside = self.path.with_stem(f"reviews-set-aside-{datetime.now():%Y%m%d-%H%M%S-%f}")
        with self._translating_errors(), closing(sqlite3.connect(":memory:")) as rescued:
            with closing(self._connect()) as damaged, rescued:
                migrations.salvage(damaged, rescued)
            self.path.rename(aside)
            with suppress(FileNotFoundError):
                Path(f"{self.path}-journal").rename(f"{aside}-journal")
            self._create()
            with closing(self._connect()) as database:
                rescued.backup(database)
        self.retry()
        return aside

    def playlists(self, kind: type[Playlist]) -> dict[str, Playlist]:
        """The saved playlists by name, as the dataclass that their presenter defines."""
        with self._reading() as database:
            rows = database.execute("SELECT name, content FROM playlists ORDER BY name")
            return {name: msgspec.json.decode(content, type=kind) for name, content in rows}

    def save_playlist(self, name: str, playlist: object) -> None:
        with self._writing() as database:
            content = msgspec.json.encode(playlist).decode()
            database.execute("REPLACE INTO playlists VALUES (?, ?)", [name, content])

    def delete_playlist(self, name: str) -> None:
        with self._writing() as database:
            database.execute("DELETE FROM playlists WHERE name=?", [name])

    @contextmanager
    def _reading(self) -> Iterator[sqlite3.Connection]:
        changes = self.unsaved.all()
        with self._translating_errors():
            if not self.path.exists():
                with self._copy_with(None, changes) as copy:
                    yield copy
                return
            with closing(self._connect()) as database:
                database.execute("BEGIN")
                if self._version(database) == len(migrations.MIGRATIONS) and not changes:
                    yield database
                else:
                    with self._copy_with(database, changes) as copy:
                        yield copy

    @contextmanager
    def _copy_with(
        self, database: sqlite3.Connection | None, changes: list[Change]
    ) -> Iterator[sqlite3.Connection]:
        """A copy of the store in memory, migrated and with these changes saved."""
        source = database and stamp_of(self.path), [change.id for change in changes]
        with self._copying:
            if self._copy_of != source:
                self._copy_of = None
                with closing(database or sqlite3.connect(":memory:")) as original:
                    original.backup(self._copy)
                with self._copy:
                    migrations.migrate(self._copy)
                    for change in _not_applied(self._copy, changes):
                        records.apply(self._copy, change, is_saved=False)
                self._copy_of = source
            yield self._copy

    @contextmanager
    def _writing(self) -> Iterator[sqlite3.Connection]:
        """One transaction, which includes any migration: it happens wholly or not at all."""
        with self._translating_errors():
            self._create()
            with closing(self._connect()) as database, database:
                database.execute("PRAGMA secure_delete = ON")
                database.execute("BEGIN IMMEDIATE")
                self._version(database)
                migrations.migrate(database)
                yield database

    def _create(self) -> None:
        self.path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
        if not self.path.exists():
            self.path.touch(mode=0o600)

    def _connect(self) -> sqlite3.Connection:
        return sqlite3.connect(self.path, timeout=self._patience_s)

    def _version(self, database: sqlite3.Connection) -> int:
        if (version := migrations.version_of(database)) > len(migrations.MIGRATIONS):
            raise self._error("need a newer version of MaculaMap", StoreFault.LASTING)
        return version

    @contextmanager
    def _translating_errors(self) -> Iterator[None]:
        try:
            yield
        except OSError as error:
            raise self._error(f"cannot be used: {reason(error)}", StoreFault.PASSING) from error
        except (sqlite3.Error, msgspec.DecodeError, RecursionError) as error:
            code = getattr(error, "sqlite_errorcode", 0) & 0xFF
            if cause := PASSING_CAUSES.get(code):
                raise self._error(cause, StoreFault.PASSING) from error
            raise self._error("are damaged", StoreFault.LASTING) from error

    def _error(self, cause: str, fault: StoreFault) -> StoreError:
        return StoreError(f"The saved reviews in {printable(self.path)} {cause}.", fault)


def _not_applied(database: sqlite3.Connection, changes: list[Change]) -> list[Change]:
    """The changes not yet saved. A crash may have left the file of one that was."""
    query = "SELECT 1 FROM applied_changes WHERE id=?"
    return [one for one in changes if not database.execute(query, [one.id]).fetchone()]
