"""What an import takes from the viewer: corrections to photos, and the OCT maps attached there."""

from dataclasses import replace
from functools import partial
from pathlib import Path

from maculamap.clinic.keys import review_key
from maculamap.clinic.listing import saved_review
from maculamap.clinic.records import Record
from maculamap.clinic.review import Attachment, Review
from maculamap.clinic.store import Store
from maculamap.datasets.importing.matching import too_far_apart
from maculamap.datasets.importing.records import (
    LeftOut,
    Measurement,
    Origin,
    PhotoRecord,
    Reason,
    ScanRecord,
)
from maculamap.errors import PhotoError
from maculamap.photos.details import Details
from maculamap.photos.patterns import NamePattern
from maculamap.photos.photo import Photo
from maculamap.photos.reading import load_photo, read_details

UNCONFIRMED = "Its OCT map's eye, scale and centre have not been confirmed in the viewer."
GONE = "The photo that an OCT map was attached to is no longer there; open it in the viewer again."


class SavedReviews:
    def __init__(self, store: Store) -> None:
        self._store = store

    def applied_to(self, record: PhotoRecord) -> PhotoRecord:
        return _reviewed(record, saved_review(record.source.path, record.details, self._store))

    def attached(
        self, pattern: NamePattern, max_days: int
    ) -> tuple[list[tuple[PhotoRecord, ScanRecord]], list[LeftOut]]:
        couples, left_out = [], []
        for saved in self._store.with_oct():
            paths = [Path(name) for name in sorted(saved.paths)] or [Path("A photo")]
            source = Origin(next((path for path in paths if path.is_file()), paths[0]))
            attachment = saved.review.oct
            if not (attachment and attachment.is_confirmed and attachment.eye):
                left_out.append(LeftOut(source, Reason.UNCONFIRMED, UNCONFIRMED))
                continue
            taken = (
                saved.review.taken or pattern.apply(source.path, read_details(source.path)).taken
            )
            details = Details(saved.review.patient or saved.patient, taken, attachment.eye)
            mismatch = attachment.mismatch_with(details)
            if mismatch.patient_facts:
                left_out.append(LeftOut(source, Reason.TWO_PEOPLE, mismatch.sentences[0]))
                continue
            if mismatch.days > max_days:
                message = too_far_apart("scan", mismatch.days, max_days)
                left_out.append(LeftOut(source, Reason.TOO_FAR_APART, message))
                continue
            photo = PhotoRecord(source, details, partial(_same_photo, source.path, saved))
            scan = ScanRecord(
                source, replace(details, taken=None), partial(_measurement, attachment)
            )
            couples.append((_reviewed(photo, saved.review), scan))
        return couples, left_out


def _reviewed(record: PhotoRecord, review: Review) -> PhotoRecord:
    patient, eye = review.patient or record.details.patient, review.corrections.eye
    taken = review.taken or record.details.taken
    details = replace(record.details, patient=patient, taken=taken, eye=eye or record.details.eye)
    return replace(record, details=details, corrections=review.corrections)


def _same_photo(path: Path, saved: Record) -> Photo:
    """The photo of a review. A camera may have given its file's name to another patient since."""
    if not (path.is_file() and saved.is_of(review_key(path, photo := load_photo(path)))):
        raise PhotoError(GONE)
    return photo


def _measurement(attachment: Attachment) -> Measurement:
    oct_map = attachment.oct_map
    return Measurement(oct_map.device, oct_map)
