"""Read an OCT file in the background, and attach it to the photo that it was chosen for."""

from collections.abc import Callable
from concurrent.futures import Future
from contextlib import suppress
from dataclasses import replace
from functools import partial
from pathlib import Path

from PySide6.QtCore import QObject
from PySide6.QtWidgets import QWidget
from shiboken6 import isValid

from maculamap.clinic.examination import Examination
from maculamap.clinic.review import Attachment
from maculamap.datasets.layout import dataset_around
from maculamap.datasets.pairs import read_partner
from maculamap.errors import (
    MaculaMapError,
    MapError,
    PhotoError,
    UnknownPageError,
    UnknownScaleError,
    UnknownUnitError,
    describe,
)
from maculamap.macula.locate import detect
from maculamap.macula.placement import Corrections
from maculamap.oct.bare_maps import SURELY_A_MAP
from maculamap.oct.form import AUTOMATIC, AVERAGE_MM_PER_DEGREE, MapForm
from maculamap.oct.maps import OctMap
from maculamap.oct.reading import list_scans, read_scan
from maculamap.oct.scans import HIDDEN_PATIENT, closest_scans
from maculamap.photos.details import Details
from maculamap.photos.pixels import Unreadable
from maculamap.photos.reading import load_photo
from maculamap_app.ui.dialogs import ask_for_file
from maculamap_app.ui.pages.mark_dialog import ask_to_mark
from maculamap_app.ui.widgets import confirm, show_message
from maculamap_app.ui.worker import Result, Worker
from maculamap_app.viewer.oct.form_dialog import FormDialog
from maculamap_app.viewer.state.session import Session

NEVER_PHOTOS = (".npy", ".npz", ".csv", ".tsv", ".txt", ".pdf", ".fds", ".vol", ".e2e", ".xml")

ReadError = MaculaMapError | OSError


def read_attachment(path: Path, photo: Details, form: MapForm) -> Attachment:
    """The closest scan. Of several as close, it is the first that can be read."""
    # The width that this gives is only proposed: the user confirms or corrects it.
    form = replace(form, mm_per_degree=AVERAGE_MM_PER_DEGREE)
    *earlier, last = closest_scans(photo, list_scans(path, form))
    for header in earlier:
        with suppress(MapError):
            return Attachment.from_map(read_scan(header, form).oct_map, header)
    return Attachment.from_map(read_scan(last, form).oct_map, last)


def read_chosen(path: Path, photo: Details, stated: MapForm) -> Attachment:
    """Read a file by its content, or else in the scale that was stated, if its colours fit that."""
    try:
        return read_attachment(path, photo, AUTOMATIC)
    except UnknownScaleError:
        with suppress(MapError):
            return read_attachment(path, photo, stated)
        raise


def read_dropped(path: Path, photo: Details, stated: MapForm) -> Attachment | None:
    """Read a file that may be meant as a photo. It is None where that is the likelier."""
    try:
        header = list_scans(path)[0]
    except MapError as error:
        if error.id in tuple(Unreadable):
            return None
        raise
    if header.device:
        return None if header.has_photo else read_chosen(path, photo, stated)
    with suppress(PhotoError):
        found = detect(load_photo(path))
        if found.landmarks and not found.fault:
            return None
    try:
        return read_chosen(path, photo, stated)
    except MapError as error:
        if error.id == SURELY_A_MAP:
            raise
        return None


