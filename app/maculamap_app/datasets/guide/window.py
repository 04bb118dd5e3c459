"""The window that holds the five steps."""

from functools import partial

from PySide6.QtCore import QSettings, Qt
from PySide6.QtGui import QCloseEvent
from PySide6.QtWidgets import QStackedWidget, QTabBar, QWidget

from maculamap.clinic.store import Store
from maculamap.photos.patterns import NamePattern
from maculamap_app.datasets.guide.evaluation_step import EvaluationStep
from maculamap_app.datasets.guide.import_step import ImportStep
from maculamap_app.datasets.guide.pairs_step import PairsStep
from maculamap_app.datasets.guide.step import (
    GuidePage,
    push_button,
    remember,
    remembered_project,
    show_text,
)
from maculamap_app.datasets.guide.training_step import TrainingStep
from maculamap_app.datasets.guide.verdict_step import VerdictStep
from maculamap_app.ui.dialogs import resize_within_screen
from maculamap_app.ui.models import Models
from maculamap_app.ui.state import State
from maculamap_app.ui.widgets import ElidedLabel, column, row
from maculamap_app.ui.worker import stop_background_work

TABS = ("Import", "Pairs", "Test", "Train", "Verdict")
SIZE_PX = 1300, 740


class GuideWindow(QWidget):
    """From two folders to a model in use. It opens where the user left off."""

    def __init__(
        self,
        store: Store,
        models: Models,
        settings: QSettings,
        pattern: NamePattern,
        parent: QWidget,
    ) -> None:
        super().__init__(parent, Qt.WindowType.Window)
        self.setWindowTitle("Test and train on your own OCT")
        self.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        self.project = project = State(remembered_project(settings), self)
        self.importing, self.pairs = ImportStep(project, store, pattern), PairsStep(project)
        self.testing, self.training = EvaluationStep(project, models), TrainingStep(project, models)
        self.verdict = VerdictStep(project, models)
        self._steps: list[GuidePage] = [
            *(self.importing, self.pairs, self.testing, self.training, self.verdict)
        ]
        self.tabs, self._pages = QTabBar(expanding=False, drawBase=False), QStackedWidget()
        for number, (title, step) in enumerate(zip(TABS, self._steps, strict=True), start=1):
            self.tabs.addTab(f"&{number}  {title}")
            self._pages.addWidget(step)
            step.busy_changed.connect(self._enable_steps)
            step.completed.connect(partial(self._go_to, number))
        self._dataset = ElidedLabel("quiet")
        self.back_button = push_button("&Back", partial(self._go_by, -1))
        self.next_button = push_button("&Next", partial(self._go_by, 1))
        foot = row(self._dataset, self.back_button, self.next_button, grow=self._dataset)
        self.setLayout(column(self.tabs, self._pages, foot, spacing=14, grow=self._pages))
        self.setContentsMargins(18, 10, 18, 14)
        resize_within_screen(self, *SIZE_PX)
        self.tabs.currentChanged.connect(self._enter)
        project.changed.connect(lambda: remember(project.value, settings))
        project.changed.connect(self._enable_steps)
        self._enter(0)
        if project.value.dataset:
            last = self.verdict if project.value.has_model else self.training
            self._go_to(self._steps.index(last if project.value.model else self.pairs))

    def closeEvent(self, event: QCloseEvent) -> None:
        for step in self._steps:
            step.stop()
        stop_background_work(self)

    def _go_to(self, number: int) -> None:
        self._enable_steps()
        self.tabs.setCurrentIndex(number)

    def _go_by(self, steps: int) -> None:
        self._go_to(self.tabs.currentIndex() + steps)

    def _enter(self, number: int) -> None:
        self._pages.setCurrentIndex(number)
        self._steps[number].enter()
        self._enable_steps()
        if not self.tabs.hasFocus():
            self._steps[number].setFocus()

    def _enable_steps(self) -> None:
        """Offer the steps that can be taken. A long job keeps the others from changing its data."""
        here = self.tabs.currentIndex()
        is_held = any(step.is_busy for step in (self.importing, self.testing, self.training))
        is_open = [
            number == here or (step.is_available and not is_held)
            for number, step in enumerate(self._steps)
        ]
        for number, enabled in enumerate(is_open):
            self.tabs.setTabEnabled(number, enabled)
        self.back_button.setEnabled(here > 0 and is_open[here - 1])
        self.next_button.setEnabled(any(is_open[here + 1 : here + 2]))
        self.next_button.setVisible(here + 1 < len(self._steps))
        dataset = self.project.value.dataset
        show_text(self._dataset, f"Dataset: {dataset}" if dataset else " ")
