"""The queries on the store's tables, and which of the saved reviews belongs to a photo."""

import sqlite3
from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, fields
from datetime import date
from functools import partial
from typing import NamedTuple

import msgspec

from maculamap.clinic.entries import AnyEntry, Decision, Entry, Reported, lookup_names
from maculamap.clinic.keys import KnownFile, ReviewKey, share_reviews
from maculamap.clinic.review import NO_REVIEW, Review
from maculamap.photos.details import Patient

NAMES = "(SELECT value FROM json_each(:names))"
OF_PHOTOS = f"""
    SELECT id FROM reviews WHERE pixels IN {NAMES}
    UNION SELECT review FROM review_files WHERE sha256 IN {NAMES}
"""
ENTRY_DECODER: msgspec.json.Decoder[Entry] = msgspec.json.Decoder(AnyEntry)


@dataclass(frozen=True)
class Record:
    """A saved review, with the pixels, the patient and the files that it is filed under."""

    id: str
    pixels: str
    patient: Patient | None
    files: tuple[KnownFile, ...]
    review: Review

    @property
    def is_draft(self) -> bool:
        return not any(file.sha256 for file in self.files)

    def is_of(self, key: ReviewKey) -> bool:
        """Whether it is a review of this very photo, under whichever patient."""
        return self.pixels == key.pixels or any(
            file.sha256 and file.sha256 == key.file.sha256 for file in self.files
        )

    @property
    def paths(self) -> set[str]:
        return {file.path for file in self.files if file.path}


@dataclass(frozen=True)
class Found:
    """What is saved for a photo."""

    record: Record | None = None
    offers: tuple[Record, ...] = ()
    """Reviews that only the user can say are this photo's, such as one under another ID."""
    draft: Review = NO_REVIEW
    """What was typed while this very file was loading."""

    @property
    def review(self) -> Review:
        return self.record.review if self.record else NO_REVIEW

    @property
    def with_draft(self) -> Review:
        """The review as it will be once a window has taken the draft in."""
        return self.review if self.draft == NO_REVIEW else self.review.merged(NO_REVIEW, self.draft)


def choose(key: ReviewKey, candidates: Sequence[Record]) -> Found:
    """Sort the records of a photo's pixels, and of whatever else has had its file's name."""
    of_photo = [one for one in candidates if one.is_of(key)]
    own = max((one for one in of_photo if _claim(key, one)), key=partial(_claim, key), default=None)
    if not key.file.sha256:
        return Found(own)
    draft_pixels = key.draft.pixels
    draft = next((one for one in candidates if one.pixels == draft_pixels), None)
    settled = {one.id for one in (own, draft) if one}.union(own.review.answered if own else ())
    offers = (
        one
        for one in candidates
        if one.id not in settled and not one.review.is_empty
        # An edited photo has other pixels, but so has the next patient's under a reused name.
        if one in of_photo or one.patient is None or share_reviews(one.patient, key.patient)
    )
    return Found(own, tuple(offers), draft.review if draft else NO_REVIEW)


def _claim(key: ReviewKey, record: Record) -> int:
    """How well a record fits a photo of its pixels; 0 where the user must be asked."""
    if key.file in record.files or (key.patient is None and key.file.path in record.paths):
        return 3  # The same file, whose name another pattern may read otherwise.
    if share_reviews(key.patient, record.patient):
        return 2
    # A review from before its only file had a patient, or from version 0.2.
    return int(record.patient is None and record.paths <= {key.file.path})


class Edit(NamedTuple):
    """A photo's review before and after a change."""

    key: ReviewKey
    before: Review
    after: Review


@dataclass(frozen=True)
class Change:
    """What one command saves, in one transaction."""

    id: str
    """Unique, and in the order of time."""
    edits: tuple[Edit, ...]
    entries: tuple[AnyEntry, ...]


class News(NamedTuple):
    """What was saved after some moment."""

    mark: int
    """The journal's position, to pass to the next call."""
    names: set[str]
    """The aliases of the photos whose reviews changed."""
    entries: list[Entry]


def find(database: sqlite3.Connection, key: ReviewKey) -> Found:
    chosen = f"{OF_PHOTOS} UNION SELECT review FROM review_files WHERE path = :path"
    return choose(key, select(database, chosen, names=as_json(key.aliases), path=key.file.path))


def reviews_of(database: sqlite3.Connection, keys: Sequence[ReviewKey]) -> list[Review]:
    """Many photos' reviews at once, each with its draft."""
    by_alias = defaultdict[str, dict[str, Record]](dict)
    names = as_json([alias for key in keys for alias in key.aliases])
    for record in select(database, OF_PHOTOS, names=names):
        for alias in (record.pixels, *(file.sha256 for file in record.files)):
            by_alias[alias][record.id] = record
    near = ({n: r for a in key.aliases for n, r in by_alias.get(a, {}).items()} for key in keys)
    return [
        choose(key, list(candidates.values())).with_draft if candidates else NO_REVIEW
        for key, candidates in zip(keys, near, strict=True)
    ]


def entries_named(database: sqlite3.Connection, names: Iterable[str]) -> list[Entry]:
    chosen = f"id IN (SELECT entry FROM entry_names WHERE name IN {NAMES})"
    return _entries(database, chosen, names=as_json(list(names)))


def open_referrals(database: sqlite3.Connection, prefix: str) -> list[Entry]:
    """The referrals of files whose paths start so, unless they were reported before today."""
    chosen = "listed_until >= :today AND substr(path, 1, length(:prefix)) = :prefix"
    return _entries(database, chosen, today=str(date.today()), prefix=prefix)


