"""The stripes over a part of a map whose thickness cannot be told, and which numbers lie there."""

from functools import lru_cache

import cv2
import numpy as np

from maculamap.arrays import Array, blur, resize_square
from maculamap.estimate.estimator import Estimate
from maculamap.estimate.readings import GRID, region_means
from maculamap.geometry.shapes import Place

HATCHED_PX = 384
"""A hatched picture is at least this large, so that its stripes are sharp."""
STRIPES, STRIPE_SHARE = 20, 0.16
"""How many cross the map's side, and how much of it they cover. The map must show through."""
STRIPE_RGB, STRIPE_OPACITY = (30, 34, 44), 0.62
VEIL_OPACITY = 0.14
"""Between the stripes. With their outline, it keeps the part plain on a map too small for them."""
HATCHED_SECTOR_SHARE = 0.1
HATCHED_MARK = "*"
HATCHED_NOTE = f"{HATCHED_MARK} Hatched: the photo cannot tell the thickness there."
DIM_NOTE = "Dimmed: go by the interval, since the value is unproven."


def with_hatching(colours: Array, hatched: Array | None, size_px: int = HATCHED_PX) -> Array:
    """A square RGB or RGBA picture, with stripes where `hatched` is true."""
    if hatched is None or not hatched.any():
        return colours
    size_px = max(size_px, len(colours))
    picture = resize_square(colours, size_px)
    soft = resize_square(blur(hatched.astype(np.float32), 1), size_px)
    inside = np.clip(3 * soft - 1, 0, 1)
    lines = np.maximum(_stripes(size_px) * inside, 4 * inside * (1 - inside))
    cover = np.maximum(lines * np.float32(STRIPE_OPACITY), inside * np.float32(VEIL_OPACITY))
    if picture.shape[2] == 4:
        cover *= picture[..., 3] == 255
    return painted(picture, STRIPE_RGB, cover)


def painted(picture: Array, rgb: tuple[int, int, int], cover: Array) -> Array:
    """An 8-bit picture with a colour laid over each pixel by a float32 share from 0 to 1."""
    ink = cv2.add(np.zeros_like(picture), (*rgb, 255))
    return cv2.blendLinear(ink, picture, cover, 1 - cover)


def hatched_regions(estimate: Estimate) -> set[str]:
    """The sectors of which over a tenth is hatched, and GRID if there is any."""
    grid = estimate.macula.grid
    if grid is None or not estimate.hatched.any():
        return set()
    shares = region_means(estimate.hatched.astype(np.float32), grid)
    sectors = {region for region, share in shares.items() if share > HATCHED_SECTOR_SHARE}
    return sectors | {GRID} if sectors else sectors


def is_hatched_at(estimate: Estimate, place: Place) -> bool:
    across, down = (int(part * len(estimate.hatched)) for part in place)
    return bool(estimate.hatched[down, across])


@lru_cache(maxsize=4)
def _stripes(size_px: int) -> Array:
    """How much of each pixel the diagonal stripes cover."""
    period_px, steps = size_px / STRIPES, np.arange(size_px, dtype=np.float32)
    off_middle_px = np.abs((steps + steps[:, None]) % period_px - period_px / 2)
    cover: Array = np.clip((STRIPE_SHARE * period_px / 2 - off_middle_px) / 1.5 + 0.5, 0, 1)
    return cover
