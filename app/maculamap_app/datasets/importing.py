"""Pair photos with scans, with the viewer's corrections, and write a dataset that names nobody."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import Path

import numpy as np

from maculamap.arrays import pack_arrays
from maculamap.clinic.keys import review_key
from maculamap.clinic.listing import saved_review
from maculamap.clinic.records import Record
from maculamap.clinic.review import Attachment, Review
from maculamap.clinic.store import Store
from maculamap.datasets.importing.matching import Match, pair_by_patient, too_far_apart
from maculamap.datasets.importing.questions import Ask
from maculamap.datasets.importing.records import (
    FilePart,
    LeftOut,
    Measurement,
    PhotoRecord,
    Reason,
    ScanRecord,
)
from maculamap.datasets.importing.sources import Gathered, find_photos, find_scans
from maculamap.datasets.layout import MAPS, PHOTOS, TABLE
from maculamap.datasets.listing import MAP_COLUMNS, SECTOR_COLUMNS
from maculamap.datasets.settings import SETTINGS_FILE
from maculamap.errors import DatasetError, PhotoError
from maculamap.files import new_folder, printable, replacing
from maculamap.oct.scans import SAME_VISIT_DAYS
from maculamap.photos.details import Details
from maculamap.photos.patterns import NamePattern
from maculamap.photos.photo import Photo
from maculamap.photos.reading import load_photo, read_details
from maculamap.progress import Track
from maculamap_app.exports.tables import Cell, csv_text

LEFT_OUT_ENDING, KEY_ENDING = "-left-out.csv", "-key.csv"
COLUMNS = ("file", "patient", "eye_id", "days_apart", "oct_device")
MIXED_DEVICES = "Devices read one eye 30 µm and more apart, so a dataset for each is better."

UNCONFIRMED = "Its OCT map's eye, scale and centre have not been confirmed in the viewer."
GONE = "The photo that an OCT map was attached to is no longer there; open it in the viewer again."


@dataclass(frozen=True)
class ImportJob:
    photos: Path | None
    scans: Sequence[Path]
    """Folders, files and spreadsheets."""
    out: Path
    pattern: NamePattern = field(default_factory=NamePattern)
    scan_pattern: NamePattern = field(default_factory=NamePattern)
    max_days: int = SAME_VISIT_DAYS
    with_attached: bool = False
    """Whether to add the photos that have an OCT map attached in the viewer."""


@dataclass(frozen=True)
class Imported:
    pairs: int
    summary: list[str]
    left_out: list[LeftOut]


def import_dataset(job: ImportJob, store: Store, ask: Ask, track: Track) -> Imported:
    """Write the dataset, whole or not at all. Without a pair, only what was left out is written."""
    for given in filter(None, (job.photos, *job.scans)):
        if not given.exists():
            raise DatasetError(f"{printable(given)} does not exist.")
        if job.out.resolve().is_relative_to(given.resolve()):
            raise DatasetError(f"{job.out} lies in {given}; put the dataset somewhere else.")
    existed = job.out.exists()
    with new_folder(job.out) as folder:
        found, writer = _gather(job, store, ask, track), _Writer(folder)
        by_patient, left_out = pair_by_patient(found, job.max_days, ask, track)
        for matches, leftovers in by_patient:
            writer.add_patient(matches)
            left_out += leftovers
        left_out = writer.without_the_paired([*found.left_out, *left_out])
        rows = [
            (one.reason, printable(one.source.path), one.source.part, one.message)
            for one in left_out
        ]
        write_private(
            beside(job.out, LEFT_OUT_ENDING), [("reason", "file", "part", "message"), *rows]
        )
        if writer.rows:
            writer.finish()
            write_private(
                beside(job.out, KEY_ENDING), [("pair", "patient", "photo", "scan"), *writer.key]
            )
    if not writer.rows and not existed:
        job.out.rmdir()
    summary = [*writer.summary(), *_outcome(job, left_out, len(writer.rows))]
    return Imported(len(writer.rows), summary, left_out)


def _outcome(job: ImportJob, left_out: Sequence[LeftOut], pairs: int) -> list[str]:
    counts = Counter(one.reason for one in left_out)
    reasons = "; ".join(f"{reason}: {count:,}" for reason, count in counts.items())
    where = f"The dataset is in {job.out}. {beside(job.out, KEY_ENDING)} says whose each pair is"
    return [
        f"Left out, all in {beside(job.out, LEFT_OUT_ENDING)}: {reasons or 'nothing'}.",
        f"{where}: keep it private." if pairs else "No dataset was written, as it has no pairs.",
    ]


def _gather(job: ImportJob, store: Store, ask: Ask, track: Track) -> Gathered:
    reviews = SavedReviews(store)
    found = find_scans(job.scans, job.scan_pattern, ask, track)
    if job.photos:
        found.photos += find_photos(job.photos, job.pattern, reviews.applied_to, track)
    if job.with_attached:
        found.attached, unconfirmed = reviews.attached(job.pattern, job.max_days)
        found.left_out += unconfirmed
    return found


class _Writer:
    """Writes pairs under running numbers, as they come, so that memory does not grow with them."""

    def __init__(self, folder: Path) -> None:
        self._folder, self._patients = folder, 0
        self.rows: list[dict[str, Cell]] = []
        self.key: list[Sequence[Cell]] = []
        self._paired: set[tuple[Path, str]] = set()

    def add_patient(self, matches: Sequence[Match]) -> None:
        self._patients += bool(matches)
        for match in matches:
            stem, measured = f"{len(self.rows) + 1:05}", match.measurement
            self._write(PHOTOS, f"{stem}.png", match.crop.png)
            cells = f"{stem}.png", self._patients, match.crop.eye, match.days_apart, measured.device
            row: dict[str, Cell] = dict(zip(COLUMNS, cells, strict=True))
            row |= {SECTOR_COLUMNS[name]: um for name, um in measured.sectors_um.items()}
            if oct_map := measured.oct_map:
                arrays = {"thickness_um": oct_map.thickness_um.astype(np.float32)}
                self._write(MAPS, f"{stem}.npz", pack_arrays(arrays))
                numbers = (round(float(n), 4) for n in (oct_map.field_mm, *oct_map.fovea))
                row |= zip(MAP_COLUMNS, (*numbers, oct_map.description), strict=True)
            self.rows.append(row)
            patient, sources = match.photo.details.patient, (match.photo.source, match.scan.source)
            self.key.append((stem, printable(patient.id) if patient else "", *map(str, sources)))
            self._paired.update((source.path, source.part) for source in sources)

    def without_the_paired(self, left_out: Sequence[LeftOut]) -> list[LeftOut]:
        """The list in order. Where one folder holds both, a photo is no fault for being no scan."""
        kept = (one for one in left_out if (one.source.path, one.source.part) not in self._paired)
        return sorted(dict.fromkeys(kept), key=_place_in_list)

    def finish(self) -> None:
        used = {column for row in self.rows for column in row}
        columns = [c for c in (*COLUMNS, *SECTOR_COLUMNS.values(), *MAP_COLUMNS) if c in used]
        table = [[row.get(column) for column in columns] for row in self.rows]
        self._write("", TABLE, csv_text([columns, *table]).encode("utf-8-sig"))
        self._write("", SETTINGS_FILE, b'photos = "crops"\n')

    def summary(self) -> list[str]:
        forms = Counter(
            row.get(MAP_COLUMNS[-1]) or "Thickness from a spreadsheet" for row in self.rows
        )
        widths = Counter(
            f"{round(float(width), 1):g} mm"
            for row in self.rows
            if (width := row.get(MAP_COLUMNS[0]))
        )
        devices = Counter(row["oct_device"] for row in self.rows)
        named = "; ".join(f"{name or 'not named'}: {n:,}" for name, n in devices.most_common())
        return [
            f"Pairs: {len(self.rows):,}. Patients: {self._patients:,}.",
            *(f"{form}: {count:,}." for form, count in forms.most_common()),
            *(f"Maps laid out as {width} wide: {n:,}." for width, n in widths.most_common()),
            *([f"OCT device: {named}."] if devices else []),
            *([MIXED_DEVICES] if len(devices) > 1 else []),
        ]

    def _write(self, subfolder: str, name: str, content: bytes) -> None:
        (self._folder / subfolder).mkdir(exist_ok=True)
        (self._folder / subfolder / name).write_bytes(content)


def _place_in_list(one: LeftOut) -> tuple[int, str, list[int]]:
    numbers = [int(number) for number in re.findall(r"\d+", one.source.part)]
    return list(Reason).index(one.reason), str(one.source.path), numbers


def beside(dataset: Path, ending: str) -> Path:
    """A list that names files, and so patients. It lies beside the dataset, never in it."""
    return (out := dataset.resolve()).with_name(out.name + ending)


def write_private(path: Path, rows: Sequence[Sequence[Cell]]) -> None:
    with replacing(path) as scratch:
        scratch.touch(mode=0o600)
        scratch.write_bytes(csv_text(rows).encode("utf-8-sig", "replace"))


class SavedReviews:
    def __init__(self, store: Store) -> None:
        self._store = store

    def applied_to(self, record: PhotoRecord) -> PhotoRecord:
        return _reviewed(record, saved_review(record.source.path, record.details, self._store))

    def attached(
        self, pattern: NamePattern, max_days: int
    ) -> tuple[list[tuple[PhotoRecord, ScanRecord]], list[LeftOut]]:
        couples, left_out = [], []
        for saved in self._store.with_oct():
            paths = [Path(name) for name in sorted(saved.paths)] or [Path("A photo")]
            source = FilePart(next((path for path in paths if path.is_file()), paths[0]))
            attachment = saved.review.oct
            if not (attachment and attachment.is_confirmed and attachment.eye):
                left_out.append(LeftOut(source, Reason.UNCONFIRMED, UNCONFIRMED))
                continue
            taken = (
                saved.review.taken or pattern.apply(source.path, read_details(source.path)).taken
            )
            details = Details(saved.review.patient or saved.patient, taken, attachment.eye)
            mismatch = attachment.mismatch_with(details)
            if mismatch.patient_facts:
                left_out.append(LeftOut(source, Reason.TWO_PEOPLE, mismatch.sentences[0]))
                continue
            if mismatch.days > max_days:
                message = too_far_apart("scan", mismatch.days, max_days)
                left_out.append(LeftOut(source, Reason.TOO_FAR_APART, message))
                continue
            photo = PhotoRecord(source, details, partial(_same_photo, source.path, saved))
            scan = ScanRecord(
                source, replace(details, taken=None), partial(_measurement, attachment)
            )
            couples.append((_reviewed(photo, saved.review), scan))
        return couples, left_out


def _reviewed(record: PhotoRecord, review: Review) -> PhotoRecord:
    patient, eye = review.patient or record.details.patient, review.corrections.eye
    taken = review.taken or record.details.taken
    details = replace(record.details, patient=patient, taken=taken, eye=eye or record.details.eye)
    return replace(record, details=details, corrections=review.corrections)


def _same_photo(path: Path, saved: Record) -> Photo:
    """The photo of a review. A camera may have given its file's name to another patient since."""
    if not (path.is_file() and saved.is_of(review_key(path, photo := load_photo(path)))):
        raise PhotoError(GONE)
    return photo


def _measurement(attachment: Attachment) -> Measurement:
    oct_map = attachment.oct_map
    return Measurement(oct_map.device, oct_map)
