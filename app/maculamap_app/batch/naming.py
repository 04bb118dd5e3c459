"""Choose the inputs and the name of each result, so that no result replaces anything but itself."""

import csv
import re
import unicodedata
from collections import Counter
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

from maculamap.errors import MaculaMapError
from maculamap.photos.folders import photo_paths
from maculamap_app.batch.results import COLUMNS, RESULTS_FILE
from maculamap_app.exports.formats import FORMATS
from maculamap_app.exports.tables import as_text

SUFFIXES = [suffix for export in FORMATS.values() for suffix in export.suffixes]
MAX_STEM_BYTES = 180
UNSAFE = re.compile(r'^[\s=+\-@.]+|[<>:"\\|?*\x00-\x1f]')


def file_cell(path: Path) -> str:
    return str(path).encode(errors="replace").decode()


def plan_results(inputs: Sequence[Path], out: Path, *, anonymous: bool) -> dict[Path, str]:
    """The stem of each photo's output files. A photo that was there last time keeps its stem."""
    earlier = _earlier_results(out)
    paths = _photos(inputs, out, set(earlier.values()))
    if not paths:
        raise MaculaMapError("There are no files to estimate in what was given.")
    taken = {_folded(path.name) for path in out.iterdir()} | {RESULTS_FILE}
    named = {path.resolve() for path in inputs}
    counts: Counter[str] = Counter()
    stems = {}
    for number, path in enumerate(paths, start=1):
        wanted = f"photo-{number:04}" if anonymous else _safe_stem(path)
        stem = None if anonymous else earlier.get(str(as_text(file_cell(path))))
        if stem is None or any((out / f"{stem}{end}").resolve() in named for end in SUFFIXES):
            stem = wanted
            while any(_folded(stem + suffix) in taken for suffix in SUFFIXES):
                counts[wanted] += 1
                stem = f"{wanted}-{counts[wanted] + 1}"
        taken.update(_folded(stem + suffix) for suffix in SUFFIXES)
        stems[path] = stem
    return stems


def _photos(inputs: Sequence[Path], out: Path, earlier_stems: set[str]) -> list[Path]:
    """Where the results go inside an input folder, they are not inputs of the next run."""
    home, given = out.resolve(), {path.resolve() for path in inputs}
    own = {stem + suffix for stem in earlier_stems for suffix in SUFFIXES} | {RESULTS_FILE}
    only_holds_results = home not in given and (out / RESULTS_FILE).exists()

    def is_result(path: Path) -> bool:
        is_own = path.name in own or (only_holds_results and path.name.endswith(tuple(SUFFIXES)))
        return is_own and path.parent.resolve() == home and path.resolve() not in given

    return [path for path in photo_paths(inputs) if not is_result(path)]


def _earlier_results(out: Path) -> dict[str, str]:
    """Stems by file, from the last run into this folder."""
    path = out / RESULTS_FILE
    if not path.exists():
        return {}
    with suppress(UnicodeError, csv.Error), path.open(encoding="utf-8-sig", newline="") as stream:
        rows = csv.DictReader(stream)
        if rows.fieldnames == COLUMNS:
            stems = {row["file"]: row["result"] for row in rows if row["result"]}
            return {file: stem for file, stem in stems.items() if Path(stem).name == stem}
    raise MaculaMapError(f"{path} is not as MaculaMap wrote it; move it, or choose another folder.")


def _safe_stem(path: Path) -> str:
    stem = path.stem.encode(errors="replace")[:MAX_STEM_BYTES].decode(errors="ignore")
    return UNSAFE.sub("_", stem)


def _folded(name: str) -> str:
    """Names that some file systems take for one."""
    return unicodedata.normalize("NFC", name).casefold()
