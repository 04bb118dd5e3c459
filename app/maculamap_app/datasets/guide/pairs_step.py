"""Step 2: look through the pairs, and drop the bad ones. Only the tiles in view are decoded."""

from concurrent.futures import Future
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import cast

from PySide6.QtCore import (
    QAbstractListModel,
    QModelIndex,
    QObject,
    QPersistentModelIndex,
    QRectF,
    QSize,
    Qt,
    Signal,
)
from PySide6.QtGui import QKeyEvent, QPainter, QPainterPath
from PySide6.QtWidgets import QListView, QStyle, QStyledItemDelegate, QStyleOptionViewItem

from maculamap.arrays import Array
from maculamap.datasets.layout import Problem
from maculamap.datasets.listing import ListedPair, write_dropped
from maculamap.datasets.pairs import PAIR_GRID, Dataset
from maculamap.errors import describe
from maculamap.thickness.colours import OCT_COLOURS
from maculamap_app.datasets.contact_sheets import draw_pair, pair_pictures
from maculamap_app.datasets.guide.step import GuidePage, Project, show_text
from maculamap_app.drawing.canvas import Align, Canvas
from maculamap_app.drawing.palette import RAISED, SCREEN
from maculamap_app.ui.state import State
from maculamap_app.ui.views.scene_view import ColourBar
from maculamap_app.ui.widgets import ElidedLabel, row
from maculamap_app.ui.worker import Worker

SIDE_PX, MARGIN, CAPTION = 196, 8, 22
TILE = QSize(2 * SIDE_PX + 2 + 2 * MARGIN, SIDE_PX + CAPTION + 2 * MARGIN)
KEPT_TILES = 300
DROP_KEYS = (Qt.Key.Key_Space, Qt.Key.Key_Delete)

Index = QModelIndex | QPersistentModelIndex

EXPLANATION = (
    "Each photo's macula stands beside what your OCT measured, and the fovea should lie in the "
    "ring on both. Click a pair, or press Space, to drop it: a blurred photo, a map with streaks, "
    "or writing that names someone. A second click takes it back. Keep the swollen eyes, since "
    "the model learns most from them."
)


@dataclass(frozen=True)
class PairTile:
    pictures: list[Array]
    problem: str = ""


class PairModel(QAbstractListModel):
    decoded = Signal()

    def __init__(self, parent: QObject) -> None:
        super().__init__(parent)
        self.pairs: list[ListedPair] = []
        self.dropped: set[str] = set()
        self._dataset: Dataset | None = None
        self._tiles: dict[int, Future[PairTile]] = {}
        self._worker = Worker(self)

    def show_dataset(self, dataset: Dataset | None) -> None:
        self.beginResetModel()
        listed, dropped = (dataset.listed, dataset.dropped) if dataset else ([], [])
        self._dataset, self.pairs = dataset, sorted([*listed, *dropped], key=lambda p: p.stem)
        self.dropped = {pair.stem for pair in dropped}
        self.forget_waiting()
        self._tiles.clear()
        self.endResetModel()

    def rowCount(self, parent: Index | None = None) -> int:
        return len(self.pairs)

    def data(self, index: Index, role: int = Qt.ItemDataRole.DisplayRole) -> str | None:
        if role != Qt.ItemDataRole.AccessibleTextRole:
            return None
        stem = self.pairs[index.row()].stem
        return f"Pair {stem}, {'dropped' if stem in self.dropped else 'kept'}"

    def tile(self, row: int) -> PairTile | None:
        """A row's pictures, or None until they have been decoded."""
        if (future := self._tiles.get(row)) is None:
            assert self._dataset
            job = partial(_tile, self._dataset, self.pairs[row])
            self._tiles[row] = future = self._worker.submit(job)
            self._worker.when_done(future, lambda _: self.decoded.emit())
            if len(self._tiles) > KEPT_TILES:
                self._tiles.pop(next(iter(self._tiles))).cancel()
        return future.result() if future.done() and not future.cancelled() else None

    def forget_waiting(self) -> None:
        """Skip the tiles that were scrolled past. Those in view are asked for again."""
        self._tiles = {row: future for row, future in self._tiles.items() if not future.cancel()}


def _tile(dataset: Dataset, listed: ListedPair) -> PairTile:
    crop, oct_map = dataset.crop_of(listed, 2 * SIDE_PX), dataset.read_map(listed)
    if isinstance(crop, Problem):
        return PairTile([], crop.message)
    if isinstance(oct_map, Problem):
        return PairTile([], oct_map.message)
    thickness_um = oct_map.on(PAIR_GRID) if oct_map else None
    return PairTile(pair_pictures(crop, thickness_um, listed.sectors_um))


