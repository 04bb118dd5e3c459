"""Actions that open photos and models, and walk the list."""

from maculamap.photos.details import Patient
from maculamap_app.ui.dialogs import ask_for_files, ask_for_folder
from maculamap_app.viewer.actions.action import Action, AnyAction, WindowAction
from maculamap_app.viewer.patient_dialogs import PatternDialog
from maculamap_app.viewer.state.viewer_model import ViewerModel
from maculamap_app.viewer.window import Window
from maculamap_resources import DRAWN_SAMPLE_PHOTO, SAMPLE_PHOTO

SAMPLES = SAMPLE_PHOTO, DRAWN_SAMPLE_PHOTO


def _open_photos(window: Window) -> None:
    ask_for_files(window, "Open photos", window.viewer.open)


def _open_folder(window: Window) -> None:
    ask_for_folder(window, "Open a folder", lambda folder: window.viewer.open([folder]))


def _open_model(window: Window) -> None:
    ask_for_folder(window, "Choose a model's folder", window.viewer.models.choose)


def identify_caption(viewer: ViewerModel) -> str:
    examination = viewer.active.examination
    if examination is None or examination.path in SAMPLES:
        return ""
    return "" if (examination.patient or Patient()).is_identified else "Identify…"


def _edit_pattern(window: Window) -> None:
    viewer = window.viewer
    text, paths = viewer.pattern.value.text, list(viewer.worklist.photos)
    PatternDialog(text, viewer.active.path, paths, viewer.pattern.set, window)


ACTIONS: list[AnyAction] = [
    WindowAction("file.open_photos", "Open photos…", _open_photos),
    WindowAction("file.open_folder", "Open a folder…", _open_folder),
    Action("file.open_sample", "Open the sample photo", lambda viewer: viewer.open([SAMPLE_PHOTO])),
    Action(
        "file.open_drawn_sample",
        "Open the sample with drawn lesions",
        lambda viewer: viewer.open([DRAWN_SAMPLE_PHOTO]),
    ),
    WindowAction("file.pattern", "Identify patients by file name…", _edit_pattern),
    Action("file.next", "Next visit", lambda viewer: viewer.visits.step(1)),
    Action("file.previous", "Previous visit", lambda viewer: viewer.visits.step(-1)),
    WindowAction("file.search", "Search", lambda window: window.visit_list.search.setFocus()),
    WindowAction("file.quit", "Quit", Window.close),
    WindowAction("model.open", "Open a model…", _open_model),
    WindowAction("model.card", "How accurate is it?", lambda window: window.footer.show_card()),
]
