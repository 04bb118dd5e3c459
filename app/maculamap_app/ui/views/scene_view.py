"""A scene in 2D, with its directions at the edges."""

import pyqtgraph as pg

from maculamap.geometry.shapes import Place
from maculamap.thickness.etdrs import direction_names
from maculamap_app.drawing.scenes import Scene
from maculamap_app.ui.state import State
from maculamap_app.ui.views.flat_view import UNIT_SQUARE, FlatView, rect_of

EDGE_MIDDLES = ((0.5, 0), (0, 0.5), (0.5, 1), (1, 0.5))


class SceneView(FlatView):
    """A scene's 2D view, in fractions of the map's side."""

    def __init__(self, cursor: State[Place | None], name: str) -> None:
        super().__init__(cursor, name, (0, 0, 0, 170))
        self.directions = [
            self.add(pg.TextItem(color="w", fill=(0, 0, 0, 150), anchor=place), 6)
            for place in EDGE_MIDDLES
        ]
        for text, place in zip(self.directions, EDGE_MIDDLES, strict=True):
            text.setPos(*place)

    def show_scene(self, scene: Scene | None) -> None:
        names = direction_names(scene.directions_eye if scene else None)
        for text, name in zip(self.directions, names, strict=True):
            text.setText(name[0])
            text.setVisible(scene is not None)
        if scene:
            self.picture.show_pixels(scene.flat_colours, rect_of(UNIT_SQUARE))
        else:
            self.picture.clear()
