"""A report's pages and text, whether it is a PDF, a PDF within DICOM, or a picture.

Positions in a PDF are in points, from the page's upper left corner.
"""

import atexit
import re
import threading
from dataclasses import dataclass
from datetime import date
from pathlib import Path
from typing import Any, NamedTuple, cast

import numpy as np

from maculamap.arrays import Array
from maculamap.errors import MapError
from maculamap.files import open_file
from maculamap.geometry.laterality import Eye
from maculamap.installation import module_command
from maculamap.oct.reports.page import ReportPage
from maculamap.oct.scans import ScanHeader, as_map_errors
from maculamap.photos.details import Details, Patient
from maculamap.photos.photo import Photo
from maculamap.photos.pixels import damaged
from maculamap.photos.reading import DICOM_SIGNATURE, is_dicom, load_photo
from maculamap.processes import ChildProcess
from maculamap.tables.dates import DAY_FIRST, MONTH_FIRST, date_readings

PROCESS_MODULE = "maculamap.oct.reports.pdf_process"
PDF_SIGNATURE = b"%PDF-"
PAGE_PX = 2400
"""The longer side of a drawn page: about three pixels a point."""
MAX_PAGES = 500
MAX_REQUEST_S, S_PER_MB = 2.5, 10
"""The processor time that one page may take, and what all pages together get on top, by size."""
PASSWORD_ERROR = 4
"""PDFium's FPDF_ERR_PASSWORD."""
TOO_HEAVY = "too_heavy"
"""The ID of the MapError for a PDF that passed a limit of time or memory."""
SAME_LINE_PT, COLUMN_GAP_PT = 4, 12

ID, NAME, SEX = "(?:Patient )?ID", "(?:Patient Name|Patient|Name)", "(?:Gender|Sex)"
BORN, TAKEN = "(?:DOB|Date of Birth)", r"(?:(?:Exam|Capture|Scan) Date|Exam\.)"
DATE_WITH_YEAR = re.compile(r"\d{4}([/.-] ?\d\d?){2}\b|\d\d?[/.-] ?(\d\d?|[a-z]{3})[/.-] ?\d{4}\b")
SEXES = {"Female": "F", "F": "F", "Male": "M", "M": "M"}


class Region(NamedTuple):
    left: float
    top: float
    right: float
    bottom: float


class Phrase(NamedTuple):
    text: str
    region: Region


class _Pdfium:
    """The one child process that reads PDFs. Threads take turns, and it restarts once it ends."""

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._process: ChildProcess | None = None
        self._content = b""
        atexit.register(lambda: self._process.close() if self._process else None)

    def ask(self, content: bytes, *request: object) -> tuple[Any, int | None, float]:
        """The answer of `pdf_process`. Raises MapError where the request passed a limit."""
        with self._lock:
            is_sent = self._process and content is self._content
            process = self._process or ChildProcess(module_command(PROCESS_MODULE))
            self._process = None  # It is kept only if it answers.
            try:
                answer = process.ask((b"" if is_sent else content, *request))
            except EOFError as error:
                message = "The PDF is too complex for a report; export its page as a picture."
                raise MapError(message, TOO_HEAVY) from error
            self._process, self._content = process, content
            return cast(tuple[Any, int | None, float], answer)


_PDFIUM = _Pdfium()


class Pdf:
    """A PDF. Its time is limited, so open the file anew for each further job."""

    def __init__(self, content: bytes) -> None:
        self._content, self._left_s = content, MAX_REQUEST_S + S_PER_MB * len(content) / 1e6

    def __len__(self) -> int:
        if (count := int(self._ask("count_pages"))) > MAX_PAGES:
            raise MapError(f"The PDF has over {MAX_PAGES} pages; export each report alone.")
        return count

    def page(self, index: int) -> ReportPage:
        return ReportPage(self.pixels(index, None, PAGE_PX))

    def pixels(self, index: int, region: Region | None, scale: float) -> Array:
        """A region at `scale` pixels a point, or the whole page at `scale` pixels long."""
        levels, shape = self._ask("draw", index, scale, region and tuple(region))
        return np.ascontiguousarray(np.frombuffer(levels, np.uint8).reshape(shape)[..., :3])

    def phrases(self, index: int) -> list[Phrase]:
        return [
            Phrase(text.strip(), Region(*box)) for text, box in self._ask("read_phrases", index)
        ]

    def _ask(self, job: str, *arguments: object) -> Any:
        with as_map_errors("report"):
            limit_s = min(self._left_s, MAX_REQUEST_S)
            result, error_code, spent_s = _PDFIUM.ask(self._content, limit_s, job, arguments)
            self._left_s -= spent_s
            if error_code == PASSWORD_ERROR:
                raise MapError("The PDF has a password; export it without one.")
            if error_code:
                raise damaged()
        return result


