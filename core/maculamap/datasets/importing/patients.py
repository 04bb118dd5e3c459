"""Sort photos and scans by patient, and pair them patient by patient."""

import random
from collections import defaultdict
from collections.abc import Iterable, Sequence

from maculamap.datasets.importing.matching import (
    Match,
    Matcher,
    PatientRecords,
    Record,
    Rules,
)
from maculamap.datasets.importing.questions import NO, YES, Ask, Question
from maculamap.datasets.importing.records import LeftOut, Reason
from maculamap.datasets.importing.sources import Found
from maculamap.parallel import on_all_cores
from maculamap.progress import Track

NO_PATIENT = "It states no patient's ID, and the pattern finds none in its name."
NO_EYE = "It does not state its eye, and the pattern finds none in its name."
EXAMPLES = 3
UNDATED = Question(
    "undated",
    "Some photos or scans have no date. Pair them all the same, where an eye has only one scan?",
    {YES: "Yes, they are of the same visit", NO: "No, leave them out"},
    NO,
)


def pair_by_patient(
    found: Found, max_days: int, ask: Ask, track: Track
) -> tuple[Iterable[tuple[list[Match], list[LeftOut]]], list[LeftOut]]:
    """Each patient's pairs and leftovers, made as they are asked for; and what is nobody's."""
    patients, nobodys = _by_patient(found)
    pairs_undated = any(map(_has_undated, patients)) and ask(UNDATED) == YES
    renamed = [names for patient in patients if len(names := _names(patient)) > 1]
    ignores_names = bool(renamed) and ask(_about_names(renamed)) == YES
    matchers = (Matcher(one, Rules(max_days, pairs_undated, ignores_names)) for one in patients)
    return track(on_all_cores(Matcher.run, matchers), len(patients), "Pairing patients"), nobodys


def _by_patient(found: Found) -> tuple[list[PatientRecords], list[LeftOut]]:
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


def _about_names(renamed: Sequence[Sequence[str]]) -> Question:
    examples = "; ".join(f"“{first}” and “{second}”" for first, second, *_ in renamed[:EXAMPLES])
    text = (
        f"IDs that stand with more than one name: {len(renamed):,}, such as {examples}. "
        "Is each ID one person all the same?"
    )
    choices = {YES: "Yes, unless a birth date, sex or issuer differs", NO: "No, leave them out"}
    return Question("same-person", text, choices, NO)
