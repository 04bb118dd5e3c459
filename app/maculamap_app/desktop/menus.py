"""The menus, buttons and keys of the viewer, as lists of action IDs. Help lists the keys."""

from collections.abc import Callable
from functools import partial

from PySide6.QtWidgets import QMenu

from maculamap.clinic.entries import DecisionKind
from maculamap.estimate.model import BUNDLED
from maculamap.macula.turns import Turn
from maculamap_app.drawing.scenes import OTHER_SCENES
from maculamap_app.exports.formats import FORMATS
from maculamap_app.ui.settings import Bookmark
from maculamap_app.ui.views.surface_view import PRESET_VIEWS
from maculamap_app.ui.widgets import as_caption
from maculamap_app.viewer.actions import decisions, files, oct_maps
from maculamap_app.viewer.panels.decision_bar import fill_findings
from maculamap_app.viewer.state.options import Tab, Tool
from maculamap_app.viewer.state.viewer_model import ViewerModel

NAME_PX, FOLDER_PX = 280, 460
GONE = "That folder has been moved, or is out of reach."
DECISIONS = [f"decide.{kind}" for kind in DecisionKind]
TOOLS = [f"tool.{tool}" for tool in Tool]
TURNS = [f"turn.{turn}" for turn in Turn]
TABS = [f"tab.{tab}" for tab in Tab]
CAMERAS = [f"camera.{name}" for name in PRESET_VIEWS]
EXPORTS = [f"export.{name}" for name in FORMATS]
FOR_CLINIC = [name for name in EXPORTS if name in ("export.pdf", "export.png", "export.dicom")]
FOR_PROGRAMS = [name for name in EXPORTS if name not in FOR_CLINIC]

Groups = list[list[str]]
"""A menu's entries, with a line between groups. Each is an action's ID or a submenu's."""


def _fill_folders(menu: QMenu, viewer: ViewerModel) -> None:
    def reopen(bookmark: Bookmark) -> None:
        if not viewer.reopen(bookmark):
            viewer.failed.emit(GONE)

    menu.clear()
    for bookmark in (bookmarks := viewer.recent.bookmarks):
        caption = as_caption(", ".join(bookmark.folders), menu, FOLDER_PX)
        menu.addAction(caption, partial(reopen, bookmark))
    menu.addSeparator()
    menu.addAction("Forget these folders", viewer.recent.clear).setEnabled(bool(bookmarks))


def _fill_models(menu: QMenu, viewer: ViewerModel) -> None:
    """The tick is on the model in use, and not on one that is loading."""
    captions = {
        source: f"{as_caption(name, menu, NAME_PX)}  ·  {as_caption(source, menu, FOLDER_PX)}"
        for source, name in viewer.models.recent.items()
    }
    menu.clear()
    for source, caption in ({BUNDLED: "The bundled model"} | captions).items():
        entry = menu.addAction(caption, partial(viewer.models.choose, source))
        entry.setCheckable(True)
        entry.setChecked(source == viewer.models.source)


CHANGING: dict[str, tuple[str, Callable[[QMenu, ViewerModel], None]]] = {
    "folders": ("&Recent folders", _fill_folders),
    "models": ("Model", _fill_models),
    "findings": ("&Findings in this eye", fill_findings),
}
"""The submenus that are filled each time that they open."""
SUBMENUS: dict[str, tuple[str, Groups]] = {
    "exports": ("&Export", [FOR_CLINIC, ["export.map", "export.surface", "export.turntable"]]),
    "formats": ("Export for other programs", [FOR_PROGRAMS]),
    "devices": ("Run the networks on", [["device.auto", "device.cpu", "device.gpu"]]),
    "turns": ("Turn the photo", [TURNS]),
    "scales": ("Colour scale", [["scale.oct_colours", "scale.topcon", "scale.colour_blind_safe"]]),
    "scenes": ("Other maps", [[f"scene.{key}" for key in OTHER_SCENES]]),
    "cameras": ("3D view", [CAMERAS]),
}
MENUS: dict[str, Groups] = {
    "&File": [
        ["file.open_photos", "file.open_folder", "folders", "file.pattern"],
        ["file.open_sample", "file.open_drawn_sample"],
        ["export.print", "export.visits", "export.letterhead"],
        ["exports", "export.anonymous"],
        ["file.quit"],
    ],
    "V&isit": [
        [*DECISIONS, "decide.clear", "decide.settle", "decide.reader"],
        ["visit.notes", "visit.eye_notes", "findings", "visit.history"],
        ["visit.enlarge", "visit.next_photo"],
        ["file.next", "file.previous", "file.search"],
    ],
    "&Edit": [
        ["edit.undo", "edit.redo"],
        [*TOOLS, "crop.automatic", "crop.whole", "crop.anyway"],
        ["turn.upright", "turns"],
        ["eye.right", "eye.left", "edit.patient", "edit.date", "edit.same_patient"],
        ["edit.delete_review"],
    ],
    "&View": [
        ["view.compare"],
        [*TABS, "strip.next", "strip.previous"],
        ["view.full_screen", "view.bare", "view.red_free"],
        ["view.signs", "view.overlay", "view.grid", "view.values", "view.draped"],
        ["scenes", "scales", "cameras"],
        ["focus.map", "focus.surface"],
    ],
    "&Archive": [
        ["archive.fetch_today", "archive.fetch", "archive.earlier"],
        ["archive.send"],
        ["archive.set_up"],
    ],
    "&OCT": [
        ["oct.show"],
        ["oct.attach", "oct.attach_with_form", "oct.mark", "oct.attach_partner", "oct.remove"],
    ],
    "&Present": [
        ["present.photos", "present.sample", "present.folder"],
        ["present.playlists", "present.booth"],
        ["present.save_pdf", "present.save_png", "present.save_gif"],
    ],
    "&Research": [
        ["dataset.guide", "dataset.cut"],
        ["study.new", "study.grade", "study.coordinate"],
        ["formats"],
        ["models", "model.open", "model.card", "devices"],
    ],
    "&Help": [["help.reading", "help.manual", "help.shortcuts"]],
}

