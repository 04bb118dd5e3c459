"""The interactive 3D surface. Importing this loads VTK, so only do it once `Graphics` is ready."""

from typing import Any

import numpy as np
from PySide6.QtCore import QEvent, QPointF, Qt, QTimer, Signal
from PySide6.QtGui import QKeyEvent, QMouseEvent, QResizeEvent, QWheelEvent
from PySide6.QtWidgets import QWidget
from pyvistaqt import QtInteractor

from maculamap.thickness.profiles import Place
from maculamap.thickness.surface import first_hit, middle_point, view_axes
from maculamap_app.scenes import Scene
from maculamap_app.viewer.state.options import Camera, State
from maculamap_app.viewer.theme import VIEW_GROUND
from maculamap_app.viewer.views.flat_view import ARROWS, SIZE_KEYS
from maculamap_app.viewer.views.surface_actors import SurfaceActors

VIEW_ANGLE_DEGREES = 20
DEGREES_PER_PX = 0.4
DEGREES_PER_KEY = 6
REST_MS = 180


class SurfaceView(QtInteractor):  # type: ignore[misc]
    """A turntable: the surface can be turned and tilted, but never rolled or seen from below."""

    hovered = Signal(object)

    def __init__(self, camera: State[Camera], parent: QWidget, *, large: bool = False) -> None:
        super().__init__(parent, multi_samples=0, auto_update=False, lighting="none")
        self.setAcceptDrops(False)
        self.setAccessibleName("3D surface")
        self.set_background(VIEW_GROUND)
        self._camera_state = camera
        self._actors = SurfaceActors(self.renderer, large=large)
        self._is_always_smooth = large
        self._dragged_from: QPointF | None = None
        self._rest = QTimer(self, singleShot=True, interval=REST_MS)
        self._rest.timeout.connect(self._draw_smoothly)
        camera.changed.connect(self._aim)

    def show_scene(self, scene: Scene | None, exaggeration: float) -> None:
        self._actors.show(scene, exaggeration)
        self._aim()

    def show_cursor(self, place: Place | None) -> None:
        self._actors.show_cursor(place)
        self._draw_quickly()

    def mousePressEvent(self, event: QMouseEvent) -> None:
        self._dragged_from = event.position()
        self.hovered.emit(None)

    def mouseReleaseEvent(self, event: QMouseEvent) -> None:
        self._dragged_from = None

    def mouseDoubleClickEvent(self, event: QMouseEvent) -> None:
        self._camera_state.set(Camera())

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        if self._dragged_from is None:
            self.hovered.emit(self.place_under(event.position()))
            return
        moved, self._dragged_from = event.position() - self._dragged_from, event.position()
        self._turn(-moved.x() * DEGREES_PER_PX, moved.y() * DEGREES_PER_PX)

    def leaveEvent(self, event: QEvent) -> None:
        self.hovered.emit(None)

    def wheelEvent(self, event: QWheelEvent) -> None:
        self._zoom(1.15 ** (event.angleDelta().y() / 120))

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if event.key() in ARROWS:
            across, down = ARROWS[event.key()]
            self._turn(-across * DEGREES_PER_KEY, down * DEGREES_PER_KEY)
        elif event.key() in SIZE_KEYS:
            self._zoom(1.15 ** SIZE_KEYS[event.key()])
        elif event.key() == Qt.Key.Key_Home:
            self._camera_state.set(Camera())
        else:
            event.ignore()

    def resizeEvent(self, event: QResizeEvent) -> None:
        self._aim()
        super().resizeEvent(event)

    def closeEvent(self, event: Any) -> None:
        self._rest.stop()
        super().closeEvent(event)

    def _turn(self, right_degrees: float, up_degrees: float) -> None:
        self._camera_state.set(self._camera_state.value.turned(right_degrees, up_degrees))

    def _zoom(self, factor: float) -> None:
        self._camera_state.set(self._camera_state.value.zoomed(factor))

    def _aim(self) -> None:
        if self._closed:
            return
        wanted, actors = self._camera_state.value, self._actors
        _, up, backward = view_axes(wanted.azimuth_degrees, wanted.elevation_degrees)
        aspect = self.width() / max(self.height(), 1)
        half_height_mm = actors.field_mm * max(0.74, 0.82 / aspect) / wanted.zoom
        distance_mm = half_height_mm / np.tan(np.radians(VIEW_ANGLE_DEGREES / 2))
        camera = self.renderer.GetActiveCamera()
        camera.SetViewAngle(VIEW_ANGLE_DEGREES)
        middle = middle_point(actors.exaggeration)
        camera.SetFocalPoint(middle)
        camera.SetPosition(middle + backward * distance_mm)
        camera.SetViewUp(up)
        camera.SetClippingRange(distance_mm / 20, distance_mm + 4 * actors.field_mm)
        actors.face(backward)
        self._draw_quickly()

    def place_under(self, position: QPointF) -> Place | None:
        scene, camera = self._actors.scene, self.renderer.GetActiveCamera()
        if scene is None:
            return None
        wanted = self._camera_state.value
        right, up, backward = view_axes(wanted.azimuth_degrees, wanted.elevation_degrees)
        per_px = 2 * np.tan(np.radians(VIEW_ANGLE_DEGREES / 2)) / self.height()
        across, down = position.x() - self.width() / 2, position.y() - self.height() / 2
        ray = (right * across - up * down) * per_px - backward
        origin = np.array(camera.GetPosition())
        return first_hit(scene.heights_um, scene.field_mm, self._actors.exaggeration, origin, ray)

    def _draw_quickly(self) -> None:
        """Anti-aliasing slows software OpenGL, so it waits for a pause, except on the stage."""
        self.renderer.SetUseFXAA(self._is_always_smooth)
        self.update()
        self._rest.start()

    def _draw_smoothly(self) -> None:
        self.renderer.SetUseFXAA(True)
        self.update()
