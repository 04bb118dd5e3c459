"""Actions that record the clinician's decision, and move about within a visit."""

from collections.abc import Callable
from functools import partial

from maculamap.clinic.entries import DecisionKind
from maculamap_app.viewer.actions.action import Action, AnyAction, WindowAction
from maculamap_app.viewer.record_dialogs import HistoryDialog, ReaderDialog, ReasonDialog, as_reader
from maculamap_app.viewer.state.screen import Page
from maculamap_app.viewer.state.viewer_model import ViewerModel
from maculamap_app.viewer.window import Window

NOT_RECORDED = "Nothing was recorded, because the visit changed meanwhile. Look, and decide again."


def reader_caption(viewer: ViewerModel) -> str:
    return viewer.worklist.reader


def settle_caption(viewer: ViewerModel) -> str:
    return "Settle…" if viewer.visits.current and viewer.visits.current.is_disputed else ""


def history_caption(viewer: ViewerModel) -> str:
    count = len(viewer.visits.current.earlier) if viewer.visits.current else 0
    return f"Earlier visits: {count}" if count else "History"


def both_eyes_caption(viewer: ViewerModel) -> str:
    return "Both eyes" * viewer.on_screen.has_both_eyes


def _decide(kind: DecisionKind | None, window: Window) -> None:
    """Without a kind, ask for the decision that settles the visit."""
    viewer, asked_about = window.viewer, window.viewer.visits.current
    standing = asked_about.standing if asked_about else []

    def decide(kind: DecisionKind, reason: str = "", *, settles: bool = False) -> None:
        """The visit may have changed behind a dialog. A typed reason is never lost in silence."""
        window.leave_notes()
        visit = viewer.visits.current
        is_same = visit and asked_about and visit.continues(asked_about)
        # Settling must not replace a reading that has come from another window meanwhile.
        has_changed = not is_same or (settles and visit and visit.standing != standing)
        if has_changed or (not viewer.decide(kind, reason, settles=settles) and reason):
            viewer.failed.emit(NOT_RECORDED)

    def begin() -> None:
        if kind and kind is not DecisionKind.URGENT:
            decide(kind)
        elif visit := viewer.visit_to_judge(needs_every_photo=kind is None):
            ReasonDialog(visit, kind, partial(decide, settles=kind is None), window)

    as_reader(viewer, window, begin)


def _show_history(window: Window) -> None:
    window.viewer.screen.save_typing()
    if visit := window.viewer.visits.current:
        HistoryDialog(visit, window.viewer.store, window)


def _decided(viewer: ViewerModel) -> DecisionKind | None:
    visit = viewer.visits.current
    return visit.decision.kind if visit and visit.decision else None


def _decision(kind: DecisionKind) -> WindowAction:
    return WindowAction(
        f"decide.{kind}",
        kind.label,
        partial(_decide, kind),
        lambda viewer: viewer.shows_visit,
        lambda viewer: _decided(viewer) is kind,
    )


def _has_decision(*, is_own: bool) -> Callable[[ViewerModel], bool]:
    def has(viewer: ViewerModel) -> bool:
        visit = viewer.visits.current if viewer.shows_visit else None
        made = visit.readings if visit else []
        return any(viewer.worklist.is_own(one) is is_own for one in made)

    return has


def _toggle_enlarged(viewer: ViewerModel) -> None:
    viewer.on_screen.enlarge(is_enlarged=viewer.screen.page is Page.BOTH_EYES)


def _has_other_photos(viewer: ViewerModel) -> bool:
    visit = viewer.visits.current
    return visit is not None and len(visit.photos) > 1 and not viewer.is_comparing


ACTIONS: list[AnyAction] = [
    *map(_decision, DecisionKind),
    Action(
        "decide.clear", "Withdraw my decision", ViewerModel.withdraw, _has_decision(is_own=True)
    ),
    WindowAction(
        "decide.settle",
        "Settle with a reason…",
        partial(_decide, None),
        _has_decision(is_own=False),
    ),
    WindowAction("visit.history", "History…", _show_history, lambda viewer: viewer.shows_visit),
    WindowAction("decide.reader", "Reader's name…", lambda w: ReaderDialog(w.viewer, w)),
    WindowAction("visit.notes", "Write a note on the visit", Window.take_enter),
    WindowAction("visit.eye_notes", "Write a note on this eye", Window.go_to_eye_notes),
    Action(
        "visit.enlarge",
        "One eye or both",
        _toggle_enlarged,
        lambda viewer: viewer.on_screen.has_both_eyes and not viewer.is_comparing,
    ),
    Action(
        "visit.next_photo",
        "Next photo of this visit",
        lambda viewer: viewer.on_screen.pick_next(),
        _has_other_photos,
    ),
]
