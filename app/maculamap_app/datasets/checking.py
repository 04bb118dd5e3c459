"""Decode every file of a dataset, and write down how each was understood."""

import hashlib
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from maculamap.arrays import pack_arrays
from maculamap.datasets.layout import MAPS, PHOTOS, Fault, Problem
from maculamap.datasets.names import Folder
from maculamap.datasets.pairs import PAIR_GRID, Dataset, PlacedPair
from maculamap.errors import DatasetError
from maculamap.files import printable, write_atomically
from maculamap.oct.bare_maps import has_margin
from maculamap.parallel import on_all_cores
from maculamap.progress import progress_bar
from maculamap.thickness.etdrs import Sector
from maculamap_app.datasets.contact_sheets import SHEET_PATTERN, write_contact_sheets
from maculamap_app.exports.tables import Cell, csv_text

PROBLEMS_FILE, GROUPS_FILE = "problems.csv", "groups.csv"
GROUP_COLUMNS = "file", "patient", "eye_id", "map_read_as", "fovea_x", "fovea_y", "crop_size"
MARGIN = (
    "A side of it is blank, which counts as retina that was not scanned; "
    "if it is a frame or padding, crop it off, or the map is drawn too small."
)


@dataclass(frozen=True)
class DatasetCheck:
    summary: list[str]
    problems: list[Problem]


@dataclass(frozen=True)
class _WrittenMap:
    description: str
    field_mm: float
    digest: bytes
    file: Path
    has_margin: bool


def check_dataset(folder: Path, out: Path) -> DatasetCheck:
    dataset = Dataset(folder)
    if not (dataset.listed or dataset.dropped or dataset.problems):
        raise DatasetError(f"{folder} has no files in {PHOTOS} and {MAPS}.")
    _prepare(out, folder)
    placed = dataset.place()
    written, unreadable = _write_maps(dataset, out)
    dataset.problems += unreadable
    usable = [p for p in placed if p.listed.oct_map is None or p.listed.oct_map in written]
    problems = [*dataset.problems, *_repeated_maps(dataset, usable, written)]
    problems += [
        Problem(Fault.MARGIN, dataset.name_of(file), MARGIN)
        for file, one in written.items()
        if one.has_margin
    ]
    problems.sort(key=lambda problem: (list(Fault).index(problem.fault), problem.file))

    by_patient = sorted(usable, key=lambda pair: (pair.patient, pair.eye_id))
    rows = [_group_row(dataset, pair, _read_as(pair, written)) for pair in by_patient]
    _write_table(out / GROUPS_FILE, [GROUP_COLUMNS, *rows])
    _write_problems(out, problems)
    files = [written[p.listed.oct_map].file if p.listed.oct_map else None for p in by_patient]
    shown = write_contact_sheets(dataset, list(zip(by_patient, files, strict=True)), out)

    whole = sum(pair.is_whole_photo for pair in usable)
    forms = Counter(_read_as(pair, written) for pair in usable)
    widths = Counter(f"{round(one.field_mm, 1):g} mm" for one in written.values())
    summary = [
        f"Usable pairs: {len(usable)}. Patients: {len({pair.patient for pair in usable})}.",
        f"Photos taken as crops: {len(usable) - whole}. Cut from whole photos: {whole}.",
        *(f"{form}: {count}." for form, count in forms.most_common()),
        *(f"Maps laid out as {width} wide: {count}." for width, count in widths.most_common()),
        *([f"OCT device: {dataset.oct_device}."] if dataset.oct_device else []),
        *([f"Dropped by hand: {len(dataset.dropped)}."] if dataset.dropped else []),
        *dataset.grouping_notes,
    ]
    if shown < len(usable):
        summary.append(f"The contact sheets show {shown} of the pairs, evenly spaced.")
    return DatasetCheck(summary, problems)


