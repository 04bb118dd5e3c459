"""The photo, the estimate, the OCT and their difference, in four columns."""

from functools import partial

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QGridLayout, QLabel, QWidget

from maculamap.geometry.shapes import Place
from maculamap.thickness.etdrs import Sector
from maculamap_app.drawing.oct_comparison import (
    COLUMNS,
    DIFFERENCE,
    ESTIMATE_COLUMN,
    ESTIMATED,
    MEASURED,
    OctComparison,
    Row,
)
from maculamap_app.drawing.palette import SCREEN
from maculamap_app.drawing.scenes import Scene
from maculamap_app.drawing.surface import Camera
from maculamap_app.ui.opengl import OpenGLSupport
from maculamap_app.ui.state import State
from maculamap_app.ui.theme import DIM
from maculamap_app.ui.views.colour_bar import ColourBar
from maculamap_app.ui.views.pane import Pane
from maculamap_app.ui.views.scene_view import SceneView
from maculamap_app.ui.views.surface_view import SurfaceView
from maculamap_app.ui.widgets import ElidedLabel, column, label, page_of, restyle

OUTSIDE = f"color: {SCREEN.signs}; font-weight: 600"


class FlatPane(Pane):
    def __init__(self, title: str, cursor: State[Place | None]) -> None:
        super().__init__()
        self.view, self.colour_bar = SceneView(cursor, title), ColourBar()
        self.title, self.readout = ElidedLabel("heading", title), ElidedLabel()
        self.arrange([self.title], self.view, [self.colour_bar, self.readout])
        self.readout.setAlignment(Qt.AlignmentFlag.AlignCenter)
        self.read_out("")

    def read_out(self, text: str) -> None:
        """Show the value under the cursor, in the colour bar's place."""
        self.readout.setText(text)
        self.readout.setVisible(bool(text))
        self.colour_bar.setVisible(not text)

    def show_scene(self, scene: Scene | None) -> None:
        self.view.show_scene(scene)
        self.colour_bar.set_scale(scene.scale if scene else None)


class ReliefPane(QWidget):
    def __init__(self, title: str, view: SurfaceView) -> None:
        super().__init__()
        self.view, self.title, self._title = view, ElidedLabel("heading"), title
        self.setLayout(column(self.title, view, spacing=3, grow=view))

    def show_scene(self, scene: Scene | None, exaggeration: float, remark: str = "") -> None:
        self.view.show_scene(scene, exaggeration)
        width = remark or (f"≈ {scene.field_mm:.1f} mm wide" if scene else "")
        self.title.setText(f"{self._title} · {width}" if scene else self._title)


class ErrorTable(QWidget):
    def __init__(self) -> None:
        super().__init__()
        self.cells: list[list[QLabel]] = [[label() for _ in COLUMNS] for _ in Sector]
        self.note = label("", "quiet", wrap=True)
        grid = QGridLayout()
        grid.setVerticalSpacing(1)
        grid.setHorizontalSpacing(8)
        headings = [label(text, "quiet") for text in COLUMNS]
        for down, cells in enumerate([headings, *self.cells]):
            for across, cell in enumerate(cells):
                side = Qt.AlignmentFlag.AlignRight if across else Qt.AlignmentFlag.AlignLeft
                cell.setAlignment(side | Qt.AlignmentFlag.AlignBottom)
                grid.addWidget(cell, down, across)
        self.setLayout(column(grid, self.note, None))

    def show_rows(self, rows: list[Row], note: str) -> None:
        for number, cells in enumerate(self.cells):
            for index, cell in enumerate(cells):
                shown = rows[number] if number < len(rows) else None
                cell.setText(shown.cells[index] if shown else "")
                cell.setVisible(shown is not None)
                is_dim = shown and shown.is_dim and COLUMNS[index] == ESTIMATE_COLUMN
                restyle(cell, DIM if is_dim else OUTSIDE if shown and shown.is_outside else "")
        self.note.setText(note)


class OctBoard(QWidget):
    def __init__(
        self,
        opengl: OpenGLSupport,
        camera: State[Camera],
        cursor: State[Place | None],
        instead_of_difference: QWidget | None = None,
        photo: QWidget | None = None,
    ) -> None:
        super().__init__()
        self.estimated, self.measured, self.difference = self.flats = [
            FlatPane(title, cursor) for title in (ESTIMATED, MEASURED, DIFFERENCE)
        ]
        self.reliefs = [
            ReliefPane(title, SurfaceView(opengl, camera, cursor))
            for title in ("Estimate, in 3D", "OCT, in 3D")
        ]
        self.table, self._instead = ErrorTable(), instead_of_difference
        self.summary, self.caution = label(wrap=True), label("", "caution", wrap=True)
        self.verdict = label("", "title", wrap=True)
        self._grid = grid = QGridLayout()
        grid.setHorizontalSpacing(12)
        self.words = column(self.summary, None)
        parts = photo or QWidget(), *self.flats, page_of(self.words), *self.reliefs, self.table
        for index, part in enumerate(parts):
            grid.addWidget(part, *divmod(index, 4))
            grid.setRowStretch(index // 4, 1)
            grid.setColumnStretch(index % 4, 1)
        if self._instead:
            grid.addWidget(self._instead, 0, 3, 2, 1)
        self.setLayout(column(self.verdict, self.caution, grid, spacing=4, grow=grid))
        for pane in self.flats:
            pane.view.moved.connect(partial(self._link_range, pane.view))

    def show_comparison(self, comparison: OctComparison | None, exaggeration: float) -> None:
        scenes = (
            (comparison.estimated, comparison.measured, comparison.difference)
            if comparison
            else (None,) * 3
        )
        for pane, scene in zip(self.flats, scenes, strict=True):
            pane.show_scene(scene)
        is_compared = scenes[2] is not None
        grid = comparison.grid if comparison else None
        self.measured.view.draw_grid(grid)
        for pane in (self.estimated, self.difference):
            pane.view.draw_grid(grid if is_compared else None)
        self.reliefs[0].show_scene(scenes[0], exaggeration)
        remark = "" if comparison and comparison.is_confirmed else "unconfirmed"
        self.reliefs[1].show_scene(scenes[1], exaggeration, remark)
        self.table.show_rows(*(comparison.rows, comparison.note) if comparison else ([], ""))
        self.difference.setVisible(is_compared)
        self.table.setVisible(is_compared)
        if self._instead:
            self._instead.setVisible(not is_compared)
        self._grid.setColumnStretch(3, int(is_compared or self._instead is not None))
        self.verdict.setText(comparison.verdict if comparison else "")
        restyle(self.verdict, OUTSIDE if comparison and comparison.is_far_off else "")
        self.verdict.setVisible(bool(self.verdict.text()))
        self.summary.setText(comparison.summary if comparison else "")
        self.caution.setText(comparison.caution if comparison else "")
        self.caution.setVisible(bool(self.caution.text()))

    def _link_range(self, source: SceneView) -> None:
        for view in (pane.view for pane in self.flats if pane.view is not source):
            if source.is_home:
                view.fit()
            else:
                view.look_at(source.box.viewRect())
