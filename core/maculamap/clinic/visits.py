"""A visit: one patient's photos of one day, and what stands of the entries made about them."""

from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass, replace
from datetime import date, datetime, timedelta
from functools import cached_property
from pathlib import Path
from typing import Any, NamedTuple, TypeVar

from maculamap.clinic import entries
from maculamap.clinic.entries import (
    BY_URGENCY,
    Decision,
    Delivery,
    Entry,
    Grade,
    Occasion,
    RecordedPhoto,
)
from maculamap.clinic.examination import NOT_IDENTIFIED, Examination, examine_stored
from maculamap.clinic.listing import ListedPhoto
from maculamap.clinic.review import checksum_of
from maculamap.clinic.store import Store
from maculamap.errors import PhotoError
from maculamap.estimate.model import Model
from maculamap.files import printable
from maculamap.geometry.laterality import Eye
from maculamap.photos.details import Patient, plain_text
from maculamap.photos.patterns import NamePattern
from maculamap.signs.names import Sign

ID_DIGITS = 30
Kind = TypeVar("Kind", bound=Entry)
Anchor = Path | str
"""What finds a visit again after a regrouping: a photo's path, or without photos an entry's ID."""


class Note(NamedTuple):
    author: str
    text: str
    photo: ListedPhoto | None = None
    """None for a note on the whole visit."""


