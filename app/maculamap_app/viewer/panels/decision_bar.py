"""The bar under the views: the note on the visit, the decision that stands, and its buttons."""

import html

from PySide6.QtWidgets import QSizePolicy, QWidget

from maculamap.clinic.entries import DecisionKind
from maculamap.clinic.visit_text import decision_text
from maculamap_app.drawing.palette import SCREEN
from maculamap_app.exports.report_data import tone_of
from maculamap_app.ui.widgets import ElidedLabel, column, restyle, row
from maculamap_app.viewer.panels.notes import VisitNotes
from maculamap_app.viewer.state.viewer_model import ViewerModel

NOTES_PX = 46


class DecisionBar(QWidget):
    """The menu bar adds the decisions' buttons to `buttons`."""

    def __init__(self, viewer: ViewerModel) -> None:
        super().__init__()
        self._viewer = viewer
        self.notes, self.status, self.buttons = VisitNotes(viewer), ElidedLabel(), row(spacing=4)
        self.notes.setFixedHeight(NOTES_PX)
        self.status.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Fixed)
        decision = column(self.status, self.buttons, spacing=2)
        self.setLayout(row(self.notes, decision, spacing=10, grow=self.notes))
        self.setStyleSheet("".join(map(_button_style, DecisionKind)))
        viewer.changed.connect(self._refresh)
        self._refresh()

    def _refresh(self) -> None:
        visit = self._viewer.visits.current
        decision = visit.decision if visit else None
        said = decision.kind.label if decision else "Undecided"
        alerts = (
            {"readers disagree": visit.is_disputed, "new photo": visit.new_photos} if visit else {}
        )
        parts = (
            said,
            *(text for text, applies in alerts.items() if applies),
            decision and decision.signature,
        )
        self.status.setText(" · ".join(part for part in parts if part))
        self.status.setToolTip(f"<div>{html.escape(decision_text(visit) if visit else '')}</div>")
        colour = tone_of(decision, SCREEN).text
        restyle(self.status, f"font-size: 12px; color: {colour}")


def _button_style(kind: DecisionKind) -> str:
    tone = tone_of(kind, SCREEN)
    button = f'QToolButton[objectName="decide.{kind}"]'
    return (
        f"{button}:enabled {{ color: {tone.text} }}"
        f"{button}:checked {{ color: {tone.on_solid}; background: {tone.solid} }}"
    )
