"""Set up a study."""

from collections.abc import Callable
from functools import partial
from pathlib import Path

from PySide6.QtCore import QTimer, Signal
from PySide6.QtWidgets import (
    QBoxLayout,
    QComboBox,
    QFormLayout,
    QLineEdit,
    QPlainTextEdit,
    QSpinBox,
    QWidget,
)

from maculamap.errors import StudyError
from maculamap.estimate.model import BUNDLED, load_model
from maculamap.photos.patterns import NamePattern
from maculamap.studies.creation import create_study
from maculamap.studies.design import (
    DEFAULT_CASES,
    MAX_CASES,
    MAX_WASHOUT_DAYS,
    THRESHOLD_LIMITS_UM,
    Design,
    Strata,
)
from maculamap.studies.questions import PRESETS, USUAL_REPEAT_SHARE, Protocol
from maculamap.studies.selection import photo_folder, protocol_for
from maculamap.studies.study import Study
from maculamap.studies.tables import read_case_list
from maculamap_app.grading.wording_editor import WordingEditor, lines_in
from maculamap_app.ui.dialogs import (
    Dialog,
    ask_for_file,
    ask_for_folder,
    resize_within_screen,
    typed_path,
)
from maculamap_app.ui.widgets import button, label, row
from maculamap_app.ui.worker import JobProgress, Worker

PROTOCOL_NAMES = {
    Protocol.MASKED: "Masked: does the estimate match the OCT?",
    Protocol.THICKENING: "Thickening: does the estimate help to see it?",
    Protocol.PAPER: "The paper's: does it add information? No control",
}
STRATA_NAMES = {
    Strata.NONE: "At random",
    Strata.THICKNESS: "Half of them thickened on the OCT",
    Strata.SIGNS: "Half of them with signs on the photo",
    Strata.LIST: "Equally from the strata on the list",
}
TYPING_PAUSE_MS = 250


