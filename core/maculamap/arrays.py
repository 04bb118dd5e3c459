"""Array helpers that every layer shares. Pictures and maps are indexed [row, column], top first."""

import io
from collections.abc import Callable, Mapping
from functools import reduce
from typing import Any, TypeAlias

import cv2
import numpy as np
from numpy.typing import NDArray

Array: TypeAlias = NDArray[Any]

RGB_SHIFTS = np.array([16, 8, 0])
FLIPS = ((), (1,), (0,), (0, 1))
"""The axes of a picture's four flips."""


def pack_arrays(arrays: Mapping[str, Array], *, compressed: bool = False) -> bytes:
    """The content of an npz file."""
    buffer = io.BytesIO()
    (np.savez_compressed if compressed else np.savez)(buffer, allow_pickle=False, **arrays)
    return buffer.getvalue()


def unpack_arrays(content: bytes) -> dict[str, Array]:
    with np.load(io.BytesIO(content)) as arrays:
        return dict(arrays)


def to_uint8(values: Array) -> Array:
    """Round levels from 0 to 255 to an 8-bit picture."""
    return np.clip(values + 0.5, 0, 255).astype(np.uint8)


def blur(values: Array, sigma_px: float) -> Array:
    """Gaussian blur of a picture or a map, reflected at its borders."""
    return cv2.GaussianBlur(values, (0, 0), sigma_px, borderType=cv2.BORDER_REFLECT)


def resize_square(values: Array, size_px: int) -> Array:
    """A square picture or map at another size: averaged when shrunk, interpolated when enlarged."""
    method = cv2.INTER_AREA if size_px < len(values) else cv2.INTER_LINEAR
    return cv2.resize(values, (size_px, size_px), interpolation=method)


def fill_blanks(values: Array, known: Array) -> Array:
    """Continue a square picture or map smoothly into the pixels that are not `known`."""
    if known.all() or not known.any():
        return values
    return _fill(values.astype(np.float32), known).astype(values.dtype)


def brightest(rgb: Array) -> Array:
    """Each pixel's highest channel. It is many times quicker than `max` along the last axis."""
    return reduce(cv2.max, cv2.split(rgb))


def darkest(rgb: Array) -> Array:
    return reduce(cv2.min, cv2.split(rgb))


def pack_rgb(rgb: Array) -> Array:
    """One integer for each 8-bit RGB colour."""
    red, green, blue = np.moveaxis(rgb, -1, 0).astype(np.int32)
    return np.asarray(red << 16 | green << 8 | blue)


def unpack_rgb(packed: Array) -> Array:
    return np.asarray((packed[..., None] >> RGB_SHIFTS) & 255)


def filled(values: Array) -> Array:
    """A square map with its NaN filled in smoothly."""
    return fill_blanks(values, np.isfinite(values))


def _fill(values: Array, known: Array) -> Array:
    """Halve the size until no hole is left, then carry the coarse values back up into the holes."""
    mask, half = known.astype(np.uint8), (len(values) + 1) // 2
    share = resize_square(mask.astype(np.float32), half)
    coarse = resize_square(cv2.copyTo(values, mask), half)
    coarse /= np.maximum(share[..., None] if values.ndim == 3 else share, 1e-6)
    if not share.all():
        coarse = _fill(coarse, share > 0)
    return cv2.copyTo(values, mask, resize_square(coarse, len(values)))


def jpeg_round_trip(rgb: Array, quality: int) -> Array:
    _, encoded = cv2.imencode(".jpg", rgb[..., ::-1], [cv2.IMWRITE_JPEG_QUALITY, quality])
    return np.asarray(cv2.imdecode(encoded, cv2.IMREAD_COLOR_RGB))


def with_gains(red: float, green: float, blue: float) -> Callable[[Array], Array]:
    return lambda rgb: cv2.transform(rgb, np.diag([red, green, blue]))
