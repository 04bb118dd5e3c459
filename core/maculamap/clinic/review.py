"""What clinicians saved about a photo, and how two changes to it are merged."""

import hashlib
import json
from collections import Counter
from dataclasses import dataclass, field, replace
from datetime import date
from typing import TypeVar

import msgspec

from maculamap.clinic.attachment import Attachment
from maculamap.macula.placement import Corrections
from maculamap.photos.details import Patient

Value = TypeVar("Value")


@dataclass(frozen=True)
class Review:
    corrections: Corrections = field(default_factory=Corrections)
    notes: dict[str, str] = field(default_factory=dict)
    """By author, who is "" for a note of version 0.4 or earlier. None is empty."""
    patient: Patient | None = None
    """The patient as typed in, who takes the place of the one in the file."""
    oct: Attachment | None = None
    answered: tuple[str, ...] = ()
    """The IDs of other reviews that the user has taken over or turned down."""
    taken: date | None = None
    """The date as typed in."""

    @property
    def is_empty(self) -> bool:
        """Whether it holds nothing that another photo could take over."""
        return replace(self, answered=()) == Review()

    @property
    def checksum(self) -> str:
        """Changes whenever a report of the photo would."""
        notes = sorted(self.notes.items())
        return checksum_of(self.corrections, notes, self.patient, self.taken, self.oct)

    def with_note(self, author: str, text: str) -> "Review":
        notes = {name: note for name, note in (self.notes | {author: text}).items() if note}
        return replace(self, notes=notes)

    def merged(self, before: "Review", after: "Review") -> "Review":
        """This review with the change from `before` to `after` made to it, and no other.

        The turn, the crop and the marks change as one, since they share the turned photo's pixels.
        """
        three = self, before, after
        placement = _latest(*(replace(one.corrections, eye=None) for one in three))
        notes = {
            author: merged_notes(*(one.notes.get(author, "") for one in three))
            for author in self.notes | after.notes
        }
        return Review(
            replace(placement, eye=_latest(*(one.corrections.eye for one in three))),
            {author: note for author, note in notes.items() if note},
            _latest(*(one.patient for one in three)),
            _latest(*(one.oct for one in three)),
            _latest(*(one.answered for one in three)),
            _latest(*(one.taken for one in three)),
        )


NO_REVIEW = Review()


def checksum_of(*values: object) -> str:
    # Through JSON, as in the store, which reads a whole number back as a float.
    numbers_alike = json.loads(msgspec.json.encode(values), parse_int=float)
    return hashlib.sha256(repr(numbers_alike).encode()).hexdigest()[:16]


def merged_notes(current: str, before: str, after: str) -> str:
    """A three-way merge by lines. Where two people changed one line, both versions stay."""
    if before in (current, after):
        return _latest(current, before, after)
    lines, old, new = (text.split("\n") if text else [] for text in (current, before, after))
    kept = _without(lines[::-1], _without(old, new))[::-1]
    return "\n".join(kept + _without(new, old))


def _latest(current: Value, before: Value, after: Value) -> Value:
    return current if after == before else after


def _without(lines: list[str], unwanted: list[str]) -> list[str]:
    """The lines, less the first occurrence of each unwanted one."""
    counts, kept = Counter(unwanted), []
    for line in lines:
        counts[line] -= 1
        if counts[line] < 0:
            kept.append(line)
    return kept
