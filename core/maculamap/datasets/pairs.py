"""A dataset of pairs: `fundus/` and `heightmap/` with files that share stems."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import chain, repeat
from pathlib import Path

import numpy as np

from maculamap.arrays import Array
from maculamap.datasets.fingerprints import FINGERPRINT_CROP_PX, augmented_hashes, fingerprint
from maculamap.datasets.layout import Fault, Problem, left_out_notes
from maculamap.datasets.listing import ListedPair, Sectors, list_pairs, read_dropped, sectors_of
from maculamap.datasets.repeats import Repeat, Vessels, find_copies, find_visits, vessels_of
from maculamap.datasets.settings import (
    SETTINGS_FILE,
    DatasetSettings,
    as_in_the_photo,
    find_crop,
    read_settings,
)
from maculamap.datasets.splits import group
from maculamap.errors import (
    DatasetError,
    MapError,
    PhotoError,
    RefusalError,
    UnknownScaleError,
    UnknownUnitError,
)
from maculamap.files import printable
from maculamap.geometry.grid import Grid
from maculamap.geometry.laterality import Eye
from maculamap.geometry.shapes import Square
from maculamap.macula.findings import FindingId
from maculamap.macula.placement import OUTSIDE, Corrections
from maculamap.oct.form import MapForm
from maculamap.oct.maps import OctMap, flipped_sectors
from maculamap.oct.reading import read_oct_map
from maculamap.parallel import on_all_cores
from maculamap.photos.photo import Patch, Photo
from maculamap.photos.reading import load_photo
from maculamap.progress import Track, progress_bar
from maculamap.signs.encoding import CROP_PX
from maculamap.signs.model import find_signs
from maculamap.signs.signs import Signs

PAIR_GRID = Grid(128)
"""The grid of a pair's crop: that of the published pairs, which networks learn from."""
KEPT_PAIRS = 1000
"""How many pairs' crops stay in memory, at 0.3 MB each, so that their photos are decoded once."""
HINTS: dict[type[MapError], str] = {
    UnknownScaleError: f" Write it in {SETTINGS_FILE}, as scale and limits_um.",
    UnknownUnitError: f" Write it in {SETTINGS_FILE}, as um_per_unit.",
}
LIKE_THE_WHOLE_PHOTOS = "No macula was found, and it has the size of the dataset's whole photos."


@dataclass(frozen=True)
class Pair:
    """A photo's crop, and what an OCT measured of that eye: a map, or only some sector means."""

    stem: str
    patient: str
    eye_id: str
    """A label that is the same for every visit of one eye."""
    crop: Patch
    oct_map: OctMap | None
    """The truth, at its own resolution and width."""
    fine_crop: Patch
    """The crop at `CROP_PX`, which the encoder takes."""
    sectors_um: Sectors = field(default_factory=dict)
    """The sector means that the dataset's table gives."""
    eye: Eye | None = None
    """The eye that the table or the OCT file names. Flipping leaves it as it is."""
    oct_device: str = ""

    @property
    def grid(self) -> Grid:
        return Grid(len(self.crop.rgb))

    @cached_property
    def truth_um(self) -> Array:
        """The OCT's thickness on the crop's grid, and NaN where it has no value."""
        if self.oct_map is None:
            return np.full(self.crop.inside.shape, np.nan, np.float32)
        return self.oct_map.on(self.grid)

    @cached_property
    def truth_sectors_um(self) -> Sectors:
        """The OCT's mean in each sector that has one: the map's, or without a map the table's."""
        return sectors_of(self.oct_map) if self.oct_map else self.sectors_um

    @cached_property
    def signs(self) -> Signs:
        return find_signs(self.fine_crop)

    @property
    def overlay(self) -> Array | None:
        """The heightmap as it was given, if that is a Topcon overlay on the crop's grid."""
        return self.oct_map.overlay if self.oct_map and self.oct_map.grid == self.grid else None

    def flipped(self, axes: tuple[int, ...]) -> "Pair":
        crop, fine_crop = (
            Patch(np.flip(one.rgb, axes), np.flip(one.inside, axes))
            for one in (self.crop, self.fine_crop)
        )
        return replace(
            self,
            crop=crop,
            fine_crop=fine_crop,
            oct_map=self.oct_map and self.oct_map.flipped(axes),
            sectors_um=flipped_sectors(self.sectors_um, axes),
        )


