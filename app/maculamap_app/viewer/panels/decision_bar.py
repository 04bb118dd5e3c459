"""Where the reader judges: the bar with the visit's decision, and each eye's menu of findings."""

import html
from functools import partial

from PySide6.QtWidgets import QMenu, QSizePolicy, QToolButton, QWidget

from maculamap.clinic.entries import DecisionKind
from maculamap.clinic.visit_text import decision_text, grade_text
from maculamap.clinic.visits import Visit, signs_in
from maculamap.errors import MaculaMapError
from maculamap.geometry.laterality import Eye
from maculamap.signs.names import Sign
from maculamap_app.drawing.palette import SCREEN
from maculamap_app.exports.report_data import tone_of
from maculamap_app.ui.widgets import ElidedLabel, column, restyle, row
from maculamap_app.viewer.panels.notes import VisitNotes
from maculamap_app.viewer.record_dialogs import as_reader
from maculamap_app.viewer.state.session import Session
from maculamap_app.viewer.state.viewer_model import ViewerModel

NOTES_PX = 46
HINT = "Confirm, reject or add a sign, or call this eye ungradable"
VERBS = "Confirm", "Reject"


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
        disputed = "readers disagree" if visit and visit.is_disputed else ""
        new = "new photo" if visit and visit.new_photos else ""
        signed = decision.signature if decision else ""
        self.status.setText(" · ".join(filter(None, (said, disputed, new, signed))))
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


class FindingsButton(QToolButton):
    """It counts what readers have said about the session's eye."""

    def __init__(self, viewer: ViewerModel, session: Session) -> None:
        super().__init__(popupMode=QToolButton.ToolButtonPopupMode.InstantPopup)
        self._viewer, self._session = viewer, session
        self.setProperty("role", "raised")
        self.setMenu(menu := QMenu(self))
        menu.aboutToShow.connect(lambda: fill_findings(menu, viewer, session))
        viewer.changed.connect(self._refresh)
        self._refresh()

    def _refresh(self) -> None:
        visit, eye = _subject(self._viewer, self._session)
        said = list(map(grade_text, visit.grades(eye).values())) if visit else []
        count = f"Findings: {len(said)}" if said else "Your findings"
        self.setText("Ungradable ▾" if visit and visit.is_ungradable(eye) else f"{count} ▾")
        self.setToolTip(", ".join(said).capitalize() or HINT)
        self.setEnabled(visit is not None)


def fill_findings(menu: QMenu, viewer: ViewerModel, session: Session | None = None) -> None:
    """List what can be said of an eye, by default the active one. A ticked entry takes it back."""
    menu.clear()
    session = session or viewer.active
    visit, eye = _subject(viewer, session)
    if visit is None:
        return
    found, grades = signs_in(visit.by_eye[eye]), visit.grades(eye)
    choices: list[tuple[str, Sign | None, bool]] = [
        *((f"{verb} {sign.label}", sign, verb == "Confirm") for sign in found for verb in VERBS),
        *((f"Add {sign.label}", sign, True) for sign in Sign if sign not in found),
        ("This eye is ungradable", None, True),
    ]
    for text, sign, is_present in choices:
        is_said = sign in grades and grades[sign].is_present is is_present
        grade = partial(_grade, viewer, session, sign, None if is_said else is_present)
        action = menu.addAction(
            text, partial(as_reader, viewer, menu.parentWidget() or menu, grade)
        )
        action.setCheckable(True)
        action.setChecked(is_said)


def _subject(viewer: ViewerModel, session: Session) -> tuple[Visit | None, Eye | None]:
    photo = viewer.worklist.photos.get(session.path) if session.path else None
    is_ready = photo and photo.summary and viewer.shows_visit
    return (viewer.visits.current, photo.eye) if photo and is_ready else (None, None)


def _grade(viewer: ViewerModel, session: Session, sign: Sign | None, answer: bool | None) -> None:
    visit, eye = viewer.visit_to_judge(), _subject(viewer, session)[1]
    try:
        if visit and eye in visit.by_eye:
            viewer.worklist.grade(visit, eye, sign, answer)
    except MaculaMapError as error:
        viewer.warned.emit(str(error))
