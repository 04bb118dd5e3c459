"""The 2D map with its handles, readout and colour bar, and its sectors as a bullseye."""

import cmath
import math
from functools import partial

import pyqtgraph as pg
from PySide6.QtCore import QPointF, QRectF, Qt
from PySide6.QtGui import QPaintEvent
from PySide6.QtWidgets import QSizePolicy, QWidget

from maculamap.estimate.estimator import Estimate
from maculamap.estimate.readings import reading_at
from maculamap.geometry.shapes import Place, Point, Square
from maculamap.thickness.profiles import value_at
from maculamap_app.drawing.bullseye import Bullseye, draw_bullseye
from maculamap_app.drawing.canvas import canvas_on
from maculamap_app.drawing.palette import SCREEN
from maculamap_app.drawing.scenes import ESTIMATE, WIDTH
from maculamap_app.ui.state import State
from maculamap_app.ui.views.flat_view import UNIT_SQUARE, DraggedLine, line_pen, nudged
from maculamap_app.ui.views.scene_view import ColourBar, SceneView
from maculamap_app.ui.widgets import ElidedLabel, Pane
from maculamap_app.viewer.state.options import SectionLine
from maculamap_app.viewer.state.session import Session
from maculamap_app.viewer.state.viewer_model import ViewerModel

SECTION_TURN_DEGREES = 5
HANDLE_PX = 50
NO_ESTIMATE = "This photo has no estimate."


class MapView(SceneView):
    def __init__(self, session: Session, section: State[SectionLine]) -> None:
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

    def nudge(self, across: float, down: float) -> None:
        """Moves the section's line if that is shown, else the grid, else the cursor."""
        options, estimate = self.session.options.value, self.session.estimate
        moved = partial(nudged, across=across, down=down)
        if estimate is None:
            return
        if options.section:
            section = self._section.value
            self._section.set(SectionLine(moved(section.start), moved(section.end)))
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
        start, end = complex(*self._section.value.start), complex(*self._section.value.end)
        half = (end - start) / 2 * cmath.rect(1, math.radians(-steps * SECTION_TURN_DEGREES))
        start, end = (start + end) / 2 - half, (start + end) / 2 + half
        self._section.set(SectionLine((start.real, start.imag), (end.real, end.imag)))

    def _refresh(self) -> None:
        scene, estimate = self.session.scene, self.session.estimate
        options = self.session.options.value
        self.show_grid(estimate.macula if estimate and (options.grid or options.values) else None)
        self.line.setVisible(bool(scene) and options.section)
        self.grid_handle.setVisible(bool(scene) and options.grid)
        self.shows_values = options.values and not (options.section or options.sectors)
        self.why_empty = NO_ESTIMATE if self.session.examination else ""
        self.show_scene(scene)
        if estimate and not self.grid_handle.moving:
            self.grid_handle.setPos(QPointF(*estimate.macula.fovea_place))

    def _place_line(self) -> None:
        ends = Point(*self._section.value.start), Point(*self._section.value.end)
        if ends != self.line.ends:
            self.line.place(*ends)

    def _line_moved(self, start: Point, end: Point) -> None:
        self._section.set(SectionLine(start, end))

    def _grid_dragged(self) -> None:
        if self.grid_handle.moving:
            self.session.move_grid(self.grid_handle.pos().toTuple(), final=False)

    def _grid_dropped(self) -> None:
        self.session.move_grid(self.grid_handle.pos().toTuple())


def readout_text(estimate: Estimate, place: Place) -> str:
    """The thickness at a place with its interval, or nothing where the map is blank."""
    reading = reading_at(estimate, *place)
    if reading is None:
        return ""
    hatched = "Hatched · " * bool(value_at(estimate.hatched, place))
    return f"{hatched}{reading.value_text} µm, 90%: {reading.range_text}"


class MapPane(Pane):
    def __init__(self, session: Session, viewer: ViewerModel, *, compact: bool = False) -> None:
        """A compact pane is the map alone, and leaves its colour bar and readout to its owner."""
        super().__init__()
        self._session, self._is_compact = session, compact
        self.view = MapView(session, viewer.section)
        self.title, self.readout = ElidedLabel("heading"), ElidedLabel()
        self.colour_bar = ColourBar(28 if compact else 32)
        self.readout.setAlignment(Qt.AlignmentFlag.AlignRight | Qt.AlignmentFlag.AlignVCenter)
        if compact:
            self.arrange([], self.view, [])
            self.view.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Ignored)
            self.view.setMinimumWidth(90)
        else:
            self.arrange([self.title, None, self.readout], self.view, [self.colour_bar])
        session.changed.connect(self._refresh)
        session.cursor.changed.connect(self._refresh)
        self._refresh()

    def _refresh(self) -> None:
        scene, readout = self._session.scene, self._readout()
        self.colour_bar.set_scale(scene.scale if scene else None)
        self.readout.setText(readout)
        self.title.setText(scene.title if scene else "Estimated thickness")
        if not self._is_compact:
            needed_px = self.title.sizeHint().width() + self.readout.sizeHint().width()
            self.title.setVisible(not readout or self.width() >= needed_px)

    def _readout(self) -> str:
        session = self._session
        estimate, scene, place = session.estimate, session.scene, session.cursor.value
        reading = reading_at(estimate, *place) if estimate and place else None
        if not (estimate and reading and scene and place):
            return ""
        text = readout_text(estimate, place)
        if scene.scale is None or scene in (session.scenes[ESTIMATE], session.scenes[WIDTH]):
            return text
        value_um = scene.value_at(place)
        is_difference = scene.scale.limits_um[0] < 0
        difference_um = value_um if is_difference else value_um - reading.value_um
        return f"{text} · {scene.short_title} {round(difference_um):+d}"


class SectorsPanel(QWidget):
    def __init__(self, session: Session) -> None:
        super().__init__()
        self._session = session
        self.setAccessibleName("ETDRS sectors")
        self.setMinimumSize(150, 170)
        session.changed.connect(self.update)

    @property
    def bullseye(self) -> Bullseye | None:
        scene = self._session.scenes.get(ESTIMATE)
        return scene.bullseye if scene else None

    def paintEvent(self, event: QPaintEvent) -> None:
        if self.bullseye:
            with canvas_on(self, self.width(), self.height(), SCREEN) as canvas:
                draw_bullseye(canvas, QRectF(self.rect()), self.bullseye)
