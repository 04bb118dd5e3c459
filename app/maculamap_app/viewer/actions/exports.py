"""Actions that save or print what is on screen."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import TYPE_CHECKING

from maculamap_app.drawing.scenes import Scene
from maculamap_app.exports.formats import FORMATS, ExportFormat
from maculamap_app.ui.widgets import show_message
from maculamap_app.viewer.actions.action import (
    Action,
    AnyAction,
    WindowAction,
    has_estimate,
    has_photo,
    has_visits,
)
from maculamap_app.viewer.window import Window

if TYPE_CHECKING:  # Reports are imported when asked for, since they would slow the launch.
    from maculamap_app.viewer.reporter import Reporter

NO_MAP_SHOWN = "No map is on screen. Go back to one photo to save its view."


def _export(export: ExportFormat, window: Window) -> None:
    viewer = window.viewer
    if export.is_report:
        _reporter(window).save(export)
    elif (examination := viewer.active.settled()) and window.exporter.can_name_patients():
        if examination.refusal:
            viewer.failed.emit(examination.refusal)
        else:
            window.exporter.export(export, examination)


def _reporter(window: Window) -> "Reporter":
    from maculamap_app.viewer.reporter import Reporter

    return Reporter(window)


def _edit_letterhead(window: Window) -> None:
    from maculamap_app.viewer.reporter import LetterheadDialog

    LetterheadDialog(window.viewer.store.path.parent, window)


def _as_exported(window: Window, scene: Scene) -> Scene:
    return scene.anonymous() if window.exporter.anonymous else scene


def _save_view(save: Callable[[Window, Scene], None], window: Window) -> None:
    if window.oct_page:
        _save_oct_page(window)
    elif not window.active_page.map.isVisible():
        show_message(window, NO_MAP_SHOWN)
    elif scene := window.viewer.active.scene:
        save(window, scene)


def _save_map(window: Window, scene: Scene) -> None:
    view = window.active_page.map.view
    view.show_scene(_as_exported(window, scene))
    picture = view.grab().toImage()
    view.show_scene(scene)
    window.exporter.save_view(picture, scene, f"≈ {scene.field_mm:.1f} mm wide")


def _save_surface(window: Window, scene: Scene) -> None:
    surface = window.active_page.surface
    picture = surface.view.picture_of(_as_exported(window, surface.scene or scene))
    window.exporter.save_view(picture, scene, f"≈ {scene.field_mm:.1f} mm wide · on a flat base")


def _save_oct_page(window: Window) -> None:
    """Save the whole page, so that each map keeps its label."""
    page, exporter = window.page.oct.content, window.exporter
    if page.comparison and (scene := page.comparison.estimated):
        titled = replace(scene, title=page.comparison.title, scale=None)
        picture = page.picture(anonymous=exporter.anonymous)
        exporter.save_view(picture, titled, "Surfaces are on a flat base")


def _save_turntable(window: Window) -> None:
    if scene := window.active_page.surface.scene:
        window.exporter.save_turntable(_as_exported(window, scene))


ACTIONS: list[AnyAction] = [
    *(
        WindowAction(
            f"export.{name}",
            f"{export.label}…",
            partial(_export, export),
            has_photo if export.is_report else has_estimate,
        )
        for name, export in FORMATS.items()
    ),
    WindowAction("export.map", "2D view as PNG…", partial(_save_view, _save_map), has_estimate),
    WindowAction(
        "export.surface", "3D view as PNG…", partial(_save_view, _save_surface), has_estimate
    ),
    WindowAction("export.turntable", "Turntable as GIF…", _save_turntable, has_estimate),
    WindowAction(
        "export.print", "Preview and print the report…", lambda w: _reporter(w).preview(), has_photo
    ),
    WindowAction(
        "export.visits",
        "Write the reports and the referral list…",
        lambda window: _reporter(window).write_all(),
        has_visits,
    ),
    WindowAction("export.letterhead", "Clinic and logo…", _edit_letterhead),
    Action(
        "export.anonymous",
        "Export anonymously",
        lambda viewer: viewer.options.toggle("anonymous"),
        is_checked=lambda viewer: viewer.options.value.anonymous,
    ),
]
