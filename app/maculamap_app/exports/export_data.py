"""The data of an export: what it may say and show. Anonymity is decided here."""

from collections.abc import Mapping
from dataclasses import dataclass, field, fields, replace
from datetime import date
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np

from maculamap.arrays import Array, resize_square
from maculamap.clinic.examination import NOT_IDENTIFIED, Examination
from maculamap.errors import RefusalError
from maculamap.estimate.estimator import Estimate
from maculamap.files import printable
from maculamap.geometry.laterality import Eye
from maculamap.geometry.shapes import Square
from maculamap.photos.details import Patient
from maculamap.photos.photo import Patch, Photo
from maculamap.signs.signs import Signs
from maculamap.thickness.colours import OCT_COLOURS, ColourScale
from maculamap_app.drawing.summary import Summary, source_label, summary_of

if TYPE_CHECKING:  # They need Qt, which the exports of numbers do without.
    from maculamap_app.drawing.oct_comparison import OctComparison
    from maculamap_app.drawing.scenes import Scene

CONTEXT_CROPS = 1.75
"""The photo is shown this many crops wide, which takes in the disc."""
PICTURE_PX = 512


@dataclass(frozen=True, kw_only=True)
class PhotoData:
    """Whose photo it is. In an anonymous export, all but the eye is empty."""

    anonymous: bool
    eye: Eye | None
    patient: Patient | None = None
    taken: date | None = None
    file_name: str = ""
    notes: Mapping[str, str] = field(default_factory=dict)
    """By author."""
    dicom_study: tuple[tuple[str, str], ...] = ()
    examination: Examination | None = field(default=None, repr=False)
    """None for a file that does not open. Exports read it only through this module."""

    @property
    def patient_label(self) -> str:
        if self.anonymous:
            return "Anonymous"
        return self.patient.full_label if self.patient else NOT_IDENTIFIED

    @property
    def eye_label(self) -> str:
        return self.eye.label if self.eye else "Eye unknown"

    @property
    def source_label(self) -> str:
        return source_label(self.taken, self.file_name)

    def ungradable(self, refusal: str) -> "UngradableData":
        """The same photo without its estimate."""
        whose = {part.name: getattr(self, part.name) for part in fields(PhotoData)}
        whose["examination"] = self.examination and replace(self.examination, estimate=None)
        return UngradableData(refusal=refusal, **whose)

    def clean_photo(self, size_px: int) -> Array | None:
        """The photographed area without marks, no finer than `size_px`, if it may be shown."""
        if self.anonymous or self.examination is None:
            return None
        return self.examination.photo.field_picture(size_px)

    def oct(self, scale: ColourScale) -> "OctComparison | None":
        """The attached OCT, if there is one."""
        from maculamap_app.drawing.oct_comparison import compare_with_oct
        from maculamap_app.drawing.scenes import estimate_scene

        if not (self.examination and (attached := self.examination.review.oct)):
            return None
        estimate = self.examination.estimate
        scene = estimate_scene(estimate, scale) if estimate else None
        comparison = compare_with_oct(self.examination, attached, scene, scale)
        return comparison.anonymous() if self.anonymous else comparison


@dataclass(frozen=True, kw_only=True)
class UngradableData(PhotoData):
    """A photo without an estimate, which only a report takes."""

    refusal: str


@dataclass(frozen=True, kw_only=True)
class ExportData(PhotoData):
    """A photo with its estimate."""

    estimate: Estimate
    scale: ColourScale
    picture_square: Square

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
    def scene(self) -> "Scene":
        """The map. An anonymous one has no vessels, since faint writing would pass for them."""
        from maculamap_app.drawing.scenes import estimate_scene

        scene = estimate_scene(self.estimate, self.scale)
        return replace(scene, vessels=None) if self.anonymous else scene

    @property
    def picture(self) -> Array:
        return self._cut(self.picture_square, PICTURE_PX).retina

    @cached_property
    def crop(self) -> Patch:
        return self._cut(self.estimate.macula.crop, PICTURE_PX)

    def clean_photo(self, size_px: int) -> Array | None:
        if self.anonymous:
            return self._cut(self.estimate.macula.crop, size_px).retina[..., :3]
        return self._photo.field_picture(size_px)

    @property
    def _photo(self) -> Photo:
        return self.estimate.macula.photo

    def _cut(self, square: Square, size_px: int) -> Patch:
        cut = self._photo.anonymous_patch if self.anonymous else self._photo.patch
        return cut(square, size_px, oversampling=1)


EyeData = ExportData | UngradableData


def signs_within(signs: Signs, shown: Array) -> Signs:
    """These signs with no mask outside `shown`, where an outline could trace a written name."""
    keep = resize_square(shown.astype(np.float32), signs.grid.size_px) > 0.99
    return replace(
        signs,
        regions={sign: mask & keep for sign, mask in signs.regions.items()},
        lesion_masks={lesion: mask & keep for lesion, mask in signs.lesion_masks.items()},
    )


def export_data_of(
    examination: Examination, scale: ColourScale = OCT_COLOURS, *, anonymous: bool = False
) -> ExportData:
    """Raises RefusalError for a photo without an estimate."""
    estimate = examination.estimate
    if estimate is None:
        raise RefusalError(examination.refusal)
    crop = estimate.macula.crop
    # A camera may burn a name into any part of the picture but the macula.
    shows_context = not anonymous and not examination.review.corrections.whole
    square = Square(crop.centre, crop.size_px * CONTEXT_CROPS) if shows_context else crop
    whose = _whose(examination, anonymous=anonymous)
    return ExportData(estimate=estimate, scale=scale, picture_square=square, **whose)


def eye_data_of(examination: Examination, scale: ColourScale, *, anonymous: bool) -> EyeData:
    if examination.estimate:
        return export_data_of(examination, scale, anonymous=anonymous)
    return UngradableData(refusal=examination.refusal, **_whose(examination, anonymous=anonymous))


def _whose(examination: Examination, *, anonymous: bool) -> dict[str, Any]:
    """The fields of `PhotoData`."""
    nameless = {"anonymous": anonymous, "eye": examination.eye, "examination": examination}
    if anonymous:
        return nameless
    details = examination.photo.details
    # A typed-in patient who is not the file's must not be filed in the file's study.
    is_files_patient = examination.patient == details.patient
    return nameless | {
        "patient": examination.patient,
        "taken": examination.details.taken,
        "file_name": printable(examination.path.name),
        "notes": examination.review.notes,
        "dicom_study": details.dicom_study if is_files_patient else (),
    }
