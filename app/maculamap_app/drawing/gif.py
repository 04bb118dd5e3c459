"""Write 8-bit RGB frames as a looping GIF."""

import io
from collections.abc import Iterable, Sequence

import numpy as np
from PIL import Image

from maculamap.arrays import Array, brightest, darkest, to_uint8

DITHER = (np.array([[0, 8, 2, 10], [12, 4, 14, 6], [3, 11, 1, 9], [15, 7, 13, 5]]) - 7.5) / 2
"""Bayer's pattern, in 8-bit levels. It stands still from frame to frame, as Pillow's would not."""
LEAST_CHROMA = 48


def in_one_palette(frames: Iterable[Array], samples: Sequence[Array]) -> list[Image.Image]:
    """Frames in the colours of these samples. With a palette each, they would flicker.

    What has colour is dithered, since bands would pass for anatomy. Grounds and words stay plain.
    """
    sample = Image.fromarray(np.concatenate(samples)[::2, ::2])
    palette, images = sample.quantize(255, Image.Quantize.MAXCOVERAGE, kmeans=1), []
    for rgb in frames:
        pattern = DITHER[np.arange(rgb.shape[0])[:, None] % 4, np.arange(rgb.shape[1]) % 4]
        grain = pattern * (brightest(rgb) - darkest(rgb) > LEAST_CHROMA)
        image = Image.fromarray(to_uint8(rgb + grain.astype(np.float32)[..., None]))
        images.append(image.quantize(palette=palette, dither=Image.Dither.NONE))
    return images


def gif_bytes(frames: Sequence[Image.Image], durations_ms: int | list[int]) -> bytes:
    buffer, (first, *rest) = io.BytesIO(), frames
    first.save(buffer, "GIF", save_all=True, append_images=rest, duration=durations_ms, loop=0)
    return buffer.getvalue()
