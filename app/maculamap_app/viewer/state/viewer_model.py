"""The viewer's model: everything that its window shows, and nothing of how."""

import time
from collections.abc import Sequence
from dataclasses import replace
from datetime import date
from pathlib import Path

from PySide6.QtCore import QObject, QSettings, QSignalBlocker, QTimer, Signal

from maculamap.bundles.devices import Device
from maculamap.clinic.decision import DecisionKind
from maculamap.clinic.examination import Examination
from maculamap.clinic.keys import stored_path
from maculamap.clinic.pairing import Pairing, pairing_of
from maculamap.clinic.store import Store
from maculamap.errors import PatternError, StoreError
from maculamap.estimate.model import Model
from maculamap.geometry.laterality import Eye
from maculamap.photos.patterns import NamePattern
from maculamap.thickness.colours import OCT_COLOURS, THICKNESS_SCALES
from maculamap_app.drawing.surface import Camera
from maculamap_app.ui.device import DeviceSetting
from maculamap_app.ui.models import Models
from maculamap_app.ui.opengl import OpenGLSupport
from maculamap_app.ui.state import State
from maculamap_app.ui.views.adjusted_photo import Adjustment
from maculamap_app.viewer.state.catalogue import Catalogue
from maculamap_app.viewer.state.decisions import Decisions
from maculamap_app.viewer.state.loader import Loader
from maculamap_app.viewer.state.options import Options, Section
from maculamap_app.viewer.state.recent import Bookmark, RecentFolders
from maculamap_app.viewer.state.review_editor import ReviewEditor
from maculamap_app.viewer.state.screen import Page, Screen
from maculamap_app.viewer.state.session import Session
from maculamap_app.viewer.state.visit_on_screen import VisitOnScreen
from maculamap_app.viewer.state.visit_selection import Arrangement, VisitSelection

SYNC_MS = 1000
QUIET_AFTER_CHANGE_S, QUIET_WHILE_LOADING_S = 0.3, 5.0
"""How long the list's background work stands still for the photos on screen and the next."""
GLANCE_S = 0.3
"""A decision that comes sooner after a photo has appeared was not made on that photo."""
EDITED_FIELDS = "corrections", "notes", "patient"
NOTHING_TO_COMPARE = "Open a folder or two photos, to have something to compare with."
VISIT_HAS_CHANGED = "Key ignored: this visit's photos have changed. Look again."
TOO_SOON = "Key ignored: this visit was still opening. Look, and then decide."


