"""Send a visit's report into its photos' studies, and record what the archive confirmed."""

import threading
from collections.abc import Iterator, Sequence
from concurrent.futures import CancelledError
from dataclasses import dataclass, replace
from enum import StrEnum

from pydicom import Dataset, uid

from maculamap.archive.sending import FAULTS_OF_ONE_FILE, UNANSWERED, send
from maculamap.archive.settings import Archive
from maculamap.clinic.entries import Delivery
from maculamap.clinic.listing import ListedPhoto
from maculamap.clinic.store import Store
from maculamap.clinic.visits import Visit
from maculamap.errors import ArchiveError
from maculamap.photos.reading import read_details
from maculamap_app.exports.dicom import report_document, study_of
from maculamap_app.exports.report_data import Report

STUDY_UID = "StudyInstanceUID"
NOT_TRIED = "It has not been tried yet."


class SendOutcome(StrEnum):
    """What became of a visit's report, in words that follow a count."""

    SENT = "sent"
    HELD = "there already"
    WAITS = "waiting to be tried again"
    FAILED = "could not be written"
    GONE = "no longer in the list and not sent"
    UNDECIDED = "undecided and not sent"
    UNIDENTIFIED = "not sent for lack of a patient ID"
    UNCONFIRMED = "not sent until you confirm the patient"


def obstacle(visit: Visit) -> SendOutcome | None:
    """Why a visit's report may not be sent, if it may not. This may read its files' headers."""
    if visit.decision is None:
        return SendOutcome.UNDECIDED
    if not visit.is_identified:
        return SendOutcome.UNIDENTIFIED
    if not (visit.is_patient_confirmed or all(map(_own_study, visit.photos))):
        return SendOutcome.UNCONFIRMED
    return None


def is_waiting(visit: Visit) -> bool:
    """Whether the reader sent the report as it is now, and the archive has yet to confirm it."""
    newest = {one.study_uid: one for one in visit.deliveries}.values()
    return any(not one.is_confirmed and one.checksum == visit.checksum for one in newest)


@dataclass
class Courier:
    """Sends the reports of one batch, on a worker's thread. Each is recorded before it leaves."""

    archive: Archive
    store: Store
    reader: str
    stop: threading.Event
    remark: str = ""
    """The latest fault or warning."""
    outage: ArchiveError | None = None
    """Once the archive has failed as a whole, the other reports wait without being tried."""

    def deliver(self, visit: Visit, report: Report) -> SendOutcome:
        if visit.decision is None:  # Reading its photos anew may have shown one to be unseen.
            return SendOutcome.UNDECIDED
        outcomes = {self._deliver(visit, report, study) for study in _studies(visit, report)}
        return next(
            one
            for one in (SendOutcome.WAITS, SendOutcome.SENT, SendOutcome.HELD)
            if one in outcomes
        )

    def _deliver(self, visit: Visit, report: Report, study: dict[str, str]) -> SendOutcome:
        earlier = [one for one in visit.deliveries if one.study_uid == study[STUDY_UID]]
        last = earlier[-1] if earlier and earlier[-1].checksum == visit.checksum else None
        if last and last.is_confirmed and last.archive.startswith(f"{self.archive.title}@"):
            return SendOutcome.HELD
        # A second try keeps the UIDs, so that an archive whose answer was lost holds one copy.
        series = last.series_uid if last else _new_uid()
        document = last.document_uid if last else _new_uid()
        replaced = _replaced([one for one in earlier if one.document_uid != document])

        def record(message: str, *, is_confirmed: bool = False) -> None:
            if last and (last.message, last.is_confirmed) == (message, False) and not is_confirmed:
                return  # Trying again each minute adds nothing to the record.
            entry = visit.entry(
                Delivery,
                self.reader,
                archive=self.archive.address,
                study_uid=study[STUDY_UID],
                series_uid=series,
                document_uid=document,
                checksum=visit.checksum,
                is_confirmed=is_confirmed,
                message=message,
                replaces=replaced[0].document_uid if replaced else "",
            )
            self.store.add([entry])

        if self.outage:
            record(str(self.outage))
            return SendOutcome.WAITS
        dataset = report_document(report, study)
        dataset.SeriesInstanceUID, dataset.SOPInstanceUID = series, document
        if replaced:
            dataset.PredecessorDocumentsSequence = list(map(_reference, replaced))
            dataset.DocumentTitle = f"{dataset.DocumentTitle} (replaces an earlier report)"
        if last is None:
            record(NOT_TRIED)
        try:
            warning = send(self.archive, dataset, self.stop)
        except CancelledError:
            record("")
            raise
        except ArchiveError as error:
            self.remark = str(error)
            self.outage = None if error.id in FAULTS_OF_ONE_FILE else error
            record("" if error.id in UNANSWERED else str(error))
            return SendOutcome.WAITS
        self.remark = self.remark or warning
        record(warning, is_confirmed=True)
        return SendOutcome.SENT


def _own_study(photo: ListedPhoto) -> dict[str, str]:
    """A photo's DICOM study. It has none once it has been given to another patient."""
    header = read_details(photo.path)
    study = dict(header.dicom_study) if header.patient == photo.patient else {}
    return study if STUDY_UID in study else {}


def _studies(visit: Visit, report: Report) -> Iterator[dict[str, str]]:
    """The studies of the visit's photos, or else a new one, which its later reports join."""
    new = study_of(replace(report.eyes[0], dicom_study=()))
    own = {study[STUDY_UID]: study for study in map(_own_study, visit.photos) if study}
    yield from (new | study for study in own.values())
    if not own and (patient := visit.patient):
        files = {dict(read_details(path).dicom_study).get(STUDY_UID) for path in visit.paths}
        sent = (
            one.study_uid
            for one in visit.deliveries
            if one.patient and patient.is_same(one.patient)
        )
        yield new | {STUDY_UID: next((one for one in sent if one not in files), _new_uid())}


def _new_uid() -> str:
    return str(uid.generate_uid(None))


def _replaced(earlier: Sequence[Delivery]) -> list[Delivery]:
    """The last confirmed document, and later ones that got no answer and so may be stored."""
    documents: dict[str, Delivery] = {}
    for one in earlier:
        if one.is_confirmed:
            documents.clear()
        if one.is_confirmed or not one.message:
            documents[one.document_uid] = one
    return list(documents.values())


def _reference(delivery: Delivery) -> Dataset:
    study, series, document = Dataset(), Dataset(), Dataset()
    document.ReferencedSOPClassUID = uid.EncapsulatedPDFStorage
    document.ReferencedSOPInstanceUID = delivery.document_uid
    series.SeriesInstanceUID, series.ReferencedSOPSequence = delivery.series_uid, [document]
    study.StudyInstanceUID, study.ReferencedSeriesSequence = delivery.study_uid, [series]
    return study
