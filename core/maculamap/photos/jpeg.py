"""Decode JPEG at reduced size, and notice damage that lenient decoders paint over."""

import math
import re
from functools import partial

import numpy as np
import simplejpeg

from maculamap.arrays import Array
from maculamap.photos.details import Details
from maculamap.photos.photo import Photo
from maculamap.photos.pixels import damaged, upright

MARKER = re.compile(rb"\xff[\xc0-\xfe]")
START_OF_SCAN = 0xDA
PADDED_END = re.compile(rb"\x00{2}\xff+\xd9|\xff{2}\xd9")
HARMLESS = re.compile("Invalid SOS parameters|unknown JFIF revision|Unknown Adobe color")


def jpeg_photo(content: bytes, size: tuple[int, int], orientation: int, details: Details) -> Photo:
    content = _without_header_padding(content)
    check_header(content, size, strict=False)
    is_turned = upright(np.empty((1, 2)), orientation).shape != (1, 2)
    width, height = size[::-1] if is_turned else size
    photo = Photo(width, height, partial(_decode_upright, content, size, orientation), details)
    photo.reduced(photo.overview_reduction)  # Damage shows now, not when the photo is first used.
    return photo


def check_header(content: bytes, size: tuple[int, int], *, strict: bool) -> None:
    """Refuse a JPEG whose width and height are not those that the file around it states."""
    if simplejpeg.decode_jpeg_header(content, strict=strict)[1::-1] != size:
        raise damaged()


def _without_header_padding(content: bytes) -> bytes:
    """Drop the filler that some cameras leave between segments, which strict decoding rejects."""
    segments, position = [content[:2]], 2
    while marker := MARKER.search(content, position):
        if marker[0][1] == START_OF_SCAN:
            return b"".join([*segments, content[marker.start() :]])
        position = marker.end() + int.from_bytes(content[marker.end() : marker.end() + 2])
        segments.append(content[marker.start() : position])
    raise damaged()


def _decode_upright(
    content: bytes, size: tuple[int, int], orientation: int, reduction: int
) -> Array:
    return upright(_decode(content, *size, reduction), orientation)


def _decode(content: bytes, width: int, height: int, reduction: int) -> Array:
    def decode(*, strict: bool) -> Array:
        rgb: Array = simplejpeg.decode_jpeg(
            content,
            min_width=math.ceil(width / reduction),
            min_height=math.ceil(height / reduction),
            min_factor=reduction,
            strict=strict,
        )
        return rgb

    try:
        return decode(strict=True)
    except ValueError as error:
        # Left-over bytes at the end are filler, or the sign of a decoder that lost its place.
        is_padded = "before marker 0xd9" in str(error) and PADDED_END.search(content[-4096:])
        if is_padded or HARMLESS.search(str(error)):
            return decode(strict=False)
        raise damaged() from error
