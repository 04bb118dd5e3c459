"""What clinicians saved about a photo, and how two changes to it are merged."""

import hashlib
import json
import math
from collections import Counter
from dataclasses import dataclass, field, replace
from datetime import date
from typing import TypeVar

import msgspec
import numpy as np

from maculamap.errors import RefusalError
from maculamap.geometry.grid import FIELD_MM
from maculamap.geometry.laterality import Eye
from maculamap.geometry.shapes import MIDDLE, Place
from maculamap.macula.placement import Corrections
from maculamap.oct.maps import SCAN_LIMITS_MM, OctMap
from maculamap.oct.scans import Mismatch, ScanHeader
from maculamap.photos.details import Details, Patient
from maculamap.thickness.etdrs import Sector

STORED_TYPE = np.dtype("<f4")
Value = TypeVar("Value")


@dataclass(frozen=True)
class Attachment:
    """An OCT map's values, without its file's name: that may name a patient, or move."""

    values: bytes = field(repr=False)
    """A square of any side, row by row."""
    description: str
    eye: Eye | None = None
    field_mm: float = FIELD_MM
    fovea: Place = MIDDLE
    is_confirmed: bool = False
    """Whether the user has vouched for the eye, the field and the fovea as they stand here."""
    device: str = ""
    patient: Patient | None = field(default=None, repr=False)
    """Whose scan the file says it is."""
    dates: tuple[date, ...] = field(default=(), repr=False)
    """The scan's date, or both readings of one such as 3/4/2024."""
    printed_um: tuple[tuple[Sector, float], ...] = ()
    """The sector means that the device's report prints."""

    def __post_init__(self) -> None:
        if not self.oct_map.thickness_um.size:
            raise ValueError("an OCT map is empty")
        if not SCAN_LIMITS_MM[0] <= self.field_mm <= SCAN_LIMITS_MM[1]:
            raise ValueError("an OCT map has an impossible width")

    @classmethod
    def from_map(cls, oct_map: OctMap, header: ScanHeader | None = None) -> "Attachment":
        return cls(
            oct_map.thickness_um.astype(STORED_TYPE).tobytes(),
            oct_map.description,
            oct_map.eye,
            oct_map.field_mm,
            oct_map.fovea,
            device=oct_map.device,
            patient=header.details.patient if header else None,
            dates=header.dates if header else (),
            printed_um=tuple(oct_map.printed_um.items()),
        )

    def mismatch_with(self, photo: Details) -> Mismatch:
        return Mismatch.between(photo, self.patient, self.eye, self.dates)

    @property
    def oct_map(self) -> OctMap:
        values = np.frombuffer(self.values, STORED_TYPE)
        thickness_um = values.reshape((math.isqrt(values.size),) * 2)
        return OctMap(
            thickness_um,
            self.description,
            self.field_mm,
            self.eye,
            self.fovea,
            device=self.device,
            printed_um=dict(self.printed_um),
        )

    def confirmed_map(self) -> OctMap:
        """The map for a comparison. Raises RefusalError until the user has confirmed it."""
        if not (self.is_confirmed and self.eye):
            raise RefusalError(
                "There is no difference to show until the OCT's eye, scale and centre are "
                "confirmed."
            )
        return self.oct_map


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
