"""A report's pages and text, whether it is a PDF, a PDF within DICOM, or a picture.

Positions in a PDF are in points, from the page's upper left corner.
"""

import atexit
import pickle
import subprocess
import threading
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from maculamap.arrays import Array
from maculamap.errors import MapError
from maculamap.files import open_file
from maculamap.installation import module_command
from maculamap.oct.faults import as_map_errors
from maculamap.oct.reports.page import ReportPage
from maculamap.photos.faults import damaged
from maculamap.photos.photo import Photo
from maculamap.photos.reading import DICOM_SIGNATURE, is_dicom, load_photo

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
        self._process: Any = None
        self._content = b""
        atexit.register(self._close)

    def ask(self, content: bytes, *request: object) -> tuple[Any, int | None, float]:
        """The answer of `pdf_process`. Raises MapError where the request passed a limit."""
        with self._lock:
            process: Any = self._process or subprocess.Popen(
                module_command("maculamap.oct.reports.pdf_process"),
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                stderr=subprocess.DEVNULL,
            )
            self._process = process
            try:
                pickle.dump((b"" if content is self._content else content, *request), process.stdin)
                process.stdin.flush()
                answer: tuple[Any, int | None, float] = pickle.load(process.stdout)
            except BaseException as error:  # After Ctrl+C, the next would get this one's answer.
                self._close()
                if isinstance(error, OSError | EOFError | pickle.UnpicklingError):
                    message = "The PDF is too complex for a report; export its page as a picture."
                    raise MapError(message, TOO_HEAVY) from error
                raise
            self._content = content
            return answer

    def _close(self) -> None:
        process, self._process, self._content = self._process, None, b""
        if process:
            with suppress(OSError), process:
                process.kill()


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
