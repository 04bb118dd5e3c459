"""The menus, and with them every shortcut. Help lists them from here, so it cannot fall behind."""

from collections.abc import Callable
from functools import cached_property, partial
from typing import TYPE_CHECKING

from PySide6.QtGui import QAction, QKeySequence
from PySide6.QtWidgets import QMenu, QToolButton

from maculamap.geometry.laterality import Eye
from maculamap.thickness.colours import THICKNESS_SCALES, ColourScale
from maculamap_app.exports.formats import FORMATS
from maculamap_app.viewer.commands import Commands
from maculamap_app.viewer.dialogs import Reader
from maculamap_app.viewer.model_menu import ModelChoices
from maculamap_app.viewer.stage.presenter import Presenter
from maculamap_app.viewer.state.options import PRESET_VIEWS, Tool
from maculamap_app.viewer.widgets import button
from maculamap_resources import SAMPLE_PHOTO

if TYPE_CHECKING:
    from maculamap_app.grading.entry import Studies
    from maculamap_app.viewer.comparison import Comparison
    from maculamap_app.viewer.window import Window

Condition = Callable[[], bool]

SHOW_OCT = "Show the OCT beside the estimate"
EXPORT_KEYS = {"pdf": "Ctrl+R", "png": "Ctrl+S"}
TOOL_NAMES = {
    Tool.CROP: "Move the crop",
    Tool.FOVEA: "Mark the fovea",
    Tool.DISC: "Mark the disc",
    Tool.RULER: "Ruler",
}
KEYS_IN_VIEWS = (
    ("Photo: move the crop, a mark or the ruler", "Arrows; with Shift, further"),
    ("Photo: resize the crop or the ruler", "+ and -"),
    ("Map: move the cursor, the grid or the section", "Arrows; with Shift, further"),
    ("Map: turn the section", "+ and -"),
    ("Photo and map: pan and zoom", "Ctrl with arrows, + and -"),
    ("3D: orbit and zoom", "Arrows, + and -"),
    ("Any view: reset", "Home"),
    ("Stage: next and previous step", "Right, Left, Space, or a clicker"),
    ("Stage: next and previous slide", "N, P"),
    ("Stage: blank, stop turning, leave", "B, T, Esc"),
)


