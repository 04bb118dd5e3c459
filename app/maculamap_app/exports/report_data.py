"""What a report is about: a visit's eyes, with what its readers said."""

from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path

from maculamap.clinic.entries import Decision, DecisionKind
from maculamap.clinic.examination import Examination
from maculamap.clinic.listing import ListedPhoto
from maculamap.clinic.visit_text import grade_text
from maculamap.clinic.visits import Visit, signs_in
from maculamap.files import printable
from maculamap.geometry.laterality import Eye
from maculamap.photos.details import isolated
from maculamap.signs.names import Sign
from maculamap.thickness.colours import ColourScale
from maculamap_app.drawing.palette import Palette, Tone
from maculamap_app.exports.export_data import ExportData, EyeData, eye_data_of
from maculamap_app.exports.letterhead import Letterhead

CALLED_UNGRADABLE = "The reader called this eye ungradable."


@dataclass(frozen=True)
class Report:
    """One or two eyes of one patient, with the right eye first."""

    eyes: Sequence[EyeData]
    standing: Sequence[Decision] = ()
    """The readers' decisions, with the one that stands first."""
    statements: Sequence[tuple[str, str]] = ()
    """The readers' findings and notes, each under a title."""
    rejected: Mapping[Eye | None, Sequence[Sign]] = field(default_factory=dict)
    has_new_photo: bool = False
    letterhead: Letterhead = field(default_factory=Letterhead)
    reader: str = ""
    """Who signs, where there is no decision to say so."""
    other_signs: Sequence[str] = ()
    """A sentence for each eye whose other photos show a sign that the reported one does not."""
    omissions: Sequence[str] = ()
    """A sentence for each eye of the visit that the report may lack."""
    other_scanned: Sequence[EyeData] = ()
    """The visit's other photos that have a real OCT attached."""

    @property
    def decision(self) -> Decision | None:
        return next(iter(self.standing), None)

    @property
    def anonymous(self) -> bool:
        return self.eyes[0].anonymous

    @property
    def estimated(self) -> list[ExportData]:
        return [eye for eye in self.eyes if isinstance(eye, ExportData)]

    def issued_by(self, letterhead: Letterhead, reader: str = "") -> "Report":
        """The report with its clinic and its reader, unless it is anonymous."""
        return self if self.anonymous else replace(self, letterhead=letterhead, reader=reader)


def tone_of(decision: Decision | DecisionKind | None, palette: Palette) -> Tone:
    """The colours of a decision. None is green, which would say that the eye is healthy."""
    kind = decision.kind if isinstance(decision, Decision) else decision
    return {
        DecisionKind.URGENT: palette.urgent,
        DecisionKind.REFER: palette.referred,
        DecisionKind.UNGRADABLE: palette.doubt,
    }.get(kind or DecisionKind.ROUTINE, palette.plain)


def report_of(eyes: Sequence[EyeData], visit: Visit | None = None) -> Report:
    """The report of these photos, with all that was said about their visit if they have one."""
    if visit is None:
        notes = [(eye.eye_label, *note) for eye in eyes for note in eye.notes.items()]
        return Report(eyes, statements=[_note(*note) for note in notes])
    is_anonymous = eyes[0].anonymous
    if not is_anonymous:
        eyes = [replace(eye, patient=visit.patient, taken=visit.day) for eye in eyes]
    grades = {eye: visit.grades(eye).values() for eye in visit.by_eye}
    return Report(
        [_as_graded(eye, visit) for eye in eyes],
        visit.standing,
        list(_statements(visit, is_anonymous=is_anonymous)),
        {
            eye: [g.sign for g in said if g.sign and not g.is_present]
            for eye, said in grades.items()
        },
        has_new_photo=bool(visit.new_photos),
    )


def visit_report(
    visit: Visit,
    examinations: Mapping[Path, Examination],
    scale: ColourScale,
    *,
    anonymous: bool,
    preferred: Collection[Path] = (),
) -> Report:
    """The report of each eye's best photo, or of a preferred one, with what the others add."""

    def data_of(photo: ListedPhoto) -> EyeData:
        if photo.path in examinations:
            return eye_data_of(examinations[photo.path], scale, anonymous=anonymous)
        refusal = photo.summary.refusal if photo.summary else ""
        name = "" if anonymous else printable(photo.path.name)
        return EyeData(anonymous, photo.eye, refusal, file_name=name)

    best = {
        eye: next((photo for photo in photos if photo.path in preferred), photos[0])
        for eye, photos in visit.by_eye.items()
    }
    chosen = [one for at, one in enumerate(best.values()) if at < len(Eye) or one.path in preferred]
    other_signs = [
        f"Another photo of {_label(eye)} shows: {', '.join(unshown)}."
        for eye, photos in visit.by_eye.items()
        if not visit.is_ungradable(eye)
        and (unshown := _unshown(visit, eye, [one for one in photos if one in chosen]))
    ]
    scanned = [
        _as_graded(data_of(one), visit)
        for one in visit.photos
        if one not in chosen and one.review.oct
    ]
    report, omissions = report_of(list(map(data_of, chosen)), visit), _omissions(visit, chosen)
    return replace(report, other_signs=other_signs, other_scanned=scanned, omissions=omissions)


def _as_graded(data: EyeData, visit: Visit) -> EyeData:
    return data.ungradable(CALLED_UNGRADABLE) if visit.is_ungradable(data.eye) else data


def _statements(visit: Visit, *, is_anonymous: bool) -> Iterator[tuple[str, str]]:
    for eye in visit.by_eye:
        by_reader: dict[str, list[str]] = {}
        for grade in visit.grades(eye).values():
            by = "" if is_anonymous else f", by {isolated(grade.reader)}"
            by_reader.setdefault(by, []).append(grade_text(grade))
        for by, said in by_reader.items():
            yield f"Findings in {_label(eye)}{by}", ", ".join(said).capitalize()
    for note in () if is_anonymous else visit.notes:
        subject = _label(note.photo.eye) if note.photo else "the visit"
        if note.photo and len(visit.by_eye[note.photo.eye]) > 1:
            subject += f", {isolated(printable(note.photo.path.name))}"
        yield _note(subject, note.author, note.text)


def _note(subject: str, author: str, text: str) -> tuple[str, str]:
    return f"Note on {subject}, {f'by {isolated(author)}' if author else 'unsigned'}", text.strip()


def _unshown(visit: Visit, eye: Eye | None, shown: Sequence[ListedPhoto]) -> list[str]:
    grades = visit.grades(eye)
    return [
        sign.label + " (rejected by the reader)" * (sign in grades and not grades[sign].is_present)
        for sign in signs_in(visit.by_eye[eye])
        if sign not in signs_in(shown)
    ]


def _omissions(visit: Visit, chosen: Sequence[ListedPhoto]) -> list[str]:
    unknown = visit.by_eye.get(None, ())
    if hidden := [photo for photo in unknown if photo not in chosen]:
        return [f"Further photos of this visit, whose eye is unknown: {len(hidden)}."]
    lacking = [eye for eye in Eye if eye not in visit.by_eye and visit.patient and not unknown]
    return [f"This visit has no photo of {eye.label}." for eye in lacking]


def _label(eye: Eye | None) -> str:
    return eye.label if eye else "an unknown eye"
