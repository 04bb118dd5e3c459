"""Step 1: choose the photos and the scans, answer questions about them, and pair them."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from concurrent.futures import CancelledError, Future, wait
from contextlib import suppress
from dataclasses import replace
from functools import partial
from itertools import groupby, islice
from pathlib import Path

from PySide6.QtCore import QObject, Qt, QTimer, Signal
from PySide6.QtWidgets import (
    QCheckBox,
    QFormLayout,
    QHeaderView,
    QLineEdit,
    QListWidget,
    QPlainTextEdit,
    QSpinBox,
    QTreeWidget,
    QTreeWidgetItem,
    QWidget,
)

from maculamap.clinic.store import Store
from maculamap.datasets.importing.questions import FileQuestion, spelled
from maculamap.datasets.importing.records import LeftOut, Reason
from maculamap.datasets.importing.sources import is_spreadsheet
from maculamap.datasets.layout import is_dataset
from maculamap.errors import MapError
from maculamap.files import free_folder, printable
from maculamap.oct.reading import is_companion, list_scans
from maculamap.oct.scans import SAME_VISIT_DAYS
from maculamap.photos.details import Details
from maculamap.photos.folders import files_under
from maculamap.photos.patterns import NamePattern
from maculamap.photos.reading import read_details
from maculamap_app.datasets.guide.step import GuidePage, Project, push_button, show_text
from maculamap_app.datasets.importing import Imported, ImportJob, import_dataset
from maculamap_app.drawing.canvas import legible
from maculamap_app.ui.dialogs import Dialog, ask_for_file, ask_for_folder, typed_path
from maculamap_app.ui.name_parts import NameParts
from maculamap_app.ui.pages.mark_dialog import ask_to_mark
from maculamap_app.ui.state import State
from maculamap_app.ui.widgets import ElidedLabel, column, label, page_of, row
from maculamap_app.ui.worker import JobProgress, Worker

EXPLANATION = (
    "Each photo is paired with the scan of the same patient and eye that is nearest in date. Your "
    "files are only read, and the dataset holds no name, ID or date."
)
USUAL_NAME = "MaculaMap dataset"
MAX_DAYS = 3650
MAX_MESSAGES, MAX_NAMES = 8, 3

TYPING_PAUSE_MS = 250
MAX_TRIED = 200
"""How many files are looked through for an example."""

Example = tuple[Path, Details]

WIDTH_PX, PREVIEW_WIDTH_PX, MAX_LINES = 520, 900, 9
POLL_S = 0.05


class ImportStep(GuidePage):
    def __init__(self, project: State[Project], store: Store, pattern: NamePattern) -> None:
        super().__init__(project, "Pair your photos and scans", EXPLANATION)
        self._store, self._asker = store, Asker(self)
        self._unknown_page: Path | None = None
        self.photos = SourceField("The folder of fundus photos", pattern, is_oct=False)
        self.scans = SourceField(
            "A folder of reports or OCT files, or a spreadsheet", pattern, is_oct=True
        )
        self.days = QSpinBox(minimum=0, maximum=MAX_DAYS, value=SAME_VISIT_DAYS, suffix=" days")
        self.days.setAccessibleName("The most days between a photo and its scan")
        self.attached = QCheckBox("Add the photos that have an OCT map in the &viewer")
        self.out = QLineEdit(placeholderText="A new folder for the dataset")
        self.import_button = push_button("&Import", self._import)
        self.mark_button = push_button("&Mark a page of the unknown device…", self._mark)
        self.result = QPlainTextEdit(readOnly=True, tabChangesFocus=True)
        self.result.setAccessibleName("Result")
        self.result.setPlaceholderText("What was paired, and what was left out, will appear here.")
        self.outcome = label(role="heading", wrap=True)
        form = QFormLayout(verticalSpacing=10, labelAlignment=Qt.AlignmentFlag.AlignLeft)
        form.setContentsMargins(0, 0, 0, 0)
        form.addRow("&Photos", self.photos)
        form.addRow("&OCT", self.scans)
        form.addRow("At most", row(self.days, label("apart"), None, self.attached))
        form.addRow("&Save as", self.out)
        self.open_button = push_button("Open an &earlier dataset…", self._ask_for_dataset)
        form.addRow("", row(self.import_button, self.mark_button, None, self.open_button))
        self._controls = page_of(form)
        self.lay_out(self._controls, self.outcome, self.result, grow=self.result)
        self.outcome.hide()
        self.mark_button.hide()
        self.setFocusProxy(self.photos)
        self.photos.changed.connect(self._suggest_folder)
        self.scans.changed.connect(self._suggest_folder)
        self.busy_changed.connect(lambda: self._controls.setEnabled(not self.is_busy))

    @property
    def is_available(self) -> bool:
        return True

    def _suggest_folder(self) -> None:
        given = self.photos.path or self.scans.path
        if given and not self.out.isModified():
            self.out.setText(str(free_folder(given.absolute().parent / USUAL_NAME, " {}")))

    def _import(self) -> None:
        photos, scans, out = self.photos.path, self.scans.path, typed_path(self.out)
        if not (scans or (self.attached.isChecked() and not photos)):
            show_text(self.problem, "Choose the photos and the OCT scans.")
        elif out is None:
            show_text(self.problem, "Name a new folder for the dataset.")
        else:
            patterns = self.photos.pattern, self.scans.pattern
            options = self.days.value(), self.attached.isChecked()
            job = ImportJob(photos, [scans] if scans else [], out.absolute(), *patterns, *options)
            self.result.clear()
            self.outcome.hide()
            self.run(
                lambda progress: import_dataset(
                    job, self._store, partial(self._asker.ask, progress), progress.track
                ),
                partial(self._imported, job),
            )

    def _imported(self, job: ImportJob, imported: Imported) -> None:
        parts = "\n".join(imported.summary), *_by_reason(imported.left_out)
        self.result.setPlainText(legible(printable("\n\n".join(parts))))
        unknown = (one for one in imported.left_out if one.reason is Reason.UNKNOWN_PAGE)
        self._unknown_page = next((one.source.path for one in unknown), None)
        self.mark_button.setVisible(self._unknown_page is not None)
        if imported.pairs:
            show_text(self.outcome, "The dataset is ready. Press Next to look through its pairs.")
            self.out.setModified(False)
            self._suggest_folder()
            self.project.set(Project(str(job.out)))
        else:
            show_text(self.problem, "Nothing could be paired. The list says why.")

    def _mark(self) -> None:
        if self._unknown_page:
            ask_to_mark(self, self._unknown_page, lambda _device: self._import())

    def _ask_for_dataset(self) -> None:
        ask_for_folder(self, "Choose the dataset's folder", self._open)

    def _open(self, folder: Path) -> None:
        if not is_dataset(folder):
            show_text(self.problem, f"{folder} is not a dataset: import one first.")
            return
        show_text(self.problem, "")
        if str(folder) != self.project.value.dataset:
            self.project.set(Project(str(folder)))
        self.completed.emit()


def _by_reason(left_out: Sequence[LeftOut]) -> Iterator[str]:
    """A paragraph for each reason, with its first messages, and each one's first files."""
    for reason, group in groupby(left_out, lambda one: one.reason):
        sources = defaultdict(list)
        for one in group:
            sources[one.message].append(str(replace(one.source, path=Path(one.source.path.name))))
        lines = [f"Left out, {reason}: {sum(map(len, sources.values())):,}"]
        for message, names in islice(sources.items(), MAX_MESSAGES):
            more = f"; and {len(names) - MAX_NAMES:,} more" if names[MAX_NAMES:] else ""
            lines.append(f"    {message} ({'; '.join(names[:MAX_NAMES])}{more})")
        yield "\n".join(lines + ["    …"] * (len(sources) > MAX_MESSAGES))


