"""The clinic's state: the open photos, their reviews and their visits, and the commands on them."""

import os
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from datetime import date
from pathlib import Path

from msgspec import structs

from maculamap.clinic import entries
from maculamap.clinic.entries import Decision, DecisionKind, Entry, VisitNote
from maculamap.clinic.grouping import Filed, family_of, visits_of
from maculamap.clinic.keys import ReviewKey, share_reviews, stored_path
from maculamap.clinic.listing import ListedPhoto
from maculamap.clinic.records import Edit, Found, Record
from maculamap.clinic.review import NO_REVIEW, Review, merged_notes
from maculamap.clinic.store import Store
from maculamap.clinic.visits import Anchor, Visit, now_after, recorded, signs_in, unseen
from maculamap.errors import MaculaMapError, StoreError
from maculamap.geometry.laterality import Eye
from maculamap.macula.placement import Corrections
from maculamap.photos.details import Patient, plain_text
from maculamap.photos.patterns import NamePattern
from maculamap.signs.names import Sign


@dataclass(frozen=True)
class UndoStep:
    """What one command did."""

    anchor: Anchor
    edits: Sequence[Edit] = ()
    added: Sequence[Entry] = ()
    rewritten: Sequence[tuple[Entry, Entry]] = ()
    """Entries before and after, where a note was typed or a patient was first named."""
    typing: object = None
    """The note that was typed into. Typing into one note is undone as a whole."""


