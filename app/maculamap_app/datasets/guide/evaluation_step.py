"""Step 3: test the model in use against the dataset's scans."""

from collections.abc import Callable
from functools import partial
from pathlib import Path

from maculamap.datasets.listing import read_dropped
from maculamap.datasets.pairs import open_dataset
from maculamap.estimate.model import load_model
from maculamap.evaluation.evaluate import evaluate
from maculamap.evaluation.results import Evaluation
from maculamap.files import write_atomically
from maculamap.installation import data_folder
from maculamap_app.datasets.guide.step import GuidePage, Project, push_button, show_text
from maculamap_app.drawing.palette import SCREEN
from maculamap_app.exports.documents import Part
from maculamap_app.exports.evaluation_report import evaluation_csv, evaluation_pdf, figure_parts
from maculamap_app.exports.letterhead import saved_letterhead
from maculamap_app.exports.report_view import ReportView
from maculamap_app.ui.dialogs import ask_where_to_save
from maculamap_app.ui.models import Models
from maculamap_app.ui.state import State
from maculamap_app.ui.widgets import ElidedLabel, label, page_of, row
from maculamap_app.ui.worker import JobProgress

EXPLANATION = (
    "The model estimates each photo, and is compared with your OCT. So is this dataset's median, "
    "which ignores the photo: a model is of use only as far as it does better than that."
)


class EvaluationStep(GuidePage):
    def __init__(self, project: State[Project], models: Models) -> None:
        super().__init__(project, "Test the model in use", EXPLANATION)
        self._models = models
        self._tested: object = None
        self.evaluation: Evaluation | None = None
        self.test_button, self._model = push_button("Test &it", self._test), ElidedLabel("quiet")
        self.summary, self.figures = label(wrap=True), ReportView()
        self.report_button = push_button(
            "Save the &report…", partial(self._save, "evaluation.pdf", _report)
        )
        self.table_button = push_button(
            "Save a row for &each eye…",
            partial(self._save, "eyes.csv", evaluation_csv),
        )
        self._results = page_of(row(self.report_button, self.table_button))
        head = row(self.test_button, self._model, self._results, spacing=12, grow=self._model)
        self.lay_out(head, self.summary, self.figures, grow=self.figures)
        self.setFocusProxy(self.test_button)
        self.busy_changed.connect(lambda: self.test_button.setEnabled(not self.is_busy))
        models.changed.connect(self.enter)

    def enter(self) -> None:
        show_text(self._model, self._models.current.label)
        if self._tested != self._inputs():
            self._show(None, (None, []))

    def _inputs(self) -> object:
        """The dataset, its dropped pairs and the model. A change in any outdates the result."""
        dataset = self.project.value.dataset
        return dataset, dataset and read_dropped(Path(dataset)), self._models.source

    def _test(self) -> None:
        dataset, source = Path(self.project.value.dataset), self._models.source

        def job(progress: JobProgress) -> tuple[Evaluation, list[Part]]:
            evaluation, _ = evaluate(open_dataset(dataset), load_model(source), progress.track)
            return evaluation, list(figure_parts(evaluation, SCREEN))

        self.run(job, partial(self._show, self._inputs()))

    def _show(self, inputs: object, result: tuple[Evaluation | None, list[Part]]) -> None:
        self._tested, (self.evaluation, parts) = inputs, result
        show_text(self.summary, self.evaluation.summary if self.evaluation else "")
        self.figures.show_parts(parts)
        self._results.setVisible(self.evaluation is not None)

    def _save(self, name: str, content: Callable[[Evaluation], bytes]) -> None:
        def save(path: Path) -> None:
            if evaluation := self.evaluation:
                self.run(lambda _: write_atomically(path, content(evaluation)), lambda _: None)

        ask_where_to_save(self, "Save as", name, save)


def _report(evaluation: Evaluation) -> bytes:
    return evaluation_pdf(evaluation, saved_letterhead(data_folder()))