class SourceField(QWidget):
    changed = Signal()

    def __init__(self, hint: str, pattern: NamePattern, *, is_oct: bool) -> None:
        super().__init__()
        self.pattern, self._is_oct = pattern, is_oct
        self._example: Example | None = None
        self._worker = Worker(self)
        self.text = QLineEdit(placeholderText=hint)
        self.text.setAccessibleName(hint)
        pause = QTimer(self, singleShot=True, interval=TYPING_PAUSE_MS)
        pause.timeout.connect(self._find_example)
        self.text.textChanged.connect(lambda: pause.start())
        self.text.textChanged.connect(self.changed)
        choosers = {"Folder…": ask_for_folder} | ({"File…": ask_for_file} if is_oct else {})
        buttons = [
            push_button(caption, partial(ask, self, hint, lambda p: self.text.setText(str(p))))
            for caption, ask in choosers.items()
        ]
        self.reading = ElidedLabel("quiet")
        self.names = push_button("Read the names…", self._ask_for_pattern)
        self._example_row = page_of(row(self.reading, self.names, grow=self.reading))
        self.setLayout(column(row(self.text, *buttons, grow=self.text), self._example_row))
        self.setFocusProxy(self.text)
        self.setFocusPolicy(Qt.FocusPolicy.StrongFocus)  # Or its label's key would pass it by.
        self._example_row.hide()

    @property
    def path(self) -> Path | None:
        return typed_path(self.text)

    def _find_example(self) -> None:
        self._worker.run_instead(partial(_example_in, self.path, is_oct=self._is_oct), self._found)

    def _found(self, future: Future[Example | None]) -> None:
        self._example = future.result()
        self._show_example()

    def _show_example(self) -> None:
        self._example_row.setVisible(self._example is not None)
        if self._example:
            read = self.pattern.apply(*self._example)
            facts = "names no patient, so say how the files are named"
            if read.patient and read.patient.is_identified:
                day = spelled(read.taken) if read.taken else "no date"
                known = read.patient.label, day, read.eye and read.eye.label
                facts = f"reads as {', '.join(filter(None, known))}"
            show_text(self.reading, f"{self._example[0].name} {facts}.")

    def _ask_for_pattern(self) -> None:
        def accept() -> None:
            self.pattern = parts.pattern or self.pattern
            self._show_example()

        dialog = Dialog("What the files' names say", self)
        parts = NameParts(self._example[0] if self._example else None, self.pattern.text)
        dialog.form.addRow(parts)
        dialog.setMinimumWidth(640)
        dialog.accepted.connect(accept)
        dialog.finish()
        parts.changed.connect(lambda: dialog.ok.setEnabled(parts.pattern is not None))


