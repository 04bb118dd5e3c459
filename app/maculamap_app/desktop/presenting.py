"""The actions of the Present menu. The show is imported when asked for, for a quick launch."""

from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, TypeVar

from PySide6.QtWidgets import QComboBox, QLineEdit

from maculamap.files import numbered, printable
from maculamap.progress import Track
from maculamap_app.presentation.playlists import SAMPLE_SHOW, Playlist, Slide
from maculamap_app.ui.dialogs import Dialog, ask_for_folder, ask_where_to_save
from maculamap_app.ui.widgets import label
from maculamap_app.ui.worker import run_with_progress
from maculamap_app.viewer.actions.action import WindowAction, has_estimate
from maculamap_app.viewer.state.viewer_model import ViewerModel
from maculamap_app.viewer.window import Window

if TYPE_CHECKING:
    from maculamap_app.presentation.subjects import Setting

Result = TypeVar("Result")
BOOTH_HELP = (
    "The show loops, and visitors can turn the surface. The viewer stays hidden until someone "
    "types the exit word. Esc does nothing."
)


class BoothDialog(Dialog):
    """Asks for the exit word, and for the show unless one is given."""

    def __init__(self, window: Window, playlist: Playlist | None = None) -> None:
        from maculamap_app.presentation.window import EXIT_WORD

        saved = window.viewer.store.playlists(Playlist).items()
        shows = (
            [("This playlist", playlist)]
            if playlist
            else [("The sample show", SAMPLE_SHOW), *saved]
        )
        super().__init__("Booth mode", window)
        self._window, self._shows = window, [one for _, one in shows if one.slides]
        self.choice = QComboBox(minimumContentsLength=24)
        self.choice.setSizeAdjustPolicy(
            QComboBox.SizeAdjustPolicy.AdjustToMinimumContentsLengthWithIcon
        )
        self.choice.addItems([name for name, one in shows if one.slides])
        self.word = QLineEdit(placeholderText="At least 4 letters or digits")
        self.form.addRow(label(BOOTH_HELP, wrap=True))
        self.form.addRow("&Show", self.choice)
        self.form.addRow("&Exit word", self.word)
        self.setMinimumWidth(440)
        self.finish()
        self.ok.setText("Start")
        self.ok.setEnabled(False)
        self.word.textChanged.connect(
            lambda text: self.ok.setEnabled(bool(EXIT_WORD.fullmatch(text)))
        )
        self.word.setFocus()
        self.accepted.connect(self._start)

    def _start(self) -> None:
        from maculamap_app.presentation.window import BoothWindow

        _end_presentations(self._window)
        playlist = self._shows[self.choice.currentIndex()]
        booth = BoothWindow(playlist, _setting(self._window), self.word.text())
        self._window.setProperty("booth", booth)  # It has no parent that would keep it.
        booth.closed.connect(self._window.activateWindow)
        booth.present(self._window)


def _setting(window: Window) -> "Setting":
    from maculamap_app.presentation.subjects import Setting

    viewer = window.viewer
    return Setting(viewer.model, viewer.store, viewer.options.value.scale, viewer.pattern.value)


def _end_presentations(window: Window) -> None:
    from maculamap_app.presentation.window import PresentationWindow

    for earlier in window.findChildren(PresentationWindow):
        earlier.close()


def _present(window: Window, playlist: Playlist) -> None:
    from maculamap_app.presentation.window import PresentationWindow

    _end_presentations(window)
    shown = PresentationWindow(playlist, _setting(window), window)
    player, changed = shown.player, window.viewer.models.changed
    link = changed.connect(lambda: player.start(playlist, _setting(window), player.slide))
    shown.closed.connect(lambda: changed.disconnect(link))
    shown.present(window)


def _chosen(window: Window) -> Playlist:
    return Playlist(tuple(map(Slide.of_photo, window.viewer.chosen_photos())), loop=True)


def _choose_from_folder(window: Window, folder: Path) -> None:
    """Choose its eyes, and open them as a playlist, whose thumbnails the presenter can check."""
    from maculamap_app.presentation.choosing import show_from_folder

    setting = _setting(window)

    def choose(track: Track) -> str:
        playlist, saved = (
            show_from_folder(folder, setting, track),
            setting.store.playlists(Playlist),
        )
        names = numbered(f"From {printable(folder.name)}")
        free = next(name for name in names if saved.get(name, playlist) == playlist)
        setting.store.save_playlist(free, playlist)
        return free

    run_with_progress(window, "Choosing eyes", choose, partial(_edit_playlists, window))


def _edit_playlists(window: Window, name: str = "") -> None:
    from maculamap_app.presentation.playlist_dialog import PlaylistDialog

    dialog = PlaylistDialog(_setting(window), window.viewer.chosen_photos(), window, name)
    dialog.start.connect(partial(_present, window))
    dialog.start_booth.connect(partial(BoothDialog, window))
    dialog.save_slides.connect(partial(_save, window))
    dialog.open()


def _save(window: Window, playlist: Playlist, suffix: str) -> None:
    from maculamap_app.presentation.saving import SAVERS

    def write(path: Path) -> None:
        job = partial(SAVERS[suffix], path, playlist, _setting(window))
        said = f"Saved {printable(path.name)}."
        run_with_progress(
            window, "Saving the story", job, lambda _: window.footer.show_briefly(said)
        )

    title = "Save the story" if suffix else "Name a new folder for the slides"
    ask_where_to_save(window, title, f"story{suffix}", write)


def _save_story(suffix: str, window: Window) -> None:
    path = window.viewer.active.path
    assert path
    _save(window, replace(SAMPLE_SHOW, slides=(Slide.of_photo(path),)), suffix)


def _has_story(viewer: ViewerModel) -> bool:
    return viewer.active.estimate is not None


ACTIONS = [
    WindowAction(
        "present.photos",
        "Present this eye",
        lambda window: _present(window, _chosen(window)),
        has_estimate,
    ),
    WindowAction("present.sample", "Play the sample show", partial(_present, playlist=SAMPLE_SHOW)),
    WindowAction(
        "present.folder",
        "Make a show from a folder…",
        lambda window: ask_for_folder(
            window, "Make a show from a folder", partial(_choose_from_folder, window)
        ),
    ),
    WindowAction("present.playlists", "Playlists…", _edit_playlists),
    WindowAction("present.booth", "Booth mode…", BoothDialog),
    WindowAction(
        "present.save_pdf",
        "Save this eye's story as PDF slides…",
        partial(_save_story, ".pdf"),
        _has_story,
    ),
    WindowAction(
        "present.save_png",
        "Save this eye's story as PNG slides…",
        partial(_save_story, ""),
        _has_story,
    ),
    WindowAction(
        "present.save_gif",
        "Save this eye's story as a GIF…",
        partial(_save_story, ".gif"),
        _has_story,
    ),
]
