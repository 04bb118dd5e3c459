"""Thumbnails for the rows in sight. Only a few hundred are kept, and none on disk."""

from collections import OrderedDict
from concurrent.futures import Future
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from PySide6.QtCore import QObject, Signal
from PySide6.QtGui import QImage

from maculamap.clinic.catalogue import Entry, Stamp
from maculamap.errors import PhotoError
from maculamap.geometry.laterality import Eye
from maculamap.macula.locate import detect
from maculamap.photos.reading import load_photo
from maculamap_app.drawing.canvas import to_qimage
from maculamap_app.ui.worker import Worker

SIZE_PX = 96
KEPT = 300
MAX_WAITING = 30


@dataclass(frozen=True)
class Thumbnail:
    image: QImage | None = None
    """None for a file that does not open."""
    pictured_eye: Eye | None = None


class Thumbnails(QObject):
    arrived = Signal()

    def __init__(self, parent: QObject) -> None:
        super().__init__(parent)
        self._kept: OrderedDict[tuple[Path, Stamp], Thumbnail] = OrderedDict()
        self._waiting: OrderedDict[tuple[Path, Stamp], Future[Thumbnail]] = OrderedDict()
        self._worker = Worker(self)

    def get(self, entry: Entry) -> Thumbnail | None:
        """A thumbnail, or None until it is ready. Requests for rows scrolled past are dropped."""
        key = entry.path, entry.stamp
        if key in self._kept:
            self._kept.move_to_end(key)
            return self._kept[key]
        if key not in self._waiting:
            self._waiting[key] = self._worker.submit(partial(_make, entry.path))
            self._worker.when_done(self._waiting[key], partial(self._keep, key))
        self._waiting.move_to_end(key)
        if len(self._waiting) > MAX_WAITING:
            self._waiting.popitem(last=False)[1].cancel()
        return None

    def _keep(self, key: tuple[Path, Stamp], future: Future[Thumbnail]) -> None:
        self._waiting.pop(key, None)
        self._kept[key] = future.result()
        if len(self._kept) > KEPT:
            self._kept.popitem(last=False)
        self.arrived.emit()


def _make(path: Path) -> Thumbnail:
    try:
        photo = load_photo(path)
    except PhotoError:
        return Thumbnail()
    landmarks = detect(photo).landmarks
    eye = landmarks.eye if landmarks else None
    return Thumbnail(to_qimage(photo.patch(photo.field_square, SIZE_PX).retina), eye)
