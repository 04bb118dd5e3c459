"""Make, save and start playlists."""

from collections.abc import Callable, Sequence
from concurrent.futures import Future
from dataclasses import replace
from functools import partial
from pathlib import Path

import numpy as np
from PySide6.QtCore import QSize, Qt, Signal, SignalInstance
from PySide6.QtGui import QGuiApplication, QPixmap
from PySide6.QtWidgets import (
    QCheckBox,
    QComboBox,
    QDialog,
    QFormLayout,
    QGridLayout,
    QLineEdit,
    QListWidget,
    QListWidgetItem,
    QPushButton,
    QSpinBox,
    QWidget,
)

from maculamap.arrays import Array, resize_square
from maculamap.errors import MaculaMapError, StoreError, describe
from maculamap.files import printable
from maculamap.thickness.illustrations import illustrations
from maculamap_app.drawing.canvas import to_qimage
from maculamap_app.presentation.playlists import SAMPLE_SHOW, SAMPLES, Playlist, Slide, StepKind
from maculamap_app.presentation.subjects import Setting, load_subject
from maculamap_app.ui.dialogs import ask_for_files, resize_within_screen
from maculamap_app.ui.widgets import column, menu_of, row, show_message
from maculamap_app.ui.worker import Worker, stop_background_work

THUMBNAIL_PX = 88
Preview = tuple[Array, str]
"""A macula's RGBA thumbnail, and its signs or the reason that it cannot be shown."""
NO_PICTURE = np.zeros((THUMBNAIL_PX, THUMBNAIL_PX, 4), np.uint8)
FIRST_NAME = "Playlist"
MAX_TITLE_LETTERS = 80
STEP_TITLES = {
    StepKind.PHOTO: "Whole photo",
    StepKind.LANDMARKS: "Disc and fovea",
    StepKind.ZOOM: "Zoom",
    StepKind.ENHANCED: "Enhanced input",
    StepKind.SIGNS: "Signs",
    StepKind.NETWORK: "U-Nets",
    StepKind.RELIEF: "Rise into 3D",
    StepKind.INTERVAL: "Interval",
    StepKind.CUT: "Sweeping cut",
    StepKind.OCT: "Real OCT",
}
STEPS_IN_A_ROW = 5


class SlideList(QListWidget):
    """Previews are made one at a time on a background thread, and kept while the list lives."""

    def __init__(self, setting: Setting) -> None:
        super().__init__()
        self.setAccessibleName("Slides")
        self.setIconSize(QSize(2 * THUMBNAIL_PX, THUMBNAIL_PX))
        self.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.setVerticalScrollMode(QListWidget.ScrollMode.ScrollPerPixel)
        self.setSpacing(1)
        self.shown: tuple[Slide, ...] = ()
        self.previews: dict[Slide, Preview] = {}
        self._setting, self._worker = setting, Worker(self)

    def show_slides(self, slides: Sequence[Slide]) -> None:
        self.shown = tuple(slides)
        self.clear()
        for _ in slides:
            self.addItem(QListWidgetItem())
        self._fill()

    def _fill(self) -> None:
        """Show the previews that there are, and ask for the first that is missing."""
        missing = []
        for number, slide in enumerate(self.shown):
            parts = [Slide(one.kind, one.source) for one in (slide, slide.beside) if one]
            missing += [one for one in parts if one not in self.previews]
            pictures, words = zip(
                *(self.previews.get(one, (NO_PICTURE, "…")) for one in parts), strict=True
            )
            item = self.item(number)
            item.setIcon(QPixmap.fromImage(to_qimage(np.hstack([*pictures, NO_PICTURE][:2]))))
            item.setText("\n".join(map("{}\n{}".format, map(name_of, parts), words)))
        if missing:
            job = partial(_preview, missing[0], self._setting)
            self._worker.run_instead(job, partial(self._arrived, missing[0]))

    def _arrived(self, slide: Slide, future: Future[Preview]) -> None:
        self.previews[slide] = future.result()
        self._fill()


