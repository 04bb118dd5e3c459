"""A dataset, decoded once: the pairs on disk, and in memory only what splitting them needs."""

import zlib
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from pathlib import Path
from typing import NamedTuple

import numpy as np

from maculamap.datasets.fingerprints import augmented_hashes, fingerprint
from maculamap.datasets.pairs import Pair
from maculamap.progress import progress_bar
from maculamap.shelf import Shelf
from maculamap.thickness.colours import MAX_THICKNESS_UM

MIDDLE = np.s_[40:88, 40:88]
"""The central 2.6 mm. Over half of it must have both retina and an OCT value."""


class PairIndex(NamedTuple):
    patient: str
    eye_id: str
    fingerprint: str
    checksum: int
    """Of the photo and the OCT, so that a run never resumes on changed data."""


@dataclass(frozen=True)
class CachedDataset:
    pairs: Shelf[Pair]
    labels: list[PairIndex]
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
        return ((pair.patient, augmented_hashes(pair.crop)) for pair in pairs)

    def tracked(self, title: str) -> Iterable[Pair]:
        return progress_bar(self.pairs, len(self.pairs), title)


def cache_dataset(pairs: Iterable[Pair], near: Path | None = None) -> CachedDataset:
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
        labels.append(PairIndex(pair.patient, pair.eye_id, fingerprint(pair.crop), checksum))
    return CachedDataset(shelf, labels, blank)
