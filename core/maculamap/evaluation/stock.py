"""A dataset, decoded once: the pairs on disk, and in memory only what splitting them needs."""

import zlib
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from pathlib import Path
from typing import NamedTuple

import numpy as np

from maculamap.datasets.fingerprints import fingerprint, guises_of
from maculamap.datasets.pairs import Pair
from maculamap.progress import progress_bar
from maculamap.shelf import Shelf
from maculamap.thickness.colours import MAX_THICKNESS_UM

MIDDLE = np.s_[40:88, 40:88]
"""The central 2.6 mm. Over half of it must have both retina and an OCT value."""


class Label(NamedTuple):
    patient: str
    eye_id: str
    fingerprint: str
    checksum: int
    """Of the photo and the OCT, so that a run never resumes on changed data."""


@dataclass(frozen=True)
class Stock:
    pairs: Shelf[Pair]
    labels: list[Label]
    blank: int
    """Pairs that were left out."""

    @property
    def patients(self) -> list[str]:
        return [label.patient for label in self.labels]

    @property
    def notes(self) -> tuple[str, ...]:
        return (f"Left out, as blank around the fovea: {self.blank}.",) if self.blank else ()

    def guises(self) -> Iterator[tuple[str, bytes]]:
        """Of each pair, with its patient."""
        pairs = self.tracked("Looking for known photos")
        return ((pair.patient, guises_of(pair.crop)) for pair in pairs)

    def tracked(self, title: str) -> Iterable[Pair]:
        return progress_bar(self.pairs, len(self.pairs), title)


def take_stock(pairs: Iterable[Pair], near: Path | None = None) -> Stock:
    shelf: Shelf[Pair] = Shelf(near=near)
    labels, blank = [], 0
    for given in pairs:
        # A map's 500 stands for anything above it, so the truth's must too.
        pair = replace(given, truth_um=np.minimum(given.truth_um, MAX_THICKNESS_UM))
        if np.mean((pair.crop.inside & np.isfinite(pair.truth_um))[MIDDLE]) <= 0.5:
            blank += 1
            continue
        shelf.append(pair)
        checksum = zlib.crc32(pair.crop.rgb.tobytes() + pair.truth_um.tobytes())
        labels.append(Label(pair.patient, pair.eye_id, fingerprint(pair.crop), checksum))
    return Stock(shelf, labels, blank)
