"""Reviews and playlists, in one SQLite file that only its owner can read."""

import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager
from dataclasses import fields
from itertools import chain
from pathlib import Path
from typing import TypeVar

import msgspec
from platformdirs import user_data_path

from maculamap.clinic.review import PhotoKey, Review
from maculamap.errors import StoreError
from maculamap.photos.details import Patient

MIGRATIONS = (
    (
        "CREATE TABLE IF NOT EXISTS review_fields "
        "(sha256 TEXT, size_bytes INTEGER, field TEXT, value TEXT, PRIMARY KEY (sha256, field))",
        "CREATE TABLE IF NOT EXISTS playlists (name TEXT PRIMARY KEY, content TEXT)",
    ),
)
"""The statements that take a store from each format to the next. An empty file is format 0."""
FORMAT_VERSION = len(MIGRATIONS)

Playlist = TypeVar("Playlist")


def data_folder() -> Path:
    return user_data_path("MaculaMap", appauthor=False)


class Store:
    """The store. Each call is a transaction on its own connection, so threads can share it."""

    def __init__(self, folder: Path) -> None:
        self._path = folder / "reviews.sqlite"

    def review(self, key: PhotoKey) -> Review:
        with self._connected() as database:
            query = "SELECT json_group_object(field, json(value)) FROM review_fields WHERE sha256=?"
            (content,) = database.execute(query, [key.sha256]).fetchone()
            return msgspec.json.decode(content, type=Review)

    def save_review(self, key: PhotoKey, before: Review, after: Review) -> None:
        """Write only what changed, so that one window's crop never undoes another's notes."""
        changed = [
            f.name for f in fields(Review) if getattr(before, f.name) != getattr(after, f.name)
        ]
        rows = [
            (*key, name, msgspec.json.encode(getattr(after, name)).decode()) for name in changed
        ]
        with self._connected() as database:
            database.executemany("REPLACE INTO review_fields VALUES (?, ?, ?, ?)", rows)

    def delete_review(self, key: PhotoKey) -> None:
        with self._connected() as database:
            database.execute("DELETE FROM review_fields WHERE sha256=?", [key.sha256])

    def typed_patients(self) -> dict[PhotoKey, Patient]:
        query = "SELECT sha256, size_bytes, value FROM review_fields WHERE field='patient'"
        with self._connected() as database:
            return {
                PhotoKey(sha256, size_bytes): patient
                for sha256, size_bytes, value in database.execute(query)
                if (patient := msgspec.json.decode(value, type=Patient | None))
            }

    def playlists(self, kind: type[Playlist]) -> dict[str, Playlist]:
        """The saved playlists by name, as the dataclass that their presenter defines."""
        with self._connected() as database:
            rows = database.execute("SELECT name, content FROM playlists ORDER BY name")
            return {name: msgspec.json.decode(content, type=kind) for name, content in rows}

    def save_playlist(self, name: str, playlist: object) -> None:
        with self._connected() as database:
            content = msgspec.json.encode(playlist).decode()
            database.execute("REPLACE INTO playlists VALUES (?, ?)", [name, content])

    def delete_playlist(self, name: str) -> None:
        with self._connected() as database:
            database.execute("DELETE FROM playlists WHERE name=?", [name])

    @contextmanager
    def _connected(self) -> Iterator[sqlite3.Connection]:
        try:
            self._path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
            if not self._path.exists():
                self._path.touch(mode=0o600)
            with closing(sqlite3.connect(self._path)) as database, database:
                database.execute("PRAGMA secure_delete = ON")
                self._migrate(database)
                yield database
        except (OSError, sqlite3.Error, msgspec.DecodeError) as error:
            raise StoreError(f"The reviews in {self._path} cannot be used: {error}.") from error

    def _migrate(self, database: sqlite3.Connection) -> None:
        """Bring an older store up to date, wholly or not at all."""
        if self._version(database) == FORMAT_VERSION:
            return
        with database:
            # Another window may be migrating too, so the version is read again under the lock.
            database.execute("BEGIN IMMEDIATE")
            for statement in chain(*MIGRATIONS[self._version(database) :]):
                database.execute(statement)
            database.execute(f"PRAGMA user_version = {FORMAT_VERSION}")

    def _version(self, database: sqlite3.Connection) -> int:
        version: int = database.execute("PRAGMA user_version").fetchone()[0]
        if version > FORMAT_VERSION:
            raise StoreError(f"The reviews in {self._path} need a newer version of MaculaMap.")
        return version