class CreateDialog(Dialog):
    created = Signal(object)

    def __init__(self, model: Path | str, pattern: NamePattern, parent: QWidget) -> None:
        super().__init__("New study", parent)
        self._pattern, self._progress, self._worker = pattern, JobProgress(self), Worker(self)
        self._has_chosen_protocol, self._listed = False, (0, 0)
        self.title, self.adjudicator = QLineEdit("Reader study"), QLineEdit()
        self.adjudicator.setPlaceholderText("Can be named later")
        self.protocol, self.strata = QComboBox(), QComboBox()
        self.protocol.addItems(list(PROTOCOL_NAMES.values()))
        self.strata.addItems(list(STRATA_NAMES.values()))
        self.source = QLineEdit(placeholderText="A dataset, or a folder of photos")
        self.case_list = QLineEdit(placeholderText="Optional: a CSV file of photos")
        self.case_list.setToolTip(
            "Its columns are file, and any of stratum, practice and reference"
        )
        self.out = QLineEdit(placeholderText="A new or empty folder")
        self.models, self.graders = _lines(str(model), 44), _lines("", 62)
        self.models.setToolTip(f"One on each line: a model's folder, or {BUNDLED}")
        self.graders.setPlaceholderText("One name on each line")
        self.cases, self.practice = _number(0, MAX_CASES, DEFAULT_CASES), _number(0, 100, 0)
        self.cases.setSpecialValueText("All")
        self.repeats, self.seed = _number(0, 100, 0, "%"), _number(0, 2**31 - 1, 0)
        least, most = THRESHOLD_LIMITS_UM
        self.threshold = _number(least - 1, most, least - 1, " µm")
        self.threshold.setSpecialValueText("As on the device")
        self.washout = _number(0, MAX_WASHOUT_DAYS, 0, " days")
        self.washout.setSpecialValueText("None")
        self.washout.setToolTip("The wait between the two halves, so that graders forget the eyes")
        self.editor = WordingEditor(PRESETS[Protocol.MASKED])
        self.workload, self.message = label("", "heading"), label(wrap=True)
        self.form.addRow(row(self._fields(), self.editor, spacing=24, grow=self.editor))
        self.form.addRow(self.workload)
        self.form.addRow(self.message)
        resize_within_screen(self, 1120, 600)
        self._connect()
        self._use_defaults()
        self.finish()
        self.ok.setText("Create")

    @property
    def design(self) -> Design:
        has_threshold = (
            self.threshold.isEnabled() and self.threshold.value() > self.threshold.minimum()
        )
        return Design(
            title=self.title.text().strip(),
            protocol=list(PROTOCOL_NAMES)[self.protocol.currentIndex()],
            wording=self.editor.wording,
            graders=lines_in(self.graders),
            cases=self.cases.value() or None,
            practice_cases=self.practice.value(),
            repeat_share=self.repeats.value() / 100,
            seed=self.seed.value(),
            strata=list(STRATA_NAMES)[self.strata.currentIndex()],
            case_list=typed_path(self.case_list),
            threshold_um=self.threshold.value() if has_threshold else None,
            adjudicator=self.adjudicator.text().strip(),
            washout_days=self.washout.value() * self.washout.isEnabled(),
        )

    def accept(self) -> None:
        source, out = typed_path(self.source), typed_path(self.out)
        self._pause.stop()
        self.ok.setEnabled(False)
        job = partial(self._create, source, out, lines_in(self.models), self.design)
        self._worker.attempt(job, self._created, self._refused)

    def _fields(self) -> QFormLayout:
        form = QFormLayout()
        form.setSpacing(10)
        for name, field in (
            ("Title", self.title),
            ("Cases from", self._with_browser(self.source, self.source.setText)),
            ("Protocol", self.protocol),
            (
                "List of cases",
                self._with_browser(self.case_list, self.case_list.setText, ask_for_file),
            ),
            ("Draw them", self.strata),
            ("Cases", row(self.cases, None, label("Practice cases"), self.practice)),
            ("Hidden repeats", row(self.repeats, None, label("Seed"), self.seed)),
            ("Thickened from", row(self.threshold, None, label("Washout"), self.washout)),
            ("Graders", self.graders),
            ("Adjudicator", self.adjudicator),
            ("Models", self._with_browser(self.models, self.models.appendPlainText)),
            ("Save in", self._with_browser(self.out, self.out.setText)),
        ):
            form.addRow(name, field)
        return form

    def _connect(self) -> None:
        self._pause = QTimer(self, singleShot=True, interval=TYPING_PAUSE_MS)
        self._pause.timeout.connect(self._look_at_source)
        for path in (self.source, self.case_list):
            path.textChanged.connect(lambda: self._pause.start())
        self.protocol.currentIndexChanged.connect(self._use_defaults)
        self.protocol.activated.connect(self._keep_protocol)
        for signal in (
            *(number.valueChanged for number in (self.cases, self.practice, self.repeats)),
            self.washout.valueChanged,
            *(self.strata.currentIndexChanged, self.models.textChanged, self.editor.changed),
        ):
            signal.connect(self._show_workload)
        self._progress.advanced.connect(self.message.setText)
        self.finished.connect(self._stop)

    def _keep_protocol(self) -> None:
        self._has_chosen_protocol = True

    def _look_at_source(self) -> None:
        """Offer the protocol that the source allows, and count the cases on the list."""
        source, path = typed_path(self.source), typed_path(self.case_list)
        if not source or not source.is_dir():
            return

        def look() -> tuple[Protocol, list[bool]]:
            listed = read_case_list(path, photo_folder(source), None) if path else {}
            return protocol_for(source), [case.is_practice for case in listed.values()]

        self._worker.attempt(look, lambda found: self._offer(*found), self.message.setText)

    def _offer(self, protocol: Protocol, for_practice: list[bool]) -> None:
        listed = for_practice.count(False), for_practice.count(True)
        if listed != self._listed:
            self._listed = listed
            self.cases.setValue(0 if for_practice else DEFAULT_CASES)
        if not self._has_chosen_protocol:
            self.protocol.setCurrentIndex(list(PROTOCOL_NAMES).index(protocol))
        self.message.clear()
        self._show_workload()

    def _use_defaults(self) -> None:
        design = self.design
        self.washout.setEnabled(design.protocol is Protocol.THICKENING)
        self.repeats.setValue(round(100 * USUAL_REPEAT_SHARE[design.protocol]))
        if design.wording in PRESETS.values():
            self.editor.show_wording(PRESETS[design.protocol])
        self._show_workload()

    def _show_workload(self) -> None:
        design, (scored, for_practice) = self.design, self._listed
        self.threshold.setEnabled(design.needs_reference)
        practice, models = max(design.practice_cases, for_practice), len(lines_in(self.models))
        if cases := design.cases or scored:
            self.workload.setText(design.workload(cases, practice, max(models, 1)))
        else:
            self.workload.setText("The number of showings is known once the photos have been read.")

    def _create(
        self, source: Path | None, out: Path | None, models: tuple[str, ...], design: Design
    ) -> Study:
        if not source or not out or not source.is_dir():
            raise StudyError("Choose the folder that the cases come from, and one to save in.")
        loaded = [load_model(model) for model in models]
        return create_study(source, out, loaded, design, self._pattern, self._progress.track)

    def _created(self, study: Study) -> None:
        super().accept()
        self.created.emit(study)

    def _refused(self, sentence: str) -> None:
        self.ok.setEnabled(True)
        self.message.setText(sentence)

    def _stop(self) -> None:
        self._pause.stop()
        self._progress.cancel()
        self._worker.close()

    def _with_browser(
        self, field: QWidget, put: Callable[[str], None], ask: Callable[..., None] = ask_for_folder
    ) -> QBoxLayout:
        title = "Choose a folder" if ask is ask_for_folder else "Choose the list of cases"
        browse = partial(ask, self, title, lambda path: put(str(path)))
        return row(field, button("Browse…", browse, raised=True))


def _lines(text: str, height_px: int) -> QPlainTextEdit:
    field = QPlainTextEdit(text, tabChangesFocus=True)
    field.setFixedHeight(height_px)
    return field


def _number(low: int, high: int, value: int, unit: str = "") -> QSpinBox:
    field = QSpinBox(minimum=low, maximum=high, suffix=unit)
    field.setValue(value)
    field.setMinimumWidth(110)
    return field
