"""Read an OCT map in the background, and attach it to the photo that it was chosen for."""

from collections.abc import Callable
from concurrent.futures import Future
from contextlib import suppress
from dataclasses import replace
from functools import partial
from pathlib import Path

from PySide6.QtCore import QObject
from PySide6.QtWidgets import QWidget
from shiboken6 import isValid

from maculamap.clinic.attachment import Attachment
from maculamap.clinic.examination import Examination
from maculamap.datasets.layout import dataset_around
from maculamap.datasets.partners import read_partner
from maculamap.errors import (
    MaculaMapError,
    MapError,
    PhotoError,
    UnknownScaleError,
    UnknownUnitError,
    describe,
)
from maculamap.macula.locate import detect
from maculamap.macula.placement import Corrections
from maculamap.oct.form import AUTOMATIC, MapForm
from maculamap.oct.maps import OctMap
from maculamap.oct.pictures import SURELY_A_MAP
from maculamap.oct.reading import read_oct_map
from maculamap.photos.reading import load_photo
from maculamap_app.ui.dialogs import ask_for_file
from maculamap_app.ui.widgets import show_message
from maculamap_app.ui.worker import Result, Worker
from maculamap_app.viewer.oct.form_dialog import FormDialog
from maculamap_app.viewer.state.session import Session

NEVER_PHOTOS = (".npy", ".npz", ".csv", ".tsv", ".txt")

ReadError = MaculaMapError | OSError


class OctAttacher(QObject):
    def __init__(self, session: Session, window: QWidget) -> None:
        super().__init__(window)
        self.reads_in_progress = 0
        self._session, self._window, self._worker = session, window, Worker(self)
        self._stated = AUTOMATIC
        """The colour scale that the user last gave, so that it is asked for once."""

    def ask(self, *, asks_for_form: bool = False) -> None:
        if target := self._session.examination:
            then = partial(self._ask_for_form if asks_for_form else self._read, target)
            ask_for_file(self._window, "Choose the OCT map", then)

    def attach_partner(self) -> None:
        target = self._session.examination
        if target and (dataset := dataset_around(target.path)):
            job = partial(read_partner, dataset, target.path, target.photo)
            self._run(job, lambda partner: self._attach(target, *partner), self._tell)

    def take_drop(self, path: Path, otherwise: Callable[[], object] | None) -> None:
        """Attach a dropped file. `otherwise` takes one that may be a photo and is no map."""
        target = self._session.examination
        if target is None:
            return
        if otherwise is None or path.suffix.lower() in NEVER_PHOTOS:
            self._read(target, path)
            return

        def refused(error: ReadError) -> None:
            if isinstance(error, UnknownScaleError) and error.id == SURELY_A_MAP:
                self._ask_for_form(target, path, error)
            else:
                otherwise()

        job = partial(_read_unless_a_photo, path, self._stated)
        self._run(job, partial(self._attach, target), refused)

    def _read(self, target: Examination, path: Path) -> None:
        def refused(error: ReadError) -> None:
            if isinstance(error, UnknownScaleError | UnknownUnitError):
                self._ask_for_form(target, path, error)
            else:
                self._tell(error)

        self._run(partial(_read_map, path, self._stated), partial(self._attach, target), refused)

    def _ask_for_form(self, target: Examination, path: Path, doubt: MapError | None = None) -> None:
        def stated(form: MapForm) -> None:
            self._run(partial(read_oct_map, path, form), partial(read, form), refused)

        def read(form: MapForm, oct_map: OctMap) -> None:
            if isValid(dialog) and dialog.isVisible():
                dialog.close()
                self._stated = form if form.scale else self._stated
                self._attach(target, oct_map)

        def refused(error: ReadError) -> None:
            if isValid(dialog):
                dialog.refuse(describe(error))

        dialog = FormDialog(doubt, stated, self._window)

    def _run(
        self,
        job: Callable[[], Result],
        read: Callable[[Result], object],
        refused: Callable[[ReadError], object],
    ) -> None:
        def finished(future: Future[Result]) -> None:
            self.reads_in_progress -= 1
            try:
                result = future.result()
            except (MaculaMapError, OSError) as error:
                refused(error)
            else:
                read(result)

        self.reads_in_progress += 1
        self._worker.run(job, finished)

    def _tell(self, error: ReadError) -> None:
        show_message(self._window, f"The OCT map was not attached. {describe(error)}")

    def _attach(
        self, target: Examination, oct_map: OctMap, suggested: Corrections | None = None
    ) -> None:
        session = self._session
        if session.examination is None or session.examination.key != target.key:
            self._tell(MapError("The photo that it was for is no longer open."))
            return
        session.leaving.emit()
        corrections = session.review.corrections
        if suggested and suggested.places_the_crop and not corrections.places_the_crop:
            corrections = replace(suggested, eye=corrections.eye, disc=corrections.disc)
        session.edit(
            replace(session.review, corrections=corrections, oct=Attachment.from_map(oct_map))
        )
        session.options.update(beside_oct=True)


def _read_map(path: Path, stated: MapForm) -> OctMap:
    """Read a map by its content, or else in the scale that was stated, if its colours fit that."""
    try:
        return read_oct_map(path, AUTOMATIC)
    except UnknownScaleError:
        with suppress(MapError):
            return read_oct_map(path, stated)
        raise


def _read_unless_a_photo(path: Path, stated: MapForm) -> OctMap:
    with suppress(PhotoError):
        found = detect(load_photo(path))
        if found.landmarks and not found.fault:
            raise MapError("This is a photo of the fundus.")
    return _read_map(path, stated)
