"""A dataset, decoded once: the pairs on disk, and in memory only what splitting them needs."""

import zlib
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

import numpy as np

from maculamap.datasets.fingerprints import fingerprint
from maculamap.datasets.pairs import Pair
from maculamap.shelf import Shelf

MIN_SCORED_SHARE = 0.25
"""Of a pair's pixels, which must have both retina and an OCT value."""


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


def take_stock(pairs: Iterable[Pair], near: Path | None = None) -> Stock:
    shelf: Shelf[Pair] = Shelf(near=near)
    labels, blank = [], 0
    for pair in pairs:
        if np.mean(pair.crop.inside & np.isfinite(pair.truth_um)) < MIN_SCORED_SHARE:
            blank += 1
            continue
        shelf.append(pair)
        checksum = zlib.crc32(pair.crop.rgb.tobytes() + pair.truth_um.tobytes())
        labels.append(Label(pair.patient, pair.eye_id, fingerprint(pair.crop), checksum))
    return Stock(shelf, labels, blank)
