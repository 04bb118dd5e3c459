"""Join what was found in a photo with what its file and its user say, into one Macula."""

import math
from dataclasses import dataclass

from maculamap.errors import RefusalError
from maculamap.estimate.enhancement import CROP_PX
from maculamap.geometry.grid import FIELD_MM
from maculamap.geometry.laterality import Eye
from maculamap.geometry.shapes import Point, Square
from maculamap.macula.anatomy import DISC_FOVEA_MM, Landmarks
from maculamap.macula.detection import Detection
from maculamap.macula.measures import ImageQuality, measure_quality
from maculamap.macula.quality import judge_crop
from maculamap.photos.photo import Patch, Photo
from maculamap.thickness.etdrs import EtdrsGrid

FIELD_LIMITS_MM = (6.0, 8.0)
MAX_OFF_CENTRE_MM = 0.75
DISC_FOVEA_TOLERANCE_MM = 3 * 0.34
WHOLE_FUNDUS_MM = 9.0
MIN_CROP_PX = 8
OUTSIDE = "The crop lies outside the photographed area."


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
    crop: Square
    patch: Patch
    look: ImageQuality
    fovea: Point | None
    disc: Point | None
    eye: Eye | None
    pictured_eye: Eye | None
    """The eye by the disc's side alone, which no label overrides."""
    field_mm: float
    grid: EtdrsGrid | None
    """None for a crop that is too far from 7 mm around the fovea to get sector numbers."""
    warnings: tuple[str, ...]

    @property
    def fovea_place(self) -> tuple[float, float]:
        """Fractions of the crop's side, from its upper left corner."""
        return self.crop.fractions_of(self.fovea or self.crop.centre)


def place_macula(photo: Photo, survey: Detection, corrections: Corrections) -> Macula:
    """Raises RefusalError for a photo that cannot be estimated, unless the user placed the crop."""
    fovea, disc = corrections.fovea or survey.fovea, corrections.disc or survey.disc
    crop = corrections.crop
    if corrections.whole:
        crop = photo.central_square
        if not _is_whole_fundus(photo, survey):
            fovea, disc = corrections.fovea or crop.centre, None
    landmarks = Landmarks(fovea, disc) if fovea and disc else None
    if landmarks and landmarks.distance_px < MIN_CROP_PX:
        raise RefusalError("The marks for the fovea and the disc are too close together.")
    px_per_mm = _px_per_mm(landmarks, photo.details.mm_per_px) if landmarks else None
    if crop is None:
        if fovea is None or px_per_mm is None:
            needs_disc = "The optic disc was not found; mark it, or place the crop by hand."
            raise RefusalError(needs_disc if fovea else survey.why_no_fovea)
        crop = Square(fovea, FIELD_MM * px_per_mm)

    patch = photo.patch(crop, CROP_PX)
    look = measure_quality(patch)
    findings = [survey.fault] if survey.fault else judge_crop(look, crop.size_px)
    refusal = next((finding for finding in findings if finding.refuses), None)
    if refusal and not corrections.places_the_crop:
        raise RefusalError(refusal.message)
    if not patch.inside.any():
        raise RefusalError(refusal.message if survey.fault and refusal else OUTSIDE)

    warnings = [finding.message for finding in findings]
    pictured_eye = landmarks.eye if landmarks else None
    eye = corrections.eye or photo.details.eye or pictured_eye
    if pictured_eye and eye and eye != pictured_eye:
        source = "you chose" if corrections.eye else "the file says"
        warnings.append(f"The picture looks like {pictured_eye}, but {source} {eye}.")
    if px_per_mm is None and not corrections.whole:
        warnings.append("Without both landmarks, the crop is taken to be 7 mm around the fovea.")
    field_mm = crop.size_px / px_per_mm if px_per_mm else FIELD_MM
    grid = EtdrsGrid(field_mm, *crop.fractions_of(fovea or crop.centre))
    misplacement = _misplacement(grid)
    return Macula(
        crop=crop,
        patch=patch,
        look=look,
        fovea=fovea,
        disc=disc,
        eye=eye,
        pictured_eye=pictured_eye,
        field_mm=field_mm,
        grid=None if misplacement else grid,
        warnings=(*warnings, *misplacement),
    )


def _is_whole_fundus(photo: Photo, survey: Detection) -> bool:
    """Such a picture is no 7 mm macula, whatever the user says, and keeps its true scale."""
    if not (photo.has_aperture and survey.landmarks):
        return False
    return photo.central_square.size_px / survey.landmarks.px_per_mm > WHOLE_FUNDUS_MM


def _px_per_mm(landmarks: Landmarks, stated_mm_per_px: float | None) -> float:
    """A file's pixel spacing is often the sensor's, so it counts only if it fits the anatomy."""
    if stated_mm_per_px:
        stated_distance_mm = landmarks.distance_px * stated_mm_per_px
        if abs(stated_distance_mm - DISC_FOVEA_MM) <= DISC_FOVEA_TOLERANCE_MM:
            return 1 / stated_mm_per_px
    return landmarks.px_per_mm


def _misplacement(grid: EtdrsGrid) -> list[str]:
    off_centre_mm = math.hypot(grid.across - 0.5, grid.down - 0.5) * grid.field_mm
    if off_centre_mm > MAX_OFF_CENTRE_MM:
        return [
            f"The crop is {off_centre_mm:.1f} mm off the fovea, so its pit is misplaced "
            "and it gets no sector numbers."
        ]
    if not FIELD_LIMITS_MM[0] <= grid.field_mm <= FIELD_LIMITS_MM[1]:
        return [
            f"The crop is {grid.field_mm:.1f} mm wide, not 6 to 8, so it gets no sector numbers."
        ]
    return []