def _prepare(out: Path, dataset: Path) -> None:
    """Make the output folder ready. An earlier check may be written over, but no other arrays."""
    if any(out.resolve().is_relative_to((dataset / name).resolve()) for name in (PHOTOS, MAPS)):
        raise DatasetError(f"{out} is part of the dataset; choose another folder.")
    if not (out / PROBLEMS_FILE).exists() and any(out.glob("*.npz")):
        raise DatasetError(f"{out} holds npz files that no check wrote; choose another folder.")
    out.mkdir(parents=True, exist_ok=True)
    _write_problems(out, [Problem(Fault.UNFINISHED, "", "The check was stopped; run it again.")])
    for sheet in out.glob(SHEET_PATTERN.format("[0-9][0-9]")):
        sheet.unlink()


def _write_maps(dataset: Dataset, out: Path) -> tuple[dict[Path, _WrittenMap], list[Problem]]:
    """Write every map as npz, even one without a usable photo."""
    maps = Folder(dataset.folder / MAPS)
    listed = {pair.oct_map: pair for pair in dataset.listed if pair.oct_map}
    stems = {file: pair.stem for file, pair in listed.items()}
    dropped = {pair.oct_map for pair in dataset.dropped}
    for file in (file for file in maps.files if file not in dropped):
        is_alone = len(maps.with_stem(maps.stem_of(file))) == 1
        stems.setdefault(file, printable(maps.stem_of(file) + ("" if is_alone else file.suffix)))

    def write(file: Path) -> _WrittenMap | Problem:
        oct_map, target = dataset.read_map_file(file, listed.get(file)), out / f"{stems[file]}.npz"
        if isinstance(oct_map, Problem):
            target.unlink(missing_ok=True)
            return oct_map
        target.parent.mkdir(parents=True, exist_ok=True)
        thickness_um = oct_map.on(PAIR_GRID)
        write_atomically(target, pack_arrays({"thickness_um": thickness_um}))
        digest = hashlib.sha256(thickness_um.tobytes()).digest()
        margin = has_margin(oct_map.thickness_um)
        return _WrittenMap(oct_map.description, oct_map.field_mm, digest, target, margin)

    results = list(progress_bar(on_all_cores(write, stems), len(stems), "Reading maps"))
    written = {f: r for f, r in zip(stems, results, strict=True) if isinstance(r, _WrittenMap)}
    return written, [result for result in results if isinstance(result, Problem)]


def _repeated_maps(
    dataset: Dataset, pairs: Sequence[PlacedPair], written: dict[Path, _WrittenMap]
) -> list[Problem]:
    """Find maps that two different photos share. A pair that is there twice is named elsewhere."""
    copies = {problem.file for problem in dataset.problems if problem.fault == Fault.DUPLICATE}
    firsts: dict[bytes, Path] = {}
    problems = []
    for pair in pairs:
        if (file := pair.listed.oct_map) is None:
            continue
        first = firsts.setdefault(written[file].digest, file)
        if first != file and dataset.name_of(pair.listed.photo) not in copies:
            message = f"It is a copy of {dataset.name_of(first)}, but its photo is another."
            problems.append(Problem(Fault.SHARED_MAP, dataset.name_of(file), message))
    return problems


def _read_as(pair: PlacedPair, written: dict[Path, _WrittenMap]) -> str:
    if pair.listed.oct_map:
        return written[pair.listed.oct_map].description
    is_central = set(pair.listed.sectors_um) == {Sector.CENTRE}
    return f"{'Central thickness' if is_central else 'ETDRS sectors'} in µm, without a map"


def _group_row(dataset: Dataset, pair: PlacedPair, read_as: str) -> list[Cell]:
    crop = (*pair.square.centre, pair.square.size_px)
    return [
        *(dataset.name_of(pair.listed.photo), pair.patient, pair.eye_id, read_as),
        *(round(value, 1) if pair.is_whole_photo else None for value in crop),
    ]


def _write_problems(out: Path, problems: Sequence[Problem]) -> None:
    rows = [(problem.fault, problem.file, printable(problem.message)) for problem in problems]
    _write_table(out / PROBLEMS_FILE, [("problem", "file", "message"), *rows])


def _write_table(path: Path, rows: Sequence[Sequence[Cell]]) -> None:
    write_atomically(path, csv_text(rows).encode())
