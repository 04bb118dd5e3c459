"""The state that all of a window's views have in common, which is what keeps them linked."""

from PySide6.QtCore import QObject, QSettings

from maculamap.clinic.patterns import NamePattern
from maculamap.clinic.store import Store
from maculamap.errors import PatternError
from maculamap.estimate.model import Model
from maculamap.thickness.colours import THICKNESS_SCALES, TOPCON
from maculamap_app.viewer.state.graphics import Graphics
from maculamap_app.viewer.state.loader import Loader
from maculamap_app.viewer.state.models import Models
from maculamap_app.viewer.state.options import Adjustment, Camera, Options, Section, State
from maculamap_app.viewer.state.session import Session


class Shared(QObject):
    def __init__(self, model: Model, device: str, store: Store, settings: QSettings) -> None:
        super().__init__()
        self.store, self.settings = store, settings
        self.models = Models(model, device, settings, self)
        scale = next((s for s in THICKNESS_SCALES if s.name == settings.value("scale")), TOPCON)
        self.options = State(Options(scale=scale), self)
        self._scale = scale
        self.adjustment = State(Adjustment(), self)
        self.section = State(Section(), self)
        self.camera = State(Camera(), self)
        self.pattern = State(_saved_pattern(settings), self)
        self.graphics = Graphics(self)
        self.options.changed.connect(self._remember_scale)
        self.pattern.changed.connect(self._remember_pattern)

    @property
    def model(self) -> Model:
        return self.models.current

    def new_session(self, parent: QObject) -> Session:
        loader = Loader(self.models, self.store, self.pattern, parent)
        return Session(loader, self.options, parent)

    def _remember_scale(self) -> None:
        if (scale := self.options.value.scale) is not self._scale:
            self._scale = scale
            self.settings.setValue("scale", scale.name)

    def _remember_pattern(self) -> None:
        self.settings.setValue("pattern", self.pattern.value.text)


def _saved_pattern(settings: QSettings) -> NamePattern:
    try:
        return NamePattern(str(settings.value("pattern", "")))
    except PatternError:
        return NamePattern()
