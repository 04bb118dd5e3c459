"""What identifies a photo to the store: its pixels and its patient, and the file that it is in."""

import hashlib
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

import numpy as np

from maculamap.errors import PhotoError, reason
from maculamap.files import printable, read_file
from maculamap.photos.details import Details, Patient
from maculamap.photos.photo import Photo


class Stamp(NamedTuple):
    """A file's size and time, which change when it is rewritten."""

    size_bytes: int
    modified_ns: int


MISSING = Stamp(0, 0)


class KnownFile(NamedTuple):
    """A file that a review was used with. Version 0.2 kept no path, and a draft has no hash."""

    path: str
    sha256: str
    size_bytes: int


@dataclass(frozen=True)
class ReviewKey:
    pixels: str
    """A hash that no edit to the file's header changes."""
    patient: Patient | None
    """The patient by the file's header or its name, never as typed in."""
    file: KnownFile
    stamp: Stamp

    @property
    def draft(self) -> "ReviewKey":
        """The key of the notes that were typed before this very file had opened."""
        return _draft_key(self.file.path, self.stamp)

    @cached_property
    def aliases(self) -> frozenset[str]:
        """The photo is known by the hashes of its pixels, its bytes, and its name and time."""
        return frozenset({self.pixels, self.file.sha256, self.draft.pixels} - {""})

    @property
    def picture(self) -> str:
        """The alias that tells whether the photo was seen: the hash of its pixels, if known."""
        return self.pixels or self.file.sha256

    @property
    def owner(self) -> str:
        """The file's patient ID. It tells apart uncompressed files, which all have one size."""
        return self.patient.id_key if self.patient else ""

    def is_same_photo(self, other: "ReviewKey") -> bool:
        return self.pixels == other.pixels and share_reviews(self.patient, other.patient)


def stamp_of(path: Path) -> Stamp:
    with suppress(OSError):
        status = path.stat()
        return Stamp(status.st_size, status.st_mtime_ns)
    return MISSING


def full_path(path: Path) -> Path:
    """An absolute path without "..", so that the record knows a folder however it was typed."""
    return path.resolve() if ".." in path.parts else path.absolute()


def stored_path(path: Path) -> str:
    return printable(full_path(path))


def known_file(path: Path) -> KnownFile:
    try:
        content = read_file(path)
    except OSError as error:
        raise PhotoError(f"The file cannot be read: {reason(error)}.") from error
    return KnownFile(stored_path(path), hashlib.sha256(content).hexdigest(), len(content))


def review_key(path: Path, photo: Photo) -> ReviewKey:
    """The key of a photo that was just read from this file."""
    digest = hashlib.sha256(f"{photo.width}x{photo.height}".encode())
    digest.update(np.ascontiguousarray(photo.overview).data)
    patient = filed_patient(photo.details)
    return ReviewKey(digest.hexdigest(), patient, known_file(path), stamp_of(path))


def filed_patient(details: Details) -> Patient | None:
    """A file's patient, with any bytes of its name that are not valid text made printable."""
    patient = details.patient
    if patient is None or (patient.id + patient.name).isascii():
        return patient
    return replace(patient, id=printable(patient.id), name=printable(patient.name))


def draft_key(path: Path, stamp: Stamp) -> ReviewKey:
    """The key for notes on a file that is still loading, or that does not open."""
    return _draft_key(stored_path(path), stamp)


def _draft_key(name: str, stamp: Stamp) -> ReviewKey:
    digest = hashlib.sha256(f"{name} {stamp.size_bytes} {stamp.modified_ns}".encode())
    return ReviewKey(digest.hexdigest(), None, KnownFile(name, "", 0), stamp)


def share_reviews(one: Patient | None, other: Patient | None) -> bool:
    """Whether the same pixels under these two patients have one review.

    Under one ID, another name or birth date is a corrected header.
    """
    if one is None or other is None or one == other:
        return one == other
    if one.is_identified and other.is_identified:
        return not {"ID", "issuer"}.intersection(one.differences(other))
    return one.is_identified == other.is_identified and not one.differences(other)
