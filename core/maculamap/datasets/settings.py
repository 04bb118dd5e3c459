"""`dataset.toml`: what the files of a dataset do not say themselves. Every key is optional."""

from pathlib import Path
from typing import Annotated, Literal

import msgspec

from maculamap.errors import DatasetError, MapError, PhotoError
from maculamap.files import read_toml
from maculamap.geometry.grid import FIELD_MM
from maculamap.oct.form import DEGREE_LIMITS_MM, MapForm, MapKind
from maculamap.oct.maps import OctMap
from maculamap.oct.scales import PALETTES, custom_scale, named_scale, scale_from_bar
from maculamap.photos.reading import load_photo
from maculamap.thickness.colours import ColourScale

SETTINGS_FILE = "dataset.toml"
SIDE_LIMITS_MM = (4.0, 15.0)

PhotoKind = Literal["automatic", "crops", "whole"]
Millimetres = Annotated[float, msgspec.Meta(ge=SIDE_LIMITS_MM[0], le=SIDE_LIMITS_MM[1])]
DegreeLength = Annotated[float, msgspec.Meta(ge=DEGREE_LIMITS_MM[0], le=DEGREE_LIMITS_MM[1])]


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
