"""Draw a surface's top with OpenGL. This loads VTK, so import it once `OpenGLSupport` is ready.

It renders off screen. An OpenGL widget inside a window makes Qt composite that whole window with
OpenGL, which halves the speed of the 2D views on a software driver, and makes the window vanish and
reopen as it is added.
"""

import numpy as np
import pyvista as pv
from PySide6.QtCore import QCoreApplication, QRect, QSize
from PySide6.QtGui import QImage, QPainter, QResizeEvent
from pyvistaqt import QtInteractor
from shiboken6 import isValid

from maculamap.thickness.surface import grid_quads
from maculamap_app.drawing.block import AMBIENT, LAMPS, Block, chords, heights_at, normals_of
from maculamap_app.drawing.palette import VIEW_GROUND
from maculamap_app.drawing.surface import Surface

MESH_PX = 56
"""An estimate holds no detail that is finer than this; its colours are a texture at full size."""


class SurfaceRenderer:
    """One map's mesh and lamps. The map's side is 1, with x across, y superior and z up."""

    def __init__(self) -> None:
        self.is_smooth = True
        self._plotter = QtInteractor(multi_samples=0, auto_update=False, lighting="none")
        self._plotter.set_background(VIEW_GROUND)
        self._mesh = pv.PolyData()
        self._built: tuple[Surface | None, bytes] = None, b""
        self._texture = pv.Texture(np.zeros((2, 2, 3), np.uint8))
        self._texture.interpolate = True
        self._texture.wrap = pv.Texture.WrapType.CLAMP_TO_EDGE
        mapper = pv.DataSetMapper()
        mapper.SetInputData(self._mesh)
        mapper.scalar_visibility = False
        actor, renderer = pv.Actor(mapper), self._plotter.renderer
        actor.texture, material = self._texture, actor.prop
        material.color, material.ambient, material.diffuse = "white", AMBIENT, 1.0
        material.interpolation, material.specular, material.specular_power = "phong", 0.12, 24
        renderer.AddViewProp(actor)
        for position, strength in LAMPS:
            lamp = pv.Light(position=position, light_type="camera light", intensity=strength)
            renderer.add_light(lamp)

    def draw_top(self, painter: QPainter, block: Block, surface: Surface) -> None:
        """Draw the lit map, on the view's ground, over all that the block could cover."""
        box, plotter = _reach(block, surface) & painter.viewport(), self._plotter
        if box.isEmpty():
            return
        if (surface, block.corners.tobytes()) != self._built:
            self._build(block, surface)
        ratio = painter.device().devicePixelRatioF() / plotter.devicePixelRatioF()
        if (wanted := box.size() * ratio) != plotter.size():
            plotter.resize(wanted)
            # Qt keeps this event from a hidden widget, which would keep its old buffers.
            QCoreApplication.sendEvent(plotter, QResizeEvent(wanted, QSize()))
        plotter.renderer.SetUseFXAA(self.is_smooth)
        right, up, backward = block.axes
        offset = (box.toRectF().center() - block.centre) / block.side
        middle, lens = right * offset.x() - up * offset.y(), plotter.renderer.GetActiveCamera()
        lens.ParallelProjectionOn()
        lens.SetParallelScale(box.height() / 2 / block.side)
        lens.SetFocalPoint(middle)
        lens.SetPosition(middle + 5 * backward)
        lens.SetViewUp(up)
        lens.SetClippingRange(1, 9)
        image: QImage = plotter.grabFramebuffer()
        image.reinterpretAsFormat(QImage.Format.Format_RGB32)
        painter.drawImage(box, image)

    def close(self) -> None:
        # As the program ends, Qt may have deleted the plotter first.
        if isValid(self._plotter) and isValid(self._plotter.render_timer):
            self._plotter.close()

    def _build(self, block: Block, surface: Surface) -> None:
        """Lay rows of points across what the cut leaves, with a row through each corner."""
        corners = block.corners
        downs = np.union1d(
            corners[:, 1], np.linspace(corners[:, 1].min(), corners[:, 1].max(), MESH_PX)
        )
        start, run = chords(corners, np.column_stack([0 * downs, downs]), np.array([1, 0]))
        places = start[:, None] + run[:, None] * np.linspace(0, 1, MESH_PX)[:, None]
        heights, normals = (
            heights_at(values, places) for values in (surface.heights, normals_of(surface.heights))
        )
        points = np.dstack([(places - 0.5) * (1, -1), heights]).reshape(-1, 3)
        quads = grid_quads(np.ones(heights.shape, bool))
        self._mesh.shallow_copy(pv.PolyData.from_regular_faces(points, quads))
        self._mesh.point_data.active_normals = normals.reshape(-1, 3)
        self._mesh.active_texture_coordinates = places.reshape(-1, 2)
        if surface is not self._built[0]:
            rgba = surface.scene.colours
            image = pv.ImageData(dimensions=(len(rgba), len(rgba), 1))
            image.point_data["rgb"] = rgba[..., :3].reshape(-1, 3)
            self._texture.SetInputDataObject(image)
        self._built = surface, corners.tobytes()


def _reach(block: Block, surface: Surface) -> QRect:
    """What the top can cover at any azimuth. It stays the same in an orbit, as the buffers do."""
    radius, (_, up, backward) = 0.71 * block.side, block.axes
    low, high = (one * up[2] * block.side for one in (surface.heights.min(), surface.heights.max()))
    depth = radius * backward[2]
    box = QRect(0, 0, round(2 * radius), round(2 * depth + high - low))
    return box.translated(round(block.centre.x() - radius), round(block.centre.y() - depth - high))
