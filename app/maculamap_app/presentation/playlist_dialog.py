"""Make, save and start playlists."""

from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path

from PySide6.QtCore import Qt, Signal
from PySide6.QtGui import QGuiApplication
from PySide6.QtWidgets import (
    QCheckBox,
    QComboBox,
    QDialog,
    QFormLayout,
    QListWidget,
    QListWidgetItem,
    QPushButton,
    QSpinBox,
    QWidget,
)

from maculamap.clinic.store import Store
from maculamap.errors import StoreError
from maculamap.thickness.illustrations import illustrations
from maculamap_app.presentation.playlists import Playlist, Slide
from maculamap_app.ui.widgets import column, menu_of, row, show_message

FIRST_NAME = "Playlist"
SLIDE = Qt.ItemDataRole.UserRole


class PlaylistDialog(QDialog):
    """The playlist editor. Changes are saved at once, and a new name starts a new playlist."""

    start = Signal(object)

    def __init__(self, store: Store, photos: Sequence[Path], parent: QWidget) -> None:
        super().__init__(parent)
        self.setWindowTitle("Playlists")
        self.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        self._store = store
        self._shown = ""
        self.name = QComboBox(editable=True)
        self.name.addItems(list(store.playlists(Playlist)) or [FIRST_NAME])
        self.name.setToolTip("Choose a playlist, or type a new name")
        self.slides = QListWidget()
        self.loop, self.seconds = QCheckBox("Loop unattended, each step for"), QSpinBox()
        self.seconds.setRange(1, 600)
        self.seconds.setSuffix(" s")
        self.screens = QComboBox()
        self.screens.addItem("The viewer's screen", "")
        for screen in QGuiApplication.screens():
            size = screen.size()
            self.screens.addItem(
                f"{screen.name()} ({size.width()} × {size.height()})", screen.name()
            )

        drawn = {name: partial(self.add, [Slide("illustration", name)]) for name in illustrations()}
        shapes = self._button("Add &illustration")
        shapes.setMenu(menu_of(drawn, shapes))
        own = [Slide("photo", str(path.absolute())) for path in photos]
        self.add_photos = self._button(f"&Add selected photos ({len(own)})", lambda: self.add(own))
        self.add_photos.setEnabled(bool(own))
        self.present = self._button("&Present", self._present)
        edits = column(
            self.add_photos,
            shapes,
            self._button("Move &up", lambda: self._move(-1)),
            self._button("Move &down", lambda: self._move(1)),
            self._button("&Remove", self._remove),
            None,
        )
        form = QFormLayout(self)
        form.addRow("&Name", self.name)
        form.addRow(row(self.slides, edits))
        form.addRow(row(self.loop, self.seconds, None))
        form.addRow("&Screen", self.screens)
        delete, close = (
            self._button("Delete playlist", self._delete),
            self._button("Close", self.accept),
        )
        form.addRow(row(delete, None, close, self.present))
        self.resize(600, 420)
        self._load()
        self.name.currentTextChanged.connect(self._load)
        for signal in (self.loop.clicked, self.seconds.editingFinished, self.screens.activated):
            signal.connect(self._save)

    @property
    def playlist(self) -> Playlist:
        items = (self.slides.item(number) for number in range(self.slides.count()))
        slides = tuple(item.data(SLIDE) for item in items)
        return Playlist(
            slides, self.loop.isChecked(), self.seconds.value(), self.screens.currentData()
        )

    def add(self, slides: Sequence[Slide]) -> None:
        self._append(slides)
        self._save()

    def _button(self, text: str, act: Callable[[], object] | None = None) -> QPushButton:
        widget = QPushButton(text, autoDefault=False)
        if act:
            widget.clicked.connect(lambda: act())
        return widget

    def _append(self, slides: Sequence[Slide]) -> None:
        for slide in slides:
            is_photo = slide.kind == "photo"
            item = QListWidgetItem(
                Path(slide.source).name if is_photo else f"Illustration: {slide.source}"
            )
            item.setData(SLIDE, slide)
            self.slides.addItem(item)

    def _move(self, steps: int) -> None:
        number = self.slides.currentRow()
        if number >= 0 and 0 <= number + steps < self.slides.count():
            self.slides.insertItem(number + steps, self.slides.takeItem(number))
            self.slides.setCurrentRow(number + steps)
            self._save()

    def _remove(self) -> None:
        self.slides.takeItem(self.slides.currentRow())
        self._save()

    def _load(self) -> None:
        self._shown = self.name.currentText().strip() or FIRST_NAME
        playlist = self._store.playlists(Playlist).get(self._shown, Playlist())
        self.slides.clear()
        self._append(playlist.slides)
        self.loop.setChecked(playlist.loop)
        self.seconds.setValue(playlist.seconds_per_step)
        if self.screens.findData(playlist.screen) < 0:
            self.screens.addItem(f"{playlist.screen} (not connected)", playlist.screen)
        self.screens.setCurrentIndex(self.screens.findData(playlist.screen))
        self.present.setEnabled(bool(playlist.slides))

    def _save(self) -> None:
        self.present.setEnabled(self.slides.count() > 0)
        try:
            self._store.save_playlist(self._shown, self.playlist)
        except StoreError as error:
            show_message(self, str(error))
        if self.name.findText(self._shown) < 0:
            self.name.addItem(self._shown)

    def _delete(self) -> None:
        self._store.delete_playlist(self._shown)
        self.name.removeItem(self.name.findText(self._shown))
        self._load()

    def _present(self) -> None:
        self._save()
        playlist = self.playlist
        self.accept()
        self.start.emit(playlist)
