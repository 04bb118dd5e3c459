"""Fetch photos and send reports in the background, and try again those that wait."""

from collections import Counter
from collections.abc import Callable, Sequence
from concurrent.futures import CancelledError, Future
from contextlib import suppress
from datetime import date
from enum import Enum, auto
from functools import partial

from PySide6.QtCore import QObject, Signal

from maculamap.archive.fetching import Fetch, Fetched
from maculamap.archive.queries import Query
from maculamap.archive.settings import Archive, saved_archive
from maculamap.clinic.entries import PatientConfirmed
from maculamap.clinic.keys import full_path
from maculamap.clinic.visits import Anchor, Visit
from maculamap.errors import ArchiveError, describe
from maculamap_app.exports.archive_reports import Courier, SendOutcome, is_waiting, obstacle
from maculamap_app.runtime.faults import explain
from maculamap_app.viewer.archive.dialogs import (
    ConfirmDialog,
    FetchDialog,
    NetworkWorker,
    SetUpDialog,
)
from maculamap_app.viewer.reporter import Reporter
from maculamap_app.viewer.window import Window

ANONYMOUS = "Nothing anonymous goes to the archive; turn off File > Export anonymously first."


class Purpose(Enum):
    LIST = auto()
    HISTORY = auto()
    KEEPING_UP = auto()
    """Nobody asked just now, so a fault opens no dialog."""


class Fetcher(NetworkWorker):
    """Only `Fetch.run` is on the worker's thread, one at a time, since a C-MOVE needs our port.

    The latest request goes first. It stops the fetch under way, which is then resumed.
    """

    _counted = Signal(int)

    def __init__(self, window: Window) -> None:
        super().__init__(window)
        self._window, self._viewer, self._footer = window, window.viewer, window.footer
        self.jobs: list[tuple[Fetch, Purpose]] = []
        """The fetch under way, and then those that wait."""
        self._today: Fetch | None = None
        """Today's fetch is reused, since it remembers which studies are complete."""
        self._is_behind = False
        self._counted.connect(lambda count: self._footer.show_progress(f"Photos fetched: {count}"))

    def fetch_list(self, archive: Archive, query: Query) -> None:
        """Open the query's folder as the list, which then shows the photos as they arrive."""
        fetch = _fetch_of(archive, query)
        fetch.folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        if not self._is_listed(fetch):
            self._viewer.open([fetch.folder])
        self._add(fetch, Purpose.LIST)

    def fetch_earlier(self, archive: Archive, patient_id: str) -> None:
        self._add(_fetch_of(archive, Query(patient_id=patient_id)), Purpose.HISTORY)

    def keep_up(self, archive: Archive) -> None:
        """Fetch what is new, if the list is today's."""
        fetch = _fetch_of(archive, Query(date.today()))
        if archive.keeps_up_to_date and not self.jobs and self._is_listed(fetch):
            last = self._today
            if not (last and (last.archive, last.query) == (archive, fetch.query)):
                last = self._today = fetch
            self._add(last, Purpose.KEEPING_UP)

    def _is_listed(self, fetch: Fetch) -> bool:
        return self._viewer.worklist.inputs == [full_path(fetch.folder)]

    def _add(self, fetch: Fetch, purpose: Purpose) -> None:
        self.jobs.insert(1, (fetch, purpose))
        if len(self.jobs) == 1:
            self._start()
        else:
            self.stop.set()

    def _start(self) -> None:
        fetch, purpose = self.jobs[0]
        if purpose is not Purpose.KEEPING_UP:
            self._footer.show_progress("Asking the archive…")
        self.stop.clear()
        fetch.stop = self.stop
        self.run(partial(fetch.run, self._counted.emit), self._ended)

    def _ended(self, future: Future[Fetched]) -> None:
        fetch, purpose = job = self.jobs.pop(0)
        error = future.exception()
        if not isinstance(error, CancelledError):
            self._tell(
                fetch, purpose, Fetched(warning=explain(error)) if error else future.result()
            )
        elif purpose is Purpose.HISTORY or self._is_listed(fetch):
            self.jobs.append(job)
        if self.jobs:
            self._start()

    def _tell(self, fetch: Fetch, purpose: Purpose, fetched: Fetched) -> None:
        sentence = fetched.sentence
        if purpose is Purpose.HISTORY and fetch.folder.is_dir():
            self._viewer.add_to_history(fetch.folder)
            sentence += " See Visit > History, or Compare." * bool(fetched.new or fetched.held)
        if purpose is not Purpose.KEEPING_UP and fetched.warning:
            self._footer.show_briefly("")
            self._viewer.failed.emit(sentence)
        elif fetched.warning:
            self._footer.show_progress(f"The list is not up to date. {sentence}")
        elif purpose is not Purpose.KEEPING_UP or fetched.new or self._is_behind:
            self._footer.show_briefly(sentence)
        self._is_behind = bool(fetched.warning)


def _fetch_of(archive: Archive, query: Query) -> Fetch:
    return Fetch(archive, query, archive.photos_folder / query.folder_name, archive.photos_folder)


