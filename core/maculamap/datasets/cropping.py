"""The 7 mm macula of a dataset's photo, which may be a crop already or a whole photo."""

import math

from maculamap.datasets.settings import SETTINGS_FILE, DatasetSettings, PhotoKind
from maculamap.errors import RefusalError
from maculamap.geometry.grid import FIELD_MM
from maculamap.geometry.shapes import Square
from maculamap.macula.detection import Detection
from maculamap.macula.finder import PLAUSIBLE, find_landmarks
from maculamap.macula.findings import FindingId
from maculamap.macula.locate import bundled_finder, detect
from maculamap.macula.placement import FIELD_LIMITS_MM, Corrections, place_macula
from maculamap.macula.quality import judge_photo
from maculamap.photos.photo import Photo

SMALL_PX = 200
"""The side up to which a square picture is a crop: a whole photo would show too little."""
SQUARE_TOLERANCE = 0.1
MIN_DISC_OFFSET = 0.35
"""How far a crop's disc lies from its middle at least, as a share of its side."""
MAX_FOVEA_OFFSET = 0.13
"""How far a crop's fovea lies from its middle at most: 0.9 mm of 7."""


def find_crop(
    photo: Photo, settings: DatasetSettings, given: Corrections | None
) -> tuple[Square, bool]:
    """The macula's square, and whether the photo is whole. Raises RefusalError if none is found."""
    if given and given.crop:
        return given.crop, True
    middle = photo.central_square
    own = Square(middle.centre, middle.size_px * (FIELD_MM / settings.crop_mm))
    if (found := detect_unless_cropped(photo, "whole" if given else settings.photos)) is None:
        return own, False
    try:
        return place_macula(found, given or Corrections()).crop, True
    except RefusalError as error:
        if found.fovea or found.fault or given:
            raise
        cause = "No macula was found." if error.id == FindingId.NO_MACULA else error
        raise RefusalError(
            f"{cause} Give its fovea_x, fovea_y and crop_size in pairs.csv, or, if the photos "
            f'are crops already, write photos = "crops" in {SETTINGS_FILE}.',
            error.id,
        ) from error


def detect_unless_cropped(photo: Photo, kind: PhotoKind = "automatic") -> Detection | None:
    """The landmarks of a whole photo; None for a picture that is a crop already."""
    could_be_crop = kind == "automatic" and _has_shape_of_crop(photo)
    if kind == "crops" or (could_be_crop and photo.central_square.size_px <= SMALL_PX):
        if fault := judge_photo(photo):
            raise fault.as_error()
        return None
    found = detect(photo)
    is_crop = could_be_crop and not found.fault and _shows_only_the_macula(photo, found)
    return None if is_crop else found


def _has_shape_of_crop(photo: Photo) -> bool:
    return abs(photo.width / photo.height - 1) <= SQUARE_TOLERANCE and not photo.has_aperture


def _shows_only_the_macula(photo: Photo, found: Detection) -> bool:
    square = photo.central_square
    # A detection has no fovea without a disc, but the finder's own guess is good enough for this.
    guess = find_landmarks(photo, bundled_finder()).fovea
    offset = math.dist(guess.point, square.centre) / square.size_px
    if guess.chance >= PLAUSIBLE and offset > MAX_FOVEA_OFFSET:
        return False
    if found.landmarks:
        return square.size_px / found.landmarks.px_per_mm <= FIELD_LIMITS_MM[1]
    return not found.disc or abs(square.fractions_of(found.disc)[0] - 0.5) >= MIN_DISC_OFFSET
