"""The entries of the clinic's record: who said what about which photos, and when.

A decision is never changed or deleted. A later entry replaces or withdraws it.
"""

import os
from datetime import date, datetime
from enum import StrEnum, auto
from typing import Any, NamedTuple

from msgspec import Struct, field

from maculamap.clinic.keys import ReviewKey
from maculamap.geometry.laterality import Eye
from maculamap.photos.details import Patient, isolated
from maculamap.signs.names import Sign


class DecisionKind(StrEnum):
    """The decisions, in the order of their keys."""

    REFER = auto()
    ROUTINE = auto()
    UNGRADABLE = auto()
    URGENT = auto()

    @property
    def label(self) -> str:
        return {"refer": "Refer for OCT", "urgent": "Urgent referral"}.get(self, self.capitalize())

    @property
    def is_referral(self) -> bool:
        return self in (DecisionKind.URGENT, DecisionKind.REFER)


BY_URGENCY = DecisionKind.URGENT, DecisionKind.REFER, DecisionKind.UNGRADABLE, DecisionKind.ROUTINE


class Occasion(NamedTuple):
    """When a visit was. Photos that state no day are told apart by when and where they were put."""

    day: date | None = None
    written: date | None = None
    """None in an entry from version 0.4, which kept no dates."""
    folder: str = ""


class RecordedPhoto(Struct, frozen=True):
    """A photo of the visit, as it was when an entry was made."""

    key: ReviewKey
    eye: Eye | None = None
    was_seen: bool = True
    is_named_by_file: bool = False
    """Whether only its file's name could say whose it is, so that a new pattern may say more."""


class Entry(Struct, frozen=True, kw_only=True, tag=True):
    id: str = field(default_factory=lambda: os.urandom(12).hex())
    reader: str
    when: datetime
    """With the time zone in which it was made."""
    patient: Patient | None
    occasion: Occasion
    photos: tuple[RecordedPhoto, ...]

    @property
    def day(self) -> date | None:
        return self.occasion.day

    @property
    def signature(self) -> str:
        """Who made the entry, and when."""
        return f"{isolated(self.reader) or 'Unsigned'}, {self.when:%Y-%m-%d %H:%M}"


class Attendance(Entry, frozen=True, kw_only=True):
    """Puts a visit into its patient's history though nobody has decided it."""


class Decision(Entry, frozen=True, kw_only=True):
    """One reader's decision about a visit. The program never makes one."""

    kind: DecisionKind
    reason: str = ""
    replaces: tuple[str, ...] = ()
    """The IDs of the reader's own earlier decisions, or of everyone's if it settles the visit."""
    settles: bool = False


class Withdrawal(Entry, frozen=True, kw_only=True):
    """Takes back entries of the same reader. Withdrawing a withdrawal restores them."""

    of: tuple[str, ...]


class VisitNote(Entry, frozen=True, kw_only=True):
    """A reader's note on the whole visit, which is saved over itself as they type."""

    text: str


class Grade(Entry, frozen=True, kw_only=True):
    """What a reader says about one eye, whose photos are the entry's."""

    sign: Sign | None
    """None where the question is whether the eye is ungradable."""
    is_present: bool | None
    """None takes an earlier answer back."""
    program_signs: tuple[Sign, ...] = ()
    """What the program had found in that eye."""


class Identity(Entry, frozen=True, kw_only=True):
    """A reader's answer about someone who has this patient's ID but other details."""

    other: Patient
    is_same: bool


class Reported(Entry, frozen=True, kw_only=True):
    """A report was written of the visit while it had this checksum and these decisions."""

    checksum: str
    decisions: tuple[str, ...] = ()


class PatientConfirmed(Entry, frozen=True, kw_only=True):
    """The reader confirmed that the visit may be filed in an archive under this patient."""


class Delivery(Entry, frozen=True, kw_only=True):
    """A report on its way to an archive. Of several entries with one document, the last counts."""

    archive: str
    study_uid: str
    series_uid: str
    document_uid: str
    checksum: str
    is_confirmed: bool
    message: str = ""
    replaces: str = ""
    """The UID of the document that this one corrects."""


AnyEntry = (
    Attendance
    | Decision
    | Withdrawal
    | VisitNote
    | Grade
    | Identity
    | Reported
    | PatientConfirmed
    | Delivery
)
"""The types that the store reads. Their names are part of its format."""


def withdrawal(entry: Entry, when: datetime, **fields: Any) -> Withdrawal:
    """A withdrawal that belongs to the same reader and the same visit as an entry."""
    about = {name: getattr(entry, name) for name in ("reader", "patient", "occasion", "photos")}
    return Withdrawal(when=when, **about, **fields)


def lookup_names(entry: Entry) -> set[str]:
    """The names under which an entry is found: its photos' hashes, and its patient's ID."""
    names = {alias for photo in entry.photos for alias in photo.key.aliases}
    return names | {entry.patient.key} if entry.patient and entry.patient.is_identified else names
