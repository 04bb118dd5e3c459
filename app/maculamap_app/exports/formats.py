"""The one table of export formats, for the viewer's menu and for `predict`.

To add a format, write a function from `ExportData` to bytes that puts its `statement` in the file,
and list it in FORMATS and in docs/command-line.md.
"""

import re
import unicodedata
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from pkgutil import resolve_name

from maculamap.files import printable, shortened, write_atomically
from maculamap_app.exports.export_data import ExportData
from maculamap_app.exports.report_data import Report, report_of

Files = dict[str, bytes]
"""Content by suffix."""
MAX_STEM_BYTES = 180
UNSAFE = re.compile(r'^[\s=+\-@.]+|[<>:"/\\|?*\x00-\x1f]')


@dataclass(frozen=True)
class ExportFormat:
    label: str
    """For the viewer's menu."""
    suffixes: tuple[str, ...]
    """Of the files that one eye gives."""
    writer: str
    """module:function in this package. It is imported on use, so that it slows no other format."""
    draws: bool = True
    """It needs Qt's fonts."""
    is_report: bool = False
    """Its writer is given a `Report`, and not one eye."""

    def render(self, eyes: Sequence[ExportData]) -> Files:
        return self.write(report_of(eyes) if self.is_report else eyes[0])

    def write(self, subject: Report | ExportData) -> Files:
        content: Files | bytes = resolve_name(f"{__package__}.{self.writer}")(subject)
        return content if isinstance(content, dict) else {self.suffixes[0]: content}


def write_files(folder: Path, stem: str, files: Files) -> None:
    for suffix, content in files.items():
        write_atomically(folder / f"{stem}{suffix}", content)


FORMATS = {
    "pdf": ExportFormat("Report as PDF", (".pdf",), "report:report_pdf", is_report=True),
    "png": ExportFormat("Picture as PNG", (".png",), "pictures:summary_png"),
    "dicom": ExportFormat(
        "Report and picture as DICOM",
        (".report.dcm", ".picture.dcm"),
        "dicom:dicom_files",
        is_report=True,
    ),
    "csv": ExportFormat("Sectors as CSV", (".csv",), "numbers:sectors_csv", draws=False),
    "npz": ExportFormat("Maps as NumPy arrays", (".npz",), "numbers:maps_npz", draws=False),
    "stl": ExportFormat("Solid for 3D printing as STL", (".stl",), "meshes:printable_stl"),
    "glb": ExportFormat("Textured surface as glTF", (".glb",), "meshes:textured_glb"),
}


def safe_stem(text: str) -> str:
    return UNSAFE.sub("_", shortened(printable(text), MAX_STEM_BYTES))


def folded_name(name: str) -> str:
    """A name as file systems that ignore case and Unicode form see it."""
    return unicodedata.normalize("NFC", name).casefold()
