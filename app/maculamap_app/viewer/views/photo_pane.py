"""The photo with its controls, in a pane or over the whole screen."""

from functools import partial

from PySide6.QtCore import QEvent, QObject, Qt
from PySide6.QtGui import QKeyEvent, QPainter, QPaintEvent
from PySide6.QtWidgets import QApplication, QFormLayout, QSizePolicy, QWidget

from maculamap_app.drawing.palette import SCREEN, VIEW_GROUND
from maculamap_app.drawing.summary import ONLY_THE_MACULA, source_label
from maculamap_app.ui.state import State
from maculamap_app.ui.theme import ALARM
from maculamap_app.ui.views.adjusted_photo import Adjustment
from maculamap_app.ui.views.scene_view import ColourBar
from maculamap_app.ui.widgets import (
    ElidedLabel,
    Pane,
    Switch,
    button,
    column,
    field_slider,
    label,
    page_of,
    restyle,
    row,
    say,
    toggle,
)
from maculamap_app.ui.worker import stop_background_work
from maculamap_app.viewer.state.options import Options, Tool
from maculamap_app.viewer.state.session import Session
from maculamap_app.viewer.state.viewer_model import ViewerModel
from maculamap_app.viewer.views.photo_view import PhotoView

SIDE_PX = 240
HINT = "Scroll to zoom, and drag to move. The window's other keys work here too."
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


class FullScreenPhoto(QWidget):
    """Lies over its window, so that the window's keys and dialogs work as ever.

    A photo is round and a screen is wide, so the words stand at the side.
    """

    def __init__(self, viewer: ViewerModel, window: QWidget) -> None:
        super().__init__(window)
        self.setAttribute(Qt.WidgetAttribute.WA_OpaquePaintEvent)
        self._viewer, self._window = viewer, window
        self._before = window.windowState(), window.focusWidget()
        self._views: dict[Session, PhotoView] = {}
        self.patient, self.eye = label("", "title", wrap=True), label("", "heading")
        self.source, self.signs = ElidedLabel("quiet"), label("", "heading", wrap=True)
        self.warnings, self.caveat = (label("", role, wrap=True) for role in ("doubt", "caution"))
        self._colour_bar = ColourBar()
        self._other_eye = button("The other photo (Tab)", self._show_other)
        buttons = (
            self._other_eye,
            Switch(viewer.options, "bare", "Hide every mark (H)"),
            Switch(viewer.adjustment, "red_free", "Red-free (X)"),
            button("Leave (Esc)", self.leave),
        )
        for one in buttons:
            one.setProperty("role", "raised")
            one.setSizePolicy(QSizePolicy.Policy.Preferred, QSizePolicy.Policy.Fixed)
        words = self.patient, self.eye, self.source, self.signs, self.warnings
        foot = self._colour_bar, self.caveat, *buttons, label(HINT, "quiet", wrap=True)
        side = page_of(column(*words, None, *foot, spacing=8), margin=12)
        side.setFixedWidth(SIDE_PX)
        self._row = row(side)
        self.setLayout(self._row)
        viewer.changed.connect(self._refresh)
        window.installEventFilter(self)
        window.showFullScreen()
        self.setGeometry(window.rect())
        self.show()
        self._refresh()
        if isinstance(application := QApplication.instance(), QApplication):
            application.focusChanged.connect(self._follow_focus)

    @property
    def view(self) -> PhotoView:
        session = self._viewer.active
        if session not in self._views:
            self._views[session] = PhotoView(session, self._viewer.adjustment, only_to_read=True)
            self._row.addWidget(self._views[session], 1)
        return self._views[session]

    def leave(self) -> None:
        if self.isHidden():
            return
        state, focused = self._before
        self._window.removeEventFilter(self)
        has_focus = self.isAncestorOf(self._window.focusWidget() or self)
        self.hide()
        self._window.setWindowState(state)
        if has_focus and focused in self._window.findChildren(QWidget):
            focused.setFocus()
        stop_background_work(self)
        self.deleteLater()

    def paintEvent(self, event: QPaintEvent) -> None:
        with QPainter(self) as painter:
            painter.fillRect(self.rect(), VIEW_GROUND)

    def event(self, event: QEvent) -> bool:
        if isinstance(event, QKeyEvent) and event.key() == Qt.Key.Key_Escape:
            event.accept()  # As a ShortcutOverride too, so that it is not the window's.
            if event.type() == QEvent.Type.KeyPress:
                self.leave()
            return True
        return super().event(event)

    def focusNextPrevChild(self, _is_next: bool) -> bool:  # noqa: N802
        self._show_other()
        return True

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        if event.type() == QEvent.Type.Resize:
            self.setGeometry(self._window.rect())
        elif event.type() == QEvent.Type.Close:
            self.leave()  # Or the window would next open over the whole screen.
        return False

    def _follow_focus(self, _old: QWidget | None, new: QWidget | None) -> None:
        """Give way to whatever a key has gone to underneath, such as the notes."""
        if new and new.window() is self._window and not self.isAncestorOf(new):
            self.leave()

    def _show_other(self) -> None:
        self._viewer.screen.activate(1 - self._viewer.screen.active_side)

    def _refresh(self) -> None:
        if self.isHidden():
            return
        viewer, session, view = self._viewer, self._viewer.active, self.view
        if not view.isVisible():
            view.show()
            view.setFocus()
            for other in set(self._views.values()) - {view}:
                other.hide()
        self.raise_()
        examination, options = session.examination, viewer.options.value
        scene = session.scene
        summary = scene.summary if scene else None
        taken = examination.details.taken if examination else None
        self.patient.setText(examination.patient_label.replace(" · ", "\n") if examination else "")
        self.eye.setText(examination.eye_label if examination else "")
        self.source.setText(source_label(taken, session.path.name if session.path else ""))
        self.signs.setText(f"{summary.signs} {ONLY_THE_MACULA}" if summary else "")
        restyle(self.signs, f"color: {summary.tone(SCREEN).text}" if summary else "")
        refusal = session.problem or (examination.refusal if examination else "")
        say(self.warnings, summary.warnings if summary else refusal)
        restyle(self.warnings, ALARM if summary and summary.is_grave else "")
        say(self.caveat, viewer.model.caveat * options.overlay)
        self._colour_bar.set_scale(scene.scale if scene and options.overlay else None)
        self._other_eye.setVisible(len(viewer.sessions) > 1)


