"""The main screen for a visit with both eyes: each as photo, map and surface, OD on the left."""

from PySide6.QtWidgets import QBoxLayout, QSizePolicy, QStackedWidget, QWidget

from maculamap_app.ui.widgets import button, column, row
from maculamap_app.viewer.panels import strip
from maculamap_app.viewer.panels.header import Banner, EyeHeader, VisitHeader
from maculamap_app.viewer.panels.notes import Notes
from maculamap_app.viewer.panels.sector_pairs import SectorPairs
from maculamap_app.viewer.state.session import Session
from maculamap_app.viewer.state.viewer_model import ViewerModel
from maculamap_app.viewer.views.linking import Link
from maculamap_app.viewer.views.map_pane import MapPane
from maculamap_app.viewer.views.photo_pane import PhotoPane
from maculamap_app.viewer.views.surface_pane import SurfacePane

NOTES_PX, PHOTO_OVER_NOTES = 46, 7
PHOTO_SHARE, MAPS_SHARE = 8, 5


class EyeSide(QWidget):
    """One eye's half. Its maps stand on the inner side, next to the sectors."""

    def __init__(self, viewer: ViewerModel, side: int) -> None:
        super().__init__()
        self.session: Session = viewer.screen.eyes[side]
        self._viewer, self._side, session = viewer, side, self.session
        self.identity, self.banner = EyeHeader(session), Banner(session, compact=True)
        self.photo = PhotoPane(session, viewer, compact=True)
        self.map = MapPane(session, viewer, compact=True)
        self.surface = SurfacePane(session, viewer, compact=True)
        self.notes = Notes(session)
        self.notes.setMinimumHeight(NOTES_PX)
        self.notes.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Ignored)
        self.enlarge = button("Enlarge", self._enlarge, "This eye alone, with its tools (L)")
        photo, maps, views = column(spacing=3), column(spacing=3), row()
        photo.addWidget(self.photo, PHOTO_OVER_NOTES)
        photo.addWidget(self.notes, 1)
        maps.addWidget(self.map, 1)
        maps.addWidget(self.surface, 1)
        views.addLayout(photo, PHOTO_SHARE)
        views.addLayout(maps, MAPS_SHARE)
        if side:
            views.setDirection(QBoxLayout.Direction.RightToLeft)
        heading = row(self.identity, self.enlarge, grow=self.identity)
        self.setLayout(column(heading, self.banner, views, spacing=3, grow=views))

    def _enlarge(self) -> None:
        self._viewer.active_side = self._side
        self._viewer.on_screen.enlarge()


class VisitPage(QWidget):
    def __init__(self, viewer: ViewerModel) -> None:
        super().__init__()
        self._viewer = viewer
        self.sides = first, second = EyeSide(viewer, 0), EyeSide(viewer, 1)
        self.identity = VisitHeader(viewer.screen.eyes)
        self.sectors, self.strips = SectorPairs(viewer.screen.eyes), QStackedWidget()
        for side in self.sides:
            self.strips.addWidget(strip.Strip(side.session))
        self.strips.setFixedHeight(strip.HEIGHT_PX)
        self.top_bar = row(self.identity, grow=self.identity)
        body = row(spacing=8)
        for part, share in ((first, 1), (self.sectors, 0), (second, 1)):
            body.addWidget(part, share)
        self.setLayout(column(self.top_bar, body, self.strips, spacing=3, grow=body))
        Link(viewer, first, second, self)
        first.banner.keep_level_with(second.banner)
        viewer.changed.connect(self._show_active_side)
        self._show_active_side()

    def _show_active_side(self) -> None:
        self.strips.setCurrentIndex(self._viewer.active_side)
        for number, side in enumerate(self.sides):
            side.identity.show_active(is_active=number == self._viewer.active_side)
