"""The interactive 3D surface."""

from dataclasses import replace
from typing import TYPE_CHECKING

import numpy as np
from PySide6.QtCore import QEvent, QPointF, QRectF, Qt, QTimer
from PySide6.QtGui import (
    QColor,
    QImage,
    QKeyEvent,
    QMouseEvent,
    QPainter,
    QPaintEvent,
    QShowEvent,
    QWheelEvent,
)
from PySide6.QtWidgets import QWidget

from maculamap.geometry.shapes import Place
from maculamap_app.drawing.block import Block, Line
from maculamap_app.drawing.canvas import Align, Canvas
from maculamap_app.drawing.figures import draw_stamp
from maculamap_app.drawing.palette import SCREEN, VIEW_GROUND
from maculamap_app.drawing.scenes import Scene
from maculamap_app.drawing.surface import Camera, Surface, draw_surface, draw_top, text_px
from maculamap_app.ui.opengl import OpenGLSupport
from maculamap_app.ui.state import State
from maculamap_app.ui.views.flat_view import SIZE_KEYS
from maculamap_app.ui.widgets import ARROWS

if TYPE_CHECKING:
    from maculamap_app.ui.views.surface_renderer import SurfaceRenderer

DEGREES_PER_PX = 0.4
DEGREES_PER_KEY = 6
REST_MS, WAIT_MS = 180, 10
PRESET_VIEWS = {
    "oblique": ("Oblique", Camera()),
    "above": ("From above", Camera(0, 89.9)),
    "inferior": ("From inferior", Camera(0, 12)),
    "left": ("From the left", Camera(-90, 12)),
    "right": ("From the right", Camera(90, 12)),
}
"""A title and a camera, by ID."""


