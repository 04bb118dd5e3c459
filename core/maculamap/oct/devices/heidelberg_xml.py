"""Read the volume scans of a Heidelberg XML export. The pictures beside it are not needed."""

import html
import re
from collections.abc import Iterator
from datetime import date
from pathlib import Path
from xml.etree import ElementTree
from xml.etree.ElementTree import Element
from xml.parsers import expat

import numpy as np

from maculamap.arrays import Array
from maculamap.errors import MapError
from maculamap.files import open_file, read_file
from maculamap.oct.devices.rasters import (
    MIN_BSCANS,
    NO_BOUNDARIES,
    NOT_THE_MACULA,
    Raster,
    between,
    to_map,
)
from maculamap.oct.form import MapForm
from maculamap.oct.numbers import MAX_SIDE
from maculamap.oct.scans import SPECTRALIS, Scan, ScanHeader
from maculamap.photos.details import EYES, Details, Patient, calendar_date, surname_first
from maculamap.tables.headings import names_other_tissue

MAX_FILE_MB, MAX_BSCANS = 200, 1024
MAX_PARTS = 500_000
"""The most elements and attributes. A dense volume has about 15,000."""
LOCALIZER = "Image/ImageType[Type='LOCALIZER']/.."
PICTURE_URL = re.compile(rb"<ExamURL>([^<]*)")
NO_VOLUME = "This XML file holds no volume scan of the macula from Heidelberg Eye Explorer."
B_SCANS = "Image/ImageType[Type='OCT']/.."
CONTEXT = "OphthalmicAcquisitionContext"


def list_scans(path: Path) -> list[ScanHeader]:
    root, spans = _parsed(path)
    everything = list(_volumes(root))
    volumes = [v for v in everything if not names_other_tissue(_text(v[1], "ExaminedStructure"))]
    if not volumes:
        raise MapError(NOT_THE_MACULA if everything else NO_VOLUME)
    return [
        ScanHeader(path, index, SPECTRALIS, details, location=tuple(spans[series]))
        for index, (details, series) in enumerate(volumes)
    ]


def read_scan(header: ScanHeader, _form: MapForm) -> Scan:
    start, end = header.location
    with open_file(header.path, MAX_FILE_MB) as stream:
        stream.seek(start)
        # Only its numbers are needed, and those are the same in any code page.
        series = ElementTree.fromstring(stream.read(end - start).decode("latin-1") + "</Series>")
    b_scans = series.findall(B_SCANS)
    um_per_px = 1000 * float(_text(b_scans[0], f"{CONTEXT}/ScaleY"))
    starts, ends = (
        np.array([_point(b_scan, f"{CONTEXT}/{end}") for b_scan in b_scans])
        for end in ("Start", "End")
    )
    thickness_um = between(_boundary(b_scans, "ILM"), _boundary(b_scans, "BM"), um_per_px)
    source = f"Heidelberg XML, ILM to Bruch's membrane, {um_per_px:.2f} µm a pixel"
    return Scan(
        header, to_map(Raster(thickness_um, starts, ends, _fovea_mm(series)), header, source)
    )


def picture_names(path: Path) -> set[str]:
    """The names of the B-scans and localizers that were exported beside the file."""
    urls = (url.decode(errors="replace") for url in PICTURE_URL.findall(_content(path)))
    return {html.unescape(url).rpartition("\\")[2] for url in urls}


def _content(path: Path) -> bytes:
    """The file's bytes, unless a tree made of them would fill the memory."""
    content = read_file(path, MAX_FILE_MB)
    if content.count(b"<") - content.count(b"</") + content.count(b"=") > MAX_PARTS:
        raise MapError(
            f"The XML file is over the limit of {MAX_PARTS:,} elements; export fewer scans at once."
        )
    if b"<!ENTITY" in content or b"<!ATTLIST" in content:
        raise MapError(NO_VOLUME)
    return content


def _parsed(path: Path) -> tuple[Element, dict[Element, list[int]]]:
    """The file's tree, and the bytes at which each element's opening and closing tags start."""
    parser, tree, spans = expat.ParserCreate(), ElementTree.TreeBuilder(), {}

    def opened(tag: str, attributes: dict[str, str]) -> None:
        spans[tree.start(tag, attributes)] = [parser.CurrentByteIndex]

    parser.StartElementHandler, parser.CharacterDataHandler = opened, tree.data
    parser.EndElementHandler = lambda tag: spans[tree.end(tag)].append(parser.CurrentByteIndex)
    parser.buffer_text = True
    parser.Parse(_content(path), True)
    return tree.close(), spans


def _volumes(root: Element) -> Iterator[tuple[Details, Element]]:
    for person in root.iterfind("BODY/Patient"):
        name = surname_first(_text(person, "LastName"), _text(person, "FirstNames"))
        sex = _text(person, "Sex")[:1].upper()
        born = _date(person, "Birthdate")
        patient = Patient(_text(person, "PatientID"), name, "", born, sex if sex in "FM" else "")
        for study in person.iterfind("Study"):
            for series in study.iterfind("Series"):
                if MIN_BSCANS <= len(series.findall(B_SCANS)) <= MAX_BSCANS:
                    eye, taken = EYES.get(_text(series, "Laterality")), _date(study, "StudyDate")
                    details = Details(patient if patient.label else None, taken, eye)
                    yield details, series


def _fovea_mm(series: Element) -> tuple[float, float] | None:
    """The centre of the thickness grid, which is given in the localizer's pixels."""
    centre, localizer = "ThicknessGrid/CenterPos", series.find(LOCALIZER)
    if series.find(centre) is None or localizer is None:
        return None
    (x, y), scales = _point(series, centre), (f"{CONTEXT}/Scale{axis}" for axis in "XY")
    across, down = (float(_text(localizer, scale)) for scale in scales)
    return x * across, y * down


def _boundary(b_scans: list[Element], name: str) -> Array:
    texts = (_text(b_scan, f".//SegLine[Name='{name}']/Array") for b_scan in b_scans)
    rows = [text.split(maxsplit=MAX_SIDE) for text in texts]
    if not (a_scans := max(map(len, rows))):
        raise MapError(NO_BOUNDARIES)
    return np.array([row or ["nan"] * a_scans for row in rows], float)


def _text(element: Element, path: str) -> str:
    return element.findtext(path, "").strip()


def _point(element: Element, path: str) -> tuple[float, float]:
    return float(_text(element, f"{path}/Coord/X")), float(_text(element, f"{path}/Coord/Y"))


def _date(element: Element, path: str) -> date | None:
    parts = (_text(element, f"{path}/Date/{part}") for part in ("Year", "Month", "Day"))
    return calendar_date(*(int(part or 0) for part in parts))
