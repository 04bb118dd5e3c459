"""Read DICOM photos and what their headers say."""

import warnings
from contextlib import suppress
from datetime import date
from typing import BinaryIO

import pydicom
from pydicom import uid
from pydicom.encaps import get_frame
from pydicom.pixels.processing import apply_color_lut
from pydicom.pixels.utils import pixel_array

from maculamap.errors import PhotoError
from maculamap.photos.details import Details, Eye, Patient
from maculamap.photos.jpeg import jpeg_photo
from maculamap.photos.photo import Photo
from maculamap.photos.pixels import DAMAGED, check_size, to_rgb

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
EYES = {"R": Eye.OD, "L": Eye.OS}


def read_dicom_details(stream: BinaryIO) -> Details:
    return _details(pydicom.dcmread(stream, stop_before_pixels=True))


def read_dicom(stream: BinaryIO) -> Photo:
    header = pydicom.dcmread(stream, stop_before_pixels=True)
    _check_is_photo(header)
    stream.seek(0)
    dataset = pydicom.dcmread(stream)
    is_baseline = dataset.file_meta.get("TransferSyntaxUID") == uid.JPEGBaseline8Bit
    if is_baseline and dataset.PhotometricInterpretation.startswith("YBR"):
        # A camera's own JPEG in a wrapper: read it as one, reduced and with damage noticed.
        frame = get_frame(dataset.PixelData, 0, number_of_frames=1)
        return jpeg_photo(frame, (dataset.Columns, dataset.Rows), 1, _details(dataset))
    pixels = pixel_array(dataset, index=0)
    if dataset.PhotometricInterpretation == "PALETTE COLOR":
        pixels = apply_color_lut(pixels, dataset)
    elif 8 < dataset.BitsStored < dataset.BitsAllocated:
        pixels = pixels << (dataset.BitsAllocated - dataset.BitsStored)
    return Photo.from_rgb(to_rgb(pixels), _details(dataset))


def _check_is_photo(header: pydicom.Dataset) -> None:
    kind = header.get("SOPClassUID")
    if kind == uid.OphthalmicTomographyImageStorage or header.get("Modality") in ("OPT", "OPM"):
        raise PhotoError("This is an OCT scan; export the colour photo as JPEG or DICOM instead.")
    if kind is None and "Rows" not in header:
        raise PhotoError(DAMAGED)
    if "Rows" not in header:
        raise PhotoError("This DICOM file holds no picture.")
    if int(header.get("NumberOfFrames") or 1) > 1:
        raise PhotoError(
            "This DICOM file holds a volume or a series of frames; "
            "export the colour photo as JPEG or DICOM instead."
        )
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
