"""Open a photo. Its format is told from its first bytes, not from its name."""

import logging
import os
import warnings
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from datetime import date
from itertools import islice
from pathlib import Path
from typing import BinaryIO

import numpy as np
from PIL import ExifTags, Image, UnidentifiedImageError

from maculamap.arrays import Array
from maculamap.errors import PhotoError, reason
from maculamap.files import open_file
from maculamap.photos.details import Details
from maculamap.photos.folders import MAX_DEPTH
from maculamap.photos.jpeg import jpeg_photo
from maculamap.photos.photo import Photo
from maculamap.photos.pixels import EXIF_ORIENTATION, check_size, damaged, oct_data, to_rgb, upright
from maculamap.photos.topcon import FDA_SIGNATURE, FdaFile

PhotoSource = Photo | Array | Image.Image | str | os.PathLike[str]

PILLOW_FORMATS = ("JPEG", "PNG", "BMP", "WEBP", "JPEG2000")
PILLOW_SIGNATURES = (b"\xff\xd8\xff", b"\x89PNG", b"\x00\x00\x00\x0cjP", b"\xff\x4f\xff\x51")
TIFF_SIGNATURES = (b"II*\0", b"MM\0*", b"II+\0", b"MM\0+")
OCT_SIGNATURES = (b"FOCT", b"CMDb", b"HSF-OCT", b"E2EMultipleVolumeFile")
OCT_SUFFIXES = (".fda", ".fds", ".e2e", ".vol")
DICOM_SIGNATURE = slice(128, 132)
BARE_DICOM_STARTS = (b"\x02\x00\x00\x00", b"\x02\x00\x01\x00", b"\x08\x00")
"""How DICOM without its preamble begins: with a tag of group 2 or 8."""
HEIF_SIGNATURE = slice(4, 8)
PNG_BIT_DEPTH = 24

# check_size refuses from the header, with a limit of our own and a plain sentence.
Image.MAX_IMAGE_PIXELS = None
logging.getLogger("tifffile").setLevel(logging.CRITICAL)
warnings.filterwarnings("ignore", module=r"PIL\.TiffImagePlugin")  # It complains of broken EXIF.

MAX_TIFF_PAGES = 16


def load_photo(source: PhotoSource) -> Photo:
    """A Photo from a file, a Pillow image, or an RGB array shaped (height, width, channels).

    Raises PhotoError, which names the cause, if the source is unreadable, damaged or too large.
    """
    if isinstance(source, Photo):
        return source
    if isinstance(source, np.ndarray):
        return _from_array(source)
    if isinstance(source, Image.Image):
        return _from_pillow(source)
    with _opened(Path(source)) as (stream, head):
        if is_dicom(head):
            from maculamap.photos.dicom import read_dicom

            return read_dicom(stream)
        if head.startswith(TIFF_SIGNATURES):
            return _read_tiff(stream)
        if head.startswith(FDA_SIGNATURE):
            return FdaFile(stream).photo()
        return _read_picture(stream, head)


def read_details(path: Path) -> Details:
    """What the file's header says, without decoding any pixels."""
    with suppress(PhotoError), _opened(path) as (stream, head):
        if is_dicom(head):
            from maculamap.photos.dicom import read_dicom_details

            return read_dicom_details(stream)
        if head.startswith(FDA_SIGNATURE):
            return FdaFile(stream).details
        return _exif_details(_exif(_open_picture(stream, head)))
    return Details()


def is_dicom(head: bytes) -> bool:
    return head[DICOM_SIGNATURE] == b"DICM" or head.startswith(BARE_DICOM_STARTS)


def is_heif(head: bytes) -> bool:
    """Whether a file is in the container of HEIC and AVIF."""
    return head[HEIF_SIGNATURE] == b"ftyp"


@contextmanager
def _opened(path: Path) -> Iterator[tuple[BinaryIO, bytes]]:
    """The open file and its first bytes. Whatever goes wrong in the block becomes a PhotoError."""
    try:
        stream = open_file(path)
    except OSError as error:
        if os.path.isdir(path):  # noqa: PTH112, as Path.is_dir may raise.
            raise PhotoError(
                f"This is a folder; those over {MAX_DEPTH} deep are not searched for photos."
            ) from error
        raise PhotoError(f"The file cannot be read: {reason(error)}.") from error
    with stream:
        head = b""
        try:
            head = stream.read(DICOM_SIGNATURE.stop)
            _check_could_be_photo(path, head)
            stream.seek(0)
            yield stream, head
        except PhotoError:
            raise
        except UnidentifiedImageError as error:
            if head.startswith(PILLOW_SIGNATURES) or head[8:12] in (b"heic", b"avif"):
                raise damaged() from error
            raise PhotoError(
                "The file is not a picture in JPEG, PNG, TIFF, BMP, WebP, JPEG 2000, "
                "HEIC, AVIF or DICOM format."
            ) from error
        except Exception as error:  # Decoders meet damage with every kind of exception.
            raise damaged() from error


