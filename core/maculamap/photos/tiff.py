"""Read TIFF, including the planar and 16-bit kinds that Pillow and OpenCV garble."""

from itertools import islice
from typing import BinaryIO

import numpy as np
import tifffile
from PIL import Image

from maculamap.photos.photo import Photo
from maculamap.photos.pixels import EXIF_ORIENTATION, check_size, to_rgb, upright

DIRECT_COLOUR = (tifffile.PHOTOMETRIC.RGB, tifffile.PHOTOMETRIC.MINISBLACK)
MAX_PAGES = 16


def read_tiff(stream: BinaryIO) -> Photo:
    """The largest picture among the first pages, since a thumbnail may come before it."""
    with tifffile.TiffFile(stream) as tiff:
        pages = [page.aspage() for page in islice(tiff.pages, MAX_PAGES)]
        pages += [page.aspage() for page in islice(pages[0].pages or (), MAX_PAGES)]
        page = max(pages, key=lambda page: page.imagewidth * page.imagelength)
        check_size(page.imagewidth, page.imagelength)
        if page.photometric not in DIRECT_COLOUR:
            # Pillow converts palette, CMYK and YCbCr, and applies a TIFF's orientation itself.
            image = Image.open(stream)
            image.seek(pages.index(page))
            return Photo.from_rgb(np.asarray(image.convert("RGB")))
        pixels = page.asarray()
        if page.axes.startswith("S"):
            pixels = np.moveaxis(pixels, 0, -1)
        return Photo.from_rgb(upright(to_rgb(pixels), page.tags.valueof(EXIF_ORIENTATION, 1)))
