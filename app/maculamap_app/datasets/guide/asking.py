"""Put an import's questions to the user, while the import waits on its own thread."""

from collections.abc import Sequence
from concurrent.futures import CancelledError, Future, wait

from PySide6.QtCore import QObject, Qt, Signal
from PySide6.QtWidgets import (
    QHeaderView,
    QLineEdit,
    QListWidget,
    QTreeWidget,
    QTreeWidgetItem,
    QWidget,
)

from maculamap.datasets.importing.questions import FileQuestion
from maculamap_app.drawing.canvas import legible
from maculamap_app.ui.dialogs import Dialog
from maculamap_app.ui.widgets import label
from maculamap_app.ui.worker import JobProgress

WIDTH_PX, PREVIEW_WIDTH_PX, MAX_LINES = 520, 900, 9
POLL_S = 0.05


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
