"""The photos that a study can draw from, in a dataset or in a folder of whole photos."""

from collections.abc import Callable, Collection, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

import numpy as np

from maculamap.arrays import Array
from maculamap.datasets.fingerprints import FINGERPRINT_CROP_PX, augmented_hashes, fingerprint
from maculamap.datasets.layout import PHOTOS, is_dataset
from maculamap.datasets.pairs import PAIR_GRID, Dataset, PlacedPair, open_dataset
from maculamap.datasets.problems import Problem
from maculamap.errors import DatasetError, PhotoError, RefusalError, StudyError
from maculamap.files import printable
from maculamap.geometry.grid import FIELD_MM
from maculamap.geometry.laterality import Eye
from maculamap.geometry.shapes import Square
from maculamap.macula.locate import find_macula
from maculamap.macula.placement import Corrections
from maculamap.parallel import on_all_cores
from maculamap.photos.details import Details
from maculamap.photos.folders import photo_paths
from maculamap.photos.patterns import NamePattern
from maculamap.photos.photo import Patch
from maculamap.photos.reading import load_photo, read_details
from maculamap.progress import Track
from maculamap.signs.encoding import CROP_PX
from maculamap.studies.design import Design
from maculamap.studies.protocols import Protocol
from maculamap.thickness.etdrs import EtdrsGrid, Sector

TRIES_FOR_PRACTICE = 10
"""How many unlisted patients are read for each practice case, as some will be of no use."""


@dataclass(frozen=True)
class Content:
    """A candidate's crops, and what an OCT measured of it."""

    crop: Patch
    fine_crop: Patch
    truth_um: Array | None = None
    centre_um: float | None = None
    oct_device: str = ""


@dataclass(frozen=True, eq=False)
class Candidate:
    """A usable photo. It holds no pixels."""

    path: Path
    patient: str
    eye_id: str
    fingerprint: str
    augmented_hashes: bytes
    is_identified: bool
    square: Square
    read: Callable[[], Content]
    """Raises DatasetError if its OCT cannot be read."""
    is_whole_photo: bool = True
    grid: EtdrsGrid = EtdrsGrid(FIELD_MM)  # noqa: RUF009
    pictured_eye: Eye | None = None
    warnings: tuple[str, ...] = ()


@dataclass(frozen=True)
class CaseSource:
    photos: Path
    """The folder that holds them."""
    candidates: list[Candidate]
    unusable: int
    description: str
    """For the report. It never has the folder's name, which may be a patient's."""
    has_oct: bool

    def name_of(self, path: Path) -> str:
        return printable(path.relative_to(self.photos).as_posix())


def photo_folder(source: Path) -> Path:
    return source / PHOTOS if is_dataset(source) else source


def protocol_for(source: Path) -> Protocol:
    """The first protocol that a source allows by itself: it has OCT maps, OCT values or neither."""
    if not is_dataset(source):
        return Protocol.PAPER
    has_maps = any(pair.oct_map for pair in open_dataset(source).listed)
    return Protocol.MASKED if has_maps else Protocol.THICKENING


def read_source(
    source: Path, pattern: NamePattern, design: Design, listed: Collection[Path], track: Track
) -> CaseSource:
    """Given a list, only the photos of a folder that bear on it are read."""
    if is_dataset(source):
        dataset = open_dataset(source)
        placed = dataset.place(track)
        pairs = on_all_cores(partial(_of_pair, dataset), placed)
        found = list(track(pairs, len(placed), "Checking photos"))
        total = len(dataset.listed)
        unusable = total - len(found)
        device = f"OCT device: {dataset.oct_device or 'not stated'}."
        about = " ".join([f"Data: a dataset of {total:,} pairs.", device, *dataset.credits])
    else:
        paths = list(photo_paths([source]))
        about = f"Data: a folder of {len(paths):,} photos."
        if listed:
            paths = _bearing_on(listed, paths, pattern, design)
        jobs = on_all_cores(partial(_of_photo, pattern), paths)
        found = [one for one in track(jobs, len(paths), "Reading photos") if one]
        unusable = len(paths) - len(found)
        if pattern.text and found and not any(one.is_identified for one in found):
            raise StudyError(f"The file-name pattern {pattern.text} finds a patient in no photo.")
    return CaseSource(photo_folder(source), found, unusable, about, is_dataset(source))


def _bearing_on(
    listed: Collection[Path], paths: Sequence[Path], pattern: NamePattern, design: Design
) -> list[Path]:
    """The photos of the list's patients, and of a few others for practice.

    A patient's unlisted photos count too, since a model may have learned from one of them.
    """
    patients = {path: _patient(path, pattern.apply(path, read_details(path))) for path in paths}
    wanted = {patient for path, patient in patients.items() if path in listed}
    others = sorted(set(patients.values()) - wanted)
    tries = 0 if design.needs_reference else TRIES_FOR_PRACTICE * design.practice_cases
    drawn = np.random.default_rng(design.seed).permutation(len(others))[:tries]
    wanted |= {others[index] for index in drawn}
    return [path for path in paths if patients[path] in wanted]


def _patient(path: Path, details: Details) -> str:
    return details.patient.key if details.patient else f"file:{path}"


def _of_pair(dataset: Dataset, placed: PlacedPair) -> Candidate:
    candidate = Candidate(
        *(placed.listed.photo, placed.patient, placed.eye_id),
        *(placed.fingerprint, placed.augmented_hashes, bool(placed.listed.patient)),
        *(placed.square, partial(_read_pair, dataset, placed), placed.is_whole_photo),
    )
    if placed.is_whole_photo:
        # The viewer takes the side from the disc, and warns of a poor photo. A pair keeps neither.
        with suppress(PhotoError, RefusalError):
            corrections = placed.listed.corrections or Corrections()
            macula = find_macula(load_photo(placed.listed.photo), corrections)
            return replace(candidate, pictured_eye=macula.pictured_eye, warnings=macula.warnings)
    return candidate


def _read_pair(dataset: Dataset, placed: PlacedPair) -> Content:
    pair = dataset.read(placed)
    if isinstance(pair, Problem):
        raise DatasetError(f"{pair.file}: {pair.message}")
    truth_um, centre_um = pair.truth_um, pair.truth_sectors_um.get(Sector.CENTRE)
    return Content(
        pair.crop, pair.fine_crop, truth_um if pair.oct_map else None, centre_um, pair.oct_device
    )


def _of_photo(pattern: NamePattern, path: Path) -> Candidate | None:
    try:
        photo = load_photo(path)
        macula = find_macula(photo)
    except (PhotoError, RefusalError):
        return None
    details, crop = pattern.apply(path, photo.details), macula.patch_at(FINGERPRINT_CROP_PX)
    patient = _patient(path, details)
    return Candidate(
        *(path, patient, f"{patient}/{macula.pictured_eye}"),
        *(fingerprint(crop), augmented_hashes(crop), details.patient is not None),
        *(macula.crop, partial(_read_photo, path, macula.crop)),
        grid=EtdrsGrid(macula.field_mm, *macula.fovea_place),
        pictured_eye=macula.pictured_eye,
        warnings=macula.warnings,
    )


def _read_photo(path: Path, square: Square) -> Content:
    photo = load_photo(path)
    return Content(photo.patch(square, PAIR_GRID.size_px), photo.patch(square, CROP_PX))
