"""Read DICOM photos and what their headers say."""

import io
import math
import warnings
from collections.abc import Iterable
from contextlib import suppress
from datetime import date
from enum import StrEnum
from functools import partial
from typing import BinaryIO

import cv2
import numpy as np
import pydicom
from pydicom import uid
from pydicom.encaps import get_frame
from pydicom.filereader import read_partial
from pydicom.pixels.decoders.base import get_decoder
from pydicom.pixels.processing import apply_color_lut, convert_color_space

from maculamap.arrays import Array
from maculamap.errors import PhotoError
from maculamap.photos.details import EYES, Details, Patient
from maculamap.photos.jpeg import check_header, jpeg_photo
from maculamap.photos.photo import Photo
from maculamap.photos.pixels import check_size, damaged, oct_data, to_rgb

# pydicom's complaints about sloppy headers quote their values, which may be a patient's name.
warnings.filterwarnings("ignore", module=r"pydicom\b")

STUDY_KEYWORDS = (
    "PatientName",
    "PatientID",
    "IssuerOfPatientID",
    "PatientBirthDate",
    "PatientSex",
    "StudyInstanceUID",
    "StudyDate",
    "StudyTime",
    "StudyID",
    "AccessionNumber",
    "ReferringPhysicianName",
)
DATE_KEYWORDS = ("AcquisitionDateTime", "AcquisitionDate", "ContentDate", "SeriesDate", "StudyDate")
"""The photo's own dates come before its study's."""
HTJ2K_SYNTAXES = (uid.HTJ2KLossless, uid.HTJ2KLosslessRPCL, uid.HTJ2K)
GDCM_SYNTAXES = (*uid.JPEGTransferSyntaxes, *uid.JPEG2000TransferSyntaxes)
PIXEL_DATA_GROUP = 0x7FE0
MAX_READS = 100_000
"""A photo's header takes a few hundred. A run of zeros reads as millions of empty elements."""
PIXEL_ASPECT_LIMITS = (1.01, 4.0)
"""Below, pixels are as good as square. Above, the header is taken to be wrong."""
MIN_REDNESS = 5
CONTRADICTION = "The DICOM header contradicts the pixels; export the photo again."
HEIGHT_MAP_SEGMENTATION = "1.2.840.10008.5.1.4.1.1.66.8"


class OctContent(StrEnum):
    B_SCANS = "an OCT scan"
    THICKNESS_MAP = "an OCT scan's thickness map"
    HEIGHT_MAP = "a DICOM Height Map Segmentation of an OCT's layers"


class _BoundedStream(io.RawIOBase):
    """A file that counts as damaged once it has been read from too often."""

    def __init__(self, stream: BinaryIO) -> None:
        self._stream, self._reads = stream, 0

    def read(self, size: int = -1) -> bytes:
        self._reads += 1
        if self._reads > MAX_READS:
            raise damaged()
        return self._stream.read(size)

    def seek(self, offset: int, whence: int = 0) -> int:
        return self._stream.seek(offset, whence)

    def tell(self) -> int:
        return self._stream.tell()


def read_dicom_details(stream: BinaryIO) -> Details:
    return _details(parsed(stream, with_pixels=False))


def read_dicom(stream: BinaryIO) -> Photo:
    _check_is_photo(parsed(stream, with_pixels=False))
    dataset = parsed(stream, with_pixels=True)
    return _with_square_pixels(_photo(dataset), dataset)


def parsed(stream: BinaryIO, *, with_pixels: bool) -> pydicom.Dataset:
    """The file's elements, with or without a preamble before them."""

    def is_past_the_end(tag: pydicom.tag.BaseTag, _vr: str | None, _length: int) -> bool:
        return tag == 0 or tag.group >= PIXEL_DATA_GROUP + with_pixels

    stream.seek(0)
    dataset = read_partial(_BoundedStream(stream), is_past_the_end, force=True)  # type: ignore[arg-type]
    if "TransferSyntaxUID" not in dataset.file_meta:
        dataset.file_meta.TransferSyntaxUID = uid.ImplicitVRLittleEndian
    return dataset


