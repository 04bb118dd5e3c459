"""The page that is on screen, its sessions, and which of the current visit's photos they hold."""

from collections.abc import Sequence
from enum import StrEnum, auto
from functools import cached_property
from pathlib import Path

from PySide6.QtCore import QObject, Signal

from maculamap.clinic.visit_text import PHOTOS_GONE
from maculamap.clinic.visits import Visit
from maculamap_app.ui.state import State
from maculamap_app.viewer.state.options import Options
from maculamap_app.viewer.state.session import Loader, Session
from maculamap_app.viewer.state.visit_selection import VisitSelection


class Page(StrEnum):
    ONE_EYE = auto()
    BOTH_EYES = auto()
    COMPARISON = auto()


class Screen(QObject):
    """Only the sessions of the page on screen hold a photo, so hidden views cost nothing."""

    changed = Signal()
    """The page, or anything about its sessions."""
    leaving = Signal()
    """Unsaved typing must be handed in now."""
    touched = Signal()

    def __init__(self, loader: Loader, options: State[Options], parent: QObject) -> None:
        super().__init__(parent)
        self.page = Page.ONE_EYE
        self.active_side = 0
        """Of two photos, the one that actions change."""
        self._loader, self._options = loader, options
        self.is_turning = False
        """True halfway through `show`, when the two sides may be of different patients."""
        self.session = self._new_session()
        """The photo of the page for one eye."""

    @cached_property
    def eyes(self) -> tuple[Session, Session]:
        """The two sides of the page for both eyes."""
        return self._new_session(), self._new_session()

    @cached_property
    def compared(self) -> tuple[Session, Session]:
        """The two sides of the comparison page."""
        return self._new_session(), self._new_session()

    @property
    def sessions(self) -> Sequence[Session]:
        if self.page is Page.ONE_EYE:
            return [self.session]
        return self.eyes if self.page is Page.BOTH_EYES else self.compared

    @property
    def active(self) -> Session:
        return self.sessions[self.active_side]

    @property
    def paths(self) -> list[Path]:
        return [session.path for session in self.sessions if session.path]

    def activate(self, side: int) -> None:
        """Make actions change this one of two photos."""
        if side != self.active_side and side < len(self.sessions):
            self.active_side = side
            self.changed.emit()

    def save_typing(self) -> None:
        self.leaving.emit()
        for session in self.sessions:
            session.leaving.emit()

    def show(
        self, page: Page, paths: Sequence[Path | None], active: Path | None = None, why: str = ""
    ) -> None:
        """Turn to a page with these photos. One that is in its place already stays as it is.

        `why` is the sentence to show where there is no photo.
        """
        self.is_turning = True
        try:
            self.save_typing()
            if page is not self.page:
                for session in self.sessions:
                    session.open(None)
            self.page, self.active_side = page, paths.index(active) if active in paths else 0
            for session, path in zip(self.sessions, paths, strict=True):
                if why or path != session.path or session.problem or session.is_replaced:
                    session.open(path, why)
        finally:
            self.is_turning = False
        self.changed.emit()

    def _new_session(self) -> Session:
        session = Session(self._loader, self._options, self)
        session.changed.connect(self._session_changed)
        session.edited.connect(self._session_changed)
        session.touched.connect(self.touched)
        return session

    def _session_changed(self) -> None:
        if not self.is_turning:
            self.changed.emit()


class VisitOnScreen:
    """The screen follows what is learned about the visit, until the user types or corrects."""

    def __init__(self, visits: VisitSelection, screen: Screen) -> None:
        self._visits, self._screen = visits, screen
        self._picked: list[Path] = []
        """The latest first."""
        self._is_enlarged = self._is_held = False
        self._laid_out: set[Path] = set()
        """The photos that the visit had when the screen last followed it."""
        screen.touched.connect(self._hold)

    @property
    def is_whole(self) -> bool:
        """Whether the screen shows the visit as it is now, with no photo that came or went."""
        visit, paths = self._visits.current, self._screen.paths
        is_current = visit and set(paths) <= self._laid_out == set(visit.paths)
        return bool(is_current) and not self.is_outdated

    @property
    def is_outdated(self) -> bool:
        """Whether the list has another version of a file that is on screen."""
        return any(map(self._is_outdated, self._screen.sessions))

    @property
    def has_both_eyes(self) -> bool:
        visit = self._visits.current
        return visit is not None and len(visit.pair()) == 2

    def expect(self, path: Path | None) -> None:
        """Show a photo whose visit is not known yet."""
        self._picked, self._is_enlarged, self._is_held = [path] if path else [], False, False
        self._screen.show(Page.ONE_EYE, [path])

    def start(self, alone: Path | None = None) -> None:
        """Show the current visit with any photo newer than its decision; or one photo alone."""
        visit = self._visits.current
        new = [photo.path for photo in visit.new_photos] if visit else []
        self._picked, self._is_enlarged = [alone] if alone else new, alone is not None
        self.lay_out(alone)

    def pick(self, path: Path) -> None:
        """Show this photo for its eye."""
        self._picked = [path, *self._screen.paths, *self._picked]
        self.lay_out(path)

    def pick_next(self) -> None:
        if visit := self._visits.current:
            paths = [photo.path for photos in visit.by_eye.values() for photo in photos]
            shown = self._screen.active.path
            self.pick(paths[(paths.index(shown) + 1) % len(paths) if shown in paths else 0])

    def enlarge(self, *, is_enlarged: bool = True) -> None:
        """Give the whole page to the active eye, or go back to both."""
        if path := self._screen.active.path:
            self._is_enlarged = is_enlarged
            self.pick(path)

    def follow(self) -> None:
        """Take in a better photo, a new one, or another patient for one that is shown."""
        visit, screen = self._visits.current, self._screen
        if screen.page is Page.COMPARISON or visit is None or self.is_outdated:
            return
        active, entries = screen.active.path, self._visits.worklist.photos
        if active in entries and active not in visit.paths:
            self._visits.point_at(active)
        own = self._visits.current.paths if self._visits.current else []
        strays = set(screen.paths).intersection(entries) - set(own)
        if not self._is_held or strays:
            self._show(active, only_if_new=True)

    def lay_out(self, active: Path | None = None) -> None:
        self._is_held = False
        self._show(active, only_if_new=False)

    def _show(self, active: Path | None, *, only_if_new: bool) -> None:
        if visit := self._visits.current:
            paths, self._laid_out = self._paths_for(visit), set(visit.paths)
            if not only_if_new or paths != self._screen.paths:
                page = Page.BOTH_EYES if len(paths) == 2 else Page.ONE_EYE
                self._screen.show(page, paths or [None], active, "" if paths else f"{PHOTOS_GONE}.")

    def _paths_for(self, visit: Visit) -> list[Path]:
        picked = [path for path in self._picked if path in visit.paths]
        pair = [photo.path for photo in visit.pair(picked)]
        return picked[:1] if picked and (self._is_enlarged or picked[0] not in pair) else pair

    def _hold(self) -> None:
        self._is_held = True
        if active := self._screen.active.path:
            self._picked = list(dict.fromkeys([active, *self._screen.paths, *self._picked]))

    def _is_outdated(self, session: Session) -> bool:
        """Whether the list has another version of the session's file."""
        entry = self._visits.worklist.photos.get(session.path) if session.path else None
        key = session.key
        return session.is_replaced or bool(entry and key and entry.stamp != key.stamp)
