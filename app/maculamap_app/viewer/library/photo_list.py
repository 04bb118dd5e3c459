"""The list beside the views: grouped by patient, newest first, right eye before left."""

from contextlib import nullcontext
from pathlib import Path

from PySide6.QtCore import (
    QItemSelectionModel,
    QModelIndex,
    QSignalBlocker,
    Qt,
    Signal,
)
from PySide6.QtWidgets import (
    QLineEdit,
    QListView,
    QWidget,
)

from maculamap.clinic.catalogue import Entry
from maculamap_app.viewer.library.catalogue import Catalogue
from maculamap_app.viewer.library.rows import RowPainter, Rows
from maculamap_app.viewer.library.thumbnails import Thumbnails
from maculamap_app.viewer.widgets import column, label

LIST_WIDTH = 236


class PhotoList(QWidget):
    chosen = Signal(object)
    """A path. Only the user's own choice is signalled: new files never move the selection."""

    def __init__(self, catalogue: Catalogue) -> None:
        super().__init__()
        self._catalogue = catalogue
        self.current: Path | None = None
        self._is_rebuilding = False
        self._rows, thumbnails = Rows(self), Thumbnails(self)
        self.search = QLineEdit(
            placeholderText="Search patient, date or file", clearButtonEnabled=True
        )
        self.count = label("", "quiet")
        self.view = QListView(uniformItemSizes=True)
        self.view.setAccessibleName("Photos")
        self.view.setModel(self._rows)
        self.view.setItemDelegate(RowPainter(self._rows, thumbnails))
        self.view.setSelectionMode(QListView.SelectionMode.ExtendedSelection)
        self.view.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.setLayout(column(self.search, self.view, self.count))
        self.setFixedWidth(LIST_WIDTH)
        self.view.selectionModel().currentChanged.connect(self._current_changed)
        self.search.textChanged.connect(self._rebuild)
        self.search.returnPressed.connect(self._choose_first)
        thumbnails.arrived.connect(self.view.viewport().update)
        catalogue.changed.connect(self._rebuild)

    @property
    def entries(self) -> list[Entry]:
        return self._rows.entries

    @property
    def selected(self) -> list[Path]:
        rows = sorted(index.row() for index in self.view.selectionModel().selectedIndexes())
        return [self.entries[number].path for number in rows]

    def choose(self, path: Path, *, quietly: bool = False) -> None:
        number = self._row_of(path)
        if number is not None:
            with QSignalBlocker(self) if quietly else nullcontext():
                self._choose_row(number)

    def partner(self) -> Path | None:
        """The likeliest photo to compare with: the same patient's other eye, else a neighbour."""
        own = self._catalogue.entries.get(self.current) if self.current else None
        others = [e for e in self.entries if own and e.group == own.group and e.path != own.path]
        if own and others:
            details = own.details
            return min(
                others,
                key=lambda e: (e.details.taken != details.taken, e.details.eye == details.eye),
            ).path
        return next(iter(self.neighbours()), None)

    def step(self, steps: int) -> None:
        number = self._row_of(self.current)
        wanted = 0 if number is None else number + steps
        if 0 <= wanted < len(self.entries):
            self._choose_row(wanted)

    def neighbours(self) -> list[Path]:
        number = self.view.currentIndex().row()
        return [
            self.entries[n].path for n in (number + 1, number - 1) if 0 <= n < len(self.entries)
        ]

    def _choose_first(self) -> None:
        if self.entries:
            self._choose_row(0)
            self.view.setFocus()

    def _choose_row(self, number: int) -> None:
        flags = QItemSelectionModel.SelectionFlag.ClearAndSelect
        self.view.selectionModel().setCurrentIndex(self._rows.index(number), flags)

    def _row_of(self, path: Path | None) -> int | None:
        return next((n for n, entry in enumerate(self.entries) if entry.path == path), None)

    def _current_changed(self, index: QModelIndex) -> None:
        if index.isValid() and not self._is_rebuilding:
            self.current = self.entries[index.row()].path
            self.chosen.emit(self.current)

    def _rebuild(self) -> None:
        everything, words = self._catalogue.entries, self.search.text().casefold().split()
        selected, was_at = self.selected, self.view.currentIndex().row()
        scrolled = self.view.verticalScrollBar().value()
        matching = (entry for entry in everything.values() if not words or entry.matches(words))
        self._is_rebuilding = True
        if not self._catalogue.is_listed:
            self.current = None
        self._rows.beginResetModel()
        self._rows.entries = sorted(matching, key=lambda entry: entry.order)
        self._rows.endResetModel()
        rows = {entry.path: number for number, entry in enumerate(self.entries)}
        if self.current in rows:
            self._choose_row(rows[self.current])
            scrolled += rows[self.current] - was_at if was_at >= 0 else 0
        for path in rows.keys() & selected:
            flags = QItemSelectionModel.SelectionFlag.Select
            self.view.selectionModel().select(self._rows.index(rows[path]), flags)
        self.view.doItemsLayout()
        self.view.verticalScrollBar().setValue(scrolled)
        self._is_rebuilding = False
        shown = f"{len(rows):,} of " if words else ""
        self.count.setText(f"{shown}{len(everything):,} photo{'' if len(everything) == 1 else 's'}")
