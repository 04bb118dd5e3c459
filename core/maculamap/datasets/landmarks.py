"""Whole photos without an OCT: with the fovea and the disc in `landmarks.csv`, or unlabelled."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from maculamap.datasets.names import Folder
from maculamap.errors import DatasetError, PhotoError, RefusalError
from maculamap.geometry.shapes import Point
from maculamap.macula.finder import Landmarks
from maculamap.macula.locate import find_macula
from maculamap.macula.placement import Macula
from maculamap.parallel import on_all_cores
from maculamap.photos.details import plain_id
from maculamap.photos.folders import photo_paths
from maculamap.photos.photo import Photo
from maculamap.photos.reading import load_photo
from maculamap.progress import progress_bar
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
        examples.append(Example(needed_photo(photos.find(row)), landmarks))
    return examples, [plain_id(row.label("patient")) or photos.find(row).name for row in rows]


def needed_photo(path: Path) -> Photo:
    """A picture that a dataset cannot do without. Raises DatasetError, which names it."""
    try:
        return load_photo(path)
    except PhotoError as error:
        raise DatasetError(f"{path}: {error}") from error


def read_maculae(folders: Sequence[Path]) -> Iterator[Macula]:
    """The macula of every photo that the quality check accepts. Each holds its whole photo."""
    paths = photo_paths(folders)
    found = progress_bar(on_all_cores(usable_macula, paths), len(paths), "Unlabelled photos")
    return filter(None, found)


def usable_macula(path: Path) -> Macula | None:
    """A photo's macula, or None if the photo is unreadable or refused."""
    with suppress(PhotoError, RefusalError):
        return find_macula(load_photo(path))
    return None