def _check_could_be_photo(path: Path, head: bytes) -> None:
    if not head:
        raise PhotoError("The file is empty.")
    is_oct = head.startswith(OCT_SIGNATURES) or path.suffix.lower() in OCT_SUFFIXES
    if is_oct and not head.startswith((*PILLOW_SIGNATURES, *TIFF_SIGNATURES, FDA_SIGNATURE)):
        raise oct_data("This is an OCT device's own file")


def _from_array(pixels: Array) -> Photo:
    is_picture = pixels.ndim == 2 or (pixels.ndim == 3 and 1 <= pixels.shape[2] <= 4)
    if not is_picture or pixels.dtype.kind not in "uif":
        raise PhotoError(
            f"A photo is an array of numbers shaped (height, width, 3), not {pixels.shape}."
        )
    check_size(pixels.shape[1], pixels.shape[0])
    return Photo.from_rgb(to_rgb(pixels.copy()))


def _from_pillow(image: Image.Image) -> Photo:
    check_size(*image.size)
    try:
        # Pillow turns a TIFF upright as it decodes, and then drops the tag.
        pixels, exif = _pixels_of(image), image.getexif()
    except (OSError, ValueError, SyntaxError) as error:
        raise damaged() from error
    return Photo.from_rgb(
        upright(to_rgb(pixels), exif.get(EXIF_ORIENTATION, 1)), _exif_details(exif)
    )


def _pixels_of(image: Image.Image) -> Array:
    is_deep = image.mode.startswith(("I", "F"))  # Converting these would cut them off at 255.
    mode = "RGBA" if image.has_transparency_data else "RGB"
    return np.asarray(image if is_deep else image.convert(mode))


def _open_picture(stream: BinaryIO, head: bytes) -> Image.Image:
    if not is_heif(head):
        return Image.open(stream, formats=PILLOW_FORMATS)
    from pi_heif import register_heif_opener

    register_heif_opener()
    return Image.open(stream, formats=("AVIF", "HEIF"))


def _read_picture(stream: BinaryIO, head: bytes) -> Photo:
    image = _open_picture(stream, head)
    check_size(*image.size)
    exif = _exif(image)
    orientation = exif.get(EXIF_ORIENTATION, 1)
    stream.seek(0)
    content = stream.read()
    if image.format in ("JPEG", "MPO") and image.mode != "CMYK":
        return jpeg_photo(content, image.size, orientation, _exif_details(exif))
    is_deep_png = image.format == "PNG" and head[PNG_BIT_DEPTH] > 8
    if is_deep_png or image.format == "JPEG2000":
        import imagecodecs  # Pillow would keep only the upper byte of 16-bit colour.

        pixels = (imagecodecs.png_decode if is_deep_png else imagecodecs.jpeg2k_decode)(content)
    else:
        pixels = _pixels_of(image)
    return Photo.from_rgb(upright(to_rgb(pixels), orientation), _exif_details(exif))


def _exif(image: Image.Image) -> Image.Exif:
    """A picture's EXIF tags. Unlike `getexif`, this never decodes a PNG to look behind it."""
    exif = Image.Exif()
    with suppress(SyntaxError, ValueError):
        exif.load(image.info.get("exif", b""))
    return exif


def _exif_details(exif: Image.Exif) -> Details:
    stamp = str(exif.get_ifd(ExifTags.IFD.Exif).get(ExifTags.Base.DateTimeOriginal))
    with suppress(ValueError):
        return Details(taken=date.fromisoformat(stamp[:10].replace(":", "-")))
    return Details()


def _read_tiff(stream: BinaryIO) -> Photo:
    """The largest picture among the first pages, since a thumbnail may come before it.

    Pillow and OpenCV garble the planar and the 16-bit kinds.
    """
    import tifffile

    with tifffile.TiffFile(stream) as tiff:
        pages = [page.aspage() for page in islice(tiff.pages, MAX_TIFF_PAGES)]
        pages += [page.aspage() for page in islice(pages[0].pages or (), MAX_TIFF_PAGES)]
        page = max(pages, key=lambda page: page.imagewidth * page.imagelength)
        check_size(page.imagewidth, page.imagelength)
        if page.photometric not in (tifffile.PHOTOMETRIC.RGB, tifffile.PHOTOMETRIC.MINISBLACK):
            # Pillow converts palette, CMYK and YCbCr, and applies a TIFF's orientation itself.
            image = Image.open(stream)
            image.seek(pages.index(page))
            return Photo.from_rgb(np.asarray(image.convert("RGB")))
        pixels = page.asarray()
        if page.axes.startswith("S"):
            pixels = np.moveaxis(pixels, 0, -1)
        return Photo.from_rgb(upright(to_rgb(pixels), page.tags.valueof(EXIF_ORIENTATION, 1)))
