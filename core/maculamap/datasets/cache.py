"""A dataset, decoded once: the pairs on disk, and in memory only what splitting them needs."""

import zlib
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

import numpy as np

from maculamap.datasets.fingerprints import augmented_hashes, fingerprint
from maculamap.datasets.pairs import Pair
from maculamap.disk_list import DiskList
from maculamap.progress import progress_bar

CENTRE_MM = 2.6
"""The side of the central square, over half of which must have both retina and an OCT value."""


class PairIndex(NamedTuple):
    patient: str
    eye_id: str
    fingerprint: str
    checksum: int
    """A CRC of the photo and the OCT, so that a run never resumes on changed data."""
    has_map: bool


@dataclass(frozen=True)
class CachedDataset:
    pairs: DiskList[Pair]
    index: list[PairIndex]
    blank: int
    """How many pairs were left out as blank."""

    @property
    def patients(self) -> list[str]:
        return [entry.patient for entry in self.index]

    @property
    def notes(self) -> tuple[str, ...]:
        return (f"Left out, as blank around the fovea: {self.blank}.",) if self.blank else ()

    def augmented_hashes(self) -> Iterator[tuple[str, bytes]]:
        """Each pair's patient, with the fingerprints of its photo flipped and shifted."""
        pairs = progress_bar(self.pairs, len(self.pairs), "Looking for known photos")
        return ((pair.patient, augmented_hashes(pair.crop)) for pair in pairs)


def cache_dataset(pairs: Iterable[Pair], near: Path | None = None) -> CachedDataset:
    kept: DiskList[Pair] = DiskList(near=near)
    index, blank = [], 0
    for pair in pairs:
        central = np.abs(pair.grid.steps_mm) < CENTRE_MM / 2
        known = pair.crop.inside & np.isfinite(pair.truth_um) if pair.oct_map else pair.crop.inside
        if np.mean(known[central][:, central]) <= 0.5:
            blank += 1
            continue
        kept.append(pair)
        truth = pair.truth_um.tobytes() if pair.oct_map else repr(pair.sectors_um).encode()
        checksum = zlib.crc32(pair.crop.rgb.tobytes() + truth)
        own, has_map = fingerprint(pair.crop), bool(pair.oct_map)
        index.append(PairIndex(pair.patient, pair.eye_id, own, checksum, has_map))
    return CachedDataset(kept, index, blank)
