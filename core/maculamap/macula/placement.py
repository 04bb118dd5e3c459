"""Join what was found in a photo with what its file and its user say, into one Macula."""

import math
from dataclasses import dataclass, field

from maculamap.geometry.grid import FIELD_MM
from maculamap.geometry.laterality import Eye
from maculamap.geometry.shapes import Point, Square
from maculamap.macula.anatomy import DISC_FOVEA_MM, Landmarks
from maculamap.macula.detection import Detection
from maculamap.macula.findings import Finding, FindingId, refusal
from maculamap.macula.measures import QUALITY_PX, ImageQuality, measure_quality
from maculamap.macula.quality import judge_crop
from maculamap.photos.photo import Patch, Photo
from maculamap.thickness.etdrs import EtdrsGrid

FIELD_LIMITS_MM = (6.0, 8.0)
MAX_OFF_CENTRE_MM = 0.75
DISC_FOVEA_TOLERANCE_MM = 3 * 0.34
WHOLE_FUNDUS_MM = 9.0
MIN_CROP_PX = 8
OUTSIDE = "The crop lies outside the photographed area."
MARKS_TOO_CLOSE = refusal(
    FindingId.MARKS_TOO_CLOSE, "The marks for the fovea and the disc are too close together."
)
NO_DISC = refusal(
    FindingId.NO_DISC, "The optic disc was not found; mark it, or place the crop by hand."
)
NO_SCALE = Finding(
    FindingId.NO_SCALE, "Without both landmarks, the crop is taken to be 7 mm around the fovea."
)


@dataclass(frozen=True)
class Corrections:
    """What the user has set by hand. Whatever is None is left to the program."""

    crop: Square | None = None
    fovea: Point | None = None
    disc: Point | None = None
    eye: Eye | None = None
    whole: bool = False
    """The picture is a 7 mm macula already."""

    @property
    def places_the_crop(self) -> bool:
        return self.whole or self.crop is not None or self.fovea is not None


@dataclass(frozen=True)
class Macula:
    """The square of a photo that is estimated, with its landmarks, eye, scale and quality."""

    photo: Photo = field(repr=False)
    crop: Square
    patch: Patch
    """The crop at `QUALITY_PX`."""
    quality: ImageQuality
    fovea: Point | None
    disc: Point | None
    eye: Eye | None
    pictured_eye: Eye | None
    """The eye by the disc's side alone, which no label overrides."""
    field_mm: float
    grid: EtdrsGrid | None
    """None for a crop that is too far from 7 mm around the fovea to get sector numbers."""
    findings: tuple[Finding, ...]

    @property
    def warnings(self) -> tuple[str, ...]:
        """The sentence of each finding."""
        return tuple(finding.message for finding in self.findings)

    def patch_at(self, size_px: int) -> Patch:
        """The crop at the size that a network wants, resampled from the photo."""
        return self.patch if size_px == QUALITY_PX else self.photo.patch(self.crop, size_px)

    @property
    def fovea_place(self) -> tuple[float, float]:
        """Fractions of the crop's side, from its upper left corner."""
        return self.crop.fractions_of(self.fovea or self.crop.centre)


def place_macula(photo: Photo, detection: Detection, corrections: Corrections) -> Macula:
    """Raises RefusalError for a photo that cannot be estimated, unless the user placed the crop."""
    fovea, disc = corrections.fovea or detection.fovea, corrections.disc or detection.disc
    crop = corrections.crop
    if corrections.whole:
        crop = photo.central_square
        if not _is_whole_fundus(photo, detection):
            fovea, disc = corrections.fovea or crop.centre, None
    landmarks = Landmarks(fovea, disc) if fovea and disc else None
    if landmarks and landmarks.distance_px < MIN_CROP_PX:
        raise MARKS_TOO_CLOSE.as_error()
    px_per_mm = _px_per_mm(landmarks, photo.details.mm_per_px) if landmarks else None
    if crop is None:
        if fovea is None or px_per_mm is None:
            raise (NO_DISC if fovea else detection.why_no_fovea).as_error()
        crop = Square(fovea, FIELD_MM * px_per_mm)

    patch = photo.patch(crop, QUALITY_PX)
    quality = measure_quality(patch)
    findings = [detection.fault] if detection.fault else judge_crop(quality, crop.size_px)
    reason = next((finding for finding in findings if finding.refuses), None)
    if reason and not corrections.places_the_crop:
        raise reason.as_error()
    if not patch.inside.any():
        raise (detection.fault or refusal(FindingId.OUTSIDE_PHOTO, OUTSIDE)).as_error()

    pictured_eye = landmarks.eye if landmarks else None
    eye = corrections.eye or photo.details.eye or pictured_eye
    if pictured_eye and eye and eye != pictured_eye:
        source = "you chose" if corrections.eye else "the file says"
        message = f"The picture looks like {pictured_eye}, but {source} {eye}."
        findings.append(Finding(FindingId.EYE_DISAGREES, message))
    if px_per_mm is None and not corrections.whole:
        findings.append(NO_SCALE)
    field_mm = crop.size_px / px_per_mm if px_per_mm else FIELD_MM
    grid = EtdrsGrid(field_mm, *crop.fractions_of(fovea or crop.centre))
    misplacement = _misplacement(grid)
    return Macula(
        photo=photo,
        crop=crop,
        patch=patch,
        quality=quality,
        fovea=fovea,
        disc=disc,
        eye=eye,
        pictured_eye=pictured_eye,
        field_mm=field_mm,
        grid=None if misplacement else grid,
        findings=(*findings, misplacement) if misplacement else tuple(findings),
    )


def _is_whole_fundus(photo: Photo, detection: Detection) -> bool:
    """Such a picture is no 7 mm macula, whatever the user says, and keeps its true scale."""
    if not (photo.has_aperture and detection.landmarks):
        return False
    return photo.central_square.size_px / detection.landmarks.px_per_mm > WHOLE_FUNDUS_MM


def _px_per_mm(landmarks: Landmarks, stated_mm_per_px: float | None) -> float:
    """A file's pixel spacing is often the sensor's, so it counts only if it fits the anatomy."""
    if stated_mm_per_px:
        stated_distance_mm = landmarks.distance_px * stated_mm_per_px
        if abs(stated_distance_mm - DISC_FOVEA_MM) <= DISC_FOVEA_TOLERANCE_MM:
            return 1 / stated_mm_per_px
    return landmarks.px_per_mm


def _misplacement(grid: EtdrsGrid) -> Finding | None:
    off_centre_mm = math.hypot(grid.across - 0.5, grid.down - 0.5) * grid.field_mm
    if off_centre_mm > MAX_OFF_CENTRE_MM:
        return Finding(
            FindingId.OFF_CENTRE,
            f"The crop is {off_centre_mm:.1f} mm off the fovea, so its pit is misplaced "
            "and it gets no sector numbers.",
        )
    if not FIELD_LIMITS_MM[0] <= grid.field_mm <= FIELD_LIMITS_MM[1]:
        return Finding(
            FindingId.WRONG_SIZE,
            f"The crop is {grid.field_mm:.1f} mm wide, not 6 to 8, so it gets no sector numbers.",
        )
    return None