@dataclass(frozen=True, eq=False)
class Visit:
    """A patient, a day and both eyes. A photo that is not identified is a visit by itself.

    A visit that only the record knows, such as an earlier one in another folder, has no photos.
    """

    patient: Patient | None
    occasion: Occasion
    photos: tuple[ListedPhoto, ...] = ()
    entries: tuple[Entry, ...] = ()
    """The oldest first."""
    history: tuple["Visit", ...] = ()
    """The patient's other visits, the newest first."""
    namesakes: tuple[Patient, ...] = ()
    """Whoever has this ID but other details, where no reader has said if they are one person."""
    told_apart_by: str = ""
    """The fact that sets the patient apart from others with this ID, unless that is the name."""

    @property
    def label(self) -> str:
        return self.patient.label if self.patient else NOT_IDENTIFIED

    @property
    def is_identified(self) -> bool:
        return self.patient is not None and self.patient.is_identified

    @property
    def day(self) -> date | None:
        return self.occasion.day

    @property
    def dated(self) -> date:
        """Its day, or the best guess at that, for putting visits in order."""
        made = (entry.when.date() for entry in self.entries)
        return self.day or self.occasion.written or next(made, date.min)

    @property
    def earlier(self) -> list["Visit"]:
        return [other for other in self.history if other.dated <= self.dated]

    @cached_property
    def name_order(self) -> tuple[bool, bool, str, str, int, str]:
        """A sort key: by name, then by ID, and then the newest first."""
        patient = self.patient or Patient()
        name, number = plain_text(patient.name), patient.id_key
        number = number.zfill(ID_DIGITS) if number.isdigit() else number
        place = str(self.anchors[0])
        return not self.is_identified, not name, name, number, -self.dated.toordinal(), place

    @cached_property
    def paths(self) -> list[Path]:
        return [photo.path for photo in self.photos]

    @property
    def anchors(self) -> Sequence[Anchor]:
        return self.paths or [entry.id for entry in self.entries]

    def continues(self, earlier: "Visit") -> bool:
        """Whether this is a later state of that visit.

        A file's name alone does not say so, since a camera may give it to the next patient.
        """
        own, others = (
            {photo.key.draft.pixels for photo in one.photos} or set(map(str, one.anchors))
            for one in (self, earlier)
        )
        return self.patient == earlier.patient and not own.isdisjoint(others)

    @cached_property
    def file_names(self) -> list[str]:
        paths = self.paths or [Path(photo.key.file.path) for photo in self.recorded_photos]
        return [printable(path.name) for path in paths]

    @property
    def recorded_photos(self) -> list[RecordedPhoto]:
        """The photos that its entries name, those that were seen first."""
        photos = {one.key.file.path: one for entry in self.entries for one in entry.photos}
        return sorted(photos.values(), key=lambda photo: not photo.was_seen)

    @cached_property
    def by_eye(self) -> dict[Eye | None, list[ListedPhoto]]:
        """The photos of the right, the left and an unknown eye, each with the best first."""
        ranked = sorted(self.photos, key=lambda photo: photo.rank)
        eyes = {eye: [photo for photo in ranked if photo.eye is eye] for eye in (*Eye, None)}
        return {eye: photos for eye, photos in eyes.items() if photos}

    def pair(self, picked: Sequence[Path] = ()) -> list[ListedPhoto]:
        """The one or two photos to show together: of each eye the first picked, or the best.

        Where no photo's eye is known, any two may be of both eyes.
        """

        def place(photo: ListedPhoto) -> int:
            return picked.index(photo.path) if photo.path in picked else len(picked)

        if list(self.by_eye) == [None]:
            chosen = sorted(self.by_eye[None], key=place)[: len(Eye)]
            return sorted(chosen, key=lambda photo: photo.path)
        return [min(photos, key=place) for photos in self.by_eye.values()][: len(Eye)]

    def photo_of(self, eye: Eye | None) -> Path | None:
        """The best photo of an eye, which may be in another folder."""
        if self.photos:
            return self.by_eye[eye][0].path if eye in self.by_eye else None
        files = (one.key.file for one in self.recorded_photos if one.eye in (eye, None))
        return next((path for file in files if (path := Path(file.path)).is_file()), None)

    @property
    def is_estimated(self) -> bool:
        return all(photo.summary is not None for photo in self.photos)

    @cached_property
    def signs(self) -> list[Sign]:
        """What the program found in any of its photos, the best or not."""
        return signs_in(self.photos)

    @property
    def swelling_score(self) -> float:
        return max((one.summary.swelling_score for one in self.photos if one.summary), default=0)

    @cached_property
    def ungradable_eyes(self) -> list[Eye | None]:
        """The eyes that a reader called ungradable, or of which no photo could be estimated."""
        return [
            eye
            for eye, photos in self.by_eye.items()
            if self.is_ungradable(eye) or all(one.summary and one.summary.refusal for one in photos)
            if eye or len(self.by_eye) <= len(Eye)
        ]

    def said(self, kind: type[Kind]) -> list[Kind]:
        """The entries of one kind that have not been withdrawn, the oldest first."""
        return [entry for entry in self._in_force if isinstance(entry, kind)]

    @cached_property
    def _in_force(self) -> list[Entry]:
        return in_force(self.entries, self.photos)

    @cached_property
    def readings(self) -> list[Decision]:
        """Each reader's latest decision, including any that a new photo has made lapse."""
        made = self.said(Decision)
        return [
            one
            for one in made
            if not any(one.id in new.replaces and _covers(new, one, self.photos) for new in made)
        ]

    @cached_property
    def standing(self) -> list[Decision]:
        """The readings that stand, the most urgent first. This is the only rule for that.

        A referral always stands. Any other decision stands only while every photo was seen for it.
        """
        valid = [
            one
            for one in reversed(self.readings)
            if one.kind.is_referral
            or not unseen(self.photos, [like for like in self.readings if like.kind is one.kind])
        ]
        # Version 0.4 saved a copy with each photo.
        distinct = {(one.kind, one.reader, one.when): one for one in valid}
        return sorted(distinct.values(), key=lambda one: BY_URGENCY.index(one.kind))

    @cached_property
    def decision(self) -> Decision | None:
        return next(iter(self.standing), None)

    @property
    def is_disputed(self) -> bool:
        kinds, readers = ({getattr(one, n) for one in self.standing} for n in ("kind", "reader"))
        return len(kinds) > 1 and len(readers) > 1

    @cached_property
    def new_photos(self) -> list[ListedPhoto]:
        """The photos that have joined it since it was decided."""
        return _unnamed(self.photos, self.readings) if self.readings else []

    def grades(self, eye: Eye | None) -> dict[Sign | None, Grade]:
        """The latest grades of an eye. After a new photo, only the confirmed signs still hold."""
        photos = self.by_eye.get(eye, [])
        latest = {one.sign: one for one in self.said(Grade) if unseen(photos, [one]) != photos}
        return {
            sign: grade
            for sign, grade in latest.items()
            if grade.is_present is not None
            and ((sign and grade.is_present) or not unseen(photos, [grade]))
        }

    def is_ungradable(self, eye: Eye | None) -> bool:
        """Whether a reader has called the eye ungradable."""
        return None in self.grades(eye)

    @cached_property
    def notes(self) -> list[Note]:
        """The notes on the whole visit, and then those on its photos, by eye."""
        notes = [Note(one.reader, one.text) for one in self.said(entries.VisitNote)]
        for photo in (photo for photos in self.by_eye.values() for photo in photos):
            notes += [Note(author, text, photo) for author, text in photo.review.notes.items()]
        return [note for note in notes if note.text.strip()]

    @cached_property
    def checksum(self) -> str:
        """Changes whenever the visit's report would say something else."""
        photos = [
            (name, photo.key.pixels, photo.details.eye or "", photo.review.checksum)
            for name, photo in zip(self.file_names, self.photos, strict=bool(self.photos))
        ]
        grades = [grade.id for eye in self.by_eye for grade in self.grades(eye).values()]
        said = [one.id for one in self.standing], grades, [note[:2] for note in self.notes]
        return checksum_of(self.patient, self.day, sorted(photos), said)

    @cached_property
    def is_reported(self) -> bool:
        """Whether a report was written that still says what a new one would."""
        reports = self.said(entries.Reported)
        if reports and not any(entry.occasion.written for entry in self.entries):
            # Version 0.4 kept a checksum for each photo.
            return all(
                not unseen([photo], [r for r in reports if r.checksum == photo.review.checksum])
                for photo in self.photos
            )
        return bool(reports) and any(report.checksum == self.checksum for report in reports)

    @property
    def deliveries(self) -> list[Delivery]:
        return self.said(Delivery)

    @property
    def is_patient_confirmed(self) -> bool:
        return any(one.patient == self.patient for one in self.said(entries.PatientConfirmed))

    @cached_property
    def search_text(self) -> str:
        """Its patient, day, signs, decisions, notes and files, without case or accents."""
        parts = [
            self.patient and self.patient.full_label,
            self.day,
            *(sign.label for sign in self.signs),
            *(f"{one.kind.label} {one.reader} {one.reason}" for one in self.standing),
            *(note.text for note in self.notes),
            *self.file_names,
        ]
        return plain_text(" ".join(str(part) for part in parts if part))

    def entry(
        self, kind: type[Kind], reader: str, unseen: Collection[Path] = (), /, **fields: Any
    ) -> Kind:
        """A new entry about this visit as it is now. `fields` are those of its kind."""
        photos = [recorded(photo, was_seen=photo.path not in unseen) for photo in self.photos]
        fields = {"photos": tuple(photos or self.recorded_photos)} | fields
        when = now_after(self.entries)
        return kind(
            reader=reader, when=when, patient=self.patient, occasion=self.occasion, **fields
        )


