"""A dataset of B-scans: `photos/`, and `thickness.csv` with the mean of three rings for each."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cache, partial
from pathlib import Path

import numpy as np

from maculamap.arrays import Array
from maculamap.datasets.fingerprints import fingerprint
from maculamap.datasets.listing import PLAUSIBLE_UM
from maculamap.datasets.names import Folder
from maculamap.errors import DatasetError, PhotoError, RefusalError
from maculamap.geometry.grid import Grid
from maculamap.geometry.laterality import Eye
from maculamap.macula.locate import find_macula
from maculamap.parallel import on_all_cores
from maculamap.photos.details import plain_id
from maculamap.photos.photo import Patch
from maculamap.photos.reading import load_photo
from maculamap.progress import Track, progress_bar
from maculamap.signs.encoding import encoder_crop
from maculamap.tables.rows import Row, plain_label, read_table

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
        findings = folder / FINDINGS_TABLE
        listed = read_table(findings, ["file"]) if findings.exists() else []
        by_file = {row.text("file"): row.cells for row in listed}
        read = partial(_read, photos=Folder(folder / "photos"), findings=by_file)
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


def _read(row: Row, photos: Folder, findings: dict[str, dict[str, str]]) -> ScannedEye | None:
    rings_um, (low, high) = tuple(map(row.number, COLUMNS)), PLAUSIBLE_UM
    if not low <= min(rings_um) <= max(rings_um) <= high:
        raise DatasetError(f"{row.place} needs a thickness of {low} to {high} µm for each ring.")
    try:
        macula = find_macula(load_photo(photos.find(row)))
    except (PhotoError, RefusalError):
        return None
    found = {name: plain_label(text) for name, text in findings.get(row.text("file"), {}).items()}
    return ScannedEye(
        file=row.text("file"),
        patient=plain_id(row.text("patient")),
        series=row.cells.get("series", ""),
        rings_um=rings_um,
        has_oedema=found.get("oct_dme") in ("1", "yes"),
        has_retinopathy=found.get("retinopathy", "") not in ("", "none", "no", "0"),
        crop=encoder_crop(macula),
        eye=macula.pictured_eye,
        has_warning=bool(macula.findings),
        fingerprint=fingerprint(macula.patch),
    )
