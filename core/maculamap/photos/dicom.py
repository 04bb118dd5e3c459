"""Read DICOM photos and what their headers say."""

import math
import warnings
from contextlib import suppress
from datetime import date
from typing import BinaryIO

import pydicom
from pydicom import uid
from pydicom.encaps import get_frame
from pydicom.pixels.processing import apply_color_lut, convert_color_space
from pydicom.pixels.utils import pixel_array

from maculamap.arrays import Array
from maculamap.errors import PhotoError
from maculamap.geometry.laterality import Eye
from maculamap.photos.details import Details, Patient
from maculamap.photos.faults import damaged, oct_data
from maculamap.photos.jpeg import check_header, jpeg_photo
from maculamap.photos.photo import Photo
from maculamap.photos.pixels import check_size, to_rgb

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
GDCM_SYNTAXES = (*uid.JPEGTransferSyntaxes, *uid.JPEG2000TransferSyntaxes)
EYES = {"R": Eye.OD, "L": Eye.OS}


def read_dicom_details(stream: BinaryIO) -> Details:
    return _details(pydicom.dcmread(stream, stop_before_pixels=True))


def read_dicom(stream: BinaryIO) -> Photo:
    header = pydicom.dcmread(stream, stop_before_pixels=True)
    _check_is_photo(header)
    stream.seek(0)
    dataset = pydicom.dcmread(stream)
    syntax, size = dataset.file_meta.get("TransferSyntaxUID"), (dataset.Columns, dataset.Rows)
    if syntax == uid.JPEGBaseline8Bit and dataset.PhotometricInterpretation.startswith("YBR"):
        # A camera's own JPEG in a wrapper: read it as one, reduced and with damage noticed.
        return jpeg_photo(_frame(dataset), size, 1, _details(dataset))
    pixels = _decoded(dataset, syntax)
    if dataset.PhotometricInterpretation == "PALETTE COLOR":
        pixels = apply_color_lut(pixels, dataset)
    elif 8 < dataset.BitsStored < dataset.BitsAllocated:
        pixels = pixels << (dataset.BitsAllocated - dataset.BitsStored)
    return Photo.from_rgb(to_rgb(pixels), _details(dataset))


def _decoded(dataset: pydicom.Dataset, syntax: uid.UID | None) -> Array:
    """The first frame's pixels.

    GDCM meets some damage by aborting the whole program, so it is never shown such a file.
    """
    if syntax in uid.JPEGLSTransferSyntaxes:
        import imagecodecs

        shape = dataset.Rows, dataset.Columns, dataset.SamplesPerPixel
        room = bytearray(math.prod(shape) * dataset.BitsAllocated // 8)
        decoded = imagecodecs.jpegls_decode(_frame(dataset), out=room)  # type: ignore[arg-type]
        pixels: Array = decoded.reshape(shape).squeeze()
        is_ybr = dataset.PhotometricInterpretation.startswith("YBR")
        return convert_color_space(pixels, "YBR_FULL", "RGB") if is_ybr else pixels
    if syntax in GDCM_SYNTAXES and not 8 <= dataset.BitsStored <= dataset.BitsAllocated <= 16:
        raise damaged()
    if syntax in uid.JPEGTransferSyntaxes:
        check_header(_frame(dataset), (dataset.Columns, dataset.Rows), strict=True)
    return pixel_array(dataset, index=0)


def _frame(dataset: pydicom.Dataset) -> bytes:
    return get_frame(dataset.PixelData, 0, number_of_frames=1)


def _check_is_photo(header: pydicom.Dataset) -> None:
    kind = header.get("SOPClassUID")
    if kind == uid.OphthalmicTomographyImageStorage or header.get("Modality") in ("OPT", "OPM"):
        raise oct_data("This is an OCT scan")
    if kind is None and "Rows" not in header:
        raise damaged()
    if "Rows" not in header:
        raise PhotoError("This DICOM file holds no picture.")
    if int(header.get("NumberOfFrames") or 1) > 1:
        raise oct_data("This DICOM file holds a volume or a series of frames")
    check_size(header.Columns, header.Rows)


def _details(header: pydicom.Dataset) -> Details:
    scripts = str(header.get("PatientName") or "").split("=")
    family, *given = next((name for name in scripts if name.strip("^ ")), "").split("^")
    name = ", ".join(part for part in (family.strip(), " ".join(given[:2]).strip()) if part)
    patient = Patient(str(header.get("PatientID") or "").strip(), name)
    spacing = header.get("PixelSpacing")
    return Details(
        patient=patient if patient.label else None,
        taken=_date_taken(header),
        eye=EYES.get(str(header.get("ImageLaterality") or header.get("Laterality"))),
        mm_per_px=float(spacing[1]) if isinstance(spacing, pydicom.multival.MultiValue) else None,
        dicom_study=tuple((key, str(header.get(key))) for key in STUDY_KEYWORDS if header.get(key)),
    )


def _date_taken(header: pydicom.Dataset) -> date | None:
    for keyword in ("AcquisitionDateTime", "AcquisitionDate", "StudyDate", "ContentDate"):
        with suppress(ValueError):
            return date.fromisoformat(str(header.get(keyword))[:8])
    return None
