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


def find_fingerprint(crop: Patch, known: Sequence[str]) -> int | None:
    """The index of the known photo that this is a copy of."""
    own = int(fingerprint(crop), 16)
    distances = [(own ^ int(other, 16)).bit_count() for other in known]
    return int(np.argmin(distances)) if min(distances, default=256) <= MAX_DIFFERING_BITS else None
