"""The patient's header, and the banner of signs, warnings and refusals."""

import html
from collections.abc import Sequence
from functools import partial

from PySide6.QtWidgets import QToolButton, QWidget

from maculamap.clinic.examination import NOT_IDENTIFIED, Examination
from maculamap.clinic.visits import Visit
from maculamap.files import printable
from maculamap.geometry.laterality import Eye
from maculamap.photos.details import Patient
from maculamap_app.drawing.palette import SCREEN
from maculamap_app.drawing.summary import source_label
from maculamap_app.ui.views.summary_view import SummaryView
from maculamap_app.ui.widgets import ElidedLabel, button, column, drop_down, restyle, row
from maculamap_app.viewer.state.session import Session


class VisitHeader(QWidget):
    """The patient, over the day and what tells two people apart, as the photos on screen say."""

    def __init__(self, sessions: Sequence[Session]) -> None:
        super().__init__()
        self._sessions = sessions
        self.patient, self.source = ElidedLabel("title"), ElidedLabel("quiet")
        self.setStyleSheet('[role="title"] { font-size: 16px } [role="quiet"] { font-size: 12px }')
        self.beside_patient = row()
        """The menu bar adds buttons here."""
        lines = column(self.patient, self.source, spacing=0)
        self._row = row(lines, self.beside_patient, None, spacing=8)
        self.setLayout(self._row)
        for session in sessions:
            session.changed.connect(self._name_patient)
        self._name_patient()

    def _name_patient(self) -> None:
        shown = [session.examination for session in self._sessions if session.examination]
        fullest = max(shown, key=_known_facts, default=None)
        patient, taken = (fullest.patient, fullest.details.taken) if fullest else (None, None)
        if fullest:
            self.patient.setText(patient.label if patient else NOT_IDENTIFIED)
        else:
            has_failed = all(session.problem for session in self._sessions)
            self.patient.setText("Cannot be opened" if has_failed else "Opening…")
        restyle(self.patient, f"color: {SCREEN.quiet}" * bool(fullest and not patient))
        paths = [session.path for session in self._sessions]
        file_name = source_label(None, paths[0].name) if len(paths) == 1 and paths[0] else ""
        parts = taken, patient and patient.particulars, file_name
        self.source.setText(" · ".join(str(part) for part in parts if part))


class PatientHeader(VisitHeader):
    """The header of one photo, with its eye."""

    def __init__(self, session: Session, eye: QToolButton | None = None) -> None:
        """By default, the eye's button relabels the photo."""
        super().__init__([session])
        self._session, self.eye = session, eye or _eye_button(session)
        self._row.insertWidget(2, self.eye)
        session.changed.connect(self._name_eye)
        self._name_eye()

    def name_visit(self, visit: Visit | None) -> None:
        """Name the patient of a visit whose photos are gone."""
        if visit and not visit.photos and self._session.path is None:
            self.patient.setText(visit.label)

    def _name_eye(self) -> None:
        examination = self._session.examination
        self.eye.setVisible(examination is not None)
        if examination:
            self.eye.setText(f"{examination.eye_label} ▾")


class EyeHeader(QWidget):
    """The eye of one of a visit's two photos."""

    def __init__(self, session: Session) -> None:
        super().__init__()
        self._session = session
        self.eye = _eye_button(session)
        self.parts = row(self.eye, spacing=4)
        self.setLayout(self.parts)
        session.changed.connect(self._refresh)
        self._refresh()

    def show_active(self, *, is_active: bool) -> None:
        """Mark the eye that the keys act on."""
        restyle(self.eye, f"QToolButton {{ border-color: {SCREEN.accent} }}" * is_active)

    def _refresh(self) -> None:
        examination, path = self._session.examination, self._session.path
        name = html.escape(source_label(None, printable(path.name) if path else ""))
        self.eye.setToolTip(f"<div>Set the eye of {name}</div>")
        self.eye.setText(f"{examination.eye_label} ▾" if examination else "…")
        self.eye.setEnabled(examination is not None)


def _known_facts(examination: Examination) -> int:
    return len((examination.patient or Patient()).facts)


def _eye_button(session: Session) -> QToolButton:
    eyes = {eye.label: eye for eye in Eye} | {"From the file or the picture": None}
    choices = {text: partial(session.correct, eye=eye) for text, eye in eyes.items()}
    return drop_down("", choices, "Set the eye", raised=True)


class Banner(SummaryView):
    """What the photo shows, with its warnings, or why it has no estimate."""

    def __init__(self, session: Session, *, compact: bool = False) -> None:
        super().__init__(compact=compact)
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
