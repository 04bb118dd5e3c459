"""The one queue of work on photos: those on screen, then the next ones, then the rest."""

import time
from collections.abc import Callable, Iterable, Sequence
from concurrent.futures import Future
from functools import partial
from itertools import chain, islice
from pathlib import Path
from typing import Generic, NamedTuple, Protocol, TypeVar

from maculamap.clinic.examination import Examination, examine_stored
from maculamap.clinic.keys import Stamp, stamp_of
from maculamap.clinic.listing import (
    ListedPhoto,
    SummaryCache,
    keep,
    listed,
    recognised,
    with_header,
)
from maculamap.clinic.store import Store
from maculamap.clinic.watching import FolderWatch
from maculamap.clinic.worklist import Worklist
from maculamap.errors import PhotoError, StoreError
from maculamap.estimate.model import Model
from maculamap.photos.patterns import NamePattern

BATCH_SECONDS, BATCH_HEADERS = 0.4, 300
"""The limits of one batch of headers. Fewer new photos than this are read before being listed."""
PREFETCH_AFTER_S, BACKGROUND_AFTER_S = 0.06, 0.3
"""How long other work waits after the screen has changed, so that it is drawn first."""
FAULT = "A fault in MaculaMap kept this photo from being estimated."

Result = TypeVar("Result")
Ready = TypeVar("Ready")


class Runner(Protocol):
    """Runs jobs, and calls back on the worklist's thread. Tests use one that runs them at once."""

    def submit(self, job: Callable[[], Result]) -> Future[Result]: ...

    def when_done(
        self, future: Future[Result], then: Callable[[Future[Result]], object]
    ) -> None: ...


class Learned(NamedTuple):
    """What a background job found out."""

    photos: list[ListedPhoto]
    gone: Iterable[Path] = ()
    to_retry: Iterable[Path] = ()
    """The photos that the store could not be asked about."""
    fault: Exception | None = None


