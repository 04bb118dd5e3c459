"""Actions that fetch from the hospital's archive and send to it.

The network's code is imported on first use, which spares the launch.
"""

from collections.abc import Callable
from contextlib import suppress
from datetime import date
from functools import partial
from typing import TYPE_CHECKING

from PySide6.QtCore import QTimer

from maculamap.archive.settings import Archive, is_set_up, saved_archive
from maculamap.errors import ArchiveError, describe
from maculamap_app.viewer.actions.action import AnyAction, WindowAction
from maculamap_app.viewer.state.viewer_model import ViewerModel
from maculamap_app.viewer.window import Window

if TYPE_CHECKING:
    from maculamap_app.viewer.archive.transfers import Fetcher, Sender

CATCH_UP_MS = 60_000


def fetcher_of(window: Window) -> "Fetcher":
    from maculamap_app.viewer.archive.transfers import Fetcher

    return window.findChild(Fetcher) or Fetcher(window)


def sender_of(window: Window) -> "Sender":
    from maculamap_app.viewer.archive.transfers import Sender

    return window.findChild(Sender) or Sender(window)


def keep_in_step(window: Window) -> None:
    """Each minute, fetch what is new in today's list and send the reports that wait."""

    def catch_up() -> None:
        with suppress(ArchiveError):  # A damaged set-up is told of when the reader asks for it.
            if archive := saved_archive():
                fetcher_of(window).keep_up(archive)
                sender_of(window).try_again(archive)

    timer = QTimer(window, interval=CATCH_UP_MS)
    timer.setObjectName("archive")
    timer.timeout.connect(catch_up)
    timer.start()


def _set_up(window: Window, then: Callable[[], object] = lambda: None) -> None:
    from maculamap_app.viewer.archive.dialogs import SetUpDialog

    dialog = SetUpDialog(window)
    dialog.finished.connect(lambda: window.viewer.changed.emit())
    dialog.accepted.connect(then)


def _with_archive(act: Callable[[Window, Archive], object], window: Window) -> None:
    try:
        if archive := saved_archive():
            act(window, archive)
        else:
            _set_up(window, partial(_with_archive, act, window))
    except (ArchiveError, OSError) as error:
        window.viewer.failed.emit(describe(error))


def _fetch_today(window: Window, archive: Archive) -> None:
    from maculamap.archive.queries import Query

    fetcher_of(window).fetch_list(archive, Query(date.today()))


def _fetch(window: Window, archive: Archive) -> None:
    from maculamap_app.viewer.archive.dialogs import FetchDialog

    FetchDialog(partial(fetcher_of(window).fetch_list, archive), window)


def _fetch_earlier(window: Window, archive: Archive) -> None:
    if (visit := window.viewer.visits.current) and visit.patient:
        fetcher_of(window).fetch_earlier(archive, visit.patient.id)


def _send(window: Window, archive: Archive) -> None:
    window.viewer.when_current(partial(sender_of(window).send_chosen, archive))


def _has_patient(viewer: ViewerModel) -> bool:
    return (visit := viewer.visits.current) is not None and visit.is_identified


def _has_visits(viewer: ViewerModel) -> bool:
    return bool(viewer.visits.rows)


def earlier_caption(viewer: ViewerModel) -> str:
    return "Fetch earlier" if _has_patient(viewer) and is_set_up() else ""


def today_caption(_viewer: ViewerModel) -> str:
    return "Fetch today's photos" if is_set_up() else ""


ACTIONS: list[AnyAction] = [
    *(
        WindowAction(f"archive.{name}", title, partial(_with_archive, act), is_enabled)
        for name, title, act, is_enabled in (
            ("fetch_today", "Fetch today's photos", _fetch_today, None),
            ("fetch", "Fetch a day or a patient…", _fetch, None),
            ("earlier", "Fetch this patient's earlier photos", _fetch_earlier, _has_patient),
            ("send", "Send the decided reports", _send, _has_visits),
        )
    ),
    WindowAction("archive.set_up", "Set up the archive…", _set_up),
]
