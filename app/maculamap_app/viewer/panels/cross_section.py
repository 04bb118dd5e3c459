"""Thickness along the section's line, with its 90% interval as a band."""

import math

import numpy as np
import pyqtgraph as pg
from PySide6.QtCore import QRectF, Qt
from PySide6.QtGui import QBrush, QColor, QPainterPath, QShowEvent
from PySide6.QtWidgets import QGraphicsPathItem, QSizePolicy, QWidget

from maculamap.arrays import Array
from maculamap.geometry.grid import FIELD_MM
from maculamap.thickness.colours import MAX_THICKNESS_UM, TOPCON
from maculamap.thickness.etdrs import direction_names
from maculamap.thickness.profiles import SAMPLES, cross_section, runs_of
from maculamap_app.drawing.palette import SCREEN, VIEW_GROUND
from maculamap_app.ui.state import State
from maculamap_app.ui.views.handles import line_pen
from maculamap_app.ui.widgets import column
from maculamap_app.viewer.state.options import Section
from maculamap_app.viewer.state.session import Session
from maculamap_app.viewer.state.viewer_model import ViewerModel
from maculamap_app.viewer.views.surface_pane import SurfacePane


class CrossSection(pg.PlotWidget):  # type: ignore[misc]
    def __init__(self, session: Session, section: State[Section]) -> None:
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
