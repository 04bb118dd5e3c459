"""Keep the current visit on screen: the best photo of each eye, unless the user picks another."""

from pathlib import Path

from maculamap.clinic.visit_text import PHOTOS_GONE
from maculamap.clinic.visits import Visit
from maculamap_app.viewer.state.screen import Page, Screen
from maculamap_app.viewer.state.session import Session
from maculamap_app.viewer.state.visit_selection import VisitSelection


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
        new = (
            [photo.path for photo in self._visits.current.new_photos]
            if self._visits.current
            else []
        )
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
        strays = set(screen.paths).intersection(entries) - set(self._current_paths)
        if not self._is_held or strays:
            self._show(active, only_if_new=True)

    def lay_out(self, active: Path | None = None) -> None:
        self._is_held = False
        self._show(active, only_if_new=False)

    @property
    def _current_paths(self) -> list[Path]:
        return self._visits.current.paths if self._visits.current else []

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
