"""The photo that one set of views shows, and the changes that the user makes to it."""

from collections.abc import Sequence
from concurrent.futures import Future
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

from PySide6.QtCore import QObject, Signal

from maculamap.clinic.examination import Examination
from maculamap.clinic.review import Review
from maculamap.errors import PhotoError, StoreError
from maculamap.estimate.estimator import Estimate
from maculamap.geometry.shapes import Place
from maculamap.macula.turns import Turn
from maculamap.thickness.colours import ColourScale
from maculamap_app.drawing.scenes import ESTIMATE, Scene, scenes_of
from maculamap_app.ui.state import State
from maculamap_app.ui.worker import Worker
from maculamap_app.viewer.state.loader import Loader
from maculamap_app.viewer.state.options import Options, Tool


class Session(QObject):
    changed = Signal()
    """The examination, or the way that it is shown."""
    leaving = Signal()
    """Unsaved typing must be handed in now."""
    patient_changed = Signal()
    failed = Signal(str)

    def __init__(self, loader: Loader, options: State[Options], parent: QObject) -> None:
        super().__init__(parent)
        self.options = options
        self.cursor: State[Place | None] = State(None, self)
        self.path: Path | None = None
        self.examination: Examination | None = None
        self.problem = ""
        """Why the file did not open."""
        self.review = Review()
        """As the user last left it. The examination follows it within moments."""
        self.scenes: dict[str, Scene] = {}
        self.tool = Tool.CROP
        self.shows_oct = False
        """The OCT and the estimate are shown in place of the usual views."""
        self._loader = loader
        self._worker = Worker(self)
        self._awaited: Future[Examination] | None = None
        self._saved = Review()
        self._past: list[Review] = []
        self._undone: list[Review] = []
        self._revision = 0
        self._shown_revision = 0
        self._next_up: Sequence[Path] = ()
        self._scenes_show: tuple[Estimate | None, ColourScale | None] = None, None
        options.changed.connect(self._restyle)
        loader.models.changed.connect(self._follow_model)

    @property
    def estimate(self) -> Estimate | None:
        return self.examination.estimate if self.examination else None

    @property
    def scene(self) -> Scene | None:
        return self.scenes.get(self.options.value.scene) or self.scenes.get(ESTIMATE)

    @property
    def is_settled(self) -> bool:
        return self._awaited is None and self._shown_revision == self._revision

    @property
    def upright_turn(self) -> Turn | None:
        """The turn that would put the photo upright; None if it looks upright."""
        return self.examination.detection.upright_turn if self.examination else None

    def use_tool(self, tool: Tool) -> None:
        self.tool = tool
        self.options.update(tool=tool)
        self.changed.emit()

    def turn(self, turn: Turn) -> None:
        self.edit(replace(self.review, corrections=self.review.corrections.with_turn(turn)))

    def turn_upright(self) -> None:
        if self.upright_turn:
            self.turn(self.upright_turn)

    def open(self, path: Path | None, next_up: Sequence[Path] = ()) -> None:
        self.leaving.emit()
        self.path, self.problem, self.review = path, "", Review()
        self._past, self._undone, self._next_up = [], [], next_up
        self._shown_revision = self._revision = self._revision + 1
        self._hold(None)
        self.cursor.set(None)
        self._awaited = self._loader.request(path, next_up) if path else None
        if self._awaited and self._awaited.done():
            self._opened(self._awaited)
            return
        self._show(None)
        if self._awaited:
            self._worker.when_done(self._awaited, self._opened)

    def correct(self, *, final: bool = True, **changes: Any) -> None:
        """Change the crop, a mark or the eye. During a drag, only the final change is saved."""
        review = replace(self.review, corrections=replace(self.review.corrections, **changes))
        if final:
            self.edit(review)
        else:
            self._revise(review)

    def move_grid(self, place: Place, *, final: bool = True) -> None:
        """Move the grid, and with it the fovea's mark, while the crop stays still."""
        if self.estimate:
            crop = self.estimate.macula.crop
            self.correct(final=final, crop=crop, fovea=crop.point_at(*place))

    def estimate_anyway(self) -> None:
        """Use the guessed crop of a refused photo."""
        if self.examination and self.examination.refusal:
            self.correct(crop=self.examination.crop_or_guess)

    def step_scene(self, steps: int) -> None:
        if self.scene:
            index = list(self.scenes.values()).index(self.scene)
            self.options.update(scene=list(self.scenes)[(index + steps) % len(self.scenes)])

    def edit(self, review: Review) -> None:
        if self.examination and review != self.review:
            self._past.append(self.review)
            self._undone.clear()
        self._adopt(review)

    def undo(self) -> None:
        self._step(self._past, self._undone)

    def redo(self) -> None:
        self._step(self._undone, self._past)

    def delete_review(self) -> None:
        self.leaving.emit()
        self.edit(Review())
        if self.examination and self.examination.key:
            try:
                self._loader.store.delete_review(self.examination.key)
            except StoreError as error:
                self.failed.emit(str(error))

    def settled(self) -> Examination | None:
        """The examination with every change applied, for exports."""
        self.leaving.emit()
        model = self._loader.models.current
        return self.examination.revised(self.review, model) if self.examination else None

    def _step(self, source: list[Review], target: list[Review]) -> None:
        self.leaving.emit()
        if source:
            target.append(self.review)
            self._adopt(source.pop())

    def _adopt(self, review: Review) -> None:
        if self.examination is None or self.examination.key is None:
            return
        before, self.review = self.review, review
        try:
            self._loader.store.save_review(self.examination.key, self._saved, review)
            self._saved = review
        except StoreError as error:
            self.failed.emit(f"This change was not saved. {error}")
        self._revise(review)
        if before.patient != review.patient:
            self.patient_changed.emit()

    def _opened(self, future: Future[Examination]) -> None:
        if future is not self._awaited:
            return
        self._awaited = None
        try:
            examination = future.result()
        except PhotoError as error:
            self.problem = str(error)
            self._show(None)
            return
        # It may have been prefetched before its review was last changed, here or in another window.
        self.review = examination.review
        try:
            if examination.key:
                self.review = self._loader.store.review(examination.key)
        except StoreError as error:
            self.failed.emit(str(error))
        self._saved = self.review
        if self.review != examination.review:
            examination = examination.revised(self.review, self._loader.models.current)
        self._show(examination)
        self._choose_tool(examination)

    def _choose_tool(self, examination: Examination) -> None:
        """Ask for a click on the fovea where none was found, and otherwise for none."""
        if examination.refusal and not examination.landmarks and not examination.detection.fault:
            self.use_tool(Tool.FOVEA)
        elif self.options.value.tool in (Tool.FOVEA, Tool.DISC):
            self.use_tool(Tool.CROP)

    def _revise(self, review: Review) -> None:
        if self.examination:
            self._revision += 1
            job = partial(self.examination.revised, review, self._loader.models.current)
            self._worker.run_instead(job, partial(self._revised, self._revision))

    def _revised(self, revision: int, future: Future[Examination]) -> None:
        # Opening a photo moves the count on, so a result for the photo before is never shown.
        if revision > self._shown_revision:
            self._shown_revision = revision
            self._show(future.result())

    def _follow_model(self) -> None:
        """Estimate again. The old map goes at once, since the window names the new model."""
        if self._awaited:
            self.open(self.path, self._next_up)
        elif self.examination:
            self._shown_revision = self._revision
            self._hold(replace(self.examination, estimate=None))
            self._revise(self.review)
            self._loader.request(self.examination.path, self._next_up)
            self.changed.emit()

    def _restyle(self) -> None:
        self._show(self.examination)

    def _show(self, examination: Examination | None) -> None:
        self._hold(examination)
        # While a photo loads, the page stays as it is, so that stepping does not flicker.
        is_loading = examination is None and not self.is_settled
        has_oct = self.shows_oct if is_loading else self.review.oct is not None
        self.shows_oct = has_oct and self.options.value.beside_oct
        self.changed.emit()

    def _hold(self, examination: Examination | None) -> None:
        self.examination = examination
        estimate, scale = self.estimate, self.options.value.scale
        if estimate is not self._scenes_show[0] or scale is not self._scenes_show[1]:
            self._scenes_show = estimate, scale
            self.scenes = scenes_of(estimate, scale) if estimate else {}