def recorded(photo: ListedPhoto, *, was_seen: bool = True) -> RecordedPhoto:
    is_stated = photo.review.patient or (photo.header and photo.header.patient)
    return RecordedPhoto(photo.key, photo.eye, was_seen, is_named_by_file=not is_stated)


def now_after(earlier: Iterable[Entry]) -> datetime:
    """The time, but later than these entries even if the clock has been set back."""
    tick = timedelta(microseconds=1)
    return max([datetime.now().astimezone(), *(entry.when + tick for entry in earlier)])


def unseen(photos: Sequence[ListedPhoto], said: Iterable[Entry]) -> list[ListedPhoto]:
    """The photos that were seen for none of these entries."""
    seen = {a for entry in said for one in entry.photos if one.was_seen for a in one.key.aliases}
    return [photo for photo in photos if photo.key.picture not in seen]


def in_force(said: Sequence[Entry], photos: Sequence[ListedPhoto]) -> list[Entry]:
    """The entries that have not been withdrawn. Both lists have the oldest first."""
    withdrawals, kept = list[entries.Withdrawal](), []
    for entry in reversed(said):
        if not any(entry.id in one.of and _covers(one, entry, photos) for one in withdrawals):
            kept.append(entry)
            withdrawals += [entry] if isinstance(entry, entries.Withdrawal) else []
    return kept[::-1]


def _covers(later: Entry, earlier: Entry, photos: Sequence[ListedPhoto]) -> bool:
    """Whether a later entry names every photo that an earlier one does, and so can cancel it."""
    left_out = _unnamed(photos, [later])
    return _unnamed(left_out, [earlier]) == left_out


def _unnamed(photos: Sequence[ListedPhoto], said: Iterable[Entry]) -> list[ListedPhoto]:
    named = {alias for entry in said for one in entry.photos for alias in one.key.aliases}
    return [photo for photo in photos if named.isdisjoint(photo.key.aliases)]


def signs_in(photos: Iterable[ListedPhoto]) -> list[Sign]:
    seen = {sign for photo in photos if photo.summary for sign in photo.summary.signs}
    return [sign for sign in Sign if sign in seen] if seen else []


def examine_visit(
    visit: Visit, store: Store, pattern: NamePattern, model: Model
) -> tuple[Visit, dict[Path, Examination]]:
    """The visit with every photo estimated, and the examination of each that opens.

    Raises PhotoError if a file or its patient is no longer the one in the list, and StoreError.
    """
    photos, examinations = [], {}
    for photo in visit.photos:
        try:
            examination = examinations[photo.path] = examine_stored(
                photo.path, store, pattern, model
            )
        except PhotoError as error:
            photos.append(photo.unreadable(str(error)))
            continue
        assert examination.key
        review = store.find(examination.key).with_draft
        # The decision belongs to the list's patient, and must not be printed under another's name.
        is_retyped = photo.pixels and review.patient != photo.review.patient
        if examination.key.stamp != photo.stamp or is_retyped:
            raise PhotoError(f"{photo.path.name} or its patient has just changed; try again.")
        photos.append(replace(photo.examined(examination), review=review))
    return replace(visit, photos=tuple(photos)), examinations
