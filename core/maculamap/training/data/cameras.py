"""Imitate other cameras and worse photos."""

import cv2
import numpy as np
from numpy.random import Generator

from maculamap.arrays import Array, blur, jpeg_round_trip, to_uint8


def smooth_noise(rng: Generator, size_px: int, cells: int, channels: int = 1) -> Array:
    """A gently varying field of about unit spread, shaped (size, size, channels)."""
    coarse = rng.standard_normal((cells, cells, channels), np.float32)
    field = cv2.resize(coarse, (size_px, size_px), interpolation=cv2.INTER_CUBIC)
    return field.reshape(size_px, size_px, channels)


def through_another_camera(rgb: Array, rng: Generator, strength: float) -> Array:
    """Change colour, tone, lighting, haze, focus and noise. A strength of 1 is very strong."""
    size_px = len(rgb)
    x: Array = rgb.astype(np.float32) / 255
    mixing = np.eye(3) + np.abs(rng.normal(0, 0.12 * strength, (3, 3)))
    mixing *= np.exp(rng.normal(0, 0.25 * strength, (3, 1))) / mixing.sum(1, keepdims=True)
    x = cv2.pow(cv2.transform(x, mixing), float(np.exp(rng.normal(0, 0.25 * strength))))
    lighting = smooth_noise(rng, size_px, int(rng.integers(2, 5))) * rng.uniform(0, 0.35)
    x *= np.exp(strength * (lighting + np.float32(rng.normal(-0.1, 0.3))))
    if rng.random() < 0.4:
        tint = 0.6 * smooth_noise(rng, size_px, 3) + 0.25 * smooth_noise(rng, size_px, 3, 3)
        x = x + np.maximum(tint + 0.6, 0) * rng.uniform(0, 0.7 * strength) * float(x.mean())
    if rng.random() < 0.35:
        x = blur(x, rng.uniform(0.3, 0.6 + 1.2 * strength))
    elif rng.random() < 0.3:
        x = x + (x - blur(x, 2.0)) * rng.uniform(0, 1.5 * strength)
    if rng.random() < 0.5:
        x += rng.standard_normal(x.shape, np.float32) * rng.uniform(0, 0.012 * strength)
    result = to_uint8(x * 255)
    return jpeg_round_trip(result, int(rng.integers(75, 98))) if rng.random() < 0.3 else result
