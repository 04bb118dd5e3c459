"""Start the viewer."""

import gc
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from PySide6.QtCore import QByteArray, QTimer

from maculamap.bundles.devices import Device
from maculamap.clinic.store import Store
from maculamap.estimate.model import Model
from maculamap.installation import data_folder
from maculamap_app.runtime.faults import explain
from maculamap_app.runtime.startup import loading
from maculamap_app.ui.application import run_until_closed, start_application
from maculamap_app.ui.dialogs import move_within_screen, resize_within_screen
from maculamap_app.ui.models import last_chosen_model
from maculamap_app.ui.settings import settings_in
from maculamap_app.ui.widgets import show_message
from maculamap_app.viewer.state.viewer_model import ViewerModel

if TYPE_CHECKING:
    from maculamap_app.viewer.window import Window

FIRST_SIZE = 1440, 860
STORE_PATIENCE_S = 0.1
"""How long the window waits for a lock. After that, it goes on and tries again later."""
VTK_AFTER_MS = 1000
"""Loading VTK holds Python's lock for long spells, so it waits until the first photo shows."""


def open_window(
    paths: Sequence[Path], model: Model | None, folder: Path, device: Device | None = None
) -> "Window":
    """Open the viewer, by default with the model last chosen. `folder` holds the user's data."""
    folder.mkdir(mode=0o700, parents=True, exist_ok=True)
    settings = settings_in(folder)
    model, problem = (model, "") if model else last_chosen_model(settings)
    viewer = ViewerModel(model, device, Store(folder, STORE_PATIENCE_S), settings)
    try:  # First, so that the photo is estimated while the widgets are imported and built.
        if paths:
            viewer.open(paths)
        elif bookmarks := viewer.recent.bookmarks:
            viewer.reopen(bookmarks[0])
    except Exception as error:  # No event loop is there yet to catch a fault.
        problem = explain(error)
    with loading():
        from maculamap_app.desktop.menu_bar import MenuBar
        from maculamap_app.viewer.actions.files import keep_in_step
        from maculamap_app.viewer.window import Window

        window = Window(viewer)
        MenuBar(window)
        keep_in_step(window)

    geometry = settings.value("geometry")
    if isinstance(geometry, QByteArray) and window.restoreGeometry(geometry):
        move_within_screen(window)
    else:
        resize_within_screen(window, *FIRST_SIZE)
    window.show()
    vtk_timer = QTimer(window, singleShot=True)
    vtk_timer.timeout.connect(viewer.opengl.start)
    vtk_timer.start(VTK_AFTER_MS)
    if problem:
        show_message(window, problem)
    return window


def run_viewer(paths: Sequence[Path], model: Model | None, device: Device | None) -> None:
    application = start_application()
    window = open_window(paths, model, data_folder(), device)
    application.files_opened.connect(window.viewer.open)
    # Going through the libraries' objects would stall the window at each full collection.
    window.viewer.opengl.decided.connect(gc.freeze)
    run_until_closed(application, window)
