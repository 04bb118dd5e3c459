"""Where a presentation is: which slide, and which of its scenes."""

from concurrent.futures import Future
from functools import partial

from PySide6.QtCore import QObject, QTimer, Signal

from maculamap.clinic.playlists import Playlist
from maculamap_app.viewer.stage.acts import Act, prepare_act
from maculamap_app.viewer.state.shared import Shared
from maculamap_app.viewer.state.worker import Worker

OPENING_MS = 4000


class Show(QObject):
    changed = Signal(bool)
    """Whether a new act begins."""

    def __init__(self, shared: Shared, parent: QObject) -> None:
        super().__init__(parent)
        self.playlist = Playlist()
        self.act: Act | None = None
        self.slide = 0
        self.step = 0
        self.is_loading = False
        self._shared = shared
        self._worker = Worker(self)
        self._request = 0
        self._clock = QTimer(self, singleShot=True)
        self._clock.timeout.connect(self.advance)
        shared.models.changed.connect(self._follow_model)

    def start(self, playlist: Playlist) -> None:
        self.stop()
        self.playlist = playlist
        self._load(0, 1, len(playlist.slides))
        self.changed.emit(True)

    def stop(self) -> None:
        self._request += 1
        self._clock.stop()
        self.act, self.is_loading = None, False

    def advance(self, steps: int = 1) -> None:
        """To the next or the previous scene; past either end of the playlist, it starts over."""
        if self.act and 0 <= self.step + steps < len(self.act.steps) and not self.is_loading:
            self.step += steps
            self._begin(is_new_act=False)
        else:
            self.skip(steps)

    def skip(self, slides: int) -> None:
        self._load(self.slide + slides, slides, len(self.playlist.slides))

    def _follow_model(self) -> None:
        if self.act or self.is_loading:
            self.stop()
            self._load(self.slide, 1, len(self.playlist.slides))
            self.changed.emit(True)

    def _load(self, slide: int, direction: int, tries: int) -> None:
        self._request += 1
        self.is_loading = tries > 0
        if not self.is_loading:
            self.act = None
            self.changed.emit(True)
            return
        self.slide, shared = slide % len(self.playlist.slides), self._shared
        chosen = self.playlist.slides[self.slide]
        job = partial(prepare_act, chosen, shared.store, shared.model, shared.options.value.scale)
        self._worker.run_instead(job, partial(self._loaded, self._request, direction, tries))

    def _loaded(self, request: int, direction: int, tries: int, future: Future[Act | None]) -> None:
        if request != self._request:
            return
        if future.result() is None:
            self._load(self.slide + direction, direction, tries - 1)
            return
        self.act, self.step, self.is_loading = future.result(), 0, False
        self._begin(is_new_act=True)

    def _begin(self, *, is_new_act: bool) -> None:
        if self.playlist.loop:
            opening_ms = OPENING_MS if is_new_act else 0
            self._clock.start(opening_ms + 1000 * self.playlist.seconds_per_step)
        self.changed.emit(is_new_act)
