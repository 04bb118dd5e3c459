"""What every decoder shares: its errors, its size limits, and conversion to upright 8-bit RGB."""

from enum import StrEnum

import cv2
import numpy as np

from maculamap.arrays import Array
from maculamap.errors import PhotoError

MAX_MEGAPIXELS = 150
MIN_SIDE_PX = 16
FULL_SCALES = tuple(2**bits - 1 for bits in (8, 10, 12, 14, 16))
EXIF_ORIENTATION = 0x0112
FIRST_TRANSPOSED_ORIENTATION = 5
FLIPPED_AXES = {2: (1,), 3: (0, 1), 4: (0,), 6: (1,), 7: (0, 1), 8: (0,)}
TOO_LARGE = f"The picture is larger than the limit of {MAX_MEGAPIXELS} megapixels."


class Unreadable(StrEnum):
    """The IDs of those PhotoErrors that `reworded` can adapt to a map or a report."""

    DAMAGED = "damaged"
    OCT_DATA = "oct_data"


ADVICE: dict[str, str] = {
    Unreadable.DAMAGED: "The file is damaged or cut off; export the {} again.",
    Unreadable.OCT_DATA: "This file holds an OCT's own data; export the {} as a picture instead.",
}


def damaged() -> PhotoError:
    return PhotoError(ADVICE[Unreadable.DAMAGED].format("photo"), Unreadable.DAMAGED)


def oct_data(what_it_is: str) -> PhotoError:
    advice = "export the colour photo as JPEG or DICOM instead"
    return PhotoError(f"{what_it_is}; {advice}.", Unreadable.OCT_DATA)


def reworded(error: PhotoError, content: str) -> str:
    """The error's message for a file that was meant as something else, such as a "map"."""
    return ADVICE[error.id].format(content) if error.id in ADVICE else str(error)


def check_size(width: int, height: int) -> None:
    if width * height > MAX_MEGAPIXELS * 1_000_000:
        raise PhotoError(TOO_LARGE)
    if min(width, height) < MIN_SIDE_PX:
        raise PhotoError(f"The picture is only {width} by {height} pixels, which is too small.")


def upright(pixels: Array, orientation: int) -> Array:
    """Undo an EXIF or TIFF orientation."""
    if FIRST_TRANSPOSED_ORIENTATION <= orientation <= max(FLIPPED_AXES):
        pixels = pixels.swapaxes(0, 1)
    return np.ascontiguousarray(np.flip(pixels, FLIPPED_AXES.get(orientation, ())))


def to_rgb(pixels: Array) -> Array:
    """8-bit RGB from grey or RGB pixels, with or without alpha. What is transparent turns black."""
    pixels = np.atleast_3d(pixels)
    channels = pixels.shape[2]
    colour = _to_8_bits(pixels[..., :3] if channels >= 3 else pixels[..., [0, 0, 0]])
    if channels in (2, 4) and pixels[..., -1].any():
        return cv2.multiply(colour, _to_8_bits(pixels[..., [-1, -1, -1]]), scale=1 / 255)
    return colour


def _to_8_bits(values: Array) -> Array:
    if values.dtype == np.uint8:
        return np.ascontiguousarray(values)
    is_float = values.dtype.kind == "f"
    values = np.maximum(np.nan_to_num(values), 0)
    if values.dtype != np.uint16:
        values = values.astype(np.float32)
    # Files rarely say how many of their 16 bits the sensor filled.
    top = float(values.max())
    full_scales = (1, *FULL_SCALES) if is_float else FULL_SCALES
    full_scale = next((scale for scale in full_scales if top <= scale), top)
    # Dropping the low bits of whole numbers gives back exactly an 8-bit picture that was widened.
    alpha, beta = (255 / full_scale, 0) if is_float else (256 / (full_scale + 1), -0.499)
    scaled: Array = cv2.convertScaleAbs(values, alpha=alpha, beta=beta)
    return scaled
