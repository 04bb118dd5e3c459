"""Gather, preview and write the reports of visits, in the background."""

from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path

from PySide6.QtCore import QUrl
from PySide6.QtGui import QDesktopServices
from PySide6.QtWidgets import QMessageBox, QWidget

from maculamap.clinic.examination import Examination
from maculamap.clinic.visits import Visit, examine_visit
from maculamap.files import printable
from maculamap_app.exports.clinic_reports import ClinicReports, Written, report_stem
from maculamap_app.exports.export_data import eye_data_of
from maculamap_app.exports.formats import FORMATS, ExportFormat
from maculamap_app.exports.letterhead import saved_letterhead
from maculamap_app.exports.report_data import Report, report_of, visit_report
from maculamap_app.ui.dialogs import ask_for_folder
from maculamap_app.ui.widgets import message_box
from maculamap_app.ui.worker import run_with_progress
from maculamap_app.viewer.exporter import ANONYMOUS_STEM, Exporter
from maculamap_app.viewer.report_preview import ReportPreview
from maculamap_app.viewer.state.viewer_model import ViewerModel

NO_LIST = "Exports are anonymous, so the reports are numbered and there is no referral list."
CHANGED_SINCE = "Visits that arrived or changed while these were written, and need new reports: {}."

Examined = tuple[Visit | None, Report]
"""A report, with its visit as it was saved at that moment."""


class Reporter:
    """It keeps the window's options as they were when it was asked."""

    def __init__(self, viewer: ViewerModel, exporter: Exporter, window: QWidget) -> None:
        viewer.screen.save_typing()
        self._viewer, self._exporter, self._window = viewer, exporter, window
        self._options, self._reader = viewer.options.value, viewer.worklist.reader
        self._sources = viewer.store, viewer.pattern.value, viewer.model
        self._letterhead = saved_letterhead(viewer.store.path.parent)

    def save(self, export: ExportFormat, shown: Sequence[Examination]) -> None:
        self._gather(shown, partial(self._save, export, shown[0].path))

    def preview(self, shown: Sequence[Examination]) -> None:
        def show(examined: Examined) -> None:
            preview = ReportPreview(examined[1], self._window)
            preview.printed.connect(lambda: self._mark(examined[0]))
            preview.saving.connect(lambda: self._save(FORMATS["pdf"], shown[0].path, examined))

        self._gather(shown, show)

    def write_all(self) -> None:
        """The visits are taken once the folder is chosen, since photos may arrive until then."""

        def chosen(parent: Path) -> None:
            self._exporter.started.emit("Looking for new photos…")
            self._viewer.when_current(partial(self._write_all, parent))

        count = len(self._viewer.visits.chosen_visits)
        ask_for_folder(self._window, f"Where to put the reports ({count}) and their list", chosen)

    @property
    def _anonymous(self) -> bool:
        return self._options.anonymous

    def examine(
        self, visit: Visit, shown: Sequence[Examination] = (), *, anonymous: bool
    ) -> tuple[Visit, Report]:
        """A visit with all its photos estimated, and its report. Any thread may call this."""
        visit, examinations = examine_visit(visit, *self._sources)
        preferred = {one.path: one for one in shown}
        report = visit_report(
            visit,
            examinations | preferred,
            self._options.scale,
            anonymous=anonymous,
            preferred=preferred,
        )
        return visit, report.issued_by(self._letterhead, self._reader)

    def _gather(self, shown: Sequence[Examination], then: Callable[[Examined], None]) -> None:
        """The report of the visit on screen, or else of the photos on screen alone."""
        if visit := self._viewer.worklist.visit_with([one.path for one in shown]):
            job = partial(self.examine, visit, shown, anonymous=self._anonymous)
            self._exporter.run(job, "Preparing the report…", then)
            return
        eyes = [eye_data_of(one, self._options.scale, anonymous=self._anonymous) for one in shown]
        then((None, report_of(eyes).issued_by(self._letterhead, self._reader)))

    def _save(self, export: ExportFormat, photo: Path, examined: Examined) -> None:
        visit, report = examined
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
        self._exporter.ended.emit("")
        if worklist.read_error:
            self._viewer.failed.emit(str(worklist.read_error))
            return
        left_out = list(set(worklist.visits) - set(visits))
        examine = partial(self.examine, anonymous=self._anonymous)
        job = ClinicReports(visits, left_out, examine, self._letterhead, self._anonymous)
        known = set(map(_state_of, worklist.visits))
        write, tell = partial(job.write, parent), partial(self._tell, known)
        run_with_progress(self._window, "Writing reports", write, tell)

    def _tell(self, known: set[object], written: Written) -> None:
        self._mark(*(visit for visit, _ in written.referrals.reports))
        count, folder = (
            sum(bool(name) for _, name in written.referrals.reports),
            printable(written.folder),
        )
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
