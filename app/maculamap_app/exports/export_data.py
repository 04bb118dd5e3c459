"""The data of an export: what it may say and show. Anonymity is decided here."""

from collections.abc import Mapping
from dataclasses import dataclass, field, fields, replace
from datetime import date
from functools import cached_property
from typing import TYPE_CHECKING

from maculamap.arrays import Array
from maculamap.clinic.examination import NOT_IDENTIFIED, Examination
from maculamap.errors import RefusalError
from maculamap.estimate.estimator import Estimate
from maculamap.files import printable
from maculamap.geometry.laterality import Eye
from maculamap.geometry.shapes import Square
from maculamap.photos.details import Patient
from maculamap.photos.photo import Patch
from maculamap.signs.signs import Signs
from maculamap.thickness.colours import OCT_COLOURS, ColourScale
from maculamap_app.drawing.map_picture import signs_within
from maculamap_app.drawing.summary import Summary, source_label, summary_of

if TYPE_CHECKING:  # They need Qt, which the exports of numbers do without.
    from maculamap_app.drawing.oct_comparison import OctComparison
    from maculamap_app.drawing.scenes import Scene

CONTEXT_CROPS = 1.75
"""The photo is shown this many crops wide, which takes in the disc."""
PICTURE_PX = 512


@dataclass(frozen=True)
class EyeData:
    """A photo, and whose it is. In an anonymous export, nothing here names the patient."""

    anonymous: bool
    eye: Eye | None
    refusal: str = ""
    """Why it has no estimate. Only a report takes such a photo."""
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

    def ungradable(self, refusal: str) -> "EyeData":
        """The same photo without its estimate."""
        whose = {part.name: getattr(self, part.name) for part in fields(EyeData)}
        whose["examination"] = self.examination and replace(self.examination, estimate=None)
        return replace(EyeData(**whose), refusal=refusal)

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
class ExportData(EyeData):
    """A photo with its estimate."""

    estimate: Estimate
    scale: ColourScale
    context_crops: float
    """How many crops wide its picture may be."""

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
        return scene.anonymous() if self.anonymous else scene

    @cached_property
    def crop(self) -> Patch:
        return self.patch(PICTURE_PX)

    def patch(self, size_px: int, crops: float = 1) -> Patch:
        """The photo around the crop, this many crops wide."""
        photo, crop = self.estimate.macula.photo, self.estimate.macula.crop
        cut = photo.anonymous_patch if self.anonymous else photo.patch
        return cut(Square(crop.centre, crop.size_px * crops), size_px, oversampling=1)

    def clean_photo(self, size_px: int) -> Array | None:
        if self.anonymous:
            return self.patch(size_px).retina[..., :3]
        return super().clean_photo(size_px)


def eye_data_of(
    examination: Examination, scale: ColourScale = OCT_COLOURS, *, anonymous: bool = False
) -> EyeData:
    """What may be exported of a photo. It is `ExportData` if the photo has an estimate."""
    data = EyeData(anonymous, examination.eye, examination.refusal, examination=examination)
    if not anonymous:
        details = examination.photo.details
        data = replace(
            data,
            patient=examination.patient,
            taken=examination.details.taken,
            file_name=printable(examination.path.name),
            notes=examination.review.notes,
            # A typed-in patient who is not the file's must not be filed in the file's study.
            dicom_study=details.dicom_study if examination.patient == details.patient else (),
        )
    if (estimate := examination.estimate) is None:
        return data
    # A camera may burn a name into any part of the picture but the macula.
    crops = 1 if anonymous or examination.review.corrections.whole else CONTEXT_CROPS
    return ExportData(**vars(data), estimate=estimate, scale=scale, context_crops=crops)


def export_data_of(
    examination: Examination, scale: ColourScale = OCT_COLOURS, *, anonymous: bool = False
) -> ExportData:
    """Raises RefusalError for a photo without an estimate."""
    data = eye_data_of(examination, scale, anonymous=anonymous)
    if not isinstance(data, ExportData):
        raise RefusalError(data.refusal)
    return data
