"""The error on patients who were set aside, as the correction grows."""

import pyqtgraph as pg
from PySide6.QtCore import Qt

from maculamap.training.events import CurvePoint
from maculamap_app.drawing.palette import SCREEN, VIEW_GROUND


class Curve(pg.PlotWidget):  # type: ignore[misc]
    """The latest fit. Each fit sets other patients aside."""

    def __init__(self) -> None:
        super().__init__(background=VIEW_GROUND, enableMenu=False)
        self.points: list[CurvePoint] = []
        self.setAcceptDrops(False)
        self.setAntialiasing(True)
        self.setMouseEnabled(False, False)
        self.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        self.hideButtons()
        self.getPlotItem().layout.setContentsMargins(8, 2, 14, 10)
        self.setLabel("left", "Error on patients set aside, µm")
        self.setLabel("bottom", "Terms in the correction")
        self.addLegend(offset=(10, -10), labelTextColor=SCREEN.text, labelTextSize="12px")
        self.forget()

    def forget(self) -> None:
        self.points = []
        self.clear()
        self.setTitle("Lower is better", color=SCREEN.quiet, size="13px")
        self.setRange(xRange=(0, 10), yRange=(0, 50))

    def add(self, point: CurvePoint) -> None:
        self.points = [*(one for one in self.points if one.fit == point.fit), point]
        self.clear()
        self.setTitle(f"{point.fit}: lower is better", color=SCREEN.quiet, size="13px")
        terms, errors_um = zip(*((one.terms, one.error_um) for one in self.points), strict=True)
        pen = pg.mkPen(SCREEN.quiet, width=1.5, style=Qt.PenStyle.DashLine)
        name, most = "The starting model, at your OCT's level", max(1, *terms)
        self.plot([0, most], [errors_um[0]] * 2, pen=pen, name=name)
        self.plot(
            terms,
            errors_um,
            pen=pg.mkPen(SCREEN.accent, width=2),
            symbolBrush=SCREEN.accent,
            symbolPen=None,
            symbolSize=6,
            name="Your model",
        )
        self.setRange(xRange=(0, most), yRange=(0, 1.05 * max(errors_um)))
