"""The error on patients who were set aside, as training goes on."""

import pyqtgraph as pg
from PySide6.QtCore import Qt

from maculamap.training.events import CurvePoint
from maculamap_app.drawing.palette import SCREEN, VIEW_GROUND

RATE_COLOURS = (SCREEN.accent, "#b79cf0", "#7fd6b0", "#f09cc0")


class Curve(pg.PlotWidget):  # type: ignore[misc]
    """The latest fit, with a line for each learning rate. Each fit sets other patients aside."""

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
        self.setLabel("bottom", "Epochs")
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
        last_epoch = max(1, *(one.epoch for one in self.points))
        pen = pg.mkPen(SCREEN.quiet, width=1.5, style=Qt.PenStyle.DashLine)
        name = "The starting model, at your OCT's level"
        self.plot([0, last_epoch], [point.start_um] * 2, pen=pen, name=name)
        for number, rate in enumerate(dict.fromkeys(one.rate for one in self.points)):
            own = [one for one in self.points if one.rate == rate]
            colour = RATE_COLOURS[number % len(RATE_COLOURS)]
            self.plot(
                [one.epoch for one in own],
                [one.error_um for one in own],
                pen=pg.mkPen(colour, width=2),
                symbolBrush=colour,
                symbolPen=None,
                symbolSize=6,
                name=f"Your model, at a learning rate of {rate:g}",
            )
        top_um = max(point.start_um, *(one.error_um for one in self.points))
        self.setRange(xRange=(0, last_epoch), yRange=(0, 1.05 * top_um))
