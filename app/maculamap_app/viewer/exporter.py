"""Save what the window shows, in the background."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

from PySide6.QtCore import QObject
from PySide6.QtGui import QImage
from PySide6.QtWidgets import QWidget

from maculamap.clinic.examination import Examination
from maculamap.errors import MaculaMapError
from maculamap_app.drawing.canvas import png_bytes
from maculamap_app.drawing.scenes import Scene
from maculamap_app.exports.export_data import export_data_of
from maculamap_app.exports.formats import ExportFormat, Files, write_files
from maculamap_app.exports.pictures import captioned, turntable_gif
from maculamap_app.ui.dialogs import ask_where_to_save
from maculamap_app.ui.widgets import show_message
from maculamap_app.ui.worker import Result, Worker
from maculamap_app.viewer.panels.footer import Footer
from maculamap_app.viewer.state.viewer_model import ViewerModel

ANONYMOUS_STEM = "maculamap"


class Exporter(QObject):
    """Asks where to save; its worker then draws and writes. No open photo is written over."""

    def __init__(self, viewer: ViewerModel, footer: Footer, window: QWidget) -> None:
        super().__init__(window)
        self.worker, self._footer = Worker(self), footer
        self._options, self._worklist, self._window = viewer.options, viewer.worklist, window

    @property
    def anonymous(self) -> bool:
        return self._options.value.anonymous

    def can_name_patients(self) -> bool:
        """Whether the saved corrections are all known; if not, the user is told."""
        if error := self._worklist.read_error:
            show_message(self._window, f"{error} An export could name the wrong patient or eye.")
        return not error

    def export(self, export: ExportFormat, examination: Examination) -> None:
        stem = ANONYMOUS_STEM if self.anonymous else f"{examination.path.stem} estimate"
        data = export_data_of(examination, self._options.value.scale, anonymous=self.anonymous)
        self.save(export.label, stem, export.suffixes[0], partial(export.write, data))

    def save_view(self, view: QImage, scene: Scene, caption: str) -> None:
        draw = partial(captioned, view, _signed(scene), caption)
        self.save("This view as PNG", ANONYMOUS_STEM, ".png", lambda: {".png": png_bytes(draw())})

    def save_turntable(self, scene: Scene) -> None:
        draw = partial(turntable_gif, _signed(scene), self._options.value.exaggeration)
        self.save("Turntable as GIF", ANONYMOUS_STEM, ".gif", lambda: {".gif": draw()})

    def save(
        self,
        title: str,
        stem: str,
        suffix: str,
        render: Callable[[], Files],
        then: Callable[[], object] = lambda: None,
    ) -> None:
        def saved(_: None) -> None:
            then()
            self._footer.show_briefly("Saved.")

        def chosen(path: Path) -> None:
            job = partial(_write, path, suffix, render, list(self._worklist.photos))
            self.run(job, "Saving…", saved)

        ask_where_to_save(self._window, title, stem + suffix, chosen)

    def run(self, job: Callable[[], Result], during: str, then: Callable[[Result], object]) -> None:
        """Run a job in the background, and pass on its result or show why there is none."""

        def end(outcome: Callable[[Any], object], value: object) -> None:
            self._footer.show_briefly("")
            outcome(value)

        self._footer.show_progress(during)
        refused = partial(show_message, self._window)
        self.worker.attempt(job, partial(end, then), partial(end, refused))


def _signed(scene: Scene) -> Scene:
    """The scene with its model's name added, since a picture travels without the window."""
    return replace(scene, cautions=(*scene.cautions, scene.model_label))


def _write(chosen: Path, suffix: str, render: Callable[[], Files], sources: Sequence[Path]) -> None:
    """Write an export's files, replacing none but the one that the user chose."""
    files = render()
    stem = chosen.name.removesuffix(suffix).removesuffix(Path(suffix).suffix)
    for target in (chosen.parent / f"{stem}{ending}" for ending in files):
        if target.exists() and any(
            source.exists() and target.samefile(source) for source in sources
        ):
            raise MaculaMapError(f"{target.name} is a source photo; choose another name.")
        if target.exists() and target != chosen:
            raise MaculaMapError(f"{target.name} exists already; choose another name.")
    write_files(chosen.parent, stem, files)
