"""What the program makes of a photo before the user has a say."""

from dataclasses import dataclass

from maculamap.bundles.runners import Network
from maculamap.estimate.enhancement import CROP_PX
from maculamap.geometry.shapes import Point, Square
from maculamap.macula.anatomy import Landmarks
from maculamap.macula.finder import LandmarkPrediction, find_landmarks
from maculamap.macula.measures import measure_quality
from maculamap.macula.quality import Finding, judge_crop, judge_photo
from maculamap.photos.photo import Photo

SURE_DISC = 0.9
NO_TRACE = 0.2
USUAL_CROP_SHARE = 0.52
"""How much of a 45° photo 7 mm is."""
UNSURE = "No macula was found; if this is a fundus photo, mark the fovea or place the crop by hand."
NO_LANDMARKS = "This does not look like a fundus photo: it shows no macula and no optic disc."


@dataclass(frozen=True)
class Detection:
    """A landmark is None where the finder was unsure of it."""

    fovea: Point | None
    disc: Point | None
    fault: Finding | None
    """What is wrong with the picture as a whole."""
    why_no_fovea: str = UNSURE

    @property
    def landmarks(self) -> Landmarks | None:
        return Landmarks(self.fovea, self.disc) if self.fovea and self.disc else None


def detect_landmarks(photo: Photo, finder: Network) -> Detection:
    sighting, fault = find_landmarks(photo, finder), judge_photo(photo)
    found = sighting.landmarks
    if sighting.is_plausible:
        return Detection(found.fovea, found.disc, fault)
    disc = found.disc if sighting.disc_chance >= SURE_DISC else None
    return Detection(None, disc, fault, fault.message if fault else _why_unsure(photo, sighting))


def guessed_crop(photo: Photo, centre: Point | None = None) -> Square:
    field = photo.field_square
    return Square(centre or field.centre, field.size_px * USUAL_CROP_SHARE)


def _why_unsure(photo: Photo, sighting: LandmarkPrediction) -> str:
    """Name the cause where the middle of the picture shows one."""
    crop = guessed_crop(photo)
    findings = judge_crop(measure_quality(photo.patch(crop, CROP_PX)), crop.size_px)
    shows_a_trace = max(sighting.fovea_chance, sighting.disc_chance) >= NO_TRACE
    otherwise = UNSURE if shows_a_trace else NO_LANDMARKS
    return next((finding.message for finding in findings if finding.refuses), otherwise)
