"""Join what was found in a photo with what its file and its user say, into one Macula."""

import math
from collections.abc import Iterator
from dataclasses import dataclass, field
from enum import StrEnum
from typing import TypeVar

from maculamap.errors import MaculaMapError
from maculamap.geometry.grid import FIELD_MM
from maculamap.geometry.laterality import Eye
from maculamap.geometry.shapes import Point, Square
from maculamap.macula.detection import APPROXIMATE_FOVEA, NO_MACULA, Detection
from maculamap.macula.finder import Landmarks
from maculamap.macula.findings import Finding, FindingId, first_refusal, refusal
from maculamap.macula.quality import QUALITY_PX, ImageQuality, judge_crop, measure_quality
from maculamap.macula.turns import Turn
from maculamap.photos.photo import Patch, Photo
from maculamap.thickness.etdrs import EtdrsGrid

Choice = TypeVar("Choice", bound=StrEnum)

FIELD_LIMITS_MM = (6.0, 8.0)
MAX_OFF_CENTRE_MM = 0.75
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
WRITING = Finding(
    FindingId.WRITING, "Writing on the photo hides part of the macula, so the map is blank there."
)
TURNED_OVER = Finding(
    FindingId.TURNED_OVER,
    "The photo was turned over. A half turn and a flip give opposite eyes, so confirm the eye.",
)


@dataclass(frozen=True)
class Corrections:
    """What the user has set by hand. Whatever is None is left to the program.

    Args:
        crop: The square to estimate, in the photo's full-size pixels. It overrides a refusal.
        fovea: The fovea's centre, in the same pixels. It overrides a refusal too.
        disc: The optic disc's centre. Its distance from the fovea is taken as 4.76 mm.
        eye: "OD" or "OS", to file the photo under. The disc's side stays nasal.
        whole: Whether the picture is a 7 mm macula already.
        turn: 90, 180, 270 or "flip". It comes first, so the rest are in the turned photo's pixels.

    Raises:
        MaculaMapError: `eye` or `turn` has any other value.
    """

    crop: Square | None = None
    fovea: Point | None = None
    disc: Point | None = None
    eye: Eye | None = None
    whole: bool = False
    turn: Turn = Turn.NONE

    def __post_init__(self) -> None:
        if self.eye is not None:
            object.__setattr__(self, "eye", _choice(Eye, self.eye))
        object.__setattr__(self, "turn", _choice(Turn, self.turn or Turn.NONE))

    @property
    def places_the_crop(self) -> bool:
        return self.whole or self.crop is not None or self.fovea is not None

    def with_turn(self, turn: Turn) -> "Corrections":
        """These corrections with another turn. The crop and the marks no longer fit, and go."""
        return self if turn is self.turn else Corrections(eye=self.eye, whole=self.whole, turn=turn)


@dataclass(frozen=True)
class Macula:
    """The square of a photo that is estimated, with its landmarks, eye, scale and quality."""

    photo: Photo = field(repr=False)
    """The turned photo, in whose pixels `crop`, `fovea` and `disc` are."""
    crop: Square
    patch: Patch
    """The crop at `QUALITY_PX`."""
    quality: ImageQuality
    fovea: Point | None
    disc: Point | None
    eye: Eye | None
    """The eye to file the photo under: the user's, then the file's, then the picture's."""
    pictured_eye: Eye | None
    """The eye by the disc's side alone, which no label overrides."""
    field_mm: float
    grid: EtdrsGrid | None
    """None for a crop that is too far from 7 mm around the fovea to get sector numbers."""
    findings: tuple[Finding, ...]
    """The grave ones come first."""

    @property
    def directions_eye(self) -> Eye | None:
        """The eye to name nasal and temporal by. The disc's side is nasal whatever a label says."""
        return self.pictured_eye or self.eye

    @property
    def warnings(self) -> tuple[str, ...]:
        """The sentence of each finding."""
        return tuple(finding.message for finding in self.findings)

    @property
    def fovea_place(self) -> tuple[float, float]:
        """The fovea's place across and down the crop, as fractions of its side."""
        return self.crop.fractions_of(self.fovea or self.crop.centre)

    def patch_at(self, size_px: int) -> Patch:
        """The crop at the size that a network wants, resampled from the photo."""
        return self.patch if size_px == QUALITY_PX else self.photo.patch(self.crop, size_px)


