"""Send the reports of decided visits in the background, and try again those that wait."""

from collections import Counter
from collections.abc import Sequence
from concurrent.futures import Future
from functools import partial

from maculamap.archive.settings import Archive
from maculamap.clinic.entries import PatientConfirmed
from maculamap.clinic.visits import Anchor, Visit
from maculamap_app.exports.archive_reports import Courier, Outcome, is_waiting, obstacle
from maculamap_app.runtime.faults import explain
from maculamap_app.viewer.archive.dialogs import ConfirmDialog, NetworkWorker
from maculamap_app.viewer.reporter import Reporter
from maculamap_app.viewer.window import Window

ANONYMOUS = "Nothing anonymous goes to the archive; turn off File > Export anonymously first."


class Sender(NetworkWorker):
    """One report at a time is drawn and sent on the worker's thread; the rest is on the window's.

    Each visit is looked up when its turn comes, so a decision that was taken back is not sent.
    """

    def __init__(self, window: Window) -> None:
        super().__init__(window)
        self._window, self._viewer, self._worklist = window, window.viewer, window.viewer.worklist
        self.turns: list[Anchor] = []
        """The visit that is being sent, and then those that follow."""
        self.outcomes = Counter[Outcome]()
        """Of the latest batch."""
        self._is_asked_for = False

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

        if self._viewer.options.value.anonymous:
            self._viewer.failed.emit(ANONYMOUS)
        elif error := self._worklist.read_error:
            self._viewer.failed.emit(str(error))
        else:
            self.attempt(partial(_unconfirmed, visits), ask, self._viewer.failed.emit)

    def try_again(self, archive: Archive) -> None:
        waiting = [visit for visit in self._worklist.visits if visit.photos and is_waiting(visit)]
        if waiting and not self.turns and not self._worklist.read_error:
            self._is_asked_for = False
            self._add(archive, waiting)

    def _add(self, archive: Archive, visits: Sequence[Visit]) -> None:
        is_idle = not self.turns
        self.turns += [visit.anchors[0] for visit in visits if visit.anchors[0] not in self.turns]
        if is_idle:
            self.outcomes.clear()
            self._next(Courier(archive, self._viewer.store, self._worklist.reader, self.stop))

    def _next(self, courier: Courier) -> None:
        reporter = Reporter(self._viewer, self._window.exporter, self._window)
        while self.turns:
            visit = self._worklist.visit_of(self.turns[0])
            # A report that changed while it waited goes only when the reader sends it.
            if visit and (self._is_asked_for or (is_waiting(visit) and not courier.outage)):
                if self._is_asked_for:
                    self._window.footer.show_progress(f"Visits left to send: {len(self.turns)}")
                job = partial(_send, courier, reporter, visit)
                self.run(job, partial(self._ended, courier))
                return
            self.outcomes[Outcome.WAITS if visit else Outcome.GONE] += 1
            self.turns.pop(0)
        self._tell(courier.remark)

    def _ended(self, courier: Courier, future: Future[Outcome]) -> None:
        if error := future.exception():
            courier.remark = explain(error)
        self.outcomes[Outcome.FAILED if error else future.result()] += 1
        self.turns.pop(0)
        self._worklist.refresh()
        self._next(courier)

    def _tell(self, remark: str) -> None:
        counts = ", ".join(f"{count} {one}" for one in Outcome if (count := self.outcomes[one]))
        sentence = f"Reports for the archive: {counts or 'none'}. {remark}".strip()
        if self._is_asked_for and (remark or self.outcomes.keys() - {Outcome.SENT, Outcome.HELD}):
            self._window.footer.show_briefly("")
            self._viewer.failed.emit(sentence)
        elif self._is_asked_for or self.outcomes[Outcome.SENT]:
            self._window.footer.show_briefly(sentence)


def _unconfirmed(visits: Sequence[Visit]) -> list[Visit]:
    return [visit for visit in visits if obstacle(visit) is Outcome.UNCONFIRMED]


def _send(courier: Courier, reporter: Reporter, visit: Visit) -> Outcome:
    if not visit.photos:
        return Outcome.GONE
    return obstacle(visit) or courier.deliver(*reporter.examine(visit, anonymous=False))
