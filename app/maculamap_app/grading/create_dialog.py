"""Set up a study."""

from collections.abc import Callable
from functools import partial
from pathlib import Path

from PySide6.QtCore import Signal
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
    DEFAULT_REPEAT_SHARE,
    DEFAULT_WORDING,
    MAX_CASES,
    Design,
    Protocol,
)
from maculamap.studies.study import Study
from maculamap_app.grading.wording_editor import WordingEditor
from maculamap_app.ui.dialogs import Dialog, ask_for_folder, typed_path
from maculamap_app.ui.widgets import button, label, row
from maculamap_app.ui.worker import Progress, Worker

PROTOCOL_NAMES = {
    Protocol.PAPER: "The paper's: does the reconstruction add information?",
    Protocol.MASKED: "Masked: models and the average eye against the OCT",
}


class CreateDialog(Dialog):
    created = Signal(object)

    def __init__(self, model: Path | str, pattern: NamePattern, parent: QWidget) -> None:
        super().__init__("New study", parent)
        self._pattern, self._progress, self._worker = pattern, Progress(self), Worker(self)
        self.title, self.protocol = QLineEdit("Reader study"), QComboBox()
        self.protocol.addItems(list(PROTOCOL_NAMES.values()))
        self.source = QLineEdit(placeholderText="A dataset of pairs, or a folder of photos")
        self.out = QLineEdit(placeholderText="A new or empty folder")
        self.models, self.graders = _lines(str(model)), _lines("")
        self.models.setToolTip(f"One on each line: a model's folder, or {BUNDLED}")
        self.graders.setPlaceholderText("One name on each line")
        self.cases, self.practice = _number(1, MAX_CASES, DEFAULT_CASES), _number(0, 100, 0)
        self.repeats, self.seed = _number(0, 100, 0), _number(0, 2**31 - 1, 0)
        self.repeats.setSuffix("%")
        left, right = QFormLayout(), QFormLayout()
        for name, field in (
            ("Title", self.title),
            ("Protocol", self.protocol),
            ("Cases from", self._with_browser(self.source, self.source.setText)),
            ("Save in", self._with_browser(self.out, self.out.setText)),
            ("Models", self._with_browser(self.models, self.models.appendPlainText)),
            ("Graders", self.graders),
            ("Cases", self.cases),
            ("Practice cases", self.practice),
            ("Hidden repeats", self.repeats),
            ("Seed", self.seed),
        ):
            left.addRow(name, field)
        self.editor = WordingEditor(right, DEFAULT_WORDING[Protocol.PAPER])
        self.message = label(wrap=True)
        self.form.addRow(row(left, right, spacing=24))
        self.form.addRow(self.message)
        self.resize(1040, 500)
        self.protocol.currentIndexChanged.connect(self._use_defaults)
        self._progress.advanced.connect(self.message.setText)
        self.finished.connect(self._stop)
        self.finish()
        self.ok.setText("Create")

    def accept(self) -> None:
        design = Design(
            title=self.title.text().strip(),
            protocol=list(Protocol)[self.protocol.currentIndex()],
            wording=self.editor.wording,
            graders=_names(self.graders),
            cases=self.cases.value(),
            practice_cases=self.practice.value(),
            repeat_share=self.repeats.value() / 100,
            seed=self.seed.value(),
        )
        source, out = typed_path(self.source), typed_path(self.out)
        self.ok.setEnabled(False)
        job = partial(self._create, source, out, _names(self.models), design)
        self._worker.attempt(job, self._created, self._refused)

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
        self._progress.cancel()
        self._worker.close()

    def _use_defaults(self, index: int) -> None:
        protocol = list(Protocol)[index]
        self.repeats.setValue(round(100 * DEFAULT_REPEAT_SHARE[protocol]))
        if self.editor.wording in DEFAULT_WORDING.values():
            self.editor.show(DEFAULT_WORDING[protocol])

    def _with_browser(self, field: QWidget, put: Callable[[str], None]) -> QBoxLayout:
        browse = partial(ask_for_folder, self, "Choose a folder", lambda folder: put(str(folder)))
        return row(field, button("Browse…", browse, raised=True))


def _lines(text: str) -> QPlainTextEdit:
    field = QPlainTextEdit(text, tabChangesFocus=True)
    field.setFixedHeight(64)
    return field


def _names(field: QPlainTextEdit) -> tuple[str, ...]:
    return tuple(line.strip() for line in field.toPlainText().splitlines() if line.strip())


def _number(low: int, high: int, value: int) -> QSpinBox:
    field = QSpinBox(minimum=low, maximum=high)
    field.setValue(value)
    field.setFixedWidth(110)
    return field
