"""Actions that change how the estimate is shown."""

from maculamap.thickness.colours import COLOUR_BLIND_SAFE, OCT_COLOURS, TOPCON, ColourScale
from maculamap_app.drawing.scenes import ESTIMATE, OTHER_SCENES
from maculamap_app.drawing.surface import Camera
from maculamap_app.ui.views.surface_view import PRESET_VIEWS
from maculamap_app.viewer.actions.action import Action, AnyAction, WindowAction, has_photo
from maculamap_app.viewer.eye_page import TAB_TITLES
from maculamap_app.viewer.state.options import Tab
from maculamap_app.viewer.state.viewer_model import ViewerModel
from maculamap_app.viewer.views.photo_pane import FullScreenPhoto
from maculamap_app.viewer.window import Window


def _tab(tab: Tab) -> WindowAction:
    return WindowAction(
        f"tab.{tab}", TAB_TITLES[tab], lambda window: window.page.open_tab(tab), needs_one_eye=True
    )


def _switch(option: str, title: str) -> Action:
    return Action(
        f"view.{option}",
        title,
        lambda viewer: viewer.options.toggle(option),
        is_checked=lambda viewer: viewer.options.is_on(option),
    )


def _scale(name: str, scale: ColourScale) -> Action:
    return Action(
        f"scale.{name}",
        scale.name,
        lambda viewer: viewer.options.update(scale=scale),
        is_checked=lambda viewer: viewer.options.value.scale is scale,
    )


def _scene(key: str, title: str) -> Action:
    """Show a scene that has no tile in the strip, or go back from it to the estimate."""

    def is_shown(viewer: ViewerModel) -> bool:
        return viewer.options.value.scene == key

    return Action(
        f"scene.{key}",
        title,
        lambda viewer: viewer.options.update(scene=ESTIMATE if is_shown(viewer) else key),
        lambda viewer: key in viewer.active.scenes,
        is_shown,
    )


def _camera(name: str, title: str, camera: Camera) -> Action:
    return Action(f"camera.{name}", title, lambda viewer: viewer.camera.set(camera))


def _focus_map(window: Window) -> None:
    window.page.leave_stages()
    (window.oct_page.estimated if window.oct_page else window.active_page.map).view.setFocus()


def _toggle_full_screen(window: Window) -> None:
    shown = [one for one in window.findChildren(FullScreenPhoto) if one.isVisible()]
    if shown:
        shown[0].leave()
    else:
        FullScreenPhoto(window.viewer, window)


def _focus_surface(window: Window) -> None:
    if window.page.tabs.isVisible():
        window.page.open_tab(Tab.SURFACE)
    pane = window.oct_page.reliefs[0] if window.oct_page else window.active_page.surface
    pane.view.setFocus()


ACTIONS: list[AnyAction] = [
    Action("view.compare", "Compare two photos", ViewerModel.toggle_comparing, has_photo),
    *map(_tab, Tab),
    Action("strip.next", "Next network stage", lambda viewer: viewer.active.step_scene(1)),
    Action("strip.previous", "Previous network stage", lambda viewer: viewer.active.step_scene(-1)),
    WindowAction("view.full_screen", "Photo over the whole screen", _toggle_full_screen, has_photo),
    _switch("bare", "Hide every mark on the photo"),
    _switch("signs", "Mark the signs on the photo"),
    _switch("overlay", "Map over the photo"),
    _switch("grid", "ETDRS grid on the photo"),
    _switch("values", "Sector values on the map"),
    _switch("draped", "Photo over the 3D surface"),
    Action(
        "view.red_free",
        "Red-free photo",
        lambda viewer: viewer.adjustment.toggle("red_free"),
        is_checked=lambda viewer: viewer.adjustment.value.red_free,
    ),
    *(_scene(key, title) for key, title in OTHER_SCENES.items()),
    _scale("oct_colours", OCT_COLOURS),
    _scale("topcon", TOPCON),
    _scale("colour_blind_safe", COLOUR_BLIND_SAFE),
    *(_camera(name, *preset) for name, preset in PRESET_VIEWS.items()),
    WindowAction("focus.map", "Go to the map", _focus_map),
    WindowAction("focus.surface", "Go to the 3D surface", _focus_surface),
]
