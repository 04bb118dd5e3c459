"""A photo of the list, which is filled in from its name, then its header, then its pixels."""

import hashlib
import sqlite3
from collections.abc import Iterable, Iterator, Mapping
from contextlib import closing, contextmanager, suppress
from dataclasses import dataclass, replace
from functools import cache, cached_property
from pathlib import Path

import msgspec

from maculamap.bundles.manifest import MANIFEST_FILE
from maculamap.clinic import keys
from maculamap.clinic.examination import Examination
from maculamap.clinic.keys import KnownFile, ReviewKey, Stamp
from maculamap.clinic.review import NO_REVIEW, Review
from maculamap.clinic.store import Store
from maculamap.errors import PhotoError
from maculamap.geometry.laterality import Eye
from maculamap.macula.placement import Corrections
from maculamap.photos.details import Details, Patient
from maculamap.photos.patterns import NamePattern
from maculamap.photos.reading import load_photo, read_details
from maculamap.signs.names import Sign
from maculamap_resources import LANDMARK_MODEL, SIGNS_MODEL

KEPT_PHOTOS = 100_000
PATIENCE_S = 0.5
TABLE = "CREATE TABLE IF NOT EXISTS summaries (path TEXT PRIMARY KEY, method TEXT, content BLOB)"
WANTED = (
    "SELECT path, content FROM summaries "
    "WHERE method = ? AND path IN (SELECT value FROM json_each(?))"
)
NO_DETAILS = Details()


@dataclass(frozen=True)
class PhotoSummary:
    """A photo's signs and quality. No thickness model has a part in them."""

    corrections: Corrections
    """The corrections with which the photo was estimated."""
    pictured_eye: Eye | None = None
    refusal: str = ""
    """Why the photo is ungradable, or why its file does not open."""
    signs: tuple[Sign, ...] = ()
    swelling_score: float = 0.0
    is_doubtful: bool = False
    """Whether the estimate may be wholly wrong."""
    warnings: int = 0
    sharpness: float = 0.0
    opens: bool = True

    @classmethod
    def of_unreadable(cls, corrections: Corrections, refusal: str) -> "PhotoSummary":
        return cls(corrections, refusal=refusal, is_doubtful=True, opens=False)

    @property
    def rank(self) -> tuple[bool, bool, int, float]:
        """A sort key that puts the best photo first. Signs have no part in it."""
        return bool(self.refusal), self.is_doubtful, self.warnings, -self.sharpness


def summary_of(examination: Examination) -> PhotoSummary:
    corrections, detection = examination.review.corrections, examination.detection
    if (estimate := examination.estimate) is None:
        landmarks = None if detection.upright_turn else detection.landmarks
        return PhotoSummary(corrections, landmarks.eye if landmarks else None, examination.refusal)
    macula = estimate.macula
    return PhotoSummary(
        corrections,
        macula.pictured_eye,
        signs=tuple(estimate.signs),
        swelling_score=float(estimate.signs.swelling_score),
        is_doubtful=any(finding.is_grave for finding in macula.findings),
        warnings=len(macula.findings),
        sharpness=float(macula.quality.sharpness),
    )


@dataclass(frozen=True)
class Cached:
    """What one version of a file gave."""

    stamp: Stamp
    header: Details
    pixels: str
    sha256: str
    summary: PhotoSummary


class SummaryCache:
    """What was found in each photo, by its stored path, so that a folder reopens at once.

    It is a file of its own beside the reviews. So it never locks them, and since all that it holds
    can be worked out again, no fault in it is worth a word to the user.
    """

    def __init__(self, folder: Path) -> None:
        self.path = folder / "summaries.sqlite"

    def read(self, paths: Iterable[str]) -> dict[str, Cached]:
        found = {}
        decoder = msgspec.json.Decoder(Cached)
        with self._forgiving_faults():
            if self.path.exists():
                with closing(self._connect()) as database:
                    wanted = _method(), msgspec.json.encode(list(paths)).decode()
                    for path, content in database.execute(WANTED, wanted):
                        with suppress(msgspec.DecodeError):
                            found[path] = decoder.decode(content)
        return found

    def write(self, photos: Mapping[str, Cached]) -> None:
        """Keep these, and forget the oldest beyond KEPT_PHOTOS."""
        rows = [(path, _method(), msgspec.json.encode(one)) for path, one in photos.items()]
        if not rows:
            return
        with self._forgiving_faults():
            self.path.touch(mode=0o600)
            with closing(self._connect()) as database, database:
                database.execute("PRAGMA secure_delete = ON")
                database.execute(TABLE)
                database.executemany("REPLACE INTO summaries VALUES (?, ?, ?)", rows)
                oldest = "DELETE FROM summaries WHERE rowid <= last_insert_rowid() - ?"
                database.execute(oldest, [KEPT_PHOTOS])

    def _connect(self) -> sqlite3.Connection:
        return sqlite3.connect(self.path, timeout=PATIENCE_S)

    @contextmanager
    def _forgiving_faults(self) -> Iterator[None]:
        """A locked or full cache is passed over, and a damaged one is started afresh."""
        try:
            yield
        except (OSError, sqlite3.OperationalError):
            pass
        except sqlite3.DatabaseError:
            with suppress(OSError):
                self.path.unlink()


