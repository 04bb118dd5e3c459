"""Read the OCT map that goes with one photo of a dataset, as the dataset says to read it."""

from dataclasses import replace
from pathlib import Path

from maculamap.datasets.cropping import find_crop
from maculamap.datasets.listing import ListedPair, list_pairs
from maculamap.datasets.settings import DatasetSettings, as_in_the_photo, read_settings
from maculamap.errors import DatasetError, MapError, RefusalError
from maculamap.macula.placement import Corrections
from maculamap.oct.form import MapForm
from maculamap.oct.maps import OctMap
from maculamap.oct.reading import read_oct_map
from maculamap.photos.photo import Photo


def read_dataset_map(
    file: Path, listed: ListedPair | None, settings: DatasetSettings, form: MapForm
) -> OctMap:
    """A map with its width, fovea, eye and device. What its file states comes first."""
    placement = listed.placement if listed else None
    oct_map = read_oct_map(file, replace(form, field_mm=placement.field_mm) if placement else form)
    if placement and not oct_map.device:
        description = placement.description or oct_map.description
        oct_map = replace(oct_map, fovea=placement.fovea, description=description)
    eye, device = (listed.eye, listed.oct_device) if listed else (None, "")
    if eye and oct_map.eye and eye is not oct_map.eye:
        raise MapError(f"The scan is of {oct_map.eye}, but its row says {eye}.")
    return replace(
        as_in_the_photo(oct_map, settings),
        eye=eye or oct_map.eye,
        device=oct_map.device or device or settings.oct_device,
    )


def read_partner(dataset: Path, path: Path, photo: Photo) -> tuple[OctMap, Corrections]:
    """The map as the dataset says to read it, and what the dataset says of the photo's crop."""
    settings, form = read_settings(dataset)
    pairs, _ = list_pairs(dataset)
    listed = next((pair for pair in pairs if pair.photo == path), None)
    if listed is None or listed.oct_map is None:
        raise DatasetError("The dataset has no one map for this photo; its check says why.")
    oct_map = read_dataset_map(listed.oct_map, listed, settings, form)
    try:
        square, is_whole_photo = find_crop(photo, settings, listed.corrections)
    except RefusalError:
        return oct_map, Corrections()
    if is_whole_photo:
        return oct_map, listed.corrections or Corrections()
    is_all = square == photo.central_square
    return oct_map, Corrections(whole=True) if is_all else Corrections(crop=square)
