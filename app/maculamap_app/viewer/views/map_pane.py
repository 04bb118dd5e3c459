"""The 2D map with its readout and its colour bar."""

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QSizePolicy

from maculamap.estimate.estimator import Estimate
from maculamap.estimate.readings import reading_at
from maculamap.geometry.shapes import Place
from maculamap_app.drawing.hatching import is_hatched_at
from maculamap_app.drawing.scenes import ESTIMATE, WIDTH
from maculamap_app.ui.views.colour_bar import ColourBar
from maculamap_app.ui.views.pane import Pane
from maculamap_app.ui.widgets import ElidedLabel
from maculamap_app.viewer.state.session import Session
from maculamap_app.viewer.state.viewer_model import ViewerModel
from maculamap_app.viewer.views.map_view import MapView


def readout_text(estimate: Estimate, place: Place) -> str:
    """The thickness at a place with its interval, or nothing where the map is blank."""
    reading = reading_at(estimate, *place)
    if reading is None:
        return ""
    hatched = "Hatched · " * is_hatched_at(estimate, place)
    return f"{hatched}{reading.value_text} µm, 90%: {reading.range_text}"


class MapPane(Pane):
    def __init__(self, session: Session, viewer: ViewerModel, *, compact: bool = False) -> None:
        """A compact pane is the map alone, and leaves its colour bar and readout to its owner."""
        super().__init__()
        self._session, self._is_compact = session, compact
        self.view = MapView(session, viewer.section)
        self.title, self.readout, self.colour_bar = (
            ElidedLabel("heading"),
            ElidedLabel(),
            ColourBar(28 if compact else 32),
        )
        self.readout.setAlignment(Qt.AlignmentFlag.AlignRight | Qt.AlignmentFlag.AlignVCenter)
        if compact:
            self.arrange([], self.view, [])
            self.view.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Ignored)
            self.view.setMinimumWidth(90)
        else:
            self.arrange([self.title, None, self.readout], self.view, [self.colour_bar])
        session.changed.connect(self._refresh)
        session.cursor.changed.connect(self._refresh)
        self._refresh()

    def _refresh(self) -> None:
        scene, readout = self._session.scene, self._readout()
        self.colour_bar.set_scale(scene.scale if scene else None)
        self.readout.setText(readout)
        self.title.setText(scene.title if scene else "Estimated thickness")
        if not self._is_compact:
            needed_px = self.title.sizeHint().width() + self.readout.sizeHint().width()
            self.title.setVisible(not readout or self.width() >= needed_px)

    def _readout(self) -> str:
        session = self._session
        estimate, scene, place = session.estimate, session.scene, session.cursor.value
        reading = reading_at(estimate, *place) if estimate and place else None
        if not (estimate and reading and scene and place):
            return ""
        text = readout_text(estimate, place)
        if scene.scale is None or scene in (session.scenes[ESTIMATE], session.scenes[WIDTH]):
            return text
        value_um = scene.value_at(place)
        is_difference = scene.scale.limits_um[0] < 0
        difference_um = value_um if is_difference else value_um - reading.value_um
        return f"{text} · {scene.short_title} {round(difference_um):+d}"
