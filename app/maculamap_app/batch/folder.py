"""The output folder, and its `results.csv`, which has a row for each input.

A result replaces only itself, and none is left to contradict the table.
"""

import hashlib
import os
import re
import threading
import time
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress
from functools import cache
from itertools import count
from pathlib import Path

import msgspec

from maculamap.clinic.keys import stamp_of
from maculamap.errors import MaculaMapError
from maculamap.estimate.estimator import Estimate
from maculamap.files import SCRATCH_NAME, printable, read_file, write_atomically
from maculamap.photos.folders import is_housekeeping, photo_paths
from maculamap_app.drawing.summary import sign_fields
from maculamap_app.exports.formats import FORMATS, Files, folded_name, safe_stem, write_files
from maculamap_app.exports.tables import SECTOR_READING_COLUMNS, Cell, csv_of, sector_cells

LEDGER_FILE = ".maculamap.json"
"""Says which results are whose. It is hidden, so it holds hashes and no names.

A key is the hash of a photo's path, size and time, followed for a named result by that of its path
alone. A value is the hash of the result's stem, or in a ledger of version 0.2 the stem.
"""
HASH_LETTERS = 32
SUPERSEDED = "superseded"
SUFFIXES = [suffix for export in FORMATS.values() for suffix in export.suffixes]
ANONYMOUS_STEM = re.compile(r"photo-\d{4,}(-\d+)?")
RESULTS_FILE = "results.csv"
TABLE_FILES = (RESULTS_FILE, "results.new.csv", *(f"results.new{n}.csv" for n in range(2, 10)))
"""The table goes to the first that no other program holds open."""
MAX_SAVING_SHARE = 0.02
"""The share of a batch's time that saving may take. So a long table is saved less often."""
COLUMNS = [
    *("file", "status", "message", "result", "eye"),
    *("fovea_x", "fovea_y", "disc_x", "disc_y", "crop_size"),
    *SECTOR_READING_COLUMNS,
    *("model", "caveat"),
    *("signs", "swelling_score", "exudate_mm"),
]

ResultRow = dict[str, Cell]


class OutputFolder:
    """A batch's folder, with the stem of each photo's results. Opening it tidies it."""

    def __init__(self, path: Path, inputs: Sequence[Path], *, anonymous: bool) -> None:
        path.mkdir(parents=True, exist_ok=True)
        self.path, self._anonymous = path, anonymous
        self.moved_aside = 0
        self.aside = next(one for n in count(1) if not (one := path / SUPERSEDED / str(n)).exists())
        self._lock = threading.Lock()
        self._resolved: Callable[[Path], Path] = cache(Path.resolve)  # Slow on a network.
        self._names = {file.name for file in path.iterdir()}
        self._ledger = self._read_ledger()
        photos = self._photos(inputs)
        self._check_is_unmixed()
        self._sources = {folded_name(photo.name) for photo in photos if self._holds(photo)}
        self._outdated: dict[Path, set[str]] = {}
        self.stems = self._plan(photos)
        hashed = {key: _hash(stem) for key, stem in self._ledger.items()}
        write_atomically(path / LEDGER_FILE, msgspec.json.encode(hashed))
        for name in filter(SCRATCH_NAME.fullmatch, self._names):
            with suppress(OSError):
                (path / name).unlink()
        with suppress(OSError):  # It may be open in a spreadsheet too.
            self._move_aside(self._names.intersection(TABLE_FILES[1:]))

    def write(self, photo: Path, files: Files) -> None:
        """Write a photo's results, and move aside those earlier ones that they do not replace."""
        stem = self.stems[photo]
        earlier = self._names & _file_names({stem, *self._outdated[photo]})
        self._move_aside(earlier - {stem + suffix for suffix in files})
        write_files(self.path, stem, files)

    def _move_aside(self, names: Iterable[str]) -> None:
        with self._lock:
            for name in names:
                if folded_name(name) not in self._sources and (self.path / name).exists():
                    self.aside.mkdir(parents=True, exist_ok=True)
                    (self.path / name).rename(self.aside / name)
                    self.moved_aside += 1

    def _read_ledger(self) -> dict[str, str]:
        """The stems by key, of those results that are still here."""
        try:
            ledger = msgspec.json.decode(read_file(self.path / LEDGER_FILE), type=dict[str, str])
        except (FileNotFoundError, msgspec.DecodeError):
            if TABLE_FILES[0] in self._names:
                raise MaculaMapError(
                    f"{self.path} has a {TABLE_FILES[0]} from elsewhere; choose another folder."
                ) from None
            return {}
        stems = {n.removesuffix(end) for n in self._names for end in SUFFIXES if n.endswith(end)}
        known = {alias: stem for stem in stems for alias in (stem, _hash(stem))}
        return {key: known[alias] for key, alias in ledger.items() if alias in known}

    def _photos(self, inputs: Sequence[Path]) -> list[Path]:
        """The input files, less the results of an earlier run into an input folder."""
        own, named = _file_names(self._ledger.values()).union(TABLE_FILES), set(inputs)
        aside = self._resolved(self.aside.parent)

        def is_a_result(path: Path) -> bool:
            is_listed = path.name in own and self._holds(path)
            return is_listed or self._resolved(path.parent).parent == aside

        photos = [path for path in photo_paths(inputs) if path in named or not is_a_result(path)]
        if not photos:
            raise MaculaMapError("There are no files to estimate in what was given.")
        return photos

    def _check_is_unmixed(self) -> None:
        """A folder of anonymous results is handed on whole, so nothing named may lie in it."""
        anonymous = _file_names(
            stem
            for key, stem in self._ledger.items()
            if len(key) == HASH_LETTERS and ANONYMOUS_STEM.fullmatch(stem)
        )
        if anonymous and not self._anonymous:
            raise MaculaMapError(f"{self.path} holds anonymous results; choose another folder.")
        names = self._names | {file.name for file in self.aside.parent.glob("*/*")}
        others = sorted(
            name
            for name in names - anonymous - set(TABLE_FILES)
            if name.lower().endswith((*SUFFIXES, ".dcm"))
            and not is_housekeeping(name)
            and (name in self._names or not ANONYMOUS_STEM.match(name))
        )
        if others and self._anonymous:
            raise MaculaMapError(
                f"{self.path} holds {printable(others[0])}, which may name a patient; "
                "choose another folder for anonymous results."
            )

    def _plan(self, photos: Sequence[Path]) -> dict[Path, str]:
        """Each photo's stem. A photo that was here before keeps its stem."""
        taken = set(
            map(folded_name, {*self._names, *TABLE_FILES, *_file_names(self._ledger.values())})
        )
        by_path = defaultdict(set)
        for key, stem in self._ledger.items():
            by_path[key[HASH_LETTERS:]].add(stem)
        counts: Counter[str] = Counter()
        stems = {}
        for number, photo in enumerate(photos, start=1):
            wanted = f"photo-{number:04}" if self._anonymous else safe_stem(photo.stem)
            location = os.fsencode(photo.absolute())
            version = _hash((location, stamp_of(photo), wanted))
            place = "" if self._anonymous else _hash(location)
            earlier = self._ledger.pop(version + place, None) or self._ledger.pop(version, None)
            stem = earlier or wanted
            if not earlier or _clashes(stem, self._sources):
                stem = wanted
                while _clashes(stem, taken):
                    counts[wanted] += 1
                    stem = f"{wanted}-{counts[wanted] + 1}"
            taken.update(map(folded_name, _file_names([stem])))
            self._ledger[version + place] = stems[photo] = stem
            self._outdated[photo] = by_path[place] if place else set()
        return stems

    def _holds(self, path: Path) -> bool:
        return self._resolved(path.parent) == self._resolved(self.path)


