"""The patient's header, and the banner of signs, warnings and refusals."""

from functools import partial

from PySide6.QtGui import QResizeEvent
from PySide6.QtWidgets import QWidget

from maculamap.clinic.examination import NOT_IDENTIFIED
from maculamap.geometry.laterality import Eye
from maculamap_app.drawing.palette import SCREEN
from maculamap_app.drawing.summary import source_label
from maculamap_app.ui.views.summary_view import SummaryView
from maculamap_app.ui.widgets import ElidedLabel, button, drop_down, restyle, row
from maculamap_app.viewer.state.session import Session

BESIDE_ANOTHER_PX = 600


class PatientHeader(QWidget):
    def __init__(self, session: Session) -> None:
        super().__init__()
        self._session = session
        self.patient, self.source = ElidedLabel("title"), ElidedLabel("quiet")
        eyes = {eye.label: eye for eye in Eye} | {"From the file or the picture": None}
        choices = {text: partial(session.correct, eye=eye) for text, eye in eyes.items()}
        self.eye = drop_down("", choices, "Set the eye", raised=True)
        self.setLayout(row(self.patient, self.eye, self.source, spacing=12, grow=self.source))
        self.setFixedHeight(32)
        session.changed.connect(self._refresh)
        self._refresh()

    def resizeEvent(self, event: QResizeEvent) -> None:
        # Beside another photo, a smaller name leaves room for the birth date and the visit's date.
        restyle(
            self, 'QLabel[role="title"] { font-size: 13px }' * (self.width() < BESIDE_ANOTHER_PX)
        )

    def _refresh(self) -> None:
        examination, path = self._session.examination, self._session.path
        taken = examination.photo.details.taken if examination else None
        self.source.setText(source_label(taken, path.name if path else ""))
        self.eye.setVisible(examination is not None)
        if examination is None:
            self.patient.setText("Cannot be opened" if self._session.problem else "Opening…")
            return
        self.patient.setText(
            examination.patient.full_label if examination.patient else NOT_IDENTIFIED
        )
        self.eye.setText(f"{examination.eye_label} ▾")
        restyle(self.patient, "" if examination.patient else f"color: {SCREEN.quiet}")


class Banner(SummaryView):
    """What the photo shows, with its warnings, or why it has no estimate."""

    def __init__(self, session: Session) -> None:
        super().__init__()
        self._session = session
        self.anyway = button("Estimate anyway", session.estimate_anyway, raised=True)
        self.anyway.setToolTip("Use the dashed crop. The warning stays on every view and export.")
        self.upright = button("Turn upright (U)", session.turn_upright, raised=True)
        for remedy in (self.upright, self.anyway):
            self.beside_message.addWidget(remedy)
        session.changed.connect(self._refresh)
        self._refresh()

    def _refresh(self) -> None:
        session = self._session
        examination, scene = session.examination, session.scene
        refusal = examination.refusal if examination else ""
        self.show_summary(scene.summary if scene else None, session.problem or refusal)
        self.anyway.setVisible(bool(refusal))
        self.upright.setVisible(session.upright_turn is not None)
