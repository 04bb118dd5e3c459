"""The coordinator's window: progress, amendments, adjudication, the lock and the results."""

from collections.abc import Callable, Mapping
from functools import partial
from pathlib import Path

from PySide6.QtCore import Qt
from PySide6.QtGui import QCloseEvent
from PySide6.QtWidgets import QLineEdit, QMainWindow, QToolButton, QWidget

from maculamap.errors import MaculaMapError, describe
from maculamap.files import write_atomically
from maculamap.studies import amendments
from maculamap.studies.adjudication import adjudication_of, copy_for_adjudicator
from maculamap.studies.design import counted
from maculamap.studies.pack import PACK_FOLDER, open_pack
from maculamap.studies.questions import MAX_TEXT
from maculamap.studies.ratings import Ratings, ratings_of
from maculamap.studies.results import Results
from maculamap.studies.sitting import Sitting, reference_sitting
from maculamap.studies.statistics import analyse
from maculamap.studies.study import Study, open_study
from maculamap_app.drawing.palette import SCREEN
from maculamap_app.exports.documents import Part
from maculamap_app.exports.report_view import ReportView
from maculamap_app.exports.studies.pdf import report_parts, study_pdf
from maculamap_app.exports.studies.report import report_of
from maculamap_app.exports.studies.scores_csv import scores_csv
from maculamap_app.grading.grading_window import GradingWindow
from maculamap_app.grading.wording_editor import WordingEditor
from maculamap_app.ui.dialogs import Dialog, ask_for_folder, ask_where_to_save, resize_within_screen
from maculamap_app.ui.opengl import OpenGLSupport
from maculamap_app.ui.widgets import (
    button,
    column,
    drop_down,
    label,
    menu_of,
    page_of,
    row,
    show_message,
)
from maculamap_app.ui.worker import Worker, stop_background_work

NAME, REASON = "Your name", "Reason"
FROZEN = (
    "Grading has begun, so this is an amendment, which the report will list. "
    "Only words can change, and copies that were made earlier keep the old ones."
)
NOT_FROZEN = "Everything here can change until the first answer, or the first grader's copy."
UNMASKING = (
    "Results by arm can sway what happens next, so the report will say who saw them before the "
    "lock. The adjudicator may not see them."
)
LOCKING = (
    "A locked study takes no more answers, verdicts or changes, and shows its results by arm. "
    "Merge every copy first."
)
MAX_ROWS = 300
"""The most rows of a table on screen. Qt lays long ones out slowly, and the PDF has them all."""


class ChangeDialog(Dialog):
    """Asks for what a change to a study needs, and stays open if the study refuses it."""

    def __init__(
        self,
        title: str,
        explanation: str,
        fields: Mapping[str, str],
        change: Callable[..., object],
        parent: QWidget,
        editor: QWidget | None = None,
    ) -> None:
        """`fields` has each line's name and first text. `change` is given their texts, in order."""
        super().__init__(title, parent)
        self._change = change
        self.fields = {name: QLineEdit(text, maxLength=MAX_TEXT) for name, text in fields.items()}
        self.message = label("", "caution", wrap=True)
        self.form.addRow(label(explanation, wrap=True))
        if editor:
            self.form.addRow(editor)
        for name, field in self.fields.items():
            self.form.addRow(name, field)
        self.form.addRow(self.message)
        self.message.hide()
        self.setMinimumWidth(480)
        if editor:
            resize_within_screen(self, 720, 640)
        self.finish()
        self.ok.setText(title)

    def accept(self) -> None:
        try:
            self._change(*(field.text().strip() for field in self.fields.values()))
        except (MaculaMapError, OSError) as error:
            self.message.setText(describe(error))
            self.message.show()
        else:
            super().accept()


