"""Read TIFF, including the planar and 16-bit kinds that Pillow and OpenCV garble."""

from typing import BinaryIO

import numpy as np
import tifffile
from PIL import Image

from maculamap.photos.photo import Photo
from maculamap.photos.pixels import EXIF_ORIENTATION, check_size, to_rgb, upright

DIRECT_COLOUR = (tifffile.PHOTOMETRIC.RGB, tifffile.PHOTOMETRIC.MINISBLACK)


def read_tiff(stream: BinaryIO) -> Photo:
    with tifffile.TiffFile(stream) as tiff:
        page = tiff.pages.first
        check_size(page.imagewidth, page.imagelength)
        if page.photometric not in DIRECT_COLOUR:
            # Pillow converts palette, CMYK and YCbCr, and applies a TIFF's orientation itself.
            return Photo.from_rgb(np.asarray(Image.open(stream).convert("RGB")))
        pixels = page.asarray()
        if page.axes.startswith("S"):
            pixels = np.moveaxis(pixels, 0, -1)
        return Photo.from_rgb(upright(to_rgb(pixels), page.tags.valueof(EXIF_ORIENTATION, 1)))