class PhotoQueue(Generic[Ready]):
    """Feeds a worklist. Its public methods are called on the worklist's thread.

    `foreground` opens the photos on screen, and prefetches one at a time; `prepare` runs there too.
    A prefetch that is no longer wanted is cancelled. `background` runs one job at a time: a look
    at the folders, else a batch of headers, else one estimate. A job that fails blocks no other.
    """

    def __init__(
        self,
        worklist: Worklist,
        model: Callable[[], Model],
        prepare: Callable[[Examination], Ready],
        foreground: Runner,
        background: Runner,
    ) -> None:
        self.worklist = worklist
        self.upcoming: Callable[[], Iterable[Path]] = tuple
        """Gives the list's photos in the order in which the user will want them."""
        self._model, self._prepare = model, prepare
        self._foreground, self._background = foreground, background
        self._cache = SummaryCache(worklist.store.path.parent)
        self._uncached: list[ListedPhoto] = []
        self._futures: dict[tuple[Path, Stamp, str, Model], Future[tuple[Examination, Ready]]] = {}
        self._wanted: Sequence[Path] = ()
        self._changed_at = 0.0
        self._is_busy = self._is_polling = self._is_advancing = False
        self.open([])

    @property
    def is_read(self) -> bool:
        """Whether every photo's patient is known."""
        return self.is_listed and not self._unread

    @property
    def is_loading(self) -> bool:
        return not all(future.done() for future in self._futures.values())

    def open(self, inputs: Sequence[Path]) -> None:
        self.worklist.open(inputs)
        self.is_listed = self.is_out_of_reach = False
        self._watch, self._polls_due = FolderWatch(inputs), int(bool(inputs))
        self._unread: dict[Path, None] = {}
        self._to_retry: set[Path] = set()
        self._tried: set[Path] = set()
        """The photos estimated since the last poll. None is tried again before the next."""
        self._waiting: list[Callable[[], object]] = []
        self._changed_at = self._poll_at = 0.0
        self.worklist.changed()
        self.advance()

    def poll(self) -> None:
        """Look at the folders next. On a slow share, this takes at most half of the time."""
        if self.worklist.inputs and not self._is_polling and time.monotonic() >= self._poll_at:
            self._polls_due = max(self._polls_due, 1)
        self.advance()

    def when_current(self, then: Callable[[], object]) -> None:
        """Call this once the list holds all that is in the folders and the store now."""
        self._polls_due = 2  # A new file is listed once two looks have found it the same.
        self._waiting.append(then)
        self.advance()

    def give_way(self) -> None:
        """Delay prefetching and background work, because the screen has just changed."""
        self._changed_at = time.monotonic()

    def request(self, path: Path, after_s: float = 0) -> Future[tuple[Examination, Ready]]:
        """A photo for the screen, as soon as can be."""
        if (key := self._key(path)) not in self._futures:
            job = partial(self._load, path, self.worklist.pattern, key[-1], after_s)
            self._futures[key] = future = self._foreground.submit(job)
            self._foreground.when_done(future, self._loaded)
        return self._futures[key]

    def keep(self, paths: Sequence[Path]) -> None:
        """Have these ready, in this order. Any other is dropped, so that memory stays flat."""
        self._wanted = list(paths)
        for key in self._futures.keys() - set(map(self._key, paths)):
            future = self._futures.pop(key)
            if key[0] not in paths:  # A session may still wait for a file's earlier version.
                future.cancel()
        self.advance()

    def advance(self) -> None:
        """Start the most urgent work that there is room for."""
        if self._is_advancing:
            return
        self._is_advancing = True
        try:
            while self._prefetch() or self._start_in_background():
                pass
        finally:
            self._is_advancing = False
        while self._waiting and self.is_read and not (self._polls_due or self._is_polling):
            self.worklist.refresh()
            self._waiting.pop(0)()

    def _key(self, path: Path) -> tuple[Path, Stamp, str, Model]:
        return path, stamp_of(path), self.worklist.pattern.text, self._model()

    def _prefetch(self) -> bool:
        held = {key[0] for key in self._futures}
        missing = [] if self.is_loading else [path for path in self._wanted if path not in held]
        return bool(missing and self.request(missing[0], PREFETCH_AFTER_S))

    def _start_in_background(self) -> bool:
        photos, pattern = self.worklist.photos, self.worklist.pattern
        job: Callable[[], Learned]
        if self._is_busy:
            return False
        if self._polls_due:
            self._polls_due, self._is_polling = self._polls_due - 1, True
            stamps = {path: photo.stamp for path, photo in photos.items()}
            job = partial(self._survey, self._watch, stamps, pattern, self._uncached)
            self._uncached = []
        elif self._unread:
            batch = [photos[path] for path in islice(self._unread, BATCH_HEADERS)]
            job = partial(self._read_headers, batch, pattern)
        elif not self.is_loading and (path := self._next_to_estimate()):
            self._tried.add(path)
            job = partial(self._estimate, photos[path], pattern, self._model())
        else:
            return False
        self._is_busy = True
        learn = partial(self._learn, self._watch, pattern)
        self._background.when_done(self._background.submit(job), learn)
        return True

    def _next_to_estimate(self) -> Path | None:
        left = self.worklist.unestimated
        paths = chain(self.upcoming(), left) if left and not self.is_out_of_reach else ()
        return next((path for path in paths if path in left and path not in self._tried), None)

    def _learn(self, watch: FolderWatch, pattern: NamePattern, future: Future[Learned]) -> None:
        was_polling, self._is_busy, self._is_polling = self._is_polling, False, False
        try:
            if watch is self._watch:
                self._take(future.result(), pattern, is_survey=was_polling)
        finally:
            self.advance()

    def _take(self, learned: Learned, pattern: NamePattern, *, is_survey: bool) -> None:
        worklist, photos = self.worklist, learned.photos
        state = self.is_listed, self.is_out_of_reach, bool(self._unread)
        if pattern is not worklist.pattern:
            photos = [photo.under(worklist.pattern) for photo in photos]
        if is_survey:
            self.is_listed, self.is_out_of_reach = True, self._watch.is_out_of_reach
            unread = [photo.path for photo in photos if photo.header is None]
            self._unread |= dict.fromkeys([*unread, *(self._to_retry & worklist.photos.keys())])
            self._to_retry, self._tried = set(), set()
        for path in chain(learned.gone, (photo.path for photo in photos if photo.header)):
            self._unread.pop(path, None)
        self._to_retry.update(learned.to_retry)
        if not is_survey:  # A photo may have been opened for the screen meanwhile.
            photos = [new for new in photos if new.summary or not worklist.photos[new.path].summary]
        worklist.update(photos, learned.gone)
        if adopted := self._adopted(self._futures.values()):  # They opened before they were listed.
            worklist.update(adopted)
        if state != (self.is_listed, self.is_out_of_reach, bool(self._unread)):
            worklist.changed()
        if learned.fault:
            raise learned.fault

    def _loaded(self, future: Future[tuple[Examination, Ready]]) -> None:
        self.worklist.update(self._adopted([future]))
        self.advance()

    def _adopted(self, futures: Iterable[Future[tuple[Examination, Ready]]]) -> list[ListedPhoto]:
        """The list's photos with what opening them found, which spares their estimates."""
        adopted = []
        for one in (f.result()[0] for f in futures if f.done() and not f.exception()):
            photo = self.worklist.photos.get(one.path)
            is_same_file = photo and one.key and one.key.stamp == photo.stamp
            if photo and is_same_file and not (photo.summary and photo.pixels):
                adopted.append(photo.examined(one).under(self.worklist.pattern))
                self._unread.pop(photo.path, None)
        self._uncached += adopted
        return adopted

    # What follows runs on the runners' threads.

    def _load(
        self, path: Path, pattern: NamePattern, model: Model, after_s: float
    ) -> tuple[Examination, Ready]:
        self._wait(after_s)
        examination = examine_stored(path, self.worklist.store, pattern, model)
        return examination, self._prepare(examination)

    def _estimate(self, photo: ListedPhoto, pattern: NamePattern, model: Model) -> Learned:
        self._wait()
        try:
            examination = examine_stored(
                photo.path, self.worklist.store, pattern, model, self._wait
            )
            learned = Learned([photo.examined(examination).under(pattern)])
        except PhotoError as error:
            learned = Learned([photo.unreadable(str(error))])
        except Exception as fault:
            learned = Learned([photo.unreadable(FAULT)], fault=fault)
        if stamp_of(photo.path) != photo.stamp:
            return Learned([])
        keep(learned.photos, self._cache)
        return learned

    def _survey(
        self,
        watch: FolderWatch,
        known: dict[Path, Stamp],
        pattern: NamePattern,
        uncached: list[ListedPhoto],
    ) -> Learned:
        keep(uncached, self._cache)
        self._wait()
        start = time.monotonic()
        stamps = watch.poll(self._wait)
        self._poll_at = 2 * time.monotonic() - start
        new = {path: stamp for path, stamp in stamps.items() if known.get(path) != stamp}
        fresh = {one.path: one for one in listed(new, pattern, self._cache)} if new else {}
        unread = [photo for photo in fresh.values() if photo.header is None]
        read = self._read_headers(unread if len(unread) <= BATCH_HEADERS else [], pattern)
        fresh |= {photo.path: photo for photo in read.photos}
        return read._replace(photos=list(fresh.values()), gone=known.keys() - stamps.keys())

    def _read_headers(self, photos: list[ListedPhoto], pattern: NamePattern) -> Learned:
        read, to_retry, fault = [], [], None
        deadline = time.monotonic() + BATCH_SECONDS
        for photo in photos:
            self._wait()
            try:
                photo = recognised(photo := with_header(photo, pattern), self.worklist.store)
            except StoreError:
                to_retry.append(photo.path)
            except Exception as error:
                photo, fault = photo.unreadable(FAULT), error
            read.append(photo)
            if time.monotonic() > deadline:
                break
        return Learned(read, (), to_retry, fault)

    def _wait(self, after_s: float | None = None) -> None:
        after_s = BACKGROUND_AFTER_S if after_s is None else after_s
        if (left_s := self._changed_at + after_s - time.monotonic()) > 0:
            time.sleep(left_s)


def read_worklist(inputs: Sequence[Path], store: Store, pattern: NamePattern) -> Worklist:
    """The visits of some files and folders, read now, by their headers alone. Raises StoreError."""
    worklist, cache = Worklist(store, pattern), SummaryCache(store.path.parent)
    worklist.open(inputs)
    photos = listed(FolderWatch(inputs).poll(), pattern, cache)
    worklist.update(p if p.header else recognised(with_header(p, pattern), store) for p in photos)
    if worklist.read_error:
        raise worklist.read_error
    return worklist
