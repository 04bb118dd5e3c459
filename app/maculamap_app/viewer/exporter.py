"""Save and print what the window shows, in the background."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path

from PySide6.QtCore import QObject, Qt, Signal
from PySide6.QtGui import QImage
from PySide6.QtPrintSupport import QPrintDialog, QPrinter
from PySide6.QtWidgets import QWidget

from maculamap.clinic.examination import Examination
from maculamap.errors import MaculaMapError
from maculamap_app.drawing.canvas import png_bytes
from maculamap_app.drawing.scenes import Scene
from maculamap_app.exports.export_data import ExportData, export_data_of
from maculamap_app.exports.formats import ExportFormat, Files, write_files
from maculamap_app.exports.pictures import captioned, turntable_gif
from maculamap_app.exports.report import TITLE, draw_report
from maculamap_app.ui.dialogs import ask_where_to_save
from maculamap_app.ui.widgets import show_message
from maculamap_app.ui.worker import Worker
from maculamap_app.viewer.state.viewer_model import ViewerModel

ANONYMOUS_STEM = "maculamap"


class Exporter(QObject):
    """Asks where to save, and then writes. The open photos are never written over."""

    started = Signal(str)
    ended = Signal(str)

    def __init__(self, viewer: ViewerModel, window: QWidget) -> None:
        super().__init__(window)
        self.worker = Worker(self)
        self._options, self._catalogue, self._window = viewer.options, viewer.catalogue, window

    @property
    def anonymous(self) -> bool:
        return self._options.value.anonymous

    def export(self, export: ExportFormat, examinations: Sequence[Examination]) -> None:
        stem = ANONYMOUS_STEM if self.anonymous else f"{examinations[0].path.stem} estimate"
        render = partial(export.render, self._export_data(examinations))
        self._save(export.label, stem, export.suffixes[0], render)

    def save_view(self, view: QImage, scene: Scene, caption: str) -> None:
        draw = partial(captioned, view, _signed(scene), caption)
        self._save("This view as PNG", ANONYMOUS_STEM, ".png", lambda: {".png": png_bytes(draw())})

    def save_turntable(self, scene: Scene) -> None:
        draw = partial(turntable_gif, _signed(scene), self._options.value.exaggeration)
        self._save("Turntable as GIF", ANONYMOUS_STEM, ".gif", lambda: {".gif": draw()})

    def print_report(self, examinations: Sequence[Examination]) -> None:

        printer = QPrinter(QPrinter.PrinterMode.HighResolution)
        printer.setDocName(TITLE)
        dialog = QPrintDialog(printer, self._window)
        dialog.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        job = partial(draw_report, printer, self._export_data(examinations))
        dialog.accepted.connect(lambda: self._run(job, "Printing…", "Sent to the printer."))
        dialog.setModal(True)
        dialog.show()

    def _export_data(self, examinations: Sequence[Examination]) -> list[ExportData]:
        scale = self._options.value.scale
        return [export_data_of(one, scale, anonymous=self.anonymous) for one in examinations]

    def _save(self, title: str, stem: str, suffix: str, render: Callable[[], Files]) -> None:
        def chosen(path: Path) -> None:
            job = partial(_write, path, suffix, render, list(self._catalogue.entries))
            self._run(job, "Saving…", "Saved.")

        ask_where_to_save(self._window, title, stem + suffix, chosen)

    def _run(self, job: Callable[[], None], during: str, after: str) -> None:
        self.started.emit(during)
        self.worker.attempt(job, lambda _: self.ended.emit(after), self._refused)

    def _refused(self, sentence: str) -> None:
        self.ended.emit("")
        show_message(self._window, sentence)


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