class CoordinatorWindow(QMainWindow):
    def __init__(self, study: Study, opengl: OpenGLSupport, parent: QWidget | None = None) -> None:
        super().__init__(parent)
        self.setWindowTitle("MaculaMap study")
        self.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        self.study, self._folder = study, study.folder
        self._opengl, self._worker = opengl, Worker(self)
        self._user, self._is_unmasked, self._open_disputes = "", False, 0
        self.report = ReportView()
        sharing = f"Share only the folder {PACK_FOLDER} with graders, or make each a copy."
        self.status = label(sharing, "quiet", wrap=True)
        changes: dict[str, Callable[[], object]] = {
            "Instructions and questions…": self._reword,
            "Answers to the practice cases…": partial(
                self._sit, lambda s: reference_sitting(s.pack)
            ),
            "Add a grader…": self._add_grader,
            "Name the adjudicator…": self._appoint,
        }
        self.design = drop_down("Design", changes, raised=True)
        self.copies = drop_down("Copy for", {}, raised=True)
        self.merge = button("Merge a copy…", self._ask_for_copy, raised=True)
        self.adjudicate = button("Adjudicate…", self._adjudicate, raised=True)
        self.lock = button("Lock…", self._lock_or_unlock, raised=True)
        self.unmask = button("Results by arm…", partial(self._unmasked, lambda: None), raised=True)
        self.save_pdf = self._saver("Save PDF…", "report.pdf", _pdf)
        self.save_csv = self._saver("Save CSV…", "scores.csv", scores_csv)
        top_bar = row(
            button("Refresh", self.refresh, raised=True),
            *(self.design, self.copies, self.merge, self.adjudicate, self.lock, None),
            *(self.unmask, self.save_pdf, self.save_csv),
        )
        body = column(top_bar, self.report, self.status, grow=self.report)
        self.setCentralWidget(page_of(body, margin=10))
        resize_within_screen(self, 1040, 900)
        self.refresh()

    def refresh(self) -> None:
        def standing() -> tuple[Study, Results, list[Part], bool]:
            study, was_unmasked = open_study(self._folder), self._is_unmasked
            results = analyse(ratings_of(study))
            report = report_of(results, by_arm=was_unmasked or bool(study.pack.brief.locked))
            return study, results, list(report_parts(report, SCREEN, MAX_ROWS)), was_unmasked

        self._worker.attempt(standing, lambda found: self._show(*found), self._refused)

    def closeEvent(self, event: QCloseEvent) -> None:
        for child in self.findChildren(GradingWindow):
            child.close()
        stop_background_work(self, finishing=self._worker)
        super().closeEvent(event)

    @property
    def _shows_arms(self) -> bool:
        return self._is_unmasked or bool(self.study.pack.brief.locked)

    def _show(self, study: Study, results: Results, parts: list[Part], was_unmasked: bool) -> None:
        if was_unmasked and not self._is_unmasked:
            return  # The adjudicator has sat down since, and a masked report is on its way.
        self.study, brief, consensus = study, study.pack.brief, results.consensus
        self.report.show_parts(parts)
        disputes, settled = (
            (consensus.disagreements, consensus.adjudicated) if consensus else (0, 0)
        )
        self._open_disputes = disputes - settled
        self.adjudicate.setText(f"Adjudicate ({self._open_disputes} open)…")
        self.adjudicate.setEnabled(bool(disputes) and not brief.locked)
        self.lock.setText("Unlock…" if brief.locked else "Lock…")
        self.unmask.setEnabled(not self._shows_arms)
        for widget in (self.design, self.copies, self.merge):
            widget.setEnabled(not brief.locked)
        copies = {name: partial(self._copy, name) for name in brief.graders}
        if (name := brief.adjudicator) and disputes:
            copies[f"{name}, the adjudicator"] = partial(self._copy, name)
        self.copies.menu().deleteLater()
        self.copies.setMenu(menu_of(copies, self.copies))

    def _do(self, job: Callable[[Study], str]) -> None:
        self.status.setText("Working…")
        self._worker.attempt(
            lambda: job(open_study(self._folder)), self.status.setText, self._refused
        )
        self.refresh()

    def _refused(self, sentence: str) -> None:
        self.status.clear()
        show_message(self, sentence)

    def _ask(
        self,
        title: str,
        explanation: str,
        fields: Mapping[str, str],
        change: Callable[..., Study],
        editor: QWidget | None = None,
    ) -> ChangeDialog:
        """Ask for these fields and the user's name, and give them to `change`, after the folder."""

        def changed(*texts: str) -> None:
            self.study, self._user = change(self._folder, *texts), texts[-1]
            self.refresh()

        return ChangeDialog(title, explanation, {**fields, NAME: self._user}, changed, self, editor)

    def _reword(self) -> None:
        is_frozen = self.study.pack.is_frozen
        editor = WordingEditor(self.study.pack.brief.wording, only_words=is_frozen)

        def change(folder: Path, reason: str = "", by: str = "") -> Study:
            return amendments.reword(folder, editor.wording, reason, by)

        if is_frozen:
            self._ask("Amend the wording", FROZEN, {REASON: ""}, change, editor)
        else:
            save = partial(change, self._folder)
            dialog = ChangeDialog("Save the wording", NOT_FROZEN, {}, save, self, editor)
            dialog.accepted.connect(self.refresh)

    def _add_grader(self) -> None:
        explanation = "They get the same cases, in an order of their own."
        self._ask("Add a grader", explanation, {"Grader": "", REASON: ""}, amendments.add_grader)

    def _appoint(self) -> ChangeDialog:
        explanation = "The adjudicator settles disagreements, and never sees results by arm."
        fields = {"Adjudicator": self.study.pack.brief.adjudicator}
        return self._ask(
            "Name the adjudicator", explanation, fields, amendments.appoint_adjudicator
        )

    def _lock_or_unlock(self) -> None:
        if self.study.pack.brief.locked:
            explanation = "The report will say that the study was unlocked, and why."
            self._ask("Unlock the study", explanation, {REASON: ""}, amendments.unlock)
        else:
            explanation = LOCKING
            if count := self._open_disputes:
                explanation += f"\n\nNo verdict has been given on {counted(count, 'disagreement')}."
            self._ask("Lock the study", explanation, {REASON: ""}, amendments.lock)

    def _unmasked(self, then: Callable[[], object]) -> None:
        def unmask(folder: Path, name: str) -> Study:
            study = amendments.unmask(folder, name)
            self._is_unmasked = True
            return study

        if self._shows_arms:
            then()
        else:
            self._ask("Show results by arm", UNMASKING, {}, unmask).accepted.connect(then)

    def _adjudicate(self) -> None:
        """The results leave this window first, since the adjudicator now sits in front of it."""
        self._is_unmasked = False
        self.report.clear()
        self.refresh()
        if self.study.pack.brief.adjudicator:
            self._sit(adjudication_of)
        else:
            self._appoint().accepted.connect(partial(self._sit, adjudication_of))

    def _sit(self, prepare: Callable[[Study], Sitting]) -> None:
        def show(sitting: Sitting) -> None:
            window = GradingWindow(sitting, self._opengl, self)
            window.setWindowModality(Qt.WindowModality.WindowModal)
            window.closed.connect(self.refresh)
            window.show()

        self._worker.attempt(lambda: prepare(open_study(self._folder)), show, self._refused)

    def _copy(self, name: str) -> None:
        def copy(out: Path, study: Study) -> str:
            if name in study.pack.brief.graders:
                study.pack.copy_for(name, out)
            else:
                copy_for_adjudicator(study, out)
            return f"The copy for {name} is in {out}."

        title = "Choose a new or empty folder"
        ask_for_folder(self, title, lambda out: self._do(partial(copy, out)))

    def _ask_for_copy(self) -> None:
        def merge(folder: Path, study: Study) -> str:
            count = amendments.merge_copy(study.folder, open_pack(folder), self._user)
            return f"New answers taken in: {count}."

        ask_for_folder(self, "Choose a copy", lambda folder: self._do(partial(merge, folder)))

    def _saver(self, caption: str, name: str, render: Callable[[Ratings], bytes]) -> QToolButton:
        def write(path: Path, study: Study) -> str:
            write_atomically(path, render(ratings_of(study)))
            return f"Saved {path}."

        ask = partial(ask_where_to_save, self, "Save", name, lambda p: self._do(partial(write, p)))
        return button(caption, partial(self._unmasked, ask), raised=True)


def _pdf(ratings: Ratings) -> bytes:
    return study_pdf(report_of(analyse(ratings)))
