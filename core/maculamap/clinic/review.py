"""What a clinician saved about a photo. It is keyed by content, and so follows a moved file."""

import hashlib
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

from maculamap.clinic.attachment import Attachment
from maculamap.macula.placement import Corrections
from maculamap.photos.details import Patient


class PhotoKey(NamedTuple):
    sha256: str
    size_bytes: int


@dataclass(frozen=True)
class Review:
    corrections: Corrections = field(default_factory=Corrections)
    notes: str = ""
    patient: Patient | None = None
    """The patient as typed in, who takes the place of the one in the file."""
    oct: Attachment | None = None


def photo_key(path: Path) -> PhotoKey:
    with path.open("rb") as stream:
        return PhotoKey(hashlib.file_digest(stream, "sha256").hexdigest(), stream.tell())
