"""What a file says about its photo."""

import re
from dataclasses import dataclass
from datetime import date

from maculamap.geometry.laterality import Eye


@dataclass(frozen=True)
class Patient:
    """A patient, known by an ID, a name, or both."""

    id: str = ""
    name: str = ""

    @property
    def label(self) -> str:
        return " · ".join(part for part in (self.name, self.id) if part)

    @property
    def key(self) -> str:
        """A key that two photos of one patient share."""
        return f"id:{self.id}" if self.id else f"name:{self.name.casefold()}"

    def is_same(self, other: "Patient") -> bool:
        """Whether this is the same person. One ID under two names is a mix-up, not a match."""
        names = {frozenset(re.findall(r"\w+", p.name.casefold())) for p in (self, other) if p.name}
        return self.key == other.key and len(names) <= 1


@dataclass(frozen=True)
class Details:
    patient: Patient | None = None
    taken: date | None = None
    eye: Eye | None = None
    mm_per_px: float | None = None
    dicom_study: tuple[tuple[str, str], ...] = ()
    """The patient and study attributes of a DICOM source, by keyword, for derived files to join."""
