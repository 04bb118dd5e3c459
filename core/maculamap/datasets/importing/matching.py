"""Pair photos with scans by person, eye and nearest date, and cut out each photo's macula."""

import math
import random
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace

import cv2

from maculamap.datasets.importing.questions import NO, YES, Ask, FileQuestion
from maculamap.datasets.importing.records import (
    LeftOut,
    Measurement,
    PhotoRecord,
    Reason,
    ScanRecord,
)
from maculamap.datasets.importing.sources import Gathered
from maculamap.datasets.pairs import PAIR_GRID
from maculamap.datasets.settings import detect_unless_cropped
from maculamap.errors import MapError, PhotoError, RefusalError
from maculamap.geometry.grid import FIELD_MM
from maculamap.geometry.laterality import Eye
from maculamap.geometry.shapes import Square
from maculamap.macula.findings import FindingId
from maculamap.macula.locate import detect
from maculamap.macula.placement import Corrections, place_macula
from maculamap.parallel import on_all_cores
from maculamap.photos.details import Patient
from maculamap.progress import Track

CROP_PX = 384
"""The largest side of an imported crop, which is twice what any network takes."""
RULES_OUT = frozenset({FindingId.EYE_DISAGREES, FindingId.OFF_CENTRE, FindingId.WRONG_SIZE})
"""A photo with one of these warnings is left out: its scan may show other retina."""
WRITING = "There is writing on the macula, which may name the patient."

MAX_FILES_OF_A_PATIENT = 1000
Record = PhotoRecord | ScanRecord
NO_PATIENT = "It states no patient's ID, and the pattern finds none in its name."
NO_EYE = "It does not state its eye, and the pattern finds none in its name."
EXAMPLES = 3
UNDATED = FileQuestion(
    "undated",
    "Some photos or scans have no date. Pair them all the same, where an eye has only one scan?",
    {YES: "Yes, they are of the same visit", NO: "No, leave them out"},
    NO,
)


@dataclass(frozen=True)
class AnonymousCrop:
    png: bytes
    """The 7 mm around the fovea, black beyond the retina, in a file that holds pixels alone."""
    eye: Eye | None
    warnings: int


def cut_macula(record: PhotoRecord) -> AnonymousCrop:
    """The photo's macula. Raises PhotoError, or RefusalError if it is not fit to learn from."""
    photo, corrections = record.read(), record.corrections
    photo = replace(photo, details=replace(photo.details, eye=record.details.eye))
    is_untouched = corrections == Corrections(eye=corrections.eye)
    detection = detect_unless_cropped(photo) if is_untouched else detect(photo, corrections)
    if detection is None:
        corrections = replace(corrections, whole=True)
    macula = place_macula(detection or detect(photo, corrections), corrections)
    for finding in macula.findings:
        if finding.is_grave or finding.id in RULES_OUT:
            raise RefusalError(finding.message)
    side_px = macula.crop.size_px * FIELD_MM / macula.field_mm
    square = Square(macula.fovea or macula.crop.centre, side_px)
    if macula.photo.has_writing_in(square):
        raise RefusalError(WRITING)
    size_px = min(max(round(side_px), PAIR_GRID.size_px), CROP_PX)
    # A picture that is a crop already has retina in its corners, where a camera would write.
    cut = macula.photo.patch if corrections.whole else macula.photo.anonymous_patch
    bgr = cv2.cvtColor(
        cut(square, size_px, 2 if size_px < CROP_PX else 1).retina, cv2.COLOR_RGBA2BGR
    )
    return AnonymousCrop(cv2.imencode(".png", bgr)[1].tobytes(), macula.eye, len(macula.findings))


@dataclass(frozen=True)
class Match:
    photo: PhotoRecord
    scan: ScanRecord
    crop: AnonymousCrop
    measurement: Measurement

    @property
    def days_apart(self) -> int | None:
        gap = _days_apart(self.photo, self.scan)
        return None if math.isinf(gap) else int(gap)


@dataclass
class PatientRecords:
    """The photos and scans under one ID, however it is spelled."""

    photos: list[PhotoRecord] = field(default_factory=list)
    scans: list[ScanRecord] = field(default_factory=list)
    attached: list[tuple[PhotoRecord, ScanRecord]] = field(default_factory=list)
    """The pairs that the user made in the viewer."""


@dataclass(frozen=True)
class Rules:
    """The limit on days, and the user's answers to `undated` and `same-person`."""

    max_days: int
    pairs_undated: bool
    ignores_names: bool


def too_far_apart(partner: str, days: int, max_days: int) -> str:
    gap = "1 day" if days == 1 else f"{days:,} days"
    return f"The nearest {partner} of this eye is {gap} away, and the limit is {max_days}."


