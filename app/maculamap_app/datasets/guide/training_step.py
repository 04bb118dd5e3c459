"""Step 4: fine-tune the model in use, in a child process, so that no window loads TensorFlow."""

from pathlib import Path

import pyqtgraph as pg
from PySide6.QtCore import QObject, QProcess, Qt, Signal

from maculamap.files import free_folder
from maculamap.installation import maculamap_command, why_no_training
from maculamap.training.engine.workspace import is_unfinished
from maculamap.training.events import CurvePoint, Event, Failed, Progress, read_event
from maculamap_app.datasets.guide.step import GuidePage, Project, push_button, show_text
from maculamap_app.drawing.palette import SCREEN, VIEW_GROUND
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

DIED = "Training ended unexpectedly, perhaps for lack of memory. It can be resumed."
NOT_STARTED = "Training could not be started: {}."


class TrainingStep(GuidePage):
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


class TrainingProcess(QObject):
    event_arrived = Signal(object)
    ended = Signal(str)
    """Why it failed; empty where it finished or was stopped."""

    def __init__(self, parent: QObject) -> None:
        super().__init__(parent)
        self._process, self._failure = QProcess(self), DIED
        self._process.setStandardErrorFile(QProcess.nullDevice())
        self._process.readyReadStandardOutput.connect(self._read_events)
        self._process.finished.connect(self._finished)
        self._process.errorOccurred.connect(self._failed)

    def start(self, project: Project) -> None:
        """Start a run, or resume the one in the project's folder."""
        self._failure = DIED
        program, *arguments = maculamap_command()
        options = "--from", project.start, "--out", project.model, "--events"
        self._process.start(program, [*arguments, "train", project.dataset, *options])

    def stop(self) -> None:
        """Kill the child. Its checkpoints are written whole or not at all."""
        self._failure = ""
        self._process.kill()
        self._process.waitForFinished()

    def _read_events(self) -> None:
        while self._process.canReadLine():
            line = bytes(self._process.readLine().data())
            if not line.startswith(b"{"):  # A library may print there too.
                continue
            if isinstance(event := read_event(line), Failed):
                self._failure = event.message
            else:
                self.event_arrived.emit(event)

    def _finished(self, code: int, status: QProcess.ExitStatus) -> None:
        is_done = code == 0 and status == QProcess.ExitStatus.NormalExit
        self.ended.emit("" if is_done else self._failure)

    def _failed(self, error: QProcess.ProcessError) -> None:
        if error == QProcess.ProcessError.FailedToStart:
            self.ended.emit(NOT_STARTED.format(self._process.errorString()))


class Curve(pg.PlotWidget):  # type: ignore[misc]
    """The latest fit. Each fit sets other patients aside."""

    def __init__(self) -> None:
        super().__init__(background=VIEW_GROUND, enableMenu=False)
        self.points: list[CurvePoint] = []
        self.setAcceptDrops(False)
        self.setAntialiasing(True)
        self.setMouseEnabled(False, False)
        self.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        self.hideButtons()
        self.getPlotItem().layout.setContentsMargins(8, 2, 14, 10)
        self.setLabel("left", "Error on patients set aside, µm")
        self.setLabel("bottom", "Terms in the correction")
        self.addLegend(offset=(10, -10), labelTextColor=SCREEN.text, labelTextSize="12px")
        self.forget()

    def forget(self) -> None:
        self.points = []
        self.clear()
        self.setTitle("Lower is better", color=SCREEN.quiet, size="13px")
        self.setRange(xRange=(0, 10), yRange=(0, 50))

    def add(self, point: CurvePoint) -> None:
        self.points = [*(one for one in self.points if one.fit == point.fit), point]
        self.clear()
        self.setTitle(f"{point.fit}: lower is better", color=SCREEN.quiet, size="13px")
        terms, errors_um = zip(*((one.terms, one.error_um) for one in self.points), strict=True)
        pen = pg.mkPen(SCREEN.quiet, width=1.5, style=Qt.PenStyle.DashLine)
        name, most = "The starting model, at your OCT's level", max(1, *terms)
        self.plot([0, most], [errors_um[0]] * 2, pen=pen, name=name)
        self.plot(
            terms,
            errors_um,
            pen=pg.mkPen(SCREEN.accent, width=2),
            symbolBrush=SCREEN.accent,
            symbolPen=None,
            symbolSize=6,
            name="Your model",
        )
        self.setRange(xRange=(0, most), yRange=(0, 1.05 * max(errors_um)))
