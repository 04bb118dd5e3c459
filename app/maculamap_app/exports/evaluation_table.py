"""An evaluation as CSV, with a row for each scored photo."""

from maculamap.datasets.sectors import SECTOR_COLUMNS
from maculamap.evaluation.eyes import EyeResult
from maculamap.evaluation.results import Evaluation
from maculamap_app.exports.tables import SECTOR_READING_COLUMNS, Cell, csv_text, sector_cells

COLUMNS = [
    *("file", "patient", "eye"),
    *SECTOR_READING_COLUMNS,
    *SECTOR_COLUMNS.values(),
    *("oct_device", "error_um", "average_eye_error_um", "model", "caveat"),
    *("signs", "swelling_score"),
]


def evaluation_csv(evaluation: Evaluation) -> bytes:
    shared = {"model": evaluation.model, "caveat": evaluation.caveat}
    rows = (_cells(eye) | shared for eye in evaluation.eyes)
    return csv_text([COLUMNS, *([row.get(name) for name in COLUMNS] for row in rows)]).encode()


def _cells(eye: EyeResult) -> dict[str, Cell]:
    return {
        "file": eye.file,
        "patient": eye.patient,
        "eye": eye.eye,
        **sector_cells(eye.sectors),
        **{SECTOR_COLUMNS[name]: round(value_um) for name, value_um in eye.oct_um.items()},
        "oct_device": eye.oct_device,
        "error_um": round(eye.error_um, 1),
        "average_eye_error_um": round(eye.average_eye_error_um, 1),
        "signs": ";".join(eye.signs),
        "swelling_score": None if eye.swelling_score is None else round(eye.swelling_score, 2),
    }
