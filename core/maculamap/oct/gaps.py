"""Pixels without a value: tell them from the scale's ends, and keep them out of resampling."""

import cv2
import numpy as np

from maculamap.arrays import Array

RING_PX = 3


def round_brush(radius_px: int) -> Array:
    return cv2.getStructuringElement(cv2.MORPH_ELLIPSE, (2 * radius_px + 1,) * 2)


def grown(mask: Array, radius_px: int) -> Array:
    return cv2.dilate(mask.astype(np.uint8), round_brush(radius_px)) > 0


def broad_parts(mask: Array, radius_px: int) -> Array:
    """The mask without its lines, letters and specks."""
    return grown(cv2.erode(mask.astype(np.uint8), round_brush(radius_px)), radius_px + 1) & mask


def ringed_by(patches: Array, wanted: Array, known: Array) -> Array:
    """The mask of those connected patches whose known neighbours are mostly `wanted`."""
    count, labels = cv2.connectedComponents(patches.astype(np.uint8))
    nearby: Array = cv2.dilate(labels.astype(np.float32), round_brush(RING_PX)).astype(np.intp)
    ring = known & ~patches
    votes = np.bincount(nearby[ring], np.where(wanted[ring], 1, -1), count)
    ringed: Array = patches & (votes > 0)[np.asarray(labels, np.intp)]
    return ringed


def resampled(thickness_um: Array, size_px: int) -> Array:
    """A square float32 map from one of any shape. NaN neither spreads nor pulls values down."""
    return from_weighted(stretched(to_weighted(thickness_um), size_px))


def stretched(values: Array, size_px: int) -> Array:
    """Resize to a square.

    It takes one axis at a time, because B-scans are sampled densely along and sparsely across.
    """
    if values.shape[:2] == (size_px, size_px):
        return values.copy()
    for _ in range(2):
        method = cv2.INTER_AREA if size_px < len(values) else cv2.INTER_LINEAR
        values = cv2.resize(values, (values.shape[1], size_px), interpolation=method).swapaxes(0, 1)
    return np.ascontiguousarray(values)


def to_weighted(thickness_um: Array) -> Array:
    """A map as two layers that can be interpolated: its values, and 1 where it has one."""
    known = np.isfinite(thickness_um)
    return np.dstack([np.where(known, thickness_um, 0), known]).astype(np.float32)


def from_weighted(layers: Array) -> Array:
    """The inverse of `to_weighted`; NaN where less than half was known."""
    total, weight = layers[..., 0], layers[..., 1]
    return np.where(weight >= 0.5, total / np.maximum(weight, 0.5), np.nan).astype(np.float32)
