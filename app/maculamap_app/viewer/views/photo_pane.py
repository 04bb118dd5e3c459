"""The photo with its tools."""

from functools import partial

from maculamap_app.viewer.state.options import Tool
from maculamap_app.viewer.state.session import Session
from maculamap_app.viewer.state.shared import Shared
from maculamap_app.viewer.views.pane import Pane
from maculamap_app.viewer.views.photo_view import PhotoView
from maculamap_app.viewer.widgets import Line, button, slider, toggle

TOOL_TIPS = {
    Tool.CROP: "Drag the crop or its corners; arrow keys move it, + and - resize it (C)",
    Tool.FOVEA: "Click the fovea (F)",
    Tool.DISC: "Click the centre of the optic disc (D)",
    Tool.RULER: "Measure in approximate millimetres (R)",
}


class PhotoPane(Pane):
    def __init__(self, session: Session, shared: Shared) -> None:
        super().__init__()
        self.view = PhotoView(session, shared.adjustment)
        self._options = options = shared.options
        self._tools = {
            tool: toggle(tool, partial(self._choose, tool), TOOL_TIPS[tool]) for tool in Tool
        }
        self._overlay = toggle(
            "Overlay", lambda on: options.update(overlay=on), "The map on the photo (O)"
        )
        self._overlay.setProperty("role", "raised")
        self._opacity = slider(
            "Overlay opacity",
            0,
            100,
            options.value.overlay_percent,
            lambda percent: options.update(overlay_percent=percent),
        )
        self._opacity.setMaximumWidth(130)
        fit = button("Fit", self.view.go_home, "Show the whole photo (Home)")
        top = [Line("heading", "Photo"), None, *self._tools.values()]
        self.arrange(top, self.view, [self._overlay, self._opacity, None, fit])
        options.changed.connect(self._refresh)
        self._refresh()

    def _choose(self, tool: Tool, _on: bool) -> None:
        self._options.update(tool=tool)
        self._refresh()
        self.view.setFocus()

    def _refresh(self) -> None:
        options = self._options.value
        for tool, widget in self._tools.items():
            widget.setChecked(tool is options.tool)
        self._overlay.setChecked(options.overlay)
        self._opacity.setVisible(options.overlay)
        self._opacity.setValue(options.overlay_percent)
