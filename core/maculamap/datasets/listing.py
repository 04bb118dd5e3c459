"""Which photo goes with which map or sector means, and whose they are, before any is decoded."""

import math
import unicodedata
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path

from maculamap.datasets.layout import DROPPED, MAPS, PHOTOS, TABLE, Fault, Problem
from maculamap.datasets.names import Folder
from maculamap.errors import DatasetError
from maculamap.files import printable, read_file, write_atomically
from maculamap.geometry.laterality import Eye
from maculamap.geometry.shapes import MIDDLE, Place, Point, Square
from maculamap.macula.placement import MIN_CROP_PX, Corrections
from maculamap.oct.maps import OctMap
from maculamap.photos.details import plain_id
from maculamap.tables.headings import EYE, eye_in
from maculamap.tables.rows import NO_LABEL, Row, plain_label, read_table
from maculamap.thickness.etdrs import Sector, sector_means

CROP_COLUMNS = ("fovea_x", "fovea_y", "crop_size")
MAX_CROP_PX = 20_000
MAP_COLUMNS = ("oct_field_mm", "oct_fovea_x", "oct_fovea_y", "oct_read_as")
MAP_LIMITS_MM = (1.0, 30.0)

SECTOR_NAMES = tuple(sector.name_in(Eye.OS) for sector in Sector)
"""The clinical names, such as `centre` and `inner_nasal`."""
SECTOR_COLUMNS = {name: f"oct_{name}_um" for name in SECTOR_NAMES}
"""The prefix keeps a table that was made from `predict`'s results from passing for the truth."""
PLAUSIBLE_UM = (50, 2000)
MISSING_CODES = (99, 777, 888, 998, 999, 999.9)
"""What people type for a value that is missing. These would pass for a thickness."""

Sectors = Mapping[Sector, float]
"""Mean thickness in µm, by place in the picture, of those sectors that have a value."""


@dataclass(frozen=True)
class MapPlacement:
    """What a row says of its own map, whose file is bare."""

    field_mm: float
    fovea: Place
    description: str
    """How the map was first read, if it was imported."""


@dataclass(frozen=True)
class ListedPair:
    stem: str
    """The file's stem, with its subfolders where the bare stem is there more than once."""
    photo: Path
    oct_map: Path | None
    """None where the table's sector means are all that is known."""
    patient: str = ""
    eye_id: str = ""
    """The table's label for the eye. It is empty, as is `patient`, where the table gives none."""
    corrections: Corrections | None = None
    eye: Eye | None = None
    sectors_um: Sectors = field(default_factory=dict)
    oct_device: str = ""
    placement: MapPlacement | None = None

    @property
    def shown_sectors_um(self) -> Sectors:
        """The table's sector means, unless a map takes their place."""
        return {} if self.oct_map else self.sectors_um


def list_pairs(dataset: Path) -> tuple[list[ListedPair], list[Problem]]:
    """The pairs by stem, and their problems. Where there is a table, only its pairs are listed."""
    needed = (PHOTOS,) if (dataset / TABLE).exists() else (PHOTOS, MAPS)
    if missing := [name for name in needed if not (dataset / name).is_dir()]:
        raise DatasetError(f"{dataset} is not a dataset: it has no folder named {missing[0]}.")
    photos, problems = Folder(dataset / PHOTOS), list[Problem]()
    pairs = {pair.photo: pair for pair in _partners(photos, Folder(dataset / MAPS), problems)}
    if (dataset / TABLE).exists():
        try:
            pairs = _labelled(pairs, dataset / TABLE, photos, problems)
        except DatasetError as error:
            problems.append(Problem(Fault.TABLE, TABLE, str(error)))
    usable = []
    for pair in pairs.values():
        if pair.oct_map or pair.sectors_um:
            usable.append(pair)
        else:
            message = f"It has no map in {MAPS}, and no thickness in {TABLE}."
            problems.append(Problem(Fault.NO_PARTNER, photos.name_of(pair.photo), message))
    return sorted(usable, key=lambda pair: pair.stem), problems


def read_dropped(dataset: Path) -> set[str]:
    """The stems of the pairs that were dropped by hand."""
    if not (path := dataset / DROPPED).exists():
        return set()
    return {line.strip() for line in read_file(path).decode("utf-8-sig", "replace").splitlines()}


def write_dropped(dataset: Path, stems: Iterable[str]) -> None:
    write_atomically(dataset / DROPPED, "".join(f"{stem}\n" for stem in sorted(stems)).encode())


def _partners(photos: Folder, maps: Folder, problems: list[Problem]) -> Iterator[ListedPair]:
    claimed: set[Path] = set()
    found = {photo: maps.with_stem(photos.stem_of(photo)) for photo in photos.files}
    claims = Counter(file for files in found.values() if len(files) == 1 for file in files)
    for photo, files in found.items():
        name = photos.name_of(photo)
        if len(files) > 1:
            message = f"Its map could be {' or '.join(map(maps.name_of, files[:2]))}."
            problems.append(Problem(Fault.SAME_NAME, name, message))
        elif files and claims[files[0]] > 1:
            message = f"Another photo has this stem too, so {maps.name_of(files[0])} fits both."
            problems.append(Problem(Fault.SAME_NAME, name, message))
        else:
            is_unique = len(photos.with_stem(photo.stem)) == 1
            stem = photo.stem if is_unique else photos.stem_of(photo)
            yield ListedPair(printable(stem), photo, files[0] if files else None)
        claimed.update(files)
    problems.extend(
        Problem(Fault.NO_PARTNER, maps.name_of(file), f"It has no photo in {PHOTOS}.")
        for file in maps.files
        if file not in claimed
    )


