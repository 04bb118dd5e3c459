"""Render the 3D scene to a picture. This loads VTK, so import it once `OpenGLSupport` is ready.

An OpenGL widget inside a window makes Qt composite that whole window with OpenGL, which halves the
speed of the 2D views on a software driver, and makes the window vanish and reopen as it is added.
"""

import numpy as np
from PySide6.QtCore import QCoreApplication, QPointF, QSize
from PySide6.QtGui import QImage, QResizeEvent
from pyvistaqt import QtInteractor
from shiboken6 import isValid

from maculamap.geometry.shapes import Place
from maculamap.thickness.surface import first_hit, middle_point, view_axes
from maculamap_app.drawing.palette import VIEW_GROUND
from maculamap_app.ui.views.camera import Camera
from maculamap_app.ui.views.surface_actors import SurfaceActors

VIEW_ANGLE_DEGREES = 20
HALF_VIEW = np.tan(np.radians(VIEW_ANGLE_DEGREES / 2))
POINTS_PER_INCH = 72


class SurfaceRenderer:
    def __init__(self, *, large: bool) -> None:
        self._plotter = QtInteractor(multi_samples=0, auto_update=False, lighting="none")
        self._plotter.set_background(VIEW_GROUND)
        self.actors = SurfaceActors(self._plotter.renderer, large=large)

    def render(self, camera: Camera, size: QSize, pixel_ratio: float, *, smooth: bool) -> QImage:
        plotter = self._plotter
        wanted = size * (pixel_ratio / plotter.devicePixelRatioF())
        if wanted != plotter.size():
            plotter.resize(wanted)
            # Qt keeps this event from a hidden widget, which would keep its old buffers.
            QCoreApplication.sendEvent(plotter, QResizeEvent(wanted, QSize()))
        plotter.render_window.SetDPI(round(POINTS_PER_INCH * pixel_ratio))
        plotter.renderer.SetUseFXAA(smooth)
        self._aim(camera, size)
        image: QImage = plotter.grabFramebuffer()
        image.reinterpretAsFormat(QImage.Format.Format_RGB32)
        return image

    def place_under(self, position: QPointF, camera: Camera, size: QSize) -> Place | None:
        scene, exaggeration = self.actors.scene, self.actors.exaggeration
        if scene is None:
            return None
        right, up, backward = view_axes(camera.azimuth_degrees, camera.elevation_degrees)
        across, down = position.x() - size.width() / 2, position.y() - size.height() / 2
        ray = (right * across - up * down) * 2 * HALF_VIEW / size.height() - backward
        origin = middle_point(exaggeration) + backward * self._distance_mm(camera, size)
        return first_hit(scene.heights_um, scene.field_mm, exaggeration, origin, ray)

    def close(self) -> None:
        # As the program ends, Qt may have deleted the plotter first.
        if isValid(self._plotter) and isValid(self._plotter.render_timer):
            self._plotter.close()

    def _distance_mm(self, camera: Camera, size: QSize) -> float:
        """The camera's distance at which the surface and its labels fit, however turned."""
        half_height_in_fields = max(0.74, 0.86 * size.height() / size.width())
        return float(self.actors.field_mm * half_height_in_fields / camera.zoom / HALF_VIEW)

    def _aim(self, camera: Camera, size: QSize) -> None:
        _, up, backward = view_axes(camera.azimuth_degrees, camera.elevation_degrees)
        middle, distance_mm = (
            middle_point(self.actors.exaggeration),
            self._distance_mm(camera, size),
        )
        lens = self._plotter.renderer.GetActiveCamera()
        lens.SetViewAngle(VIEW_ANGLE_DEGREES)
        lens.SetFocalPoint(middle)
        lens.SetPosition(middle + backward * distance_mm)
        lens.SetViewUp(up)
        lens.SetClippingRange(distance_mm / 20, distance_mm + 4 * self.actors.field_mm)
        self.actors.face(backward)
