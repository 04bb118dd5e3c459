"""Sort photos and entries into visits.

An entry belongs to the visit that has one of its photos, unless that photo has since been given
to another patient. Failing that, it belongs to its patient's visit of its day, as after a retake
under the old file's name. Failing that too, it makes a visit without photos.
"""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import replace
from datetime import date
from functools import lru_cache
from pathlib import Path, PurePath
from typing import NamedTuple

from maculamap.clinic.entries import Entry, Identity, Occasion
from maculamap.clinic.keys import filed_patient, share_reviews
from maculamap.clinic.listing import NO_DETAILS, ListedPhoto
from maculamap.clinic.visits import Visit, in_force
from maculamap.photos.details import Patient
from maculamap.photos.patterns import EYE_WORDS, NamePattern

NOBODY = Patient()
FOLDER_OF_AN_EYE = re.compile(rf"({EYE_WORDS})([ _-]?eyes?)?", re.IGNORECASE)
SECONDS_PER_QUARTER_HOUR = 900


class Filed(NamedTuple):
    """An entry, with its patient and its day as its files' names read under today's pattern."""

    entry: Entry
    patient: Patient | None
    day: date | None

    @classmethod
    def under(cls, entry: Entry, pattern: NamePattern, *, is_here: bool) -> "Filed":
        """A folder that is not open may name its files by another rule, so its IDs stay."""
        first = entry.photos[0]
        named = pattern.apply(PurePath(first.key.file.path), NO_DETAILS)
        patient = filed_patient(named) if is_here and first.is_named_by_file else None
        day = named.taken if is_here or not entry.occasion.written else None
        return cls(entry, patient or entry.patient, entry.day or day)

    @property
    def family(self) -> str:
        return family_of(self.patient, self.entry.photos[0].key.file.path)


def family_of(patient: Patient | None, path: str) -> str:
    """The key of a family, which is all the visits under one ID. Without an ID, it is the path."""
    return patient.key if patient and patient.is_identified else path


def visits_of(
    family: str, photos: Sequence[ListedPhoto], filed: Sequence[Filed], pattern: NamePattern
) -> list[Visit]:
    """One family's visits, the newest first. `filed` may also hold entries of other families."""
    if len(photos) == 1 and not filed:  # As in most of a new folder, which must be listed quickly.
        return [Visit(photos[0].patient, _occasion(photos[0], ()), tuple(photos))]
    filed = sorted(filed, key=lambda one: (one.entry.when, one.entry.id))
    own = {photo.path: [one for one in filed if _is_of(one, photo, pattern)] for photo in photos}
    held = {one.entry.id for found in own.values() for one in found}
    loose = [one for one in filed if one.family == family and one.entry.id not in held]
    answers = [e for e in in_force([one.entry for one in filed], ()) if isinstance(e, Identity)]
    stated = [photo.patient for photo in photos] + [one.patient for one in loose]
    people = _people({one or NOBODY for one in stated}, answers)

    sharing = defaultdict[object, list[ListedPhoto]](list)
    for photo in photos:
        occasion = _occasion(photo, own[photo.path])
        sharing[people[photo.patient or NOBODY], occasion.day or occasion].append(photo)
    visits = []
    for same in sharing.values():
        found = {one.entry.id: one for photo in same for one in own[photo.path]}
        patient = _fullest(p.patient for p in same) or _fullest(f.patient for f in found.values())
        visit = Visit(patient, _occasion(same[0], own[same[0].path]), tuple(same))
        person = people[same[0].patient or NOBODY]
        for one in loose[:] if same[0].patient and same[0].patient.is_identified else ():
            if people[one.patient or NOBODY] == person and _is_from(one, visit, found.values()):
                found[one.entry.id] = one
                loose.remove(one)
        visits.append((person, replace(visit, entries=_in_order(filed, found))))

    earlier, homes = defaultdict[object, list[Filed]](list), dict[object, object]()
    for one in loose:
        entry = one.entry
        alone = None if one.patient and one.patient.is_identified else entry.photos[0].key.pixels
        when = one.day or (entry.occasion.written or entry.when.date(), entry.occasion.folder)
        person = people[one.patient or NOBODY]
        pictures = [(person, photo.key.pixels) for photo in entry.photos]
        home = next((homes[p] for p in pictures if p in homes), (person, when, alone))
        homes |= dict.fromkeys(pictures, home)
        earlier[home].append(one)
    for found_later in earlier.values():
        last, said = found_later[-1], tuple(one.entry for one in found_later)
        occasion = last.entry.occasion._replace(day=last.day)
        visits.append((people[last.patient or NOBODY], Visit(last.patient, occasion, (), said)))

    visits.sort(key=lambda one: one[1].dated, reverse=True)
    return [_with_history(person, visit, visits, answers) for person, visit in visits]


