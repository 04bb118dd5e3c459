"""The strip of network stages: choosing a tile puts it in the 2D and 3D views."""

from collections.abc import Sequence

from PySide6.QtCore import QRectF, QSize, Qt
from PySide6.QtGui import QColor, QPainter, QPaintEvent, QPen
from PySide6.QtWidgets import QAbstractButton, QBoxLayout, QWidget

from maculamap_app.exports.canvas import SCREEN, to_qimage
from maculamap_app.scenes import (
    AVERAGE,
    CHANGE,
    FROM_AVERAGE_EYE,
    INPUT,
    WIDTH,
    change_key,
    stage_key,
)
from maculamap_app.viewer.state.session import Session
from maculamap_app.viewer.theme import VIEW_GROUND
from maculamap_app.viewer.widgets import Line, column, row

TILE_PX = 96
CAPTION_PX = 18


class Tile(QAbstractButton):
    def __init__(self, key: str, session: Session) -> None:
        super().__init__()
        self.key, self._session = key, session
        self.setAccessibleName(key)
        self.setMinimumSize(56, 56 + CAPTION_PX)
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
            painter.drawImage(box, to_qimage(scene.colours))
            is_chosen = scene is self._session.scene
            if is_chosen or self.hasFocus():
                painter.setPen(QPen(QColor(SCREEN.accent if is_chosen else SCREEN.text), 2))
                painter.drawRect(box.adjusted(-1, -1, 1, 1))
            painter.setPen(QColor(SCREEN.text if is_chosen else SCREEN.quiet))
            caption_box = QRectF(0, box.bottom() + 2, self.width(), CAPTION_PX)
            painter.drawText(caption_box, Qt.AlignmentFlag.AlignCenter, scene.short_title)


class Strip(QWidget):
    def __init__(self, session: Session, stages: int) -> None:
        super().__init__()
        self._session = session
        self.tiles: dict[str, Tile] = {}
        numbers = range(1, stages + 1)
        groups = (
            self._group(
                "Enhanced input, stages, and their average",
                [INPUT, *map(stage_key, numbers), AVERAGE],
            ),
            self._group(
                f"Each stage's change: ±{CHANGE.limits_um[1]:g} µm, steep near 0",
                list(map(change_key, numbers)),
            ),
            self._group("What the photo adds", [FROM_AVERAGE_EYE, WIDTH]),
        )
        self.setLayout(row(*groups, None, spacing=18))

    def step(self, steps: int) -> None:
        keys, options = list(self.tiles), self._session.options
        options.update(scene=keys[(keys.index(options.value.scene) + steps) % len(keys)])

    def _group(self, title: str, keys: Sequence[str]) -> QBoxLayout:
        self.tiles |= {key: Tile(key, self._session) for key in keys}
        tiles = row(*(self.tiles[key] for key in keys), spacing=2)
        return column(Line("quiet", title), tiles, spacing=2, grow=tiles)
