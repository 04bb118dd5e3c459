"""Decide which of the saved reviews of some pixels belongs to a photo."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial

from maculamap.clinic.keys import KnownFile, ReviewKey, share_reviews
from maculamap.clinic.review import NO_REVIEW, Review
from maculamap.photos.details import Patient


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