Person = tuple[tuple[str, str], ...]
"""A patient's values for the details, such as the name, in which those under one ID differ."""


def _people(patients: set[Patient], answers: Sequence[Identity]) -> dict[Patient, Person]:
    """Group patients into persons, by their details and by what readers have confirmed."""
    if len(patients) == 1:
        return dict.fromkeys(patients, ())
    facts = {one: one.facts for one in patients}
    for answer in answers:
        joined = (answer.patient or NOBODY).facts
        for one in patients if answer.is_same else ():
            if facts[one] == answer.other.facts:
                facts[one] = joined
    values = Counter(fact for fact, _ in {item for one in facts.values() for item in one.items()})
    return {one: tuple(f for f in facts[one].items() if values[f[0]] > 1) for one in patients}


def _with_history(
    person: Person, visit: Visit, family: list[tuple[Person, Visit]], answers: Sequence[Identity]
) -> Visit:
    """The visit with its history and its namesakes, from the other visits under its ID."""
    if len(family) == 1 or visit.patient is None or not visit.is_identified:
        return visit
    answered = [(one.patient, one.other) for one in answers]
    others = dict.fromkeys(v.patient for who, v in family if who != person and v.patient)
    return replace(
        visit,
        history=tuple(other for who, other in family if who == person and other is not visit),
        namesakes=tuple(
            other
            for other in others
            if "issuer" not in visit.patient.differences(other)  # An ID is unique within that.
            and {(visit.patient, other), (other, visit.patient)}.isdisjoint(answered)
        ),
        told_apart_by=next((value.upper() for fact, value in person[:1] if fact != "name"), ""),
    )


def _is_of(filed: Filed, photo: ListedPhoto, pattern: NamePattern) -> bool:
    """Whether an entry was made about this photo, while it was this patient's or nobody's."""
    key, now = photo.key, photo.patient or NOBODY
    for then in filed.entry.photos:
        if then.key.aliases.isdisjoint(key.aliases):
            continue
        owner = filed.entry.patient
        if share_reviews(owner, photo.patient):
            return True
        if then.is_named_by_file:
            owner = filed_patient(pattern.apply(PurePath(then.key.file.path), NO_DETAILS)) or owner
        if share_reviews(owner, photo.patient):
            return True
        is_same_file = not (then.key.aliases - {then.key.pixels}).isdisjoint(key.aliases)
        was_nobodys = not (owner or NOBODY).is_identified and not now.differences(owner or NOBODY)
        lost_its_name = then.is_named_by_file and not (photo.review.patient or now.is_identified)
        if (is_same_file or not then.key.file.sha256) and (was_nobodys or lost_its_name):
            return True
    return False


def _is_from(filed: Filed, visit: Visit, found: Iterable[Filed]) -> bool:
    """Whether an entry was made on the occasion of this visit of its patient."""
    entry = filed.entry
    if visit.day and filed.day:
        return visit.day == filed.day
    if entry.occasion.written:
        return entry.occasion[1:] == visit.occasion[1:]
    is_here = Path(entry.photos[0].key.file.path) in visit.paths
    return is_here or any(one.entry.when == entry.when for one in found)


def _occasion(photo: ListedPhoto, own: Sequence[Filed]) -> Occasion:
    """When a photo was taken. Copying changes a file's time, so a recorded time is preferred."""
    day = photo.review.taken or photo.details.taken
    if first := next((one.entry.occasion for one in own if one.entry.occasion.written), None):
        return first._replace(day=day)
    quarter = photo.stamp.modified_ns // 10**9 // SECONDS_PER_QUARTER_HOUR
    return Occasion(day, _local_day(quarter), _folder(photo.path.parent))


@lru_cache(maxsize=1024)
def _local_day(quarter: int) -> date:
    return date.fromtimestamp(min(max(quarter * SECONDS_PER_QUARTER_HOUR, 0), 2**33))


@lru_cache(maxsize=1024)
def _folder(folder: Path) -> str:
    """The folder, less any step that only says which eye its photos are of."""
    return ascii([part for part in folder.parts if not FOLDER_OF_AN_EYE.fullmatch(part)])


def _fullest(patients: Iterable[Patient | None]) -> Patient | None:
    distinct = list(dict.fromkeys(filter(None, patients)))
    if len(distinct) > 1:
        return max(distinct, key=lambda one: len(one.facts))
    return next(iter(distinct), None)


def _in_order(filed: Sequence[Filed], found: dict[str, Filed]) -> tuple[Entry, ...]:
    return tuple(one.entry for one in filed if one.entry.id in found)