class SurfaceView(QWidget):
    """A turntable: the surface can be turned and tilted, but never rolled or seen from below.

    It is drawn as exports draw it until OpenGL takes over, so it never makes anyone wait.
    """

    def __init__(
        self, opengl: OpenGLSupport | None, camera: State[Camera], cursor: State[Place | None]
    ) -> None:
        super().__init__()
        self.setAccessibleName("3D surface")
        self.setAttribute(Qt.WidgetAttribute.WA_OpaquePaintEvent)
        self.setFocusPolicy(Qt.FocusPolicy.StrongFocus)
        self.setMouseTracking(True)
        self.setMinimumSize(110, 90)
        self.surface: Surface | None = None
        self.renderer: SurfaceRenderer | None = None
        self._opengl, self._camera, self._cursor = opengl, camera, cursor
        self._cut: Line | None = None
        self._dragged_from: QPointF | None = None
        self._rest = QTimer(self, singleShot=True, interval=REST_MS)
        self._rest.timeout.connect(self._rested)
        self._wait = QTimer(self, singleShot=True, interval=WAIT_MS)
        self._wait.timeout.connect(self._stop_waiting)
        self.is_waiting = False
        self._frame = QImage()
        self._drawn: object = None
        camera.changed.connect(self._moved)
        cursor.changed.connect(self.update)

    @property
    def block(self) -> Block | None:
        box = QRectF(self.rect())
        return self.surface.framed(box, self._camera.value, self._cut) if self.surface else None

    def show_scene(self, scene: Scene | None, exaggeration: float) -> None:
        """The mesh is built when it is first painted, so a hidden view costs nothing."""
        self.surface = Surface(scene, exaggeration) if scene else None
        self.update()

    def cut_along(self, line: Line | None) -> None:
        if line != self._cut:
            self._cut = line
            self._moved()

    def picture_of(self, scene: Scene) -> QImage:
        """Another scene as this view would show it, without the cursor."""
        surface = replace(self.surface, scene=scene) if self.surface else Surface(scene)
        block = surface.framed(QRectF(self.rect()), self._camera.value, self._cut)
        return self._frame_of(block, surface)

    def place_under(self, position: QPointF) -> Place | None:
        block, surface = self.block, self.surface
        return block.place_under(position, surface.heights) if block and surface else None

    def wait_a_moment(self) -> None:
        """Leave the next paint empty, so that a new patient's photos reach the screen first."""
        self.is_waiting = True

    def showEvent(self, event: QShowEvent) -> None:
        self.wait_a_moment()

    def paintEvent(self, event: QPaintEvent) -> None:
        if self.is_waiting and not self._wait.isActive():
            self._wait.start()
        block, surface = None if self.is_waiting else self.block, self.surface
        with QPainter(self) as painter:
            if not (block and surface):
                painter.fillRect(self.rect(), VIEW_GROUND)
                return
            painter.drawImage(self.rect(), self._frame_of(block, surface))
            if (place := self._cursor.value) and block.holds(place):
                painter.setRenderHint(QPainter.RenderHint.Antialiasing)
                painter.setPen(QColor("black"))
                painter.setBrush(QColor("white"))
                painter.drawEllipse(
                    QPointF(*block.rim(np.array([place]), surface.heights)[0]), 4, 4
                )

    def _frame_of(self, block: Block, surface: Surface) -> QImage:
        """All but the cursor. It is drawn again only when something in it has changed."""
        ratio, box, top = self.devicePixelRatioF(), QRectF(self.rect()), draw_top
        # Anti-aliasing slows software OpenGL, so it waits for a pause.
        is_smooth = bool(self.renderer) and not self._rest.isActive()
        if (wanted := (block, surface, box, ratio, is_smooth)) == self._drawn:
            return self._frame
        self._drawn, self._frame = wanted, QImage(self.size() * ratio, QImage.Format.Format_RGB32)
        self._frame.setDevicePixelRatio(ratio)
        self._frame.fill(VIEW_GROUND)
        if self.renderer:
            self.renderer.is_smooth, top = is_smooth, self.renderer.draw_top
        with QPainter(self._frame) as painter:
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            canvas, corner = Canvas(painter, SCREEN), Align.AlignRight | Align.AlignBottom
            draw_surface(canvas, block, surface, text_px(box), top)
            draw_stamp(canvas, box, surface.scene.stamp)
            height = f"height ×{surface.exaggeration:g}"
            canvas.text(box.adjusted(0, 0, -4, -1), height, text_px(box), SCREEN.quiet, corner)
        return self._frame

    def mousePressEvent(self, event: QMouseEvent) -> None:
        self._dragged_from = event.position()
        self._cursor.set(None)

    def mouseReleaseEvent(self, event: QMouseEvent) -> None:
        self._dragged_from = None
        self._rest.start()

    def mouseDoubleClickEvent(self, event: QMouseEvent) -> None:
        self._camera.set(Camera())

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        if self._dragged_from is None:
            self._cursor.set(self.place_under(event.position()))
            return
        moved, self._dragged_from = event.position() - self._dragged_from, event.position()
        self._turn(-moved.x() * DEGREES_PER_PX, moved.y() * DEGREES_PER_PX)

    def leaveEvent(self, event: QEvent) -> None:
        self._cursor.set(None)

    def wheelEvent(self, event: QWheelEvent) -> None:
        self._zoom(1.15 ** (event.angleDelta().y() / 120))

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if event.key() in ARROWS:
            across, down = ARROWS[event.key()]
            self._turn(-across * DEGREES_PER_KEY, down * DEGREES_PER_KEY)
        elif event.key() in SIZE_KEYS:
            self._zoom(1.15 ** SIZE_KEYS[event.key()])
        elif event.key() == Qt.Key.Key_Home:
            self._camera.set(Camera())
        else:
            event.ignore()

    def use_opengl(self) -> None:
        from maculamap_app.ui.views.surface_renderer import SurfaceRenderer

        self.renderer = SurfaceRenderer()
        self.destroyed.connect(self.renderer.close)

    def _stop_waiting(self) -> None:
        self.is_waiting = False
        self.update()

    def _turn(self, right_degrees: float, up_degrees: float) -> None:
        self._camera.set(self._camera.value.turned(right_degrees, up_degrees))

    def _zoom(self, factor: float) -> None:
        self._camera.set(self._camera.value.zoomed(factor))

    def _moved(self) -> None:
        self._rest.start()
        self.update()

    def _rested(self) -> None:
        """Starting OpenGL takes a moment, so that waits for a pause in the first turn."""
        is_wanted = self.isVisible() and self._dragged_from is None and not self.renderer
        if is_wanted and self._opengl and self._opengl.is_available:
            self.use_opengl()
        self.update()