def place_macula(detection: Detection, corrections: Corrections) -> Macula:
    """The macula as detected and corrected. The detection must be of the corrections' turn.

    Raises RefusalError for a photo that cannot be estimated, unless the user placed the crop.
    """
    photo, crop = detection.photo, corrections.crop
    fovea, disc = corrections.fovea or detection.fovea, corrections.disc or detection.disc
    if corrections.whole:
        crop = photo.central_square
        if not _is_whole_fundus(detection):
            fovea, disc = corrections.fovea or crop.centre, None
    landmarks = Landmarks(fovea, disc) if fovea and disc else None
    if landmarks and landmarks.distance_px < MIN_CROP_PX:
        raise MARKS_TOO_CLOSE.as_error()
    px_per_mm = landmarks.scale(photo.details.mm_per_px) if landmarks else None
    if crop is None:
        if fovea is None:
            raise (detection.fault or detection.why_no_fovea or NO_MACULA).as_error()
        if px_per_mm is None:
            raise NO_DISC.as_error()
        crop = Square(fovea, FIELD_MM * px_per_mm)

    patch = photo.patch(crop, QUALITY_PX)
    quality = measure_quality(patch)
    standing = list(_still_standing(detection, corrections))
    findings = (
        [detection.fault]
        if detection.fault
        else judge_crop(quality, crop.size_px, sees_fovea=APPROXIMATE_FOVEA not in standing)
    )
    if (reason := first_refusal(findings)) and not corrections.places_the_crop:
        raise reason.as_error()
    if not patch.inside.any():
        raise (detection.fault or refusal(FindingId.OUTSIDE_PHOTO, OUTSIDE)).as_error()

    pictured_eye = _pictured_eye(fovea or crop.centre, disc)
    field_mm = crop.size_px / px_per_mm if px_per_mm else FIELD_MM
    grid = EtdrsGrid(field_mm, *crop.fractions_of(fovea or crop.centre))
    findings = [
        *standing,
        *findings,
        *_doubts_about_eye(pictured_eye, photo, corrections),
    ]
    if photo.has_writing_in(crop):
        findings.append(WRITING)
    if px_per_mm is None and not corrections.whole:
        findings.append(NO_SCALE)
    if misplacement := _misplacement(grid):
        findings.append(misplacement)
    return Macula(
        photo=photo,
        crop=crop,
        patch=patch,
        quality=quality,
        fovea=fovea,
        disc=disc,
        eye=corrections.eye or photo.details.eye or pictured_eye,
        pictured_eye=pictured_eye,
        field_mm=field_mm,
        grid=None if misplacement else grid,
        findings=_gravest_of_each_cause(findings),
    )


def _choice(kind: type[Choice], given: object) -> Choice:
    try:
        return kind(str(given))
    except ValueError:
        message = f"The {kind.__name__.lower()} must be one of {', '.join(kind)}, not {given!r}."
        raise MaculaMapError(message) from None


def _is_whole_fundus(detection: Detection) -> bool:
    """Whether a picture that the user calls a 7 mm macula is clearly a whole photo."""
    photo, landmarks = detection.photo, detection.landmarks
    if not (photo.has_aperture and landmarks):
        return False
    return photo.central_square.size_px / landmarks.px_per_mm > WHOLE_FUNDUS_MM


def _pictured_eye(fovea: Point, disc: Point | None) -> Eye | None:
    landmarks = disc and Landmarks(fovea, disc)
    return landmarks.eye if landmarks and landmarks.is_level else None


def _still_standing(detection: Detection, corrections: Corrections) -> Iterator[Finding]:
    """The detection's findings that still apply. A crop placed by hand does not remove them."""
    if corrections.whole and not _is_whole_fundus(detection):
        return
    if detection.why_no_fovea:
        yield detection.why_no_fovea
    # A mark replaces a detected landmark, so a refusal of the detected crop no longer applies.
    is_marked = corrections.fovea or corrections.disc
    if corrections.places_the_crop and not is_marked and detection.crop_refusal:
        yield detection.crop_refusal
    for caution in detection.cautions:
        if not (corrections.fovea and caution is APPROXIMATE_FOVEA):
            yield caution


def _doubts_about_eye(
    pictured_eye: Eye | None, photo: Photo, corrections: Corrections
) -> Iterator[Finding]:
    label = corrections.eye or photo.details.eye
    if pictured_eye and label and label is not pictured_eye:
        source = "you chose" if corrections.eye else "the file says"
        message = f"The picture looks like {pictured_eye}, but {source} {label}."
        yield Finding(FindingId.EYE_DISAGREES, message)
    if pictured_eye and not label and corrections.turn in (Turn.HALF, Turn.FLIP):
        yield TURNED_OVER


def _gravest_of_each_cause(findings: list[Finding]) -> tuple[Finding, ...]:
    gravest: dict[FindingId, Finding] = {}
    for finding in sorted(findings, key=lambda finding: -finding.severity):
        gravest.setdefault(finding.id, finding)
    return tuple(gravest.values())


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
