"""One page of the guided window, and the project that all its pages share."""

from collections.abc import Callable
from concurrent.futures import CancelledError, Future
from dataclasses import dataclass
from pathlib import Path

import msgspec
from PySide6.QtCore import QSettings, Signal
from PySide6.QtWidgets import QLabel, QLayout, QProgressBar, QPushButton, QWidget

from maculamap.bundles.manifest import MANIFEST_FILE
from maculamap.datasets.layout import is_dataset
from maculamap.errors import MaculaMapError, describe
from maculamap.estimate.model import BUNDLED
from maculamap.files import printable
from maculamap_app.drawing.canvas import legible
from maculamap_app.ui.state import State
from maculamap_app.ui.widgets import ElidedLabel, column, label, page_of, row
from maculamap_app.ui.worker import JobProgress, Result, Worker

SETTING = "own_model"

BAR_PX = 8


@dataclass(frozen=True)
class Project:
    """A dataset, and the model that is made from it. Folders are absolute paths, or empty."""

    dataset: str = ""
    model: str = ""
    start: str = BUNDLED
    """The model that training started from, which a resumed run needs again."""

    @property
    def has_model(self) -> bool:
        return bool(self.model) and (Path(self.model) / MANIFEST_FILE).exists()


def remembered_project(settings: QSettings) -> Project:
    """The last project, if its dataset is still there."""
    try:
        project = msgspec.json.decode(str(settings.value(SETTING, "{}")), type=Project)
        return project if project.dataset and is_dataset(Path(project.dataset)) else Project()
    except (msgspec.DecodeError, OSError):
        return Project()


def remember(project: Project, settings: QSettings) -> None:
    settings.setValue(SETTING, msgspec.json.encode(project).decode())


def push_button(text: str, act: Callable[[], object]) -> QPushButton:
    widget = QPushButton(text)
    widget.clicked.connect(lambda: act())
    return widget


def show_text(widget: QLabel, text: str) -> None:
    """Set a label's text, and hide the label while it has none."""
    widget.setText(legible(printable(text)))
    widget.setVisible(bool(text))


class GuidePage(QWidget):
    """A page with a title, an explanation, and a place for its progress and its refusals."""

    busy_changed = Signal()
    completed = Signal()
    """The next step is due."""

    def __init__(self, project: State[Project], title: str, explanation: str) -> None:
        super().__init__()
        self.project, self.title, self.is_busy = project, title, False
        self._explanation = label(explanation, "quiet", wrap=True)
        self.problem, self.status = label(role="caution", wrap=True), ElidedLabel()
        self.bar = QProgressBar(textVisible=False)
        self.bar.setFixedHeight(BAR_PX)
        self.stop_button = push_button("S&top", self.stop)
        progress = column(self.status, self.bar)
        self._waiting = page_of(row(progress, self.stop_button, spacing=14, grow=progress))
        self._worker, self._progress = Worker(self), JobProgress(self)

    def lay_out(self, *parts: QWidget | QLayout | None, grow: object = None) -> None:
        head = column(label(self.title, "title"), self._explanation)
        self.setLayout(column(head, *parts, self.problem, self._waiting, spacing=12, grow=grow))
        self.problem.hide()
        self._waiting.hide()

    @property
    def is_available(self) -> bool:
        return bool(self.project.value.dataset)

    def enter(self) -> None:
        """Catch up with the project, as the page comes to the front."""

    def stop(self) -> None:
        self._progress.cancel()

    def set_busy(self, is_busy: bool, problem: str = "") -> None:
        self.is_busy = is_busy
        self.status.setText("Starting…")
        self.bar.setRange(0, 0)
        self._waiting.setVisible(is_busy)
        show_text(self.problem, problem)
        self.busy_changed.emit()

    def run(self, job: Callable[[JobProgress], Result], done: Callable[[Result], object]) -> None:
        """Do a job in the background, and show its progress and any refusal."""

        def ended(future: Future[Result]) -> None:
            error = future.exception()
            problem = describe(error) if isinstance(error, MaculaMapError | OSError) else ""
            self.set_busy(False, problem)
            if not (problem or isinstance(error, CancelledError)):
                done(future.result())

        self._progress.deleteLater()
        self._progress = progress = JobProgress(self)
        progress.advanced.connect(self.status.setText)
        progress.counted.connect(self.show_share)
        self.set_busy(True)
        self._worker.run(lambda: job(progress), ended)

    def show_share(self, done: int, total: int) -> None:
        self.bar.setRange(0, total)
        self.bar.setValue(done)
