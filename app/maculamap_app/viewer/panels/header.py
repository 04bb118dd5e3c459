"""The patient's header, and the banner of refusals and warnings."""

from functools import partial

from PySide6.QtWidgets import QSizePolicy, QWidget

from maculamap.geometry.laterality import Eye
from maculamap_app.drawing.palette import SCREEN
from maculamap_app.ui.widgets import ElidedLabel, button, drop_down, label, row
from maculamap_app.viewer.state.session import Session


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

    def _refresh(self) -> None:
        examination, path = self._session.examination, self._session.path
        taken = examination.photo.details.taken if examination else None
        self.source.setText(" · ".join(str(part) for part in (taken, path and path.name) if part))
        self.eye.setVisible(examination is not None)
        if examination is None:
            self.patient.setText("Cannot be opened" if self._session.problem else "Opening…")
            return
        self.patient.setText(examination.patient_label)
        self.eye.setText(f"{examination.eye_label} ▾")
        style = "" if examination.patient else f"color: {SCREEN.quiet}"
        if style != self.patient.styleSheet():
            self.patient.setStyleSheet(style)


class Banner(QWidget):
    """A refusal or the warnings. Its room is always kept, so that nothing jumps during a drag."""

    def __init__(self, session: Session) -> None:
        super().__init__()
        self._session = session
        self.message = label("", "caution", wrap=True)
        self.message.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Minimum)
        self.anyway = button("Estimate anyway", session.estimate_anyway, raised=True)
        self.anyway.setToolTip("Use the dashed crop. The warning stays on every view and export.")
        self.setLayout(row(self.message, self.anyway, grow=self.message))
        self.setMinimumHeight(28)
        session.changed.connect(self._refresh)
        self._refresh()

    def _refresh(self) -> None:
        session = self._session
        examination, estimate = session.examination, session.estimate
        refusal = examination.refusal if examination else ""
        text = session.problem or refusal or " ".join(estimate.warnings if estimate else ())
        self.message.setText(text)
        self.message.setVisible(bool(text))
        self.anyway.setVisible(bool(refusal))
