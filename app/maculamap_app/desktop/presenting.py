"""What the Present menu does. This is imported when first asked for, for a quick launch."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from pathlib import Path

from PySide6.QtCore import QObject
from PySide6.QtWidgets import QComboBox, QLineEdit

from maculamap.files import numbered, printable
from maculamap.progress import Track
from maculamap_app.presentation.choosing import show_from_folder
from maculamap_app.presentation.playlist_dialog import PlaylistDialog
from maculamap_app.presentation.playlists import SAMPLE_SHOW, Playlist, Slide
from maculamap_app.presentation.saving import SAVERS
from maculamap_app.presentation.subjects import Setting
from maculamap_app.presentation.window import EXIT_WORD, BoothWindow, PresentationWindow
from maculamap_app.ui.dialogs import Dialog, ask_for_folder, ask_where_to_save
from maculamap_app.ui.widgets import label
from maculamap_app.ui.worker import run_with_progress
from maculamap_app.viewer.window import Window

BOOTH_HELP = (
    "The show loops, and visitors can turn the surface. The viewer stays hidden until someone "
    "types the exit word. Esc does nothing."
)


class BoothDialog(Dialog):
    """Asks for one of some named shows, and for the exit word."""

    def __init__(
        self,
        shows: list[tuple[str, Playlist]],
        then: Callable[[Playlist, str], object],
        parent: Window,
    ) -> None:
        super().__init__("Booth mode", parent)
        self.choice = QComboBox(minimumContentsLength=24)
        self.choice.setSizeAdjustPolicy(
            QComboBox.SizeAdjustPolicy.AdjustToMinimumContentsLengthWithIcon
        )
        self.choice.addItems([name for name, _ in shows])
        self.word = QLineEdit(placeholderText="At least 4 letters or digits")
        self.form.addRow(label(BOOTH_HELP, wrap=True))
        self.form.addRow("&Show", self.choice)
        self.form.addRow("&Exit word", self.word)
        self.setMinimumWidth(440)
        self.finish()
        self.ok.setText("Start")
        self.require(self.word, EXIT_WORD.fullmatch)
        self.word.setFocus()
        self.accepted.connect(lambda: then(shows[self.choice.currentIndex()][1], self.word.text()))


class Presenter(QObject):
    """The Present menu's commands, for one window."""

    def __init__(self, window: Window) -> None:
        super().__init__(window)
        self.window = window

    @property
    def setting(self) -> Setting:
        viewer = self.window.viewer
        return Setting(viewer.model, viewer.store, viewer.options.value.scale, viewer.pattern.value)

    def present(self, playlist: Playlist = SAMPLE_SHOW) -> None:
        self._end_shows()
        shown = PresentationWindow(playlist, self.setting, self.window)
        player, changed = shown.player, self.window.viewer.models.changed
        link = changed.connect(lambda: player.start(playlist, self.setting, player.slide))
        shown.closed.connect(lambda: changed.disconnect(link))
        shown.present(self.window)

    def chosen(self) -> None:
        photos = self.window.viewer.chosen_photos()
        self.present(Playlist(tuple(map(Slide.of_photo, photos)), loop=True))

    def booth(self, playlist: Playlist | None = None) -> None:
        def start(playlist: Playlist, word: str) -> None:
            self._end_shows()
            booth = BoothWindow(playlist, self.setting, word)
            self.window.setProperty("booth", booth)  # It has no parent that would keep it.
            booth.closed.connect(self.window.activateWindow)
            booth.present(self.window)

        usual = [("The sample show", SAMPLE_SHOW), *self.setting.store.playlists(Playlist).items()]
        shows = [("This playlist", playlist)] if playlist else usual
        BoothDialog([(name, one) for name, one in shows if one.slides], start, self.window)

    def from_folder(self) -> None:
        """Choose a folder's eyes, and open them as a playlist for the presenter to check."""

        def chosen(folder: Path) -> None:
            job = partial(_playlist_from, folder, self.setting)
            run_with_progress(self.window, "Choosing eyes", job, self.edit_playlists)

        ask_for_folder(self.window, "Make a show from a folder", chosen)

    def edit_playlists(self, name: str = "") -> None:
        dialog = PlaylistDialog(self.setting, self.window.viewer.chosen_photos(), self.window, name)
        dialog.start.connect(self.present)
        dialog.start_booth.connect(self.booth)
        dialog.save_slides.connect(self._save)
        dialog.open()

    def save_story(self, suffix: str) -> None:
        if path := self.window.viewer.active.path:
            self._save(replace(SAMPLE_SHOW, slides=(Slide.of_photo(path),)), suffix)

    def _save(self, playlist: Playlist, suffix: str) -> None:
        def write(path: Path) -> None:
            job = partial(SAVERS[suffix], path, playlist, self.setting)
            tell = partial(self.window.footer.show_briefly, f"Saved {printable(path.name)}.")
            run_with_progress(self.window, "Saving the story", job, lambda _: tell())

        title = "Save the story" if suffix else "Name a new folder for the slides"
        ask_where_to_save(self.window, title, f"story{suffix}", write)

    def _end_shows(self) -> None:
        for earlier in self.window.findChildren(PresentationWindow):
            earlier.close()


def _playlist_from(folder: Path, setting: Setting, track: Track) -> str:
    """Save a show of a folder's eyes, and return the name that it was given."""
    playlist, saved = show_from_folder(folder, setting, track), setting.store.playlists(Playlist)
    names = numbered(f"From {printable(folder.name)}")
    free = next(name for name in names if saved.get(name, playlist) == playlist)
    setting.store.save_playlist(free, playlist)
    return free
