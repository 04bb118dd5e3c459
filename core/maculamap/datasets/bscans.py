"""A dataset of B-scans: `photos/`, and `thickness.csv` with the mean of three rings for each."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cache, partial
from pathlib import Path

import numpy as np

from maculamap.arrays import Array
from maculamap.datasets.fingerprints import fingerprint
from maculamap.datasets.graded import retinopathy_in
from maculamap.datasets.landmarks import usable_macula
from maculamap.datasets.listing import MISSING_CODES, PLAUSIBLE_UM
from maculamap.datasets.names import Folder
from maculamap.errors import DatasetError
from maculamap.geometry.grid import Grid
from maculamap.geometry.laterality import Eye
from maculamap.parallel import on_all_cores
from maculamap.photos.details import plain_id
from maculamap.photos.photo import Patch
from maculamap.progress import Track, progress_bar
from maculamap.signs.encoding import encoder_crop
from maculamap.tables.rows import Row, read_table

THICKNESS_TABLE, FINDINGS_TABLE = "thickness.csv", "photos.csv"
RINGS_MM = {"centre": (0.0, 0.5), "inner": (0.5, 1.5), "outer": (1.5, 2.5)}
"""Each ring's radii. A B-scan's outer ring ends sooner than the ETDRS grid's."""
COLUMNS = [f"{ring}_um" for ring in RINGS_MM]


@dataclass(frozen=True)
class ScannedEye:
    """A photo's macula, with what B-scans of that eye showed."""

    file: str
    patient: str
    series: str
    """The device and zoom of its B-scans."""
    rings_um: tuple[float, ...]
    has_oedema: bool
    has_retinopathy: bool
    crop: Patch
    """As the encoder takes it."""
    eye: Eye | None
    has_warning: bool
    fingerprint: str


def has_bscans(folder: Path) -> bool:
    return (folder / THICKNESS_TABLE).is_file() and (folder / "photos").is_dir()


def read_bscans(folders: Sequence[Path], track: Track = progress_bar) -> Iterator[ScannedEye]:
    """The eyes whose photos the quality check accepts. Raises DatasetError for a faulty table."""
    for folder in folders:
        rows = read_table(folder / THICKNESS_TABLE, ["file", "patient", *COLUMNS])
        photos, findings = Folder(folder / "photos"), folder / FINDINGS_TABLE
        listed = read_table(findings, ["file"]) if findings.exists() else []
        by_file = {path: row for row in listed for path in photos.named(row.text("file"))}
        read = partial(_read, photos=photos, findings=by_file)
        yield from filter(None, track(on_all_cores(read, rows), len(rows), "B-scans"))


@cache
def ring_pooling(size_px: int) -> Array:
    """The matrix that turns a flattened map without blanks into the means of `RINGS_MM`."""
    grid = Grid(size_px)
    within = np.array(list(RINGS_MM.values()))[..., None] - grid.distances_mm().ravel()
    shares = np.clip(within / grid.mm_per_px + 0.5, 0, 1)
    shares[0, 0] = 0
    weights = shares[:, 1] - shares[:, 0]
    return np.asarray(weights / weights.sum(axis=1, keepdims=True), np.float32)


def _read(row: Row, photos: Folder, findings: dict[Path, Row]) -> ScannedEye | None:
    rings_um, (low, high) = tuple(map(row.number, COLUMNS)), PLAUSIBLE_UM
    if not all(low <= ring_um <= high and ring_um not in MISSING_CODES for ring_um in rings_um):
        raise DatasetError(f"{row.place} needs a thickness of {low} to {high} µm for each ring.")
    if not (macula := usable_macula(path := photos.find(row))):
        return None
    found = findings.get(path, row)
    return ScannedEye(
        file=row.text("file"),
        patient=plain_id(row.text("patient")),
        series=row.cells.get("series", ""),
        rings_um=rings_um,
        has_oedema=bool(found.yes_or_no("oct_dme")),
        has_retinopathy=retinopathy_in(found) not in ("", "no"),
        crop=encoder_crop(macula),
        eye=macula.pictured_eye,
        has_warning=bool(macula.findings),
        fingerprint=fingerprint(macula.patch),
    )
