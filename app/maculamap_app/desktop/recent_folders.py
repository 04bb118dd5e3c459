"""The menu of the folders that were opened lately."""

from functools import partial

from PySide6.QtWidgets import QMenu

from maculamap_app.ui.settings import Bookmark
from maculamap_app.ui.widgets import as_caption
from maculamap_app.viewer.state.viewer_model import ViewerModel

FOLDER_PX = 520
GONE = "That folder has been moved, or is out of reach."


def add_recent_folders(viewer: ViewerModel, parent: QMenu) -> None:
    menu = parent.addMenu("&Recent folders")
    menu.aboutToShow.connect(partial(_fill, viewer, menu))


def _fill(viewer: ViewerModel, menu: QMenu) -> None:
    menu.clear()
    bookmarks = viewer.recent.bookmarks
    for bookmark in bookmarks:
        caption = as_caption(", ".join(bookmark.folders), menu, FOLDER_PX)
        menu.addAction(caption, partial(_reopen, viewer, bookmark))
    menu.addSeparator()
    menu.addAction("Forget these folders", viewer.recent.clear).setEnabled(bool(bookmarks))


def _reopen(viewer: ViewerModel, bookmark: Bookmark) -> None:
    if not viewer.reopen(bookmark):
        viewer.failed.emit(GONE)
