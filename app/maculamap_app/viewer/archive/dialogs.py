"""The dialogs that set the archive up, choose what to fetch, and confirm patients."""

import threading
from collections.abc import Callable, Sequence
from datetime import date
from functools import partial
from itertools import compress

from PySide6.QtCore import QDate, QObject, Qt
from PySide6.QtWidgets import (
    QBoxLayout,
    QCheckBox,
    QDateEdit,
    QDialogButtonBox,
    QLineEdit,
    QListWidget,
    QListWidgetItem,
    QSizePolicy,
    QSpinBox,
    QWidget,
)

from maculamap.archive.checking import echo
from maculamap.archive.queries import Query
from maculamap.archive.settings import MAX_PORT, Archive, save_archive, saved_archive
from maculamap.clinic.visit_text import day_text
from maculamap.clinic.visits import Visit
from maculamap.errors import ArchiveError
from maculamap.photos.details import isolated
from maculamap_app.ui.dialogs import (
    Dialog,
    ask_for_file,
    ask_for_folder,
    resize_within_screen,
    typed_path,
)
from maculamap_app.ui.theme import ALARM
from maculamap_app.ui.widgets import button, label, row
from maculamap_app.ui.worker import Worker

DICOM_PORT = 104
Role = QDialogButtonBox.ButtonRole
CONFIRM = (
    "These visits have photos that are not DICOM, or whose patient was retyped. The archive will "
    "file each report under the patient as written here. Tick those that you have checked."
)


class NetworkWorker(Worker):
    """A worker that cuts its jobs' connections as it closes, and does not wait for them.

    A host's name that is being looked up, or a connection that is being made, cannot be cut.
    """

    waits_to_close = False

    def __init__(self, parent: QObject) -> None:
        super().__init__(parent)
        self.stop = threading.Event()

    def close(self, *, finish: bool = False) -> None:
        self.stop.set()
        super().close(finish=finish)


class SetUpDialog(Dialog):
    def __init__(self, parent: QWidget) -> None:
        super().__init__("Set up the archive", parent)
        self.outcome = label("Your archive's administrator has these details.", wrap=True)
        self.test = self.buttons.addButton("Test", Role.ActionRole)
        self.test.clicked.connect(self._test)
        self._worker, saved = NetworkWorker(self), None
        self.finished.connect(lambda: self._worker.close())
        try:
            saved = saved_archive()
        except ArchiveError as error:
            self._tell(str(error))
        shown = saved or Archive("PACS", "pacs", DICOM_PORT)
        self.title, self.host = (QLineEdit(x if saved else "") for x in (shown.title, shown.host))
        self.own_title, self.folder = QLineEdit(shown.own_title), QLineEdit(shown.folder)
        self.port, self.own_port = (
            QSpinBox(minimum=1, maximum=MAX_PORT, value=port)
            for port in (shown.port, shown.own_port)
        )
        self.tls = QCheckBox("Encrypt with TLS, and verify the archive's certificate")
        self.authority = QLineEdit(shown.authority, placeholderText="The system's own")
        self.certificate = QLineEdit(shown.certificate, placeholderText="None")
        self.folder.setPlaceholderText("A private folder beside your reviews")
        self.keeps_up = QCheckBox("Keep today's list up to date, each minute")
        self.keeps_up.setChecked(shown.keeps_up_to_date)
        self.form.addRow("Archive's AE title", self.title)
        self.form.addRow("Host", row(self.host, label("Port"), self.port, grow=self.host))
        own = row(self.own_title, label("Port for C-MOVE"), self.own_port, grow=self.own_title)
        self.form.addRow("Our AE title", own)
        self.form.addRow("", self.tls)
        pem_files = {
            "Trusted certificate": self.authority,
            "Our certificate and key": self.certificate,
        }
        for name, field in pem_files.items():
            self.form.addRow(name, line := self._with_chooser(field, f"{name} (PEM)", ask_for_file))
            self.tls.toggled.connect(partial(self.form.setRowVisible, line))
            self.form.setRowVisible(line, False)
        self.tls.setChecked(shown.tls)
        self.form.addRow(
            "Fetch into", self._with_chooser(self.folder, "Fetch into", ask_for_folder)
        )
        self.form.addRow("", self.keeps_up)
        self.outcome.setSizePolicy(QSizePolicy.Policy.Preferred, QSizePolicy.Policy.Expanding)
        self.form.addRow(self.outcome)
        self.finish()
        if saved:
            self.buttons.addButton("Use no archive", Role.ResetRole).clicked.connect(self._forget)
        resize_within_screen(self, 620, 360)

    def submit(self) -> None:
        save_archive(self._typed())

    def _with_chooser(self, field: QLineEdit, title: str, ask: Callable[..., None]) -> QBoxLayout:
        choose = partial(ask, self, title, lambda path: field.setText(str(path)))
        return row(field, button("Choose…", choose, raised=True), grow=field)

    def _typed(self) -> Archive:
        authority, certificate, folder = (
            str(path.absolute()) if (path := typed_path(field)) else ""
            for field in (self.authority, self.certificate, self.folder)
        )
        return Archive(
            self.title.text().strip(),
            self.host.text().strip(),
            self.port.value(),
            self.own_title.text().strip(),
            self.own_port.value(),
            self.tls.isChecked(),
            authority,
            certificate,
            folder,
            self.keeps_up.isChecked(),
        )

    def _test(self) -> None:
        try:
            job = partial(echo, self._typed(), self._worker.stop)
        except ArchiveError as error:
            self._tell(str(error))
            return
        self._tell("Asking the archive…", True)
        self.test.setEnabled(False)
        self._worker.attempt(job, lambda answer: self._tell(*answer), self._tell)

    def _tell(self, sentence: str, is_well: bool = False) -> None:
        self.refuse("")
        self.outcome.setText(sentence)
        self.outcome.setStyleSheet("" if is_well else ALARM)
        self.test.setEnabled(True)

    def _forget(self) -> None:
        save_archive(None)
        self.reject()


