"""Read what versions 0.2 to 0.4 saved, when a decision was a field of each photo's review."""

import re
import sqlite3
from contextlib import suppress
from dataclasses import dataclass, field
from datetime import UTC, datetime
from typing import Any

import msgspec

from maculamap.clinic import entries, tables
from maculamap.clinic.attachment import Attachment
from maculamap.clinic.keys import MISSING, KnownFile, ReviewKey
from maculamap.clinic.review import Review, checksum_of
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


def read_change(content: bytes) -> tables.Change:
    """A change that an earlier version left waiting to be saved."""
    old = msgspec.json.decode(content, type=OldChange)
    added = old.after.entries(old.key)
    if old.before.decision != old.after.decision:
        for review in (old.before, old.after):
            for made in review.entries(old.key)[: bool(review.decision)]:
                # The withdrawal of a decision that was made again is saved over with an empty one.
                of = (made.id,) if review is old.before else ()
                added.append(entries.withdrawal(made, made.when, id=f"{made.id}-", of=of))
    edit = tables.Edit(old.key, old.before.review, old.after.review)
    return tables.Change(old.id, (edit,), tuple(added))


def convert_reviews(database: sqlite3.Connection) -> None:
    """Make entries of the decisions and the reports. A damaged review is left for `salvage`."""
    for pixels, patient, *file, content in database.execute(WHOLE_REVIEWS):
        with suppress(msgspec.DecodeError, RecursionError):
            filed = msgspec.json.decode(str(patient), type=Patient | None)
            key = ReviewKey(pixels, filed, KnownFile(*file), MISSING)
            tables.note_file(database, key)
            for entry in msgspec.json.decode(content or "{}", type=OldReview).entries(key):
                tables.put_entry(database, entry)