def _photo(dataset: pydicom.Dataset) -> Photo:
    syntax, size = dataset.file_meta.TransferSyntaxUID, (dataset.Columns, dataset.Rows)
    if syntax == uid.JPEGBaseline8Bit and dataset.PhotometricInterpretation.startswith("YBR"):
        # A camera's own JPEG in a wrapper: read it as one, reduced and with damage noticed.
        return jpeg_photo(_frame(dataset), size, 1, _details(dataset))
    if not syntax.is_compressed:
        _reconcile_samples(dataset)
    pixels, photometric = decoded(dataset, syntax)
    if photometric == "PALETTE COLOR":
        pixels = apply_color_lut(pixels, dataset)
    elif 8 < dataset.BitsStored < dataset.BitsAllocated:
        pixels = pixels << (dataset.BitsAllocated - dataset.BitsStored)
    rgb = _in_true_colours(to_rgb(pixels), is_ybr=photometric.startswith("YBR_FULL"))
    return Photo.from_rgb(rgb, _details(dataset))


def _reconcile_samples(dataset: pydicom.Dataset) -> None:
    """Where the header says one sample a pixel and the data has three, believe the data."""
    plane_bytes = dataset.Rows * dataset.Columns * dataset.BitsAllocated // 8
    planes = len(dataset.PixelData) // plane_bytes
    if dataset.SamplesPerPixel == 1:
        is_colour = dataset.PhotometricInterpretation.startswith(("RGB", "YBR"))
        if len(dataset.PixelData) - planes * plane_bytes <= 1 and is_colour != (planes == 3):
            raise PhotoError(CONTRADICTION)
        dataset.SamplesPerPixel = 3 if is_colour else 1
    if dataset.get("PlanarConfiguration") is None:
        dataset.PlanarConfiguration = 0


