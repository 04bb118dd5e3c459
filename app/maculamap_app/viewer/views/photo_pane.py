"""The photo with its tools."""

from functools import partial

from PySide6.QtWidgets import QSizePolicy, QWidget

from maculamap_app.ui.state import State
from maculamap_app.ui.views.pane import Pane
from maculamap_app.ui.widgets import ElidedLabel, button, row, slider, toggle
from maculamap_app.viewer.state.options import Options, Tool, switch
from maculamap_app.viewer.state.session import Session
from maculamap_app.viewer.state.viewer_model import ViewerModel
from maculamap_app.viewer.views.full_screen import FullScreenPhoto
from maculamap_app.viewer.views.photo_view import PhotoView

TOOL_BUTTONS = {
    Tool.CROP: ("Crop", "Drag the crop or its corners; arrow keys move it, + and - resize it (C)"),
    Tool.FOVEA: ("Fovea", "Click the fovea (F)"),
    Tool.DISC: ("Disc", "Click the centre of the optic disc (D)"),
    Tool.RULER: ("Ruler", "Measure in approximate millimetres (R)"),
}
SWITCHES = {
    "signs": ("Signs", "Outline the signs on the photo (K)"),
    "overlay": ("Map", "Lay the map over the photo (O)"),
    "bare": ("No marks", "Hide every mark on the photo (H)"),
}


class PhotoSwitches(QWidget):
    """The switches for what is drawn on every photo."""

    def __init__(self, options: State[Options]) -> None:
        super().__init__()
        self._options = options
        self.buttons = {
            option: toggle(text, partial(switch, options, option), tip)
            for option, (text, tip) in SWITCHES.items()
        }
        self._opacity = slider(
            "Overlay opacity", 0, 100, 0, lambda percent: options.update(overlay_percent=percent)
        )
        self._opacity.setMaximumWidth(48)
        self._opacity.setMinimumWidth(24)
        self.setLayout(row(*self.buttons.values(), self._opacity, spacing=2))
        options.changed.connect(self._refresh)
        self._refresh()

    def _refresh(self) -> None:
        options = self._options.value
        for option, widget in self.buttons.items():
            widget.setChecked(getattr(options, option))
        self._opacity.setVisible(options.overlay)
        self._opacity.setValue(options.overlay_percent)


class PhotoPane(Pane):
    def __init__(self, session: Session, viewer: ViewerModel, *, compact: bool = False) -> None:
        """A compact pane is the photo alone, and leaves its tools to the menus and the keys."""
        super().__init__()
        self.view, self._options = PhotoView(session, viewer.adjustment), viewer.options
        if compact:
            self.view.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Ignored)
            self.arrange([], self.view, [])
            return
        self._tools = {
            tool: toggle(text, partial(self._choose, tool), tip)
            for tool, (text, tip) in TOOL_BUTTONS.items()
        }
        full_screen = button("Full screen", lambda: FullScreenPhoto(viewer, self.window()), "(Z)")
        top = [ElidedLabel("heading", "Photo"), None, *self._tools.values()]
        self.arrange(top, self.view, [PhotoSwitches(viewer.options), None, full_screen])
        session.changed.connect(self._refresh)
        self._refresh()

    def _choose(self, tool: Tool, _on: bool) -> None:
        self._options.update(bare=False)
        self.view.use_tool(tool)
        self._refresh()

    def _refresh(self) -> None:
        for tool, widget in self._tools.items():
            widget.setChecked(tool is self.view.session.tool)
