"""The photo with its tools."""

from functools import partial

from maculamap_app.ui.views.pane import Pane
from maculamap_app.ui.widgets import ElidedLabel, button, slider, toggle
from maculamap_app.viewer.state.options import Tool
from maculamap_app.viewer.state.session import Session
from maculamap_app.viewer.state.viewer_model import ViewerModel
from maculamap_app.viewer.views.photo_view import PhotoView

TOOL_BUTTONS = {
    Tool.CROP: ("Crop", "Drag the crop or its corners; arrow keys move it, + and - resize it (C)"),
    Tool.FOVEA: ("Fovea", "Click the fovea (F)"),
    Tool.DISC: ("Disc", "Click the centre of the optic disc (D)"),
    Tool.RULER: ("Ruler", "Measure in approximate millimetres (R)"),
}


class PhotoPane(Pane):
    def __init__(self, session: Session, viewer: ViewerModel) -> None:
        super().__init__()
        self.view = PhotoView(session, viewer.adjustment)
        self._options = options = viewer.options
        self._tools = {
            tool: toggle(text, partial(self._choose, tool), tip)
            for tool, (text, tip) in TOOL_BUTTONS.items()
        }
        self._overlay = toggle(
            "Overlay", lambda on: options.update(overlay=on), "The map on the photo (O)"
        )
        self._signs = toggle(
            "Signs", lambda on: options.update(signs=on), "Outline the signs on the photo (K)"
        )
        for switch in (self._signs, self._overlay):
            switch.setProperty("role", "raised")
        self._opacity = slider(
            "Overlay opacity",
            0,
            100,
            options.value.overlay_percent,
            lambda percent: options.update(overlay_percent=percent),
        )
        self._opacity.setMaximumWidth(130)
        fit = button("Fit", self.view.go_home, "Show the whole photo (Home)")
        top = [ElidedLabel("heading", "Photo"), None, *self._tools.values()]
        self.arrange(top, self.view, [self._signs, self._overlay, self._opacity, None, fit])
        session.changed.connect(self._refresh)
        self._refresh()

    def _choose(self, tool: Tool, _on: bool) -> None:
        self.view.session.use_tool(tool)
        self._refresh()
        self.view.setFocus()

    def _refresh(self) -> None:
        options = self._options.value
        for tool, widget in self._tools.items():
            widget.setChecked(tool is self.view.session.tool)
        self._signs.setChecked(options.signs)
        self._overlay.setChecked(options.overlay)
        self._opacity.setVisible(options.overlay)
        self._opacity.setValue(options.overlay_percent)
