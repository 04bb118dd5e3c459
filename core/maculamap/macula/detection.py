"""Detect the landmarks in a photo, and its faults, before any correction by the user."""

from dataclasses import dataclass

from maculamap.bundles.runners import Network
from maculamap.geometry.shapes import Point, Square
from maculamap.macula.anatomy import Landmarks
from maculamap.macula.finder import LandmarkPrediction, find_landmarks
from maculamap.macula.findings import Finding, FindingId, refusal
from maculamap.macula.measures import QUALITY_PX, measure_quality
from maculamap.macula.quality import judge_crop, judge_photo
from maculamap.photos.photo import Photo

SURE_DISC = 0.9
NO_TRACE = 0.2
USUAL_CROP_SHARE = 0.52
"""How much of a 45° photo 7 mm is."""
NO_MACULA = refusal(
    FindingId.NO_MACULA,
    "No macula was found; if this is a fundus photo, mark the fovea or place the crop by hand.",
)
NO_LANDMARKS = refusal(
    FindingId.NOT_A_FUNDUS,
    "This does not look like a fundus photo: it shows no macula and no optic disc.",
)


@dataclass(frozen=True)
class Detection:
    """The landmarks that were found in a photo. One is None where the finder was unsure of it."""

    fovea: Point | None
    disc: Point | None
    fault: Finding | None
    """What is wrong with the picture as a whole."""
    why_no_fovea: Finding = NO_MACULA

    @property
    def landmarks(self) -> Landmarks | None:
        return Landmarks(self.fovea, self.disc) if self.fovea and self.disc else None


def detect_landmarks(photo: Photo, finder: Network) -> Detection:
    prediction, fault = find_landmarks(photo, finder), judge_photo(photo)
    found = prediction.landmarks
    if prediction.is_plausible:
        return Detection(found.fovea, found.disc, fault)
    disc = found.disc if prediction.disc_chance >= SURE_DISC else None
    return Detection(None, disc, fault, fault or _why_unsure(photo, prediction))


def guessed_crop(photo: Photo, centre: Point | None = None) -> Square:
    field = photo.field_square
    return Square(centre or field.centre, field.size_px * USUAL_CROP_SHARE)


def _why_unsure(photo: Photo, prediction: LandmarkPrediction) -> Finding:
    """Name the cause where the middle of the picture shows one."""
    crop = guessed_crop(photo)
    findings = judge_crop(measure_quality(photo.patch(crop, QUALITY_PX)), crop.size_px)
    shows_a_trace = max(prediction.fovea_chance, prediction.disc_chance) >= NO_TRACE
    otherwise = NO_MACULA if shows_a_trace else NO_LANDMARKS
    return next((finding for finding in findings if finding.refuses), otherwise)
