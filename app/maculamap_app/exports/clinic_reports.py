"""Write the reports of many visits, and their referral list, into a new folder."""

import re
from collections import Counter
from collections.abc import Callable, Sequence
from contextlib import closing
from dataclasses import dataclass
from datetime import datetime
from pathlib import Path

from maculamap.clinic.visits import Visit
from maculamap.files import free_folder, new_folder
from maculamap.parallel import in_order
from maculamap.photos.folders import REPORTS_FOLDER
from maculamap.progress import Track
from maculamap_app.exports.file_names import folded_name, safe_stem
from maculamap_app.exports.letterhead import Letterhead
from maculamap_app.exports.referral_list import TITLE, ReferralList
from maculamap_app.exports.report import report_pdf
from maculamap_app.exports.report_data import Report

THREADS = 2
NOT_IN_NAMES = re.compile(r"[\s,]+|[\u200e\u200f\u202a-\u202e\u2066-\u2069]")


@dataclass(frozen=True)
class Written:
    folder: Path
    referrals: ReferralList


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
