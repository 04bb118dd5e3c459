"""`dataset.toml`, whose keys are all optional, and the crop that it gives each photo."""

import math
from pathlib import Path
from typing import Annotated, Literal

import msgspec

from maculamap.errors import DatasetError, MapError, PhotoError, RefusalError
from maculamap.files import read_toml
from maculamap.geometry.grid import FIELD_MM
from maculamap.geometry.shapes import Square
from maculamap.macula.detection import Detection
from maculamap.macula.finder import PLAUSIBLE, find_landmarks
from maculamap.macula.findings import FindingId
from maculamap.macula.locate import bundled_finder, detect
from maculamap.macula.placement import FIELD_LIMITS_MM, Corrections, place_macula
from maculamap.macula.quality import judge_photo
from maculamap.oct.form import (
    DEGREE_LIMITS_MM,
    PALETTES,
    MapForm,
    MapKind,
    custom_scale,
    named_scale,
    scale_from_bar,
)
from maculamap.oct.maps import OctMap
from maculamap.photos.photo import Photo
from maculamap.photos.reading import load_photo
from maculamap.thickness.colours import ColourScale

SETTINGS_FILE = "dataset.toml"
SIDE_LIMITS_MM = (4.0, 15.0)

PhotoKind = Literal["automatic", "crops", "whole"]
Millimetres = Annotated[float, msgspec.Meta(ge=SIDE_LIMITS_MM[0], le=SIDE_LIMITS_MM[1])]
DegreeLength = Annotated[float, msgspec.Meta(ge=DEGREE_LIMITS_MM[0], le=DEGREE_LIMITS_MM[1])]

SMALL_PX = 200
"""The side up to which a square picture is a crop: a whole photo would show too little."""
SQUARE_TOLERANCE = 0.1
MIN_DISC_OFFSET = 0.35
"""How far a crop's disc lies from its middle at least, as a share of its side."""
MAX_FOVEA_OFFSET = 0.13
"""How far a crop's fovea lies from its middle at most: 0.9 mm of 7."""


class DatasetSettings(msgspec.Struct, frozen=True, forbid_unknown_fields=True, omit_defaults=True):
    form: MapKind = MapKind.AUTOMATIC
    scale: str = ""
    colour_bar: str = ""
    """A picture's path, from the dataset's folder."""
    limits_um: tuple[float, float] | None = None
    stops_um: tuple[float, ...] = ()
    colours: tuple[str, ...] = ()
    um_per_unit: float | None = None
    field_mm: Millimetres | None = None
    """The side of each bare map. A device's file or report states its own."""
    mm_per_degree: DegreeLength | None = None
    mirrored: bool = False
    """Whether the bare maps have left and right the other way round from the photos."""
    photos: PhotoKind = "automatic"
    crop_mm: Millimetres = FIELD_MM
    """The side of each photo that is a crop already."""
    oct_device: str = ""
    credits: str | tuple[str, ...] = ()


def read_settings(folder: Path) -> tuple[DatasetSettings, MapForm]:
    path = folder / SETTINGS_FILE
    try:
        settings = msgspec.convert(read_toml(path) if path.exists() else {}, DatasetSettings)
        return settings, MapForm(
            kind=settings.form,
            scale=_scale(settings, folder),
            um_per_unit=settings.um_per_unit,
            field_mm=settings.field_mm or FIELD_MM,
            mm_per_degree=settings.mm_per_degree,
            device=settings.oct_device,
        )
    except (ValueError, MapError) as error:
        raise DatasetError(f"{path}: {str(error).replace('$.', '').rstrip('.')}.") from error


def as_in_the_photo(oct_map: OctMap, settings: DatasetSettings) -> OctMap:
    """A map with left and right as a photo has them. A device's file is read so already."""
    return oct_map.flipped((1,)) if settings.mirrored and not oct_map.device else oct_map


def _scale(settings: DatasetSettings, folder: Path) -> ColourScale | None:
    if sum(map(bool, (settings.scale, settings.colour_bar, settings.colours))) > 1:
        raise MapError("Give only one of scale, colour_bar and colours.")
    if settings.colours or settings.stops_um:
        return custom_scale(settings.stops_um, settings.colours)
    name = settings.scale.strip().casefold() or "topcon"
    if settings.limits_um is None and (settings.colour_bar or name in PALETTES):
        raise MapError("Add the µm at the scale's two ends, such as limits_um = [0, 500].")
    if settings.colour_bar and settings.limits_um:
        try:
            bar = load_photo(folder / settings.colour_bar).reduced(1)
        except PhotoError as error:
            raise MapError(f"{settings.colour_bar}: {error}") from error
        return scale_from_bar(bar, settings.limits_um)
    return named_scale(name, settings.limits_um) if settings.scale or settings.limits_um else None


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
