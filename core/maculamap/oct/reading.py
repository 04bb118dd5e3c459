"""Open any OCT file by what its bytes are. Every function here raises MapError with the cause."""

from contextlib import suppress
from functools import lru_cache
from pathlib import Path
from typing import Protocol

from maculamap.errors import MapError
from maculamap.files import open_file
from maculamap.oct.bare_maps import is_picture, read_bare_map
from maculamap.oct.devices import heidelberg_e2e, heidelberg_vol, heidelberg_xml, topcon_fda
from maculamap.oct.faults import as_map_errors
from maculamap.oct.form import AUTOMATIC, MapForm
from maculamap.oct.maps import OctMap
from maculamap.oct.reports import reading as reports
from maculamap.oct.reports.documents import PDF_SIGNATURE
from maculamap.oct.reports.layouts import naming_unusable_layouts
from maculamap.oct.scans import Scan, ScanHeader
from maculamap.photos.reading import DICOM_SIGNATURE, OCT_SIGNATURES, is_dicom
from maculamap.photos.topcon import FDA_SIGNATURE


class DeviceFormat(Protocol):
    def list_scans(self, path: Path) -> list[ScanHeader]: ...

    def read_scan(self, header: ScanHeader, form: MapForm, /) -> Scan: ...


FORMATS: dict[bytes, DeviceFormat] = {
    FDA_SIGNATURE: topcon_fda,
    b"HSF-OCT": heidelberg_vol,
    b"ep-v": heidelberg_vol,  # As eyepy writes it.
    b"CMDb": heidelberg_e2e,
    heidelberg_e2e.SEVERAL_VOLUMES: heidelberg_e2e,
    b"<?xml": heidelberg_xml,
    b"<HEDX": heidelberg_xml,
}
BYTE_ORDER_MARK = b"\xef\xbb\xbf"


def list_scans(path: Path, form: MapForm = AUTOMATIC) -> list[ScanHeader]:
    """The patient, eye and date of each scan in a file, without decoding a map.

    Args:
        path: A device's file, a report or a bare map. Its content decides, and not its name.
        form: What the user has said about files that do not describe themselves.

    Returns:
        At least one header, for `read_scan`.

    Raises:
        MapError: The file holds no macular scan. It is an UnknownPageError for an unmarked PDF.
    """
    with as_map_errors(), naming_unusable_layouts():
        head = _head(path)
        if device_format := _device_format(path, head):
            return device_format.list_scans(path)
        if head.startswith(PDF_SIGNATURE) or is_dicom(head):
            return reports.list_scans(path, form) or [ScanHeader(path)]
        if is_picture(head):
            with suppress(MapError):  # It may hold numbers, and if not, reading it will say why.
                return reports.list_scans(path, form) or [ScanHeader(path)]
        return [ScanHeader(path)]


def read_scan(header: ScanHeader, form: MapForm = AUTOMATIC) -> Scan:
    """A scan that `list_scans` found. Raises UnknownPageError for a picture of a page."""
    with as_map_errors(), naming_unusable_layouts():
        if not header.device:
            return Scan(header, read_bare_map(header.path, form))
        if device_format := _device_format(header.path, _head(header.path)):
            return device_format.read_scan(header, form)
        return reports.read_scan(header)


def read_scans(path: Path, form: MapForm = AUTOMATIC) -> list[Scan]:
    """Every scan in a file."""
    return [read_scan(header, form) for header in list_scans(path, form)]


def read_oct_map(path: Path, form: MapForm = AUTOMATIC) -> OctMap:
    """The map of a file that holds one scan."""
    header, *others = list_scans(path, form)
    if others:
        raise MapError(f"The file holds {1 + len(others)} scans, where one map is needed.")
    return read_scan(header, form).oct_map


def is_companion(path: Path) -> bool:
    """Whether a file is one of the pictures that lie beside a Heidelberg XML export."""
    return path.name in _companions(path.parent, path.parent.stat().st_mtime_ns)


@lru_cache(maxsize=32)
def _companions(folder: Path, _modified_ns: int) -> set[str]:
    names = set()
    for path in folder.glob("*.[xX][mM][lL]"):
        with suppress(MapError), as_map_errors():
            names |= heidelberg_xml.picture_names(path)
    return names


def _head(path: Path) -> bytes:
    with open_file(path, heidelberg_e2e.MAX_FILE_MB) as stream:
        if not (head := stream.read(DICOM_SIGNATURE.stop)):
            raise MapError("The file is empty.")
    return head.removeprefix(BYTE_ORDER_MARK)


def _device_format(path: Path, head: bytes) -> DeviceFormat | None:
    for signature, device_format in FORMATS.items():
        if head.startswith(signature):
            return device_format
    if head.startswith(OCT_SIGNATURES):
        raise MapError("This Topcon file is not the .fda of a macular scan; export that instead.")
    if is_dicom(head):
        from maculamap.oct.devices import dicom_maps
        from maculamap.photos import dicom

        with open_file(path) as stream:
            content = dicom.oct_content(dicom.parsed(stream, with_pixels=False))
        if content is dicom.OctContent.THICKNESS_MAP:
            return dicom_maps
        if content:
            raise MapError(
                f"This is {content}, which states no thickness; export the thickness map or the "
                "report."
            )
    return None
