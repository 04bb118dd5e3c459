"""The patient's header, and the banner of signs, warnings and refusals."""

import html
from collections.abc import Callable, Sequence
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
from maculamap_app.ui.widgets import ElidedLabel, button, column, menu_of, restyle, row
from maculamap_app.viewer.state.session import Session


class PatientHeader(QWidget):
    """The patient, over the day and what tells two people apart, as the photos on screen say."""

    def __init__(self, sessions: Sequence[Session], *extras: QWidget) -> None:
        super().__init__()
        self._sessions = sessions
        self.patient, self.source = ElidedLabel("title"), ElidedLabel("quiet")
        self.setStyleSheet('[role="title"] { font-size: 16px } [role="quiet"] { font-size: 12px }')
        self.beside_patient = row()
        """The menu bar adds buttons here."""
        lines = column(self.patient, self.source, spacing=0)
        self.setLayout(row(lines, self.beside_patient, *extras, None, spacing=8))
        for session in sessions:
            session.changed.connect(self._name_patient)
        self._name_patient()

    def name_visit(self, visit: Visit | None) -> None:
        """Name the patient of a visit whose photos are gone."""
        if visit and not visit.photos and self._sessions[0].path is None:
            self.patient.setText(visit.label)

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


class EyeButton(QToolButton):
    """Names a photo's eye. By default, its menu relabels the photo."""

    def __init__(self, session: Session, compare: Callable[[Eye], object] | None = None) -> None:
        super().__init__(popupMode=QToolButton.ToolButtonPopupMode.InstantPopup)
        self._session, self._is_for_comparing = session, compare is not None
        choose: Callable[..., object] = compare or (lambda eye: session.correct(eye=eye))
        choices = {eye.label: partial(choose, eye) for eye in Eye}
        if compare is None:
            choices["From the file or the picture"] = partial(choose, None)
        self.setProperty("role", "raised")
        self.setMenu(menu_of(choices, self))
        session.changed.connect(self._refresh)
        self._refresh()

    def _refresh(self) -> None:
        examination, path = self._session.examination, self._session.path
        name = html.escape(source_label(None, printable(path.name) if path else ""))
        tip = "Compare this eye" if self._is_for_comparing else f"Set the eye of {name}"
        self.setToolTip(f"<div>{tip}</div>")
        self.setText(f"{examination.eye_label} ▾" if examination else "Eye ▾")
        self.setEnabled(examination is not None)


def _known_facts(examination: Examination) -> int:
    return len((examination.patient or Patient()).facts)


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