def _hash(value: object) -> str:
    return hashlib.sha256(repr(value).encode()).hexdigest()[:HASH_LETTERS]


def _file_names(stems: Iterable[str]) -> set[str]:
    return {stem + suffix for stem in stems for suffix in SUFFIXES}


def _clashes(stem: str, folded_names: set[str]) -> bool:
    return any(folded_name(stem + suffix) in folded_names for suffix in SUFFIXES)


class ResultsTable:
    """The rows of the photos that are finished, in the order of the inputs."""

    def __init__(self, folder: Path) -> None:
        self.path = folder / RESULTS_FILE
        """Where it was last saved."""
        self._rows: dict[int, ResultRow] = {}
        self._due_at = 0.0

    @property
    def rows(self) -> list[ResultRow]:
        return [row for _, row in sorted(self._rows.copy().items())]

    @property
    def refused(self) -> int:
        return sum(row["status"] == "refused" for row in self.rows)

    def add(self, number: int, row: ResultRow) -> None:
        """Any thread may call this."""
        self._rows[number] = row

    def save(self) -> None:
        start = time.monotonic()
        self._write(csv_of(COLUMNS, self.rows).encode())
        self._due_at = start + (time.monotonic() - start) / MAX_SAVING_SHARE

    def save_if_due(self) -> None:
        if time.monotonic() >= self._due_at:
            self.save()

    def _write(self, content: bytes) -> None:
        """Write under the name that served last, or the next that is not locked."""
        for name in TABLE_FILES[TABLE_FILES.index(self.path.name) : -1]:
            self.path = self.path.with_name(name)
            with suppress(PermissionError, IsADirectoryError):
                return write_atomically(self.path, content)
        self.path = self.path.with_name(TABLE_FILES[-1])
        return write_atomically(self.path, content)


def refused_row(file: str, sentences: Sequence[str]) -> ResultRow:
    return {"file": file, "status": "refused", "message": " ".join(sentences)}


def estimated_row(
    file: str, stem: str, estimate: Estimate, doubts: Sequence[str], remarks: Sequence[str]
) -> ResultRow:
    """`doubts` count as warnings, and `remarks` are only said."""
    macula = estimate.macula
    row: ResultRow = {
        "file": file,
        "status": "warning" if estimate.warnings or doubts else "ok",
        "message": " ".join([*estimate.warnings, *doubts, *remarks]),
        "result": stem,
        "eye": macula.eye,
        "crop_size": round(macula.crop.size_px, 1),
        "model": estimate.model.manifest.name,
        "caveat": estimate.caveat,
        **sign_fields(estimate),
    }
    for name, point in (("fovea", macula.fovea), ("disc", macula.disc)):
        if point:
            row |= {f"{name}_x": round(point.x, 1), f"{name}_y": round(point.y, 1)}
    return row | sector_cells(estimate.sectors())