class Menus:
    def __init__(self, window: "Window") -> None:
        self._window, self._options = window, window.shared.options
        self.commands, self.presenter = Commands(window), Presenter(window.shared, window)
        self.actions: dict[str, QAction] = {}
        self._conditions: list[tuple[Callable[[bool], object], Condition]] = []
        bar = window.menuBar()
        self._file_menu(bar.addMenu("&File"))
        self._edit_menu(bar.addMenu("&Edit"))
        self._view_menu(bar.addMenu("&View"))
        self._oct_menu(bar.addMenu("&OCT"))
        self._model_menu(bar.addMenu("&Model"))
        self._present_menu(bar.addMenu("&Present"))
        self._study_menu(bar.addMenu("&Studies"))
        help_menu = bar.addMenu("&Help")
        self._add(help_menu, "Keyboard shortcuts", self._show_shortcuts, "F1")
        for name in ("Open the sample photo", "Open photos…", "Open a folder…"):
            window.welcome.buttons.addWidget(self._button(name.rstrip("…"), name))
        self.oct_button = self._button("", SHOW_OCT)
        window.page.top_bar.addWidget(self.oct_button)
        for text, name in (
            ("Patient", "Patient…"),
            ("Compare", "Compare two photos"),
            ("Report", f"{FORMATS['pdf'].label}…"),
            ("Present", "Present this eye"),
        ):
            window.page.top_bar.addWidget(self._button(text, name))
        window.shared.adjustment.changed.connect(self.refresh)
        self.refresh()

    def furnish_comparison(self, comparison: "Comparison") -> None:
        comparison.top_bar.addWidget(self._button("Report", f"{FORMATS['pdf'].label}…"))
        comparison.top_bar.addWidget(self._button("Back to one photo", "Compare two photos"))

    def refresh(self) -> None:
        for setter, condition in self._conditions:
            setter(condition())
        self.oct_button.setText(self._oct_caption())

    def _oct_caption(self) -> str:
        if self._window.session.review.oct:
            return "Back to the photo" if self._window.page.shows_oct else "Show its OCT"
        return "Attach its OCT" if self.commands.has_partner() else "Attach OCT"

    def _has_photo(self) -> bool:
        return any(session.examination for session in self._window.sessions)

    def _has_estimate(self) -> bool:
        return any(session.estimate for session in self._window.sessions)

    def _file_menu(self, menu: QMenu) -> None:
        window, do = self._window, self.commands
        self._add(menu, "Open photos…", do.open_photos, "Ctrl+O")
        self._add(menu, "Open a folder…", do.open_folder, "Ctrl+Shift+O")
        self._add(menu, "Open the sample photo", lambda: window.open([SAMPLE_PHOTO]))
        self._add(menu, "File-name pattern…", do.edit_pattern)
        menu.addSeparator()
        self._add(menu, "Next photo", partial(window.photos.step, 1), "PgDown", "N")
        self._add(menu, "Previous photo", partial(window.photos.step, -1), "PgUp", "P")
        self._add(menu, "Search", window.photos.search.setFocus, "Ctrl+F")
        menu.addSeparator()
        exports, add = menu.addMenu("&Export"), partial(self._add, needs=self._has_estimate)
        for name, export in FORMATS.items():
            add(exports, f"{export.label}…", partial(do.export, export), EXPORT_KEYS.get(name, ""))
        exports.addSeparator()
        add(exports, "2D view as PNG…", do.save_map_view)
        add(exports, "3D view as PNG…", do.save_surface_view)
        add(exports, "Turntable as GIF…", do.save_turntable)
        add(menu, "Print the report…", do.print_report, "Ctrl+P")
        exporter = window.exporter
        self._add(
            menu, "Export anonymously", exporter.toggle_anonymous, is_on=lambda: exporter.anonymous
        )
        menu.addSeparator()
        self._add(menu, "Quit", window.close, "Ctrl+Q")

    def _edit_menu(self, menu: QMenu) -> None:
        do, add = self.commands, partial(self._add, menu, needs=self._has_photo)
        add("Undo", lambda: do.session.undo(), "Ctrl+Z")
        add("Redo", lambda: do.session.redo(), "Ctrl+Shift+Z", "Ctrl+Y")
        menu.addSeparator()
        for tool, text in TOOL_NAMES.items():
            add(text, partial(do.use_tool, tool), tool[0])
        add("Back to the automatic crop", partial(do.reset_crop, whole=False), "A")
        add(
            "The whole picture is the crop",
            partial(do.reset_crop, whole=True),
            "W",
        )
        add("Estimate a refused photo anyway", lambda: do.page.banner.estimate_anyway(), "E")
        menu.addSeparator()
        for eye, key in ((Eye.OD, "Shift+R"), (Eye.OS, "Shift+L")):
            add(eye.label, partial(do.set_eye, eye), key)
        add("Patient…", do.edit_patient, "Ctrl+I")
        add("Delete this review…", do.delete_review)

    def _view_menu(self, menu: QMenu) -> None:
        window, do, options = self._window, self.commands, self._options
        adjustment = window.shared.adjustment
        self._add(menu, "Compare two photos", window.compare, "Ctrl+B", needs=self._has_photo)
        menu.addSeparator()
        for index, title in enumerate(window.page.panels):
            self._add(menu, title, partial(window.page.open_tab, index), f"Ctrl+{index + 1}")
        self._add(menu, "Next tile of the strip", partial(window.page.strip.step, 1), ".")
        self._add(menu, "Previous tile of the strip", partial(window.page.strip.step, -1), ",")
        menu.addSeparator()
        for text, state, field, key in (
            ("Map over the photo", options, "overlay", "O"),
            ("ETDRS grid", options, "grid", "G"),
            ("Drape the surface with the photo", options, "draped", "T"),
            ("Red-free photo", adjustment, "red_free", "X"),
        ):
            self._add(
                menu, text, partial(state.toggle, field), key, is_on=partial(state.is_on, field)
            )
        scales = menu.addMenu("Colour scale")
        for scale in THICKNESS_SCALES:
            choose = partial(options.update, scale=scale)
            self._add(scales, scale.name, choose, is_on=partial(self._uses, scale))
        presets = menu.addMenu("3D view")
        for number, (name, camera) in enumerate(PRESET_VIEWS.items(), start=1):
            self._add(presets, name, partial(window.shared.camera.set, camera), str(number))
        menu.addSeparator()
        self._add(menu, "Go to the map", do.focus_map, "M")
        self._add(menu, "Go to the 3D surface", do.focus_surface, "S")

    def _oct_menu(self, menu: QMenu) -> None:
        window, do = self._window, self.commands

        def has_one_photo() -> bool:
            return self._has_photo() and not window.is_comparing

        def has_oct() -> bool:
            return has_one_photo() and window.session.review.oct is not None

        add = partial(self._add, menu, needs=has_one_photo)
        add(SHOW_OCT, do.show_or_attach_oct, "B", is_on=lambda: window.page.shows_oct)
        menu.addSeparator()
        add("Attach an OCT map…", lambda: do.attaching.ask(), "Ctrl+T")
        add("Attach one, and say how to read it…", lambda: do.attaching.ask(asks_for_form=True))
        add(
            "Attach the map from this photo's dataset",
            lambda: do.attaching.attach_partner(),
            needs=lambda: has_one_photo() and do.has_partner(),
        )
        add("Remove the OCT map", do.remove_oct, needs=has_oct)
        menu.addSeparator()
        self._add(menu, "Cut a dataset out of report pages…", do.cut_pages)

    def _model_menu(self, menu: QMenu) -> None:
        self.model_choices = ModelChoices(self._window.shared.models, menu)
        self._add(menu, "Open a model…", self.commands.open_model, "Ctrl+M")
        self._add(menu, "Model card", self._window.footer.show_card, "F2")

    def _present_menu(self, menu: QMenu) -> None:
        presenter, photos = self.presenter, self.commands.chosen_photos
        self._add(
            menu,
            "Present this eye",
            lambda: presenter.present_photos(photos()),
            "F5",
            needs=self._has_estimate,
        )
        self._add(menu, "Present the teaching illustrations", presenter.present_illustrations, "F6")
        self._add(menu, "Playlists…", lambda: presenter.edit_playlists(photos()), "F7")

    def _study_menu(self, menu: QMenu) -> None:
        self._add(menu, "New study…", lambda: self._studies.create())
        self._add(menu, "Grade a study…", lambda: self._studies.grade())
        self._add(menu, "Progress and results of a study…", lambda: self._studies.coordinate())

    @cached_property
    def _studies(self) -> "Studies":
        from maculamap_app.grading.entry import Studies

        return Studies(self._window.shared, self._window)

    def _uses(self, scale: ColourScale) -> bool:
        return self._options.value.scale is scale

    def _add(
        self,
        menu: QMenu,
        text: str,
        act: Callable[[], object],
        *keys: str,
        needs: Condition | None = None,
        is_on: Condition | None = None,
    ) -> None:
        self.actions[text] = action = menu.addAction(text)
        action.setShortcuts([QKeySequence(key) for key in keys if key])
        action.triggered.connect(lambda: act())
        action.triggered.connect(self.refresh)
        if needs:
            self._conditions.append((action.setEnabled, needs))
        if is_on:
            action.setCheckable(True)
            self._conditions.append((action.setChecked, is_on))

    def _button(self, text: str, action_name: str) -> QToolButton:
        action = self.actions[action_name]
        keys = action.shortcut().toString()
        widget = button(text, action.trigger, keys and f"{action.text()} ({keys})", raised=True)
        self._conditions.append((widget.setEnabled, action.isEnabled))
        return widget

    def _show_shortcuts(self) -> None:
        from maculamap.evaluation.tables import table

        rows = [
            (text.rstrip("…"), " or ".join(f"`{keys.toString()}`" for keys in action.shortcuts()))
            for text, action in self.actions.items()
            if action.shortcuts()
        ]
        tables = (
            table([("Anywhere", "Keys"), *rows]),
            table([("In a view", "Keys"), *KEYS_IN_VIEWS]),
        )
        text = "Tab moves between the controls, and Alt opens the menus.\n\n" + "\n\n".join(tables)
        Reader("Keyboard shortcuts", text, self._window)
