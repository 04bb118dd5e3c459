"""Every action by its ID: the viewer's own, and those that open the other windows.

The show, studies and datasets are imported when asked for, since they would slow the launch.
"""

from functools import partial
from typing import TYPE_CHECKING

from PySide6.QtGui import QKeySequence

from maculamap_app.desktop.menus import KEYS, KEYS_IN_VIEWS
from maculamap_app.ui.dialogs import MarkdownDialog
from maculamap_app.viewer.actions import decisions, edits, exports, files, oct_maps, views
from maculamap_app.viewer.actions.action import AnyAction, WindowAction, has_estimate
from maculamap_app.viewer.window import Window

if TYPE_CHECKING:
    from maculamap_app.desktop.presenting import Presenter


def _show(window: Window) -> "Presenter":
    from maculamap_app.desktop.presenting import Presenter

    return window.findChild(Presenter) or Presenter(window)


def _save_story(kind: str, suffix: str, words: str) -> WindowAction:
    return WindowAction(
        f"present.save_{kind}",
        f"Save this eye's story as {words}…",
        lambda window: _show(window).save_story(suffix),
        lambda viewer: viewer.active.estimate is not None,
    )


def _new_study(window: Window) -> None:
    from maculamap_app.grading.entry import ask_to_create

    viewer = window.viewer
    ask_to_create(viewer.models.source, viewer.pattern.value, viewer.opengl, window)


def _grade_study(window: Window) -> None:
    from maculamap_app.grading.entry import ask_to_grade

    ask_to_grade(window.viewer.opengl, window)


def _coordinate_study(window: Window) -> None:
    from maculamap_app.grading.entry import ask_to_coordinate

    ask_to_coordinate(window.viewer.opengl, window)


def _learn(window: Window) -> None:
    from maculamap_app.datasets.guide.window import GuideWindow

    viewer = window.viewer
    shown = next((one for one in window.findChildren(GuideWindow) if one.isVisible()), None)
    shown = shown or GuideWindow(
        viewer.store, viewer.models, viewer.settings, viewer.pattern.value, window
    )
    shown.showNormal()
    shown.activateWindow()


def _cut_pages(window: Window) -> None:
    from maculamap_app.datasets.cut_window import ask_for_pages

    ask_for_pages(window)


def _show_manual(page: str, window: Window) -> None:
    from maculamap_app.manual.window import ManualWindow

    (window.findChild(ManualWindow) or ManualWindow(window)).present(page)


def _show_shortcuts(window: Window) -> None:
    from maculamap.evaluation.tables import table

    rows = [
        (
            ACTIONS[name].title.rstrip("…"),
            " or ".join(f"`{QKeySequence(key).toString()}`" for key in keys),
        )
        for name, keys in KEYS.items()
    ]
    tables = table([("Anywhere", "Keys"), *rows]), table([("In a view", "Keys"), *KEYS_IN_VIEWS])
    text = "Tab moves between the controls, and Alt opens the menus.\n\n" + "\n\n".join(tables)
    MarkdownDialog("Keyboard shortcuts", text, window)


_ALL: list[AnyAction] = [
    *(action for part in (files, exports, edits, views, oct_maps) for action in part.ACTIONS),
    *decisions.ACTIONS,
    WindowAction("present.photos", "Present this eye", lambda w: _show(w).chosen(), has_estimate),
    WindowAction("present.sample", "Play the sample show", lambda w: _show(w).present()),
    WindowAction("present.folder", "Make a show from a folder…", lambda w: _show(w).from_folder()),
    WindowAction("present.playlists", "Playlists…", lambda w: _show(w).edit_playlists()),
    WindowAction("present.booth", "Booth mode…", lambda w: _show(w).booth()),
    _save_story("pdf", ".pdf", "PDF slides"),
    _save_story("png", "", "PNG slides"),
    _save_story("gif", ".gif", "a GIF"),
    WindowAction("study.new", "New study…", _new_study),
    WindowAction("study.grade", "Grade a study…", _grade_study),
    WindowAction("study.coordinate", "Progress and results of a study…", _coordinate_study),
    WindowAction("dataset.guide", "Test and train on your own OCT…", _learn),
    WindowAction("dataset.cut", "Cut a dataset out of report pages…", _cut_pages),
    WindowAction("help.reading", "How to read a result", partial(_show_manual, "docs/reading.md")),
    WindowAction("help.manual", "Manual", partial(_show_manual, "docs/viewer.md")),
    WindowAction("help.shortcuts", "Keyboard shortcuts", _show_shortcuts),
]
ACTIONS = {action.id: action for action in _ALL}
