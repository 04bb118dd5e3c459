"""The network's stages: a strip of tiles to choose from, and a tab that sets them side by side."""

import numpy as np
from PySide6.QtCore import QRectF, Qt
from PySide6.QtGui import QPainterPath, QPaintEvent, QShowEvent
from PySide6.QtWidgets import QAbstractButton, QSizePolicy, QWidget

from maculamap.estimate.estimator import Estimate
from maculamap_app.drawing.canvas import Align, canvas_on
from maculamap_app.drawing.palette import RAISED, SCREEN, SELECTED, VIEW_GROUND
from maculamap_app.drawing.scenes import ESTIMATE, HARDLY_UM, stage_changes_um, stage_key
from maculamap_app.ui.views.scene_view import ColourBar, SceneView
from maculamap_app.ui.views.surface_view import SurfaceView
from maculamap_app.ui.widgets import ElidedLabel, column, label, row
from maculamap_app.viewer.state.session import Session
from maculamap_app.viewer.state.viewer_model import ViewerModel

LEAST_HEIGHT_PX, ROOM_FOR_WORDS_PX = 60, 64
NOT_LAYERS = "Each is one U-Net's map of the whole thickness, not a layer of the retina."


class Tile(QAbstractButton):
    """A scene's picture, with its name and its job beside it, or in a narrow tile on it."""

    def __init__(self, key: str, session: Session) -> None:
        super().__init__()
        self.key, self._session = key, session
        self.setAccessibleName(session.scenes[key].short_title)
        self.setFocusPolicy(Qt.FocusPolicy.TabFocus)
        self.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Ignored)
        self.clicked.connect(lambda: session.options.update(scene=key))

    def paintEvent(self, event: QPaintEvent) -> None:
        scene, whole = self._session.scenes.get(self.key), QRectF(self.rect())
        side = min(self.width(), self.height()) - 6
        box, is_chosen = QRectF(3, 3, side, side), scene and scene is self._session.scene
        with canvas_on(self, self.width(), self.height(), SCREEN) as canvas:
            canvas.fill(whole, SELECTED if is_chosen else RAISED)
            canvas.fill(box, VIEW_GROUND)
            if self.hasFocus():
                (frame := QPainterPath()).addRect(whole.adjusted(0, 0, -1, -1))
                canvas.stroke(frame, SCREEN.accent)
            if scene is None:
                return
            canvas.picture(box, scene.thumbnail)
            words = whole.adjusted(side + 10, 8, -3, -4)
            if words.width() < ROOM_FOR_WORDS_PX:
                canvas.fill(band := box.adjusted(0, side - 17, 0, 0), "#b0000000")
                canvas.text(band, scene.short_title, 12, "white", Align.AlignCenter)
            else:
                canvas.text(words, scene.short_title, 13, bold=True)
                canvas.text(words.adjusted(0, 20, 0, 0), scene.job, 12, SCREEN.quiet)


class Strip(QWidget):
    """A tile for the network's input, for each of its stages, and for the estimate."""

    def __init__(self, session: Session) -> None:
        super().__init__()
        self._session = session
        self.tiles: dict[str, Tile] = {}
        self._row = row(spacing=6)
        self.setLayout(self._row)
        self.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Ignored)
        self.setMinimumHeight(LEAST_HEIGHT_PX)
        session.changed.connect(self._refresh)
        self._refresh()

    def _refresh(self) -> None:
        keys = list(self._session.scenes)
        if not (keys and self._session.is_in_motion):
            self.update()
        # Between photos the empty tiles stay, so that nothing jumps.
        if keys and (keys := keys[: keys.index(ESTIMATE) + 1]) != list(self.tiles):
            for tile in self.tiles.values():
                tile.hide()
                tile.deleteLater()
            self.tiles = {key: Tile(key, self._session) for key in keys}
            for tile in self.tiles.values():
                self._row.addWidget(tile, 1)


class StageColumn(QWidget):
    def __init__(self, session: Session, viewer: ViewerModel) -> None:
        super().__init__()
        self.title, self.change = ElidedLabel("heading"), ElidedLabel("quiet")
        self.flat = SceneView(session.cursor, "Network stage")
        self.flat.setMinimumWidth(40)
        self.surface = SurfaceView(None, viewer.camera, session.cursor)
        self.surface.setMinimumWidth(40)
        self.setLayout(layout := column(self.title, self.change, spacing=2))
        for view in (self.flat, self.surface):
            layout.addWidget(view, 1)


class StagesPanel(QWidget):
    def __init__(self, session: Session, viewer: ViewerModel) -> None:
        super().__init__()
        self._session, self._viewer = session, viewer
        self.columns: list[StageColumn] = []
        self.verdict, self._colour_bar = label(wrap=True), ColourBar()
        self._colour_bar.setFixedWidth(300)
        self._row, foot = row(), row(self.verdict, self._colour_bar, grow=self.verdict)
        self.setLayout(column(self._row, foot, grow=self._row))
        session.changed.connect(self._refresh)

    def showEvent(self, event: QShowEvent) -> None:
        self._refresh()

    def _refresh(self) -> None:
        if not self.isVisible():
            return
        session, estimate = self._session, self._session.estimate
        stages = range(1, len(estimate.stages_um) + 1) if estimate else range(0)
        scenes = [session.scenes.get(key) for key in (*map(stage_key, stages), ESTIMATE)]
        while len(self.columns) < len(scenes):
            self.columns.append(StageColumn(session, self._viewer))
            self._row.addWidget(self.columns[-1], 1)
        changes = [*_changes(estimate), scenes[-1].job] if estimate and scenes[-1] else [""]
        for number, one in enumerate(self.columns):
            one.setVisible(number < len(scenes))
        for one, scene, change in zip(self.columns, scenes, changes, strict=False):
            one.title.setText(scene.title.replace("Network stage", "Stage") if scene else "")
            one.change.setText(change)
            one.flat.show_scene(scene)
            one.surface.show_scene(scene, session.options.value.exaggeration)
        self.verdict.setText(f"{_verdict(estimate)} {NOT_LAYERS}" if estimate else "")
        self._colour_bar.set_scale(session.options.value.scale)


def _changes(estimate: Estimate) -> list[str]:
    most_um = np.nanmax(abs(stage_changes_um(estimate)), axis=(1, 2))
    sources = "a typical eye", *(f"stage {number}" for number in range(1, len(most_um)))
    return [
        f"{'Hardly differs' if one < HARDLY_UM else f'Up to {one:.0f} µm'} from {source}"
        for one, source in zip(most_um, sources, strict=True)
    ]


def _verdict(estimate: Estimate) -> str:
    spread_um = float(np.nanmax(np.ptp(estimate.stages_um, axis=0)))
    if len(estimate.stages_um) == 1:
        return "This model has one stage."
    if spread_um < HARDLY_UM:
        return f"In this eye the stages hardly differ: by under {HARDLY_UM:.0f} µm everywhere."
    return f"In this eye the stages differ by up to {spread_um:.0f} µm."
