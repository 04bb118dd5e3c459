"""Send DICOM files to the archive by C-STORE. Nothing anonymous is ever sent."""

import threading
from contextlib import suppress
from pathlib import Path

from pydicom import Dataset, dcmread, uid
from pydicom.dataelem import RawDataElement
from pynetdicom import build_context
from pynetdicom.dimse_primitives import C_STORE
from pynetdicom.status import STATUS_WARNING, code_to_category

from maculamap.archive.connection import Connection, refusal
from maculamap.archive.queries import text
from maculamap.archive.settings import ANONYMOUS_PREFIX, Archive
from maculamap.errors import ArchiveError
from maculamap.files import open_file
from maculamap.photos.details import Patient

UNDEFINED_LENGTH, MAX_UID_LENGTH = 0xFFFFFFFF, 64
UNCOMPRESSED = [uid.ExplicitVRLittleEndian, uid.ImplicitVRLittleEndian]
FAULTS_OF_ONE_FILE = "anonymous", "not_a_file", "class", "refused"
"""The IDs of the errors after which the next file may well be stored."""
UNANSWERED = "cut_off", "silent"
"""The IDs of the errors after which this file may have been stored all the same."""


def read_instance(path: Path) -> Dataset:
    """A whole DICOM file. Raises ArchiveError for anything else, or OSError."""
    with open_file(path) as stream, suppress(Exception):  # pydicom raises many kinds for damage.
        dataset = dcmread(stream)
        last = dataset.get_item(max(dataset.keys()))
        is_cut = isinstance(last, RawDataElement) and (
            len(last.value or b"") < last.length < UNDEFINED_LENGTH
        )
        names = dataset.SOPInstanceUID, dataset.SOPClassUID, dataset.file_meta.TransferSyntaxUID
        has_content = "Rows" not in dataset or "PixelData" in dataset
        if has_content and not is_cut and all(0 < len(one) <= MAX_UID_LENGTH for one in names):
            return dataset
    raise ArchiveError("This is not a whole DICOM file; export it as DICOM.", "not_a_file")


def send(archive: Archive, dataset: Dataset, stop: threading.Event | None = None) -> str:
    """Store one instance, and return the archive's warning, or "" if it had none.

    Raises:
        ArchiveError: It is anonymous, or the archive did not confirm that it is stored.
        CancelledError: Another thread set `stop`.
    """
    patient_id = text(dataset, "PatientID")
    if (
        patient_id.startswith(ANONYMOUS_PREFIX)
        or not Patient(patient_id).is_identified
        or text(dataset, "PatientIdentityRemoved") == "YES"
    ):
        raise ArchiveError("This is anonymous or has no patient ID, so it stays here.", "anonymous")
    own = dataset.file_meta.TransferSyntaxUID
    context = build_context(dataset.SOPClassUID, [*UNCOMPRESSED] if own in UNCOMPRESSED else [own])
    with Connection(archive, [context], stop) as link:
        status = link.final_status(C_STORE, dataset.SOPClassUID, dataset)
    if code_to_category(status) == STATUS_WARNING:
        return f"The archive stored it, with a warning (status {status:04X})."
    if status:
        raise refusal(status)
    return ""
