"""`results.csv`: a row for each input."""

import time
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

from maculamap.estimate.estimator import Estimate
from maculamap.files import write_atomically
from maculamap_app.drawing.summary import sign_fields
from maculamap_app.exports.tables import SECTOR_READING_COLUMNS, Cell, csv_of, sector_cells

RESULTS_FILE = "results.csv"
TABLE_FILES = (RESULTS_FILE, "results.new.csv", *(f"results.new{n}.csv" for n in range(2, 10)))
"""The table goes to the first that no other program holds open."""
MAX_SAVING_SHARE = 0.02
"""The share of a batch's time that saving may take. So a long table is saved less often."""
COLUMNS = [
    *("file", "status", "message", "result", "eye"),
    *("fovea_x", "fovea_y", "disc_x", "disc_y", "crop_size"),
    *SECTOR_READING_COLUMNS,
    *("model", "caveat"),
    *("signs", "swelling_score", "exudate_mm"),
]

ResultRow = dict[str, Cell]


class ResultsTable:
    """The rows of the photos that are finished, in the order of the inputs."""

    def __init__(self, folder: Path) -> None:
        self.path = folder / RESULTS_FILE
        """Where it was last saved."""
        self._rows: dict[int, ResultRow] = {}
        self._due_at = 0.0

    @property
    def rows(self) -> list[ResultRow]:
        return [row for _, row in sorted(self._rows.copy().items())]

    @property
    def refused(self) -> int:
        return sum(row["status"] == "refused" for row in self.rows)

    def add(self, number: int, row: ResultRow) -> None:
        """Any thread may call this."""
        self._rows[number] = row

    def save(self) -> None:
        start = time.monotonic()
        self._write(csv_of(COLUMNS, self.rows).encode())
        self._due_at = start + (time.monotonic() - start) / MAX_SAVING_SHARE

    def save_if_due(self) -> None:
        if time.monotonic() >= self._due_at:
            self.save()

    def _write(self, content: bytes) -> None:
        """Write under the name that served last, or the next that is not locked."""
        for name in TABLE_FILES[TABLE_FILES.index(self.path.name) : -1]:
            self.path = self.path.with_name(name)
            with suppress(PermissionError, IsADirectoryError):
                return write_atomically(self.path, content)
        self.path = self.path.with_name(TABLE_FILES[-1])
        return write_atomically(self.path, content)


def refused_row(file: str, sentences: Sequence[str]) -> ResultRow:
    return {"file": file, "status": "refused", "message": " ".join(sentences)}


def estimated_row(
    file: str, stem: str, estimate: Estimate, doubts: Sequence[str], remarks: Sequence[str]
) -> ResultRow:
    """`doubts` count as warnings, and `remarks` are only said."""
    macula = estimate.macula
    row: ResultRow = {
        "file": file,
        "status": "warning" if estimate.warnings or doubts else "ok",
        "message": " ".join([*estimate.warnings, *doubts, *remarks]),
        "result": stem,
        "eye": macula.eye,
        "crop_size": round(macula.crop.size_px, 1),
        "model": estimate.model.manifest.name,
        "caveat": estimate.caveat,
        **sign_fields(estimate),
    }
    for name, point in (("fovea", macula.fovea), ("disc", macula.disc)):
        if point:
            row |= {f"{name}_x": round(point.x, 1), f"{name}_y": round(point.y, 1)}
    return row | sector_cells(estimate.sectors())
