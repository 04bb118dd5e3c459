"""A graded dataset: `photos/`, with a table of findings, marks of its lesions, or both."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import NamedTuple

import numpy as np

from maculamap.arrays import Array
from maculamap.datasets.fingerprints import fingerprint
from maculamap.datasets.landmarks import needed_photo, usable_macula
from maculamap.datasets.names import Folder
from maculamap.datasets.repeats import SURE, Vessels, find_copies, find_visits, joined, vessels_of
from maculamap.disk_list import DiskList
from maculamap.errors import DatasetError
from maculamap.files import printable
from maculamap.geometry.grid import Grid
from maculamap.geometry.laterality import Eye
from maculamap.macula.placement import Macula
from maculamap.parallel import on_all_cores
from maculamap.photos.details import plain_id
from maculamap.photos.folders import photo_paths
from maculamap.photos.photo import Patch, Photo
from maculamap.progress import progress_bar
from maculamap.signs.encoding import encoder_crop
from maculamap.signs.names import CENTRAL_MM, Lesion
from maculamap.tables.rows import YES_OR_NO, Row, read_table

TABLES = ("labels.csv", "landmarks.csv")
DIAGNOSIS, GRADE, RETINOPATHY = WORDED = "diagnosis", "exudate_grade", "retinopathy"
MACULOPATHY = "maculopathy"
NO_RETINOPATHY = frozenset({"none", "nil", "normal", "absent", "no dr", "no retinopathy", "r0"})
NOT_GRADED = "not graded"
"""The finding of an empty cell. It rules nothing out."""
MASK_LEVEL = 192
"""Directly in `masks/`, a grey above this marks an exudate. Darker marks are other lesions."""
AGREED = 0.7
"""The share of graders whose regions must cover a pixel, for it to count as a lesion's place."""
VISIBLE_BLOOD_MM2 = 0.05


class GradedFile(NamedTuple):
    path: Path
    patient: str
    findings: tuple[str, ...]
    masks: Mapping[Lesion, Path] = {}
    regions: Mapping[Lesion, Path] = {}
    """Pictures that bound lesions roughly, and do not outline them."""


@dataclass(frozen=True)
class GradedPhoto:
    """What is known of one photo. It holds no pixels."""

    source: str
    patient: str
    """Shared by all photos that the table or their vessels give to one person."""
    findings: tuple[str, ...]
    fingerprint: str


class GradedCrop(NamedTuple):
    crop: Patch
    eye: Eye | None
    lesions: Mapping[Lesion, Array]
    """For each marked kind, the share of each pixel that it covers: NaN inside a rough region."""


@dataclass(frozen=True)
class GradedData:
    """The maculae of some graded datasets, decoded once and kept on disk."""

    photos: list[GradedPhoto]
    crops: DiskList[GradedCrop]
    notes: tuple[str, ...]

    @property
    def patients(self) -> list[str]:
        return [photo.patient for photo in self.photos]


def read_graded(
    folders: Sequence[Path], size_px: int, near: Path | None = None, unlabelled: Sequence[Path] = ()
) -> GradedData:
    """Crop every photo that the quality check accepts. `near` chooses the disk for the crops.

    The photos in `unlabelled` are added with the finding `NOT_GRADED`.
    """
    sources = [(printable(folder.resolve().name), list_graded(folder)) for folder in folders]
    if unlabelled:
        paths = photo_paths(unlabelled)
        sources.append(("unlabelled", [GradedFile(path, "", (NOT_GRADED,)) for path in paths]))
    photos, crops = list[GradedPhoto](), DiskList[GradedCrop](near=near)
    vessels, notes = [], []
    for source, listed in sources:
        before = len(photos)
        jobs = on_all_cores(partial(_read, source=source, size_px=size_px), listed)
        for photo, crop, pattern in filter(None, progress_bar(jobs, len(listed), source)):
            photos.append(photo)
            crops.append(crop)
            vessels.append(pattern)
        if not (usable := len(photos) - before):
            raise DatasetError(f"No photo of {source} shows a macula that can be used.")
        notes.append(f"{source}: {len(listed) - usable} of {len(listed)} photos were refused.")
    return GradedData(_with_repeats_joined(photos, vessels), crops, tuple(notes))


def list_graded(folder: Path) -> list[GradedFile]:
    """The photos with their findings and marks, before any is decoded."""
    table = next((folder / name for name in TABLES if (folder / name).exists()), None)
    masks, regions = (_lesion_folders(folder / name) for name in ("masks", "regions"))
    if not masks and (folder / "masks").is_dir():
        masks = {Lesion.EXUDATES: Folder(folder / "masks")}
    if not (folder / "photos").is_dir() or not (table or masks or regions):
        raise DatasetError(
            f"{folder} is not a graded dataset: it needs photos/, and labels.csv or masks/."
        )
    photos = Folder(folder / "photos")
    bare = _from_table(table, photos) if table else [GradedFile(p, "", ()) for p in photos.files]

    def marks(photo: GradedFile, folders: Mapping[Lesion, Folder]) -> dict[Lesion, Path]:
        found = {name: one.with_stem(photos.stem_of(photo.path)) for name, one in folders.items()}
        return {lesion: files[0] for lesion, files in found.items() if len(files) == 1}

    listed = [one._replace(masks=marks(one, masks), regions=marks(one, regions)) for one in bare]
    return sorted((one for one in listed if table or one.masks or one.regions), key=lambda p: p[0])


def _lesion_folders(parent: Path) -> dict[Lesion, Folder]:
    return {lesion: Folder(parent / lesion) for lesion in Lesion if (parent / lesion).is_dir()}


