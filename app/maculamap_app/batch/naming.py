"""Choose the inputs and the name of each result, so that a result replaces only itself."""

import hashlib
import os
import re
import unicodedata
from collections import Counter
from collections.abc import Callable, Sequence
from contextlib import suppress
from functools import cache
from pathlib import Path

import msgspec

from maculamap.clinic.catalogue import stamp_of
from maculamap.errors import MaculaMapError
from maculamap.files import printable, shortened, write_atomically
from maculamap.photos.folders import photo_paths
from maculamap_app.batch.results import RESULTS_FILE
from maculamap_app.exports.formats import FORMATS

LEDGER_FILE = ".maculamap.json"
"""The stem of every result in a folder, by a hash of its source's path, size and time."""
SUFFIXES = [suffix for export in FORMATS.values() for suffix in export.suffixes]
MAX_STEM_BYTES = 180
UNSAFE = re.compile(r'^[\s=+\-@.]+|[<>:"\\|?*\x00-\x1f]')


def plan_results(inputs: Sequence[Path], out: Path, *, anonymous: bool) -> dict[Path, str]:
    """The stem of each photo's output files. A photo that was there before keeps its stem."""
    ledger = _read_ledger(out)
    is_in_out = _membership(out)
    paths = _photos(inputs, is_in_out, set(ledger.values()))
    if not paths:
        raise MaculaMapError("There are no files to estimate in what was given.")
    taken = {_folded(path.name) for path in out.iterdir()} | {RESULTS_FILE}
    taken |= {_folded(stem + suffix) for stem in ledger.values() for suffix in SUFFIXES}
    sources = {_folded(path.name) for path in paths if is_in_out(path)}
    counts: Counter[str] = Counter()
    stems = {}
    for number, path in enumerate(paths, start=1):
        wanted = f"photo-{number:04}" if anonymous else _safe_stem(path)
        key = _source_key(path, wanted)
        stem = ledger.get(key)
        if stem is None or _clashes(stem, sources):
            stem = wanted
            while _clashes(stem, taken):
                counts[wanted] += 1
                stem = f"{wanted}-{counts[wanted] + 1}"
        taken.update(_folded(stem + suffix) for suffix in SUFFIXES)
        ledger[key] = stems[path] = stem
    write_atomically(out / LEDGER_FILE, msgspec.json.encode(ledger))
    return stems


def _photos(
    inputs: Sequence[Path], is_in_out: Callable[[Path], bool], earlier_stems: set[str]
) -> list[Path]:
    """The input files, less the results of an earlier run into an input folder."""
    own = {stem + suffix for stem in earlier_stems for suffix in SUFFIXES} | {RESULTS_FILE}
    named = set(inputs)
    return [
        path
        for path in photo_paths(inputs)
        if path in named or path.name not in own or not is_in_out(path)
    ]


def _read_ledger(out: Path) -> dict[str, str]:
    with suppress(FileNotFoundError, msgspec.DecodeError):
        ledger = msgspec.json.decode((out / LEDGER_FILE).read_bytes(), type=dict[str, str])
        return {key: stem for key, stem in ledger.items() if Path(stem).name == stem}
    if (out / RESULTS_FILE).exists():
        raise MaculaMapError(f"{out} has a {RESULTS_FILE} from elsewhere; choose another folder.")
    return {}


def _source_key(path: Path, wanted_stem: str) -> str:
    source = os.fsencode(path.absolute()), stamp_of(path), wanted_stem
    return hashlib.sha256(repr(source).encode()).hexdigest()[:32]


def _membership(folder: Path) -> Callable[[Path], bool]:
    """Whether a file lies in this folder. Resolving is slow on a network, so it is done once."""
    resolved = cache(Path.resolve)
    return lambda path: resolved(path.parent) == resolved(folder)


def _clashes(stem: str, names: set[str]) -> bool:
    return any(_folded(stem + suffix) in names for suffix in SUFFIXES)


def _safe_stem(path: Path) -> str:
    stem = shortened(printable(path.stem), MAX_STEM_BYTES)
    return UNSAFE.sub("_", stem)


def _folded(name: str) -> str:
    """A name as file systems that ignore case and Unicode form see it."""
    return unicodedata.normalize("NFC", name).casefold()
