"""The data of an export: what it may say and show. Anonymity is decided here."""

from dataclasses import dataclass
from datetime import date

from maculamap.arrays import Array
from maculamap.clinic.examination import NOT_IDENTIFIED, Examination
from maculamap.errors import RefusalError
from maculamap.estimate.estimator import Estimate
from maculamap.files import printable
from maculamap.geometry.shapes import Square
from maculamap.photos.details import Patient
from maculamap.photos.photo import Photo
from maculamap.thickness.colours import TOPCON, ColourScale

CONTEXT_CROPS = 1.75
"""The photo is shown this many crops wide, which takes in the disc."""
PICTURE_PX = 512


@dataclass(frozen=True)
class ExportData:
    estimate: Estimate
    scale: ColourScale
    _photo: Photo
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
        return self.patient.label if self.patient else NOT_IDENTIFIED

    @property
    def eye_label(self) -> str:
        eye = self.estimate.macula.eye
        return eye.label if eye else "Eye unknown"

    @property
    def source_label(self) -> str:
        return " · ".join(str(part) for part in (self.taken, self.file_name) if part)

    @property
    def statement(self) -> str:
        """The caveat, the model's name and the warnings, for a file with room for one text."""
        model = self.estimate.model
        return " ".join([model.caveat, f"{model.label}.", *self.estimate.warnings])

    @property
    def picture(self) -> Array:
        return self._cut(self.picture_square)

    @property
    def retina(self) -> Array:
        return self._cut(self.estimate.macula.crop)

    def _cut(self, square: Square) -> Array:
        cut = self._photo.anonymous_patch if self.anonymous else self._photo.patch
        return cut(square, PICTURE_PX, oversampling=1).retina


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
        return ExportData(estimate, scale, examination.photo, square, anonymous=True)
    details = examination.photo.details
    # A typed-in patient who is not the file's must not be filed in the file's study.
    is_files_patient = examination.patient == details.patient
    return ExportData(
        estimate,
        scale,
        examination.photo,
        square,
        anonymous=False,
        patient=examination.patient,
        taken=details.taken,
        file_name=printable(examination.path.name),
        notes=examination.review.notes,
        dicom_study=details.dicom_study if is_files_patient else (),
    )
