"""A dataset of pairs: `fundus/` and `heightmap/` with files that share stems, and `pairs.csv`."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from maculamap.arrays import Array
from maculamap.datasets.tables import Row, read_table, tidied
from maculamap.errors import DatasetError, PhotoError
from maculamap.estimate.enhancement import CROP_PX
from maculamap.photos.folders import files_under
from maculamap.photos.photo import Patch, Photo
from maculamap.photos.reading import load_photo
from maculamap.thickness.overlay import read_overlay


@dataclass(frozen=True)
class Pair:
    stem: str
    patient: str
    eye_id: str
    """The same for every visit of one eye."""
    crop: Patch
    truth_um: Array
    """128 by 128 over the crop's 7 mm, and NaN where the OCT has no value."""
    overlay: Array | None = None
    """The 8-bit RGB heightmap as it was given, where that is one of Topcon's overlays."""


class PhotoFolder:
    """Finds the file that a table's row names, with or without its extension."""

    def __init__(self, folder: Path) -> None:
        self._folder = folder
        self._by_stem: dict[str, list[Path]] = {}
        for path in files_under(folder):
            self._by_stem.setdefault(tidied(path.stem).casefold(), []).append(path)

    def find(self, row: Row) -> Path:
        name = row.text("file").replace("\\", "/").rpartition("/")[2].casefold()
        found = self._by_stem.get(name) or self._by_stem.get(Path(name).stem, [])
        if len(found) != 1:
            problem = "is there more than once" if found else "is missing"
            raise DatasetError(
                f"{row.place} names {row.text('file')}, which {problem} in {self._folder}."
            )
        return found[0]


@dataclass(frozen=True)
class ListedPair:
    """A pair whose files have been found, but not yet decoded."""

    photo: Path
    overlay: Path
    patient: str
    eye_id: str

    def crop(self) -> Patch:
        return _whole(load_listed(self.photo))

    def read(self) -> Pair:
        rgb = _whole(load_listed(self.overlay)).rgb
        return Pair(self.photo.stem, self.patient, self.eye_id, self.crop(), read_overlay(rgb), rgb)


@dataclass(frozen=True)
class Dataset:
    listed: Sequence[ListedPair]
    oct_device: str = ""
    credits: tuple[str, ...] = ()
    notes: tuple[str, ...] = ()
    """What a reader of figures from this dataset must know, such as that patients were inferred."""

    def pairs(self) -> Iterator[Pair]:
        """Decoded one at a time, in the order of `listed`."""
        return (listed.read() for listed in self.listed)


def open_dataset(folder: Path) -> Dataset:
    return Dataset(list_pairs(folder))


def load_listed(path: Path) -> Photo:
    try:
        return load_photo(path)
    except PhotoError as error:
        raise DatasetError(f"{path}: {error}") from error


def is_dataset(folder: Path) -> bool:
    return (folder / "pairs.csv").exists() or (folder / "heightmap").is_dir()


def list_pairs(dataset: Path) -> list[ListedPair]:
    """Every pair that `pairs.csv` lists, in the order of their names."""
    rows = read_table(dataset / "pairs.csv", ["file", "patient"])
    photos, overlays = PhotoFolder(dataset / "fundus"), PhotoFolder(dataset / "heightmap")
    pairs: dict[str, ListedPair] = {}
    for row in rows:
        photo, patient = photos.find(row), row.text("patient").casefold()
        if photo.stem in pairs:
            raise DatasetError(f"{row.place} names {row.text('file')} a second time.")
        eye_id = f"{patient}/{row.cells.get('eye_id', '').casefold()}"
        pairs[photo.stem] = ListedPair(photo, overlays.find(row), patient, eye_id)
    if not pairs:
        raise DatasetError(f"{dataset / 'pairs.csv'} lists no pairs.")
    return [pairs[stem] for stem in sorted(pairs)]


def read_pairs(dataset: Path) -> list[Pair]:
    return [listed.read() for listed in list_pairs(dataset)]


def visit_weights(pairs: Sequence[Pair]) -> Array:
    """Chances of drawing each pair, such that an eye counts once however often it was seen."""
    visits = Counter(pair.eye_id for pair in pairs)
    return np.array([1 / (visits[pair.eye_id] * len(visits)) for pair in pairs])


def _whole(photo: Photo) -> Patch:
    return photo.patch(photo.central_square, CROP_PX)