@cache
def _method() -> str:
    """A checksum of whatever makes a summary: this version, and its finder and signs model."""
    from importlib.metadata import version

    manifests = ((model / MANIFEST_FILE).read_bytes() for model in (LANDMARK_MODEL, SIGNS_MODEL))
    return hashlib.sha256(b"".join([version("maculamap").encode(), *manifests])).hexdigest()[:16]


@dataclass(frozen=True)
class ListedPhoto:
    path: Path
    stamp: Stamp
    details: Details = NO_DETAILS
    """By the file's header and its name."""
    header: Details | None = None
    """By the header alone, once that has been read."""
    pixels: str = ""
    sha256: str = ""
    """The hashes of its pixels and of its bytes, once they are known."""
    summary: PhotoSummary | None = None
    review: Review = NO_REVIEW

    @cached_property
    def key(self) -> ReviewKey:
        """A file that has not been read whole, or does not open, has only a draft's key."""
        if not self.sha256:
            return keys.draft_key(self.path, self.stamp)
        file = KnownFile(keys.stored_path(self.path), self.sha256, self.stamp.size_bytes)
        return ReviewKey(self.pixels, keys.filed_patient(self.details), file, self.stamp)

    @property
    def patient(self) -> Patient | None:
        return self.review.patient or keys.filed_patient(self.details)

    @property
    def eye(self) -> Eye | None:
        pictured = self.summary.pictured_eye if self.summary else None
        return self.review.corrections.eye or self.details.eye or pictured

    @property
    def is_estimated(self) -> bool:
        """Whether it has a summary, and one of its present corrections."""
        return self.summary is not None and self.summary.corrections == self.review.corrections

    @property
    def rank(self) -> tuple[bool, bool, int, float]:
        """A sort key, the best first. A photo that is yet to be judged precedes a refused one."""
        return self.summary.rank if self.summary else (True, False, -1, 0.0)

    def under(self, pattern: NamePattern) -> "ListedPhoto":
        return replace(self, details=pattern.apply(self.path, self.header or NO_DETAILS))

    def examined(self, examination: Examination) -> "ListedPhoto":
        """The photo with what a stored examination of this version of its file has found."""
        assert examination.key
        pixels, sha256 = examination.key.pixels, examination.key.file.sha256
        header, summary = examination.header, summary_of(examination)
        return replace(self, header=header, pixels=pixels, sha256=sha256, summary=summary)

    def unreadable(self, refusal: str) -> "ListedPhoto":
        summary = PhotoSummary.of_unreadable(self.review.corrections, refusal)
        return replace(self, header=self.header or NO_DETAILS, summary=summary)


def listed(
    stamps: Mapping[Path, Stamp], pattern: NamePattern, cache: SummaryCache
) -> Iterator[ListedPhoto]:
    """Each file as the cache has it, or else by its name alone. No file is read."""
    names = [keys.stored_path(path) for path in stamps]
    known = cache.read(names)
    for (path, stamp), name in zip(stamps.items(), names, strict=True):
        if (one := known.get(name)) and one.stamp == stamp:
            details = pattern.apply(path, one.header)
            yield ListedPhoto(path, stamp, details, one.header, one.pixels, one.sha256, one.summary)
        else:
            yield ListedPhoto(path, stamp, pattern.apply(path, NO_DETAILS))


def with_header(photo: ListedPhoto, pattern: NamePattern) -> ListedPhoto:
    return replace(photo, header=replace(read_details(photo.path), dicom_study=())).under(pattern)


def recognised(photo: ListedPhoto, store: Store) -> ListedPhoto:
    """The photo with its hashes, if the store may know its file. Raises StoreError."""
    owner = (keys.filed_patient(photo.details) or Patient()).id_key
    by_name, by_size = store.may_know(keys.stored_path(photo.path), photo.stamp.size_bytes, owner)
    with suppress(PhotoError):
        if by_name or by_size:
            sha256 = keys.known_file(photo.path).sha256
            pixels = store.pixels_of(sha256)
            if pixels is None and by_name:  # Its header may have been edited.
                pixels = keys.review_key(photo.path, load_photo(photo.path)).pixels
            if pixels is not None:
                return replace(photo, pixels=pixels, sha256=sha256)
    return photo


def saved_review(path: Path, details: Details, store: Store) -> Review:
    """A file's review. Only a file that could have one is read. Raises StoreError."""
    return store.find(recognised(ListedPhoto(path, keys.stamp_of(path), details), store).key).review


def keep(photos: Iterable[ListedPhoto], cache: SummaryCache) -> None:
    """Cache what was found in these. A file that did not open may well open next time."""
    cache.write(
        {
            one.key.file.path: Cached(one.stamp, one.header, one.pixels, one.sha256, one.summary)
            for one in photos
            if one.header and one.summary and one.summary.opens
        }
    )
