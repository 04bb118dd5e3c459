"""The photos that a study can draw from, in a dataset or in a folder of whole photos."""

from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from maculamap.arrays import Array
from maculamap.datasets.fingerprints import augmented_hashes, fingerprint
from maculamap.datasets.layout import is_dataset
from maculamap.datasets.pairs import Dataset, PlacedPair, open_dataset
from maculamap.datasets.problems import Problem
from maculamap.errors import DatasetError, PhotoError, RefusalError
from maculamap.estimate.estimator import find_macula
from maculamap.files import printable
from maculamap.geometry.laterality import Eye
from maculamap.macula.placement import Macula
from maculamap.photos.folders import photo_paths
from maculamap.photos.patterns import NamePattern
from maculamap.photos.photo import Patch, Photo
from maculamap.photos.reading import load_photo
from maculamap.progress import Track

PHOTO_PX = 320
UNIDENTIFIED = "file:"


@dataclass(frozen=True)
class Content:
    crop: Patch
    picture: Array
    """RGBA of the retina alone."""
    truth_um: Array | None = None
    pictured_eye: Eye | None = None
    warnings: tuple[str, ...] = ()


@dataclass(frozen=True)
class Candidate:
    file: str
    patient: str
    eye_id: str
    fingerprint: str
    augmented_hashes: bytes
    read: Callable[[], Content]

    @property
    def is_identified(self) -> bool:
        return not self.patient.startswith(UNIDENTIFIED)


def find_candidates(
    source: Path, pattern: NamePattern, track: Track
) -> tuple[list[Candidate], int]:
    """The usable photos, and how many files were not."""
    if is_dataset(source):
        dataset = open_dataset(source)
        found = _of_pairs(dataset, track)
        total = len(dataset.listed)
    else:
        paths = photo_paths([source])
        found = _of_photos(track(paths, len(paths), "Reading photos"), source, pattern)
        total = len(paths)
    candidates = list(found)
    return candidates, total - len(candidates)


def _of_pairs(dataset: Dataset, track: Track) -> Iterator[Candidate]:
    for placed in dataset.place(track):
        read = partial(_read_pair, dataset, placed)
        name = printable(placed.listed.photo.name)
        patient = placed.patient if placed.listed.patient else f"{UNIDENTIFIED}{placed.patient}"
        if isinstance(crop := dataset.read_crop(placed), Patch):
            yield Candidate(
                name, patient, placed.eye_id, placed.fingerprint, augmented_hashes(crop), read
            )


def _read_pair(dataset: Dataset, placed: PlacedPair) -> Content:
    pair = dataset.read(placed)
    if isinstance(pair, Problem):
        raise DatasetError(f"{pair.file}: {pair.message}")
    shown = pair.crop
    if placed.is_whole_photo:
        shown = load_photo(placed.listed.photo).anonymous_patch(placed.square, PHOTO_PX)
    return Content(pair.crop, shown.retina, pair.truth_um)


def _of_photos(paths: Iterable[Path], folder: Path, pattern: NamePattern) -> Iterator[Candidate]:
    for path in paths:
        with suppress(PhotoError, RefusalError):
            photo, macula = _examine(path)
            known = pattern.apply(path, photo.details).patient
            patient = known.key if known else f"{UNIDENTIFIED}{path}"
            file = printable(path.relative_to(folder))
            hashes = fingerprint(macula.patch), augmented_hashes(macula.patch)
            yield Candidate(
                file,
                patient,
                f"{patient}/{macula.pictured_eye}",
                *hashes,
                partial(_read_photo, path),
            )


def _examine(path: Path) -> tuple[Photo, Macula]:
    photo = load_photo(path)
    return photo, find_macula(photo)


def _read_photo(path: Path) -> Content:
    photo, macula = _examine(path)
    picture = photo.anonymous_patch(macula.crop, PHOTO_PX).retina
    return Content(macula.patch, picture, None, macula.pictured_eye, macula.warnings)
