"""Actions that save or print what is on screen."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import TYPE_CHECKING

from maculamap.clinic.examination import Examination
from maculamap_app.drawing.scenes import Scene
from maculamap_app.exports.formats import FORMATS, ExportFormat
from maculamap_app.ui.widgets import show_message
from maculamap_app.viewer.actions.action import (
    Action,
    AnyAction,
    WindowAction,
    has_estimate,
    has_photo,
)
from maculamap_app.viewer.state.viewer_model import ViewerModel
from maculamap_app.viewer.window import Window

if TYPE_CHECKING:  # Reports are imported when asked for, since they would slow the launch.
    from maculamap_app.viewer.reporter import Reporter

NOT_ONE_PATIENT = (
    "A report of two photos needs the right and the left eye of one identified patient. "
    "If these are one person, say so with Edit > Same patient."
)

NO_MAP_SHOWN = "No map is on screen. Go back to one photo to save its view."


def _can_name_them(viewer: ViewerModel) -> bool:
    if error := viewer.worklist.read_error:
        viewer.failed.emit(f"{error} An export could name the wrong patient or eye.")
    return not error


def _export(export: ExportFormat, window: Window) -> None:
    viewer = window.viewer
    if export.is_report:
        _report_what_is_shown(window, lambda shown: _reporter(window).save(export, shown))
    elif (examination := viewer.active.settled()) and _can_name_them(viewer):
        if examination.refusal:
            viewer.failed.emit(examination.refusal)
        else:
            window.exporter.export(export, examination)


def _reportable(viewer: ViewerModel) -> list[Examination]:
    """The examinations on screen, or none after a message that says why they have no report."""
    shown = viewer.examinations()
    may_share = len(shown) < 2 or (viewer.pairing and viewer.pairing.can_share_a_report)
    if not (may_share or viewer.worklist.visit_with([one.path for one in shown])):
        viewer.failed.emit(NOT_ONE_PATIENT)
        return []
    return shown if _can_name_them(viewer) else []


def _reporter(window: Window) -> "Reporter":
    from maculamap_app.viewer.reporter import Reporter

    return Reporter(window.viewer, window.exporter, window)


def _report_what_is_shown(window: Window, report: Callable[[list[Examination]], None]) -> None:
    """Wait until the list is current, since until then the visit could lack a photo."""
    viewer, asked = window.viewer, window.viewer.active.path

    def go_on() -> None:
        if asked in viewer.screen.paths and (shown := _reportable(viewer)):
            report(shown)

    viewer.when_current(go_on)


def _preview_report(window: Window) -> None:
    _report_what_is_shown(window, lambda shown: _reporter(window).preview(shown))


def _write_reports(window: Window) -> None:
    if _can_name_them(window.viewer):
        _reporter(window).write_all()


def _edit_letterhead(window: Window) -> None:
    from maculamap_app.viewer.reporter import LetterheadDialog

    LetterheadDialog(window.viewer.store.path.parent, window)


def _as_exported(window: Window, scene: Scene) -> Scene:
    return scene.anonymous() if window.exporter.anonymous else scene


def _save_map(window: Window) -> None:
    if window.oct_page:
        _save_oct_page(window)
    elif not window.active_page.map.isVisible():
        show_message(window, NO_MAP_SHOWN)
    elif scene := window.viewer.active.scene:
        view = window.active_page.map.view
        view.show_scene(_as_exported(window, scene))
        picture = view.grab().toImage()
        view.show_scene(scene)
        window.exporter.save_view(picture, scene, f"≈ {scene.field_mm:.1f} mm wide")


def _save_surface(window: Window) -> None:
    surface = window.active_page.surface
    if window.oct_page:
        _save_oct_page(window)
    elif not window.active_page.map.isVisible():
        show_message(window, NO_MAP_SHOWN)
    elif scene := surface.scene:
        caption = f"≈ {scene.field_mm:.1f} mm wide · on a flat base"
        picture = surface.view.picture_of(_as_exported(window, scene))
        window.exporter.save_view(picture, scene, caption)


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
    WindowAction("export.map", "2D view as PNG…", _save_map, has_estimate),
    WindowAction("export.surface", "3D view as PNG…", _save_surface, has_estimate),
    WindowAction("export.turntable", "Turntable as GIF…", _save_turntable, has_estimate),
    WindowAction("export.print", "Preview and print the report…", _preview_report, has_photo),
    WindowAction(
        "export.visits",
        "Write the reports and the referral list…",
        _write_reports,
        lambda viewer: bool(viewer.visits.rows),
    ),
    WindowAction("export.letterhead", "Clinic and logo…", _edit_letterhead),
    Action(
        "export.anonymous",
        "Export anonymously",
        lambda viewer: viewer.options.toggle("anonymous"),
        is_checked=lambda viewer: viewer.options.value.anonymous,
    ),
]