def _from_table(table: Path, photos: Folder) -> list[GradedFile]:
    rows = read_table(table, ["file"])
    columns = dict.fromkeys(column for row in rows for column in row.cells)
    others = (column for column in columns if column not in ("file", "patient", *WORDED))
    flags = [column for column in others if column == MACULOPATHY or _is_yes_or_no(column, rows)]
    if not flags and not set(WORDED) & set(columns):
        raise DatasetError(
            f"{table} has no findings: it needs {DIAGNOSIS}, {GRADE} or a column of 0 and 1."
        )
    listed: dict[Path, GradedFile] = {}
    for row in rows:
        path = photos.find(row)
        if path in listed:
            raise DatasetError(f"{row.place} names {row.text('file')} a second time.")
        findings = dict.fromkeys(_findings(row, flags, list(columns)))
        patient = plain_id(row.label("patient"))
        listed[path] = GradedFile(path, patient, tuple(findings))
    return list(listed.values())


def retinopathy_in(row: Row) -> str:
    """A row's grade of retinopathy: "no" in any spelling of that, and empty where it has none."""
    grade = row.finding(RETINOPATHY)
    return "no" if grade in NO_RETINOPATHY or YES_OR_NO.get(grade) is False else grade


def _is_yes_or_no(column: str, rows: Sequence[Row]) -> bool:
    """Whether at least half of a column's filled cells say yes or no. The rest must then too."""
    answers = [text in YES_OR_NO for row in rows if (text := row.finding(column))]
    return 0 < len(answers) <= 2 * sum(answers)


def _findings(row: Row, flags: Sequence[str], columns: Sequence[str]) -> Iterator[str]:
    for column in (*flags, *(name for name in WORDED if name in columns)):
        value = retinopathy_in(row) if column == RETINOPATHY else row.finding(column)
        if not value:
            yield NOT_GRADED
        elif column == DIAGNOSIS:
            yield from filter(None, map(str.strip, value.split(";")))
        elif column == GRADE:
            if value not in ("0", "1", "2"):
                raise DatasetError(f"{row.place} has {value} for {GRADE}; write 0, 1 or 2.")
            yield f"exudate grade {value}"
        elif column == RETINOPATHY:
            if value.isdigit() and value != "1":  # Scales number their grades differently.
                raise DatasetError(f"{row.place} has {value} for {column}; write it like mild.")
            yield column if value in YES_OR_NO and value != "no" else f"{value} {column}"
        elif row.yes_or_no(column):
            is_diabetic = column == MACULOPATHY and RETINOPATHY in columns
            yield "diabetic maculopathy" if is_diabetic else column.replace("_", " ")


def _read(
    listed: GradedFile, source: str, size_px: int
) -> tuple[GradedPhoto, GradedCrop, Vessels] | None:
    if not (macula := usable_macula(listed.path)):
        return None
    masks = {name: _cropped(path, macula, size_px) for name, path in listed.masks.items()}
    regions = {name: _cropped(path, macula, size_px) for name, path in listed.regions.items()}
    findings = [*listed.findings, *_marked_findings({n: one > 0.5 for n, one in masks.items()})]
    if regions:
        agreed = {name: one > AGREED for name, one in regions.items() if one.max() > AGREED}
        findings += [*_marked_findings(agreed), NOT_GRADED]
    bounds = {name: np.where(one > 0, np.float32("nan"), one) for name, one in regions.items()}
    distinct = tuple(dict.fromkeys(findings))
    photo = GradedPhoto(source, listed.patient, distinct, fingerprint(macula.patch))
    crop = GradedCrop(encoder_crop(macula, size_px), macula.pictured_eye, bounds | masks)
    return photo, crop, vessels_of(macula.patch)


def _marked_findings(marked: Mapping[Lesion, Array]) -> Iterator[str]:
    for lesion, mask in marked.items():
        grid = Grid(len(mask))
        if lesion is Lesion.EXUDATES:
            grade = 1 + (grid.distances_mm()[mask].min() <= CENTRAL_MM) if mask.any() else 0
            yield f"exudate grade {grade}"
        elif mask.sum() * grid.mm_per_px**2 >= VISIBLE_BLOOD_MM2:
            yield "marked haemorrhage"


def _cropped(path: Path, macula: Macula, size_px: int) -> Array:
    """The marks within the crop, from 0 to 1. In a lesion's own folder, grey is a share."""
    marks = needed_photo(path)
    if (marks.width, marks.height) != (macula.photo.width, macula.photo.height):
        raise DatasetError(f"{path} has another size than its photo.")
    if not set(Lesion) & set(path.parts[-2:]):
        marks = Photo.from_rgb((marks.reduced(1) > MASK_LEVEL) * np.uint8(255))
    shares: Array = marks.patch(macula.crop, size_px).rgb[..., 0] / np.float32(255)
    return shares


def _with_repeats_joined(
    photos: Sequence[GradedPhoto], vessels: Sequence[Vessels]
) -> list[GradedPhoto]:
    """Number the patients, so that copies and visits of one eye share a number in any source."""
    copies = list(find_copies([photo.fingerprint for photo in photos], vessels))
    links = [
        link
        for link in (*copies, *find_visits(vessels, copies, progress_bar))
        if link.likeness >= SURE
        or (
            photos[link.first].source == photos[link.second].source
            and not photos[link.first].patient
        )
    ]
    numbers = joined([one.patient and f"{one.source} {one.patient}" for one in photos], links)
    return [replace(one, patient=str(number)) for one, number in zip(photos, numbers, strict=True)]
