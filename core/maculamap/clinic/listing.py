"""A photo of the list, which is filled in from its name, then its header, then its pixels."""

from collections.abc import Iterable, Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path

from maculamap.clinic import keys
from maculamap.clinic.examination import Examination
from maculamap.clinic.keys import KnownFile, ReviewKey, Stamp
from maculamap.clinic.review import NO_REVIEW, Review
from maculamap.clinic.store import Store
from maculamap.clinic.summary import Summary, summary_of
from maculamap.clinic.summary_cache import Cached, SummaryCache
from maculamap.errors import PhotoError
from maculamap.geometry.laterality import Eye
from maculamap.photos.details import Details, Patient
from maculamap.photos.patterns import NamePattern
from maculamap.photos.reading import load_photo, read_details

NO_DETAILS = Details()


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
    summary: Summary | None = None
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
        summary = Summary.of_unreadable(self.review.corrections, refusal)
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
