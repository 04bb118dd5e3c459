"""`maculamap present [PLAYLIST_OR_FOLDER]`"""

import signal
from dataclasses import replace
from pathlib import Path

import click

from maculamap.clinic.store import Store
from maculamap.errors import MaculaMapError
from maculamap.estimate.model import load_model
from maculamap.files import printable
from maculamap.installation import data_folder
from maculamap.progress import progress_bar
from maculamap_app.cli.options import device_option, model_option, require_display
from maculamap_app.drawing.canvas import ensure_application
from maculamap_app.presentation.choosing import show_from_folder
from maculamap_app.presentation.playlists import SAMPLE_SHOW, Playlist, Slide
from maculamap_app.presentation.saving import SAVERS
from maculamap_app.presentation.subjects import Setting

DEFAULT_EXIT_WORD = "leave"


@click.command()
@click.argument("source", required=False, metavar="[PLAYLIST_OR_FOLDER]")
@click.option(
    "--exit-word",
    metavar="WORD",
    help=f"What must be typed to end the booth.  [default: {DEFAULT_EXIT_WORD}]",
)
@click.option("--no-booth", is_flag=True, help="Give a talk: arrow keys step, and Esc ends it.")
@click.option(
    "--save",
    type=click.Path(path_type=Path),
    help="Play nothing, and write slides as NAME.pdf or as PNGs in a new folder NAME, "
    "or the first story as NAME.gif.",
)
@model_option
@device_option
def present(
    source: str | None, exit_word: str | None, no_booth: bool, save: Path | None, model: str
) -> None:
    """Run a show in booth mode: a saved playlist, a folder's clearest eyes, or one photo.

    Without any, it is the sample show. It names no one, and loops until its exit word is typed.
    """
    if save and save.suffix.lower() not in SAVERS:
        raise MaculaMapError(
            "--save takes NAME.pdf, NAME.gif, or for PNG slides a NAME with no dot."
        )
    if not save:
        require_display()
    setting = Setting(load_model(model), Store(data_folder()))
    if save:
        ensure_application()
        SAVERS[save.suffix.lower()](save, _playlist(source, setting), setting, progress_bar)
        click.echo(f"Saved {printable(save)}")
    else:
        _play(source, setting, exit_word, is_booth=not no_booth)


def _playlist(source: str | None, setting: Setting) -> Playlist:
    if source is None:
        return SAMPLE_SHOW
    path = Path(source)
    if path.is_dir():
        return show_from_folder(path, setting, progress_bar)
    if path.exists():
        if refusal := setting.examine(path).refusal:
            raise MaculaMapError(refusal)
        return replace(SAMPLE_SHOW, slides=(Slide.of_photo(path),))
    saved = {name: one for name, one in setting.store.playlists(Playlist).items() if one.slides}
    if source not in saved:
        known = f"the playlists are: {', '.join(saved)}" if saved else "no playlist has been saved"
        raise MaculaMapError(
            f"{printable(source)} is no folder, photo or playlist with slides; {known}."
        )
    return saved[source]


def _play(source: str | None, setting: Setting, exit_word: str | None, *, is_booth: bool) -> None:
    from maculamap_app.presentation.window import BoothWindow, PresentationWindow, checked_exit_word
    from maculamap_app.ui.application import start_application

    word = checked_exit_word(DEFAULT_EXIT_WORD if exit_word is None else exit_word)
    playlist, application = _playlist(source, setting), start_application()
    if is_booth:
        click.echo(f"To end the show, type: {word}")
        window: PresentationWindow = BoothWindow(playlist, setting, word, reminds=exit_word is None)
    else:
        window = PresentationWindow(playlist, setting)
    window.present()
    signal.signal(signal.SIGINT, signal.SIG_DFL)
    application.exec()
