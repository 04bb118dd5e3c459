"""Mark the photo and the map on one report page, and cut them out of all."""

from functools import partial
from pathlib import Path

from PySide6.QtCore import Qt, Signal
from PySide6.QtGui import QCloseEvent, QKeySequence, QShortcut
from PySide6.QtWidgets import (
    QCheckBox,
    QLineEdit,
    QPlainTextEdit,
    QPushButton,
    QWidget,
)

from maculamap.errors import MapError
from maculamap.files import printable
from maculamap.oct.reports.documents import open_document
from maculamap.photos.patterns import NamePattern
from maculamap_app.datasets.cutting import PageCutter, PairBoxes, cut_summary, pages_in
from maculamap_app.ui.dialogs import PATTERN_HELP, ask_for_folder, resize_within_screen, typed_path
from maculamap_app.ui.pages.marks import Marks, PagePart
from maculamap_app.ui.widgets import ElidedLabel, button, column, label, page_of, row, show_message
from maculamap_app.ui.worker import JobProgress, Worker

HELP = (
    "Click a picture, or drag a rectangle over it. Take the map's whole square, without its "
    "colour bar. Arrow keys move a rectangle, and with Shift resize it."
)


class CutWindow(QWidget):
    was_cut = Signal(int, list)
    """How many pairs, and a line for each page that was skipped."""

    def __init__(self, folder: Path, out: Path, parent: QWidget | None = None) -> None:
        self._folder, self._paths = folder, pages_in(folder)
        super().__init__(parent, Qt.WindowType.Window)
        self.setWindowTitle("Cut pairs from report pages")
        self._index, self._marks = 0, Marks((PagePart.PHOTO, PagePart.MAP), self)
        self._marks.changed.connect(self._show)
        self._unreadable = ""
        self._worker, self._progress = Worker(self), JobProgress(self)
        self._build(out)
        self.turn_to(0)

    def _build(self, out: Path) -> None:
        self.view, self.editors, self.title = self._marks.view, self._marks.editors, ElidedLabel()
        turns = []
        for text, key, step in ("Previous", "PgUp", -1), ("Next", "PgDown", 1):
            turns.append(button(text, partial(self._turn_by, step), key, raised=True))
            QShortcut(QKeySequence(key), self, partial(self._turn_by, step))
        self.pattern = QLineEdit(placeholderText="Patient in file names, such as {id}_*")
        self.pattern.setToolTip(PATTERN_HELP)
        self.keep_names = QCheckBox("&Keep the file names, which may name patients")
        self.out = QLineEdit(str(out), placeholderText="A new folder for the dataset")
        self.message = QPlainTextEdit(readOnly=True, tabChangesFocus=True)
        self.message.setMinimumHeight(56)
        self._progress.advanced.connect(self.message.setPlainText)
        self.cut = QPushButton(f"&Cut all pages ({len(self._paths)})")
        self.cut.clicked.connect(self._start)
        self._controls = page_of(
            column(
                label(HELP, "quiet", wrap=True),
                *self.editors.values(),
                *(self.pattern, self.keep_names, row(label("Save as"), self.out), self.cut),
                spacing=8,
            )
        )
        side = page_of(column(self._controls, self.message, grow=self.message))
        side.setFixedWidth(340)
        pages = column(row(self.title, *turns, grow=self.title), self.view, grow=self.view)
        self.setLayout(row(pages, side, spacing=14, grow=pages))
        self.setContentsMargins(12, 12, 12, 12)
        resize_within_screen(self, 1280, 720)
        self.view.setFocus()

    def turn_to(self, index: int) -> None:
        self._index = index % len(self._paths)
        try:
            page, self._unreadable = open_document(self._paths[self._index]).page(0), ""
        except MapError as error:
            page, self._unreadable = None, str(error)
        name = printable(self._paths[self._index].relative_to(self._folder))
        self.title.setText(f"Page {self._index + 1} of {len(self._paths)}: {name}")
        self._marks.show_page(page)

    def closeEvent(self, event: QCloseEvent) -> None:
        self._progress.cancel()
        self._worker.close()

    def _turn_by(self, step: int) -> None:
        if self._controls.isEnabled():
            self.turn_to(self._index + step)

    def _boxes(self) -> PairBoxes:
        marks = self._marks
        if marks.unmarked:
            raise MapError(f"Mark the {marks.unmarked[0].title.lower()}.")
        assert marks.marked_page
        return PairBoxes.on(
            marks.marked_page, marks.boxes[PagePart.PHOTO], marks.boxes[PagePart.MAP]
        )

    def _show(self) -> None:
        is_ready, verdict = False, "Only what the two previews show goes into the dataset."
        try:
            boxes, is_ready = self._boxes(), True
            if self._marks.page:
                boxes.cut(self._marks.page)
        except MapError as error:
            verdict = f"This page will be skipped. {error}" if is_ready else str(error)
        self.message.setPlainText(self._unreadable or verdict)
        self.cut.setEnabled(is_ready)

    def _start(self) -> None:
        out = typed_path(self.out)
        self._set_idle(False, "")
        job = partial(self._run, self.pattern.text(), self.keep_names.isChecked(), out)
        self._worker.attempt(job, self._was_cut, partial(self._set_idle, True))

    def _run(self, pattern: str, keep_names: bool, out: Path | None) -> tuple[int, list[str], Path]:
        if not out:
            raise MapError("Name a new folder for the dataset.")
        cutting = PageCutter(self._folder, self._boxes(), NamePattern(pattern), keep_names)
        return *cutting.run(out, self._progress.track), out

    def _was_cut(self, result: tuple[int, list[str], Path]) -> None:
        count, skipped, out = result
        self._set_idle(True, "\n".join([cut_summary(count, skipped, out), *skipped]))
        self.was_cut.emit(count, skipped)

    def _set_idle(self, is_idle: bool, message: str) -> None:
        self._controls.setEnabled(is_idle)
        self.view.setEnabled(is_idle)
        self.message.setPlainText(message)


def ask_for_pages(parent: QWidget) -> None:
    """Ask for a folder of pages, and open a `CutWindow` on it."""

    def open_window(folder: Path) -> None:
        try:
            window = CutWindow(folder, folder.parent / f"{folder.name} dataset", parent)
        except MapError as error:
            show_message(parent, str(error))
        else:
            window.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
            window.show()

    ask_for_folder(parent, "Choose the folder of report pages", open_window)