def news(database: sqlite3.Connection, mark: int | None) -> News:
    """What changed after a mark. Unsaved changes are returned each time until they are saved."""
    last = "SELECT number FROM journal WHERE is_saved ORDER BY number DESC LIMIT 1"
    (now,) = database.execute(last).fetchone() or (0,)
    since, after = "SELECT name FROM journal WHERE number > :mark", now if mark is None else mark
    names = {name for (name,) in database.execute(since, {"mark": after})}
    return News(now, names, _entries(database, f"id IN ({since})", mark=after) if names else [])


def apply(database: sqlite3.Connection, change: Change, *, is_saved: bool) -> None:
    """Merge a change into the reviews and the entries, and note it in the journal."""
    for number, edit in enumerate(change.edits):
        _edit(database, edit, f"{change.id}-{number}")
    for entry in change.entries:
        put_entry(database, entry)
    aliases = (alias for edit in change.edits for alias in edit.key.aliases)
    database.executemany(
        "REPLACE INTO journal VALUES (?, (SELECT coalesce(max(number), 0) + 1 FROM journal), ?)",
        [(name, is_saved) for name in (*aliases, *(entry.id for entry in change.entries))],
    )


def put_entry(database: sqlite3.Connection, entry: Entry) -> None:
    is_referral = isinstance(entry, Decision) and entry.kind.is_referral
    row = entry.id, as_json(entry), entry.photos[0].key.file.path, str(date.max) * is_referral
    database.execute("REPLACE INTO entries VALUES (?, ?, ?, ?)", row)
    names = [(name, entry.id) for name in lookup_names(entry)]
    database.executemany("INSERT OR IGNORE INTO entry_names VALUES (?, ?)", names)
    for photo in entry.photos:
        note_file(database, photo.key)
    if isinstance(entry, Reported):
        reported = f"UPDATE entries SET listed_until = min(listed_until, :day) WHERE id IN {NAMES}"
        database.execute(
            reported, {"day": str(entry.when.date()), "names": as_json(entry.decisions)}
        )


def note_file(database: sqlite3.Connection, key: ReviewKey) -> None:
    """Remember a file, so that a list knows it without decoding it. Version 0.2 kept no owner."""
    if key.file.sha256:
        row = *key.file, key.owner if key.file.path else None, key.pixels
        database.execute("REPLACE INTO files VALUES (?, ?, ?, ?, ?)", row)


def file_under(
    database: sqlite3.Connection, name: str, key: ReviewKey, record: Record | None
) -> None:
    """Note a review's pixels and patient, and this file as one that it is used with."""
    patient = record.patient if record else None
    if key.patient and (patient is None or key.patient.issuer or key.owner != patient.id_key):
        patient = key.patient
    database.execute("REPLACE INTO reviews VALUES (?, ?, ?)", [name, key.pixels, as_json(patient)])
    database.execute("DELETE FROM review_files WHERE review=? AND path=''", [name])
    database.execute("REPLACE INTO review_files VALUES (?, ?, ?, ?)", [name, *key.file])
    note_file(database, key)


def select(database: sqlite3.Connection, chosen: str, **values: object) -> list[Record]:
    """The records whose IDs this query gives, the newest first."""
    files, parts = defaultdict(list), defaultdict(list)
    query = f"SELECT * FROM review_files WHERE review IN ({chosen})"
    for name, *file in database.execute(query, values):
        files[name].append(KnownFile(*file))
    query = f"SELECT * FROM review_values WHERE review IN ({chosen})"
    for name, part, value in database.execute(query, values):
        parts[name].append(f'"{part}":{value}')
    query = f"SELECT * FROM reviews WHERE id IN ({chosen}) ORDER BY rowid DESC"
    return [
        Record(
            name,
            pixels,
            msgspec.json.decode(str(patient), type=Patient | None),
            tuple(files[name]),
            msgspec.json.decode(f"{{{','.join(parts[name])}}}", type=Review),
        )
        for name, pixels, patient in database.execute(query, values)
    ]


def delete_review(database: sqlite3.Connection, name: str) -> None:
    unused = (
        "SELECT pixels FROM reviews WHERE id=:id AND pixels NOT IN (SELECT name FROM entry_names)"
    )
    own = "path IN (SELECT path FROM review_files WHERE review=:id)"
    database.execute(f"DELETE FROM files WHERE {own} AND pixels IN ({unused})", {"id": name})
    database.execute("DELETE FROM reviews WHERE id=?", [name])
    database.execute("DELETE FROM review_files WHERE review=?", [name])
    database.execute("DELETE FROM review_values WHERE review=?", [name])


def as_json(value: object) -> str:
    return msgspec.json.encode(value).decode()


def _edit(database: sqlite3.Connection, edit: Edit, new_name: str) -> None:
    found = find(database, edit.key)
    name = found.record.id if found.record else new_name
    review = found.review.merged(edit.before, edit.after)
    if review == NO_REVIEW:
        delete_review(database, name)
        return
    file_under(database, name, edit.key, found.record)
    for part in (field.name for field in fields(Review)):
        if (value := getattr(review, part)) != getattr(found.review, part):
            row = name, part, as_json(value)
            database.execute("REPLACE INTO review_values VALUES (?, ?, ?)", row)


def _entries(database: sqlite3.Connection, chosen: str, **values: object) -> list[Entry]:
    rows = database.execute(f"SELECT content FROM entries WHERE {chosen}", values)
    return [ENTRY_DECODER.decode(str(content)) for (content,) in rows]
