"""The coordinator's window: progress and results as they stand, and what can be done about them."""

from collections.abc import Callable
from functools import partial
from pathlib import Path

from PySide6.QtCore import Qt
from PySide6.QtGui import QCloseEvent
from PySide6.QtWidgets import QMainWindow, QTextBrowser, QWidget

from maculamap.files import write_atomically
from maculamap.studies.pack import PACK_FOLDER, open_pack
from maculamap.studies.ratings import Rating
from maculamap.studies.results import Results
from maculamap.studies.sitting import Sitting
from maculamap.studies.statistics import analyse
from maculamap.studies.study import Study
from maculamap_app.drawing.palette import SCREEN
from maculamap_app.exports.study_report import fill_document, study_pdf
from maculamap_app.exports.study_tables import tidy_csv
from maculamap_app.grading.grading_window import GradingWindow
from maculamap_app.grading.wording_editor import WordingEditor
from maculamap_app.ui.dialogs import Dialog, ask_for_folder, ask_where_to_save
from maculamap_app.ui.opengl import OpenGLSupport
from maculamap_app.ui.widgets import button, column, drop_down, label, page_of, row, show_message
from maculamap_app.ui.worker import Worker, stop_background_work

ResultsSoFar = tuple[Results, dict[str, list[Rating]]]


class CoordinatorWindow(QMainWindow):
    def __init__(self, study: Study, opengl: OpenGLSupport, parent: QWidget | None = None) -> None:
        super().__init__(parent)
        self.setWindowTitle("MaculaMap study")
        self.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        self.study, self._opengl, self._worker = study, opengl, Worker(self)
        self._disagreements: dict[str, list[Rating]] = {}
        self.report = QTextBrowser(openLinks=False)
        self.report.setStyleSheet(f"background: {SCREEN.ground}; padding: 12px")
        self.status = label(
            f"Share only the folder {PACK_FOLDER} with graders, or make each a copy.",
            "quiet",
            wrap=True,
        )
        self.reword = button("Instructions…", self._edit_wording, raised=True)
        self.adjudicate = button("Adjudicate", self._adjudicate, raised=True)
        copies = {name: partial(self._ask_where_to_copy, name) for name in study.pack.brief.graders}
        self.copies = drop_down("Copy for a grader", copies, raised=True)
        save_pdf = partial(
            self._save, "report.pdf", lambda: study_pdf(analyse(self.study.ratings()))
        )
        save_csv = partial(self._save, "scores.csv", lambda: tidy_csv(self.study.ratings()))
        top_bar = row(
            button("Refresh", self.refresh, raised=True),
            self.reword,
            self.copies,
            button("Merge a copy…", self._ask_for_copy, raised=True),
            self.adjudicate,
            button("Save PDF…", save_pdf, raised=True),
            button("Save CSV…", save_csv, raised=True),
            None,
        )
        body = column(top_bar, self.report, self.status, grow=self.report)
        self.setCentralWidget(page_of(body, margin=10))
        self.resize(960, 740)
        self.refresh()

    def refresh(self) -> None:
        def standing() -> ResultsSoFar:
            ratings = self.study.ratings()
            return analyse(ratings), self.study.disagreements(ratings)

        self._worker.attempt(standing, self._show, self._refused)

    def closeEvent(self, event: QCloseEvent) -> None:
        for child in self.findChildren(GradingWindow):
            child.close()
        stop_background_work(self, finishing=self._worker)
        super().closeEvent(event)

    def _show(self, found: ResultsSoFar) -> None:
        results, self._disagreements = found
        fill_document(self.report.document(), results, SCREEN)
        self.report.verticalScrollBar().setValue(0)
        settled = results.consensus.adjudicated if results.consensus else 0
        self.adjudicate.setText(f"Adjudicate ({len(self._disagreements) - settled} open)")
        self.adjudicate.setEnabled(bool(self._disagreements))

    def _do(self, job: Callable[[], str]) -> None:
        self.status.setText("Working…")
        self._worker.attempt(job, self.status.setText, self._refused)
        self.refresh()

    def _refused(self, sentence: str) -> None:
        self.status.clear()
        show_message(self, sentence)

    def _edit_wording(self) -> None:
        dialog = Dialog("Instructions and scores", self)
        editor = WordingEditor(dialog.form, self.study.pack.brief.wording)

        def save() -> None:
            self.study = self.study.reworded(editor.wording)
            self.status.setText("Saved. Copies that were made earlier keep the old wording.")
            self.refresh()

        dialog.accepted.connect(save)
        dialog.resize(640, 440)
        dialog.finish()

    def _ask_where_to_copy(self, grader: str) -> None:
        def copy(out: Path) -> str:
            self.study.pack.copy_for(grader, out)
            return f"The copy for {grader} is in {out}."

        title = "Choose a new or empty folder"
        ask_for_folder(self, title, lambda out: self._do(partial(copy, out)))

    def _ask_for_copy(self) -> None:
        def merge(folder: Path) -> str:
            return f"New answers taken in: {self.study.pack.merge(open_pack(folder))}."

        title = "Choose a grader's copy"
        ask_for_folder(self, title, lambda folder: self._do(partial(merge, folder)))

    def _save(self, name: str, render: Callable[[], bytes]) -> None:
        def write(path: Path) -> str:
            write_atomically(path, render())
            return f"Saved {path}."

        ask_where_to_save(self, "Save", name, lambda path: self._do(partial(write, path)))

    def _adjudicate(self) -> None:
        pack = self.study.pack
        remarks = {
            item: "\n".join(map(_remark, found)) for item, found in self._disagreements.items()
        }
        sitting = Sitting([pack.items[item] for item in remarks], self.study.adjudications())
        window = GradingWindow(pack, "adjudication", sitting, self._opengl, self, remarks)
        window.closed.connect(self.refresh)
        window.move_by(1)
        window.show()


def _remark(rating: Rating) -> str:
    score = "ungradable" if rating.score is None else rating.score
    return f"{rating.grader}: {score}. {rating.comment}"
