"""The 2D map, with the grid's handle and the cross-section's line."""

import math
from functools import partial

import pyqtgraph as pg
from PySide6.QtCore import QPointF

from maculamap.geometry.shapes import Point, Square
from maculamap_app.ui.state import State
from maculamap_app.ui.views.flat_view import UNIT_SQUARE, nudged
from maculamap_app.ui.views.handles import DraggedLine, line_pen
from maculamap_app.ui.views.scene_view import SceneView
from maculamap_app.viewer.state.options import Section
from maculamap_app.viewer.state.session import Session

SECTION_TURN_DEGREES = 5
HANDLE_PX = 50
NO_ESTIMATE = "This photo has no estimate."


class MapView(SceneView):
    def __init__(self, session: Session, section: State[Section]) -> None:
        super().__init__(session.cursor, "Thickness map")
        self.session = session
        self._section = section
        self.line = self.add(DraggedLine("w"), 10)
        clear = pg.mkBrush(0, 0, 0, 0)
        ring = pg.TargetItem(
            size=HANDLE_PX, symbol="o", pen=line_pen("w", 2), brush=clear, hoverBrush=clear
        )
        self.grid_handle = self.add(ring, 11)
        self.grid_handle.setToolTip("Drag to move the grid")
        self.line.moved.connect(self._line_moved)
        self.grid_handle.sigPositionChanged.connect(self._grid_dragged)
        self.grid_handle.sigPositionChangeFinished.connect(self._grid_dropped)
        section.changed.connect(self._place_line)
        session.changed.connect(self._refresh)
        self._place_line()
        self._refresh()

    @property
    def crop_in_view(self) -> Square | None:
        return UNIT_SQUARE if self.session.estimate else None

    @property
    def shows_values(self) -> bool:
        options = self.session.options.value
        return options.values and not (options.section or options.sectors)

    @property
    def why_empty(self) -> str:
        return NO_ESTIMATE if self.session.examination else ""

    def nudge(self, across: float, down: float) -> None:
        """Moves the section's line if that is shown, else the grid, else the cursor."""
        options, estimate = self.session.options.value, self.session.estimate
        moved = partial(nudged, across=across, down=down)
        if estimate is None:
            return
        if options.section:
            section = self._section.value
            self._section.set(Section(moved(section.start), moved(section.end)))
        elif options.grid:
            fovea = self.session.review.corrections.fovea
            place = (
                estimate.macula.crop.fractions_of(fovea) if fovea else estimate.macula.fovea_place
            )
            self.session.move_grid(moved(place))
        else:
            super().nudge(across, down)

    def grow(self, steps: int) -> None:
        """Turns the section's line if that is shown."""
        if not self.session.options.value.section:
            super().grow(steps)
            return
        start, end = (
            complex(*place) for place in (self._section.value.start, self._section.value.end)
        )
        angle = math.radians(-steps * SECTION_TURN_DEGREES)
        half = (end - start) / 2 * complex(math.cos(angle), math.sin(angle))
        start, end = (start + end) / 2 - half, (start + end) / 2 + half
        self._section.set(Section((start.real, start.imag), (end.real, end.imag)))

    def _refresh(self) -> None:
        scene, estimate, options = (
            self.session.scene,
            self.session.estimate,
            self.session.options.value,
        )
        self.show_grid(estimate.macula if estimate and (options.grid or options.values) else None)
        self.line.setVisible(bool(scene) and options.section)
        self.grid_handle.setVisible(bool(scene) and options.grid)
        self.show_scene(scene)
        if estimate and not self.grid_handle.moving:
            self.grid_handle.setPos(QPointF(*estimate.macula.fovea_place))

    def _place_line(self) -> None:
        ends = Point(*self._section.value.start), Point(*self._section.value.end)
        if ends != self.line.ends:
            self.line.place(*ends)

    def _line_moved(self, start: Point, end: Point) -> None:
        self._section.set(Section(start, end))

    def _grid_dragged(self) -> None:
        if self.grid_handle.moving:
            self.session.move_grid(self.grid_handle.pos().toTuple(), final=False)

    def _grid_dropped(self) -> None:
        self.session.move_grid(self.grid_handle.pos().toTuple())
