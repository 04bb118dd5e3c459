"""The store's tables in each format, the reading of earlier ones, and the rescue of a damaged one.

In formats 1 to 3, which versions 0.2 to 0.4 wrote, a decision was a field of each photo's review.
"""

import re
import sqlite3
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from datetime import UTC, datetime
from itertools import chain
from typing import Any

import msgspec

from maculamap.clinic import entries, records
from maculamap.clinic.entries import AnyEntry
from maculamap.clinic.keys import MISSING, KnownFile, ReviewKey
from maculamap.clinic.records import ENTRY_DECODER, delete_review, put_entry
from maculamap.clinic.review import Attachment, Review, checksum_of
from maculamap.macula.placement import Corrections
from maculamap.photos.details import Patient

UNKNOWN_TIME = datetime(1970, 1, 1, tzinfo=UTC)
WITHOUT_PATIENT_HEADER = re.compile(r"\.(jpe?g|png|tiff?|bmp|webp|hei[cf]|avif)$", re.IGNORECASE)
WHOLE_REVIEWS = """
    SELECT pixels, patient, path, sha256, size_bytes,
        (SELECT '{' || group_concat('"' || field || '":' || value) || '}'
         FROM review_values WHERE review = id)
    FROM reviews JOIN review_files ON review = id
"""


@dataclass(frozen=True)
class OldDecision:
    kind: entries.DecisionKind
    who: str
    when: datetime


@dataclass(frozen=True)
class OldReview:
    corrections: Corrections = field(default_factory=Corrections)
    notes: str = ""
    patient: Patient | None = None
    oct: Attachment | None = None
    answered: tuple[str, ...] = ()
    decision: OldDecision | None = None
    reported: str = ""

    @property
    def review(self) -> Review:
        notes = {"": self.notes} if self.notes else {}
        return Review(self.corrections, notes, self.patient, self.oct, self.answered)

    def entries(self, key: ReviewKey) -> list[entries.AnyEntry]:
        """The entries that say what this review said about its visit."""
        patient, made = self.patient or key.patient, self.decision
        is_named_by_file = not self.patient and bool(WITHOUT_PATIENT_HEADER.search(key.file.path))
        photo = entries.RecordedPhoto(key, self.corrections.eye, True, is_named_by_file)
        about: dict[str, Any] = {
            "reader": made.who if made else "",
            "when": made.when if made else UNKNOWN_TIME,
            "patient": patient,
            "occasion": entries.Occasion(),
            "photos": (photo,),
        }
        name, found = checksum_of(key.pixels, made), list[entries.AnyEntry]()
        if made:
            found.append(entries.Decision(id=name, kind=made.kind, **about))
        elif patient and patient.is_identified and key.file.path and (self.notes or self.oct):
            found.append(entries.Attendance(id=checksum_of(key.pixels, patient), **about))
        if self.reported == checksum_of(self.corrections, self.notes, self.patient, made):
            found.append(
                entries.Reported(checksum=self.review.checksum, decisions=(name,), **about)
            )
        return found


@dataclass(frozen=True)
class OldChange:
    id: str
    key: ReviewKey
    before: OldReview
    after: OldReview


def read_change(content: bytes) -> records.Change:
    """A change that an earlier version left waiting to be saved."""
    old = msgspec.json.decode(content, type=OldChange)
    added = old.after.entries(old.key)
    if old.before.decision != old.after.decision:
        for review in (old.before, old.after):
            for made in review.entries(old.key)[: bool(review.decision)]:
                # The withdrawal of a decision that was made again is saved over with an empty one.
                of = (made.id,) if review is old.before else ()
                added.append(entries.withdrawal(made, made.when, id=f"{made.id}-", of=of))
    edit = records.Edit(old.key, old.before.review, old.after.review)
    return records.Change(old.id, (edit,), tuple(added))


def convert_reviews(database: sqlite3.Connection) -> None:
    """Make entries of the decisions and the reports. A damaged review is left for `salvage`."""
    for pixels, patient, *file, content in database.execute(WHOLE_REVIEWS):
        with suppress(msgspec.DecodeError, RecursionError):
            filed = msgspec.json.decode(str(patient), type=Patient | None)
            key = ReviewKey(pixels, filed, KnownFile(*file), MISSING)
            records.note_file(database, key)
            for entry in msgspec.json.decode(content or "{}", type=OldReview).entries(key):
                records.put_entry(database, entry)


