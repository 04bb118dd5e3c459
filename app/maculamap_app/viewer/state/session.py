"""The photo that one set of views shows, and the changes that the user makes to it."""

from concurrent.futures import Future
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

from PySide6.QtCore import QObject, Signal

from maculamap.clinic.examination import Examination
from maculamap.clinic.keys import MISSING, ReviewKey, Stamp, draft_key, stamp_of
from maculamap.clinic.photo_queue import FAULT, PhotoQueue
from maculamap.clinic.records import Found
from maculamap.clinic.review import Review
from maculamap.clinic.worklist import Worklist
from maculamap.errors import PhotoError
from maculamap.estimate.estimator import Estimate
from maculamap.geometry.shapes import Place
from maculamap.macula.turns import Turn
from maculamap.thickness.colours import ColourScale
from maculamap_app.drawing.scenes import ESTIMATE, Scene, scenes_of
from maculamap_app.ui.models import Models
from maculamap_app.ui.state import State
from maculamap_app.ui.worker import Worker
from maculamap_app.viewer.state.options import Options, Tool


class Prepared(NamedTuple):
    """A photo's scenes, drawn ahead on the thread that opened it."""

    scale: ColourScale
    scenes: dict[str, Scene]


class Loader(QObject):
    """Runs a window's worklist and its queue on Qt's event loop. `_prepare` runs on a worker."""

    changed = Signal()
    """Anything in the worklist."""

    def __init__(
        self, worklist: Worklist, models: Models, options: State[Options], parent: QObject
    ) -> None:
        super().__init__(parent)
        self.worklist, self.models, self._options = worklist, models, options
        each_eye, background = Worker(self, threads=2), Worker(self)
        self.queue = PhotoQueue(
            worklist, lambda: models.current, self._prepare, each_eye, background
        )
        worklist.changed = self.changed.emit

    def _prepare(self, examination: Examination) -> Prepared:
        scale = self._options.value.scale
        scenes = scenes_of(examination.estimate, scale) if examination.estimate else {}
        for name, scene in scenes.items():
            _ = scene.thumbnail, name == ESTIMATE and (scene.colours, scene.flat_colours)
        return Prepared(scale, scenes)


Loaded = tuple[Examination, Prepared]


