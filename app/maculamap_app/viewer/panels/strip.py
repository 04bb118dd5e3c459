"""The strip of network stages: choosing a tile puts it in the 2D and 3D views."""

from itertools import groupby

from PySide6.QtCore import QRectF, QSize, Qt
from PySide6.QtGui import QColor, QPainter, QPaintEvent, QPen
from PySide6.QtWidgets import QAbstractButton, QFrame, QScrollArea

from maculamap_app.drawing.canvas import Canvas, to_qimage
from maculamap_app.drawing.palette import SCREEN, VIEW_GROUND
from maculamap_app.ui.widgets import ElidedLabel, column, page_of, row
from maculamap_app.viewer.state.session import Session

TILE_PX, MIN_TILE_PX = 96, 72
CAPTION_PX, JOB_PX = 18, 16


class Tile(QAbstractButton):
    def __init__(self, key: str, session: Session) -> None:
        super().__init__()
        self.key, self._session = key, session
        self.setAccessibleName(key)
        self.setMinimumSize(MIN_TILE_PX, 56 + CAPTION_PX)
        self.setFocusPolicy(Qt.FocusPolicy.TabFocus)
        self.clicked.connect(lambda: session.options.update(scene=key))
        session.changed.connect(self.update)

    def sizeHint(self) -> QSize:
        return QSize(TILE_PX, TILE_PX + CAPTION_PX)

    def paintEvent(self, event: QPaintEvent) -> None:
        scene = self._session.scenes.get(self.key)
        side = min(self.width(), self.height() - CAPTION_PX) - 4
        box = QRectF((self.width() - side) / 2, 2, side, side)
        with QPainter(self) as painter:
            painter.fillRect(box, QColor(VIEW_GROUND))
            if scene is None:
                return
            painter.setRenderHint(QPainter.RenderHint.SmoothPixmapTransform)
            painter.drawImage(box, to_qimage(scene.thumbnail))
            is_chosen = scene is self._session.scene
            if is_chosen or self.hasFocus():
                painter.setPen(QPen(QColor(SCREEN.accent if is_chosen else SCREEN.text), 2))
                painter.drawRect(box.adjusted(-1, -1, 1, 1))
            painter.setPen(QColor(SCREEN.text if is_chosen else SCREEN.quiet))
            caption_box = QRectF(0, box.bottom() + 2, self.width(), CAPTION_PX)
            painter.drawText(caption_box, Qt.AlignmentFlag.AlignCenter, scene.short_title)
            if scene.job:
                band, canvas = box.adjusted(0, side - JOB_PX, 0, 0), Canvas(painter, SCREEN)
                canvas.fill(band, "#b0000000")
                canvas.text(band, scene.job, 11, "white", Qt.AlignmentFlag.AlignCenter)


class Strip(QScrollArea):
    """A tile for each of the session's scenes. It scrolls if a model has too many stages to fit."""

    def __init__(self, session: Session) -> None:
        super().__init__(widgetResizable=True)
        self.setFrameShape(QFrame.Shape.NoFrame)
        self.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        self._session = session
        self.tiles: dict[str, Tile] = {}
        self._groups: dict[str, str] = {}
        session.changed.connect(self._refresh)
        session.options.changed.connect(self._reveal_chosen)
        self._refresh()

    def _reveal_chosen(self) -> None:
        if tile := self.tiles.get(self._session.options.value.scene):
            self.ensureWidgetVisible(tile)

    def _refresh(self) -> None:
        groups = {key: scene.group for key, scene in self._session.scenes.items()}
        # Between photos the empty tiles stay, so that nothing jumps.
        if not groups or groups == self._groups:
            return
        self._groups = groups
        self.tiles = {key: Tile(key, self._session) for key in groups}
        columns = []
        for title, keys in groupby(groups, groups.__getitem__):
            tiles = row(*(self.tiles[key] for key in keys), spacing=2)
            columns.append(column(ElidedLabel("quiet", title), tiles, spacing=2, grow=tiles))
        self.setWidget(page_of(row(*columns, None, spacing=18)))