MIGRATIONS: tuple[tuple[str | Callable[[sqlite3.Connection], None], ...], ...] = (
    (
        "CREATE TABLE IF NOT EXISTS review_fields "
        "(sha256 TEXT, size_bytes INTEGER, field TEXT, value TEXT, PRIMARY KEY (sha256, field))",
        "CREATE TABLE IF NOT EXISTS playlists (name TEXT PRIMARY KEY, content TEXT)",
    ),
    # Format 1 knew only a file's hash. The pixels and the patient are added when it is next opened.
    (
        "CREATE TABLE reviews (id TEXT PRIMARY KEY, pixels TEXT, patient TEXT)",
        "CREATE TABLE review_files "
        "(review TEXT, path TEXT, sha256 TEXT, size_bytes INTEGER, PRIMARY KEY (review, path))",
        "CREATE TABLE review_values "
        "(review TEXT, field TEXT, value TEXT, PRIMARY KEY (review, field))",
        "CREATE TABLE applied_changes (id TEXT PRIMARY KEY)",
        "CREATE INDEX by_pixels ON reviews (pixels)",
        "CREATE INDEX by_sha256 ON review_files (sha256)",
        "CREATE INDEX by_path ON review_files (path)",
        "INSERT INTO reviews SELECT DISTINCT sha256, '', 'null' FROM review_fields",
        "INSERT INTO review_files "
        "SELECT sha256, '', sha256, size_bytes FROM review_fields GROUP BY sha256",
        "INSERT INTO review_values SELECT sha256, field, value FROM review_fields",
        "DROP TABLE review_fields",
    ),
    # Format 3 has decisions among its values, which an older program would delete unseen.
    ("CREATE INDEX by_field ON review_values (field)",),
    (
        "CREATE TABLE entries (id TEXT PRIMARY KEY, content TEXT, path TEXT, listed_until TEXT)",
        "CREATE TABLE entry_names (name TEXT, entry TEXT, PRIMARY KEY (name, entry))",
        "CREATE TABLE files (path TEXT, sha256 TEXT, size_bytes INTEGER, owner TEXT, pixels TEXT, "
        "PRIMARY KEY (path, sha256))",
        "CREATE TABLE journal (name TEXT PRIMARY KEY, number INTEGER, is_saved INTEGER)",
        "CREATE INDEX by_listing ON entries (listed_until)",
        "CREATE INDEX by_size ON files (size_bytes, owner)",
        "CREATE INDEX by_file_hash ON files (sha256)",
        "CREATE INDEX by_number ON journal (number)",
        convert_reviews,
        "DELETE FROM review_values WHERE field IN ('decision', 'reported') "
        """OR (field = 'notes' AND value = '""')""",
        """UPDATE review_values SET value = '{"":' || value || '}' WHERE field = 'notes'""",
    ),
)
"""The steps that take a store from each format to the next. An empty file is format 0."""


def version_of(database: sqlite3.Connection) -> int:
    return int(database.execute("PRAGMA user_version").fetchone()[0])


def migrate(database: sqlite3.Connection, version: int | None = None) -> None:
    """Bring the tables up to a format, by default the latest."""
    formats = MIGRATIONS[version_of(database) : version]
    for step in chain(*formats):
        if isinstance(step, str):
            database.execute(step)
        else:
            step(database)
    if formats:
        database.execute(f"PRAGMA user_version = {version_of(database) + len(formats)}")


def salvage(damaged: sqlite3.Connection, empty: sqlite3.Connection) -> None:
    """Copy whatever can still be read into an empty database."""
    with suppress(sqlite3.DatabaseError):
        if (version := version_of(damaged)) <= len(MIGRATIONS):
            migrate(empty, version)
    for (table,) in empty.execute("SELECT name FROM sqlite_master WHERE type='table'").fetchall():
        for row in _readable_rows(damaged, table):
            empty.execute(f"INSERT OR IGNORE INTO {table} VALUES ({','.join('?' * len(row))})", row)
    migrate(empty)
    for name, part, value in empty.execute("SELECT * FROM review_values").fetchall():
        if not _decodes(f'{{"{part}":{value}}}', Review):
            empty.execute("DELETE FROM review_values WHERE review=? AND field=?", [name, part])
    for name, patient in empty.execute("SELECT id, patient FROM reviews").fetchall():
        if not _decodes(str(patient), Patient | None):
            delete_review(empty, name)
    for name, content in empty.execute("SELECT id, content FROM entries ORDER BY rowid").fetchall():
        empty.execute("DELETE FROM entries WHERE id=?", [name])
        if _decodes(str(content), AnyEntry):  # Its names may have been on a damaged page.
            put_entry(empty, ENTRY_DECODER.decode(content))
    empty.execute("DELETE FROM playlists WHERE NOT json_valid(content)")


def _readable_rows(damaged: sqlite3.Connection, table: str) -> Iterator[tuple[object, ...]]:
    """A table's rows, each fetched alone, since a scan ends at the first damaged page."""
    row_ids = set()
    for source in (f"INDEXED BY sqlite_autoindex_{table}_1", "NOT INDEXED"):
        with suppress(sqlite3.DatabaseError):
            for (row_id,) in damaged.execute(f"SELECT rowid FROM {table} {source}"):
                row_ids.add(row_id)
    for row_id in sorted(row_ids):
        with suppress(sqlite3.DatabaseError):
            yield from damaged.execute(f"SELECT * FROM {table} WHERE rowid=?", [row_id])


def _decodes(content: str, kind: object) -> bool:
    try:
        msgspec.json.decode(content, type=kind)
    except (msgspec.DecodeError, RecursionError):
        return False
    return True
