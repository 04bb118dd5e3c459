"""The menus, buttons and keys of the viewer, as lists of action IDs. Help lists the keys."""

from collections.abc import Callable

from maculamap.clinic.entries import DecisionKind
from maculamap.macula.turns import Turn
from maculamap_app.drawing.scenes import OTHER_SCENES
from maculamap_app.exports.formats import FORMATS
from maculamap_app.ui.views.surface_view import PRESET_VIEWS
from maculamap_app.viewer.actions import archive, decisions, files, oct_maps
from maculamap_app.viewer.state.options import Tab, Tool
from maculamap_app.viewer.state.viewer_model import ViewerModel

RECENT_MODELS = "model.recent"
"""Stands for an entry for each model that can be chosen."""
RECENT_FOLDERS, FINDINGS = "file.recent", "visit.findings"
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

SUBMENUS: dict[str, tuple[str, Groups]] = {
    "exports": ("&Export", [FOR_CLINIC, ["export.map", "export.surface", "export.turntable"]]),
    "formats": ("Export for other programs", [FOR_PROGRAMS]),
    "models": ("Model", [[RECENT_MODELS, "model.open", "model.card"]]),
    "devices": ("Run the networks on", [["device.auto", "device.cpu", "device.gpu"]]),
    "turns": ("Turn the photo", [TURNS]),
    "scales": ("Colour scale", [["scale.oct_colours", "scale.topcon", "scale.colour_blind_safe"]]),
    "scenes": ("Other maps", [[f"scene.{key}" for key in OTHER_SCENES]]),
    "cameras": ("3D view", [CAMERAS]),
}
MENUS: dict[str, Groups] = {
    "&File": [
        ["file.open_photos", "file.open_folder", RECENT_FOLDERS, "file.pattern"],
        ["file.open_sample", "file.open_drawn_sample"],
        ["export.print", "export.visits", "export.letterhead"],
        ["exports", "export.anonymous"],
        ["file.quit"],
    ],
    "V&isit": [
        [*DECISIONS, "decide.clear", "decide.settle", "decide.reader"],
        ["visit.notes", "visit.eye_notes", FINDINGS, "visit.history"],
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
        ["models", "devices"],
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
    "archive.fetch_today": archive.today_caption,
}
PATIENT_BUTTONS: Buttons = {"file.pattern": files.identify_caption}
DECISION_BUTTONS: Buttons = {
    "archive.earlier": archive.earlier_caption,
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
