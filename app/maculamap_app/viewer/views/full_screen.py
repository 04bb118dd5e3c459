"""The photo over the whole screen."""

from PySide6.QtCore import QEvent, QObject, Qt
from PySide6.QtGui import QKeyEvent, QPainter, QPaintEvent
from PySide6.QtWidgets import QApplication, QSizePolicy, QWidget

from maculamap_app.drawing.palette import SCREEN, VIEW_GROUND
from maculamap_app.drawing.summary import ONLY_THE_MACULA, source_label
from maculamap_app.ui.theme import ALARM
from maculamap_app.ui.views.colour_bar import ColourBar
from maculamap_app.ui.widgets import ElidedLabel, button, column, label, restyle, row, toggle
from maculamap_app.ui.worker import stop_background_work
from maculamap_app.viewer.state.session import Session
from maculamap_app.viewer.state.viewer_model import ViewerModel
from maculamap_app.viewer.views.photo_view import PhotoView

SIDE_PX = 240
HINT = "Scroll to zoom, and drag to move. The window's other keys work here too."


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
        options, adjustment = viewer.options, viewer.adjustment
        self._bare = toggle("Hide every mark (H)", lambda on: options.update(bare=on), raised=True)
        self._red_free = toggle(
            "Red-free (X)", lambda on: adjustment.update(red_free=on), raised=True
        )
        self._other_eye = button("The other photo (Tab)", self._show_other, raised=True)
        buttons = self._other_eye, self._bare, self._red_free
        side = QWidget()
        side.setFixedWidth(SIDE_PX)
        side.setContentsMargins(14, 14, 8, 14)
        words = (
            self.patient,
            self.eye,
            self.source,
            self.signs,
            self.warnings,
            None,
            self._colour_bar,
            self.caveat,
        )
        leave = button("Leave (Esc)", self.leave, raised=True)
        for one in (*buttons, leave):
            one.setSizePolicy(QSizePolicy.Policy.Preferred, QSizePolicy.Policy.Fixed)
        side.setLayout(column(*words, *buttons, leave, label(HINT, "quiet", wrap=True), spacing=8))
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
        viewer = self._viewer
        if len(viewer.sessions) > 1:
            viewer.active_side = 1 - viewer.active_side
            viewer.changed.emit()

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
        self.warnings.setText(summary.warnings if summary else refusal)
        self.warnings.setVisible(bool(self.warnings.text()))
        restyle(self.warnings, ALARM if summary and summary.is_grave else "")
        self.caveat.setText(viewer.model.caveat)
        self.caveat.setVisible(options.overlay)
        self._colour_bar.set_scale(scene.scale if scene and options.overlay else None)
        self._other_eye.setVisible(len(viewer.sessions) > 1)
        self._bare.setChecked(options.bare)
        self._red_free.setChecked(viewer.adjustment.value.red_free)
