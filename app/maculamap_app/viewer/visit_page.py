"""The main screen for a visit with both eyes, OD on the left."""

from PySide6.QtWidgets import QWidget

from maculamap_app.ui.widgets import button, column, row
from maculamap_app.viewer.eye_side import EyeSide
from maculamap_app.viewer.linking import Link
from maculamap_app.viewer.panels.findings import FindingsButton
from maculamap_app.viewer.panels.header import EyeHeader, VisitHeader
from maculamap_app.viewer.panels.notes import Notes
from maculamap_app.viewer.state.viewer_model import ViewerModel
from maculamap_app.viewer.views.photo_pane import PhotoSwitches

NOTES_PX = 29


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
        Link(viewer, first, second, self)
        first.banner.keep_level_with(second.banner)
        viewer.changed.connect(self._show_active_side)
        self._show_active_side()

    def _show_active_side(self) -> None:
        for number, side in enumerate(self.sides):
            side.identity.show_active(is_active=number == self._viewer.active_side)