@dataclass(frozen=True)
class PictureDocument:
    """A document of one page, without text."""

    photo: Photo

    def __len__(self) -> int:
        return 1

    def page(self, index: int) -> ReportPage:
        with as_map_errors("page"):
            return ReportPage(self.photo.reduced(1))

    def phrases(self, index: int) -> list[Phrase]:
        return []


Document = Pdf | PictureDocument


def open_document(path: Path) -> Document:
    with as_map_errors("page"), open_file(path) as stream:
        head = stream.read(DICOM_SIGNATURE.stop)
        if head.startswith(PDF_SIGNATURE):
            return Pdf(head + stream.read())
        if is_dicom(head):
            from maculamap.photos.dicom import parsed

            content = parsed(stream, with_pixels=False).get("EncapsulatedDocument") or b""
            if content.startswith(PDF_SIGNATURE):
                return Pdf(content)
        return PictureDocument(load_photo(path))


def laid_out(phrases: list[Phrase]) -> str:
    """The text as it stands on the page: line by line, with a tab between columns."""
    lines: list[list[Phrase]] = []
    for phrase in sorted(phrases, key=_middle):
        if not lines or _middle(phrase) - _middle(lines[-1][0]) > SAME_LINE_PT:
            lines.append([])
        lines[-1].append(phrase)
    return "\n".join(_joined(sorted(line, key=lambda phrase: phrase.region)) for line in lines)


def _middle(phrase: Phrase) -> float:
    return (phrase.region.top + phrase.region.bottom) / 2


def _joined(line: list[Phrase]) -> str:
    text, end = "", line[0].region.left
    for phrase in line:
        text += ("\t" if phrase.region.left - end > COLUMN_GAP_PT else " ") + phrase.text
        end = phrase.region.right
    return text.strip()


@dataclass(frozen=True)
class PageText:
    text: str
    """Line by line, with a tab between columns."""

    def header(self, path: Path, index: int, device: str, eye: Eye | None) -> ScanHeader:
        dates = tuple(dict.fromkeys(self._in_order(TAKEN)))
        details = Details(self._patient, dates[0] if len(dates) == 1 else None, eye)
        return ScanHeader(
            path, index, device, details, possible_dates=dates, is_day_first=self._is_day_first
        )

    @property
    def only_eye(self) -> Eye | None:
        """The eye that the page names, unless it names both."""
        eyes = set(re.findall(r"\bO[DS]\b(?!/)", self.text))
        return Eye(eyes.pop()) if len(eyes) == 1 else None

    def value(self, label: str) -> str:
        """The words after a label, unless they are the next column's label."""
        pattern = rf"(?:^|\t){label} ?:[ \t]*([^\t\n]*)"
        found = re.search(pattern, self.text, re.MULTILINE | re.IGNORECASE)
        return found[1].strip() if found and not re.search(r":(?!\d)", found[1]) else ""

    @property
    def _patient(self) -> Patient | None:
        born = set(self._in_order(BORN))
        patient = Patient(
            self.value(ID),
            self.value(NAME),
            birth_date=born.pop() if len(born) == 1 else None,
            sex=SEXES.get(self.value(SEX), ""),
        )
        return patient if patient.label else None

    @property
    def _is_day_first(self) -> bool | None:
        for month_first, day_first in map(self._readings, (TAKEN, BORN)):
            if bool(month_first) != bool(day_first):
                return bool(day_first)
        return None

    def _in_order(self, label: str) -> list[date]:
        """A date, or its two readings where the page does not prove their order."""
        readings, order = self._readings(label), self._is_day_first
        return list(filter(None, readings if order is None else [readings[order]]))

    def _readings(self, label: str) -> tuple[date | None, date | None]:
        """A date as read with the month first, and with the day first."""
        if not (found := DATE_WITH_YEAR.match(self.value(label).lower())):
            return None, None
        readings = date_readings(found[0])
        is_dotted = bool(re.match(r"\d\d?\. ?\d", found[0]))  # No country puts the month first so.
        return None if is_dotted else readings.get(MONTH_FIRST), readings.get(DAY_FIRST)
