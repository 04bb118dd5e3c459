"""Run a window's worklist and its queue on Qt's event loop."""

from typing import NamedTuple

from PySide6.QtCore import QObject, Signal

from maculamap.clinic.examination import Examination
from maculamap.clinic.photo_queue import PhotoQueue
from maculamap.clinic.worklist import Worklist
from maculamap.thickness.colours import ColourScale
from maculamap_app.drawing.scenes import ESTIMATE, Scene, scenes_of
from maculamap_app.ui.models import Models
from maculamap_app.ui.state import State
from maculamap_app.ui.worker import Worker
from maculamap_app.viewer.state.options import Options


class Prepared(NamedTuple):
    """A photo's scenes, drawn ahead on the thread that opened it."""

    scale: ColourScale
    scenes: dict[str, Scene]


class Loader(QObject):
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
