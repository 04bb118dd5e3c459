"""The full-screen stage. It is only ever given scenes, which hold no identifier."""

from functools import partial

from PySide6.QtCore import QElapsedTimer, Qt, QTimer
from PySide6.QtGui import QGuiApplication, QHideEvent, QKeyEvent
from PySide6.QtWidgets import QWidget

from maculamap.clinic.playlists import Playlist
from maculamap_app.scenes import Scene
from maculamap_app.viewer.oct.beside import Beside
from maculamap_app.viewer.oct.board import Board
from maculamap_app.viewer.stage.show import OPENING_MS, Show
from maculamap_app.viewer.state.options import Camera, State
from maculamap_app.viewer.state.shared import Shared
from maculamap_app.viewer.theme import VIEW_GROUND
from maculamap_app.viewer.views.colour_bar import ColourBar
from maculamap_app.viewer.views.surface_view import SurfaceView
from maculamap_app.viewer.widgets import Lazy, Line, column, label, row

Key = Qt.Key
FORWARD = (Key.Key_Right, Key.Key_Down, Key.Key_PageDown, Key.Key_Space, Key.Key_Return)
BACK = (Key.Key_Left, Key.Key_Up, Key.Key_PageUp, Key.Key_Backspace)
BLANK = (Key.Key_B, Key.Key_Period)
FRAME_MS = 25
BOARD_LINES = 56
"""The OCT board's text is sized so that this many lines would fill the screen."""
TURN_DEGREES_PER_SECOND = 7
OPENING_CAMERA = Camera(0, 40, 1.05)


class Stage(QWidget):
    def __init__(self, shared: Shared, parent: QWidget) -> None:
        super().__init__(parent, Qt.WindowType.Window)
        self.setWindowTitle("MaculaMap stage")
        self.setAttribute(Qt.WidgetAttribute.WA_StyledBackground)
        self.setStyleSheet(
            f"Stage {{ background: {VIEW_GROUND}; }} QLabel {{ font-size: 20px; }}"
            'QLabel[role="title"] { font-size: 36px; }'
        )
        self.setFocusPolicy(Qt.FocusPolicy.StrongFocus)
        self._options = shared.options
        self.presentation = Show(shared, self)
        self.camera = State(OPENING_CAMERA, self)
        self.title, self.scale_text = label("", "title"), label("", "quiet")
        self.caveat, self.colour_bar = label("", "caution", wrap=True), ColourBar(52)
        self.colour_bar.setFixedWidth(500)
        self.model_name = Line("quiet")
        self.content = QWidget()
        self.view = SurfaceView(self.camera, self.content, large=True)
        self.view.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        top = row(column(self.title, self.scale_text, spacing=2), None, self.colour_bar)
        self.board = Lazy(partial(self._new_board, shared))
        self.board.hide()
        shown = column(self.view, self.board)
        self.content.setLayout(column(top, shown, self.model_name, self.caveat, grow=shown))
        self.setLayout(column(self.content))
        self.setContentsMargins(40, 26, 40, 26)

        self._is_turning, self._is_opening = True, False
        self._since_opening, self._since_frame = QElapsedTimer(), QElapsedTimer()
        self._frames = QTimer(self, interval=FRAME_MS)
        self._frames.timeout.connect(self._next_frame)
        self.presentation.changed.connect(self._begin)

    def present(self, playlist: Playlist) -> None:
        screens = QGuiApplication.screens()
        viewer = self.parentWidget() or self
        own = next(
            (s for s in screens if s.geometry().contains(viewer.geometry().center())), screens[0]
        )
        screen = next((s for s in screens if s.name() == playlist.screen), own)
        self.setScreen(screen)
        self.setGeometry(screen.geometry())
        self.content.show()
        self.presentation.start(playlist)
        self.showFullScreen()
        self.activateWindow()
        self.setFocus()
        self._since_frame.start()
        self._frames.start()

    def keyPressEvent(self, event: QKeyEvent) -> None:
        key = event.key()
        if key in FORWARD + BACK:
            self.content.show()
            self.presentation.advance(1 if key in FORWARD else -1)
        elif key in (Key.Key_N, Key.Key_P):
            self.presentation.skip(1 if key == Key.Key_N else -1)
        elif key in BLANK:
            self.content.setVisible(self.content.isHidden())
        elif key == Key.Key_T:
            self._is_turning = not self._is_turning
        elif key == Key.Key_Escape:
            self.hide()

    def hideEvent(self, event: QHideEvent) -> None:
        if not event.spontaneous():
            self._frames.stop()
            self.presentation.stop()

    def _begin(self, is_new_act: bool) -> None:
        act = self.presentation.act
        self._is_opening = is_new_act and act is not None
        if act is None:
            self._draw(None, 0)
        elif is_new_act:
            self.camera.set(OPENING_CAMERA)
            self._since_opening.start()
            self._draw(*act.opening(0))
        elif isinstance(step := act.steps[self.presentation.step], Beside):
            self._draw_beside(step)
        else:
            self._draw(step, 1)

    def _next_frame(self) -> None:
        seconds, act = self._since_frame.restart() / 1000, self.presentation.act
        if self._is_opening and act:
            progress = self._since_opening.elapsed() / OPENING_MS
            self._is_opening = progress < 1
            self._draw(*act.opening(progress))
        if self._is_turning and act:
            self.camera.set(self.camera.value.turned(-TURN_DEGREES_PER_SECOND * seconds, 0))

    def _new_board(self, shared: Shared) -> Board:
        board = Board(shared.graphics, self.camera, State(None, self))
        board.setAttribute(Qt.WidgetAttribute.WA_TransparentForMouseEvents)
        for part in board.findChildren(QWidget):
            part.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        board.setStyleSheet(f"QLabel {{ font-size: {min(self.height() // BOARD_LINES, 20)}px; }}")
        return board

    def _draw_beside(self, beside: Beside) -> None:
        self._draw(beside.estimated, 1)
        self.view.hide()
        self.board.content.show_beside(beside, self._options.value.exaggeration)
        self.board.show()
        eye = beside.estimated.eye if beside.estimated else None
        self.title.setText(f"{beside.title} · {eye}" if eye else beside.title)
        self.colour_bar.set_scale(None)
        self.scale_text.hide()

    def _draw(self, scene: Scene | None, height_share: float) -> None:
        exaggeration = self._options.value.exaggeration * height_share
        self.board.hide()
        self.view.show()
        self.scale_text.show()
        self.view.show_scene(scene, exaggeration)
        self.colour_bar.set_scale(scene.scale if scene else None)
        self.caveat.setVisible(scene is not None)
        self.model_name.setText(scene.model_label if scene else "")
        if scene is None:
            self.title.setText(
                "" if self.presentation.is_loading else "There is no estimate to show"
            )
            self.scale_text.setText("")
            return
        self.title.setText(scene.title)
        self.caveat.setText(" ".join(scene.cautions))
        eye = f"{scene.eye.label} · " if scene.eye else ""
        self.scale_text.setText(
            f"{eye}≈ {scene.field_mm:.1f} mm wide · height ×{exaggeration:.2g}, on a flat base"
        )
