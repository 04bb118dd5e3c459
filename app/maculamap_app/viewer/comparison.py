"""Two photos side by side, with linked views: two visits, two eyes or two patients."""

from functools import partial

from PySide6.QtWidgets import QBoxLayout, QWidget

from maculamap.geometry.laterality import Eye
from maculamap_app.ui.widgets import ElidedLabel, column, drop_down, label, row
from maculamap_app.viewer.eye_side import EyeSide
from maculamap_app.viewer.linking import Link
from maculamap_app.viewer.panels.header import PatientHeader
from maculamap_app.viewer.state.session import Session
from maculamap_app.viewer.state.viewer_model import ViewerModel, display_order
from maculamap_app.viewer.views.photo_pane import PhotoSwitches


class Side(EyeSide):
    def __init__(self, session: Session, viewer: ViewerModel) -> None:
        eyes = {eye.label: partial(viewer.compare_eye, eye) for eye in Eye}
        identity = PatientHeader(session, drop_down("", eyes, "Compare this eye", raised=True))
        super().__init__(session, viewer, identity)
        self.identity = identity


class Comparison(QWidget):
    """Two photos that may be visits of one eye have no maps, since those would suggest change."""

    def __init__(self, viewer: ViewerModel) -> None:
        super().__init__()
        self._viewer = viewer
        self.sides = first, second = [Side(session, viewer) for session in viewer.compared]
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
        Link(viewer, first, second, self)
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
