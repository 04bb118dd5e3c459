"""The viewer's model: everything that its window shows, and nothing of how."""

import time
from collections.abc import Callable, Sequence
from dataclasses import replace
from datetime import date
from functools import partial
from pathlib import Path

from PySide6.QtCore import QObject, QSettings, QSignalBlocker, QTimer, Signal

from maculamap.bundles.devices import Device
from maculamap.clinic.arranging import Arrangement
from maculamap.clinic.entries import Attendance, DecisionKind
from maculamap.clinic.examination import Examination, Pairing, pairing_of
from maculamap.clinic.keys import ReviewKey, full_path, stored_path
from maculamap.clinic.photo_queue import read_worklist
from maculamap.clinic.store import Store
from maculamap.clinic.visits import Anchor, Visit
from maculamap.clinic.worklist import Worklist
from maculamap.errors import StoreError
from maculamap.estimate.model import Model
from maculamap.geometry.laterality import Eye
from maculamap.thickness.colours import OCT_COLOURS, THICKNESS_SCALES
from maculamap_app.drawing.surface import Camera
from maculamap_app.ui.models import DeviceSetting, Models
from maculamap_app.ui.opengl import OpenGLSupport
from maculamap_app.ui.settings import Bookmark, RecentFolders, saved_pattern
from maculamap_app.ui.state import State
from maculamap_app.ui.views.adjusted_photo import Adjustment
from maculamap_app.ui.worker import Worker
from maculamap_app.viewer.state.options import Options, OptionsState, SectionLine
from maculamap_app.viewer.state.screen import Page, Screen, VisitOnScreen
from maculamap_app.viewer.state.session import Loader, Session
from maculamap_app.viewer.state.visit_selection import VisitSelection

SYNC_MS = 1000
GLANCE_S = 0.3
"""A decision that comes sooner after a photo has appeared was not made on that photo."""
NOTHING_TO_COMPARE = "Open a folder or two photos, to have something to compare with."
VISIT_HAS_CHANGED = "Key ignored: this visit's photos have changed. Look again."
TOO_SOON = "Key ignored: this visit was still opening. Look, and then decide."
NOT_ALL_SEEN = "Not decided yet: here is a photo of this visit that you had not seen."


