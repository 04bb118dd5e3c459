"""A playlist's slides, each with a thumbnail and with what the show will say of it."""

from collections.abc import Sequence
from concurrent.futures import Future
from functools import partial
from pathlib import Path

import numpy as np
from PySide6.QtCore import QSize, Qt
from PySide6.QtGui import QPixmap
from PySide6.QtWidgets import QListWidget, QListWidgetItem

from maculamap.arrays import Array, resize_square
from maculamap.errors import MaculaMapError, describe
from maculamap.files import printable
from maculamap_app.drawing.canvas import to_qimage
from maculamap_app.presentation.playlists import Slide
from maculamap_app.presentation.subjects import Setting, load_subject
from maculamap_app.ui.worker import Worker

THUMBNAIL_PX = 88
Preview = tuple[Array, str]
"""A macula's RGBA thumbnail, and its signs or the reason that it cannot be shown."""
NO_PICTURE = np.zeros((THUMBNAIL_PX, THUMBNAIL_PX, 4), np.uint8)


class SlideList(QListWidget):
    """Previews are made one at a time on a background thread, and kept while the list lives."""

    def __init__(self, setting: Setting) -> None:
        super().__init__()
        self.setAccessibleName("Slides")
        self.setIconSize(QSize(2 * THUMBNAIL_PX, THUMBNAIL_PX))
        self.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.setVerticalScrollMode(QListWidget.ScrollMode.ScrollPerPixel)
        self.setSpacing(1)
        self.shown: tuple[Slide, ...] = ()
        self.previews: dict[Slide, Preview] = {}
        self._setting, self._worker = setting, Worker(self)

    def show_slides(self, slides: Sequence[Slide]) -> None:
        self.shown = tuple(slides)
        self.clear()
        for _ in slides:
            self.addItem(QListWidgetItem())
        self._fill()

    def _fill(self) -> None:
        """Show the previews that there are, and ask for the first that is missing."""
        missing = []
        for number, slide in enumerate(self.shown):
            parts = [Slide(one.kind, one.source) for one in (slide, slide.beside) if one]
            missing += [one for one in parts if one not in self.previews]
            pictures, words = zip(
                *(self.previews.get(one, (NO_PICTURE, "…")) for one in parts), strict=True
            )
            item = self.item(number)
            item.setIcon(QPixmap.fromImage(to_qimage(np.hstack([*pictures, NO_PICTURE][:2]))))
            item.setText("\n".join(map("{}\n{}".format, map(name_of, parts), words)))
        if missing:
            job = partial(_preview, missing[0], self._setting)
            self._worker.run_instead(job, partial(self._arrived, missing[0]))

    def _arrived(self, slide: Slide, future: Future[Preview]) -> None:
        self.previews[slide] = future.result()
        self._fill()


def name_of(slide: Slide) -> str:
    if slide.kind == "photo":
        return printable(Path(slide.source).name)
    return f"{slide.kind.capitalize()}: {slide.source}"


def _preview(slide: Slide, setting: Setting) -> Preview:
    try:
        subject, _ = load_subject(slide, setting)
    except (MaculaMapError, OSError) as error:
        return NO_PICTURE, f"Skipped. {describe(error)}"
    picture = subject.pictures.crop if subject.pictures else subject.colours
    return resize_square(picture, THUMBNAIL_PX), subject.label
