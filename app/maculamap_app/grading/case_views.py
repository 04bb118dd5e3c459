"""A case as graders see it. It is given pictures alone, so it cannot show a model or an arm."""

import numpy as np
from PySide6.QtWidgets import QGridLayout, QWidget

from maculamap.arrays import Array
from maculamap.geometry.grid import FIELD_MM
from maculamap.geometry.shapes import Place
from maculamap.studies.design import Protocol
from maculamap.studies.pack import Pack
from maculamap.studies.records import Item
from maculamap.thickness.colours import TOPCON, ColourScale
from maculamap_app.drawing.relief import DEFAULT_EXAGGERATION
from maculamap_app.drawing.scenes import Scene
from maculamap_app.ui.opengl import OpenGLSupport
from maculamap_app.ui.state import State
from maculamap_app.ui.views.camera import Camera
from maculamap_app.ui.views.colour_bar import ColourBar
from maculamap_app.ui.views.flat_view import UNIT_SQUARE, FlatView, rect_of
from maculamap_app.ui.views.surface_host import SurfaceHost
from maculamap_app.ui.widgets import column, label

JUDGED_TITLES = {Protocol.PAPER: "Reconstruction", Protocol.MASKED: "Map to judge"}


class CaseViews(QWidget):
    def __init__(self, pack: Pack, opengl: OpenGLSupport, beside: QWidget) -> None:
        """`beside` goes under the photo."""
        super().__init__()
        self.scale: ColourScale = TOPCON
        self._pack = pack
        self._camera = State(Camera(), self)
        cursor: State[Place | None] = State(None, self)
        titles = {"truth_um": "OCT, as measured"} if pack.brief.has_truth else {}
        titles["map_um"] = JUDGED_TITLES[pack.brief.protocol]
        self.flats = {name: FlatView(cursor, name) for name in ("picture", *titles)}
        self.surfaces = {name: SurfaceHost(opengl, self._camera, cursor) for name in titles}
        self.colour_bar = ColourBar()
        note = label(f"All maps: ≈ {FIELD_MM:g} mm wide, height ×{DEFAULT_EXAGGERATION}", "quiet")
        grid = QGridLayout(self)
        grid.setContentsMargins(0, 0, 0, 0)
        grid.setHorizontalSpacing(10)
        for index, (name, title) in enumerate({"picture": "Photo", **titles}.items()):
            grid.addWidget(label(title, "heading"), 0, index)
            grid.addWidget(self.flats[name], 1, index)
            grid.setColumnStretch(index, 1)
            if name in self.surfaces:
                grid.addWidget(self.surfaces[name], 2, index)
        grid.addLayout(column(self.colour_bar, note, beside, grow=beside), 2, 0)
        grid.setRowStretch(1, 1)
        grid.setRowStretch(2, 1)

    def show_item(self, item: Item) -> None:
        """Show a case, or raise StudyError and show nothing if a frozen picture has changed."""
        for view in self.flats.values():
            view.picture.clear()
            view.fit()
        for surface in self.surfaces.values():
            surface.show_scene(None, DEFAULT_EXAGGERATION)
        arrays = self._pack.frozen(item.photo) | self._pack.frozen(item.map)
        self.colour_bar.set_scale(self.scale)
        self._show_picture("picture", arrays["picture"])
        for name, surface in self.surfaces.items():
            map_um = arrays[name].astype(np.float32)
            scene = Scene("", "", map_um, map_um, self.scale, FIELD_MM, None, ())
            self._show_picture(name, scene.colours)
            surface.show_scene(scene, DEFAULT_EXAGGERATION)

    def _show_picture(self, name: str, pixels: Array) -> None:
        self.flats[name].picture.show_pixels(pixels, rect_of(UNIT_SQUARE))