@dataclass(frozen=True)
class PlacedPair:
    """A pair whose macula and patient are known. It holds no pixels."""

    listed: ListedPair
    square: Square
    is_whole_photo: bool
    size_px: tuple[int, int]
    fingerprint: str
    augmented_hashes: bytes
    patient: str = ""
    eye_id: str = ""


class Dataset:
    """A folder of pairs.

    Opening one decodes nothing; `problems` and `notes` are complete once `pairs` has run out.
    """

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self._settings, self._form = read_settings(folder)
        listed, self.problems = list_pairs(folder)
        dropped, credits = read_dropped(folder), self._settings.credits
        self.listed = [pair for pair in listed if pair.stem not in dropped]
        self.dropped = [pair for pair in listed if pair.stem in dropped]
        self._devices = {pair.oct_device or self._settings.oct_device for pair in self.listed}
        self.credits = (credits,) if isinstance(credits, str) else credits
        self._kept: dict[tuple[Path, int], Patch] = {}
        self._placed: list[PlacedPair] | None = None
        self.grouping_notes: list[str] = []

    @property
    def oct_device(self) -> str:
        """The devices that the dataset names, and those that the maps read so far do."""
        return " and ".join(sorted(self._devices - {""}))

    @property
    def notes(self) -> tuple[str, ...]:
        """What a reader of figures from this dataset must know, such as what was left out."""
        dropped = [f"Pairs dropped by hand: {len(self.dropped)}."] if self.dropped else []
        return (*self.grouping_notes, *dropped, *left_out_notes(self.problems))

    def pairs(self, track: Track = progress_bar) -> Iterator[Pair]:
        """The pairs in the order of `listed`, without those that have a problem with a file."""
        placed, failures = self.place(track, (PAIR_GRID.size_px, CROP_PX)), []
        for pair in track(on_all_cores(self.read, placed), len(placed), "Reading maps"):
            if isinstance(pair, Problem):
                failures.append(pair)
            else:
                yield pair
        self.problems = list(dict.fromkeys([*self.problems, *failures]))
        # Where most maps are in an unknown form, the others may have been misread.
        if not placed or len(failures) > len(placed) / 2:
            first = (failures or [p for p in self.problems if p.fault == Fault.PHOTO])[0]
            raise DatasetError(
                f"Most pairs of {self.folder} cannot be used. {first.file}: {first.message}"
            )

    def place(
        self, track: Track = progress_bar, kept_px: Sequence[int] = (PAIR_GRID.size_px,)
    ) -> list[PlacedPair]:
        """Find each photo's macula, and then the photos that show one eye.

        `kept_px` has the sides of the crops that will be asked for.
        """
        if self._placed is None:
            placed, vessels = self._usable(track, kept_px)
            copies = list(find_copies([pair.fingerprint for pair in placed], vessels))
            listed = [pair.listed for pair in placed]
            groups = group(listed, copies, find_visits(vessels, copies, track))
            self._report(listed, copies, Fault.DUPLICATE, "It is a copy of {}.")
            shared = "It shows the same eye as {}, of another patient; they count as one."
            self._report(listed, groups.across_labels, Fault.TWO_PATIENTS, shared)
            self.grouping_notes += groups.notes
            self._placed = [
                replace(pair, patient=patient, eye_id=eye_id)
                for pair, patient, eye_id in zip(placed, groups.patients, groups.eyes, strict=True)
            ]
        return self._placed

    def read(self, placed: PlacedPair) -> Pair | Problem:
        listed = placed.listed
        oct_map = self.read_map(listed)
        if isinstance(oct_map, Problem):
            return oct_map
        try:
            crop, fine_crop = self.crops(placed, (PAIR_GRID.size_px, CROP_PX))
        except PhotoError as error:
            return Problem(Fault.PHOTO, self.name_of(listed.photo), str(error))
        device = listed.oct_device or self._settings.oct_device
        return Pair(
            listed.stem,
            placed.patient,
            placed.eye_id,
            crop,
            oct_map,
            fine_crop,
            listed.sectors_um,
            oct_map.eye if oct_map else listed.eye,
            oct_map.device if oct_map else device,
        )

    def crops(self, placed: PlacedPair, sizes_px: Sequence[int]) -> list[Patch]:
        """A pair's crop at each size. Raises PhotoError."""
        path = placed.listed.photo
        if all((path, px) in self._kept for px in sizes_px):
            return [self._kept[path, px] for px in sizes_px]
        photo = load_photo(path)
        return [photo.patch(placed.square, px) for px in sizes_px]

    def crop_of(self, listed: ListedPair, size_px: int) -> Patch | Problem:
        """One pair's crop, without placing the others."""
        try:
            photo = load_photo(listed.photo)
            return photo.patch(find_crop(photo, self._settings, listed.corrections)[0], size_px, 1)
        except (PhotoError, RefusalError) as error:
            return Problem(Fault.PHOTO, self.name_of(listed.photo), str(error))

    def read_map(self, listed: ListedPair) -> OctMap | Problem | None:
        """A pair's map; None where it has only sector means."""
        return self.read_map_file(listed.oct_map, listed) if listed.oct_map else None

    def read_map_file(self, file: Path, listed: ListedPair | None) -> OctMap | Problem:
        try:
            oct_map = read_dataset_map(file, listed, self._settings, self._form)
        except MapError as error:
            return Problem(Fault.MAP, self.name_of(file), f"{error}{HINTS.get(type(error), '')}")
        self._devices.add(oct_map.device)
        return oct_map

    def name_of(self, file: Path) -> str:
        return printable(file.relative_to(self.folder).as_posix())

    def _usable(
        self, track: Track, kept_px: Sequence[int]
    ) -> tuple[list[PlacedPair], list[Vessels]]:
        seen, sizes_px = [], chain(repeat(kept_px, KEPT_PAIRS), repeat(()))
        jobs = on_all_cores(
            lambda job: self._place_one(*job), zip(self.listed, sizes_px, strict=False)
        )
        for result in track(jobs, len(self.listed), "Reading photos"):
            if isinstance(result, Problem):
                self.problems.append(result)
            else:
                seen.append(result)
        # A whole photo without a border, in which the finder saw nothing, passes for a crop.
        kinds = Counter((pair.size_px, pair.is_whole_photo) for pair, _ in seen)
        usable = []
        for pair, vessels in seen:
            if pair.is_whole_photo or kinds[pair.size_px, False] > kinds[pair.size_px, True]:
                usable.append((pair, vessels))
            else:
                name = self.name_of(pair.listed.photo)
                self.problems.append(Problem(Fault.PHOTO, name, LIKE_THE_WHOLE_PHOTOS))
        return [pair for pair, _ in usable], [vessels for _, vessels in usable]

    def _place_one(
        self, listed: ListedPair, kept_px: Sequence[int]
    ) -> tuple[PlacedPair, Vessels] | Problem:
        try:
            photo = load_photo(listed.photo)
            square, is_whole = find_crop(photo, self._settings, listed.corrections)
            crop = photo.patch(square, FINGERPRINT_CROP_PX)
            if not crop.inside.any():
                raise RefusalError(OUTSIDE, FindingId.OUTSIDE_PHOTO)
            for px in kept_px:
                self._kept[listed.photo, px] = (
                    crop if px == len(crop.rgb) else photo.patch(square, px)
                )
        except (PhotoError, RefusalError) as error:
            return Problem(Fault.PHOTO, self.name_of(listed.photo), str(error))
        size_px, hashes = (photo.width, photo.height), (fingerprint(crop), augmented_hashes(crop))
        return PlacedPair(listed, square, is_whole, size_px, *hashes), vessels_of(crop)

    def _report(
        self, listed: Sequence[ListedPair], links: Sequence[Repeat], fault: Fault, message: str
    ) -> None:
        for link in links:
            first, second = (self.name_of(listed[index].photo) for index in link[:2])
            self.problems.append(Problem(fault, second, message.format(first)))


def open_dataset(folder: Path) -> Dataset:
    """Open a dataset, refusing a faulty table: a misread row may put a patient in two folds."""
    dataset = Dataset(folder)
    faults = [problem for problem in dataset.problems if problem.fault == Fault.TABLE]
    if faults:
        raise DatasetError(faults[0].message)
    if dataset.dropped and not dataset.listed:
        raise DatasetError(f"Every pair of {folder} has been dropped.")
    if not dataset.listed:
        raise DatasetError(f"{folder} has no pairs: a photo and its map must share a stem.")
    return dataset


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
