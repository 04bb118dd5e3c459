"""Actions that save or print what is on screen."""

from dataclasses import replace
from functools import partial

from maculamap.clinic.examination import Examination
from maculamap_app.exports.formats import FORMATS, ExportFormat
from maculamap_app.ui.widgets import show_message
from maculamap_app.viewer.actions.action import Action, AnyAction, WindowAction, has_estimate
from maculamap_app.viewer.state.viewer_model import ViewerModel
from maculamap_app.viewer.window import Window

NOT_ONE_PATIENT = (
    "A report of two photos needs the right and the left eye of one identified patient. "
    "If these are one person, say so with Edit > Same patient."
)


def _exportable(viewer: ViewerModel, *, both_eyes: bool) -> list[Examination]:
    """The examinations to export, or none after a message that says why."""
    if viewer.is_comparing and both_eyes:
        examinations = viewer.examinations()
        if not (viewer.pairing and viewer.pairing.can_share_a_report):
            viewer.failed.emit(NOT_ONE_PATIENT)
            return []
    else:
        examinations = list(filter(None, [viewer.active.settled()]))
    if viewer.read_error:
        viewer.failed.emit(f"{viewer.read_error} An export could name the wrong patient or eye.")
        return []
    if refusal := next((one.refusal for one in examinations if one.refusal), None):
        viewer.failed.emit(str(refusal))
        return []
    return examinations


def _export(export: ExportFormat, window: Window) -> None:
    if examinations := _exportable(window.viewer, both_eyes=export.takes_both_eyes):
        window.exporter.export(export, examinations)


def _print_report(window: Window) -> None:
    if examinations := _exportable(window.viewer, both_eyes=True):
        window.exporter.print_report(examinations)


def _save_map(window: Window) -> None:
    if window.oct_page:
        _save_oct_page(window)
    elif scene := window.viewer.active.scene:
        view = window.active_page.map.view.grab().toImage()
        window.exporter.save_view(view, scene, f"≈ {scene.field_mm:.1f} mm wide")


def _save_surface(window: Window) -> None:
    surface = window.active_page.surface
    if window.oct_page:
        _save_oct_page(window)
    elif surface.host.view is None:
        show_message(window, window.viewer.opengl.message)
    elif scene := surface.scene:
        caption = (
            f"≈ {scene.field_mm:.1f} mm wide · {surface.stated_height.text()} · on a flat base"
        )
        window.exporter.save_view(surface.host.view.grab().toImage(), scene, caption)


def _save_oct_page(window: Window) -> None:
    """Save the whole page, so that each map keeps its label."""
    page, exporter = window.page.oct.content, window.exporter
    if page.comparison and (scene := page.comparison.estimated):
        titled = replace(scene, title=page.comparison.title, scale=None)
        picture = page.picture(anonymous=exporter.anonymous)
        exporter.save_view(picture, titled, "Surfaces are on a flat base")


def _save_turntable(window: Window) -> None:
    if scene := window.active_page.surface.scene:
        window.exporter.save_turntable(scene)


ACTIONS: list[AnyAction] = [
    *(
        WindowAction(f"export.{name}", f"{export.label}…", partial(_export, export), has_estimate)
        for name, export in FORMATS.items()
    ),
    WindowAction("export.map", "2D view as PNG…", _save_map, has_estimate),
    WindowAction("export.surface", "3D view as PNG…", _save_surface, has_estimate),
    WindowAction("export.turntable", "Turntable as GIF…", _save_turntable, has_estimate),
    WindowAction("export.print", "Print the report…", _print_report, has_estimate),
    Action(
        "export.anonymous",
        "Export anonymously",
        lambda viewer: viewer.options.toggle("anonymous"),
        is_checked=lambda viewer: viewer.options.value.anonymous,
    ),
]