def _example_in(given: Path | None, *, is_oct: bool) -> Example | None:
    """The first photo or scan, with what its header says. A spreadsheet's name says nothing."""
    if given is None:
        return None
    with suppress(OSError):
        for path in islice(files_under(given) if given.is_dir() else [given], MAX_TRIED):
            if not path.is_file() or is_spreadsheet(path, is_named=path == given):
                continue
            if not is_oct:
                return path, read_details(path)
            if path.suffix != ".toml" and not is_companion(path):
                with suppress(MapError):
                    return path, list_scans(path)[0].details
                return path, Details()
    return None


class QuestionDialog(Dialog):
    """One question. No answer is preselected, so that Enter cannot guess."""

    def __init__(self, question: FileQuestion, parent: QWidget) -> None:
        super().__init__("A question about your files", parent)
        self._answers = list(question.choices)
        self.text, self.choices = label(legible(question.text), wrap=True), QListWidget()
        self.choices.setSpacing(3)
        self.choices.addItems([legible(words) for words in question.choices.values()])
        self.choices.setAccessibleName("Answers")
        lines = min(len(self._answers), MAX_LINES)
        self.choices.setFixedHeight(lines * (self.choices.sizeHintForRow(0) + 6) + 12)
        self.other = QLineEdit(self, placeholderText="Or type another")
        self.other.setVisible(question.is_open)
        self.preview = [_table(question.preview)] if question.preview else []
        for widget in (self.text, *self.preview, self.choices, self.other):
            self.form.addRow(widget)
        self.setMinimumWidth(PREVIEW_WIDTH_PX if self.preview else WIDTH_PX)
        self.finish()
        self.other.textEdited.connect(self.choices.clearSelection)
        self.choices.itemDoubleClicked.connect(self.ok.click)
        for changed in (self.other.textChanged, self.choices.itemSelectionChanged):
            changed.connect(lambda *_: self.ok.setEnabled(bool(self.answer)))
        self.ok.setEnabled(False)
        self.choices.setFocus()

    @property
    def answer(self) -> str:
        chosen = self.choices.selectedIndexes()
        return self._answers[chosen[0].row()] if chosen else self.other.text().strip()


def _table(rows: Sequence[Sequence[str]]) -> QTreeWidget:
    table = QTreeWidget()
    table.setRootIsDecorated(False)
    table.setStyleSheet("QTreeView::item, QHeaderView::section { padding: 2px 8px }")
    table.setAccessibleName("The first rows, as they were understood")
    table.setHeaderLabels(rows[0])
    table.addTopLevelItems([QTreeWidgetItem(list(map(legible, row))) for row in rows[1:]])
    table.header().setSectionResizeMode(QHeaderView.ResizeMode.ResizeToContents)
    return table


class Asker(QObject):
    _asked = Signal(object, object)

    def __init__(self, window: QWidget) -> None:
        super().__init__(window)
        self._window = window
        self._asked.connect(self._show, Qt.ConnectionType.QueuedConnection)

    def ask(self, progress: JobProgress, question: FileQuestion) -> str:
        """Wait for the answer. It ends the job if the user cancels, or the job is stopped."""
        if question.is_settled and question.default:
            return question.default
        answer: Future[str] = Future()
        self._asked.emit(question, answer)
        while wait([answer], POLL_S).not_done:
            if progress.is_cancelled:
                raise CancelledError
        return answer.result()

    def _show(self, question: FileQuestion, answer: Future[str]) -> None:
        if self._window.isVisible():
            dialog = QuestionDialog(question, self._window)
            dialog.accepted.connect(lambda: answer.set_result(dialog.answer))
            dialog.rejected.connect(lambda: answer.set_exception(CancelledError()))
