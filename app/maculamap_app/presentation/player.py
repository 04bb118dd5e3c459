"""Play a playlist: load its slides, and step through their scenes."""

from collections.abc import Callable
from concurrent.futures import Future
from functools import partial
from typing import Protocol

from PySide6.QtCore import QObject, QTimer, Signal

from maculamap.clinic.store import Store
from maculamap.thickness.colours import ColourScale
from maculamap_app.presentation.playlists import Playlist
from maculamap_app.presentation.slides import SlideContent, load_slide
from maculamap_app.ui.models import Models
from maculamap_app.ui.worker import Worker

OPENING_MS = 4000


class MapStyle(Protocol):
    """How maps are coloured, and how much their height is exaggerated."""

    @property
    def scale(self) -> ColourScale: ...
    @property
    def exaggeration(self) -> int: ...


class Player(QObject):
    changed = Signal(bool)
    """Whether a new slide begins."""

    def __init__(
        self, store: Store, models: Models, style: Callable[[], MapStyle], parent: QObject
    ) -> None:
        super().__init__(parent)
        self.playlist = Playlist()
        self.content: SlideContent | None = None
        self.slide = 0
        self.step = 0
        self.is_loading = False
        self._store, self._models, self._style = store, models, style
        self._worker = Worker(self)
        self._request = 0
        self._clock = QTimer(self, singleShot=True)
        self._clock.timeout.connect(self.advance)
        models.changed.connect(self._follow_model)

    def start(self, playlist: Playlist) -> None:
        self.stop()
        self.playlist = playlist
        self._load(0, 1, len(playlist.slides))
        self.changed.emit(True)

    def stop(self) -> None:
        self._request += 1
        self._clock.stop()
        self.content, self.is_loading = None, False

    def advance(self, steps: int = 1) -> None:
        """Go to the next or the previous scene. Past either end, the playlist starts over."""
        if (
            self.content
            and 0 <= self.step + steps < len(self.content.steps)
            and not self.is_loading
        ):
            self.step += steps
            self._begin(is_new_slide=False)
        else:
            self.skip(steps)

    def skip(self, slides: int) -> None:
        self._load(self.slide + slides, slides, len(self.playlist.slides))

    def _follow_model(self) -> None:
        if self.content or self.is_loading:
            self.stop()
            self._load(self.slide, 1, len(self.playlist.slides))
            self.changed.emit(True)

    def _load(self, slide: int, direction: int, tries: int) -> None:
        self._request += 1
        self.is_loading = tries > 0
        if not self.is_loading:
            self.content = None
            self.changed.emit(True)
            return
        self.slide = slide % len(self.playlist.slides)
        chosen = self.playlist.slides[self.slide]
        job = partial(load_slide, chosen, self._store, self._models.current, self._style().scale)
        self._worker.run_instead(job, partial(self._loaded, self._request, direction, tries))

    def _loaded(
        self, request: int, direction: int, tries: int, future: Future[SlideContent | None]
    ) -> None:
        if request != self._request:
            return
        if future.result() is None:
            self._load(self.slide + direction, direction, tries - 1)
            return
        self.content, self.step, self.is_loading = future.result(), 0, False
        self._begin(is_new_slide=True)

    def _begin(self, *, is_new_slide: bool) -> None:
        if self.playlist.loop:
            opening_ms = OPENING_MS if is_new_slide else 0
            self._clock.start(opening_ms + 1000 * self.playlist.seconds_per_step)
        self.changed.emit(is_new_slide)
