"""The list of photos beside the views, with its search box."""

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QLineEdit, QListView, QWidget

from maculamap_app.ui.widgets import column, label
from maculamap_app.viewer.library.rows import RowPainter
from maculamap_app.viewer.library.thumbnails import Thumbnails
from maculamap_app.viewer.state.photo_selection import PhotoSelection

LIST_WIDTH = 236


class PhotoList(QWidget):
    def __init__(self, photos: PhotoSelection) -> None:
        super().__init__()
        self._photos, thumbnails = photos, Thumbnails(self)
        self._scrolled, self._was_at = 0, -1
        self.search = QLineEdit(
            placeholderText="Search patient, date or file", clearButtonEnabled=True
        )
        self.count = label("", "quiet")
        self.view = QListView(uniformItemSizes=True)
        self.view.setAccessibleName("Photos")
        self.view.setModel(photos)
        self.view.setSelectionModel(photos.selection)
        self.view.setItemDelegate(RowPainter(photos, thumbnails))
        self.view.setSelectionMode(QListView.SelectionMode.ExtendedSelection)
        self.view.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.setLayout(column(self.search, self.view, self.count))
        self.setFixedWidth(LIST_WIDTH)
        self.search.textChanged.connect(photos.search)
        self.search.returnPressed.connect(self._choose_first)
        thumbnails.arrived.connect(self.view.viewport().update)
        photos.rebuilding.connect(self._note_position)
        photos.rebuilt.connect(self._refresh)

    def _choose_first(self) -> None:
        if self._photos.entries:
            self._photos.choose(self._photos.entries[0].path)
            self.view.setFocus()

    def _note_position(self) -> None:
        self._scrolled = self.view.verticalScrollBar().value()
        self._was_at = self.view.currentIndex().row()

    def _refresh(self) -> None:
        """Keep the current row where it was on screen, and count the photos."""
        photos, is_at = self._photos, self.view.currentIndex().row()
        moved = is_at - self._was_at if min(is_at, self._was_at) >= 0 else 0
        self.view.doItemsLayout()
        self.view.verticalScrollBar().setValue(self._scrolled + moved)
        if self.search.text() != photos.query:
            self.search.setText(photos.query)
        total = len(photos.catalogue.entries)
        shown = f"{len(photos.entries):,} of " if photos.query.strip() else ""
        self.count.setText(f"{shown}{total:,} photo{'' if total == 1 else 's'}")
