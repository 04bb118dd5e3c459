"""The one table of export formats, for the viewer's menu and for `predict`.

To add a format, write a function from a `Handout` to bytes in a module of its own, and put the
handout's `statement` in the file. Call it from a small function here, which imports it only then,
so that no format slows down the others. List that in FORMATS, and in docs/command-line.md.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path

from maculamap.files import write_atomically
from maculamap_app.exports.handout import Handout

Files = dict[str, bytes]
"""Content by suffix."""


@dataclass(frozen=True)
class ExportFormat:
    label: str
    """For the viewer's menu."""
    suffixes: tuple[str, ...]
    """Of the files that one eye gives."""
    render: Callable[[Sequence[Handout]], Files]
    draws: bool = True
    """It needs Qt's fonts."""
    takes_both_eyes: bool = False
    """It may be given two handouts, of one patient. Any other format is given one."""


def write_files(folder: Path, stem: str, files: Files) -> None:
    for suffix, content in files.items():
        write_atomically(folder / f"{stem}{suffix}", content)


def _pdf(handouts: Sequence[Handout]) -> Files:
    from maculamap_app.exports.report import report_pdf

    return {".pdf": report_pdf(handouts)}


def _png(handouts: Sequence[Handout]) -> Files:
    from maculamap_app.exports.canvas import png_bytes
    from maculamap_app.exports.pictures import summary_picture

    return {".png": png_bytes(summary_picture(handouts[0]))}


def _dicom(handouts: Sequence[Handout]) -> Files:
    from maculamap_app.exports.dicom import dicom_files

    return dicom_files(handouts)


def _csv(handouts: Sequence[Handout]) -> Files:
    from maculamap_app.exports.sectors import sectors_csv

    return {".csv": sectors_csv(handouts[0])}


def _npz(handouts: Sequence[Handout]) -> Files:
    from maculamap_app.exports.arrays import maps_npz

    return {".npz": maps_npz(handouts[0])}


def _stl(handouts: Sequence[Handout]) -> Files:
    from maculamap_app.exports.meshes import printable_stl

    return {".stl": printable_stl(handouts[0])}


def _glb(handouts: Sequence[Handout]) -> Files:
    from maculamap_app.exports.meshes import textured_glb

    return {".glb": textured_glb(handouts[0])}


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
