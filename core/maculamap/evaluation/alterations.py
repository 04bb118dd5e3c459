"""Fixed changes to a photo, such as another camera would make, which should change no result."""

from collections.abc import Callable

import cv2
import numpy as np

from maculamap.arrays import Array

Alteration = Callable[[Array], Array]


def jpeg_round_trip(rgb: Array, quality: int) -> Array:
    _, encoded = cv2.imencode(".jpg", rgb[..., ::-1], [cv2.IMWRITE_JPEG_QUALITY, quality])
    return np.asarray(cv2.imdecode(encoded, cv2.IMREAD_COLOR_RGB))


def with_gains(red: float, green: float, blue: float) -> Alteration:
    return lambda rgb: cv2.transform(rgb, np.diag([red, green, blue]))


CAMERA_CHANGES: dict[str, Alteration] = {
    "white balance, 10% warmer": with_gains(1.1, 1, 0.9),
    "white balance, 10% cooler": with_gains(0.9, 1, 1.1),
    "exposure +30%": with_gains(1.3, 1.3, 1.3),
    "exposure -30%": with_gains(0.7, 0.7, 0.7),
    "JPEG quality 70": lambda rgb: jpeg_round_trip(rgb, 70),
    "half the resolution": lambda rgb: cv2.resize(
        rgb, None, fx=0.5, fy=0.5, interpolation=cv2.INTER_AREA
    ),
}
