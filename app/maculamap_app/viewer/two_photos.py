"""The pages with two photos side by side: a visit's two eyes, and a comparison."""

import math
from collections.abc import Sequence
from functools import partial

from PySide6.QtCore import QRectF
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
    label,
    page_of,
    restyle,
    row,
    say,
)
from maculamap_app.viewer.panels.decision_bar import FindingsButton
from maculamap_app.viewer.panels.header import Banner, EyeButton, PatientHeader
from maculamap_app.viewer.panels.notes import Notes
from maculamap_app.viewer.state.session import Session
from maculamap_app.viewer.state.viewer_model import ViewerModel, display_order
from maculamap_app.viewer.views.map_pane import MapPane
from maculamap_app.viewer.views.photo_pane import PhotoPane, photo_switches
from maculamap_app.viewer.views.surface_pane import SurfacePane

PHOTO_SHARE = 0.172
"""Of the window's area, for each photo's square, so that two have a third."""
LEAST_MAP_PX, ROOMY_MAP_PX, LEAST_WORDS_PX = 110, 220, 176
NOTES_PX = 29


class EyeSide(QWidget):
    """One of two photos on screen: the photo itself, large, over its map, surface and words."""

    def __init__(self, session: Session, viewer: ViewerModel, heading: QWidget) -> None:
        super().__init__()
        self.session, self.banner = session, Banner(session, compact=True)
        self.photo = PhotoPane(session, viewer, compact=True)
        self.map = MapPane(session, viewer, compact=True)
        self.surface = SurfacePane(session, viewer, compact=True)
        self.flat_views = self.photo.view, self.map.view
        self.centre, self.details = ElidedLabel(), label("", "small", wrap=True)
        self.details.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Ignored)
        self.interval = ElidedLabel("small")
        self.words = column(self.centre, self.interval, self.details, spacing=1, grow=self.details)
        self.words.addWidget(self.map.colour_bar)
        self._maps = row(self.map, self.surface, page_of(self.words), spacing=4)
        self.maps = page_of(self._maps)
        """While these are hidden, the photo has the whole side."""
        self._views = column(self.photo, self.maps, spacing=4)
        self.setLayout(column(heading, self.banner, self._views, spacing=3, grow=self._views))
        self.banner.resized.connect(self._share_room)
        session.changed.connect(self._refresh)
        session.cursor.changed.connect(self._refresh)
        self._refresh()

    def resizeEvent(self, event: QResizeEvent) -> None:
        self._share_room()

    def _share_room(self) -> None:
        """The photo has its share of the window first, and the map a square of what is left."""
        window, height = self.window(), self.height() - self.banner.geometry().bottom() - 8
        photo_px = round(math.sqrt(PHOTO_SHARE * window.width() * window.height()))
        widest_px = (self.width() - LEAST_WORDS_PX) * 0.47
        map_px = round(max(min(height - photo_px, widest_px), LEAST_MAP_PX))
        words_px = max(LEAST_WORDS_PX, (self.width() - map_px) * 2 // 5)
        restyle(self.maps, "[role=small] { font-size: 13px }" * (map_px >= ROOMY_MAP_PX))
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


class TwoPhotoPage(QWidget):
    """Two sides with one cursor and one zoom, which are mirrored between fellow eyes.

    The side with the keyboard's focus is the viewer's active one.
    """

    def __init__(self, viewer: ViewerModel, sides: Sequence[EyeSide], *heading: QWidget) -> None:
        super().__init__()
        self._viewer, self.sides, self._is_linking = viewer, sides, False
        self.top_bar, self._columns = row(spacing=4), row(spacing=10)
        for part in heading:
            self.top_bar.addWidget(part, 1)
        self.top_bar.addWidget(photo_switches(viewer.options))
        self.setLayout(column(self.top_bar, self._columns, spacing=3, grow=self._columns))
        first, second = sides
        first.banner.keep_level_with(second.banner)
        for side, other in ((first, second), (second, first)):
            self._columns.addWidget(side, 1)
            side.session.cursor.changed.connect(partial(self._link_cursor, side, other))
            for view, twin in zip(side.flat_views, other.flat_views, strict=True):
                view.moved.connect(partial(self._link_range, view, twin))
        if isinstance(application := QApplication.instance(), QApplication):
            application.focusChanged.connect(self._follow_focus)

    def _follow_focus(self, _old: QWidget | None, new: QWidget | None) -> None:
        for index, side in enumerate(self.sides):
            if new and side.isAncestorOf(new):
                self._viewer.screen.activate(index)

    def _mirrored(self, across: float) -> float:
        """The same place in the other photo: in a fellow eye, that is on the other side."""
        examinations = (side.session.examination for side in self.sides)
        return 1 - across if {one.eye for one in examinations if one} == set(Eye) else across

    def _link_cursor(self, source: EyeSide, target: EyeSide) -> None:
        if not self._is_linking:
            self._is_linking = True
            place = source.session.cursor.value
            target.session.cursor.set(place and (min(self._mirrored(place[0]), 0.999), place[1]))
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
        eye, notes, findings = EyeButton(session), Notes(session), FindingsButton(viewer, session)
        enlarge = button("Enlarge", tip="This eye alone, with its tools (L)")
        super().__init__(
            session, viewer, page_of(row(eye, findings, notes, enlarge, spacing=4, grow=notes))
        )
        self.eye, self.notes, self.findings = eye, notes, findings
        notes.setFixedHeight(NOTES_PX)
        notes.setToolTip(notes.placeholderText())
        notes.setPlaceholderText(notes.accessibleName())
        enlarge.clicked.connect(lambda: viewer.screen.activate(side))
        enlarge.clicked.connect(lambda: viewer.on_screen.enlarge())


class VisitPage(TwoPhotoPage):
    """A visit's two eyes, with the right eye on the left."""

    sides: list[VisitSide]

    def __init__(self, viewer: ViewerModel) -> None:
        identity = PatientHeader(viewer.screen.eyes)
        super().__init__(viewer, [VisitSide(viewer, 0), VisitSide(viewer, 1)], identity)
        self.identity = identity
        viewer.changed.connect(self._outline_active_eye)
        self._outline_active_eye()

    def _outline_active_eye(self) -> None:
        for number, side in enumerate(self.sides):
            is_active = number == self._viewer.screen.active_side
            restyle(side.eye, f"QToolButton {{ border-color: {SCREEN.accent} }}" * is_active)


class ComparisonPage(TwoPhotoPage):
    """Two photos that may be visits of one eye have no maps, since those would suggest change."""

    def __init__(self, viewer: ViewerModel) -> None:
        sides = [
            EyeSide(one, viewer, PatientHeader([one], EyeButton(one, viewer.compare_eye)))
            for one in viewer.screen.compared
        ]
        message = label("", "caution", wrap=True)
        hint = ElidedLabel("quiet", "Choosing in the list replaces the second photo.")
        super().__init__(viewer, sides, message, hint)
        self.message, self.hint = message, hint
        for side in sides:
            side.session.changed.connect(self._refresh)
        self._refresh()  # Both photos may have been prefetched, and be open already.

    def _refresh(self) -> None:
        first, second = (side.session.examination for side in self.sides)
        pairing = self._viewer.pairing
        say(self.message, pairing.warning if pairing else "")
        self.hint.setHidden(bool(self.message.text()))
        for side in self.sides if pairing else ():
            side.maps.setVisible(bool(pairing and pairing.shows_sectors))
        is_swapped = first and second and display_order(second) < display_order(first)
        ways = QBoxLayout.Direction
        self._columns.setDirection(ways.RightToLeft if is_swapped else ways.LeftToRight)
