"""List the files in a folder that are meant as photos."""

import os
from collections.abc import Iterable, Iterator
from pathlib import Path

from maculamap.files import SCRATCH_NAME

MAX_DEPTH = 50
HOUSEKEEPING_NAMES = frozenset({"thumbs.db", "desktop.ini", "dicomdir", "__macosx"})
REPORTS_FOLDER = "MaculaMap reports"
"""How the name of a folder of reports starts. It may well be put among the photos."""


def is_housekeeping(name: str) -> bool:
    is_scratch = bool(SCRATCH_NAME.fullmatch(name))
    return (
        is_scratch or name.startswith((".", REPORTS_FOLDER)) or name.lower() in HOUSEKEEPING_NAMES
    )


def files_under(folder: Path) -> Iterator[Path]:
    """Every file in a folder and its subfolders, by name. Extensions are too often wrong to use.

    Links to folders are followed, and each folder is listed once. A folder below MAX_DEPTH is
    listed as if it were a file, so that reading it tells the user.
    """
    top = folder.resolve()
    followed = {top}

    def is_new(subfolder: Path) -> bool:
        if not subfolder.is_symlink():
            return len(followed) == 1 or subfolder.resolve() not in followed
        target = subfolder.resolve()
        if top.is_relative_to(target) or any(map(target.is_relative_to, followed)):
            return False
        followed.add(target)
        return True

    for parent, subfolders, names in os.walk(folder, followlinks=True):
        base = Path(parent)
        subfolders[:] = [
            n for n in sorted(subfolders) if not is_housekeeping(n) and is_new(base / n)
        ]
        yield from (base / name for name in sorted(names) if not is_housekeeping(name))
        if len(base.parts) - len(folder.parts) == MAX_DEPTH:
            yield from (base / name for name in subfolders)
            subfolders.clear()


def photo_paths(inputs: Iterable[Path]) -> list[Path]:
    """The files that were named and those in the folders that were named, each once."""
    paths = (
        path
        for given in inputs
        for path in (files_under(given) if given.is_dir() else [given])
        if not path.name.startswith("._") and path.name.lower() not in HOUSEKEEPING_NAMES
    )
    return list({path.absolute(): path for path in paths}.values())
