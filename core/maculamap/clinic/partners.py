"""The OCT map that goes with a photo which lies in a dataset."""

from dataclasses import replace
from pathlib import Path

import numpy as np

from maculamap.clinic.attachment import SCAN_LIMITS_MM, Attachment
from maculamap.datasets.cropping import find_crop
from maculamap.datasets.listing import list_pairs
from maculamap.datasets.settings import read_settings
from maculamap.errors import DatasetError, RefusalError
from maculamap.macula.placement import Corrections
from maculamap.oct.reading import read_oct_map
from maculamap.photos.photo import Photo


def read_partner(dataset: Path, path: Path, photo: Photo) -> tuple[Attachment, Corrections]:
    """The map as the dataset says to read it, and what the dataset says of the photo's crop."""
    settings, form = read_settings(dataset)
    pairs, _ = list_pairs(dataset)
    listed = next((pair for pair in pairs if pair.photo == path), None)
    if listed is None:
        raise DatasetError("The dataset has no one map for this photo; its check says why.")
    oct_map = read_oct_map(listed.oct_map, form)
    thickness_um = oct_map.thickness_um[:, ::-1] if settings.mirrored else oct_map.thickness_um
    field_mm = float(np.clip(settings.field_mm, *SCAN_LIMITS_MM))
    attached = replace(Attachment.of(thickness_um, oct_map.description), field_mm=field_mm)
    try:
        square, is_whole_photo = find_crop(photo, settings, listed.corrections)
    except RefusalError:
        return attached, Corrections()
    if is_whole_photo:
        return attached, listed.corrections or Corrections()
    is_all = square == photo.central_square
    return attached, Corrections(whole=True) if is_all else Corrections(crop=square)
