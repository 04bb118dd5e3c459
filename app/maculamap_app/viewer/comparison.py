"""Two photos side by side, with linked views: both eyes, or two visits."""

from datetime import date
from functools import partial
from pathlib import Path

from PySide6.QtCore import QRectF
from PySide6.QtWidgets import QBoxLayout, QGridLayout, QWidget

from maculamap.clinic.examination import Examination
from maculamap.clinic.pairing import Pairing, pairing_of
from maculamap.geometry.laterality import Eye
from maculamap.geometry.shapes import Point
from maculamap_app.viewer.panels.header import Banner, Identity
from maculamap_app.viewer.panels.sectors import SectorTable
from maculamap_app.viewer.state.session import Session
from maculamap_app.viewer.state.shared import Shared
from maculamap_app.viewer.views.flat_view import FlatView
from maculamap_app.viewer.views.map_pane import MapPane
from maculamap_app.viewer.views.photo_pane import PhotoPane
from maculamap_app.viewer.views.surface_pane import SurfacePane
from maculamap_app.viewer.widgets import Line, column, label, row


class Side(QWidget):
    def __init__(self, shared: Shared) -> None:
        super().__init__()
        self.session = session = shared.new_session(self)
        self.identity, self.banner = Identity(session), Banner(session)
        self.photo, self.map = PhotoPane(session, shared), MapPane(session, shared)
        self.surface, self.sectors = SurfacePane(session, shared), SectorTable(session, narrow=True)
        grid = QGridLayout()
        grid.setHorizontalSpacing(10)
        for index, part in enumerate((self.photo, self.map, self.surface, self.sectors)):
            grid.addWidget(part, *divmod(index, 2))
            grid.setRowStretch(index // 2, 1)
            grid.setColumnStretch(index % 2, 1)
        self.setLayout(column(self.identity, self.banner, grid, spacing=2, grow=grid))


class Comparison(QWidget):
    def __init__(self, shared: Shared) -> None:
        super().__init__()
        self.sides = Side(shared), Side(shared)
        self.pairing = Pairing(None, are_both_eyes=False)
        self.message = label("", "caution", wrap=True)
        self.hint = Line("quiet", "Choosing in the list replaces the second photo.")
        self.top_bar = row(self.message, self.hint)
        self.top_bar.setStretch(0, 1)
        self.top_bar.setStretch(1, 1)
        self._columns = row(spacing=22)
        for side, other in (self.sides, self.sides[::-1]):
            self._columns.addWidget(side, 1)
            side.session.changed.connect(self._refresh)
            side.session.cursor.changed.connect(
                partial(self._link_cursor, side.session, other.session)
            )
            for view, twin in (
                (side.photo.view, other.photo.view),
                (side.map.view, other.map.view),
            ):
                view.moved.connect(partial(self._link_range, view, twin))
        self.setLayout(column(self.top_bar, self._columns, grow=self._columns))
        self._is_linking = False

    def open(self, first: Path | None, second: Path | None) -> None:
        for side in self.sides:
            side.session.open(None)
        for side, path in zip(self.sides, (first, second), strict=True):
            side.session.open(path)

    def examinations(self) -> list[Examination]:
        return sorted(filter(None, (side.session.settled() for side in self.sides)), key=_order)

    def _refresh(self) -> None:
        first, second = (side.session.examination for side in self.sides)
        self.pairing = pairing_of(first, second) if first and second else Pairing(None, False)
        self.message.setText(self.pairing.warning if first and second else "")
        self.message.setVisible(bool(self.message.text()))
        self.hint.setHidden(bool(self.message.text()))
        reason = (
            "No sector numbers here: an estimate cannot show change." if first and second else " "
        )
        for side in self.sides:
            side.sectors.withhold("" if self.pairing.shows_sectors else reason)
        is_swapped = first and second and _order(second) < _order(first)
        ways = QBoxLayout.Direction
        self._columns.setDirection(ways.RightToLeft if is_swapped else ways.LeftToRight)

    def _mirrored(self, across: float) -> float:
        """The same place in a fellow eye is on the other side of its picture."""
        return 1 - across if self.pairing.are_both_eyes else across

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


def _order(examination: Examination) -> tuple[bool, date]:
    """The right eye goes on the left, as in the clinic, and the earlier visit before the later."""
    return examination.eye is not Eye.OD, examination.photo.details.taken or date.min