class ViewerModel(QObject):
    """The open photos, the one or two on screen, and the options that link their views."""

    changed = Signal()
    """Anything that decides which page is shown, or which actions are available."""
    failed = Signal(str)
    """A sentence for a dialog."""
    first_photo_chosen = Signal()

    def __init__(
        self, model: Model, device: Device | None, store: Store, settings: QSettings
    ) -> None:
        super().__init__()
        self.store, self.settings = store, settings
        self.models = Models(model, settings, self)
        self.device = DeviceSetting(device, settings, self)
        self.device.fell_back.connect(self.failed)
        self.opengl = OpenGLSupport(self)
        self.options = State(_saved_options(settings), self)
        self._remembered = self.options.value
        self.adjustment = State(Adjustment(), self)
        self.section = State(Section(), self)
        self.camera = State(Camera(), self)
        self.pattern = State(_saved_pattern(settings), self)
        self.catalogue = Catalogue(store, self.pattern, self)
        self.visits = VisitSelection(self.catalogue)
        self.decisions = Decisions(store, self.catalogue, settings)
        self.recent = RecentFolders(settings)
        self.loader = Loader(self.models, store, self.pattern, self.options, self)
        self.screen = Screen(self.loader, self.options, self)
        self.session = self.screen.session
        self.on_screen = VisitOnScreen(self.visits, self.screen)
        self._bookmark: Bookmark | None = None
        """Of the open folders."""
        self._kept: list[Path] = []
        self._appeared: dict[Path | None, float] = {}
        """When each photo on screen had opened, or had failed to."""
        self.models.refused.connect(self.failed)
        self.options.changed.connect(self._remember_options)
        self.adjustment.changed.connect(self.changed)
        self.camera.changed.connect(self._give_way)
        self.loader.examined.connect(self.catalogue.adopt)
        self.loader.fell_idle.connect(self._give_way)
        self.pattern.changed.connect(self._follow_pattern)
        self.screen.changed.connect(self._screen_changed)
        self.screen.edited.connect(self._list_edit)
        self.screen.touched.connect(self.decisions.forget)
        self.decisions.changed.connect(self.changed)
        self.visits.updated.connect(self._listed)
        self.visits.chosen.connect(self._show_visit)
        self._sync_timer = QTimer(self, interval=SYNC_MS)
        self._sync_timer.timeout.connect(self.sync)
        self._sync_timer.start()
        store.upgrade()
        store.retry()

    @property
    def model(self) -> Model:
        return self.models.current

    @property
    def shows_folder(self) -> bool:
        return self._bookmark is not None

    @property
    def is_comparing(self) -> bool:
        return self.screen.page is Page.COMPARISON

    @property
    def compared(self) -> tuple[Session, Session]:
        return self.screen.compared

    @property
    def sessions(self) -> Sequence[Session]:
        """The sessions on screen."""
        return self.screen.sessions

    @property
    def active(self) -> Session:
        """The session that actions change: of two, the side that last had the keyboard's focus."""
        return self.screen.active

    @property
    def active_side(self) -> int:
        return self.screen.active_side

    @active_side.setter
    def active_side(self, side: int) -> None:
        if side != self.screen.active_side and side < len(self.sessions):
            self.screen.active_side = side
            self.changed.emit()

    @property
    def pairing(self) -> Pairing | None:
        """How the two photos on screen belong together, once both are open."""
        shown = [session.examination for session in self.sessions if session.examination]
        return pairing_of(*shown) if len(shown) == 2 else None

    @property
    def shows_visit(self) -> bool:
        return not self.is_comparing and self.visits.current is not None

    @property
    def can_decide(self) -> bool:
        """Whether the user has seen the visit, so that a key struck twice decides only one."""
        in_time = time.monotonic() - GLANCE_S
        seen = {path for path, when in self._appeared.items() if when <= in_time}
        return self.shows_visit and all(session.path in seen for session in self.sessions)

    @property
    def read_error(self) -> StoreError | None:
        """Why a photo on screen may lack some of its saved review."""
        editors = (session.editor for session in self.sessions)
        return next((one.read_error for one in editors if one and one.read_error), None)

    def sync(self) -> None:
        """Save the changes that wait, and take in those of other windows and of the files."""
        had_error = self.store.save_error
        self.store.retry()
        for session in self.sessions:
            session.change_review(ReviewEditor.refresh)
        self._follow_files()
        self.remember_place()
        if had_error or self.store.save_error:
            self.changed.emit()

    def set_store_aside(self) -> None:
        try:
            aside = self.store.set_aside()
        except StoreError as error:
            self.failed.emit(str(error))
            return
        self.sync()
        self.changed.emit()
        self.failed.emit(
            f"The file is kept as {aside.name}, in the same folder. "
            "The new one holds your latest changes, and every review that could still be read."
        )

    def open(self, inputs: Sequence[Path]) -> None:
        """Open photos and folders in place of what was open. Folders open where they were left."""
        inputs = [path.absolute() for path in inputs]
        folders = [path for path in inputs if path.is_dir()]
        self.remember_place()
        self._bookmark = bookmark = self.recent.find(folders) if folders else None
        self.decisions.forget()
        self.catalogue.open(inputs)
        self.adjustment.set(Adjustment())
        self.on_screen.expect(None if inputs[0].is_dir() else inputs[0])
        self.visits.arrangement.set(
            Arrangement(bookmark.order, bookmark.filter) if bookmark else Arrangement()
        )
        if bookmark:
            self.recent.put(bookmark)

    def reopen(self, bookmark: Bookmark) -> bool:
        """Open a bookmark's folders, and say whether any is still there."""
        if still_there := [folder for folder in bookmark.paths if folder.is_dir()]:
            self.open(still_there)
        return bool(still_there)

    def reopen_last_folder(self) -> None:
        for bookmark in self.recent.bookmarks[:1]:
            self.reopen(bookmark)

    def remember_place(self) -> None:
        anchor, how = self.visits.anchor, self.visits.arrangement.value
        if self._bookmark and anchor:
            now = replace(
                self._bookmark, photo=stored_path(anchor), order=how.order, filter=how.filter
            )
            if now != self._bookmark:
                self._bookmark = now
                self.recent.put(now)

    def decide(self, kind: DecisionKind | None) -> None:
        """Record a decision on the visit on screen and go on, or with no kind clear it."""
        self.screen.save_typing()
        if not (self.can_decide and (visit := self.visits.current)):
            self.decisions.refused.emit(TOO_SOON)
            return
        if not self.on_screen.is_whole:
            self.on_screen.start()
            self.decisions.refused.emit(VISIT_HAS_CHANGED)
            return
        with QSignalBlocker(self):  # So that the window follows once, and not at each step.
            if self.decisions.record(visit, kind, self.pattern.value) and kind:
                self.visits.step_to_undecided()
        self.changed.emit()

    def undo(self) -> None:
        """Take back the last decision and return to its visit, or else the last correction."""
        if not self.decisions.can_undo:
            self.active.undo()
        elif path := self.decisions.undo():
            self.visits.choose(path, best=True)

    def redo(self) -> None:
        if not self.decisions.can_redo:
            self.active.redo()
        elif path := self.decisions.redo():
            self.visits.choose(path, best=True)

    def toggle_comparing(self) -> None:
        """Compare two selected visits, or else this photo and its likeliest partner; or stop."""
        if self.is_comparing:
            self.stop_comparing()
            return
        first, selected = self.active.path, self.visits.selected
        if first and len(selected) == 2:
            other = selected[first in selected[0].paths]
            second: Path | None = other.photo_like(self.catalogue.entries.get(first)).path
        else:
            second = self.visits.partner(first) if first else None
        if second:
            self.screen.show(Page.COMPARISON, [first, second])
        else:
            self.failed.emit(NOTHING_TO_COMPARE)

    def stop_comparing(self) -> None:
        if self.is_comparing and self.visits.current:
            self.on_screen.lay_out()
        elif self.is_comparing:
            self.on_screen.expect(self.compared[0].path)

    def examinations(self) -> list[Examination]:
        """The examinations on screen, with every change applied, in the order of a report."""
        settled = (session.settled() for session in self.sessions)
        return sorted(filter(None, settled), key=display_order)

    def chosen_photos(self) -> list[Path]:
        """The best photos of several selected visits, or else those on screen."""
        self.screen.save_typing()
        if len(selected := self.visits.selected) > 1:
            return [photo.path for visit in selected for photo in visit.best]
        return self.screen.paths

    def _show_visit(self, alone: Path | None) -> None:
        self.catalogue.give_way(QUIET_AFTER_CHANGE_S)
        if not self.is_comparing:
            self.adjustment.set(Adjustment())
            self.on_screen.start(alone)
        elif (visit := self.visits.current) and (first := self.compared[0].path):
            like = visit.photo_like(self.catalogue.entries.get(first))
            self.screen.show(Page.COMPARISON, [first, alone or like.path], self.active.path)

    def _screen_changed(self) -> None:
        opened = (one.path for one in self.sessions if one.examination or one.problem)
        self._appeared = {path: self._appeared.get(path, time.monotonic()) for path in opened}
        self._load_ahead()
        self._give_way()
        self.changed.emit()

    def _give_way(self) -> None:
        is_done = self.screen.is_settled and self.loader.is_idle
        if self.screen.paths:
            self.catalogue.give_way(QUIET_AFTER_CHANGE_S if is_done else QUIET_WHILE_LOADING_S)

    def _load_ahead(self) -> None:
        visits = self.visits
        near = [visits.next_undecided, *visits.neighbours(1, -1), visits.current]
        ahead = (photo.path for visit in near if visit for photo in visit.pair())
        if (wanted := list(dict.fromkeys([*self.screen.paths, *ahead]))) != self._kept:
            self._kept = wanted
            self.loader.keep(wanted)

    def _list_edit(self, session: Session) -> None:
        entry = self.catalogue.entries.get(session.path) if session.path else None
        if entry and (editor := session.editor) and editor.key.stamp == entry.stamp:
            fields = {name: getattr(editor.review, name) for name in EDITED_FIELDS}
            self.catalogue.revise({entry.path: fields})

    def _listed(self) -> None:
        if self.screen.is_turning:  # The last photo's notes are being handed in.
            return
        self._follow_files()
        visits, shown = self.visits, self.active.path
        if shown is None and visits.all:
            visits.choose(self._place_to_start(), best=True)
            self.first_photo_chosen.emit()
        elif shown and visits.anchor is None and visits.visit_of(shown):
            visits.point_at(shown)
        self.on_screen.follow()
        self._load_ahead()
        self.changed.emit()

    def _place_to_start(self) -> Path:
        """A photo of the visit at which the folder was left, or of the first row."""
        visits = self.visits
        if not visits.rowCount():  # The remembered filter would leave the window empty.
            visits.arrangement.update(filter=Arrangement().filter, query="")
        left_at = Path(self._bookmark.photo) if self._bookmark else None
        return left_at if left_at and visits.visit_of(left_at) else visits.at(0).photos[0].path

    def _follow_files(self) -> None:
        for session in self.sessions:
            entry = self.catalogue.entries.get(session.path) if session.path else None
            if entry and not self.catalogue.is_out_of_reach:
                session.follow_file(entry.stamp)

    def _remember_options(self) -> None:
        """Store only what this window has changed, since another may have changed the rest."""
        options, before = self.options.value, self._remembered
        if options.scale is not before.scale:
            self.settings.setValue("scale", options.scale.name)
        if options.anonymous != before.anonymous:
            self.settings.setValue("anonymous", options.anonymous)
        self._remembered = options

    def _follow_pattern(self) -> None:
        self.settings.setValue("pattern", self.pattern.value.text)
        for session in self.sessions:
            session.reopen()


def display_order(examination: Examination) -> tuple[bool, date]:
    """A sort key: the right eye first, as in the clinic, and then the earlier visit."""
    return examination.eye is not Eye.OD, examination.photo.details.taken or date.min


def _saved_options(settings: QSettings) -> Options:
    scale = next(
        (one for one in THICKNESS_SCALES if one.name == settings.value("scale")), OCT_COLOURS
    )
    return Options(scale=scale, anonymous=bool(settings.value("anonymous", False, bool)))


def _saved_pattern(settings: QSettings) -> NamePattern:
    try:
        return NamePattern(str(settings.value("pattern", "")))
    except PatternError:
        return NamePattern()
