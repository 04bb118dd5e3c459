"""Gather, preview, print and write the reports of visits, and edit their letterhead."""

from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path

from PySide6.QtCore import QMarginsF, Qt, QUrl, Signal
from PySide6.QtGui import QDesktopServices, QPageSize, QPixmap
from PySide6.QtPrintSupport import QPrintDialog, QPrinter, QPrinterInfo, QPrintPreviewWidget
from PySide6.QtWidgets import QDialogButtonBox, QLineEdit, QMessageBox, QWidget

from maculamap.clinic.examination import Examination
from maculamap.clinic.visits import Visit, examine_visit
from maculamap.errors import MaculaMapError
from maculamap.files import printable
from maculamap_app.drawing.palette import PAPER
from maculamap_app.exports.clinic_reports import ClinicReports, Written, report_stem
from maculamap_app.exports.export_data import eye_data_of
from maculamap_app.exports.formats import FORMATS, ExportFormat
from maculamap_app.exports.letterhead import Letterhead, read_logo, saved_letterhead
from maculamap_app.exports.report import TITLE, draw_report
from maculamap_app.exports.report_data import Report, report_of, visit_report
from maculamap_app.ui.dialogs import Buttons, Dialog, ask_for_file, ask_for_folder
from maculamap_app.ui.widgets import button, label, message_box, row, show_message
from maculamap_app.ui.worker import run_with_progress
from maculamap_app.viewer.exporter import ANONYMOUS_STEM
from maculamap_app.viewer.window import Window

NO_PRINTER = "No printer is set up on this computer. You can save the report as a PDF."
PREVIEW_SIZE, LOGO_SIZE = (860, 1100), (170, 52)
NOT_ONE_PATIENT = (
    "A report of two photos needs the right and the left eye of one identified patient. "
    "If these are one person, say so with Edit > Same patient."
)
NO_LIST = "Exports are anonymous, so the reports are numbered and there is no referral list."
CHANGED_SINCE = "Visits that arrived or changed while these were written, and need new reports: {}."

Examined = tuple[Visit | None, Report]
"""A report, with its visit as it was saved at that moment."""


class ReportPreview(Dialog):
    printed = Signal()
    saving = Signal()

    def __init__(self, report: Report, parent: QWidget) -> None:
        super().__init__("Report", parent)
        self._report, self._paper = report, _a4_paper()
        self.pages = QPrintPreviewWidget(self._paper)
        self.pages.paintRequested.connect(lambda device: draw_report(device, report))
        self.pages.fitToWidth()
        self.form.addRow(self.pages)
        self.print_button, self.save_button = (
            self.buttons.addButton(text, QDialogButtonBox.ButtonRole.ActionRole)
            for text in ("Print…", "Save as PDF…")
        )
        self.print_button.clicked.connect(self._ask_for_printer)
        self.save_button.clicked.connect(self._save)
        has_printer = bool(QPrinterInfo.availablePrinterNames())
        self.print_button.setEnabled(has_printer)
        if not has_printer:
            self.form.addRow(label(NO_PRINTER, wrap=True))
        (self.print_button if has_printer else self.save_button).setDefault(True)
        width, height = PREVIEW_SIZE
        self.resize(min(width, parent.width() - 40), min(height, parent.height() - 40))
        self.finish(Buttons.Close)

    def _save(self) -> None:
        self.accept()
        self.saving.emit()

    def _ask_for_printer(self) -> None:
        self._printer = QPrinter(QPrinter.PrinterMode.HighResolution)
        self._printer.setDocName(TITLE)
        dialog = QPrintDialog(self._printer, self)
        dialog.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        dialog.accepted.connect(self._print)
        dialog.setModal(True)
        dialog.show()

    def _print(self) -> None:
        draw_report(self._printer, self._report)
        if self._printer.printerState() is QPrinter.PrinterState.Error:
            show_message(self, "The printer did not take the report.")
            return
        self.printed.emit()
        self.accept()


class LetterheadDialog(Dialog):
    def __init__(self, folder: Path, parent: QWidget) -> None:
        super().__init__("Clinic and logo", parent)
        self._folder, saved = folder, saved_letterhead(folder)
        self.clinic = QLineEdit(saved.clinic, maxLength=80)
        self.clinic.setMinimumWidth(380)
        self.address = QLineEdit(saved.address, maxLength=160)
        self.picture = label()
        self.picture.setFixedSize(*LOGO_SIZE)
        self.picture.setAlignment(Qt.AlignmentFlag.AlignCenter)
        self.picture.setStyleSheet(f"color: {PAPER.quiet}; background: {PAPER.ground}")
        choose = button("Choose…", lambda: ask_for_file(self, "Logo", self._read), raised=True)
        remove = button("Remove", lambda: self._set_logo(b""), raised=True)
        self.form.addRow(label("These head every report and referral list.", wrap=True))
        self.form.addRow("Clinic", self.clinic)
        self.form.addRow("Address", self.address)
        self.form.addRow("Logo", row(self.picture, None, choose, remove))
        self._set_logo(saved.logo)
        self.finish()

    def submit(self) -> None:
        clinic, address = self.clinic.text().strip(), self.address.text().strip()
        Letterhead(clinic, address, self._logo).save(self._folder)

    def _read(self, path: Path) -> None:
        try:
            self._set_logo(read_logo(path))
        except MaculaMapError as error:
            show_message(self, str(error))

    def _set_logo(self, png: bytes) -> None:
        self._logo, picture = png, QPixmap()
        if picture.loadFromData(png):
            fitted = Qt.AspectRatioMode.KeepAspectRatio, Qt.TransformationMode.SmoothTransformation
            self.picture.setPixmap(picture.scaled(*LOGO_SIZE, *fitted))
        else:
            self.picture.setText("None")


