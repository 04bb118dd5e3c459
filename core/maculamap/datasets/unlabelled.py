"""Maculae without an OCT, cut from whole photos."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from pathlib import Path

from maculamap.errors import PhotoError, RefusalError
from maculamap.macula.locate import find_macula
from maculamap.macula.placement import Macula
from maculamap.parallel import on_all_cores
from maculamap.photos.folders import photo_paths
from maculamap.photos.reading import load_photo
from maculamap.progress import progress_bar


def read_maculae(folders: Sequence[Path]) -> Iterator[Macula]:
    """The macula of every photo that the quality check accepts. Each holds its whole photo."""
    paths = photo_paths(folders)
    found = progress_bar(on_all_cores(_macula, paths), len(paths), "Unlabelled photos")
    return filter(None, found)


def _macula(path: Path) -> Macula | None:
    with suppress(PhotoError, RefusalError):
        return find_macula(load_photo(path))
    return None
