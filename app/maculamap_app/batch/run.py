"""Run a batch on all cores. A bad photo gets its sentence, and the rest go on."""

import os
import sys
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path

from tqdm import tqdm

from maculamap.errors import PhotoError, RefusalError
from maculamap.estimate.model import Model
from maculamap.files import write_atomically
from maculamap.macula.placement import Corrections
from maculamap.reviews.examination import examine
from maculamap.reviews.review import Review
from maculamap_app.batch.naming import file_cell, plan_results
from maculamap_app.batch.results import COLUMNS, RESULTS_FILE, Row, estimated_row, refused_row
from maculamap_app.exports.formats import FORMATS, write_files
from maculamap_app.exports.handout import handout_of
from maculamap_app.exports.tables import csv_text

MAX_WORKERS = 4


@dataclass(frozen=True)
class Batch:
    model: Model
    corrections: Corrections
    out: Path
    formats: Sequence[str]
    anonymous: bool

    def run(self, inputs: Sequence[Path]) -> tuple[int, int]:
        """Returns how many inputs there were, and how many were refused."""
        self.out.mkdir(parents=True, exist_ok=True)
        stems = plan_results(inputs, self.out, anonymous=self.anonymous)
        if any(FORMATS[name].draws for name in self.formats):
            from maculamap_app.exports.canvas import ensure_application

            ensure_application()
        rows = []
        pool = ThreadPoolExecutor(min(os.cpu_count() or 1, MAX_WORKERS))
        try:
            finished = zip(stems, pool.map(self._estimate, stems, stems.values()), strict=True)
            for path, row in tqdm(finished, total=len(stems), unit="photo"):
                rows.append(row)
                if row["status"] == "refused":
                    tqdm.write(f"{file_cell(path)}: {row['message']}", sys.stderr)
        finally:
            # After an interruption too, so that what was finished is listed.
            pool.shutdown(cancel_futures=True)
            table = csv_text([COLUMNS, *([row.get(name) for name in COLUMNS] for row in rows)])
            write_atomically(self.out / RESULTS_FILE, table.encode())
        return len(rows), sum(row["status"] == "refused" for row in rows)

    def _estimate(self, path: Path, stem: str) -> Row:
        file = stem if self.anonymous else file_cell(path)
        try:
            examination = examine(path, Review(self.corrections), self.model)
            handout = handout_of(examination, anonymous=self.anonymous)
            for name in self.formats:
                write_files(self.out, stem, FORMATS[name].render([handout]))
        except (PhotoError, RefusalError) as error:
            return refused_row(file, str(error))
        return estimated_row(file, stem, handout.estimate)
