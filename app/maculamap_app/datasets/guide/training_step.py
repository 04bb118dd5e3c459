"""Step 4: fine-tune the model in use on the dataset."""

from pathlib import Path

from PySide6.QtCore import Qt

from maculamap.files import free_folder
from maculamap.installation import why_no_training
from maculamap.training.engine.workspace import is_unfinished
from maculamap.training.events import CurvePoint, Event, Progress
from maculamap_app.datasets.guide.curve import Curve
from maculamap_app.datasets.guide.project import Project
from maculamap_app.datasets.guide.step import Step, push_button, show_text
from maculamap_app.datasets.guide.training_process import TrainingProcess
from maculamap_app.ui.dialogs import ask_for_folder
from maculamap_app.ui.models import Models
from maculamap_app.ui.state import State
from maculamap_app.ui.widgets import label, row

EXPLANATION = (
    "A copy of the model in use learns from your pairs, and is then tested on patients whom it "
    "did not see. That is done several times over, so the curve starts anew. "
    "You can go on working in the viewer. If you stop it, or close this window, you can run it "
    "again later."
)
ELSEWHERE = (
    "There, open this dataset in this same window, or run the command below. Then open the model "
    'here.\n\nmaculamap train "{dataset}" --from bundled --out MODEL'
)
BAR_STEPS = 1000


class TrainingStep(Step):
    def __init__(self, project: State[Project], models: Models) -> None:
        super().__init__(project, "Train your own model", EXPLANATION)
        self._models, self._process = models, TrainingProcess(self)
        self._process.event_arrived.connect(self._follow)
        self._process.ended.connect(self._ended)
        self.train_button = push_button("T&rain", self._train)
        self.open_button = push_button(
            "&Open a model that was trained elsewhere…", self._ask_for_model
        )
        self.state, self.curve = label(wrap=True), Curve()
        self.state.setTextInteractionFlags(Qt.TextInteractionFlag.TextSelectableByMouse)
        buttons = row(self.train_button, self.open_button, None)
        if why_no_training():
            self.lay_out(self.state, buttons, None)
            self.train_button.hide()
        else:
            self.lay_out(buttons, self.state, self.curve, grow=self.curve)
            self.open_button.hide()
        self.setFocusProxy(self.open_button if why_no_training() else self.train_button)
        self._curve_of = ""

    @property
    def _can_resume(self) -> bool:
        model = self.project.value.model
        return bool(model) and is_unfinished(Path(model))

    def enter(self) -> None:
        project, caption = self.project.value, "T&rain"
        if why_no_training():
            text = f"{why_no_training()} {ELSEWHERE.format(dataset=project.dataset)}"
        elif self.is_busy:
            text = f"The model will be saved in {project.model}."
        elif self._can_resume:
            text, caption = f"The training of {project.model} is not finished.", "&Resume"
        elif project.has_model:
            text, caption = f"The model is in {project.model}.", "T&rain another"
        else:
            text = f"It starts from “{self._models.current.manifest.name}”."
        if self._curve_of != project.model:
            self.curve.forget()
        self.train_button.setText(caption)
        self.train_button.setEnabled(not self.is_busy)
        show_text(self.state, text)

    def stop(self) -> None:
        if self.is_busy:
            self._process.stop()

    def _train(self) -> None:
        if not self._can_resume:
            dataset = Path(self.project.value.dataset)
            folder = free_folder(dataset.with_name(f"{dataset.name} model"), " {}")
            self.project.update(model=str(folder), start=self._models.source)
        self._curve_of = self.project.value.model
        self.curve.forget()
        self.set_busy(True)
        self.enter()
        self._process.start(self.project.value)

    def _follow(self, event: Event) -> None:
        if isinstance(event, Progress):
            self.status.setText(f"{event.title}: {event.done:,} of {event.total:,}")
            self.show_share(round(event.share * BAR_STEPS), BAR_STEPS)
        elif isinstance(event, CurvePoint):
            self.curve.add(event)

    def _ended(self, problem: str) -> None:
        self.set_busy(False, problem)
        self.enter()
        if self.project.value.has_model:
            self.completed.emit()

    def _ask_for_model(self) -> None:
        ask_for_folder(self, "Choose the model's folder", self._open)

    def _open(self, folder: Path) -> None:
        self.project.update(model=str(folder))
        self._ended("" if self.project.value.has_model else f"{folder} holds no model.")
