"""The OCT map that goes with a photo which lies in a dataset."""

from pathlib import Path
from typing import TYPE_CHECKING

from maculamap.errors import DatasetError

if TYPE_CHECKING:
    from maculamap.oct.reading import OctMap


def dataset_around(photo: Path) -> Path | None:
    """Quick enough to ask of every photo that is opened."""
    folders = (folder.parent for folder in photo.parents if folder.name == "fundus")
    return next((folder for folder in folders if (folder / "heightmap").is_dir()), None)


def read_partner(photo: Path) -> "OctMap":
    from maculamap.datasets.pairs import list_pairs
    from maculamap.oct.reading import read_oct_map

    dataset = dataset_around(photo)
    for pair in list_pairs(dataset) if dataset else ():
        if pair.photo == photo:
            return read_oct_map(pair.overlay)
    raise DatasetError("This photo has no OCT map in its dataset.")
