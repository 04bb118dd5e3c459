"""A thumbnail of each of the visit's photos. Those that the reader has not seen are marked."""

import html
from concurrent.futures import Future
from functools import partial
from pathlib import Path

from PySide6.QtCore import QRectF, QSizeF, Qt
from PySide6.QtGui import QPainterPath, QPaintEvent
from PySide6.QtWidgets import QAbstractButton, QFrame, QScrollArea

from maculamap.arrays import Array
from maculamap.clinic.listing import ListedPhoto
from maculamap.clinic.visit_text import Weight, eye_name, finding_in
from maculamap.files import printable
from maculamap.photos.reading import load_photo
from maculamap_app.drawing.canvas import Align, canvas_on
from maculamap_app.drawing.palette import SCREEN, VIEW_GROUND
from maculamap_app.ui.widgets import column, page_of
from maculamap_app.ui.worker import Worker
from maculamap_app.viewer.state.viewer_model import ViewerModel
from maculamap_app.viewer.visit_list import COLOURS

SIDE_PX, CAPTION_PX = 54, 16


class Thumbnail(QAbstractButton):
    """It is checked while its photo is on screen."""

    def __init__(self, name: str, photo: ListedPhoto) -> None:
        super().__init__()
        self.photo, self.is_unseen = photo, False
        self.pixels: Array | None = None
        finding = finding_in([photo])
        self._colour = COLOURS[finding.weight]
        self.setText(
            name + " •" * (finding.weight is Weight.SIGNS) + " ✎" * bool(photo.review.notes)
        )
        self.setToolTip(f"<div>{html.escape(printable(photo.path.name))}: {finding.text}</div>")
        self.setCheckable(True)
        self.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        self.setFixedSize(SIDE_PX, SIDE_PX + CAPTION_PX)

    def nextCheckState(self) -> None:  # noqa: N802
        """A click changes the screen, and the screen the check."""

    def paintEvent(self, event: QPaintEvent) -> None:
        box = QRectF(1, 1, SIDE_PX - 2, SIDE_PX - 2)
        with canvas_on(self, self.width(), self.height(), SCREEN) as canvas:
            canvas.fill(box, VIEW_GROUND)
            if self.pixels is not None:
                size, fitted = QSizeF(*self.pixels.shape[1::-1]), QRectF()
                fitted.setSize(size.scaled(box.size(), Qt.AspectRatioMode.KeepAspectRatio))
                fitted.moveCenter(box.center())
                canvas.picture(fitted, self.pixels)
            if self.isChecked():
                (frame := QPainterPath()).addRect(box)
                canvas.stroke(frame, SCREEN.accent, 2)
            elif self.is_unseen:
                canvas.fill(band := box.adjusted(0, box.height() - 15, 0, 0), SCREEN.text)
                canvas.text(band, "Unseen", 11, SCREEN.ground, Align.AlignCenter, bold=True)
            caption = QRectF(0, SIDE_PX, SIDE_PX, CAPTION_PX)
            canvas.text(caption, self.text(), 11, self._colour, Align.AlignCenter)


class Thumbnails(QScrollArea):
    """A photo on screen gives its own pixels. The others are read on a thread, one at a time."""

    def __init__(self, viewer: ViewerModel) -> None:
        super().__init__(widgetResizable=True)
        self.setAccessibleName("The visit's photos")
        self.setFrameShape(QFrame.Shape.NoFrame)
        self.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        self.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.verticalScrollBar().rangeChanged.connect(self._fit_width)
        self.tiles: list[Thumbnail] = []
        self._viewer, self._worker = viewer, Worker(self)
        self._pixels: dict[tuple[Path, object], Array | None] = {}
        self._fit_width(0, 0)
        viewer.changed.connect(self._refresh)
        self._refresh()

    def _fit_width(self, _top: int, bottom: int) -> None:
        self.setFixedWidth(SIDE_PX + bool(bottom) * self.verticalScrollBar().sizeHint().width())

    def _refresh(self) -> None:
        viewer, visit = self._viewer, self._viewer.visits.current
        named = [
            (f"{eye_name(eye)} {number}" if len(photos) > 1 else eye_name(eye), photo)
            for eye, photos in (visit.by_eye.items() if visit else ())
            for number, photo in enumerate(photos, start=1)
        ]
        if [photo for _, photo in named] != [tile.photo for tile in self.tiles]:
            self.tiles = [Thumbnail(name, photo) for name, photo in named]
            for tile in self.tiles:
                tile.clicked.connect(lambda _, path=tile.photo.path: viewer.on_screen.pick(path))
            if earlier := self.takeWidget():
                earlier.deleteLater()  # A click on one of its tiles may be under way.
            self.setWidget(page_of(column(*self.tiles, None, spacing=4)))
        self._show_pixels()
        unseen = viewer.unseen
        for tile in self.tiles:
            tile.is_unseen = tile.photo.path in unseen
            tile.setChecked(tile.photo.path in viewer.screen.paths)
            tile.update()

    def _show_pixels(self) -> None:
        tiles = {(tile.photo.path, tile.photo.stamp): tile for tile in self.tiles}
        self._pixels = {key: pixels for key, pixels in self._pixels.items() if key in tiles}
        sessions = {session.path: session for session in self._viewer.sessions}
        for key, tile in tiles.items():
            session = sessions.get(tile.photo.path)
            if key not in self._pixels and session and session.examination:
                self._pixels[key] = session.examination.photo.field_picture(2 * SIDE_PX)
            elif key not in self._pixels and not session and not self._worker.is_busy:
                self._worker.run(partial(_read, tile.photo.path), partial(self._arrived, key))
            tile.pixels = self._pixels.get(key)

    def _arrived(self, key: tuple[Path, object], future: Future[Array]) -> None:
        self._pixels[key] = None if future.exception() else future.result()
        self._refresh()


def _read(path: Path) -> Array:
    return load_photo(path).field_picture(2 * SIDE_PX)
