"""Read an OCT map in the background, and attach it to the photo that it was chosen for."""

from collections.abc import Callable
from concurrent.futures import Future
from dataclasses import replace
from functools import partial
from pathlib import Path

from PySide6.QtCore import QObject
from PySide6.QtWidgets import QFileDialog, QWidget
from shiboken6 import isValid

from maculamap.errors import MaculaMapError, describe
from maculamap.oct.form import AUTOMATIC, MapForm
from maculamap.oct.reading import OctMap, read_oct_map
from maculamap.reviews.attachment import Attachment
from maculamap.reviews.examination import Examination
from maculamap.reviews.partners import read_partner
from maculamap_app.viewer.dialogs import ask_for_files
from maculamap_app.viewer.oct.form_dialog import FormDialog
from maculamap_app.viewer.state.session import Session
from maculamap_app.viewer.state.worker import Worker
from maculamap_app.viewer.widgets import tell

NEVER_PHOTOS = (".npy", ".npz", ".csv", ".tsv", ".txt")
MOVED_ON = "The OCT map was not attached, because the photo that it was for is no longer open."


class Attaching(QObject):
    def __init__(self, session: Session, window: QWidget) -> None:
        super().__init__(window)
        self.reads_in_progress = 0
        self._session, self._window, self._worker = session, window, Worker(self)

    def ask(self, *, asks_for_form: bool = False) -> None:
        if target := self._session.examination:
            then = partial(self._ask_for_form if asks_for_form else self._read, target)
            mode = QFileDialog.FileMode.ExistingFile
            ask_for_files(self._window, "Choose the OCT map", mode, lambda paths: then(paths[0]))

    def attach_partner(self) -> None:
        if target := self._session.examination:
            # A dataset's crop has no disc to be found, and would be left without an estimate.
            is_crop = bool(target.refusal) and not target.photo.has_aperture
            job, refused = partial(read_partner, target.path), partial(tell, self._window)
            self._run(job, partial(self._attach, target, whole=is_crop), refused)

    def take_drop(self, path: Path, otherwise: Callable[[], object] | None) -> None:
        """`otherwise` gets a file that may be a photo, unless it reads as a map."""
        if target := self._session.examination:
            if otherwise is None or path.suffix.lower() in NEVER_PHOTOS:
                self._read(target, path)
            else:
                job = partial(read_oct_map, path)
                self._run(job, partial(self._attach, target), lambda _problem: otherwise())

    def _read(self, target: Examination, path: Path) -> None:
        job = partial(read_oct_map, path, AUTOMATIC)
        self._run(job, partial(self._attach, target), partial(self._ask_for_form, target, path))

    def _ask_for_form(self, target: Examination, path: Path, problem: str = "") -> None:
        def stated(form: MapForm) -> None:
            self._run(partial(read_oct_map, path, form), read, refused)

        def read(oct_map: OctMap) -> None:
            if isValid(dialog) and dialog.isVisible():
                dialog.close()
                self._attach(target, oct_map)

        def refused(problem: str) -> None:
            if isValid(dialog):
                dialog.refuse(problem)

        dialog = FormDialog(problem, stated, self._window)

    def _run(
        self,
        job: Callable[[], OctMap],
        read: Callable[[OctMap], object],
        refused: Callable[[str], object],
    ) -> None:
        def finished(future: Future[OctMap]) -> None:
            self.reads_in_progress -= 1
            try:
                oct_map = future.result()
            except (MaculaMapError, OSError) as error:
                refused(describe(error))
            else:
                read(oct_map)

        self.reads_in_progress += 1
        self._worker.run(job, finished)

    def _attach(self, target: Examination, oct_map: OctMap, *, whole: bool = False) -> None:
        session = self._session
        if session.examination is None or session.examination.key != target.key:
            tell(self._window, MOVED_ON)
            return
        session.leaving.emit()
        review = session.review
        corrections = replace(review.corrections, whole=True) if whole else review.corrections
        attached = Attachment.of(oct_map.thickness_um, oct_map.description)
        session.edit(replace(review, corrections=corrections, oct=attached))
        session.options.update(beside_oct=True)
