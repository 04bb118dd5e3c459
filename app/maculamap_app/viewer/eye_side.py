"""One of two photos on screen: the photo itself, large, over its map, its surface and its words."""

import math

from PySide6.QtGui import QResizeEvent
from PySide6.QtWidgets import QSizePolicy, QWidget

from maculamap.thickness.colours import THICKNESS_SCALES
from maculamap.thickness.etdrs import Sector
from maculamap_app.drawing.palette import SCREEN
from maculamap_app.drawing.scenes import ESTIMATE
from maculamap_app.ui.widgets import ElidedLabel, column, label, page_of, restyle, row
from maculamap_app.viewer.panels.header import Banner
from maculamap_app.viewer.state.session import Session
from maculamap_app.viewer.state.viewer_model import ViewerModel
from maculamap_app.viewer.views.map_pane import MapPane
from maculamap_app.viewer.views.photo_pane import PhotoPane
from maculamap_app.viewer.views.surface_pane import SurfacePane

PHOTO_SHARE = 0.172
"""Of the window's area, for each photo's square, so that two have a third."""
LEAST_MAP_PX, ROOMY_MAP_PX, LEAST_WORDS_PX = 110, 220, 176


class EyeSide(QWidget):
    def __init__(self, session: Session, viewer: ViewerModel, heading: QWidget) -> None:
        super().__init__()
        self.session, self.banner = session, Banner(session, compact=True)
        self.photo = PhotoPane(session, viewer, compact=True)
        self.map = MapPane(session, viewer, compact=True)
        self.surface = SurfacePane(session, viewer, compact=True)
        self.centre, self.details = ElidedLabel(), label("", "small", wrap=True)
        self.details.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Ignored)
        self.interval = ElidedLabel("small")
        self.words = column(self.centre, self.interval, self.details, spacing=1, grow=self.details)
        self.words.addWidget(self.map.colour_bar)
        self._maps = row(self.map, self.surface, page_of(self.words), spacing=4)
        self._beneath = page_of(self._maps)
        self._views = column(self.photo, self._beneath, spacing=4)
        self.setLayout(column(heading, self.banner, self._views, spacing=3, grow=self._views))
        self.banner.resized.connect(self._share_room)
        session.changed.connect(self._refresh)
        session.cursor.changed.connect(self._refresh)
        self._refresh()

    def show_maps(self, *, are_shown: bool) -> None:
        """Without the maps, the photo has the whole side, and nothing is said of thickness."""
        self._beneath.setVisible(are_shown)

    def resizeEvent(self, event: QResizeEvent) -> None:
        self._share_room()

    def _share_room(self) -> None:
        """The photo has its share of the window first, and the map a square of what is left."""
        window, height = self.window(), self.height() - self.banner.geometry().bottom() - 8
        photo_px = round(math.sqrt(PHOTO_SHARE * window.width() * window.height()))
        widest_px = (self.width() - LEAST_WORDS_PX) * 0.47
        map_px = round(max(min(height - photo_px, widest_px), LEAST_MAP_PX))
        words_px = max(LEAST_WORDS_PX, (self.width() - map_px) * 2 // 5)
        restyle(self._beneath, "[role=small] { font-size: 13px }" * (map_px >= ROOMY_MAP_PX))
        for layout, shares in (
            (self._views, (height - map_px, map_px)),
            (self._maps, (map_px, self.width() - map_px - words_px - 8, words_px)),
        ):
            for index, share in enumerate(shares):
                layout.setStretch(index, max(share, 1))

    def _refresh(self) -> None:
        """Say the thickness under the cursor, or else the centre's."""
        scene = self.session.scenes.get(ESTIMATE)
        summary, bullseye = (scene.summary, scene.bullseye) if scene else (None, None)
        centre = bullseye.sectors.get(Sector.CENTRE) if bullseye else None
        value, _, interval = self.map.readout.text().partition(", ")
        colour = SCREEN.text
        if centre and not value:
            value, interval = f"Centre {centre.value} µm", f"90%: {centre.interval}"
            colour = centre.colour(SCREEN)
        shown = self.session.scene
        # The surface's height scale has the colours of thickness already.
        self.map.colour_bar.setVisible(bool(shown and shown.scale not in THICKNESS_SCALES))
        self.centre.setText(value)
        restyle(self.centre, f"color: {colour}; font-size: 14px; font-weight: 600")
        self.interval.setText(interval)
        self.details.setText(said := summary.about_eye if summary else "")
        self.details.setToolTip(f"<div>{said}</div>")