class ViewerModel(QObject):
    """The open photos, the one or two on screen, and the options that link their views.

    It lives on the window's thread. Slow work is done by `queue`, `models` and each session.
    """

    changed = Signal()
    """Anything that decides which page is shown, or which actions are available."""
    failed = Signal(str)
    """A sentence for a dialog."""
    announced = Signal(str)
    """What was just recorded, since the window may have moved on to another patient."""
    warned = Signal(str)
    """Why a key did not do what it usually does."""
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
        self.options = OptionsState(_saved_options(settings), self)
        self._remembered = self.options.value
        self.adjustment = State(Adjustment(), self)
        self.section = State(SectionLine(), self)
        self.camera = State(Camera(), self)
        self.pattern = State(saved_pattern(settings), self)
        self.recent = RecentFolders(settings)
        self.worklist = Worklist(store, self.pattern.value, str(settings.value("reader", "")))
        self.loader = Loader(self.worklist, self.models, self.options, self)
        self.queue, self.visits = self.loader.queue, VisitSelection(self.loader)
        self.screen = Screen(self.loader, self.options, self)
        self.session = self.screen.session
        self.on_screen = VisitOnScreen(self.visits, self.screen)
        self._bookmark: Bookmark | None = None
        """Of the open folders."""
        self._kept: list[Path] = []
        self._appeared: dict[ReviewKey | None, float] = {}
        """When each photo on screen had opened, or had failed to."""
        self.models.refused.connect(self.failed)
        self.options.changed.connect(self._remember_options)
        self.adjustment.changed.connect(self.changed)
        self.camera.changed.connect(self.queue.give_way)
        self.models.changed.connect(lambda: self.queue.keep(self._kept))
        self.pattern.changed.connect(self._follow_pattern)
        self.screen.changed.connect(self._screen_changed)
        self.visits.updated.connect(self._listed)
        self.visits.chosen.connect(self._show_visit)
        self._sync_timer = QTimer(self, interval=SYNC_MS)
        self._sync_timer.timeout.connect(self.sync)
        self._sync_timer.start()
        store.upgrade()
        store.retry()
        self.worklist.refresh()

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
    def sessions(self) -> Sequence[Session]:
        """The sessions on screen."""
        return self.screen.sessions

    @property
    def active(self) -> Session:
        """The session that actions change: of two, the side that last had the keyboard's focus."""
        return self.screen.active

    @property
    def pairing(self) -> Pairing | None:
        """How the two photos on screen belong together, once both are open."""
        shown = [session.examination for session in self.sessions if session.examination]
        if len(shown) != 2:
            return None
        visit = self.worklist.visit_of(shown[0].path)
        own = (visit, *visit.history) if visit and visit.is_identified else ()
        patients = {photo.patient for one in own for photo in one.photos} | {v.patient for v in own}
        return pairing_of(*shown, are_joined=shown[1].patient in patients - {None})

    @property
    def shows_visit(self) -> bool:
        return not self.is_comparing and self.visits.current is not None

    @property
    def can_decide(self) -> bool:
        """Whether the user has seen the visit, so that a key struck twice decides only one."""
        return self.shows_visit and all(one.key in self._looked_at for one in self.sessions)

    @property
    def unseen(self) -> list[Path]:
        """The current visit's photos that this reader has not had on screen."""
        photos = self.worklist.unseen(self.visits.current) if self.visits.current else []
        return [photo.path for photo in photos if photo.path not in self.screen.paths]

    def sync(self) -> None:
        """Save the changes that wait, and take in those of other windows and of the files."""
        had_error = self.store.save_error
        self.store.retry()
        self.worklist.refresh()
        self.queue.poll()
        self._follow_files()
        self.remember_place()
        if had_error or self.store.save_error:
            self.changed.emit()

    def when_current(self, then: Callable[[], object]) -> None:
        """Call this once the list holds all that has been typed, and all that is in the folders."""
        self.screen.save_typing()
        self.queue.when_current(then)

    def set_store_aside(self) -> None:
        try:
            aside = self.store.set_aside()
        except StoreError as error:
            self.failed.emit(str(error))
            return
        self.worklist.start_afresh()
        self.changed.emit()
        self.failed.emit(
            f"The file is kept as {aside.name}, in the same folder. "
            "The new one holds your latest changes, and every review that could still be read."
        )

    def open(self, inputs: Sequence[Path]) -> None:
        """Open photos and folders in place of what was open. Folders open where they were left."""
        inputs = list(map(full_path, inputs))
        folders = [path for path in inputs if path.is_dir()]
        self.remember_place()
        self._bookmark = bookmark = self.recent.find(folders) if folders else None
        self.screen.save_typing()
        self.queue.open(inputs)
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

    def remember_place(self) -> None:
        anchor, how = self.visits.anchor, self.visits.arrangement.value
        if self._bookmark and isinstance(anchor, Path):
            now = replace(
                self._bookmark, photo=stored_path(anchor), order=how.order, filter=how.filter
            )
            if now != self._bookmark:
                self._bookmark = now
                self.recent.put(now)

    def add_to_history(self, folder: Path) -> None:
        """Read a folder of earlier photos into their patients' histories, in the background."""

        def read(worklist: Worklist) -> None:
            visits = (one for one in worklist.visits if one.is_identified and not one.entries)
            self.store.add(visit.entry(Attendance, self.worklist.reader) for visit in visits)
            self.worklist.refresh()

        job = partial(read_worklist, [full_path(folder)], self.store, self.pattern.value)
        Worker(self).attempt(job, read, self.failed.emit)

    def name_reader(self, name: str) -> None:
        self.screen.save_typing()
        self.settings.setValue("reader", name)
        self.worklist.name_reader(name)

    def visit_to_judge(self, *, needs_every_photo: bool = False) -> Visit | None:
        """The visit on screen if the reader has seen it as it is; else they are told why not."""
        self.screen.save_typing()
        self._note_seen()
        if not (self.can_decide and (visit := self.visits.current)):
            self.warned.emit(TOO_SOON)
        elif not self.on_screen.is_whole:
            self.on_screen.start()
            self.warned.emit(VISIT_HAS_CHANGED)
        elif needs_every_photo and (unseen := self.worklist.unseen(visit)):
            self.on_screen.pick(unseen[0].path)
            self.warned.emit(NOT_ALL_SEEN)
        else:
            return visit
        return None

    def decide(self, kind: DecisionKind, reason: str = "", *, settles: bool = False) -> bool:
        """Record a decision on the visit on screen and go on to the next. False if refused."""
        if not (visit := self.visit_to_judge(needs_every_photo=not kind.is_referral)):
            return False
        following = self.visits.next_to_read
        with QSignalBlocker(self):  # So that the window follows once, and not at each step.
            self.worklist.decide(visit, kind, reason, settles=settles)
            decided = self.visits.current
            if following:
                self.visits.choose(following.anchors[0], best=True)
        self.changed.emit()
        if decided and decided.decision and decided.is_disputed:
            self.warned.emit(
                f"Readers disagree; {decided.decision.kind.label} stands: {visit.label}."
            )
        else:
            self.announced.emit(f"{kind.label}: {visit.label}. Ctrl+Z undoes it.")
        return True

    def withdraw(self) -> None:
        if visit := self.visit_to_judge():
            self.worklist.withdraw(visit)
            self.announced.emit(f"Your decision is withdrawn: {visit.label}.")

    def undo(self) -> None:
        """Take back the reader's last change, of whatever kind, and show where that was."""
        self.screen.save_typing()
        self._return_to(self.worklist.undo())

    def redo(self) -> None:
        self.screen.save_typing()
        self._return_to(self.worklist.redo())

    def toggle_comparing(self) -> None:
        """Compare two selected visits, or else this photo and its likeliest partner; or stop."""
        if self.is_comparing:
            self.stop_comparing()
            return
        first, selected = self.active.path, self.visits.selected
        if first and len(selected) == 2:
            other = selected[first in selected[0].paths]
            second = self._like(first, other)
        else:
            second = self.visits.partner(first) if first else None
        if second:
            self.screen.show(Page.COMPARISON, [first, second])
        else:
            self.failed.emit(NOTHING_TO_COMPARE)

    def compare_eye(self, eye: Eye) -> None:
        """Turn each side of the comparison to this eye, where its visit has a photo of that."""
        first = self.worklist.visit_of(self.screen.compared[0].path)
        known = [*map(self.worklist.visit_of, self.screen.paths), *(first.history if first else ())]

        def turned(path: Path) -> Path:
            own = (one for one in known if one and path in (*one.paths, *map(one.photo_of, Eye)))
            return next((one.photo_of(eye) for one in own), None) or path

        self.screen.show(Page.COMPARISON, list(map(turned, self.screen.paths)))

    def stop_comparing(self) -> None:
        if self.is_comparing and self.visits.current:
            self.on_screen.lay_out()
        elif self.is_comparing:
            self.on_screen.expect(self.screen.compared[0].path)

    def examinations(self) -> list[Examination]:
        """The examinations on screen, with every change applied, in the order of a report."""
        settled = (session.settled() for session in self.sessions)
        return sorted(filter(None, settled), key=display_order)

    def chosen_photos(self) -> list[Path]:
        """The best photos of several selected visits, or else those on screen."""
        self.screen.save_typing()
        if len(selected := self.visits.selected) > 1:
            return [photo.path for visit in selected for photo in visit.pair()]
        return self.screen.paths

    @property
    def _looked_at(self) -> list[ReviewKey | None]:
        in_time = time.monotonic() - GLANCE_S
        return [key for key, when in self._appeared.items() if when <= in_time]

    def _note_seen(self) -> None:
        for key in filter(None, self._looked_at):
            self.worklist.see(key)

    def _return_to(self, anchor: Anchor | None) -> None:
        self.announced.emit("")
        if anchor is None or anchor in self.screen.paths:
            return
        self.stop_comparing()
        if isinstance(anchor, Path) and self.worklist.visit_of(anchor) is self.visits.current:
            self.on_screen.pick(anchor)
        else:
            self.visits.choose(anchor, best=True)

    def _like(self, path: Path, visit: Visit) -> Path | None:
        """A visit's best photo of the same eye as another photo, or else of any."""
        photo = self.worklist.photos.get(path)
        return visit.photo_of(photo.eye if photo else None) or next(iter(visit.paths), None)

    def _show_visit(self, alone: Path | None) -> None:
        self.queue.give_way()
        self._appeared.pop(None, None)
        if not self.is_comparing:
            self.adjustment.set(Adjustment())
            self.on_screen.start(alone)
        elif (visit := self.visits.current) and (first := self.screen.compared[0].path):
            second = alone or self._like(first, visit) or self.screen.compared[1].path
            self.screen.show(Page.COMPARISON, [first, second], self.active.path)

    def _screen_changed(self) -> None:
        self._note_seen()
        opened = (one.key for one in self.sessions if one.examination or one.problem)
        self._appeared = {key: self._appeared.get(key, time.monotonic()) for key in opened}
        if self.screen.paths:
            self.queue.give_way()
        self._load_ahead()
        self.changed.emit()

    def _load_ahead(self) -> None:
        visits = self.visits
        near = [visits.next_to_read, *visits.neighbours(1, -1), visits.current]
        ahead = (photo.path for visit in near if visit for photo in visit.pair())
        wanted = list(dict.fromkeys([*self.screen.paths, *ahead, *self.unseen[:2]]))
        if wanted != self._kept:
            self._kept = wanted
            self.queue.keep(wanted)

    def _listed(self) -> None:
        if self.screen.is_turning:  # The last photo's notes are being handed in.
            return
        self._follow_files()
        visits, shown = self.visits, self.active.path
        if shown is None and visits.current is None and self.worklist.visits:
            visits.choose(self._place_to_start(), best=True)
            self.first_photo_chosen.emit()
        elif shown and visits.anchor is None and self.worklist.visit_of(shown):
            visits.point_at(shown)
        self.on_screen.follow()
        self._load_ahead()
        self.changed.emit()

    def _place_to_start(self) -> Anchor:
        """A photo of the visit at which the folder was left, or of the first row."""
        visits = self.visits
        if not visits.rows:  # The remembered filter would leave the window empty.
            visits.arrangement.update(filter=Arrangement().filter, query="")
        left_at = Path(self._bookmark.photo) if self._bookmark else None
        return left_at if left_at and self.worklist.visit_of(left_at) else visits.rows[0].anchors[0]

    def _follow_files(self) -> None:
        for session in self.sessions:
            photo = self.worklist.photos.get(session.path) if session.path else None
            if photo and not self.queue.is_out_of_reach:
                session.follow_file(photo.stamp)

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
        self.screen.save_typing()
        self.worklist.set_pattern(self.pattern.value)
        self.queue.keep(self._kept)
        for session in self.sessions:
            session.reopen()


def display_order(examination: Examination) -> tuple[bool, date]:
    """A sort key: the right eye first, as in the clinic, and then the earlier visit."""
    return examination.eye is not Eye.OD, examination.details.taken or date.min


def _saved_options(settings: QSettings) -> Options:
    scale = next(
        (one for one in THICKNESS_SCALES if one.name == settings.value("scale")), OCT_COLOURS
    )
    return Options(scale=scale, anonymous=bool(settings.value("anonymous", False, bool)))
