"""The full-screen window of a presentation. It is only given scenes, which name no one."""

from collections.abc import Callable
from functools import partial

from PySide6.QtCore import QElapsedTimer, Qt, QTimer
from PySide6.QtGui import QGuiApplication, QHideEvent, QKeyEvent
from PySide6.QtWidgets import QWidget

from maculamap.clinic.store import Store
from maculamap_app.drawing.oct_comparison import OctComparison
from maculamap_app.drawing.palette import VIEW_GROUND
from maculamap_app.drawing.scenes import Scene
from maculamap_app.presentation.player import OPENING_MS, MapStyle, Player
from maculamap_app.presentation.playlists import Playlist
from maculamap_app.ui.models import Models
from maculamap_app.ui.opengl import OpenGLSupport
from maculamap_app.ui.state import State
from maculamap_app.ui.views.camera import Camera
from maculamap_app.ui.views.colour_bar import ColourBar
from maculamap_app.ui.views.oct_board import OctBoard
from maculamap_app.ui.views.summary_view import SummaryView
from maculamap_app.ui.views.surface_view import SurfaceView
from maculamap_app.ui.widgets import ElidedLabel, LazyWidget, column, label, row

Key = Qt.Key
FORWARD = (Key.Key_Right, Key.Key_Down, Key.Key_PageDown, Key.Key_Space, Key.Key_Return)
BACK = (Key.Key_Left, Key.Key_Up, Key.Key_PageUp, Key.Key_Backspace)
BLANK = (Key.Key_B, Key.Key_Period)
FRAME_MS = 25
BOARD_LINES = 56
"""The OCT board's text is sized so that this many lines would fill the screen."""
TURN_DEGREES_PER_SECOND = 7
OPENING_CAMERA = Camera(0, 40, 1.05)


class PresentationWindow(QWidget):
    def __init__(
        self,
        store: Store,
        models: Models,
        opengl: OpenGLSupport,
        style: Callable[[], MapStyle],
        parent: QWidget,
    ) -> None:
        super().__init__(parent, Qt.WindowType.Window)
        self.setWindowTitle("MaculaMap presentation")
        self.setAttribute(Qt.WidgetAttribute.WA_StyledBackground)
        self.setStyleSheet(
            f"PresentationWindow {{ background: {VIEW_GROUND}; }} QLabel {{ font-size: 20px; }}"
            'QLabel[role="title"] { font-size: 36px; }'
        )
        self.setFocusPolicy(Qt.FocusPolicy.StrongFocus)
        self._style = style
        self.player = Player(store, models, style, self)
        self.camera = State(OPENING_CAMERA, self)
        self.title, self.scale_text = label("", "title"), label("", "quiet")
        self.caveat, self.colour_bar = label("", "caution", wrap=True), ColourBar(52)
        self.colour_bar.setFixedWidth(500)
        self.model_name = ElidedLabel("quiet")
        self.summary = SummaryView(24)
        self.content = QWidget()
        self.view = SurfaceView(self.camera, self.content, large=True)
        self.view.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        top = row(column(self.title, self.scale_text, spacing=2), None, self.colour_bar)
        self.board = LazyWidget(partial(self._new_board, opengl))
        self.board.hide()
        shown = column(self.view, self.board)
        self.content.setLayout(
            column(top, self.summary, shown, self.model_name, self.caveat, grow=shown)
        )
        self.setLayout(column(self.content))
        self.setContentsMargins(40, 26, 40, 26)

        self._is_turning, self._is_opening = True, False
        self._since_opening, self._since_frame = QElapsedTimer(), QElapsedTimer()
        self._frames = QTimer(self, interval=FRAME_MS)
        self._frames.timeout.connect(self._next_frame)
        self.player.changed.connect(self._begin)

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
        self.player.start(playlist)
        self.showFullScreen()
        self.activateWindow()
        self.setFocus()
        self._since_frame.start()
        self._frames.start()

    def keyPressEvent(self, event: QKeyEvent) -> None:
        key = event.key()
        if key in FORWARD + BACK:
            self.content.show()
            self.player.advance(1 if key in FORWARD else -1)
        elif key in (Key.Key_N, Key.Key_P):
            self.player.skip(1 if key == Key.Key_N else -1)
        elif key in BLANK:
            self.content.setVisible(self.content.isHidden())
        elif key == Key.Key_T:
            self._is_turning = not self._is_turning
        elif key == Key.Key_Escape:
            self.hide()

    def hideEvent(self, event: QHideEvent) -> None:
        if not event.spontaneous():
            self._frames.stop()
            self.player.stop()

    def _begin(self, is_new_slide: bool) -> None:
        slide = self.player.content
        self._is_opening = is_new_slide and slide is not None
        if slide is None:
            self._draw(None, 0)
        elif is_new_slide:
            self.camera.set(OPENING_CAMERA)
            self._since_opening.start()
            self._draw(*slide.opening(0))
        elif isinstance(step := slide.steps[self.player.step], OctComparison):
            self._draw_comparison(step)
        else:
            self._draw(step, 1)

    def _next_frame(self) -> None:
        seconds, slide = self._since_frame.restart() / 1000, self.player.content
        if self._is_opening and slide:
            progress = self._since_opening.elapsed() / OPENING_MS
            self._is_opening = progress < 1
            self._draw(*slide.opening(progress))
        if self._is_turning and slide:
            self.camera.set(self.camera.value.turned(-TURN_DEGREES_PER_SECOND * seconds, 0))

    def _new_board(self, opengl: OpenGLSupport) -> OctBoard:
        board = OctBoard(opengl, self.camera, State(None, self))
        board.setAttribute(Qt.WidgetAttribute.WA_TransparentForMouseEvents)
        for part in board.findChildren(QWidget):
            part.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        board.setStyleSheet(f"QLabel {{ font-size: {min(self.height() // BOARD_LINES, 20)}px; }}")
        return board

    def _draw_comparison(self, comparison: OctComparison) -> None:
        self._draw(comparison.estimated, 1)
        self.view.hide()
        self.board.content.show_comparison(comparison, self._style().exaggeration)
        self.board.show()
        eye = comparison.estimated.eye if comparison.estimated else None
        self.title.setText(f"{comparison.title} · {eye}" if eye else comparison.title)
        self.colour_bar.set_scale(None)
        self.scale_text.hide()

    def _draw(self, scene: Scene | None, height_share: float) -> None:
        exaggeration = self._style().exaggeration * height_share
        self.board.hide()
        self.view.show()
        self.scale_text.show()
        self.view.show_scene(scene, exaggeration)
        self.colour_bar.set_scale(scene.scale if scene else None)
        self.summary.show_summary(scene.summary if scene else None)
        self.caveat.setVisible(scene is not None)
        self.model_name.setText(scene.model_label if scene else "")
        if scene is None:
            self.title.setText("" if self.player.is_loading else "There is no estimate to show")
            self.scale_text.setText("")
            return
        self.title.setText(scene.title)
        self.caveat.setText(" ".join(scene.cautions))
        eye = f"{scene.eye.label} · " if scene.eye else ""
        self.scale_text.setText(
            f"{eye}≈ {scene.field_mm:.1f} mm wide · height ×{exaggeration:.2g}, on a flat base"
        )