class Sender(NetworkWorker):
    """One report at a time is drawn and sent on the worker's thread; the rest is on the window's.

    Each visit is looked up when its turn comes, so a decision that was taken back is not sent.
    """

    def __init__(self, window: Window) -> None:
        super().__init__(window)
        self._window, self._viewer, self._worklist = window, window.viewer, window.viewer.worklist
        self.turns: list[Anchor] = []
        """The visit that is being sent, and then those that follow."""
        self.outcomes = Counter[SendOutcome]()
        """Of the latest batch."""
        self._is_asked_for = False

    @property
    def _obstacle(self) -> str:
        """Why no report may be sent now, if that is so."""
        is_anonymous = self._viewer.options.value.anonymous
        return ANONYMOUS if is_anonymous else str(self._worklist.read_error or "")

    def send_chosen(self, archive: Archive) -> None:
        """Send the selected visits, or else all that the list shows."""
        visits = [visit for visit in self._viewer.visits.chosen_visits if visit.photos]

        def send(confirmed: Sequence[Visit] = ()) -> None:
            reader = self._worklist.reader
            self._viewer.store.add([visit.entry(PatientConfirmed, reader) for visit in confirmed])
            self._worklist.refresh()
            self._is_asked_for = True
            self._add(archive, visits)

        def ask(unconfirmed: Sequence[Visit]) -> None:
            if unconfirmed:
                ConfirmDialog(unconfirmed, send, self._window)
            else:
                send()

        if self._obstacle:
            self._viewer.failed.emit(self._obstacle)
        else:
            self.attempt(partial(_unconfirmed, visits), ask, self._viewer.failed.emit)

    def try_again(self, archive: Archive) -> None:
        waiting = [visit for visit in self._worklist.visits if visit.photos and is_waiting(visit)]
        if waiting and not (self.turns or self._obstacle):
            self._is_asked_for = False
            self._add(archive, waiting)

    def _add(self, archive: Archive, visits: Sequence[Visit]) -> None:
        is_idle = not self.turns
        self.turns += [visit.anchors[0] for visit in visits if visit.anchors[0] not in self.turns]
        if is_idle:
            self.outcomes.clear()
            self._next(Courier(archive, self._viewer.store, self._worklist.reader, self.stop))

    def _next(self, courier: Courier) -> None:
        reporter = Reporter(self._window)
        while self.turns:
            visit = self._worklist.visit_of(self.turns[0])
            # A report that changed while it waited goes only when the reader sends it.
            if visit and (self._is_asked_for or (is_waiting(visit) and not courier.outage)):
                if self._is_asked_for:
                    self._window.footer.show_progress(f"Visits left to send: {len(self.turns)}")
                job = partial(_send, courier, reporter, visit)
                self.run(job, partial(self._ended, courier))
                return
            self.outcomes[SendOutcome.WAITS if visit else SendOutcome.GONE] += 1
            self.turns.pop(0)
        self._tell(courier.remark)

    def _ended(self, courier: Courier, future: Future[SendOutcome]) -> None:
        if error := future.exception():
            courier.remark = explain(error)
        self.outcomes[SendOutcome.FAILED if error else future.result()] += 1
        self.turns.pop(0)
        self._worklist.refresh()
        self._next(courier)

    def _tell(self, remark: str) -> None:
        counts = ", ".join(f"{count} {one}" for one in SendOutcome if (count := self.outcomes[one]))
        sentence = f"Reports for the archive: {counts or 'none'}. {remark}".strip()
        if self._is_asked_for and (
            remark or self.outcomes.keys() - {SendOutcome.SENT, SendOutcome.HELD}
        ):
            self._window.footer.show_briefly("")
            self._viewer.failed.emit(sentence)
        elif self._is_asked_for or self.outcomes[SendOutcome.SENT]:
            self._window.footer.show_briefly(sentence)


class ArchiveClient(QObject):
    """The Archive menu's commands. Each asks for the set-up first, if there is none."""

    def __init__(self, window: Window) -> None:
        super().__init__(window)
        self._window, self._viewer = window, window.viewer
        self.fetcher, self.sending = Fetcher(window), Sender(window)

    def set_up(self, then: Callable[[], object] = lambda: None) -> None:
        dialog = SetUpDialog(self._window)
        dialog.finished.connect(lambda: self._viewer.changed.emit())
        dialog.accepted.connect(then)

    def today(self) -> None:
        self._with_archive(lambda one: self.fetcher.fetch_list(one, Query(date.today())))

    def choose(self) -> None:
        self._with_archive(
            lambda one: FetchDialog(partial(self.fetcher.fetch_list, one), self._window)
        )

    def earlier(self) -> None:
        if (visit := self._viewer.visits.current) and visit.patient:
            self._with_archive(partial(self.fetcher.fetch_earlier, patient_id=visit.patient.id))

    def send(self) -> None:
        self._viewer.when_current(partial(self._with_archive, self.sending.send_chosen))

    def catch_up(self) -> None:
        with suppress(ArchiveError):  # A damaged set-up is reported when the reader next uses it.
            if archive := saved_archive():
                self.fetcher.keep_up(archive)
                self.sending.try_again(archive)

    def _with_archive(self, act: Callable[[Archive], object]) -> None:
        try:
            if archive := saved_archive():
                act(archive)
            else:
                self.set_up(partial(self._with_archive, act))
        except (ArchiveError, OSError) as error:
            self._viewer.failed.emit(describe(error))


def _unconfirmed(visits: Sequence[Visit]) -> list[Visit]:
    return [visit for visit in visits if obstacle(visit) is SendOutcome.UNCONFIRMED]


def _send(courier: Courier, reporter: Reporter, visit: Visit) -> SendOutcome:
    if not visit.photos:
        return SendOutcome.GONE
    return obstacle(visit) or courier.deliver(*reporter.examine(visit, anonymous=False))
