"""Open any OCT file by what its bytes are. Every function here raises MapError with the cause."""

from contextlib import suppress
from dataclasses import replace
from functools import lru_cache
from pathlib import Path
from typing import Protocol

from maculamap.errors import MapError, UnknownPageError
from maculamap.files import open_file
from maculamap.oct.bare_maps import is_picture, read_bare_map
from maculamap.oct.devices import heidelberg_e2e, heidelberg_vol, heidelberg_xml, topcon_fda
from maculamap.oct.form import AUTOMATIC, MapForm
from maculamap.oct.maps import OctMap
from maculamap.oct.reports import cirrus
from maculamap.oct.reports.documents import (
    PDF_SIGNATURE,
    TOO_HEAVY,
    Document,
    PageText,
    PictureDocument,
    laid_out,
    open_document,
)
from maculamap.oct.reports.layouts import naming_unusable_layouts, saved_layouts
from maculamap.oct.scans import OF_THE_DISC, Scan, ScanHeader, as_map_errors, names_the_disc
from maculamap.photos.details import Details
from maculamap.photos.reading import DICOM_SIGNATURE, OCT_SIGNATURES, is_dicom, read_details
from maculamap.photos.topcon import FDA_SIGNATURE

MIN_PAGE_PX = 200
UNKNOWN_PAGE = (
    "This is not a Cirrus Macula Thickness report, nor a page that you have marked; "
    "if it has a thickness map, mark that and its colour bar once."
)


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
            return _list_pages(path, form) or [ScanHeader(path)]
        if is_picture(head):
            with suppress(MapError):  # It may hold numbers, and if not, reading it will say why.
                return _list_pages(path, form) or [ScanHeader(path)]
        return [ScanHeader(path)]


def read_scan(header: ScanHeader, form: MapForm = AUTOMATIC) -> Scan:
    """A scan that `list_scans` found. Raises UnknownPageError for a picture of a page."""
    with as_map_errors(), naming_unusable_layouts():
        if not header.device:
            return Scan(header, read_bare_map(header.path, form))
        if device_format := _device_format(header.path, _head(header.path)):
            return device_format.read_scan(header, form)
        return _read_page(header)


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


def _list_pages(path: Path, form: MapForm) -> list[ScanHeader]:
    """A header for each page with a map. There is none for a picture that is no known page."""
    document = open_document(path)
    is_picture = isinstance(document, PictureDocument)
    if isinstance(document, PictureDocument) and document.photo.width < MIN_PAGE_PX:
        return []
    headers, refusal = [], None
    for index in range(len(document)):
        try:
            header = cirrus.read_header(path, document, index)
            header = header or _marked_header(path, document, index, form)
        except MapError as error:
            if error.id == TOO_HEAVY:
                raise
            refusal = refusal or error
            continue
        if header:
            headers.append(_completed(header, read_details(path)))
    if not headers and (refusal or not is_picture):
        raise refusal or UnknownPageError(UNKNOWN_PAGE)
    return headers


def _read_page(header: ScanHeader) -> Scan:
    document = open_document(header.path)
    if not header.is_marked:
        return cirrus.read_scan(header, document)
    for layout in saved_layouts():
        if layout.device == header.device:
            oct_map = layout.read(document.page(header.index))
            return Scan(header, replace(oct_map, eye=header.details.eye))
    raise UnknownPageError(UNKNOWN_PAGE)


def _marked_header(path: Path, document: Document, index: int, form: MapForm) -> ScanHeader | None:
    if layouts := saved_layouts(first=form.device):
        page = document.page(index)
        for layout in layouts:
            if layout.fits(page):
                text = PageText(laid_out(document.phrases(index)))
                if names_the_disc(text.text):
                    raise MapError(OF_THE_DISC)
                header = text.header(path, index, layout.device, text.only_eye)
                return replace(header, is_marked=True)
    return None


def _completed(header: ScanHeader, wrapper: Details) -> ScanHeader:
    """The header with what a DICOM file around the page says. A picture's own date is not used."""
    if not wrapper.patient:
        return header
    own = header.details
    details = Details(wrapper.patient, own.taken or wrapper.taken, own.eye or wrapper.eye)
    return replace(header, details=details)
