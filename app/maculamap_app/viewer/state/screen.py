"""The page that is on screen, and the sessions that hold its photos."""

from collections.abc import Sequence
from enum import StrEnum, auto
from functools import cached_property
from pathlib import Path

from PySide6.QtCore import QObject, Signal

from maculamap_app.ui.state import State
from maculamap_app.viewer.state.loader import Loader
from maculamap_app.viewer.state.options import Options
from maculamap_app.viewer.state.session import Session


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

    @property
    def is_settled(self) -> bool:
        return all(session.is_settled for session in self.sessions)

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
