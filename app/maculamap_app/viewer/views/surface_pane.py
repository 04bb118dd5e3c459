"""The 3D view with its controls."""

from functools import partial

from PySide6.QtCore import QTimer

from maculamap_app.drawing.scenes import Scene
from maculamap_app.drawing.surface import Camera
from maculamap_app.ui.views.pane import Pane
from maculamap_app.ui.views.surface_view import PRESET_VIEWS, SurfaceView
from maculamap_app.ui.widgets import ElidedLabel, button, drop_down, label, slider, toggle
from maculamap_app.viewer.state.session import Session
from maculamap_app.viewer.state.viewer_model import ViewerModel

MAX_EXAGGERATION = 20
SURFACE_UPDATE_MS = 250
DRAPE_PX = 384


class SurfacePane(Pane):
    def __init__(self, session: Session, viewer: ViewerModel, *, compact: bool = False) -> None:
        """A compact pane is the surface alone."""
        super().__init__()
        self._session, self._viewer = session, viewer
        options = viewer.options
        self.view = SurfaceView(viewer.opengl, viewer.camera, session.cursor)
        self._drape = toggle(
            "Photo", lambda on: options.update(draped=on), "Lay the photo over the surface (T)"
        )
        self._exaggeration = slider(
            "Height exaggeration",
            1,
            MAX_EXAGGERATION,
            options.value.exaggeration,
            lambda times: options.update(exaggeration=times),
        )
        self._width = ElidedLabel("quiet")
        reset = button("Reset", lambda: viewer.camera.set(Camera()), "(Home)")
        presets = {name: partial(viewer.camera.set, view) for name, view in PRESET_VIEWS.values()}
        top = [self._width, None, self._drape, drop_down("View", presets), reset]
        foot = [label("Height"), self._exaggeration]
        self.arrange([] if compact else top, self.view, [] if compact else foot)

        # While the crop is dragged, the 2D map comes first and the surface follows a little behind.
        self._is_stale = False
        self._drawn: object = None
        self._pause = QTimer(self, singleShot=True, interval=SURFACE_UPDATE_MS)
        self._pause.timeout.connect(self._catch_up)
        session.changed.connect(self._refresh)
        session.opened.connect(self.view.wait_a_moment)
        viewer.section.changed.connect(self._cut)
        self._refresh()

    @property
    def scene(self) -> Scene | None:
        scene, examination = self._session.scene, self._session.examination
        if scene and examination and self._viewer.options.value.draped:
            return scene.draped(
                examination.photo.anonymous_patch(examination.crop_or_guess, DRAPE_PX).retina
            )
        return scene

    def _cut(self) -> None:
        line, is_shown = self._viewer.section.value, self._viewer.options.value.section
        self.view.cut_along((line.start, line.end) if is_shown else None)

    def _refresh(self) -> None:
        self._cut()
        self._is_stale = True
        if (
            not self._session.is_in_motion
            or self._session.scene is None
            or not self._pause.isActive()
        ):
            self._catch_up()

    def _catch_up(self) -> None:
        if not self._is_stale:
            return
        self._is_stale = False
        self._pause.start()
        session, options = self._session, self._viewer.options.value
        scene = session.scene
        self._drape.setChecked(options.draped)
        self._exaggeration.setValue(options.exaggeration)
        self._width.setText(f"≈ {scene.field_mm:.1f} mm wide" if scene else "")
        if (wanted := (scene, options.draped, options.exaggeration)) != self._drawn:
            self._drawn = wanted
            self.view.show_scene(self.scene, options.exaggeration)
