"""Run a batch on all cores. A bad photo gets its sentence, and the rest go on."""

import os
import sys
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path

import cv2
from tqdm import tqdm

from maculamap.bundles.runners import work_alone
from maculamap.clinic.examination import examine
from maculamap.clinic.review import Review
from maculamap.errors import PhotoError, RefusalError
from maculamap.estimate.model import Model
from maculamap.files import printable, write_atomically
from maculamap.macula.placement import Corrections
from maculamap_app.batch.naming import plan_results
from maculamap_app.batch.results import (
    COLUMNS,
    RESULTS_FILE,
    Row,
    estimated_row,
    is_refused,
    refused_row,
)
from maculamap_app.exports.export_data import export_data_of
from maculamap_app.exports.formats import FORMATS, write_files
from maculamap_app.exports.tables import csv_text
from maculamap_app.runtime.startup import build_all_classes

MAX_WORKERS = 4


@dataclass(frozen=True)
class Batch:
    model: Model
    corrections: Corrections
    out: Path
    formats: Sequence[str]
    anonymous: bool

    def run(self, inputs: Sequence[Path]) -> tuple[int, int]:
        """Estimate and export; return how many inputs there were, and how many were refused."""
        self.out.mkdir(parents=True, exist_ok=True)
        stems = plan_results(inputs, self.out, anonymous=self.anonymous)
        if any(FORMATS[name].draws for name in self.formats):
            _prepare_to_draw(on_several_threads=len(stems) > 1)
        rows = []
        cv2.setNumThreads(1)  # A photo to a core is quickest.
        pool = ThreadPoolExecutor(min(os.cpu_count() or 1, MAX_WORKERS), initializer=work_alone)
        try:
            finished = zip(stems, pool.map(self._estimate, stems, stems.values()), strict=True)
            with tqdm(finished, total=len(stems), unit="photo", disable=len(stems) == 1) as bar:
                for path, row in bar:
                    rows.append(row)
                    if is_refused(row):
                        bar.write(f"{printable(path)}: {row['message']}", sys.stderr)
        finally:
            # After an interruption too, so that what was finished is listed.
            pool.shutdown(cancel_futures=True)
            table = csv_text([COLUMNS, *([row.get(name) for name in COLUMNS] for row in rows)])
            write_atomically(self.out / RESULTS_FILE, table.encode())
        return len(rows), sum(map(is_refused, rows))

    def _estimate(self, path: Path, stem: str) -> Row:
        file = stem if self.anonymous else printable(path)
        try:
            examination = examine(path, Review(self.corrections), self.model)
            data = export_data_of(examination, anonymous=self.anonymous)
            for name in self.formats:
                write_files(self.out, stem, FORMATS[name].render([data]))
        except (PhotoError, RefusalError) as error:
            return refused_row(file, str(error))
        return estimated_row(file, stem, data.estimate)


def _prepare_to_draw(*, on_several_threads: bool) -> None:
    from PySide6 import QtCore, QtGui

    from maculamap_app.drawing.canvas import ensure_application

    ensure_application()
    if on_several_threads:
        build_all_classes(QtCore, QtGui)