class Session(QObject):
    """One photo on screen. It is opened on the queue's threads, and revised on its own worker's.

    Everything else runs on the window's thread.
    """

    changed = Signal()
    """The examination, or the way that it is shown."""
    leaving = Signal()
    """Unsaved typing must be handed in now."""
    opened = Signal()
    """Another file takes the place of the last."""
    edited = Signal()
    """The review, or what is on offer for it."""
    touched = Signal()
    """The user has begun to type or to correct, so no other photo may take this one's place."""

    def __init__(self, loader: Loader, options: State[Options], parent: QObject) -> None:
        super().__init__(parent)
        self.options = options
        self.cursor: State[Place | None] = State(None, self)
        self.path: Path | None = None
        self.examination: Examination | None = None
        self.problem = ""
        """Why the file did not open."""
        self.key: ReviewKey | None = None
        """Of the photo's review; until the file has opened, of a draft that takes only notes."""
        self.is_replaced = False
        """Whether the file has become something other than what is on screen."""
        self.scenes: dict[str, Scene] = {}
        self.tool = Tool.CROP
        self.shows_oct = False
        """The OCT and the estimate are shown in place of the usual views."""
        self.worklist, self._loader = loader.worklist, loader
        self._last_found = Found()
        self._worker = Worker(self)
        self._awaited: Future[Loaded] | None = None
        self._revising = Future[Examination]()
        self._stamp = MISSING
        self._revision = 0
        self._is_dragging = False
        self._shown_revision = 0
        self._scenes_show: tuple[Estimate | None, ColourScale | None] = None, None
        options.changed.connect(self._restyle)
        loader.models.changed.connect(self._follow_model)
        loader.changed.connect(self._follow_review)

    @property
    def found(self) -> Found:
        return self.worklist.found(self.key) if self.key else Found()

    @property
    def review(self) -> Review:
        """As the user last left it. The examination follows it within moments."""
        return self.found.review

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
    def is_in_motion(self) -> bool:
        """Whether what is shown is a step of a drag, or is about to be replaced."""
        return bool(self.examination and (self._is_dragging or not self.is_settled))

    @property
    def upright_turn(self) -> Turn | None:
        """The turn that would put the photo upright; None if it looks upright."""
        return self.examination.detection.upright_turn if self.examination else None

    def open(self, path: Path | None, problem: str = "") -> None:
        self.leaving.emit()
        self.path, self.problem, self.is_replaced = path, problem, False
        self._shown_revision = self._revision = self._revision + 1
        self._hold(None)
        self.cursor.set(None)
        self.key = self._awaited = None
        if path:
            self._stamp = stamp_of(path)
            self._awaited = self._loader.queue.request(path)
            self.key = draft_key(path, self._stamp)
            if self._awaited.done() and not self._awaited.exception():
                self.key = self._awaited.result()[0].key
        self.opened.emit()
        if self._awaited and self._awaited.done():
            self._opened(self._awaited)
            return
        self._show(None)
        if self._awaited:
            self._worker.when_done(self._awaited, self._opened)

    def reopen(self) -> None:
        self.open(self.path, "" if self.path else self.problem)

    def follow_file(self, stamp: Stamp) -> None:
        """Notice a rewritten file. What is on screen stays unless it is still the same photo."""
        if not self.path or self._awaited or stamp == self._stamp:
            return
        if (current := stamp_of(self.path)) in (self._stamp, MISSING):
            return
        self._stamp = current
        self.leaving.emit()
        if self.examination:
            future = self._loader.queue.request(self.path)
            self._worker.when_done(future, partial(self._reread, self.key))
        elif self.review.notes:
            self.is_replaced = True
            self.changed.emit()
        else:
            self.reopen()

    def edit(self, review: Review) -> None:
        if self.examination and self.key:
            self.touched.emit()
            if review == self.review:
                self._revise(review)  # A drag may have ended where it began.
            self.worklist.edit({self.key: review})

    def correct(self, *, final: bool = True, **changes: Any) -> None:
        """Change the crop, a mark or the eye. During a drag, only the final change is saved."""
        review = replace(self.review, corrections=replace(self.review.corrections, **changes))
        self._is_dragging = not final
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

    def turn(self, turn: Turn) -> None:
        self.edit(replace(self.review, corrections=self.review.corrections.with_turn(turn)))

    def turn_upright(self) -> None:
        if self.upright_turn:
            self.turn(self.upright_turn)

    def use_tool(self, tool: Tool) -> None:
        if tool is not self.tool:
            self.tool = tool
            self.changed.emit()

    def step_scene(self, steps: int) -> None:
        if self.scene:
            index = list(self.scenes.values()).index(self.scene)
            self.options.update(scene=list(self.scenes)[(index + steps) % len(self.scenes)])

    def settled(self) -> Examination | None:
        """The examination with every change applied, from any window, for exports."""
        self.leaving.emit()
        self.worklist.refresh()
        model = self._loader.models.current
        return self.examination.revised(self.review, model) if self.examination else None

    def _follow_review(self) -> None:
        before, self._last_found = self._last_found, self.found
        if self._last_found.review != before.review:
            self._revise(self.review)
        if self._last_found != before:
            self.edited.emit()

    def _opened(self, future: Future[Loaded]) -> None:
        error = future.exception()
        key = None if error else future.result()[0].key
        if future is self._awaited:
            self.leaving.emit()
        if key:
            self.worklist.take_in_draft(key)
        if future is not self._awaited:
            return
        self._awaited = None
        if key is None:
            self.problem = str(error) if isinstance(error, PhotoError) else FAULT
            self._show(None)
            if error and not isinstance(error, PhotoError):
                raise error
            return
        examination, (scale, scenes) = future.result()
        self.key, self._stamp = key, key.stamp
        self._last_found = self.found
        self._scenes_show, self.scenes = (examination.estimate, scale), scenes
        # It may have been prefetched before its review was last changed, here or in another window.
        if self.review != examination.review:
            examination = examination.revised(self.review, self._loader.models.current)
        self._choose_tool(examination)
        self._show(examination)

    def _reread(self, shown: ReviewKey | None, future: Future[Loaded]) -> None:
        if shown is None or shown is not self.key:
            return
        examination = None if future.exception() else future.result()[0]
        key = examination.key if examination else None
        self.is_replaced = not (key and key.is_same_photo(shown))
        if examination and key and not self.is_replaced:  # Only its header was edited.
            self.key = key
            self.worklist.take_in_draft(key)
            self._shown_revision = self._revision
            self._hold(examination.revised(self.review, self._loader.models.current))
        self.changed.emit()

    def _choose_tool(self, examination: Examination) -> None:
        """Ask for a click on the fovea where none was found, and otherwise for none."""
        if examination.refusal and not examination.landmarks and not examination.detection.fault:
            self.tool = Tool.FOVEA
        elif self.tool in (Tool.FOVEA, Tool.DISC):
            self.tool = Tool.CROP

    def _revise(self, review: Review) -> None:
        if self.examination is None:
            self.changed.emit()
            return
        self._revision += 1
        job = partial(self.examination.revised, review, self._loader.models.current)
        self._revising.cancel()  # One that has started is still shown, as a step of a drag.
        self._revising = self._worker.submit(job)
        self._worker.when_done(self._revising, partial(self._revised, self._revision))

    def _revised(self, revision: int, future: Future[Examination]) -> None:
        # Opening a photo moves the count on, so a result for the photo before is never shown.
        if revision > self._shown_revision:
            self._shown_revision, examination = revision, future.result()
            if self.examination and examination.detection.turn != self.examination.detection.turn:
                self._choose_tool(examination)
            self._show(examination)

    def _follow_model(self) -> None:
        """Estimate again. The old map goes at once, since the window names the new model."""
        if self._awaited:
            self.reopen()
        elif self.examination:
            self._shown_revision = self._revision
            self._hold(replace(self.examination, estimate=None))
            self._revise(self.review)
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
