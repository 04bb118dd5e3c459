"""The referral list. It holds what clinicians decided, and nothing that a model said."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from datetime import date

from maculamap.clinic.entries import DecisionKind
from maculamap.clinic.visit_text import PHOTOS_GONE, note_title, reading_text
from maculamap.clinic.visits import Visit
from maculamap.photos.details import Patient, isolated
from maculamap_app.drawing.palette import PAPER
from maculamap_app.exports.documents import Part, heading, paragraph, table
from maculamap_app.exports.letterhead import Letterhead
from maculamap_app.exports.paper import Paper
from maculamap_app.exports.tables import Cell, csv_text

TITLE = "Referral list"
SECTIONS = {
    DecisionKind.URGENT: "Urgent: the same day",
    DecisionKind.REFER: "Refer for OCT",
    DecisionKind.UNGRADABLE: "Ungradable",
    None: "Still undecided",
}
"""The visits that are named, by decision. Routine ones are only counted."""
COLUMNS = {"Patient": 26, "Born; sex": 11, "Visit": 11, "Decided by": 18, "Reason and notes": 34}
CSV_COLUMNS = (
    *("decision", "patient_id", "patient_name", "issuer", "birth_date", "sex", "visit_date"),
    *("decided_by", "decided_at", "notes", "photos", "report", "reason", "remarks"),
)
ONLY_CLINICIANS = "Every decision on this list is a clinician's. MaculaMap refers nobody."


@dataclass(frozen=True)
class ReferralList:
    reports: Sequence[tuple[Visit, str]]
    """Each visit, with its report's file name; a visit without photos has none."""
    left_out: Sequence[Visit] = ()
    """The visits that were open, and not chosen."""

    def csv(self) -> bytes:
        rows = [_row(*one) for kind in SECTIONS for one in self._with(kind)]
        return csv_text((CSV_COLUMNS, *rows)).encode("utf-8-sig")

    def pdf(self, letterhead: Letterhead) -> bytes:
        foot = [paragraph(ONLY_CLINICIANS, 11, PAPER.quiet)]
        paper = Paper(letterhead, TITLE, f"MaculaMap · written {date.today()}", foot=foot)
        return paper.pdf(self._parts())

    @property
    def counts(self) -> str:
        """The decisions in words, and those of the visits that were left out."""
        said = f"{_counts([visit for visit, _ in self.reports])}."
        left_out = f" Left out by the list's filter, search or selection: {_counts(self.left_out)}."
        return said + left_out * bool(self.left_out)

    def _with(self, kind: DecisionKind | None) -> list[tuple[Visit, str]]:
        return [one for one in self.reports if _kind(one[0]) is kind]

    def _parts(self) -> Iterator[Part]:
        yield paragraph(f"Visits: {self.counts}", 15, bold=True)
        for kind, title in SECTIONS.items():
            yield heading(title)
            if rows := [_cells(visit) for visit, _ in self._with(kind)]:
                yield table([tuple(COLUMNS), *rows], list(COLUMNS.values()))
            else:
                yield paragraph("None.", colour=PAPER.quiet)


def _kind(visit: Visit) -> DecisionKind | None:
    return visit.decision.kind if visit.decision else None


def _counts(visits: Sequence[Visit]) -> str:
    kinds = list(map(_kind, visits))
    urgent, refer, ungradable, undecided, routine = map(
        kinds.count, (*SECTIONS, DecisionKind.ROUTINE)
    )
    return (
        f"{urgent} urgent, {refer} to refer, {ungradable} ungradable, {routine} routine, "
        f"{undecided} undecided"
    )


def _cells(visit: Visit) -> tuple[str, ...]:
    """An ID means nothing without its issuer, and a photo without an ID has only its file."""
    patient, decision = visit.patient or Patient(), visit.decision
    issuer = [f"issued by {isolated(patient.issuer)}"] if patient.issuer else []
    more = issuer if patient.is_identified else map(isolated, visit.file_names)
    said = decision and decision.reason, _remarks(visit), _notes(visit)
    return (
        "\n".join([*visit.label.split(" · "), *more]),
        "\n".join(filter(None, (str(patient.birth_date or ""), patient.sex))),
        str(visit.day or ""),
        f"{isolated(decision.reader)}\n{decision.when:%Y-%m-%d %H:%M}" if decision else "",
        "\n".join(text for text in said if text),
    )


def _remarks(visit: Visit) -> str:
    others = (one for one in visit.standing if one.kind is not _kind(visit))
    lines = [f"{isolated(one.reader)} disagrees: {reading_text(one)}." for one in others]
    lines += ["A photo came after the decision."] * bool(visit.new_photos)
    return "\n".join(lines + [f"{PHOTOS_GONE}."] * (not visit.photos))


def _notes(visit: Visit) -> str:
    return "\n".join(f"{note_title(note)}: {note.text.strip()}" for note in visit.notes)


def _row(visit: Visit, report: str) -> list[Cell]:
    patient, decision = visit.patient or Patient(), visit.decision
    return [
        decision.kind.label if decision else "Undecided",
        *(patient.id, patient.name, patient.issuer, str(patient.birth_date or ""), patient.sex),
        str(visit.day or ""),
        decision.reader if decision else "",
        decision.when.isoformat(timespec="minutes") if decision else "",
        *(_notes(visit), "; ".join(visit.file_names), report),
        decision.reason if decision else "",
        _remarks(visit),
    ]
