"""What the program makes of a photo before the user has a say."""

from dataclasses import dataclass

from maculamap.bundles.runners import Network
from maculamap.macula.finder import find_landmarks
from maculamap.macula.quality import NOT_A_FUNDUS, Finding, judge_photo
from maculamap.photos.photo import Photo, Point

SURE_DISC = 0.9
NO_TRACE = 0.2


@dataclass(frozen=True)
class Survey:
    """A landmark is None where the finder was unsure of it."""

    fovea: Point | None
    disc: Point | None
    fault: Finding | None
    """What is wrong with the picture as a whole."""
    shows_a_landmark: bool = True

    @property
    def why_no_macula(self) -> str:
        if self.fault:
            return self.fault.message
        if not self.shows_a_landmark:
            return f"{NOT_A_FUNDUS[:-1]}: neither a macula nor an optic disc was found."
        return "The macula was not found with confidence; mark the fovea or place the crop by hand."


def survey_photo(photo: Photo, finder: Network) -> Survey:
    sighting = find_landmarks(photo, finder)
    found = sighting.landmarks
    if sighting.is_plausible:
        return Survey(found.fovea, found.disc, judge_photo(photo))
    return Survey(
        fovea=None,
        disc=found.disc if sighting.disc_chance >= SURE_DISC else None,
        fault=judge_photo(photo),
        shows_a_landmark=max(sighting.fovea_chance, sighting.disc_chance) >= NO_TRACE,
    )