def _labelled(
    pairs: dict[Path, ListedPair], table: Path, photos: Folder, problems: list[Problem]
) -> dict[Path, ListedPair]:
    """The pairs with their table's labels.

    A pair whose row is faulty stays in, without labels, so that a check still decodes it.
    """

    def report(message: str) -> None:
        problems.append(Problem(Fault.TABLE, TABLE, message))

    has_maps = any(pair.oct_map for pair in pairs.values())
    roles = {EYE: "eye_id", **({} if has_maps else SECTOR_COLUMNS)}
    if not (rows := read_table(table, ["file"], report=report, roles=roles)):
        raise DatasetError(f"{table} lists no pairs.")
    has_patients = any(row.cells.get("patient") for row in rows)
    listed: dict[Path, ListedPair] = {}
    for row in rows:
        try:
            photo = photos.find(row)
            if photo in listed:
                raise DatasetError(f"{row.place} names {row.text('file')} a second time.")
            if photo in pairs:
                listed[photo] = pairs[photo]
                listed[photo] = _with_row(pairs[photo], row, has_patients=has_patients)
        except DatasetError as error:
            report(str(error))
    problems.extend(
        Problem(Fault.NOT_LISTED, photos.name_of(photo), f"It has a map, but no row in {TABLE}.")
        for photo, pair in pairs.items()
        if pair.oct_map and photo not in listed
    )
    return {photo: pair for photo, pair in pairs.items() if not pair.oct_map} | listed


def _with_row(pair: ListedPair, row: Row, *, has_patients: bool) -> ListedPair:
    patient = plain_id(row.text("patient")) if has_patients else ""
    if patient in NO_LABEL:
        raise DatasetError(f"{row.place} has {row.text('patient')} in place of a patient.")
    eye = plain_label(unicodedata.normalize("NFKC", row.label("eye_id")).rstrip("."))
    side = eye_in(eye)
    eye = side.casefold() if side else "" if eye in NO_LABEL else eye
    # A side alone says nothing about whose eye it is.
    eye_id = f"{patient}/{eye}" if patient or (eye and not side) else ""
    return replace(
        pair,
        patient=patient,
        eye_id=eye_id,
        corrections=_corrections(row),
        eye=side,
        sectors_um=sectors_in(row, side),
        oct_device=row.cells.get("oct_device", ""),
        placement=_placement(row),
    )


def _placement(row: Row) -> MapPlacement | None:
    width, across, down, description = MAP_COLUMNS
    if not any(row.cells.get(column) for column in (width, across, down)):
        return None
    has_fovea = row.cells.get(across) or row.cells.get(down)
    fovea = (row.number(across), row.number(down)) if has_fovea else MIDDLE
    low, high = MAP_LIMITS_MM
    if not (low <= row.number(width) <= high and all(0 <= share <= 1 for share in fovea)):
        raise DatasetError(
            f"{row.place} needs an {width} of {low:g} to {high:g}, and {across} and {down} "
            "as shares of the map's side, from 0 to 1."
        )
    return MapPlacement(row.number(width), fovea, row.cells.get(description, ""))


def _corrections(row: Row) -> Corrections | None:
    if not any(row.cells.get(column) for column in CROP_COLUMNS):
        return None
    fovea = Point(row.number("fovea_x"), row.number("fovea_y"))
    if not row.cells.get("crop_size"):
        return Corrections(fovea=fovea)
    if not MIN_CROP_PX <= row.number("crop_size") <= MAX_CROP_PX:
        raise DatasetError(f"{row.place} needs a crop_size of {MIN_CROP_PX} to {MAX_CROP_PX} px.")
    return Corrections(crop=Square(fovea, row.number("crop_size")))


def sectors_of(oct_map: OctMap) -> Sectors:
    means_um = sector_means(oct_map.thickness_um, oct_map.etdrs_grid)
    return {sector: mean for sector, mean in means_um.items() if math.isfinite(mean)}


def sectors_in(row: Row, eye: Eye | None) -> Sectors:
    filled = {
        column for column, text in row.cells.items() if text.casefold() not in {"", *NO_LABEL}
    }
    given = {name: row.number(c) for name, c in SECTOR_COLUMNS.items() if c in filled}
    given = {name: value for name, value in given.items() if value not in MISSING_CODES}
    low, high = PLAUSIBLE_UM
    for name, value_um in given.items():
        if not low <= value_um <= high:
            raise DatasetError(
                f"{row.place} has {value_um:g} for {SECTOR_COLUMNS[name]}, "
                f"which must be {low} to {high} µm, or empty."
            )
    placed = {s: given[s.name_in(eye)] for s in Sector if s.name_in(eye) in given}
    if len(placed) < len(given):
        raise DatasetError(
            f"{row.place} needs OD or OS as its eye_id, to tell which side is nasal."
        )
    return placed
