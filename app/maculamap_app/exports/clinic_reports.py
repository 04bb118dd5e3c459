"""Write the reports of many visits, and their referral list, into a new folder."""

import re
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from contextlib import closing
from dataclasses import dataclass
from datetime import date, datetime
from pathlib import Path

from maculamap.clinic.entries import DecisionKind
from maculamap.clinic.visit_text import PHOTOS_GONE, note_title, reading_text
from maculamap.clinic.visits import Visit
from maculamap.files import free_folder, new_folder
from maculamap.parallel import in_order
from maculamap.photos.details import Patient, isolated
from maculamap.photos.folders import REPORTS_FOLDER
from maculamap.progress import Track
from maculamap_app.drawing.palette import PAPER
from maculamap_app.exports.documents import Paper, Part, heading, paragraph, table
from maculamap_app.exports.formats import folded_name, safe_stem
from maculamap_app.exports.letterhead import Letterhead
from maculamap_app.exports.report import report_pdf
from maculamap_app.exports.report_data import Report
from maculamap_app.exports.tables import Cell, csv_text

THREADS = 2
NOT_IN_NAMES = re.compile(r"[\s,]+|[\u200e\u200f\u202a-\u202e\u2066-\u2069]")
TITLE = "Referral list"
SECTIONS = {
    DecisionKind.URGENT: "Urgent: the same day",
    DecisionKind.REFER: "Refer for OCT",
    DecisionKind.UNGRADABLE: "Ungradable",
    None: "Still undecided",
}
"""The visits that are named, by decision. Routine ones are only counted."""
PAPER_COLUMNS = {
    "Patient": 26,
    "Born; sex": 11,
    "Visit": 11,
    "Decided by": 18,
    "Reason and notes": 34,
}
CSV_COLUMNS = (
    *("decision", "patient_id", "patient_name", "issuer", "birth_date", "sex", "visit_date"),
    *("decided_by", "decided_at", "notes", "photos", "report", "reason", "remarks"),
)
ONLY_CLINICIANS = "Every decision on this list is a clinician's. MaculaMap refers nobody."


@dataclass(frozen=True)
class Written:
    folder: Path
    referrals: "ReferralList"


@dataclass(frozen=True)
class ClinicReports:
    """An anonymous run numbers its reports, and writes no list."""

    visits: Sequence[Visit]
    left_out: Sequence[Visit]
    examine: Callable[[Visit], tuple[Visit, Report]]
    """Gives a visit as it is saved now, with its report."""
    letterhead: Letterhead
    anonymous: bool

    def write(self, parent: Path, track: Track) -> Written:
        """The folder appears whole or not at all, so its list never contradicts a report."""
        folder = free_folder(parent / f"{REPORTS_FOLDER} {datetime.now():%Y-%m-%d %H.%M}")
        reports, taken = [], Counter[str]()
        rendered = in_order(self._render, self.visits, THREADS)
        with new_folder(folder) as scratch, closing(rendered):
            for visit, pdf in track(rendered, len(self.visits), "Writing reports"):
                if not visit.photos:  # A referral whose photos are gone is only on the list.
                    reports.append((visit, ""))
                    continue
                stem = "Report" if self.anonymous else report_stem(visit)
                taken[folded_name(stem)] += 1
                number = taken[folded_name(stem)]
                name = f"{stem} ({number}).pdf" if number > 1 or self.anonymous else f"{stem}.pdf"
                with (scratch / name).open("xb") as file:
                    file.write(pdf)
                reports.append((visit, name))
            referrals = ReferralList(reports, self.left_out)
            if not self.anonymous:
                (scratch / f"{TITLE}.pdf").write_bytes(referrals.pdf(self.letterhead))
                (scratch / f"{TITLE}.csv").write_bytes(referrals.csv())
        return Written(folder, referrals)

    def _render(self, visit: Visit) -> tuple[Visit, bytes]:
        if not visit.photos:
            return visit, b""
        visit, report = self.examine(visit)
        return visit, report_pdf(report)


def report_stem(visit: Visit) -> str:
    """The patient and the date, or for a photo that is not identified its own name."""
    patient = visit.patient
    who = [patient.name, patient.id] if patient else ["Not identified", visit.paths[0].stem]
    words = NOT_IN_NAMES.sub(" ", " ".join(part[:60] for part in who)).split()
    return f"{safe_stem(' '.join(words))} {visit.day or 'undated'}"


@dataclass(frozen=True)
class ReferralList:
    """It holds what clinicians decided, and nothing that a model said."""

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
                yield table([tuple(PAPER_COLUMNS), *rows], list(PAPER_COLUMNS.values()))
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