class FetchDialog(Dialog):
    def __init__(self, then: Callable[[Query], object], parent: QWidget) -> None:
        super().__init__("Fetch from the archive", parent)
        self._then = then
        self.day = QDateEdit(QDate.currentDate())
        self.day.setCalendarPopup(True)
        self.day.setDisplayFormat("yyyy-MM-dd")
        self.patient = QLineEdit(placeholderText="The whole ID")
        self.patient.textChanged.connect(lambda text: self.day.setEnabled(not text.strip()))
        self.form.addRow("The photos of a day", self.day)
        self.form.addRow("or all of one patient's", self.patient)
        self.finish()
        self.ok.setText("Fetch")

    def submit(self) -> None:
        day, typed = date(*self.day.date().getDate()), self.patient.text().strip()
        self._then(Query(patient_id=typed) if typed else Query(day))


class ConfirmDialog(Dialog):
    """Gives `then` the visits whose patient the reader has ticked. None is ticked at first."""

    def __init__(
        self, visits: Sequence[Visit], then: Callable[[list[Visit]], object], parent: QWidget
    ) -> None:
        super().__init__("Confirm the patients", parent)
        self.list = QListWidget()
        self.list.setWordWrap(True)
        items = [QListWidgetItem(_whose(visit), self.list) for visit in visits]
        for item in items:
            item.setCheckState(Qt.CheckState.Unchecked)

        def confirm() -> None:
            is_ticked = (item.checkState() is Qt.CheckState.Checked for item in items)
            then(list(compress(visits, is_ticked)))

        self.accepted.connect(confirm)
        self.form.addRow(label(CONFIRM, wrap=True))
        self.form.addRow(self.list)
        resize_within_screen(self, 640, 400)
        self.finish()
        self.ok.setText("Send")


def _whose(visit: Visit) -> str:
    who = visit.patient.full_label if visit.patient else visit.label
    return f"{who}\n{day_text(visit)} · {', '.join(map(isolated, visit.file_names))}"
