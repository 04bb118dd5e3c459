"""The data of an export: what it may say and show. Anonymity is decided here."""

from dataclasses import dataclass, replace
from datetime import date
from functools import cached_property

import numpy as np

from maculamap.arrays import Array, resize_square
from maculamap.clinic.examination import NOT_IDENTIFIED, Examination
from maculamap.errors import RefusalError
from maculamap.estimate.estimator import Estimate
from maculamap.files import printable
from maculamap.geometry.shapes import Square
from maculamap.photos.details import Patient
from maculamap.photos.photo import Patch
from maculamap.signs.signs import Signs
from maculamap.thickness.colours import TOPCON, ColourScale
from maculamap_app.drawing.hatching import with_hatching
from maculamap_app.drawing.summary import Summary, source_label, summary_of

CONTEXT_CROPS = 1.75
"""The photo is shown this many crops wide, which takes in the disc."""
PICTURE_PX = 512


@dataclass(frozen=True)
class ExportData:
    estimate: Estimate
    scale: ColourScale
    picture_square: Square
    anonymous: bool
    patient: Patient | None = None
    taken: date | None = None
    file_name: str = ""
    notes: str = ""
    dicom_study: tuple[tuple[str, str], ...] = ()

    @property
    def patient_label(self) -> str:
        if self.anonymous:
            return "Anonymous"
        return self.patient.full_label if self.patient else NOT_IDENTIFIED

    @property
    def eye_label(self) -> str:
        eye = self.estimate.macula.eye
        return eye.label if eye else "Eye unknown"

    @property
    def source_label(self) -> str:
        return source_label(self.taken, self.file_name)

    @property
    def summary(self) -> Summary:
        return summary_of(self.estimate)

    @property
    def caveat(self) -> str:
        """The caveat, with the model's name."""
        return f"{self.estimate.model.caveat} {self.estimate.model.label}."

    @property
    def statement(self) -> str:
        """The caveat and the summary, for a file with room for one text."""
        return f"{self.caveat} {self.summary.text}"

    @property
    def signs(self) -> Signs:
        """The signs, with masks that trace nothing which the pictures leave out."""
        signs = self.estimate.signs
        return signs_within(signs, self.crop.inside) if self.anonymous else signs

    @cached_property
    def colours(self) -> Array:
        """The map's picture, with its hatching."""
        return with_hatching(self.scale.paint(self.estimate.thickness_um), self.estimate.hatched)

    @property
    def picture(self) -> Array:
        return self._cut(self.picture_square).retina

    @cached_property
    def crop(self) -> Patch:
        return self._cut(self.estimate.macula.crop)

    def _cut(self, square: Square) -> Patch:
        photo = self.estimate.macula.photo
        cut = photo.anonymous_patch if self.anonymous else photo.patch
        return cut(square, PICTURE_PX, oversampling=1)


def signs_within(signs: Signs, shown: Array) -> Signs:
    """These signs with no mask outside `shown`, where an outline could trace a written name."""
    keep = resize_square(shown.astype(np.float32), signs.grid.size_px) > 0.99
    return replace(
        signs,
        regions={sign: mask & keep for sign, mask in signs.regions.items()},
        lesion_masks={lesion: mask & keep for lesion, mask in signs.lesion_masks.items()},
    )


def export_data_of(
    examination: Examination, scale: ColourScale = TOPCON, *, anonymous: bool = False
) -> ExportData:
    estimate = examination.estimate
    if estimate is None:
        raise RefusalError(examination.refusal)
    crop = estimate.macula.crop
    # A camera may burn a name into any part of the picture but the macula.
    shows_context = not anonymous and not examination.review.corrections.whole
    square = Square(crop.centre, crop.size_px * CONTEXT_CROPS) if shows_context else crop
    if anonymous:
        return ExportData(estimate, scale, square, anonymous=True)
    details = examination.photo.details
    # A typed-in patient who is not the file's must not be filed in the file's study.
    is_files_patient = examination.patient == details.patient
    return ExportData(
        estimate,
        scale,
        square,
        anonymous=False,
        patient=examination.patient,
        taken=details.taken,
        file_name=printable(examination.path.name),
        notes=examination.review.notes,
        dicom_study=details.dicom_study if is_files_patient else (),
    )
