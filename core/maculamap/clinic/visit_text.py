"""What a list says about a visit."""

from collections.abc import Sequence
from enum import Enum, auto
from typing import NamedTuple

from maculamap.clinic.entries import Decision, Delivery, Entry, Grade, Identity, Withdrawal
from maculamap.clinic.listing import ListedPhoto
from maculamap.clinic.visits import Note, Visit, signs_in
from maculamap.geometry.laterality import Eye
from maculamap.photos.details import isolated


class Weight(Enum):
    """How much a finding should stand out."""

    PLAIN = auto()
    CAUTION = auto()
    SIGNS = auto()


class EyeRemark(NamedTuple):
    text: str
    weight: Weight = Weight.PLAIN


UNGRADABLE = EyeRemark("called ungradable", Weight.CAUTION)
PHOTOS_GONE = "Its photos are no longer here"


def finding_in(photos: Sequence[ListedPhoto]) -> EyeRemark:
    """What these photos of one eye show. Signs in any of them count."""
    summaries = [photo.summary for photo in photos if photo.summary]
    graded = [summary for summary in summaries if not summary.refusal]
    if signs := signs_in(photos):
        return EyeRemark(", ".join(sign.label for sign in signs), Weight.SIGNS)
    if len(summaries) < len(photos):
        return EyeRemark("not estimated yet")
    if not graded:
        opens = any(summary.opens for summary in summaries)
        return EyeRemark("ungradable" if opens else "cannot be opened", Weight.CAUTION)
    if all(summary.is_doubtful for summary in graded):
        return EyeRemark("doubtful photo", Weight.CAUTION)
    return EyeRemark("no signs seen")


def eye_lines(visit: Visit) -> list[tuple[str, EyeRemark]]:
    """At most two lines, one for each eye. An unknown eye's signs are never left out."""
    if not visit.photos:
        return [("", EyeRemark(PHOTOS_GONE, Weight.CAUTION))]
    lines = [
        (eye_name(eye), UNGRADABLE if visit.is_ungradable(eye) else finding_in(photos))
        for eye, photos in visit.by_eye.items()
    ]
    if len(lines) > len(Eye) and lines[-1][1].weight is Weight.SIGNS:
        weakest = min(lines[:-1], key=lambda line: line[1].weight.value)
        if weakest[1].weight is not Weight.SIGNS:
            lines.remove(weakest)
    return lines[: len(Eye)]


def eye_name(eye: Eye | None) -> str:
    return str(eye) if eye else "Eye ?"


def heading_of(visit: Visit) -> tuple[str, str]:
    """Two short lines: the name or else the ID, and then the other facts."""
    patient = visit.patient
    if patient is None and not all(photo.header for photo in visit.photos):
        return "Being read…", " · ".join(_facts(visit))
    if patient and patient.name and patient.id:
        return isolated(patient.name), " · ".join([f"ID {isolated(patient.id)}", *_facts(visit)])
    return visit.label, " · ".join(_facts(visit))


def _facts(visit: Visit) -> list[str]:
    """The day, what tells it from a namesake's, and for want of an ID its file's name."""
    name = "" if visit.is_identified else isolated(visit.file_names[0])
    return [str(fact) for fact in (visit.day, visit.told_apart_by, name) if fact]


def decision_text(visit: Visit) -> str:
    said = reading_text(visit.decision) if visit.decision else "Undecided"
    if visit.is_disputed:
        others = (f"{one.kind.label} by {isolated(one.reader)}" for one in visit.standing[1:])
        said += f". Readers disagree: {', '.join(others)}"
    return said + ". A photo came after the decision" * bool(visit.new_photos)


def reading_text(decision: Decision) -> str:
    said = decision.kind.label + ", settled" * decision.settles
    return f"{said}: {isolated(decision.reason)}" if decision.reason else said


def grade_text(grade: Grade) -> str:
    if grade.sign is None:
        return "ungradable" if grade.is_present else "gradable after all"
    seen = "confirmed" if grade.sign in grade.program_signs else "added"
    verdict = {True: seen, False: "rejected", None: "answer taken back"}[grade.is_present]
    return f"{grade.sign.label} ({verdict})"


def note_title(note: Note) -> str:
    """What a note is about, and who wrote it."""
    subject = eye_name(note.photo.eye) if note.photo else "Visit"
    return f"{subject}, {isolated(note.author) or 'unsigned'}"


def entry_text(entry: Entry) -> str:
    """What an entry says; "" for one that a history need not show."""
    match entry:
        case Decision():
            seen = sum(photo.was_seen for photo in entry.photos)
            return f"{reading_text(entry)} (photos seen: {seen} of {len(entry.photos)})"
        case Grade():
            return f"{eye_name(entry.photos[0].eye)}: {grade_text(entry)}"
        case Identity():
            return f"{'Same person as' if entry.is_same else 'Not'} {entry.other.full_label}"
        case Delivery(is_confirmed=True):
            return f"The archive confirmed the report. {entry.message}".strip()
        case Delivery():
            return f"The report waits to be sent. {entry.message}".strip()
        case Withdrawal() if entry.of:
            return "Took an entry back"
    return ""


def archive_state(visit: Visit) -> str:
    """Whether the visit's report, as it is now, has reached the archive; "" if none was sent."""
    documents = {one.study_uid: one for one in visit.deliveries}.values()
    if not (current := [one for one in documents if one.checksum == visit.checksum]):
        return "Changed since sent" if documents else ""
    return "In the archive" if all(one.is_confirmed for one in current) else "Waits to be sent"


def day_text(visit: Visit) -> str:
    read = [one.when.date() for one in visit.said(Decision)]
    return str(visit.day) if visit.day else f"Undated, read on {read[0]}" if read else "Undated"


def described(visit: Visit) -> str:
    """Everything that its row stands for, a line at a time."""
    eyes = (f"{eye_name(eye)}: {finding_in(photos).text}" for eye, photos in visit.by_eye.items())
    lines = [
        " · ".join([visit.patient.full_label if visit.patient else visit.label, *_facts(visit)]),
        *(eyes if visit.photos else [PHOTOS_GONE]),
        decision_text(visit),
        visit.decision.signature if visit.decision else "",
        *(f"{note_title(note)}: {note.text}" for note in visit.notes),
        *(f"Earlier: {day_text(other)}, {decision_text(other)}" for other in visit.earlier),
        "Report written" if visit.is_reported else "",
        archive_state(visit),
    ]
    return "\n".join(filter(None, lines))
