"""Recognise a photo that a model learned from, even after it was resized or saved again."""

from collections.abc import Sequence

import numpy as np

from maculamap.arrays import FLIPS, blur, resize_square
from maculamap.photos.photo import Patch

CELLS = 16
WORDS = CELLS**2 // 64
MAX_DIFFERING_BITS = 30


def fingerprint(crop: Patch) -> str:
    """256 bits: whether each cell is brighter than its surroundings. No picture can be rebuilt."""
    green = resize_square(crop.rgb[..., 1].astype(np.float32), CELLS)
    detail = green - blur(green, 1.0)
    return np.packbits(detail > np.median(detail)).tobytes().hex()


class KnownPhotos:
    def __init__(self, fingerprints: Sequence[str] = ()) -> None:
        self._count = 0
        self._words = np.zeros((WORDS, max(len(fingerprints), 1)), np.uint64)
        for known in fingerprints:
            self.add(known)

    def add(self, fingerprint: str) -> None:
        if self._count == self._words.shape[1]:
            self._words = np.hstack([self._words, self._words])
        self._words[:, self._count] = np.frombuffer(bytes.fromhex(fingerprint), np.uint64)
        self._count += 1

    def find(self, wanted: str) -> int | None:
        """The index of the known photo that this fingerprint's is a copy of, the same way up."""
        if not self._count:
            return None
        distances = np.zeros(self._count, np.uint16)
        own = np.frombuffer(bytes.fromhex(wanted), np.uint64)
        for word, known in zip(own, self._words[:, : self._count], strict=True):
            distances += np.bitwise_count(known ^ word)
        nearest = int(distances.argmin())
        return nearest if distances[nearest] <= MAX_DIFFERING_BITS else None

    def knows(self, wanted: str) -> bool:
        """Whether it is a copy of a known photo, mirrored or upside down too."""
        return any(self.find(flipped(wanted, axes)) is not None for axes in FLIPS)


def flipped(fingerprint: str, axes: tuple[int, ...]) -> str:
    """The fingerprint of the same photo, flipped along these axes."""
    cells = np.unpackbits(np.frombuffer(bytes.fromhex(fingerprint), np.uint8)).reshape(CELLS, CELLS)
    return np.packbits(np.flip(cells, axes)).tobytes().hex()
