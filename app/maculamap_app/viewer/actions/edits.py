"""Actions that change a photo's review: its crop, eye and patient."""

from dataclasses import replace
from datetime import date
from functools import partial
from typing import Any

from maculamap.clinic.examination import Examination
from maculamap.clinic.review import Review
from maculamap.geometry.laterality import Eye
from maculamap.macula.turns import Turn
from maculamap.photos.details import Patient
from maculamap_app.ui.widgets import confirm
from maculamap_app.viewer.actions.action import Action, AnyAction, WindowAction, has_photo
from maculamap_app.viewer.patient_dialogs import DateDialog, PatientDialog
from maculamap_app.viewer.state.options import Tool
from maculamap_app.viewer.state.viewer_model import ViewerModel
from maculamap_app.viewer.window import Window

TURN_TITLES = {
    Turn.NONE: "As in its file",
    Turn.CLOCKWISE: "90° clockwise",
    Turn.HALF: "180°",
    Turn.ANTICLOCKWISE: "90° anticlockwise",
    Turn.FLIP: "Flipped top to bottom",
}


def _use_tool(tool: Tool, window: Window) -> None:
    window.viewer.options.update(beside_oct=False, bare=False)
    window.page.leave_stages()
    window.active_page.photo.view.use_tool(tool)


def _reset_crop(viewer: ViewerModel, *, whole: bool = False) -> None:
    viewer.active.correct(crop=None, fovea=None, disc=None, whole=whole)


def _turn(turn: Turn) -> Action:
    return Action(
        f"turn.{turn}",
        TURN_TITLES[turn],
        lambda viewer: viewer.active.turn(turn),
        has_photo,
        lambda viewer: viewer.active.review.corrections.turn is turn,
    )


def _edit_patient(window: Window) -> None:
    window.viewer.active.touched.emit()
    if shown := window.viewer.active.settled():
        PatientDialog(shown.patient, partial(_set_patient, window.viewer, [shown]), window)


def _join_patients(window: Window) -> None:
    """Give both compared photos one patient, starting from all that either file says."""
    shown = list(
        filter(None, (session.settled() for session in reversed(window.viewer.screen.compared)))
    )
    patients = [examination.patient or Patient() for examination in shown]
    stated: dict[str, Any] = {}
    for patient in patients:
        facts = vars(patient if patient.is_identified else replace(patient, id=""))
        stated |= {field: value for field, value in facts.items() if value}
    typed = partial(_set_patient, window.viewer, shown)
    differences = patients[0].differences(patients[-1])
    PatientDialog(Patient(**stated), typed, window, joins=True, differences=differences)


def _set_patient(viewer: ViewerModel, shown: list[Examination], patient: Patient | None) -> None:
    """Set these photos' patient, whatever is on screen by now."""
    worklist = viewer.worklist
    typed = {one.key: None if patient == one.photo.details.patient else patient for one in shown}
    worklist.edit({k: replace(worklist.found(k).review, patient=p) for k, p in typed.items() if k})


def _edit_date(window: Window) -> None:
    session, worklist = window.viewer.active, window.viewer.worklist
    if not ((examination := session.settled()) and (key := examination.key)):
        return
    visit = worklist.visit_of(examination.path)
    others = [one for one in (visit.photos if visit else ()) if one.path != examination.path]
    if not all(photo.summary for photo in others):
        window.viewer.warned.emit("This visit's other photos are still being read.")
        return

    def typed(taken: date | None, is_for_visit: bool) -> None:
        keys = key, *(photo.key for photo in others if is_for_visit)
        worklist.edit({one: replace(worklist.found(one).review, taken=taken) for one in keys})

    session.touched.emit()
    DateDialog(examination.details.taken, len(others) + 1, typed, window)


def _may_be_one_patient(viewer: ViewerModel) -> bool:
    pairing = viewer.pairing if viewer.is_comparing else None
    return pairing is not None and not pairing.is_same_patient


def _delete_review(window: Window) -> None:
    session = window.viewer.active
    session.leaving.emit()
    session.touched.emit()
    delete = partial(window.viewer.worklist.edit, {session.key: Review()} if session.key else {})
    question = "Delete this photo's saved crop, eye, patient, date, notes and OCT map?"
    confirm(window, question, "Delete", delete)


ACTIONS: list[AnyAction] = [
    Action("edit.undo", "Undo", ViewerModel.undo),
    Action("edit.redo", "Redo", ViewerModel.redo),
    WindowAction("tool.crop", "Move the crop", partial(_use_tool, Tool.CROP), has_photo),
    WindowAction("tool.fovea", "Mark the fovea", partial(_use_tool, Tool.FOVEA), has_photo),
    WindowAction("tool.disc", "Mark the disc", partial(_use_tool, Tool.DISC), has_photo),
    WindowAction("tool.ruler", "Ruler", partial(_use_tool, Tool.RULER), has_photo),
    Action("crop.automatic", "Back to the automatic crop", _reset_crop, has_photo),
    Action(
        "crop.whole", "The whole picture is the crop", partial(_reset_crop, whole=True), has_photo
    ),
    Action(
        "crop.anyway",
        "Estimate a refused photo anyway",
        lambda v: v.active.estimate_anyway(),
        has_photo,
    ),
    Action(
        "turn.upright",
        "Turn upright",
        lambda viewer: viewer.active.turn_upright(),
        lambda viewer: viewer.active.upright_turn is not None,
    ),
    *map(_turn, Turn),
    Action("eye.right", Eye.OD.label, lambda v: v.active.correct(eye=Eye.OD), has_photo),
    Action("eye.left", Eye.OS.label, lambda v: v.active.correct(eye=Eye.OS), has_photo),
    WindowAction("edit.patient", "Patient…", _edit_patient, has_photo),
    WindowAction("edit.date", "Date…", _edit_date, has_photo),
    WindowAction("edit.same_patient", "Same patient…", _join_patients, _may_be_one_patient),
    WindowAction(
        "edit.delete_review",
        "Delete this review…",
        _delete_review,
        lambda viewer: viewer.active.key is not None and not viewer.worklist.read_error,
    ),
]
