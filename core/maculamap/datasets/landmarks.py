"""A dataset of whole photos: `photos/`, and `landmarks.csv` with the fovea and the disc of each."""

from dataclasses import dataclass
from pathlib import Path

from maculamap.datasets.names import Folder
from maculamap.errors import DatasetError, PhotoError
from maculamap.geometry.shapes import Point
from maculamap.macula.anatomy import Landmarks
from maculamap.photos.details import plain_id
from maculamap.photos.photo import Photo
from maculamap.photos.reading import load_photo
from maculamap.tables.rows import read_table

COLUMNS = ("file", "fovea_x", "fovea_y", "disc_x", "disc_y")


@dataclass(frozen=True)
class Example:
    """A photo with its landmarks."""

    photo: Photo
    landmarks: Landmarks
    error_mm: float = 0.0
    """How far off the landmarks may be, where a model could only guess them."""


def read_landmarks(dataset: Path) -> tuple[list[Example], list[str]]:
    """The examples, and whose they are. Without a `patient` column each photo counts as one."""
    photos = Folder(dataset / "photos")
    rows = sorted(read_table(dataset / "landmarks.csv", COLUMNS), key=photos.find)
    examples = []
    for row in rows:
        fovea_x, fovea_y, disc_x, disc_y = (row.number(column) for column in COLUMNS[1:])
        landmarks = Landmarks(Point(fovea_x, fovea_y), Point(disc_x, disc_y))
        examples.append(Example(_load(photos.find(row)), landmarks))
    return examples, [plain_id(row.label("patient")) or photos.find(row).name for row in rows]


def _load(path: Path) -> Photo:
    try:
        return load_photo(path)
    except PhotoError as error:
        raise DatasetError(f"{path}: {error}") from error
