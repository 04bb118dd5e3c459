"""The 3D view with its controls, or the reason that there is none."""

from functools import partial
from typing import TYPE_CHECKING

from PySide6.QtCore import Qt, QTimer
from PySide6.QtWidgets import QMenu, QStackedLayout, QToolButton, QWidget

from maculamap_app.exports.handout import retina_picture
from maculamap_app.scenes import Scene
from maculamap_app.viewer.state.options import PRESET_VIEWS
from maculamap_app.viewer.state.session import Session
from maculamap_app.viewer.state.shared import Shared
from maculamap_app.viewer.theme import VIEW_GROUND
from maculamap_app.viewer.views.pane import Pane
from maculamap_app.viewer.widgets import button, label, slider, toggle

if TYPE_CHECKING:
    from maculamap_app.viewer.views.surface_view import SurfaceView

MAX_EXAGGERATION = 20
SURFACE_UPDATE_MS = 100
DRAPE_PX = 384


class SurfacePane(Pane):
    def __init__(self, session: Session, shared: Shared) -> None:
        super().__init__()
        self._session, self._shared = session, shared
        options = shared.options
        self.view: SurfaceView | None = None
        self.notice = label("", "quiet", wrap=True)
        self.notice.setAlignment(Qt.AlignmentFlag.AlignCenter)
        self.notice.setStyleSheet(f"background: {VIEW_GROUND}; padding: 16px")
        self._host = QWidget()
        self._host.setMinimumSize(160, 140)
        self._stack = QStackedLayout(self._host)
        self._stack.addWidget(self.notice)
        self._drape = toggle(
            "Photo", lambda on: options.update(draped=on), "Drape with the photo (T)"
        )
        self._exaggeration = slider(
            "Height exaggeration",
            1,
            MAX_EXAGGERATION,
            options.value.exaggeration,
            lambda times: options.update(exaggeration=times),
        )
        self.stated_height, self._width = label(), label("", "quiet")
        self.stated_height.setMinimumWidth(76)
        reset = button("Reset", lambda: shared.camera.set(PRESET_VIEWS["Oblique"]), "(Home)")
        top = [label("3D surface", "heading"), None, self._drape, self._presets(), reset]
        self.arrange(top, self._host, [self.stated_height, self._exaggeration, self._width])

        # While the crop is dragged, the 2D map comes first and the surface follows a little behind.
        self._is_stale = False
        self._pause = QTimer(self, singleShot=True, interval=SURFACE_UPDATE_MS)
        self._pause.timeout.connect(self._catch_up)
        session.changed.connect(self._refresh)
        session.cursor.changed.connect(self._place_cursor)
        shared.graphics.decided.connect(self._start)
        self._start()

    @property
    def scene(self) -> Scene | None:
        scene, examination = self._session.scene, self._session.examination
        if scene and examination and self._shared.options.value.draped:
            return scene.draped(
                retina_picture(examination.photo, examination.crop_or_guess, DRAPE_PX)
            )
        return scene

    def _presets(self) -> QToolButton:
        widget = button("View ▾")
        menu = QMenu(widget)
        for name, camera in PRESET_VIEWS.items():
            menu.addAction(name, partial(self._shared.camera.set, camera))
        widget.setMenu(menu)
        widget.setPopupMode(QToolButton.ToolButtonPopupMode.InstantPopup)
        return widget

    def _start(self) -> None:
        self.notice.setText(self._shared.graphics.message)
        if self._shared.graphics.is_available and self.view is None:
            from maculamap_app.viewer.views.surface_view import SurfaceView

            # In a native window of its own, OpenGL composites this view alone, not the whole window.
            self._host.setAttribute(Qt.WidgetAttribute.WA_DontCreateNativeAncestors)
            self._host.setAttribute(Qt.WidgetAttribute.WA_NativeWindow)
            self.view = SurfaceView(self._shared.camera, self._host)
            self.view.hovered.connect(self._session.cursor.set)
            self._stack.setCurrentIndex(self._stack.addWidget(self.view))
        self._refresh()

    def _refresh(self) -> None:
        self._is_stale = True
        if self._session.is_settled or self._session.scene is None or not self._pause.isActive():
            self._catch_up()

    def _catch_up(self) -> None:
        if not self._is_stale:
            return
        self._is_stale = False
        self._pause.start()
        session, options = self._session, self._shared.options.value
        scene = session.scene
        self._drape.setChecked(options.draped)
        self._exaggeration.setValue(options.exaggeration)
        self.stated_height.setText(f"Height ×{options.exaggeration}")
        self._width.setText(f"  ≈ {scene.field_mm:.1f} mm wide" if scene else "")
        if self.view:
            self.view.show_scene(self.scene, options.exaggeration)

    def _place_cursor(self) -> None:
        if self.view:
            self.view.show_cursor(self._session.cursor.value)
