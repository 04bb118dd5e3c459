"""Run a batch on all cores. A bad photo gets its sentence, and the rest go on."""

import os
import sys
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING

from maculamap.clinic.examination import examine, read_photo
from maculamap.clinic.keys import review_key
from maculamap.clinic.records import Found
from maculamap.clinic.review import Review
from maculamap.clinic.store import Store
from maculamap.errors import PhotoError, RefusalError
from maculamap.estimate.model import Model
from maculamap.files import printable
from maculamap.geometry.laterality import Eye
from maculamap.macula.placement import Corrections
from maculamap.macula.turns import Turn
from maculamap.parallel import in_order
from maculamap.photos.enhancement import prepare_to_enhance
from maculamap.photos.patterns import NamePattern
from maculamap.progress import progress_bar
from maculamap_app.batch.folder import (
    OutputFolder,
    ResultRow,
    ResultsTable,
    estimated_row,
    refused_row,
)
from maculamap_app.exports.export_data import export_data_of
from maculamap_app.exports.formats import FORMATS, Files
from maculamap_app.exports.letterhead import Letterhead
from maculamap_app.exports.report_data import report_of
from maculamap_app.runtime.startup import build_all_classes, share_cores_by_picture

if TYPE_CHECKING:  # It needs Qt, which the exports of numbers do without.
    from maculamap_app.batch.visits import SavedVisits

MAX_WORKERS = 4
TURN_ADVICE = {Turn.HALF: "180, or --turn flip", Turn.FLIP: "flip, or --turn 180"}
"""The picture alone cannot tell these two apart."""
OTHER_REVIEW = (
    "This photo has a saved review under another patient, which was not applied; "
    "open it in the viewer."
)


@dataclass(frozen=True)
class Batch:
    model: Model
    flags: "Flags"
    store: Store | None
    visits: "SavedVisits | None"
    pattern: NamePattern
    formats: Sequence[str]
    anonymous: bool
    letterhead: Letterhead

    def run(self, folder: OutputFolder) -> ResultsTable:
        """Estimate and export. However the run ends, the table lists what was finished."""
        prepare_to_enhance()
        photos, table = list(folder.stems), ResultsTable(folder.path)
        table.save()
        if any(FORMATS[name].draws for name in self.formats):
            _prepare_to_draw(on_several_threads=len(photos) > 1)

        def finish(number: int) -> None:
            path = photos[number]
            row, files, is_noteworthy = self._estimate(path, folder.stems[path])
            folder.write(path, files)
            table.add(number, row)
            if is_noteworthy:
                from tqdm import tqdm  # Its `write` keeps the progress bar whole.

                tqdm.write(f"{printable(path)}: {row['message']}", file=sys.stderr)

        share_cores_by_picture()
        finished = in_order(finish, range(len(photos)), min(os.cpu_count() or 1, MAX_WORKERS))
        try:
            for _ in progress_bar(finished, len(photos), "Estimating") if photos[1:] else finished:
                table.save_if_due()
        finally:
            finished.close()
            table.save()
        return table

    def _estimate(self, path: Path, stem: str) -> tuple[ResultRow, Files, bool]:
        """A photo's row and exports, and whether there is a remark that its user must see."""
        file = stem if self.anonymous else printable(path)
        remarks, doubts = [], []
        try:
            photo = read_photo(path, self.pattern)
            key = review_key(path, photo) if self.store else None
            found = self.store.find(key) if self.store and key else Found()
            review, applied = self.flags.over(found.with_draft)
            if self.anonymous:
                applied = [part for part in applied if part not in ("patient", "date", "notes")]
            if applied:
                remarks.append(f"Applied from its saved review: {', '.join(applied)}.")
            if found.offers:
                doubts.append(OTHER_REVIEW)
            examination = examine(path, review, self.model, photo)
            if turn := examination.detection.upright_turn:
                remarks.insert(0, f"Try --turn {TURN_ADVICE.get(turn, turn)}.")
            data = export_data_of(examination, anonymous=self.anonymous)
            visit = self.visits.visit_of(path, key) if self.visits and key else None
            report = report_of([data], visit).issued_by(self.letterhead)
            files: Files = {}
            for export in map(FORMATS.__getitem__, self.formats):
                files |= export.write(report if export.is_report else data)
        except (PhotoError, RefusalError) as error:
            return refused_row(file, [str(error), *doubts, *remarks]), {}, True
        row = estimated_row(file, stem, data.estimate, doubts, remarks)
        return row, files, bool(doubts or remarks)


def _prepare_to_draw(*, on_several_threads: bool) -> None:
    from PySide6 import QtCore, QtGui

    from maculamap_app.drawing.canvas import ensure_application

    ensure_application()
    if on_several_threads:
        build_all_classes(QtCore, QtGui)


@dataclass(frozen=True)
class Flags:
    """The corrections that were given for every photo. Whatever is None is left as saved."""

    placement: Corrections | None = None
    """The crop alone. An empty one asks for the automatic crop."""
    eye: Eye | None = None
    turn: Turn | None = None

    def over(self, saved: Review) -> tuple[Review, list[str]]:
        """The review to estimate with, and the names of the saved parts that it keeps."""
        corrections = saved.corrections.with_turn(self.turn or saved.corrections.turn)
        if self.placement:
            corrections = replace(self.placement, eye=corrections.eye, turn=corrections.turn)
        kept = {
            "patient": saved.patient,
            "date": saved.taken,
            "eye": corrections.eye and not self.eye,
            "turn": corrections.turn is not Turn.NONE and not self.turn,
            "crop": (corrections.crop or corrections.whole) and not self.placement,
            "marks": corrections.fovea or corrections.disc,
            "notes": saved.notes,
        }
        review = replace(saved, corrections=replace(corrections, eye=self.eye or corrections.eye))
        return review, [name for name, is_kept in kept.items() if is_kept]
