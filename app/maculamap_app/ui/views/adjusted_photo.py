"""The photo's own pixels: reduced at first, full-size once zoomed in, adjusted only for the eye."""

from dataclasses import dataclass
from typing import TYPE_CHECKING

import cv2
import numpy as np
from PySide6.QtCore import QObject, QRectF

from maculamap.arrays import Array
from maculamap.photos.photo import Photo
from maculamap_app.ui.state import State
from maculamap_app.ui.worker import Worker

if TYPE_CHECKING:  # The viewer's state imports this, and starts work before pyqtgraph loads.
    from maculamap_app.ui.views.flat_view import Picture

CONTRAST_PIVOT = 0.4


@dataclass(frozen=True)
class Adjustment:
    brightness: int = 0
    contrast: int = 0
    """Both from -100 to 100."""
    red_free: bool = False


def adjusted(rgb: Array, adjustment: Adjustment) -> Array:
    if adjustment == Adjustment():
        return rgb
    levels = np.linspace(0, 1, 256) * 4 ** (adjustment.brightness / 100)
    levels = (levels - CONTRAST_PIVOT) * 3 ** (adjustment.contrast / 100) + CONTRAST_PIVOT
    if adjustment.red_free:
        rgb = cv2.cvtColor(cv2.extractChannel(rgb, 1), cv2.COLOR_GRAY2RGB)
    return cv2.LUT(rgb, np.clip(np.rint(levels * 255), 0, 255).astype(np.uint8))


class AdjustedPhoto(QObject):
    """Only the full-size pixels are decoded and adjusted on a worker's thread."""

    def __init__(self, picture: "Picture", adjustment: State[Adjustment], parent: QObject) -> None:
        super().__init__(parent)
        self.photo: Photo | None = None
        self._picture = picture
        self._adjustment = adjustment
        self._wants_detail = False
        self._worker = Worker(self)
        adjustment.changed.connect(self._redraw)

    def show(self, photo: Photo | None) -> None:
        self.photo, self._wants_detail = photo, False
        self._redraw()

    def zoomed_to(self, photo_px_per_screen_px: float) -> None:
        reduction = self.photo.overview_reduction if self.photo else 1
        if not self._wants_detail and reduction > 1 and photo_px_per_screen_px < 0.8 * reduction:
            self._wants_detail = True
            self._load_detail()

    def _redraw(self) -> None:
        self._worker.abandon()
        if self.photo is None:
            self._picture.clear()
            return
        self._draw(self.photo, adjusted(self.photo.overview, self._adjustment.value))
        self._load_detail()

    def _load_detail(self) -> None:
        photo, adjustment = self.photo, self._adjustment.value
        if photo and self._wants_detail:
            self._worker.run(
                lambda: adjusted(photo.decode(1), adjustment),
                lambda future: self._draw(photo, future.result()),
            )

    def _draw(self, photo: Photo, pixels: Array) -> None:
        self._picture.show_pixels(pixels, QRectF(0, 0, photo.width, photo.height))