def decoded(dataset: pydicom.Dataset, syntax: uid.UID) -> tuple[Array, str]:
    """The first frame's samples, and their photometric interpretation.

    GDCM meets some damage by aborting the whole program, so it is never shown such a file.
    """
    if syntax in (*uid.JPEGLSTransferSyntaxes, *HTJ2K_SYNTAXES):
        import imagecodecs

        shape = dataset.Rows, dataset.Columns, dataset.SamplesPerPixel
        room = bytearray(math.prod(shape) * dataset.BitsAllocated // 8)
        is_wavelet = syntax in HTJ2K_SYNTAXES
        decode = imagecodecs.jpeg2k_decode if is_wavelet else imagecodecs.jpegls_decode
        samples = decode(_frame(dataset), out=room)  # type: ignore[arg-type]
        return samples.reshape(shape).squeeze(), dataset.PhotometricInterpretation
    if syntax in GDCM_SYNTAXES and not 8 <= dataset.BitsStored <= dataset.BitsAllocated <= 16:
        raise damaged()
    if syntax in uid.JPEGTransferSyntaxes:
        check_header(_frame(dataset), (dataset.Columns, dataset.Rows), strict=True)
    pixels, properties = get_decoder(syntax).as_array(dataset, index=0, raw=True)
    return pixels, str(properties["photometric_interpretation"])


def _in_true_colours(samples: Array, *, is_ybr: bool) -> Array:
    """RGB as the header says, unless only the other colour space shows something red."""
    step = max(1, len(samples) // 64)
    few = samples[::step, ::step]
    redness = _redness(few), _redness(convert_color_space(few, "YBR_FULL", "RGB"))
    if redness[is_ybr] < 0 and redness[not is_ybr] > MIN_REDNESS:
        is_ybr = not is_ybr
    return convert_color_space(samples, "YBR_FULL", "RGB") if is_ybr else samples


def _redness(rgb: Array) -> float:
    return float(np.mean(rgb[..., 0].astype(int) - rgb[..., 1:].max(axis=-1)))


def _with_square_pixels(photo: Photo, header: pydicom.Dataset) -> Photo:
    """The photo, enlarged along its coarser axis where its pixels are not square."""
    sides = two_lengths(header, "PixelSpacing") or two_lengths(header, "PixelAspectRatio")
    if not sides or not PIXEL_ASPECT_LIMITS[0] < max(sides) / min(sides) <= PIXEL_ASPECT_LIMITS[1]:
        return photo
    down, across = (side / min(sides) for side in sides)
    width, height = round(photo.width * across), round(photo.height * down)
    check_size(width, height)
    return Photo(width, height, partial(_stretched, photo, width, height), photo.details)


def _stretched(photo: Photo, width: int, height: int, reduction: int) -> Array:
    size = math.ceil(width / reduction), math.ceil(height / reduction)
    return cv2.resize(photo.reduced(reduction), size, interpolation=cv2.INTER_CUBIC)


def two_lengths(header: pydicom.Dataset, keyword: str) -> tuple[float, float] | None:
    """An attribute's two values, down and across, even with decimal commas. None unless usable."""
    element = header.get_item(keyword)
    text = element.value if element is not None else None
    with suppress(ValueError):
        if isinstance(text, bytes):
            down, across = map(float, text.strip(b"\0").replace(b",", b".").split(b"\\"))
            if 0 < down < math.inf and 0 < across < math.inf:
                return down, across
    return None


def _frame(dataset: pydicom.Dataset) -> bytes:
    return get_frame(dataset.PixelData, 0, number_of_frames=1)


def oct_content(header: pydicom.Dataset) -> OctContent | None:
    """Which of an OCT's own data a file holds, if any.

    Some OCTs store their colour photo under the tomography class. B-scans are grey.
    """
    kind, modality = header.get("SOPClassUID"), header.get("Modality")
    if kind == uid.OphthalmicThicknessMapStorage or modality == "OPM":
        return OctContent.THICKNESS_MAP
    if kind == HEIGHT_MAP_SEGMENTATION:
        return OctContent.HEIGHT_MAP
    is_tomography = kind == uid.OphthalmicTomographyImageStorage or modality == "OPT"
    is_colour_picture = header.get("SamplesPerPixel") == 3 and _frames(header) == 1
    is_b_scans = is_tomography and not is_colour_picture and "EncapsulatedDocument" not in header
    return OctContent.B_SCANS if is_b_scans else None


def _frames(header: pydicom.Dataset) -> int:
    return int(header.get("NumberOfFrames") or 1)


def _check_is_photo(header: pydicom.Dataset) -> None:
    if content := oct_content(header):
        raise oct_data(f"This is {content}")
    if "SOPClassUID" not in header and "Rows" not in header:
        raise damaged()
    if "Rows" not in header:
        raise PhotoError("This DICOM file holds no picture.")
    if _frames(header) > 1:
        raise oct_data("This DICOM file holds a volume or a series of frames")
    check_size(header.Columns, header.Rows)


def _details(header: pydicom.Dataset) -> Details:
    scripts = str(header.get("PatientName") or "").split("=")
    family, *given = next((name for name in scripts if name.strip("^ ")), "").split("^")
    name = ", ".join(part for part in (family.strip(), " ".join(given[:2]).strip()) if part)
    sex = _text(header, "PatientSex").upper()
    patient = Patient(
        _text(header, "PatientID"),
        name,
        _text(header, "IssuerOfPatientID"),
        _first_date(header, ["PatientBirthDate"]),
        sex if sex in ("F", "M", "O") else "",
    )
    spacing = two_lengths(header, "PixelSpacing")
    return Details(
        patient=patient if patient.label else None,
        taken=_first_date(header, DATE_KEYWORDS),
        eye=EYES.get(str(header.get("ImageLaterality") or header.get("Laterality"))),
        mm_per_px=min(spacing) if spacing else None,
        dicom_study=tuple((key, str(header.get(key))) for key in STUDY_KEYWORDS if header.get(key)),
    )


def _text(header: pydicom.Dataset, keyword: str) -> str:
    return str(header.get(keyword) or "").strip()


def _first_date(header: pydicom.Dataset, keywords: Iterable[str]) -> date | None:
    for keyword in keywords:
        with suppress(ValueError):
            return date.fromisoformat(str(header.get(keyword))[:8])
    return None