class _TileDelegate(QStyledItemDelegate):
    def sizeHint(self, option: QStyleOptionViewItem, index: Index) -> QSize:
        return TILE

    def paint(self, painter: QPainter, option: QStyleOptionViewItem, index: Index) -> None:
        model, canvas = cast(PairModel, index.model()), Canvas(painter, SCREEN)
        pair, tile = model.pairs[index.row()], model.tile(index.row())
        inner = QRectF(option.rect).adjusted(MARGIN, MARGIN, -MARGIN, -MARGIN)
        both = inner.adjusted(0, 0, 0, -CAPTION)
        painter.save()
        painter.setRenderHints(
            QPainter.RenderHint.Antialiasing | QPainter.RenderHint.SmoothPixmapTransform
        )
        canvas.fill(both, RAISED)
        if tile and tile.problem:
            text, box = f"It will not be used. {tile.problem}", both.adjusted(12, 12, -12, -12)
            canvas.text(box, text, 13, SCREEN.caution, Align.AlignCenter)
        elif tile:
            photo = both.adjusted(0, 0, SIDE_PX - both.width(), 0)
            oct_map = both.adjusted(both.width() - SIDE_PX, 0, 0, 0)
            draw_pair(canvas, photo, oct_map, tile.pictures, pair.shown_sectors_um)
        if pair.stem in model.dropped:
            canvas.fill(both, "#d011151a")
            canvas.label(both.center(), "Dropped", 18, SCREEN.caution, bold=True)
        caption = QRectF(inner.left(), both.bottom() + 4, inner.width() / 2, CAPTION - 4)
        canvas.text(caption, pair.stem, 13)
        facts = pair.patient and f"patient {pair.patient}", pair.eye and pair.eye.label
        caption.moveRight(inner.right())
        canvas.text(caption, " · ".join(filter(None, facts)), 13, SCREEN.quiet, Align.AlignRight)
        if option.state & QStyle.StateFlag.State_HasFocus:
            frame = QPainterPath()
            frame.addRoundedRect(inner.adjusted(-4, -4, 4, 2), 4, 4)
            canvas.stroke(frame, SCREEN.accent, 1.5)
        painter.restore()


class PairList(QListView):
    toggled = Signal(str)
    """The stem of a pair to drop, or to take back."""

    def __init__(self) -> None:
        super().__init__(uniformItemSizes=True, isWrapping=True)
        self.setAccessibleName("Pairs")
        self.pairs = PairModel(self)
        self.setModel(self.pairs)
        self.setItemDelegate(_TileDelegate(self))
        self.setFlow(QListView.Flow.LeftToRight)
        self.setResizeMode(QListView.ResizeMode.Adjust)
        self.setVerticalScrollMode(QListView.ScrollMode.ScrollPerPixel)
        self.pairs.decoded.connect(self.viewport().update)
        self.clicked.connect(self._toggle)
        self.verticalScrollBar().valueChanged.connect(self._scrolled)

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if event.key() in DROP_KEYS and self.currentIndex().isValid():
            self._toggle(self.currentIndex())
        else:
            super().keyPressEvent(event)

    def _toggle(self, index: QModelIndex) -> None:
        self.toggled.emit(self.pairs.pairs[index.row()].stem)
        self.update(index)

    def _scrolled(self) -> None:
        self.pairs.forget_waiting()
        self.viewport().update()


class PairsStep(GuidePage):
    def __init__(self, project: State[Project]) -> None:
        super().__init__(project, "Look through the pairs", EXPLANATION)
        self._shown = ""
        self.list, self.count = PairList(), ElidedLabel()
        self.list.toggled.connect(self._toggle)
        scale = ColourBar()
        scale.set_scale(OCT_COLOURS)
        scale.setFixedWidth(360)
        self.lay_out(self.list, row(self.count, scale, grow=self.count), grow=self.list)
        self.setFocusProxy(self.list)

    def enter(self) -> None:
        if (folder := self.project.value.dataset) != self._shown and not self.is_busy:
            self.list.pairs.show_dataset(None)
            self.count.clear()
            self.run(lambda _progress: Dataset(Path(folder)), self._opened)

    def _opened(self, dataset: Dataset) -> None:
        self._shown = str(dataset.folder)
        self.list.pairs.show_dataset(dataset)
        if problems := dataset.problems:
            more = f" There are {len(problems) - 1:,} more problems." if problems[1:] else ""
            show_text(self.problem, f"{problems[0].file}: {problems[0].message}{more}")
        self._show_count()

    def _toggle(self, stem: str) -> None:
        dropped = self.list.pairs.dropped ^ {stem}
        try:
            write_dropped(Path(self._shown), dropped)
        except OSError as error:
            show_text(self.problem, describe(error))
        else:
            self.list.pairs.dropped = dropped
            self._show_count()

    def _show_count(self) -> None:
        model = self.list.pairs
        kept = [pair for pair in model.pairs if pair.stem not in model.dropped]
        patients = len({pair.patient for pair in kept} - {""})
        of_patients = f" Patients: {patients:,}." if patients else ""
        self.count.setText(f"Pairs: {len(kept):,}.{of_patients} Dropped: {len(model.dropped):,}.")
