"""Read a map at a place, or along a line."""

import cv2
import numpy as np

from maculamap.arrays import Array
from maculamap.geometry.shapes import Place

SAMPLES = 200


def value_at(values: Array, place: Place) -> float:
    across, down = (int(part * len(values)) for part in place)
    return float(values[down, across])


def cross_section(values: Array, start: Place, end: Place) -> Array:
    """Evenly spaced values from `start` to `end`; NaN off the map and where it is blank."""
    places = np.linspace(start, end, SAMPLES, dtype=np.float32)
    pixels = places[None] * len(values) - 0.5
    columns, rows = pixels[..., 0], pixels[..., 1]
    line = cv2.remap(values, columns, rows, cv2.INTER_LINEAR, borderMode=cv2.BORDER_REPLICATE)[0]
    return np.where(((places >= 0) & (places <= 1)).all(axis=1), line, np.nan)


def runs_of(chosen: Array) -> list[slice]:
    """Each unbroken stretch of true values in a row of samples."""
    edges = np.flatnonzero(np.diff(chosen, prepend=False, append=False))
    return [slice(*pair) for pair in edges.reshape(-1, 2).tolist()]