def name_of(slide: Slide) -> str:
    if slide.kind == "photo":
        return printable(Path(slide.source).name)
    return f"{slide.kind.capitalize()}: {slide.source}"


def _preview(slide: Slide, setting: Setting) -> Preview:
    try:
        subject, _ = load_subject(slide, setting)
    except (MaculaMapError, OSError) as error:
        return NO_PICTURE, f"Skipped. {describe(error)}"
    picture = subject.pictures.crop if subject.pictures else subject.surface.colours
    return resize_square(picture, THUMBNAIL_PX), subject.label


class PlaylistDialog(QDialog):
    """The playlist editor. Changes are saved at once, and a new name starts a new playlist.

    Each signal carries the playlist.
    """

    start = Signal(object)
    start_booth = Signal(object)
    save_slides = Signal(object, str)
    """With the suffix of the file, which is empty for a folder of pictures."""

    def __init__(
        self, setting: Setting, photos: Sequence[Path], parent: QWidget, name: str = ""
    ) -> None:
        """`photos` can be added with one click, and `name` is the playlist to open."""
        names = list(setting.store.playlists(Playlist))
        super().__init__(parent)
        self.setWindowTitle("Playlists")
        self.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        self._store, self._shown = setting.store, ""
        self.name = QComboBox(editable=True)
        self.name.addItems(names or [FIRST_NAME])
        self.name.setCurrentText(name or self.name.currentText())
        self.name.setToolTip("Choose a playlist, or type a new name. The audience never sees it.")
        self.title = QLineEdit(
            maxLength=MAX_TITLE_LETTERS, placeholderText="Shown above every step"
        )
        self.slides = SlideList(setting)
        self.steps = {kind: QCheckBox(title) for kind, title in STEP_TITLES.items()}
        self.loop, self.seconds = QCheckBox("Play by itself, and loop"), QSpinBox()
        self.seconds.setRange(1, 600)
        self.seconds.setPrefix("About ")
        self.seconds.setSuffix(" s a step")
        self.screens = QComboBox()
        self.screens.addItem("The viewer's screen", "")
        for screen in QGuiApplication.screens():
            size = screen.size()
            self.screens.addItem(
                f"{screen.name()} ({size.width()} × {size.height()})", screen.name()
            )

        steps = QGridLayout()
        for index, box in enumerate(self.steps.values()):
            steps.addWidget(box, *divmod(index, STEPS_IN_A_ROW))
        form = QFormLayout(self)
        form.addRow("&Name", self.name)
        form.addRow("&Title", self.title)
        form.addRow(row(self.slides, column(*self._edit_buttons(photos), None)))
        form.addRow("Steps", steps)
        form.addRow("Pace", row(self.seconds, self.loop, None, spacing=16))
        form.addRow("&Screen", self.screens)
        form.addRow(
            row(self._button("Delete playlist", self._delete), None, *self._final_buttons())
        )
        resize_within_screen(self, 860, 680)
        self.finished.connect(lambda: stop_background_work(self))
        self._load()
        self.name.currentTextChanged.connect(self._load)
        clicks = [box.clicked for box in (self.loop, *self.steps.values())]
        for signal in (
            *clicks,
            self.title.editingFinished,
            self.seconds.editingFinished,
            self.screens.activated,
        ):
            signal.connect(self._save)

    @property
    def playlist(self) -> Playlist:
        return Playlist(
            slides=self.slides.shown,
            loop=self.loop.isChecked(),
            seconds_per_step=self.seconds.value(),
            screen=self.screens.currentData(),
            title=self.title.text().strip(),
            steps=tuple(kind for kind, box in self.steps.items() if box.isChecked()),
        )

    def add(self, slides: Sequence[Slide]) -> None:
        self._set_slides([*self.playlist.slides, *slides], self.slides.count())

    def _edit_buttons(self, photos: Sequence[Path]) -> list[QPushButton]:
        own = [Slide.of_photo(path) for path in photos]
        self.add_photos = self._button(f"&Add selected photos ({len(own)})", lambda: self.add(own))
        self.add_photos.setEnabled(bool(own))
        self.add_files = self._button(
            "Add &files…",
            lambda: ask_for_files(
                self, "Add photos", lambda paths: self.add([*map(Slide.of_photo, paths)])
            ),
        )
        shipped = [Slide("sample", name) for name in SAMPLES]
        shipped += [Slide("illustration", name) for name in illustrations()]
        choices = {name_of(slide): partial(self.add, [slide]) for slide in shipped}
        choices["The whole sample show"] = partial(self.add, SAMPLE_SHOW.slides)
        samples = self._button("Add sample or &illustration")
        samples.setMenu(menu_of(choices, samples))
        self.pair = self._button("Side b&y side with the next", self._pair)
        self.pair.setToolTip("Join this slide and the next into one, or part a joined slide again.")
        return [
            self.add_photos,
            self.add_files,
            samples,
            self.pair,
            self._button("Move &up", lambda: self._move(-1)),
            self._button("Move &down", lambda: self._move(1)),
            self._button("&Remove", self._remove),
        ]

    def _final_buttons(self) -> list[QPushButton]:
        self.save = save = self._button("Save as")
        kinds = {"PDF…": ".pdf", "PNG pictures…": "", "GIF of the first slide…": ".gif"}
        save.setMenu(
            menu_of(
                {
                    text: partial(self._finish, self.save_slides, suffix)
                    for text, suffix in kinds.items()
                },
                save,
            )
        )
        self.booth = self._button("&Booth…", lambda: self._finish(self.start_booth))
        self.present = self._button("&Present", lambda: self._finish(self.start))
        self._need_slides = save, self.booth, self.present
        return [self._button("Close", self.accept), *self._need_slides]

    def _button(self, text: str, act: Callable[[], object] | None = None) -> QPushButton:
        widget = QPushButton(text, autoDefault=False)
        if act:
            widget.clicked.connect(lambda: act())
        return widget

    def _show_slides(self, slides: Sequence[Slide]) -> None:
        self.slides.show_slides(slides)
        for button in self._need_slides:
            button.setEnabled(bool(slides))

    def _set_slides(self, slides: Sequence[Slide], current: int) -> None:
        self._show_slides(slides)
        self.slides.setCurrentRow(min(current, len(slides) - 1))
        self._save()

    def _move(self, steps: int) -> None:
        slides, number = list(self.playlist.slides), self.slides.currentRow()
        if number >= 0 and 0 <= number + steps < len(slides):
            slides.insert(number + steps, slides.pop(number))
            self._set_slides(slides, number + steps)

    def _pair(self) -> None:
        slides, number = list(self.playlist.slides), self.slides.currentRow()
        if number < 0:
            return
        slide, following = slides[number], slides[number + 1 : number + 2]
        if slide.beside:
            slides[number : number + 1] = replace(slide, beside=None), slide.beside
        elif following and not following[0].beside:
            slides[number : number + 2] = [slide.paired_with(following[0])]
        self._set_slides(slides, number)

    def _remove(self) -> None:
        number = self.slides.currentRow()
        self._set_slides(
            [one for at, one in enumerate(self.playlist.slides) if at != number], number
        )

    def _load(self) -> None:
        self._shown = self.name.currentText().strip() or FIRST_NAME
        playlist = self._store.playlists(Playlist).get(self._shown, Playlist())
        self._show_slides(playlist.slides)
        self.title.setText(playlist.title)
        for kind, box in self.steps.items():
            box.setChecked(kind in playlist.steps)
        self.loop.setChecked(playlist.loop)
        self.seconds.setValue(playlist.seconds_per_step)
        if self.screens.findData(playlist.screen) < 0:
            self.screens.addItem(f"{playlist.screen} (not connected)", playlist.screen)
        self.screens.setCurrentIndex(self.screens.findData(playlist.screen))

    def _save(self) -> None:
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

    def _finish(self, signal: SignalInstance, *details: str) -> None:
        self._save()
        playlist = self.playlist
        self.accept()
        signal.emit(playlist, *details)
