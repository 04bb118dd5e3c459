"""Read Topcon's .fda container, a list of named chunks, for its details and its colour photo."""

import io
import struct
from collections import defaultdict
from typing import BinaryIO

import numpy as np
from PIL import Image

from maculamap.geometry.laterality import Eye
from maculamap.photos.details import Details, Patient, calendar_date, padded_text, surname_first
from maculamap.photos.photo import Photo
from maculamap.photos.pixels import check_size, damaged, oct_data

FDA_SIGNATURE = b"FOCTFDA"
HEADER_BYTES = 15
MAX_CHUNKS = 1000
PATIENT = struct.Struct("<32s32s32s8xB3H")
"""ID, given name, surname, sex and birth date."""
CAPTURE = struct.Struct("<B105x3H")
"""Eye and date."""
PHOTO = struct.Struct("<3I8xI")
"""Width, height, bits a pixel, and the bytes of the JPEG that follows."""
EYES = {0: Eye.OD, 1: Eye.OS}
SEXES = {1: "M", 2: "F"}
MIN_PHOTO_PX = 64


class FdaFile:
    """An open .fda. Only the chunks that are asked for are read."""

    def __init__(self, stream: BinaryIO) -> None:
        self._stream = stream
        self._places: dict[bytes, list[tuple[int, int]]] = defaultdict(list)
        end, start = stream.seek(0, 2), HEADER_BYTES
        for _ in range(MAX_CHUNKS):
            stream.seek(start)
            if not (name := stream.read(int.from_bytes(stream.read(1)))):
                return
            size = int.from_bytes(stream.read(4), "little")
            self._places[name].append((stream.tell(), size))
            if (start := stream.tell() + size) > end:
                break
        raise damaged()

    def chunks(self, name: bytes, max_bytes: int | None = None) -> list[bytes]:
        contents = []
        for start, size in self._places[name]:
            self._stream.seek(start)
            contents.append(self._stream.read(min(size, max_bytes or size)))
        return contents

    @property
    def details(self) -> Details:
        patient, eye, taken = Patient(), None, None
        for chunk in self.chunks(b"@PATIENT_INFO_02"):
            id, given, surname, sex, *born = PATIENT.unpack_from(chunk)
            name = surname_first(padded_text(surname), padded_text(given))
            patient = Patient(padded_text(id), name, "", calendar_date(*born), SEXES.get(sex, ""))
        for chunk in self.chunks(b"@CAPTURE_INFO_02"):
            side, *day = CAPTURE.unpack_from(chunk)
            eye, taken = EYES.get(side), calendar_date(*day)
        return Details(patient if patient.label else None, taken, eye)

    @property
    def has_photo(self) -> bool:
        heads = map(PHOTO.unpack, self.chunks(b"@IMG_FUNDUS", PHOTO.size))
        return any(min(wide, tall) >= MIN_PHOTO_PX and bits > 8 for wide, tall, bits, _ in heads)

    def photo(self) -> Photo:
        if not self.has_photo:
            raise oct_data("This OCT file holds no colour photo")
        chunk = self.chunks(b"@IMG_FUNDUS")[0]
        content = io.BytesIO(chunk[PHOTO.size :][: PHOTO.unpack_from(chunk)[-1]])
        with Image.open(content, formats=("JPEG", "JPEG2000")) as image:
            check_size(*image.size)
            pixels = np.asarray(image.convert("RGB"))
        # Some versions store blue first. A fundus is red.
        is_blue_first = pixels[..., 0].mean() < pixels[..., 2].mean()
        return Photo.from_rgb(pixels[..., :: -1 if is_blue_first else 1].copy(), self.details)
