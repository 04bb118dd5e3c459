"""Maculae without an OCT, cut from whole photos."""

from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

from tqdm import tqdm

from maculamap.errors import PhotoError, RefusalError
from maculamap.estimate.estimator import find_macula
from maculamap.macula.placement import Macula
from maculamap.photos.folders import photo_paths
from maculamap.photos.reading import load_photo


def read_maculae(folders: Sequence[Path]) -> list[Macula]:
    """The macula of every photo that the quality check accepts."""
    maculae = []
    for path in tqdm(photo_paths(folders), "Unlabelled photos", unit="photo"):
        with suppress(PhotoError, RefusalError):
            maculae.append(find_macula(load_photo(path)))
    return maculae
