"""List the photos and scans in the folders, files and spreadsheets given, from their headers."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import Path

from maculamap.datasets.importing.columns import has_known_headings
from maculamap.datasets.importing.questions import (
    NONE,
    Ask,
    FileQuestion,
    ask_for_mm,
    date_question,
)
from maculamap.datasets.importing.records import (
    FilePart,
    LeftOut,
    Measurement,
    PhotoRecord,
    ScanRecord,
)
from maculamap.datasets.importing.spreadsheets import read_spreadsheet, without_contradictions
from maculamap.datasets.settings import (
    SETTINGS_FILE,
    SIDE_LIMITS_MM,
    DatasetSettings,
    as_in_the_photo,
    read_settings,
)
from maculamap.errors import DatasetError, MapError, PhotoError
from maculamap.files import printable
from maculamap.oct.form import AUTOMATIC, AVERAGE_MM_PER_DEGREE, DEGREE_LIMITS_MM, MapForm
from maculamap.oct.numbers import MIN_SIDE, read_csv_grid
from maculamap.oct.reading import is_companion, list_scans, read_scan
from maculamap.oct.scans import ScanHeader, with_settled_dates
from maculamap.parallel import on_all_cores
from maculamap.photos.details import Patient
from maculamap.photos.folders import photo_paths
from maculamap.photos.patterns import NamePattern
from maculamap.photos.photo import Photo
from maculamap.photos.reading import load_photo, read_details
from maculamap.progress import Track
from maculamap.tables.cells import TEXT_SUFFIXES, WORKBOOK_SUFFIXES, read_sheets
from maculamap.tables.dates import DAY_FIRST, MONTH_FIRST

TABLE_SUFFIXES = (*TEXT_SUFFIXES, *WORKBOOK_SUFFIXES)
EXCEL_LOCK = "~$"
"""How the name of the file starts that Excel keeps beside an open workbook."""
USUAL_WIDTHS_MM = ("6", "7", "9", "12")


@dataclass
class Gathered:
    """What waits to be paired, and what cannot be."""

    photos: list[PhotoRecord] = field(default_factory=list)
    scans: list[ScanRecord] = field(default_factory=list)
    attached: list[tuple[PhotoRecord, ScanRecord]] = field(default_factory=list)
    left_out: list[LeftOut] = field(default_factory=list)


def find_photos(
    given: Path, pattern: NamePattern, reviewed: Callable[[PhotoRecord], PhotoRecord], track: Track
) -> list[PhotoRecord]:
    """The photos in a folder. `reviewed` adds what the user has corrected in the viewer."""

    def record(path: Path) -> PhotoRecord:
        details = replace(pattern.apply(path, read_details(path)), dicom_study=())
        return reviewed(PhotoRecord(FilePart(path), details, partial(load_photo, path)))

    paths = [path for path in photo_paths([given]) if path.suffix.lower() not in TABLE_SUFFIXES]
    return list(track(on_all_cores(record, paths), len(paths), "Listing photos"))


def find_scans(given: Sequence[Path], pattern: NamePattern, ask: Ask, track: Track) -> Gathered:
    """The scans, with the photos that their files hold. Spreadsheets come first, as they ask most.

    A spreadsheet that was named and cannot be used raises DatasetError; any other is left out.
    """
    found, spreadsheets, ways = Gathered(), {}, {}
    for one in given:
        way = read_settings(one) if one.is_dir() else (DatasetSettings(), AUTOMATIC)
        own_files = {one / SETTINGS_FILE, one / way[0].colour_bar} if one.is_dir() else set()
        for path in photo_paths([one]):
            if path in own_files or path.name.startswith(EXCEL_LOCK):
                continue
            if is_spreadsheet(path, is_named=path == one):
                spreadsheets[path.resolve()] = path
            elif not is_companion(path):
                ways[path.resolve()] = (path, *way)
    rows: list[ScanRecord | LeftOut] = []
    for path in spreadsheets.values():
        try:
            own_ask = partial(_ask_of_file, ask, path) if len(spreadsheets) > 1 else ask
            rows += read_spreadsheet(path, own_ask)
        except DatasetError as error:
            if path in given:
                raise
            rows.append(LeftOut.after(FilePart(path), error))
    rows = without_contradictions(rows)
    found.scans += [row for row in rows if isinstance(row, ScanRecord)]
    found.left_out += [row for row in rows if isinstance(row, LeftOut)]
    _add_files(found, {path: (s, f) for path, s, f in ways.values()}, pattern, ask, track)
    return found


def _ask_of_file(ask: Ask, path: Path, question: FileQuestion) -> str:
    return ask(replace(question, key=f"{printable(path.name)}:{question.key}"))


def is_spreadsheet(path: Path, *, is_named: bool) -> bool:
    """Whether a file lists scans. A CSV file may be one map's grid of numbers instead."""
    if path.suffix.lower() not in TEXT_SUFFIXES:
        return path.suffix.lower() in WORKBOOK_SUFFIXES
    try:
        lines = read_sheets(path).get("", [])
    except DatasetError:
        return path.suffix.lower() != ".txt" or is_named
    if has_known_headings(lines):
        return True
    with suppress(MapError):
        read_csv_grid(path)
        return False
    width = max((len(line.cells) for line in lines), default=0)
    return is_named or (path.suffix.lower() == ".csv" and 2 < width < MIN_SIDE)


