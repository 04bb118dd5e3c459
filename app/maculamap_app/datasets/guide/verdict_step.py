"""Step 5: read what training achieved, and decide whether to use the model."""

from pathlib import Path

from maculamap.estimate.model import Model, load_model
from maculamap.evaluation.results import verdict_of
from maculamap_app.datasets.guide.step import GuidePage, Project, push_button, show_text
from maculamap_app.ui.dialogs import MarkdownDialog
from maculamap_app.ui.models import Models
from maculamap_app.ui.state import State
from maculamap_app.ui.widgets import label, page_of, row

EXPLANATION = (
    "These figures are from patients whom the model had not seen. They hold for your camera and "
    "your OCT, and its maps are still estimates, for research use."
)
IN_USE = "The viewer now uses this model. Research ▸ Model goes back to another at any time."


class VerdictStep(GuidePage):
    def __init__(self, project: State[Project], models: Models) -> None:
        super().__init__(project, "Read the verdict", EXPLANATION)
        self._models = models
        self._model: Model | None = None
        self.headline, self.details = label(role="title", wrap=True), label(wrap=True)
        self.use_button = push_button("&Use this model", self._use)
        self._buttons = page_of(row(self.use_button, push_button("Model &card", self._card), None))
        self.in_use = label(wrap=True)
        self.lay_out(self.headline, self.details, self._buttons, self.in_use, None)
        self.headline.setContentsMargins(0, 18, 0, 0)
        self.setFocusProxy(self.use_button)
        models.changed.connect(self._show_use)

    @property
    def is_available(self) -> bool:
        return self.project.value.has_model

    def enter(self) -> None:
        folder = Path(self.project.value.model)
        if not self.is_busy and (self._model is None or self._model.bundle.folder != folder):
            self._show(None)
            self.run(lambda _progress: load_model(folder), self._show)

    def _show(self, model: Model | None) -> None:
        self._model, verdict = model, verdict_of(model.manifest) if model else None
        show_text(self.headline, verdict.headline if verdict else "")
        show_text(self.details, "\n\n".join(verdict.details) if verdict else "")
        self._buttons.setVisible(model is not None)
        self._show_use()

    def _show_use(self) -> None:
        folder = self._model and str(self._model.bundle.folder.resolve())
        self.use_button.setEnabled(folder != self._models.source)
        show_text(self.in_use, IN_USE if folder == self._models.source else "")

    def _use(self) -> None:
        self._models.choose(self.project.value.model)

    def _card(self) -> None:
        if self._model:
            MarkdownDialog("Model card", self._model.card, self.window())
