"""Read the volume scans of a Heidelberg .e2e, which keeps records by patient and series."""

import struct
from collections import defaultdict
from collections.abc import Iterator
from datetime import date, timedelta
from enum import IntEnum
from pathlib import Path
from typing import BinaryIO

import numpy as np

from maculamap.errors import MapError
from maculamap.files import open_file
from maculamap.oct.devices.rasters import (
    NO_BOUNDARIES,
    NOT_THE_MACULA,
    Raster,
    are_parallel,
    between,
    day_of,
    to_map,
)
from maculamap.oct.form import AVERAGE_MM_PER_DEGREE, MapForm
from maculamap.oct.scans import SPECTRALIS, Scan, ScanHeader
from maculamap.photos.details import EYES, Details, Patient, padded_text, surname_first
from maculamap.tables.headings import names_other_tissue

MAX_FILE_MB = 4300
"""Positions in the file have 32 bits."""
SEVERAL_VOLUMES, SEVERAL_VOLUMES_BYTES = b"E2EMultipleVolumeFile", 64
"""A preamble that some files have. Their positions count from its end."""
MAIN_DIRECTORY, FIRST_DIRECTORY = 36, 88
DIRECTORY = struct.Struct("<36x3I4x")
"""The number of entries, and the positions of the last directory and of the one before this."""
ENTRY = struct.Struct("<4x2I4x4i4xI4x")
"""A record's position and size, its patient, study, series and slice, and its kind."""
RECORD_HEADER_BYTES = 60
PATIENT = struct.Struct("<31s51s11xdc25s")
"""Given name, surname, birth date in days, sex and ID. The title is passed over."""
EYE = struct.Struct("<14xc")
B_SCAN = struct.Struct("<12x4f8xf32xI12xQ")
"""Start and end in degrees, depth in mm a pixel, type, and time in 100 ns since 1601."""
BOUNDARY = struct.Struct("<4xI4xI")
"""Which boundary, and its A-scans. Their depths end the record."""
ILM, BRUCHS_MEMBRANE = 0, 1
CIRCLE = 2
"""A B-scan's type is its shape. A volume is made of lines, whose type is 1."""
NO_VOLUME = (
    "This .e2e holds no volume scan of the macula, or is cut off; export the macular volume with "
    "its layer boundaries."
)
ONLY_DEGREES = (
    "This .e2e states its width only in degrees; give mm_per_degree, which is "
    f"{AVERAGE_MM_PER_DEGREE} in an eye of average length, or export .vol or XML."
)

Key = tuple[int, int, int]
"""A patient, a study and a series."""
_Place = tuple[int, int, int]
"""A record's slice, position and size."""


class RecordKind(IntEnum):
    PATIENT = 9
    EYE = 11
    STRUCTURE = 9005
    B_SCAN = 10004
    BOUNDARY = 10019


