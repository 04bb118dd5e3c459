"""The OCT map that goes with a photo which lies in a dataset."""

from pathlib import Path

from maculamap.clinic.attachment import Attachment
from maculamap.datasets import partners
from maculamap.macula.placement import Corrections
from maculamap.photos.photo import Photo


def read_partner(dataset: Path, path: Path, photo: Photo) -> tuple[Attachment, Corrections]:
    oct_map, corrections = partners.read_partner(dataset, path, photo)
    return Attachment.from_map(oct_map), corrections
