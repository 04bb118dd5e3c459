"""The parts of the OCT page: a flat map, a surface, and the table of errors."""

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QGridLayout, QLabel, QWidget

from maculamap.geometry.shapes import Place
from maculamap.thickness.etdrs import Sector
from maculamap_app.drawing.oct_comparison import (
    COLUMNS,
    ESTIMATE_COLUMN,
    Row,
)
from maculamap_app.drawing.palette import SCREEN
from maculamap_app.drawing.scenes import Scene
from maculamap_app.ui.state import State
from maculamap_app.ui.theme import DIM
from maculamap_app.ui.views.colour_bar import ColourBar
from maculamap_app.ui.views.pane import Pane
from maculamap_app.ui.views.scene_view import SceneView
from maculamap_app.ui.views.surface_view import SurfaceView
from maculamap_app.ui.widgets import ElidedLabel, column, label, restyle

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
