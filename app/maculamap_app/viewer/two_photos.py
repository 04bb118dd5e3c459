"""The pages with two photos side by side: a visit's two eyes, and a comparison."""

import math
from functools import partial

from PySide6.QtCore import QObject, QRectF
from PySide6.QtGui import QResizeEvent
from PySide6.QtWidgets import QApplication, QBoxLayout, QSizePolicy, QWidget

from maculamap.geometry.laterality import Eye
from maculamap.geometry.shapes import Point
from maculamap.thickness.colours import THICKNESS_SCALES
from maculamap.thickness.etdrs import Sector
from maculamap_app.drawing.palette import SCREEN
from maculamap_app.drawing.scenes import ESTIMATE
from maculamap_app.ui.views.flat_view import FlatView
from maculamap_app.ui.widgets import (
    ElidedLabel,
    button,
    column,
    drop_down,
    label,
    page_of,
    restyle,
    row,
)
from maculamap_app.viewer.panels.decision_bar import FindingsButton
from maculamap_app.viewer.panels.header import Banner, EyeHeader, PatientHeader, VisitHeader
from maculamap_app.viewer.panels.notes import Notes
from maculamap_app.viewer.state.session import Session
from maculamap_app.viewer.state.viewer_model import ViewerModel, display_order
from maculamap_app.viewer.views.map_pane import MapPane
from maculamap_app.viewer.views.photo_pane import PhotoPane, PhotoSwitches
from maculamap_app.viewer.views.surface_pane import SurfacePane

PHOTO_SHARE = 0.172
"""Of the window's area, for each photo's square, so that two have a third."""
LEAST_MAP_PX, ROOMY_MAP_PX, LEAST_WORDS_PX = 110, 220, 176
NOTES_PX = 29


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


class ViewLink(QObject):
    """It also makes the side with the keyboard's focus the viewer's active one."""

    def __init__(
        self, viewer: ViewerModel, first: EyeSide, second: EyeSide, parent: QObject
    ) -> None:
        super().__init__(parent)
        self._viewer, self._sides, self._is_linking = viewer, (first, second), False
        for side, other in ((first, second), (second, first)):
            side.session.cursor.changed.connect(
                partial(self._link_cursor, side.session, other.session)
            )
            for view, twin in (
                (side.photo.view, other.photo.view),
                (side.map.view, other.map.view),
            ):
                view.moved.connect(partial(self._link_range, view, twin))
        if isinstance(application := QApplication.instance(), QApplication):
            application.focusChanged.connect(self._follow_focus)

    def _follow_focus(self, _old: QWidget | None, new: QWidget | None) -> None:
        for index, side in enumerate(self._sides):
            if new and side.isAncestorOf(new):
                self._viewer.active_side = index

    def _mirrored(self, across: float) -> float:
        """The same place in the other photo: in a fellow eye, that is on the other side."""
        examinations = (side.session.examination for side in self._sides)
        return 1 - across if {one.eye for one in examinations if one} == set(Eye) else across

    def _link_cursor(self, source: Session, target: Session) -> None:
        if not self._is_linking:
            self._is_linking = True
            place = source.cursor.value
            target.cursor.set(place and (min(self._mirrored(place[0]), 0.999), place[1]))
            self._is_linking = False

    def _link_range(self, source: FlatView, target: FlatView) -> None:
        seen, crop, other = source.box.viewRect(), source.crop_in_view, target.crop_in_view
        if source.is_home:
            target.fit()
        elif crop and other:
            across, down = crop.fractions_of(Point(*seen.center().toTuple()))
            centre = other.point_at(self._mirrored(across), down)
            rect = QRectF(0, 0, seen.width(), seen.height())
            rect.setSize(rect.size() * other.size_px / crop.size_px)
            target.look_at(
                rect.translated(centre.x - rect.width() / 2, centre.y - rect.height() / 2)
            )


class VisitSide(EyeSide):
    def __init__(self, viewer: ViewerModel, side: int) -> None:
        session = viewer.screen.eyes[side]
        super().__init__(session, viewer, identity := EyeHeader(session))
        self.identity, self._viewer, self._side = identity, viewer, side
        self.notes = Notes(session)
        self.notes.setFixedHeight(NOTES_PX)
        self.enlarge = button("Enlarge", self._enlarge, "This eye alone, with its tools (L)")
        self.notes.document().setDocumentMargin(2)
        self.notes.setToolTip(self.notes.placeholderText())
        self.notes.setPlaceholderText(self.notes.accessibleName())
        self.findings = FindingsButton(viewer, session)
        identity.parts.addWidget(self.findings)
        identity.parts.addWidget(self.notes, 1)
        identity.parts.addWidget(self.enlarge)

    def _enlarge(self) -> None:
        self._viewer.active_side = self._side
        self._viewer.on_screen.enlarge()


class VisitPage(QWidget):
    def __init__(self, viewer: ViewerModel) -> None:
        super().__init__()
        self._viewer = viewer
        self.sides = first, second = VisitSide(viewer, 0), VisitSide(viewer, 1)
        self.identity = VisitHeader(viewer.screen.eyes)
        self.top_bar = row(
            self.identity, PhotoSwitches(viewer.options), spacing=4, grow=self.identity
        )
        body = row(spacing=10)
        for side in self.sides:
            body.addWidget(side, 1)
        self.setLayout(column(self.top_bar, body, spacing=3, grow=body))
        ViewLink(viewer, first, second, self)
        first.banner.keep_level_with(second.banner)
        viewer.changed.connect(self._show_active_side)
        self._show_active_side()

    def _show_active_side(self) -> None:
        for number, side in enumerate(self.sides):
            side.identity.show_active(is_active=number == self._viewer.active_side)


class ComparedSide(EyeSide):
    def __init__(self, session: Session, viewer: ViewerModel) -> None:
        eyes = {eye.label: partial(viewer.compare_eye, eye) for eye in Eye}
        identity = PatientHeader(session, drop_down("", eyes, "Compare this eye", raised=True))
        super().__init__(session, viewer, identity)
        self.identity = identity


class ComparisonPage(QWidget):
    """Two photos that may be visits of one eye have no maps, since those would suggest change."""

    def __init__(self, viewer: ViewerModel) -> None:
        super().__init__()
        self._viewer = viewer
        self.sides = first, second = [ComparedSide(session, viewer) for session in viewer.compared]
        self.message = label("", "caution", wrap=True)
        self.hint = ElidedLabel("quiet", "Choosing in the list replaces the second photo.")
        self.top_bar = row(self.message, self.hint, PhotoSwitches(viewer.options))
        self.top_bar.setStretch(0, 1)
        self.top_bar.setStretch(1, 1)
        self._columns = row(spacing=10)
        for side in self.sides:
            self._columns.addWidget(side, 1)
            side.session.changed.connect(self._refresh)
        self.setLayout(column(self.top_bar, self._columns, grow=self._columns))
        ViewLink(viewer, first, second, self)
        first.banner.keep_level_with(second.banner)

    def _refresh(self) -> None:
        first, second = (side.session.examination for side in self.sides)
        pairing = self._viewer.pairing
        self.message.setText(pairing.warning if pairing else "")
        self.message.setVisible(bool(self.message.text()))
        self.hint.setHidden(bool(self.message.text()))
        for side in self.sides if pairing else ():
            side.show_maps(are_shown=bool(pairing and pairing.shows_sectors))
        is_swapped = first and second and display_order(second) < display_order(first)
        ways = QBoxLayout.Direction
        self._columns.setDirection(ways.RightToLeft if is_swapped else ways.LeftToRight)
