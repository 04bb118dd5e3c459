"""Actions that open photos and models, walk the list, and reach the hospital's archive.

The network's code is imported on first use, which spares the launch.
"""

from typing import TYPE_CHECKING

from PySide6.QtCore import QTimer

from maculamap.archive.settings import is_set_up
from maculamap.bundles.devices import Device
from maculamap.photos.details import Patient
from maculamap_app.ui.dialogs import ask_for_files, ask_for_folder
from maculamap_app.viewer.actions.action import Action, AnyAction, WindowAction, has_visits
from maculamap_app.viewer.patient_dialogs import PatternDialog
from maculamap_app.viewer.state.viewer_model import ViewerModel
from maculamap_app.viewer.window import Window
from maculamap_resources import DRAWN_SAMPLE_PHOTO, SAMPLE_PHOTO

if TYPE_CHECKING:
    from maculamap_app.viewer.archive.transfers import ArchiveClient

CATCH_UP_MS = 60_000
DEVICE_TITLES = {Device.AUTO: "Whichever is faster", Device.CPU: "The CPU", Device.GPU: "The GPU"}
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


def _device(device: Device) -> Action:
    return Action(
        f"device.{device}",
        DEVICE_TITLES[device],
        lambda viewer: viewer.device.choose(device),
        is_checked=lambda viewer: viewer.device.value is device,
    )


def archive_of(window: Window) -> "ArchiveClient":
    from maculamap_app.viewer.archive.transfers import ArchiveClient

    return window.findChild(ArchiveClient) or ArchiveClient(window)


def keep_in_step(window: Window) -> None:
    """Each minute, fetch what is new in today's list and send the reports that wait."""
    timer = QTimer(window, interval=CATCH_UP_MS)
    timer.setObjectName("archive")
    timer.timeout.connect(lambda: archive_of(window).catch_up() if is_set_up() else None)
    timer.start()


def _has_patient(viewer: ViewerModel) -> bool:
    return (visit := viewer.visits.current) is not None and visit.is_identified


def earlier_caption(viewer: ViewerModel) -> str:
    return "Fetch earlier" if _has_patient(viewer) and is_set_up() else ""


def today_caption(_viewer: ViewerModel) -> str:
    return "Fetch today's photos" if is_set_up() else ""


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
    *map(_device, Device),
    WindowAction("archive.set_up", "Set up the archive…", lambda w: archive_of(w).set_up()),
    WindowAction("archive.fetch_today", "Fetch today's photos", lambda w: archive_of(w).today()),
    WindowAction("archive.fetch", "Fetch a day or a patient…", lambda w: archive_of(w).choose()),
    WindowAction(
        "archive.earlier",
        "Fetch this patient's earlier photos",
        lambda window: archive_of(window).earlier(),
        _has_patient,
    ),
    WindowAction(
        "archive.send", "Send the decided reports", lambda w: archive_of(w).send(), has_visits
    ),
]
