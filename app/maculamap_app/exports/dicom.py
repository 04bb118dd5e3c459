"""The report as Encapsulated PDF and the picture as Secondary Capture, in the source's study.

Never an Ophthalmic Thickness Map: an archive would show that as an OCT measurement.
"""

import io
import re
import secrets
from datetime import datetime
from importlib.metadata import version

from pydicom import Dataset, config, uid
from pydicom.datadict import dictionary_VR
from pydicom.dataelem import DataElement
from pydicom.dataset import FileMetaDataset

from maculamap.archive.settings import ANONYMOUS_PREFIX, OWN_NAME
from maculamap.files import shortened
from maculamap.geometry.laterality import Eye
from maculamap_app.exports.export_data import ExportData, EyeData
from maculamap_app.exports.pictures import summary_picture
from maculamap_app.exports.report import TITLE, report_pdf
from maculamap_app.exports.report_data import Report

REQUIRED_EVEN_IF_EMPTY = (
    "PatientName",
    "PatientID",
    "PatientBirthDate",
    "PatientSex",
    "StudyDate",
    "StudyTime",
    "StudyID",
    "AccessionNumber",
    "ReferringPhysicianName",
)
LATERALITY = {Eye.OD: "R", Eye.OS: "L"}
MAX_TEXT_BYTES, MAX_NOTE_BYTES = 64, 1024


def dicom_files(report: Report) -> dict[str, bytes]:
    """The report, and a picture of each eye that has an estimate, as DICOM files by suffix."""
    study = study_of(next((eye for eye in report.eyes if eye.dicom_study), report.eyes[0]))
    files = {".report.dcm": _encoded(report_document(report, study))}
    for number, data in enumerate(report.estimated, start=1):
        side = f".{data.eye or number}" if len(report.eyes) > 1 else ""
        own_study = study_of(data) if data.dicom_study else study
        files[f"{side}.picture.dcm"] = _picture(data, own_study, number)
    return files


def study_of(data: EyeData) -> dict[str, str]:
    """The patient and study attributes by keyword: the photo's own, or those of a new study."""
    study = dict.fromkeys(REQUIRED_EVEN_IF_EMPTY, "") | {"StudyInstanceUID": uid.generate_uid(None)}
    if data.anonymous:
        # Archives need an ID. A new one for each export links no two of them.
        return study | {
            "PatientID": ANONYMOUS_PREFIX + secrets.token_hex(8).upper(),
            "PatientName": "Anonymous^",
        }
    if data.patient:
        name = re.sub(r"\s*,\s*", "^", re.sub("[=^]", " ", data.patient.name), count=1)
        study |= {"PatientID": _one_value(data.patient.id), "PatientName": _one_value(name)}
        study["PatientSex"] = data.patient.sex
        if data.patient.issuer:
            study["IssuerOfPatientID"] = _one_value(data.patient.issuer)
        if data.patient.birth_date:
            study["PatientBirthDate"] = data.patient.birth_date.isoformat().replace("-", "")
    if data.taken:
        study["StudyDate"] = f"{data.taken:%Y%m%d}"
    return study | dict(data.dicom_study)


def _one_value(text: str) -> str:
    """Text as one DICOM value: at most 64 bytes, and no backslash, which would start another."""
    return shortened(" ".join(text.replace("\\", " ").split()), MAX_TEXT_BYTES)


def _instance(kind: uid.UID, study: dict[str, str], series: int, *, anonymous: bool) -> Dataset:
    dataset, now = Dataset(), datetime.now()
    dataset.file_meta = FileMetaDataset()
    dataset.file_meta.TransferSyntaxUID = uid.ExplicitVRLittleEndian
    dataset.SpecificCharacterSet = "ISO_IR 192"
    for keyword, value in study.items():
        dataset.add(
            DataElement(keyword, dictionary_VR(keyword), value, validation_mode=config.IGNORE)
        )
    dataset.SOPClassUID = kind
    dataset.SOPInstanceUID = uid.generate_uid(None)
    dataset.SeriesInstanceUID = uid.generate_uid(None)
    dataset.SeriesNumber = series
    dataset.SeriesDescription = f"{OWN_NAME} estimate, not a measurement, research use"
    dataset.InstanceNumber = 1
    dataset.ContentDate = "" if anonymous else f"{now:%Y%m%d}"
    dataset.ContentTime = "" if anonymous else f"{now:%H%M%S}"
    dataset.Manufacturer = OWN_NAME
    dataset.SoftwareVersions = version("maculamap")
    dataset.ConversionType = "WSD"
    return dataset


def report_document(report: Report, study: dict[str, str]) -> Dataset:
    """The report as an Encapsulated PDF, in a new series of that study."""
    dataset = _instance(uid.EncapsulatedPDFStorage, study, 900, anonymous=report.anonymous)
    dataset.Modality = "DOC"
    # A document must say yes or no. Where a camera wrote on the retina, a letter may be left.
    has_writing = any(eye.estimate.macula.photo.has_writing for eye in report.estimated)
    dataset.BurnedInAnnotation = "YES" if has_writing or not report.anonymous else "NO"
    if sides := {LATERALITY[data.eye] for data in report.eyes if data.eye}:
        dataset.ImageLaterality = "B" if len(sides) > 1 else sides.pop()
    dataset.AcquisitionDateTime = ""
    dataset.DocumentTitle = TITLE
    dataset.ConceptNameCodeSequence = []
    dataset.MIMETypeOfEncapsulatedDocument = "application/pdf"
    pdf = report_pdf(report)
    dataset.EncapsulatedDocument, dataset.EncapsulatedDocumentLength = pdf, len(pdf)
    return dataset


def _picture(data: ExportData, study: dict[str, str], number: int) -> bytes:
    kind = uid.SecondaryCaptureImageStorage
    dataset = _instance(kind, study, 900 + number, anonymous=data.anonymous)
    dataset.Modality = "OT"
    if not data.anonymous:  # Otherwise it is left unsaid, since faint writing can be missed.
        dataset.BurnedInAnnotation = "YES"
    dataset.ImageType = ["DERIVED", "SECONDARY"]
    dataset.DerivationDescription = shortened(data.statement, MAX_NOTE_BYTES)
    dataset.Laterality = LATERALITY[data.eye] if data.eye else ""
    dataset.PatientOrientation = ""
    dataset.set_pixel_data(summary_picture(data), "RGB", 8, generate_instance_uid=False)
    return _encoded(dataset)


def _encoded(dataset: Dataset) -> bytes:
    buffer = io.BytesIO()
    dataset.save_as(buffer, enforce_file_format=True)
    return buffer.getvalue()