def _a4_paper() -> QPrinter:
    """The page of the PDF, which is there with or without a printer."""
    paper = QPrinter(QPrinter.PrinterMode.HighResolution)
    paper.setOutputFormat(QPrinter.OutputFormat.PdfFormat)
    paper.setPageSize(QPageSize(QPageSize.PageSizeId.A4))
    paper.setPageMargins(QMarginsF())
    return paper


class Reporter:
    """It keeps the window's options as they were when it was asked.

    `examine` and the writing run on workers' threads, and the rest on the window's.
    """

    def __init__(self, window: Window) -> None:
        self._window, self._viewer, self._exporter = (
            window,
            (viewer := window.viewer),
            window.exporter,
        )
        viewer.screen.save_typing()
        self._scale, self._anonymous = viewer.options.value.scale, viewer.options.value.anonymous
        self._reader, self._asked_at = viewer.worklist.reader, viewer.active.path
        self._sources = viewer.store, viewer.pattern.value, viewer.model
        self._letterhead = saved_letterhead(viewer.store.path.parent)

    def save(self, export: ExportFormat) -> None:
        """This waits until the list is current, since until then the visit could lack a photo."""
        self._viewer.when_current(partial(self._gather, partial(self._save, export)))

    def preview(self) -> None:
        def show(examined: Examined) -> None:
            preview = ReportPreview(examined[1], self._window)
            preview.printed.connect(lambda: self._mark(examined[0]))
            preview.saving.connect(lambda: self._save(FORMATS["pdf"], examined))

        self._viewer.when_current(partial(self._gather, show))

    def write_all(self) -> None:
        """The visits are taken once the folder is chosen, since photos may arrive until then."""

        def chosen(parent: Path) -> None:
            self._window.footer.show_progress("Looking for new photos…")
            self._viewer.when_current(partial(self._write_all, parent))

        title = (
            f"Where to put the reports ({len(self._viewer.visits.chosen_visits)}) and their list"
        )
        if self._exporter.can_name_patients():
            ask_for_folder(self._window, title, chosen)

    def examine(
        self, visit: Visit, shown: Sequence[Examination] = (), *, anonymous: bool
    ) -> tuple[Visit, Report]:
        """A visit with all its photos estimated, and its report."""
        visit, examinations = examine_visit(visit, *self._sources)
        preferred = {one.path: one for one in shown}
        examinations |= preferred
        report = visit_report(
            visit, examinations, self._scale, anonymous=anonymous, preferred=preferred
        )
        return visit, report.issued_by(self._letterhead, self._reader)

    def _gather(self, then: Callable[[Examined], None]) -> None:
        """The report of the visit on screen, or else of the photos on screen alone."""
        viewer, shown = self._viewer, self._viewer.examinations()
        if not (
            shown and self._asked_at in viewer.screen.paths and self._exporter.can_name_patients()
        ):
            return
        if visit := viewer.worklist.visit_with([one.path for one in shown]):
            job = partial(self.examine, visit, shown, anonymous=self._anonymous)
            self._exporter.run(job, "Preparing the report…", then)
        elif viewer.pairing and not viewer.pairing.can_share_a_report:
            viewer.failed.emit(NOT_ONE_PATIENT)
        else:
            eyes = [eye_data_of(one, self._scale, anonymous=self._anonymous) for one in shown]
            then((None, report_of(eyes).issued_by(self._letterhead, self._reader)))

    def _save(self, export: ExportFormat, examined: Examined) -> None:
        (visit, report), photo = examined, self._asked_at or Path()
        stem = report_stem(visit) if visit and visit.patient else f"{photo.stem} estimate"
        self._exporter.save(
            export.label,
            ANONYMOUS_STEM if self._anonymous else stem,
            export.suffixes[0],
            partial(export.write, report),
            lambda: self._mark(visit),
        )

    def _mark(self, *visits: Visit | None) -> None:
        if not self._anonymous:
            self._viewer.worklist.mark_reported(filter(None, visits))

    def _write_all(self, parent: Path) -> None:
        worklist, visits = self._viewer.worklist, self._viewer.visits.chosen_visits
        self._window.footer.show_briefly("")
        if not self._exporter.can_name_patients():
            return
        left_out = list(set(worklist.visits) - set(visits))
        examine = partial(self.examine, anonymous=self._anonymous)
        job = ClinicReports(visits, left_out, examine, self._letterhead, self._anonymous)
        known = set(map(_state_of, worklist.visits))
        write, tell = partial(job.write, parent), partial(self._tell, known)
        run_with_progress(self._window, "Writing reports", write, tell)

    def _tell(self, known: set[object], written: Written) -> None:
        self._mark(*(visit for visit, _ in written.referrals.reports))
        count = sum(bool(name) for _, name in written.referrals.reports)
        folder = printable(written.folder)
        outcome = NO_LIST if self._anonymous else f"Referral list: {written.referrals.counts}"
        if changed := len(set(map(_state_of, self._viewer.worklist.visits)) - known):
            outcome += f" {CHANGED_SINCE.format(changed)}"
        box = message_box(self._window, f"Reports written: {count}. {outcome}\n\n{folder}")
        box.setDefaultButton(box.addButton(QMessageBox.StandardButton.Close))
        opener = box.addButton("Open the folder", QMessageBox.ButtonRole.ActionRole)
        opener.clicked.connect(lambda: QDesktopServices.openUrl(QUrl.fromLocalFile(written.folder)))
        box.open()


def _state_of(visit: Visit) -> object:
    return tuple((one.path, one.stamp) for one in visit.photos), tuple(visit.standing)
