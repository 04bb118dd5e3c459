"""The 3D view with its controls, and the cross-section along a cut through it."""

import math
from functools import partial

import numpy as np
import pyqtgraph as pg
from PySide6.QtCore import QRectF, Qt, QTimer
from PySide6.QtGui import QBrush, QColor, QPainterPath, QShowEvent
from PySide6.QtWidgets import QGraphicsPathItem, QSizePolicy, QWidget

from maculamap.arrays import Array
from maculamap.geometry.grid import FIELD_MM
from maculamap.thickness.colours import MAX_THICKNESS_UM, TOPCON
from maculamap.thickness.etdrs import direction_names
from maculamap.thickness.profiles import SAMPLES, cross_section, runs_of
from maculamap_app.drawing.palette import SCREEN, VIEW_GROUND
from maculamap_app.drawing.scenes import Scene
from maculamap_app.drawing.surface import Camera
from maculamap_app.ui.state import State
from maculamap_app.ui.views.flat_view import line_pen
from maculamap_app.ui.views.surface_view import PRESET_VIEWS, SurfaceView
from maculamap_app.ui.widgets import (
    ElidedLabel,
    Pane,
    Switch,
    button,
    column,
    drop_down,
    field_slider,
    label,
)
from maculamap_app.viewer.state.options import SectionLine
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
        drape = Switch(options, "draped", "Photo", "Lay the photo over the surface (T)")
        self._width = ElidedLabel("quiet")
        reset = button("Reset", lambda: viewer.camera.set(Camera()), "(Home)")
        presets = {name: partial(viewer.camera.set, view) for name, view in PRESET_VIEWS.values()}
        top = [self._width, None, drape, drop_down("View", presets), reset]
        height = field_slider(options, "exaggeration", "Height exaggeration", 1, MAX_EXAGGERATION)
        self.arrange(
            [] if compact else top, self.view, [] if compact else [label("Height"), height]
        )

        # While the crop is dragged, the 2D map comes first and the surface follows a little behind.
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
        if not (self._session.is_in_motion and self._session.scene):
            self._catch_up()
        elif not self._pause.isActive():
            self._pause.start()

    def _catch_up(self) -> None:
        session, options = self._session, self._viewer.options.value
        scene = session.scene
        self._width.setText(f"≈ {scene.field_mm:.1f} mm wide" if scene else "")
        if (wanted := (scene, options.draped, options.exaggeration)) != self._drawn:
            self._drawn = wanted
            self.view.show_scene(self.scene, options.exaggeration)


class CrossSection(pg.PlotWidget):  # type: ignore[misc]
    def __init__(self, session: Session, section: State[SectionLine]) -> None:
        super().__init__(background=VIEW_GROUND, enableMenu=False)
        self._session, self._section = session, section
        self.setAcceptDrops(False)
        self.setAntialiasing(True)
        self.setMouseEnabled(False, False)
        self.hideButtons()
        self.getPlotItem().layout.setContentsMargins(4, 2, 10, 8)
        self.setYRange(0, MAX_THICKNESS_UM, padding=0.08)
        self.setXRange(0, FIELD_MM, padding=0.01)
        self.getAxis("left").setTicks([TOPCON.ticks])
        self.setLabel("left", "Estimate, µm")
        band = QColor(SCREEN.accent)
        band.setAlpha(60)
        self.low, self.high = (pg.PlotCurveItem(pen=None) for _ in range(2))
        self.middle = pg.PlotCurveItem(pen=line_pen(SCREEN.accent, 2))
        self.addItem(pg.FillBetweenItem(self.low, self.high, band))
        self.hatching = QGraphicsPathItem()
        self.hatching.setPen(pg.mkPen(None))
        self.hatching.setBrush(QBrush(QColor(SCREEN.quiet), Qt.BrushStyle.BDiagPattern))
        self.addItem(self.hatching)
        self.addItem(self.middle)
        self.setTitle("Shaded: the 90% interval", color=SCREEN.quiet, size="12px")
        self.caption = self.getAxis("bottom").label
        session.changed.connect(self._refresh)
        section.changed.connect(self._refresh)

    def showEvent(self, event: QShowEvent) -> None:
        super().showEvent(event)
        self._refresh()

    def _refresh(self) -> None:
        if not self.isVisible():
            return
        estimate, section = self._session.estimate, self._section.value
        curves = self.low, self.middle, self.high
        if estimate is None:
            for curve in curves:
                curve.setData([], [])
            self.hatching.setPath(QPainterPath())
            self.setLabel("bottom", "")
            return
        length_mm = math.dist(section.start, section.end) * estimate.macula.field_mm
        distances_mm = np.linspace(0, length_mm, SAMPLES)
        maps = estimate.low_um, estimate.thickness_um, estimate.high_um
        for curve, values_um in zip(curves, maps, strict=True):
            profile = cross_section(values_um, section.start, section.end)
            curve.setData(distances_mm, profile, connect="finite")
        hatched = cross_section(estimate.hatched.astype(np.float32), section.start, section.end)
        self.hatching.setPath(_spans(hatched >= 0.5, distances_mm))
        self.setXRange(0, max(length_mm, 0.1), padding=0.01)
        names = direction_names(estimate.macula.directions_eye)
        up, left, down, right = (name.lower() for name in names)
        across, downward = np.subtract(section.end, section.start)
        ends = (left, right) if abs(across) >= abs(downward) else (up, down)
        start, end = ends if max(across, downward, key=abs) >= 0 else ends[::-1]
        self.setLabel("bottom", f"≈ mm, from {start} to {end}")


class SectionPanel(QWidget):
    """The surface, cut along the section's line, over the profile along that line."""

    def __init__(self, session: Session, viewer: ViewerModel) -> None:
        super().__init__()
        self.surface = SurfacePane(session, viewer, compact=True)
        self.plot = CrossSection(session, viewer.section)
        self.plot.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Ignored)
        self.setLayout(layout := column(spacing=3))
        layout.addWidget(self.surface, 5)
        layout.addWidget(self.plot, 4)


def _spans(chosen: Array, distances_mm: Array) -> QPainterPath:
    """A rectangle of the plot's full height over each run of chosen samples."""
    path = QPainterPath()
    for run in runs_of(chosen):
        start_mm, end_mm = distances_mm[run][[0, -1]]
        path.addRect(QRectF(start_mm, 0, end_mm - start_mm, MAX_THICKNESS_UM))
    return path