class PatientMatcher:
    """Pairs each photo and each scan once at most. It decodes only those that could be paired."""

    def __init__(self, records: PatientRecords, rules: Rules) -> None:
        self._records, self._rules = records, rules
        self._crops: dict[PhotoRecord, AnonymousCrop] = {}
        self._failures: dict[Record, LeftOut] = {}
        self._taken: set[Record] = set()
        self._scans_of_eye = Counter(scan.details.eye for scan in records.scans)

    def run(self) -> tuple[list[Match], list[LeftOut]]:
        photos, scans, attached = self._records.photos, self._records.scans, self._records.attached
        if len(photos) + len(scans) > MAX_FILES_OF_A_PATIENT:
            message = f"Over {MAX_FILES_OF_A_PATIENT:,} photos and scans have this ID; check it."
            everything: list[Record] = [*photos, *scans]
            self._failures = {
                one: LeftOut(one.source, Reason.TWO_PEOPLE, message) for one in everything
            }
            photos, scans = [], []
        own = _of_one_person(photos, scans, ignores_names=self._rules.ignores_names)
        near = [(photo, scan) for photo, scan in own if self._could_pair(photo, scan)]
        for photo in dict.fromkeys(photo for photo, _ in (*attached, *near)):
            self._cut(photo)
        near = sorted((couple for couple in near if couple[0] in self._crops), key=self._rank)
        matches = [match for couple in (*attached, *near) if (match := self._match(*couple))]
        partners: dict[Record, list[tuple[PhotoRecord, ScanRecord]]] = defaultdict(list)
        for couple in (*attached, *own):
            for record in couple:
                partners[record].append(couple)
        records: list[Record] = [*photos, *scans, *(photo for photo, _ in attached)]
        unpaired = (one for one in records if one not in self._taken and one not in self._failures)
        left_out = [LeftOut(one.source, *self._why_not(one, partners[one])) for one in unpaired]
        return matches, [*self._failures.values(), *left_out]

    def _is_same_eye(self, photo: PhotoRecord, scan: ScanRecord) -> bool:
        """Whether both may be of one eye. An unlabelled photo's is known once it is decoded."""
        eye = self._crops[photo].eye if photo in self._crops else photo.details.eye
        return eye in (None, scan.details.eye)

    def _could_pair(self, photo: PhotoRecord, scan: ScanRecord) -> bool:
        gap, is_only_scan = _days_apart(photo, scan), self._scans_of_eye[scan.details.eye] == 1
        is_vouched_for = math.isinf(gap) and self._rules.pairs_undated and is_only_scan
        if is_vouched_for or photo.source == scan.source:
            gap = 0
        return gap <= self._rules.max_days and self._is_same_eye(photo, scan)

    def _rank(self, couple: tuple[PhotoRecord, ScanRecord]) -> tuple[float, bool, bool, int]:
        """The nearest first; then a map before values, a scan's own photo, and the better photo."""
        photo, scan = couple
        is_its_own = photo.source == scan.source
        return _days_apart(*couple), not scan.has_map, not is_its_own, self._crops[photo].warnings

    def _cut(self, photo: PhotoRecord) -> None:
        try:
            crop = cut_macula(photo)
        except (MapError, PhotoError, RefusalError) as error:
            self._failures[photo] = LeftOut.after(photo.source, error)
            return
        if crop.eye:
            self._crops[photo] = crop
        else:
            message = "Neither its name, its header nor its picture says which eye it is."
            self._failures[photo] = LeftOut(photo.source, Reason.NO_EYE, message)

    def _match(self, photo: PhotoRecord, scan: ScanRecord) -> Match | None:
        is_free = not any(one in self._taken or one in self._failures for one in (photo, scan))
        if not (is_free and self._is_same_eye(photo, scan)):
            return None
        try:
            measurement = scan.read()
        except MapError as error:
            self._failures[scan] = LeftOut.after(scan.source, error)
            return None
        self._taken |= {photo, scan}
        return Match(photo, scan, self._crops[photo], measurement)

    def _why_not(
        self, record: Record, couples: Sequence[tuple[PhotoRecord, ScanRecord]]
    ) -> tuple[Reason, str]:
        is_photo = isinstance(record, PhotoRecord)
        other, alone = ("scan", Reason.NO_SCAN) if is_photo else ("photo", Reason.NO_PHOTO)
        if not couples and (self._records.scans if is_photo else self._records.photos):
            return Reason.TWO_PEOPLE, (
                f"A {other} has this ID, but it may be another person's: a name, birth date, sex "
                "or issuer differs, or two IDs differ only in their leading zeros."
            )
        if not couples:
            return alone, f"No usable {other} has this patient's ID."
        if not (couples := [couple for couple in couples if self._is_same_eye(*couple)]):
            return alone, f"This patient has a usable {other} of the other eye only."
        if near := [couple for couple in couples if self._could_pair(*couple)]:
            if any(couple[is_photo] in self._taken for couple in near):
                return Reason.SURPLUS, f"Its {other} has a partner that is nearer, or as near."
            return alone, f"Its {other} cannot be used."
        if math.isfinite(gap := min(_days_apart(*couple) for couple in couples)):
            return Reason.TOO_FAR_APART, too_far_apart(other, int(gap), self._rules.max_days)
        subject = f"Its {other}" if record.details.taken else "It"
        return Reason.NO_DATE, f"{subject} has no date, so they may be of different visits."


