"""The worklist's visits as the rows of a Qt list, and which of them are chosen."""

from collections.abc import Iterator
from itertools import chain, groupby
from pathlib import Path
from typing import Any

from PySide6.QtCore import (
    QAbstractListModel,
    QItemSelection,
    QItemSelectionModel,
    QModelIndex,
    QPersistentModelIndex,
    Qt,
    Signal,
)

from maculamap.clinic.arranging import Arrangement
from maculamap.clinic.visit_text import described
from maculamap.clinic.visits import Anchor, Visit
from maculamap_app.ui.state import State
from maculamap_app.viewer.state.session import Loader

Index = QModelIndex | QPersistentModelIndex
Flags = QItemSelectionModel.SelectionFlag


class VisitSelection(QAbstractListModel):
    chosen = Signal(object)
    """The photo that was asked for, or None for the best. New files never move the selection."""
    rebuilding = Signal()
    rebuilt = Signal()
    updated = Signal()
    """Any visit may read otherwise now."""

    def __init__(self, loader: Loader) -> None:
        super().__init__(loader)
        self.worklist, self.queue = loader.worklist, loader.queue
        self.rows: list[Visit] = []
        self.anchor: Anchor | None = None
        self.arrangement = State(Arrangement(), self)
        self.selection = QItemSelectionModel(self, self)
        self._is_quiet = False
        self.selection.currentChanged.connect(self._current_changed)
        self.arrangement.changed.connect(lambda: self._arrange(keeps_current=False))
        loader.changed.connect(self._arrange)
        self.queue.upcoming = self._upcoming

    def rowCount(self, parent: Index = QModelIndex()) -> int:  # noqa: B008 - Qt's own signature
        return 0 if parent.isValid() else len(self.rows)

    def data(self, index: Index, role: int = Qt.ItemDataRole.DisplayRole) -> Any:
        is_spoken = role == Qt.ItemDataRole.AccessibleTextRole
        return described(self.rows[index.row()]) if is_spoken else None

    @property
    def current(self) -> Visit | None:
        """The visit on screen, which a search may have taken out of the rows."""
        return self.worklist.visit_of(self.anchor)

    @property
    def selected(self) -> list[Visit]:
        return [
            self.rows[row] for row in sorted(one.row() for one in self.selection.selectedIndexes())
        ]

    @property
    def chosen_visits(self) -> list[Visit]:
        """The visits to report or send: a selection of several, or else all that the list shows."""
        return selected if len(selected := self.selected) > 1 else self.rows

    def choose(self, anchor: Anchor, *, best: bool = False) -> None:
        """Go to a photo's visit, and ask for that photo alone, or for the best of each eye."""
        if self.worklist.visit_of(anchor):
            self.point_at(anchor)
            self.chosen.emit(anchor if isinstance(anchor, Path) and not best else None)

    def point_at(self, anchor: Anchor) -> None:
        """Make a visit the current one, and leave the screen as it is."""
        self.anchor, self._is_quiet = anchor, True
        is_a_row = (visit := self.current) in self.rows
        index = self.index(self.rows.index(visit)) if visit and is_a_row else QModelIndex()
        self.selection.setCurrentIndex(index, Flags.ClearAndSelect)
        self._is_quiet = False

    def step(self, steps: int) -> None:
        is_outside = not self.selection.currentIndex().isValid()
        for visit in self.rows[:1] if is_outside else self.neighbours(steps):
            self.choose(visit.anchors[0], best=True)

    @property
    def next_to_read(self) -> Visit | None:
        """The next undecided row; or for a second reader, the next that they have not read."""
        is_own, current = self.worklist.is_own, self.current
        is_second_reading = current and not all(map(is_own, current.standing))
        return next(
            (
                visit
                for visit in self._from_row(1)
                if visit is not current
                and not (any(map(is_own, visit.standing)) if is_second_reading else visit.standing)
            ),
            None,
        )

    def neighbours(self, *steps: int) -> list[Visit]:
        row = self.selection.currentIndex().row()
        return [self.rows[row + step] for step in steps if 0 <= row + step < len(self.rows)]

    def partner(self, path: Path) -> Path | None:
        """The likeliest photo to compare with.

        That is the same eye at another visit of the patient, else the other eye, else any.
        """
        if (visit := self.worklist.visit_of(path)) is None:
            return None
        eye = self.worklist.photos[path].eye
        same_eye = (other.photo_of(eye) for other in (*visit.earlier, *visit.history[::-1]))
        near = chain(visit.pair([path]), visit.photos, *(v.pair() for v in self.neighbours(1, -1)))
        others = chain(same_eye, (photo.path for photo in near))
        return next((other for other in others if other and other != path), None)

    def _from_row(self, steps: int) -> Iterator[Visit]:
        """The rows from so far after the current one, and round again."""
        row = max(self.selection.currentIndex().row() + steps, 0)
        return chain(self.rows[row:], self.rows[:row])

    def _upcoming(self) -> Iterator[Path]:
        return (path for visit in self._from_row(0) for path in visit.paths)

    def _current_changed(self, index: QModelIndex) -> None:
        if index.isValid() and not self._is_quiet:
            self.anchor = self.rows[index.row()].anchors[0]
            self.chosen.emit(None)

    def _arrange(self, *, keeps_current: bool = True) -> None:
        """Lay the rows out anew. The visit being read stays, even if the filter drops it."""
        visit_of, index = self.worklist.visit_of, self.selection.currentIndex()
        if not self.queue.is_listed:
            self.anchor = None
        elif index.isValid() and not self.current:
            self.anchor = next(filter(visit_of, self.rows[index.row()].anchors), self.anchor)
        kept = self.current if keeps_current and index.isValid() else None
        rows = self.arrangement.value.rows(self.worklist.visits, kept)
        if len(rows) == len(self.rows) and all(
            new is old or new.anchors == old.anchors
            for new, old in zip(rows, self.rows, strict=True)
        ):
            changed = [row for row, visit in enumerate(rows) if visit is not self.rows[row]]
            self.rows = rows
            if changed:
                self.dataChanged.emit(self.index(changed[0]), self.index(changed[-1]))
        else:
            self._reset(rows)
        self.updated.emit()

    def _reset(self, rows: list[Visit]) -> None:
        selected = {self.worklist.visit_of(visit.anchors[0]) for visit in self.selected}
        self.rebuilding.emit()
        self.beginResetModel()
        self.rows = rows
        self.endResetModel()
        if self.anchor:
            self.point_at(self.anchor)
        if len(selected) > 1:
            ranges = QItemSelection()
            for is_selected, run in groupby(range(len(rows)), lambda row: rows[row] in selected):
                if is_selected and (span := list(run)):
                    ranges.select(self.index(span[0]), self.index(span[-1]))
            self.selection.select(ranges, Flags.ClearAndSelect)
        self.rebuilt.emit()
