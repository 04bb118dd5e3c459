"""Step 2: look through the pairs, and drop the bad ones."""

from pathlib import Path

from maculamap.datasets.listing import write_dropped
from maculamap.datasets.pairs import Dataset
from maculamap.errors import describe
from maculamap.thickness.colours import OCT_COLOURS
from maculamap_app.datasets.guide.pair_list import PairList
from maculamap_app.datasets.guide.project import Project
from maculamap_app.datasets.guide.step import Step, show_text
from maculamap_app.ui.state import State
from maculamap_app.ui.views.scene_view import ColourBar
from maculamap_app.ui.widgets import ElidedLabel, row

EXPLANATION = (
    "Each photo's macula stands beside what your OCT measured, and the fovea should lie in the "
    "ring on both. Click a pair, or press Space, to drop it: a blurred photo, a map with streaks, "
    "or writing that names someone. A second click takes it back. Keep the swollen eyes, since "
    "the model learns most from them."
)


class PairsStep(Step):
    def __init__(self, project: State[Project]) -> None:
        super().__init__(project, "Look through the pairs", EXPLANATION)
        self._shown = ""
        self.list, self.count = PairList(), ElidedLabel()
        self.list.toggled.connect(self._toggle)
        scale = ColourBar()
        scale.set_scale(OCT_COLOURS)
        scale.setFixedWidth(360)
        self.lay_out(self.list, row(self.count, scale, grow=self.count), grow=self.list)
        self.setFocusProxy(self.list)

    def enter(self) -> None:
        if (folder := self.project.value.dataset) != self._shown and not self.is_busy:
            self.list.pairs.show_dataset(None)
            self.count.clear()
            self.run(lambda _progress: Dataset(Path(folder)), self._opened)

    def _opened(self, dataset: Dataset) -> None:
        self._shown = str(dataset.folder)
        self.list.pairs.show_dataset(dataset)
        if problems := dataset.problems:
            more = f" There are {len(problems) - 1:,} more problems." if problems[1:] else ""
            show_text(self.problem, f"{problems[0].file}: {problems[0].message}{more}")
        self._show_count()

    def _toggle(self, stem: str) -> None:
        dropped = self.list.pairs.dropped ^ {stem}
        try:
            write_dropped(Path(self._shown), dropped)
        except OSError as error:
            show_text(self.problem, describe(error))
        else:
            self.list.pairs.dropped = dropped
            self._show_count()

    def _show_count(self) -> None:
        model = self.list.pairs
        kept = [pair for pair in model.pairs if pair.stem not in model.dropped]
        patients = len({pair.patient for pair in kept} - {""})
        of_patients = f" Patients: {patients:,}." if patients else ""
        self.count.setText(f"Pairs: {len(kept):,}.{of_patients} Dropped: {len(model.dropped):,}.")
