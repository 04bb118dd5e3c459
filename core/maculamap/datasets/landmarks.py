"""A dataset of whole photos: `photos/`, and `landmarks.csv` with the fovea and the disc of each."""

from pathlib import Path

from maculamap.datasets.pairs import PhotoFolder, load_listed
from maculamap.datasets.tables import read_table
from maculamap.macula.anatomy import Landmarks
from maculamap.photos.photo import Photo, Point

COLUMNS = ("file", "fovea_x", "fovea_y", "disc_x", "disc_y")

Example = tuple[Photo, Landmarks]


def read_landmarks(dataset: Path) -> tuple[list[Example], list[str]]:
    """The examples, and whose they are. Without a `patient` column each photo counts as one."""
    photos = PhotoFolder(dataset / "photos")
    rows = sorted(read_table(dataset / "landmarks.csv", COLUMNS), key=photos.find)
    examples = []
    for row in rows:
        fovea_x, fovea_y, disc_x, disc_y = (row.number(column) for column in COLUMNS[1:])
        landmarks = Landmarks(Point(fovea_x, fovea_y), Point(disc_x, disc_y))
        examples.append((load_listed(photos.find(row)), landmarks))
    return examples, [row.cells.get("patient") or photos.find(row).name for row in rows]