class _Records:
    """A file's records, by series and kind. Only those that are asked for are read."""

    def __init__(self, stream: BinaryIO) -> None:
        self._stream, self._origin = stream, 0
        if self._read(0, len(SEVERAL_VOLUMES)) == SEVERAL_VOLUMES:
            self._origin = SEVERAL_VOLUMES_BYTES
        self._places: dict[tuple[Key, int], list[_Place]] = defaultdict(list)
        for directory in self._all_directories():
            for start, size, patient, study, series, part, kind in self._entries(directory):
                key = (patient, -1, -1) if kind == RecordKind.PATIENT else (patient, study, series)
                self._places[key, kind].append((part, start + RECORD_HEADER_BYTES, size))

    def _all_directories(self) -> list[int]:
        """Each directory names the one before it, and is followed by its records and the next."""
        found, pending = set(), [FIRST_DIRECTORY, self._links(MAIN_DIRECTORY)[1]]
        while pending:
            if (start := pending.pop()) not in found and (entries := self._entries(start)):
                found.add(start)
                end = max(entry[0] + RECORD_HEADER_BYTES + entry[1] for entry in entries)
                pending += self._links(start)[2], end
        return sorted(found)

    def _links(self, directory: int) -> tuple[int, ...]:
        head = self._read(directory, DIRECTORY.size)
        is_directory = len(head) == DIRECTORY.size and head.startswith((b"MDbDir", b"MDbMDir"))
        return DIRECTORY.unpack(head) if is_directory else (0, 0, 0)

    def _entries(self, directory: int) -> list[tuple[int, ...]]:
        table = self._read(directory + DIRECTORY.size, self._links(directory)[0] * ENTRY.size)
        return [entry for entry in ENTRY.iter_unpack(table) if entry[0] > directory]

    def _read(self, start: int, size: int) -> bytes:
        end = self._stream.seek(0, 2)
        return self._stream.read(max(0, min(size, end - self._stream.seek(self._origin + start))))

    def of(self, key: Key, kind: RecordKind) -> Iterator[tuple[int, bytes]]:
        """The slice and the content of each such record."""
        for part, start, size in self._places.get((key, kind), ()):
            yield part, self._read(start, size)

    @property
    def volumes(self) -> list[Key]:
        """The series of parallel lines. A star scan is made of lines too."""
        keys = sorted(key for key, kind in self._places if kind == RecordKind.B_SCAN)
        return [key for key in keys if self._is_volume(key)]

    def is_of_the_retina(self, key: Key) -> bool:
        texts = (
            record[8:].decode("utf-16", "ignore")
            for _, record in self.of(key, RecordKind.STRUCTURE)
        )
        return not any(map(names_other_tissue, texts))

    def _is_volume(self, key: Key) -> bool:
        b_scans = np.array([B_SCAN.unpack_from(r)[:6] for _, r in self.of(key, RecordKind.B_SCAN)])
        return bool(b_scans[0, 5] != CIRCLE and are_parallel(b_scans[:, :2], b_scans[:, 2:4]))

    def details(self, key: Key) -> Details:
        patient, eye = Patient(), None
        for _, record in self.of((key[0], -1, -1), RecordKind.PATIENT):
            given, surname, born, sex, id = PATIENT.unpack_from(record)
            name, sex = surname_first(padded_text(surname), padded_text(given)), padded_text(sex)
            patient = Patient(padded_text(id), name, "", day_of(born), sex if sex in "FM" else "")
        for _, record in self.of(key, RecordKind.EYE):
            eye = EYES.get(padded_text(*EYE.unpack_from(record)))
        ticks = B_SCAN.unpack_from(next(self.of(key, RecordKind.B_SCAN))[1])[-1]
        taken = date(1601, 1, 1) + timedelta(microseconds=ticks // 10) if ticks else None
        return Details(patient if patient.label else None, taken, eye)


def list_scans(path: Path) -> list[ScanHeader]:
    with open_file(path, MAX_FILE_MB) as stream:
        records = _Records(stream)
        everything = records.volumes
        if not (volumes := list(filter(records.is_of_the_retina, everything))):
            raise MapError(NOT_THE_MACULA if everything else NO_VOLUME)
        return [
            ScanHeader(path, n, SPECTRALIS, records.details(key), is_in_degrees=True, location=key)
            for n, key in enumerate(volumes)
        ]


def read_scan(header: ScanHeader, form: MapForm) -> Scan:
    if form.mm_per_degree is None:
        raise MapError(ONLY_DEGREES)
    patient, study, series = header.location
    with open_file(header.path, MAX_FILE_MB) as stream:
        records, key = _Records(stream), (patient, study, series)
        b_scans = {
            part // 2: B_SCAN.unpack_from(r)[:5] for part, r in records.of(key, RecordKind.B_SCAN)
        }
        depths = {}
        for part, record in records.of(key, RecordKind.BOUNDARY):
            boundary, a_scans = BOUNDARY.unpack_from(record)
            depths[part // 2, boundary] = np.frombuffer(record[-4 * a_scans :], "<f4")
    if not depths:
        raise MapError(NO_BOUNDARIES)
    missing = np.full_like(next(iter(depths.values())), np.nan)
    inner, outer = (
        np.stack([depths.get((part, boundary), missing) for part in b_scans])
        for boundary in (ILM, BRUCHS_MEMBRANE)
    )
    lines = np.array(list(b_scans.values()))
    um_per_px, lines_mm = 1000 * lines[0, 4], form.mm_per_degree * lines[:, :4]
    raster = Raster(between(inner, outer, um_per_px), lines_mm[:, :2], lines_mm[:, 2:])
    source = (
        f"Heidelberg .e2e, ILM to Bruch's membrane, {um_per_px:.2f} µm a pixel, "
        f"{np.hypot(*(lines[0, 2:4] - lines[0, :2])):.0f}° taken at "
        f"{form.mm_per_degree:g} mm a degree"
    )
    return Scan(header, to_map(raster, header, source))