class OctAttacher(QObject):
    """Only the `read_` functions run on the worker's thread."""

    def __init__(self, session: Session, window: QWidget) -> None:
        super().__init__(window)
        self._session, self._window, self.worker = session, window, Worker(self)
        self._stated = AUTOMATIC
        """The colour scale that the user last gave, so that it is asked for once."""

    def ask(self, *, asks_for_form: bool = False) -> None:
        if target := self._session.examination:
            then = partial(self._ask_for_form if asks_for_form else self._read, target)
            ask_for_file(self._window, "Choose the OCT report, device file or map", then)

    def ask_to_mark(self) -> None:
        """Mark a device's page, even one that was marked before, and attach its map."""
        if target := self._session.examination:
            ask_for_file(self._window, "Choose the device's page", partial(self._mark, target))

    def attach_own(self) -> None:
        """Attach the scan that the photo's own file holds."""
        if target := self._session.examination:
            self._read(target, target.path)

    def attach_partner(self) -> None:
        def read(partner: tuple[OctMap, Corrections]) -> None:
            assert target
            self._attach(target, Attachment.from_map(partner[0]), partner[1])

        target = self._session.examination
        if target and (dataset := dataset_around(target.path)):
            self._run(partial(read_partner, dataset, target.path, target.photo), read, self._tell)

    def take_drop(self, path: Path, otherwise: Callable[[], object] | None) -> None:
        """Attach a dropped file. `otherwise` takes one that may be a photo and is no map."""
        target = self._session.examination
        if target is None:
            return
        if otherwise is None or path.suffix.lower() in NEVER_PHOTOS:
            self._read(target, path)
            return
        self._run(
            partial(read_dropped, path, target.details, self._stated),
            lambda scan: self._offer(target, scan) if scan else otherwise(),
            partial(self._refused, target, path),
        )

    def _read(self, target: Examination, path: Path) -> None:
        job = partial(read_chosen, path, target.details, self._stated)
        offer = partial(self._offer, target, is_own=path == target.path)
        self._run(job, offer, partial(self._refused, target, path))

    def _refused(self, target: Examination, path: Path, error: ReadError) -> None:
        if isinstance(error, UnknownPageError):
            confirm(self._window, str(error), "Mark the page…", partial(self._mark, target, path))
        elif isinstance(error, UnknownScaleError | UnknownUnitError):
            self._ask_for_form(target, path, error)
        else:
            self._tell(error)

    def _mark(self, target: Examination, path: Path) -> None:
        def marked(device: str) -> None:
            job = partial(read_attachment, path, target.details, MapForm(device=device))
            self._run(job, partial(self._offer, target), self._tell)

        ask_to_mark(self._window, path, marked)

    def _ask_for_form(self, target: Examination, path: Path, doubt: MapError | None = None) -> None:
        def stated(form: MapForm) -> None:
            job = partial(read_attachment, path, target.details, form)
            self._run(job, partial(read, form), refused)

        def read(form: MapForm, scan: Attachment) -> None:
            if isValid(dialog) and dialog.isVisible():
                dialog.close()
                self._stated = form if form.scale else self._stated
                self._offer(target, scan)

        def refused(error: ReadError) -> None:
            if isValid(dialog):
                dialog.refuse(describe(error))

        dialog = FormDialog(doubt, stated, self._window)

    def _offer(self, target: Examination, scan: Attachment, *, is_own: bool = False) -> None:
        """Attach a scan, but ask first if it may be another patient's."""
        if scan.patient and target.patient and scan.patient.differences(target.patient):
            question = (
                f"This scan may be another patient's.\n\nScan: {scan.patient.full_label}\n"
                f"Photo: {target.patient.full_label}"
            )
        elif HIDDEN_PATIENT in scan.description and not is_own:
            question = "This scan's patient is encrypted, so it may be another patient's."
        else:
            self._attach(target, scan)
            return
        confirm(self._window, question, "Attach it anyway", partial(self._attach, target, scan))

    def _run(
        self,
        job: Callable[[], Result],
        read: Callable[[Result], object],
        refused: Callable[[ReadError], object],
    ) -> None:
        def finished(future: Future[Result]) -> None:
            try:
                result = future.result()
            except (MaculaMapError, OSError) as error:
                refused(error)
            else:
                read(result)

        self.worker.run(job, finished)

    def _tell(self, error: ReadError) -> None:
        show_message(self._window, f"The OCT map was not attached. {describe(error)}")

    def _attach(
        self, target: Examination, scan: Attachment, suggested: Corrections | None = None
    ) -> None:
        session = self._session
        if session.examination is None or session.examination.key != target.key:
            self._tell(MapError("The photo that it was for is no longer open."))
            return
        session.leaving.emit()
        corrections = session.review.corrections
        if suggested and suggested.places_the_crop and not corrections.places_the_crop:
            corrections = replace(suggested, eye=corrections.eye, disc=corrections.disc)
        session.edit(replace(session.review, corrections=corrections, oct=scan))
        session.options.update(beside_oct=True)