def _days_apart(photo: PhotoRecord, scan: ScanRecord) -> float:
    one, other = photo.details.taken, scan.details.taken
    return abs((one - other).days) if one and other else math.inf


def _of_one_person(
    photos: Sequence[PhotoRecord], scans: Sequence[ScanRecord], *, ignores_names: bool
) -> list[tuple[PhotoRecord, ScanRecord]]:
    """Every couple of a photo and a scan that clearly belong to the same person."""
    spellings: dict[object, set[str]] = defaultdict(set)
    for photo in photos:
        spellings["photos"].add(_spelling(photo))
    for scan in scans:
        spellings["scans" if scan.has_map else scan.source.path].add(_spelling(scan))
    # Where one system holds both 007 and 7, they may be two people.
    is_exact = any(len(ids) > 1 for ids in spellings.values())
    records: list[Record] = [*photos, *scans]
    people = {}
    for one in records:
        patient = one.details.patient or Patient()
        patient = replace(patient, name="") if ignores_names else patient
        people[one] = _spelling(one) if is_exact else "", patient
    distinct = set(people.values())
    fitting = {
        one: {other for other in distinct if one[0] == other[0] and one[1].is_same(other[1])}
        for one in distinct
    }
    # A row with an ID alone fits both of two people who share that ID, so it is given to neither.
    clear = {one for one in distinct if all(fitting[one] <= fitting[b] for b in fitting[one])}
    return [
        (photo, scan)
        for photo in photos
        for scan in scans
        if people[scan] in fitting[people[photo]] and {people[photo], people[scan]} <= clear
    ]


def _spelling(record: Record) -> str:
    return (record.details.patient or Patient()).id.replace(" ", "").casefold()


def pair_by_patient(
    found: Gathered, max_days: int, ask: Ask, track: Track
) -> tuple[Iterable[tuple[list[Match], list[LeftOut]]], list[LeftOut]]:
    """Each patient's pairs and leftovers, made lazily, and the files that name no patient."""
    patients, unnamed = _by_patient(found)
    pairs_undated = any(map(_has_undated, patients)) and ask(UNDATED) == YES
    renamed = [names for patient in patients if len(names := _names(patient)) > 1]
    ignores_names = bool(renamed) and ask(_about_names(renamed)) == YES
    matchers = (
        PatientMatcher(one, Rules(max_days, pairs_undated, ignores_names)) for one in patients
    )
    return track(
        on_all_cores(PatientMatcher.run, matchers), len(patients), "Pairing patients"
    ), unnamed


def _by_patient(found: Gathered) -> tuple[list[PatientRecords], list[LeftOut]]:
    patients, left_out = defaultdict[str, PatientRecords](PatientRecords), []
    own_photos = {photo.source: photo for photo in found.photos}
    attached = list(found.attached)
    for scan in found.scans:
        if scan.details.eye and _key(scan):
            patients[_key(scan)].scans.append(scan)
        elif scan.details.eye and scan.source in own_photos:
            attached.append((own_photos[scan.source], scan))
        else:
            why = (Reason.NO_EYE, NO_EYE) if _key(scan) else (Reason.NO_PATIENT, NO_PATIENT)
            left_out.append(LeftOut(scan.source, *why))
    for photo, scan in attached:
        name = photo.details.patient and photo.details.patient.name
        patients[_key(photo) or f"\0{name or photo.source}"].attached.append((photo, scan))
    taken = {(photo.source.path.resolve(), photo.source.part) for photo, _ in attached}
    for photo in found.photos:
        if taken and (photo.source.path.resolve(), photo.source.part) in taken:
            continue
        if _key(photo):
            patients[_key(photo)].photos.append(photo)
        else:
            left_out.append(LeftOut(photo.source, Reason.NO_PATIENT, NO_PATIENT))
    # With a seed, anyone who knows the IDs could work out whose each pair is.
    return random.SystemRandom().sample(list(patients.values()), len(patients)), left_out


def _key(record: Record) -> str:
    return record.details.patient.id_key if record.details.patient else ""


def _has_undated(patient: PatientRecords) -> bool:
    records: list[Record] = [*patient.photos, *patient.scans]
    return bool(patient.photos and patient.scans) and not all(r.details.taken for r in records)


def _names(patient: PatientRecords) -> list[str]:
    """The different names under one ID, where it has something to pair."""
    records: list[Record] = [*patient.photos, *patient.scans]
    people = (one.details.patient for one in records if patient.photos and patient.scans)
    names = {one.facts.get("name"): one.name for one in people if one}
    return [name for fact, name in names.items() if fact]


def _about_names(renamed: Sequence[Sequence[str]]) -> FileQuestion:
    examples = "; ".join(f"“{first}” and “{second}”" for first, second, *_ in renamed[:EXAMPLES])
    text = (
        f"IDs that stand with more than one name: {len(renamed):,}, such as {examples}. "
        "Is each ID one person all the same?"
    )
    choices = {YES: "Yes, unless a birth date, sex or issuer differs", NO: "No, leave them out"}
    return FileQuestion("same-person", text, choices, NO)
