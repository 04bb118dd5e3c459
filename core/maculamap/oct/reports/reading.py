"""Find the scans on the pages of a PDF or a picture."""

from dataclasses import replace
from pathlib import Path

from maculamap.errors import MapError, UnknownPageError
from maculamap.oct.form import MapForm
from maculamap.oct.reports import cirrus
from maculamap.oct.reports.documents import (
    TOO_HEAVY,
    Document,
    PictureDocument,
    laid_out,
    open_document,
)
from maculamap.oct.reports.layouts import saved_layouts
from maculamap.oct.reports.page_text import PageText
from maculamap.oct.scans import OF_THE_DISC, Scan, ScanHeader, names_the_disc
from maculamap.photos.details import Details
from maculamap.photos.reading import read_details

MIN_PAGE_PX = 200
UNKNOWN_PAGE = (
    "This is not a Cirrus Macula Thickness report, nor a page that you have marked; "
    "if it has a thickness map, mark that and its colour bar once."
)


def list_scans(path: Path, form: MapForm) -> list[ScanHeader]:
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


def read_scan(header: ScanHeader) -> Scan:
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
