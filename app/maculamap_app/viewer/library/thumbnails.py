"""Thumbnails for the rows in sight. Only a few hundred are kept, and none on disk."""

from collections import OrderedDict
from concurrent.futures import Future
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from PySide6.QtCore import QObject, Signal
from PySide6.QtGui import QImage

from maculamap.clinic.catalogue import Entry
from maculamap.clinic.keys import Stamp
from maculamap.errors import PhotoError
from maculamap.geometry.laterality import Eye
from maculamap.macula.locate import detect
from maculamap.macula.placement import Corrections
from maculamap.macula.turns import Turn
from maculamap.photos.reading import load_photo
from maculamap_app.drawing.canvas import to_qimage
from maculamap_app.ui.worker import Worker

SIZE_PX = 96
KEPT = 300
MAX_WAITING = 30

Key = tuple[Path, Stamp, Turn]


@dataclass(frozen=True)
class Thumbnail:
    image: QImage | None = None
    """None for a file that does not open."""
    pictured_eye: Eye | None = None


class Thumbnails(QObject):
    arrived = Signal()

    def __init__(self, parent: QObject) -> None:
        super().__init__(parent)
        self._kept: OrderedDict[Key, Thumbnail] = OrderedDict()
        self._waiting: OrderedDict[Key, Future[Thumbnail]] = OrderedDict()
        self._worker = Worker(self)

    def get(self, entry: Entry) -> Thumbnail | None:
        """A thumbnail, or None until it is ready. Requests for rows scrolled past are dropped."""
        key = entry.path, entry.stamp, entry.turn
        if key in self._kept:
            self._kept.move_to_end(key)
            return self._kept[key]
        if key not in self._waiting:
            self._waiting[key] = self._worker.submit(partial(_make, entry.path, entry.turn))
            self._worker.when_done(self._waiting[key], partial(self._keep, key))
        self._waiting.move_to_end(key)
        if len(self._waiting) > MAX_WAITING:
            self._waiting.popitem(last=False)[1].cancel()
        return None

    def forget_failures(self) -> None:
        """Try again the files that did not open, since their folder may have been out of reach."""
        self._kept = OrderedDict(item for item in self._kept.items() if item[1].image)

    def _keep(self, key: Key, future: Future[Thumbnail]) -> None:
        self._waiting.pop(key, None)
        self._kept[key] = future.result()
        if len(self._kept) > KEPT:
            self._kept.popitem(last=False)
        self.arrived.emit()


def _make(path: Path, turn: Turn) -> Thumbnail:
    try:
        photo = load_photo(path)
    except PhotoError:
        return Thumbnail()
    detection = detect(photo, Corrections(turn=turn))
    photo, landmarks = detection.photo, detection.landmarks
    eye = landmarks.eye if landmarks and not detection.upright_turn else None
    return Thumbnail(to_qimage(photo.patch(photo.field_square, SIZE_PX).retina), eye)