Buttons = dict[str, str | Callable[[ViewerModel], str]]
"""Captions by action ID. A button with an empty caption is hidden."""
WELCOME_BUTTONS: Buttons = {
    "file.open_sample": "Open the sample photo",
    "file.open_drawn_sample": "Open it with drawn lesions",
    "file.open_photos": "Open photos",
    "file.open_folder": "Open a folder",
    "archive.fetch_today": files.today_caption,
}
PATIENT_BUTTONS: Buttons = {"file.pattern": files.identify_caption}
DECISION_BUTTONS: Buttons = {
    "archive.earlier": files.earlier_caption,
    "visit.history": decisions.history_caption,
    "decide.reader": decisions.reader_caption,
    **{
        f"decide.{kind}": f"{key}  {kind.capitalize()}"
        for key, kind in enumerate(DecisionKind, start=1)
    },
    "decide.settle": decisions.settle_caption,
}
EYE_BUTTONS: Buttons = {
    "visit.enlarge": decisions.both_eyes_caption,
    "oct.show": oct_maps.button_caption,
    "edit.patient": "Patient",
    "view.compare": "Compare",
    "export.print": "Report",
    "present.photos": "Present",
}
VISIT_BUTTONS = {name: text for name, text in EYE_BUTTONS.items() if name != "visit.enlarge"}
COMPARISON_BUTTONS: Buttons = {
    "edit.same_patient": "Same patient",
    "export.print": "Report",
    "view.compare": "Back to one photo",
}

KEYS = {
    "file.open_photos": ["Ctrl+O"],
    "file.open_folder": ["Ctrl+Shift+O"],
    **{name: [str(number)] for number, name in enumerate(DECISIONS, start=1)},
    "decide.clear": ["0"],
    "visit.notes": ["Return", "Enter"],
    "visit.eye_notes": ["Shift+Return", "Shift+Enter"],
    "visit.history": ["Ctrl+H"],
    "visit.enlarge": ["L"],
    "visit.next_photo": ["I"],
    "file.next": ["PgDown", "N"],
    "file.previous": ["PgUp", "P"],
    "file.search": ["Ctrl+F"],
    "archive.fetch_today": ["Ctrl+Shift+F"],
    "archive.send": ["Ctrl+Shift+A"],
    "export.pdf": ["Ctrl+R"],
    "export.png": ["Ctrl+S"],
    "export.print": ["Ctrl+P"],
    "export.visits": ["Ctrl+Shift+R"],
    "file.quit": ["Ctrl+Q"],
    "edit.undo": ["Ctrl+Z"],
    "edit.redo": ["Ctrl+Shift+Z", "Ctrl+Y"],
    "tool.crop": ["C"],
    "tool.fovea": ["F"],
    "tool.disc": ["D"],
    "tool.ruler": ["R"],
    "crop.automatic": ["A"],
    "crop.whole": ["W"],
    "crop.anyway": ["E"],
    "turn.upright": ["U"],
    "eye.right": ["Shift+R"],
    "eye.left": ["Shift+L"],
    "edit.patient": ["Ctrl+I"],
    "edit.date": ["Ctrl+D"],
    "view.compare": ["Ctrl+B"],
    **{name: [f"Ctrl+{number}"] for number, name in enumerate(TABS, start=1)},
    "strip.next": ["."],
    "strip.previous": [","],
    "view.full_screen": ["Z", "F11"],
    "view.bare": ["H"],
    "view.values": ["V"],
    "view.signs": ["K"],
    "view.overlay": ["O"],
    "view.grid": ["G"],
    "view.draped": ["T"],
    "view.red_free": ["X"],
    **{name: [f"Alt+{number}"] for number, name in enumerate(CAMERAS, start=1)},
    "focus.map": ["M"],
    "focus.surface": ["S"],
    "oct.show": ["B"],
    "oct.attach": ["Ctrl+T"],
    "model.open": ["Ctrl+M"],
    "model.card": ["F2"],
    "present.photos": ["F5"],
    "present.sample": ["F6"],
    "present.playlists": ["F7"],
    "help.manual": ["Shift+F1"],
    "help.shortcuts": ["F1"],
}
UNREPEATED = {*DECISIONS, "edit.undo", "edit.redo"}
"""Actions that a key does once however long it is held, since they decide whole visits."""
KEYS_IN_VIEWS = (
    ("Photo: move the crop, a mark or the ruler", "Arrows; with Shift, further"),
    ("Photo: resize the crop or the ruler", "+ and -"),
    ("Map: move the cursor, the grid or the section", "Arrows; with Shift, further"),
    ("Map: turn the section", "+ and -"),
    ("Photo and map: pan and zoom", "Ctrl with arrows, + and -"),
    ("3D: orbit and zoom", "Arrows, + and -"),
    ("Any view: reset", "Home"),
    ("Presenting: next and previous step", "Right, Left, Space, or a clicker"),
    ("Presenting: next and previous slide", "N, P"),
    ("Presenting: play by itself, blank, stop turning", "A, B, T"),
    ("Presenting: leave", "Esc twice"),
)
"""Keys that the views handle themselves."""