def photo_switches(options: State[Options]) -> QWidget:
    """The switches for what is drawn on every photo."""
    switches = [Switch(options, option, text, tip) for option, (text, tip) in SWITCHES.items()]
    opacity = field_slider(options, "overlay_percent", "Overlay opacity", 0, 100)
    opacity.setMaximumWidth(48)
    opacity.setMinimumWidth(24)
    bar = page_of(row(*switches, opacity, spacing=2))
    opacity.setVisible(options.value.overlay)
    options.changed.connect(lambda: opacity.setVisible(options.value.overlay))
    return bar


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
        self.arrange(top, self.view, [photo_switches(viewer.options), None, full_screen])
        session.changed.connect(self._refresh)
        self._refresh()

    def _choose(self, tool: Tool, _on: bool) -> None:
        self._options.update(bare=False)
        self.view.use_tool(tool)
        self._refresh()

    def _refresh(self) -> None:
        for tool, widget in self._tools.items():
            widget.setChecked(tool is self.view.session.tool)


class AdjustmentPanel(QWidget):
    def __init__(self, adjustment: State[Adjustment]) -> None:
        super().__init__()
        self.brightness = field_slider(adjustment, "brightness", "Brightness", -100, 100)
        self.contrast = field_slider(adjustment, "contrast", "Contrast", -100, 100)
        self.red_free = Switch(adjustment, "red_free", "Red-free (X)")
        self.red_free.setProperty("role", "raised")
        reset = button("Reset", lambda: adjustment.set(Adjustment()), raised=True)
        form = QFormLayout(self)
        form.setVerticalSpacing(14)
        for widget in (self.brightness, self.contrast):
            form.addRow(widget.accessibleName(), widget)
        form.addRow(row(self.red_free, None, reset))
        note = "These change how the photo is shown, and never the estimate."
        form.addRow(label(note, "quiet", wrap=True))