class Worklist:
    """The one owner of what a window knows of the record. Use it from one thread.

    A command saves its change before it returns, and `refresh` takes in those of other windows.
    Both then call `changed`. Visits and photos are immutable, so any thread may be given them.
    """

    def __init__(self, store: Store, pattern: NamePattern, reader: str = "") -> None:
        self.store, self.pattern, self.reader = store, pattern, reader
        self.changed: Callable[[], object] = lambda: None
        self.read_error: StoreError | None = None
        """Why something that was saved may be missing here."""
        self.past: list[UndoStep] = []
        self.undone: list[UndoStep] = []
        self._seen: set[str] = set()
        """The aliases of the photos that this reader has had on screen."""
        self._found: dict[ReviewKey, Found] = {}
        self._outdated: set[ReviewKey] = set()
        self._mark: int | None = None
        self.open([])

    def open(self, inputs: Sequence[Path]) -> None:
        """Start an empty list for these files and folders. `update` fills it."""
        self.inputs = list(inputs)
        self.photos: dict[Path, ListedPhoto] = {}
        self.unestimated: dict[Path, None] = {}
        self.visits: list[Visit] = []
        self._prefixes = tuple(stored_path(path) + os.sep * path.is_dir() for path in inputs)
        self._filed: dict[str, Filed] = {}
        self._named = defaultdict[str, set[str]](set)
        """The IDs of the entries under each alias and each family."""
        self._linked: set[str] = set()
        """The IDs of the entries about any photo that is or was in this list."""
        self._members = defaultdict[str, dict[Path, None]](dict)
        self._families: dict[str, list[Visit]] = {}
        self._anchored: dict[Anchor, Visit] = {}
        self._dirty: set[str] = set()
        """The families that must be sorted into visits again."""
        self._unread: set[Path] = set()
        """The photos that the store has yet to be asked about."""
        self._has_referrals = not inputs
        self.past, self.undone = [], []

    def update(self, photos: Iterable[ListedPhoto] = (), gone: Iterable[Path] = ()) -> None:
        """Take in what was learned about some files."""
        for path in gone:
            self._remove(path)
        for photo in photos:
            old = self.photos.get(photo.path)
            is_same_file = old is not None and old.stamp == photo.stamp
            self._place(replace(photo, review=old.review) if old and is_same_file else photo)
            if not (old and old.key == photo.key and old.patient == photo.patient):
                self._unread.add(photo.path)
        self.refresh()

    def refresh(self) -> None:
        """Read what is new in the store. While it cannot be read, the last state stands."""
        error, self.read_error = self.read_error, None
        try:
            self._read()
        except StoreError as new_error:
            self.read_error = new_error
        if self._dirty or self._outdated or str(error) != str(self.read_error):
            self._read_outdated()
            self._regroup()
            self.changed()

    def start_afresh(self) -> None:
        """Ask the store about everything again, after it has been replaced."""
        self._mark, self._outdated = None, set(self._found)
        self._unread.update(self.photos)
        self.refresh()

    def set_pattern(self, pattern: NamePattern) -> None:
        self.pattern, filed = pattern, [one.entry for one in self._filed.values()]
        self._filed.clear()
        self._dirty.update(self._families)
        self._take(filed)
        self.update([photo.under(pattern) for photo in self.photos.values()])

    def visit_of(self, anchor: Anchor | None) -> Visit | None:
        return self._anchored.get(anchor) if anchor else None

    def visit_with(self, paths: Sequence[Path]) -> Visit | None:
        """The one visit that holds all these photos."""
        visits = set(map(self.visit_of, paths))
        return visits.pop() if len(visits) == 1 else None

    def found(self, key: ReviewKey) -> Found:
        """What is saved for a photo on screen, which need not be in the list."""
        if key not in self._found:
            self._outdated.add(key)
            self._read_outdated()
        return self._found[key]

    def see(self, key: ReviewKey) -> None:
        """Note that the reader has had time to look at a photo."""
        self._seen |= key.aliases

    def unseen(self, visit: Visit) -> list[ListedPhoto]:
        """The photos that this reader has seen neither here nor for an earlier decision."""
        photos = unseen(visit.photos, filter(self.is_own, visit.said(Decision)))
        return [photo for photo in photos if photo.key.picture not in self._seen]

    def is_own(self, entry: Entry) -> bool:
        return plain_text(entry.reader) == plain_text(self.reader)

    def own_note(self, visit: Visit) -> VisitNote | None:
        return next(filter(self.is_own, visit.said(VisitNote)), None)

    # The commands.

    def name_reader(self, name: str) -> None:
        """Another reader takes over. The first to give a name signs the notes typed until then."""
        if plain_text(name) == plain_text(self.reader):
            return
        steps, was_named, self.reader = [s for s in self.past if s.typing], self.reader, name
        if was_named:
            self._seen.clear()
        else:
            reviews = {key: self.found(key).review for step in steps for key, *_ in step.edits}
            notes = [
                structs.replace(new, reader=name) for step in steps for _, new in step.rewritten
            ]
            self._save([Edit(key, one, _signed(one, name)) for key, one in reviews.items()], notes)
        self.past, self.undone = [], []
        self.changed()

    def decide(
        self, visit: Visit, kind: DecisionKind, reason: str = "", *, settles: bool = False
    ) -> None:
        """Add the reader's decision in place of their own earlier one.

        With `settles`, it takes the place of everyone's. That and an urgent referral need a reason,
        and anything but a referral needs every photo to have been seen. Raises MaculaMapError.
        """
        unseen = [photo.path for photo in self.unseen(visit)]
        if unseen and not kind.is_referral:
            raise MaculaMapError("This visit has a photo that you have not seen.")
        if (settles or kind is DecisionKind.URGENT) and not reason.strip():
            raise MaculaMapError("This decision needs a reason.")
        replaces = tuple(one.id for one in visit.said(Decision) if settles or self.is_own(one))
        fields = {"kind": kind, "reason": reason.strip(), "replaces": replaces, "settles": settles}
        self._add(visit, visit.entry(Decision, self.reader, unseen, **fields))

    def withdraw(self, visit: Visit) -> None:
        """Take back the reader's own decisions. Those of other readers stand."""
        if own := tuple(one.id for one in visit.said(Decision) if self.is_own(one)):
            self._add(visit, visit.entry(entries.Withdrawal, self.reader, of=own))

    def grade(
        self, visit: Visit, eye: Eye | None, sign: Sign | None, is_present: bool | None
    ) -> None:
        """Confirm, reject or add a sign; or with no sign, call the eye ungradable."""
        photos, not_seen = visit.by_eye[eye], self.unseen(visit)
        if any(photo in not_seen for photo in photos) and is_present is (sign is None):
            raise MaculaMapError("This eye has a photo that you have not seen.")
        fields = {"photos": tuple(map(recorded, photos)), "program_signs": tuple(signs_in(photos))}
        grade = visit.entry(
            entries.Grade, self.reader, (), sign=sign, is_present=is_present, **fields
        )
        self._add(visit, grade)

    def identify(self, visit: Visit, other: Patient, *, is_same: bool) -> None:
        """Say whether a namesake is this visit's patient."""
        self._add(visit, visit.entry(entries.Identity, self.reader, other=other, is_same=is_same))

    def write_visit_note(self, visit: Visit, before: str, after: str) -> Visit:
        """Save what was typed over `before`, which another window may have changed meanwhile.

        It returns the visit with the note, since that visit may have left the list by now.
        """
        old = self.own_note(visit) or visit.entry(VisitNote, self.reader, text="")
        new = visit.entry(
            VisitNote, self.reader, id=old.id, text=merged_notes(old.text, before, after)
        )
        if new.text != old.text:
            self._do(UndoStep(visit.anchors[0], rewritten=[(old, new)], typing=old.id))
        return replace(visit, entries=(*(one for one in visit.entries if one is not old), new))

    def write_note(self, key: ReviewKey, before: str, after: str) -> None:
        """Save what was typed over `before` in the reader's note on one photo."""
        review = self.found(key).review
        text = merged_notes(review.notes.get(self.reader, ""), before, after)
        self.edit({key: review.with_note(self.reader, text)}, typing=key)

    def edit(self, reviews: dict[ReviewKey, Review], typing: object = None) -> None:
        """Give photos these reviews."""
        edits = [Edit(key, self.found(key).review, after) for key, after in reviews.items()]
        if not (edits := [edit for edit in edits if edit.before != edit.after]):
            return
        named = [pair for edit in edits for pair in self._first_named(edit)]
        self._do(UndoStep(Path(edits[0].key.file.path), edits, rewritten=named, typing=typing))
        for key, _, after in edits:
            visit = self._visit_with_key(key) if after.notes or after.oct else None
            if visit and visit.is_identified and unseen(visit.photos, visit.entries):
                self._save([], [visit.entry(entries.Attendance, self.reader)])

    def answer(self, key: ReviewKey, offer: Record, *, take: bool) -> None:
        """Copy an offered review into a photo's, or turn it down. The offer is not changed."""
        review = own = self.found(key).review
        if take:
            taken = offer.review
            if not share_reviews(offer.patient, key.patient):
                taken = replace(taken, patient=None, taken=None)
            if not offer.is_of(key):  # A crop or a turn means nothing in other pixels.
                taken = replace(taken, corrections=Corrections(eye=taken.corrections.eye))
            review = taken.merged(NO_REVIEW, own)
        self.edit({key: replace(review, answered=(*own.answered, offer.id))})

    def take_in_draft(self, key: ReviewKey) -> None:
        """Give a photo the notes typed while it opened, and file its review under its file."""
        self._outdated.add(key)
        self._read_outdated()
        found = self._found[key]
        if record := found.record:
            is_filed = not key.patient or (record.patient and record.patient.id_key == key.owner)
            if key.file not in record.files or not is_filed:
                self.store.remember(key)
        if found.draft != NO_REVIEW:
            self._save(
                [Edit(key, NO_REVIEW, found.draft), Edit(key.draft, found.draft, NO_REVIEW)], []
            )

    def mark_reported(self, visits: Iterable[Visit]) -> None:
        """Note that reports were written of the visits as `examine_visit` gave them."""
        reports = [
            visit.entry(
                entries.Reported,
                self.reader,
                checksum=visit.checksum,
                decisions=tuple(one.id for one in visit.readings),
            )
            for visit in visits
        ]
        self._save([], reports)

    def undo(self) -> Anchor | None:
        """Take back this reader's last command, and say where that was."""
        return self._reverse(self.past, self.undone)

    def redo(self) -> Anchor | None:
        return self._reverse(self.undone, self.past)

    def _visit_with_key(self, key: ReviewKey) -> Visit | None:
        photo = self.photos.get(Path(key.file.path))
        return self.visit_of(photo.path) if photo and photo.stamp == key.stamp else None

    def _first_named(self, edit: Edit) -> Iterator[tuple[Entry, Entry]]:
        """Give an unidentified photo's entries to the first patient that is typed for it."""
        visit, patient = self._visit_with_key(edit.key), edit.after.patient
        if visit and patient and patient != edit.before.patient and not visit.is_identified:
            for entry in () if patient.differences(visit.patient or Patient()) else visit.entries:
                photos = tuple(structs.replace(p, is_named_by_file=False) for p in entry.photos)
                yield entry, structs.replace(entry, patient=patient, photos=photos)

    def _add(self, visit: Visit, entry: Entry) -> None:
        self._do(UndoStep(visit.paths[0] if visit.photos else entry.id, added=[entry]))

    def _do(self, step: UndoStep) -> None:
        undone_as = step
        if step.typing and self.past and self.past[-1].typing == step.typing:
            last = self.past.pop()
            undone_as = replace(
                step, edits=[*last.edits, *step.edits], rewritten=[*last.rewritten, *step.rewritten]
            )
        self.past.append(undone_as)
        self.undone.clear()
        self._save(step.edits, [*step.added, *(new for _, new in step.rewritten)])

    def _reverse(self, source: list[UndoStep], target: list[UndoStep]) -> Anchor | None:
        """Other windows' changes since then stay, because reviews are merged."""
        if not source:
            return None
        step = source.pop()
        edits = [Edit(key, after, before) for key, before, after in reversed(step.edits)]
        added = [entries.withdrawal(one, now_after([one]), of=(one.id,)) for one in step.added]
        rewritten = [(new, old) for old, new in reversed(step.rewritten)]
        target.append(UndoStep(step.anchor, edits, added, rewritten))
        self._save(edits, [*added, *(new for _, new in rewritten)])
        return step.anchor

    def _save(self, edits: Sequence[Edit], added: Sequence[Entry]) -> None:
        """Save a change, and show it here even if the store can be neither written nor read."""
        self.store.add(added, edits)
        for key, before, after in edits:
            found = self.found(key)
            record = found.record or Record("", key.pixels, key.patient, (key.file,), NO_REVIEW)
            review = record.review.merged(before, after)
            self._found[key] = replace(found, record=replace(record, review=review))
            self._outdated.add(key)
            for path in self._with(key.draft.aliases):
                photo = self.photos[path]
                self._place(replace(photo, review=photo.review.merged(before, after)))
        self._take(added)
        self.refresh()

    # Keeping the visits in step.

    def _read(self) -> None:
        if not self._has_referrals:
            referrals = [one for p in self._prefixes for one in self.store.open_referrals(p)]
            names = {name for entry in referrals for name in entries.lookup_names(entry)}
            self._take(self.store.look_up([], names)[1])
            self._has_referrals = True
        self._mark, names, news = self.store.news(self._mark)
        self._take(news)
        if names:
            self._unread.update(self._with(names))
            self._outdated.update(key for key in self._found if not names.isdisjoint(key.aliases))
        while photos := [self.photos[path] for path in self._unread if path in self.photos]:
            names = {name for one in photos for name in (*one.key.aliases, _family(one))}
            reviews, found = self.store.look_up([one.key for one in photos], names)
            self._unread.clear()
            for photo, review in zip(photos, reviews, strict=True):
                if review is not photo.review and review != photo.review:
                    self._place(replace(photo, review=review))
                    if review.patient != photo.review.patient:  # That patient has other entries.
                        self._unread.add(photo.path)
            self._take(found)

    def _read_outdated(self) -> None:
        for key in list(self._outdated):
            try:
                if self.read_error and key in self._found:
                    continue
                self._found[key] = self.store.find(key)
                self._outdated.remove(key)
            except StoreError as error:
                self.read_error = error
                self._found.setdefault(key, self.store.find_unsaved(key))

    def _take(self, news: Iterable[Entry]) -> None:
        aliases = set[str]()
        for entry in news:
            if (old := self._filed.get(entry.id)) and old.entry == entry:
                continue
            filed = Filed.under(entry, self.pattern, is_here=self._is_here(entry))
            self._filed[entry.id], names = filed, entries.lookup_names(entry)
            self._dirty.update([filed.family, old.family] if old else [filed.family])
            for name in (*names, filed.family):
                self._named[name].add(entry.id)
            aliases |= names
        if aliases:
            self._dirty.update(_family(self.photos[path]) for path in self._with(aliases))

    def _with(self, aliases: set[str] | frozenset[str]) -> list[Path]:
        return [one.path for one in self.photos.values() if not aliases.isdisjoint(one.key.aliases)]

    def _is_here(self, entry: Entry) -> bool:
        return entry.photos[0].key.file.path.startswith(self._prefixes)

    def _place(self, photo: ListedPhoto) -> None:
        self._remove(photo.path)
        self.photos[photo.path] = photo
        self._members[family := _family(photo)][photo.path] = None
        self._dirty.add(family)
        if not photo.is_estimated:
            self.unestimated[photo.path] = None

    def _remove(self, path: Path) -> None:
        if old := self.photos.pop(path, None):
            del self._members[family := _family(old)][path]
            self._dirty.add(family)
            self.unestimated.pop(path, None)

    def _regroup(self) -> None:
        """Sort the changed families into visits again. The others keep their very objects."""
        if not self._dirty:
            return
        for visit in (visit for family in self._dirty for visit in self._families.get(family, ())):
            for anchor in visit.anchors:
                self._anchored.pop(anchor, None)
        members = {
            family: sorted(map(self.photos.__getitem__, self._members[family]), key=_path)
            for family in self._dirty
        }
        linked = {
            family: {one for p in photos for a in p.key.aliases for one in self._named.get(a, ())}
            for family, photos in members.items()
        }
        self._linked.update(*linked.values())
        for family, photos in members.items():
            filed = [self._filed[one] for one in linked[family].union(self._named.get(family, ()))]
            visits = visits_of(family, photos, filed, self.pattern)
            self._families[family] = [v for v in visits if v.photos or self._is_owed(v)]
            self._anchored |= {a: v for v in self._families[family] for a in v.anchors}
        self._dirty.clear()
        self.visits = [visit for visits in self._families.values() for visit in visits]
        if not all(visit.photos for visit in self.visits):
            held = {entry.id for visit in self.visits if visit.photos for entry in visit.entries}
            self.visits = [
                visit
                for visit in self.visits
                if visit.photos or any(one.id not in held for one in visit.standing)
            ]

    def _is_owed(self, visit: Visit) -> bool:
        """A referral stays in the list without its photos, until the day after its report."""
        decision, today = visit.decision, date.today()
        return (
            decision is not None
            and decision.kind.is_referral
            and (decision.id in self._linked or self._is_here(decision))
            and not any(
                decision.id in report.decisions and report.when.date() < today
                for report in visit.said(entries.Reported)
            )
        )


def _family(photo: ListedPhoto) -> str:
    return family_of(photo.patient, photo.key.file.path)


def _path(photo: ListedPhoto) -> str:
    return photo.key.file.path


def _signed(review: Review, name: str) -> Review:
    text = review.notes.get("", "")
    return review.merged(Review(notes={"": text}), Review(notes={name: text}))