def _add_files(
    found: Gathered,
    ways: dict[Path, tuple[DatasetSettings, MapForm]],
    pattern: NamePattern,
    ask: Ask,
    track: Track,
) -> None:
    def listed(path: Path) -> list[ScanHeader] | LeftOut:
        try:
            return list_scans(path, ways[path][1])
        except MapError as error:
            return LeftOut.after(FilePart(path), error)

    headers, has_several = [], set[Path]()
    for result in track(on_all_cores(listed, ways), len(ways), "Listing scans"):
        if isinstance(result, LeftOut):
            found.left_out.append(result)
        else:
            headers += result
            has_several.update(header.path for header in result[1:])
    width_mm = degree_mm = None
    for header in _with_patients(_with_dates(headers, pattern, ask), ask):
        settings, form = ways[header.path]
        if not header.device and header.details.patient and not settings.field_mm:
            try:
                width_mm = width_mm or _ask_for_width(header, form, ask)
            except MapError as error:
                found.left_out.append(LeftOut.after(FilePart(header.path), error))
                continue
            form = replace(form, field_mm=width_mm)
        if header.is_in_degrees and not form.mm_per_degree:
            degree_mm = degree_mm or _ask_for_degree(header, ask)
            form = replace(form, mm_per_degree=degree_mm)
        source = FilePart(header.path, f"scan {header.index + 1}" * (header.path in has_several))
        found.scans.append(
            ScanRecord(source, header.details, partial(_measure, header, settings, form))
        )
        if header.has_photo:
            found.photos.append(PhotoRecord(source, header.details, partial(_photo, header, form)))


def _with_dates(
    headers: Sequence[ScanHeader], pattern: NamePattern, ask: Ask
) -> Iterator[ScanHeader]:
    """The headers with what their files' names add, and with every ambiguous date settled."""
    is_day_first = None
    for header in with_settled_dates(headers):
        if header.possible_dates and not header.details.taken:
            if is_day_first is None:
                day = header.possible_dates[0]
                text, where = f"{day.month}/{day.day}/{day.year}", printable(header.path.name)
                readings = dict(zip((MONTH_FIRST, DAY_FIRST), header.possible_dates, strict=True))
                is_day_first = (
                    ask(date_question("report-dates", where, text, readings)) == DAY_FIRST
                )
            header = header.with_date_order(is_day_first=is_day_first)
        yield replace(header, details=pattern.apply(header.path, header.details))


def _with_patients(headers: Iterable[ScanHeader], ask: Ask) -> Iterator[ScanHeader]:
    """The headers, with the ID that the user gives for each file that hides its patient."""
    choices = {"skip": "I do not know it", NONE: "Do not ask for any such file"}
    is_settled = False
    for header in headers:
        if header.hides_patient and not header.details.patient:
            name = printable(header.path.name)
            text = f"In {name}, the patient is encrypted and cannot be read. What is their ID?"
            answer = ask(FileQuestion(f"{name}:id", text, choices, NONE, True, is_settled))
            is_settled |= answer == NONE
            if answer not in choices:
                header = replace(header, details=replace(header.details, patient=Patient(answer)))
        yield header


def _ask_for_width(header: ScanHeader, form: MapForm, ask: Ask) -> float:
    """The width of the bare maps in mm. Raises MapError instead if this file is no map."""
    read_scan(header, form)
    text = f"Maps such as {printable(header.path.name)} state no width. How wide is their scan?"
    choices = {width: f"{width} mm" for width in USUAL_WIDTHS_MM}
    return ask_for_mm(ask, FileQuestion("width", text, choices, is_open=True), SIDE_LIMITS_MM)


def _ask_for_degree(header: ScanHeader, ask: Ask) -> float:
    text = (
        f"Scans such as {printable(header.path.name)} state their width only in degrees. "
        "How many millimetres of retina is one degree?"
    )
    choices = {f"{AVERAGE_MM_PER_DEGREE}": f"{AVERAGE_MM_PER_DEGREE} mm, as in an average eye"}
    return ask_for_mm(ask, FileQuestion("degree", text, choices, is_open=True), DEGREE_LIMITS_MM)


def _measure(header: ScanHeader, settings: DatasetSettings, form: MapForm) -> Measurement:
    oct_map = as_in_the_photo(read_scan(header, form).oct_map, settings)
    return Measurement(oct_map.device or settings.oct_device, oct_map)


def _photo(header: ScanHeader, form: MapForm) -> Photo:
    if (photo := read_scan(header, form).photo) is None:
        raise PhotoError("The photo in this file cannot be read.")
    return photo
