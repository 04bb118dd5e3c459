"""Recognise a photo that a model learned from, even after it was resized or saved again."""

from collections.abc import Sequence

import numpy as np

from maculamap.arrays import blur, resize_square
from maculamap.photos.photo import Patch

CELLS = 16
MAX_DIFFERING_BITS = 30


def fingerprint(crop: Patch) -> str:
    """256 bits: whether each cell is brighter than its surroundings. No picture can be rebuilt."""
    green = resize_square(crop.rgb[..., 1].astype(np.float32), CELLS)
    detail = green - blur(green, 1.0)
    return np.packbits(detail > np.median(detail)).tobytes().hex()


class KnownPhotos:
    def __init__(self, fingerprints: Sequence[str] = ()) -> None:
        self._known = [int(known, 16) for known in fingerprints]

    def add(self, fingerprint: str) -> None:
        self._known.append(int(fingerprint, 16))

    def find(self, wanted: str) -> int | None:
        """The index of the known photo that this fingerprint's is a copy of."""
        own = int(wanted, 16)
        distances = [(own ^ other).bit_count() for other in self._known]
        nearest = min(distances, default=CELLS**2)
        return distances.index(nearest) if nearest <= MAX_DIFFERING_BITS else None
