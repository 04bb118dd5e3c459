"""The strip of network stages: choosing a tile puts it in the 2D and 3D views."""

from PySide6.QtCore import QRectF, Qt
from PySide6.QtGui import QPainter, QPainterPath, QPaintEvent
from PySide6.QtWidgets import QAbstractButton, QSizePolicy, QWidget

from maculamap_app.drawing.canvas import Align, Canvas
from maculamap_app.drawing.palette import RAISED, SCREEN, SELECTED, VIEW_GROUND
from maculamap_app.drawing.scenes import ESTIMATE
from maculamap_app.ui.widgets import row
from maculamap_app.viewer.state.session import Session

LEAST_HEIGHT_PX, ROOM_FOR_WORDS_PX = 60, 64


class Tile(QAbstractButton):
    """A scene's picture, with its name and its job beside it, or in a narrow tile on it."""

    def __init__(self, key: str, session: Session) -> None:
        super().__init__()
        self.key, self._session = key, session
        self.setAccessibleName(session.scenes[key].short_title)
        self.setFocusPolicy(Qt.FocusPolicy.TabFocus)
        self.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Ignored)
        self.clicked.connect(lambda: session.options.update(scene=key))

    def paintEvent(self, event: QPaintEvent) -> None:
        scene, whole = self._session.scenes.get(self.key), QRectF(self.rect())
        side = min(self.width(), self.height()) - 6
        box, is_chosen = QRectF(3, 3, side, side), scene and scene is self._session.scene
        with QPainter(self) as painter:
            painter.setRenderHint(QPainter.RenderHint.SmoothPixmapTransform)
            canvas = Canvas(painter, SCREEN)
            canvas.fill(whole, SELECTED if is_chosen else RAISED)
            canvas.fill(box, VIEW_GROUND)
            if self.hasFocus():
                (frame := QPainterPath()).addRect(whole.adjusted(0, 0, -1, -1))
                canvas.stroke(frame, SCREEN.accent)
            if scene is None:
                return
            canvas.picture(box, scene.thumbnail)
            words = whole.adjusted(side + 10, 8, -3, -4)
            if words.width() < ROOM_FOR_WORDS_PX:
                canvas.fill(band := box.adjusted(0, side - 17, 0, 0), "#b0000000")
                canvas.text(band, scene.short_title, 12, "white", Align.AlignCenter)
            else:
                canvas.text(words, scene.short_title, 13, bold=True)
                canvas.text(words.adjusted(0, 20, 0, 0), scene.job, 12, SCREEN.quiet)


class Strip(QWidget):
    """A tile for the network's input, for each of its stages, and for the estimate."""

    def __init__(self, session: Session) -> None:
        super().__init__()
        self._session = session
        self.tiles: dict[str, Tile] = {}
        self.setLayout(layout := row(spacing=6))
        self._row = layout
        self.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Ignored)
        self.setMinimumHeight(LEAST_HEIGHT_PX)
        session.changed.connect(self._refresh)
        self._refresh()

    def _refresh(self) -> None:
        keys = list(self._session.scenes)
        if not (keys and self._session.is_in_motion):
            self.update()
        # Between photos the empty tiles stay, so that nothing jumps.
        if keys and (keys := keys[: keys.index(ESTIMATE) + 1]) != list(self.tiles):
            for tile in self.tiles.values():
                tile.hide()
                tile.deleteLater()
            self.tiles = {key: Tile(key, self._session) for key in keys}
            for tile in self.tiles.values():
                self._row.addWidget(tile, 1)
