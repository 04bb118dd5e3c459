"""The one table of export formats, for the viewer's menu and for `predict`.

To add a format, write a function from a `ExportData` to bytes in a module of its own, and put the
data's `statement` in the file. Call it from a small function here, which imports it only then,
so that no format slows down the others. List that in FORMATS, and in docs/command-line.md.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path

from maculamap.files import write_atomically
from maculamap_app.exports.arrays import maps_npz
from maculamap_app.exports.export_data import ExportData
from maculamap_app.exports.sectors import sectors_csv

Files = dict[str, bytes]
"""Content by suffix."""


@dataclass(frozen=True)
class ExportFormat:
    label: str
    """For the viewer's menu."""
    suffixes: tuple[str, ...]
    """Of the files that one eye gives."""
    render: Callable[[Sequence[ExportData]], Files]
    draws: bool = True
    """It needs Qt's fonts."""
    takes_both_eyes: bool = False
    """It may be given two eyes, of one patient. Any other format is given one."""


def write_files(folder: Path, stem: str, files: Files) -> None:
    for suffix, content in files.items():
        write_atomically(folder / f"{stem}{suffix}", content)


def _pdf(eyes: Sequence[ExportData]) -> Files:
    from maculamap_app.exports.report import report_pdf

    return {".pdf": report_pdf(eyes)}


def _png(eyes: Sequence[ExportData]) -> Files:
    from maculamap_app.drawing.canvas import png_bytes
    from maculamap_app.exports.pictures import summary_picture

    return {".png": png_bytes(summary_picture(eyes[0]))}


def _dicom(eyes: Sequence[ExportData]) -> Files:
    from maculamap_app.exports.dicom import dicom_files

    return dicom_files(eyes)


def _csv(eyes: Sequence[ExportData]) -> Files:
    return {".csv": sectors_csv(eyes[0])}


def _npz(eyes: Sequence[ExportData]) -> Files:
    return {".npz": maps_npz(eyes[0])}


def _stl(eyes: Sequence[ExportData]) -> Files:
    from maculamap_app.exports.meshes import printable_stl

    return {".stl": printable_stl(eyes[0])}


def _glb(eyes: Sequence[ExportData]) -> Files:
    from maculamap_app.exports.meshes import textured_glb

    return {".glb": textured_glb(eyes[0])}


FORMATS = {
    "pdf": ExportFormat("Report as PDF", (".pdf",), _pdf, takes_both_eyes=True),
    "png": ExportFormat("Picture as PNG", (".png",), _png),
    "dicom": ExportFormat(
        "Report and picture as DICOM", (".report.dcm", ".picture.dcm"), _dicom, takes_both_eyes=True
    ),
    "csv": ExportFormat("Sectors as CSV", (".csv",), _csv, draws=False),
    "npz": ExportFormat("Maps as NumPy arrays", (".npz",), _npz, draws=False),
    "stl": ExportFormat("Solid for 3D printing as STL", (".stl",), _stl),
    "glb": ExportFormat("Textured surface as glTF", (".glb",), _glb),
}
