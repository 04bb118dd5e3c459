"""`results.csv`: a row for each input."""

from maculamap.estimate.estimator import Estimate
from maculamap.geometry.laterality import Eye
from maculamap.thickness.etdrs import Sector
from maculamap_app.exports.tables import Cell

RESULTS_FILE = "results.csv"
SECTORS = [sector.name_in(Eye.OS) for sector in Sector]
COLUMNS = [
    *("file", "status", "message", "result", "eye"),
    *("fovea_x", "fovea_y", "disc_x", "disc_y", "crop_size"),
    *(f"{sector}{part}_um" for sector in SECTORS for part in ("", "_low", "_high")),
    *("model", "caveat"),
]

Row = dict[str, Cell]


def refused_row(file: str, message: str) -> Row:
    return {"file": file, "status": "refused", "message": message}


def is_refused(row: Row) -> bool:
    return row["status"] == "refused"


def estimated_row(file: str, stem: str, estimate: Estimate) -> Row:
    macula = estimate.macula
    row: Row = {
        "file": file,
        "status": "warning" if estimate.warnings else "ok",
        "message": " ".join(estimate.warnings),
        "result": stem,
        "eye": macula.eye,
        "crop_size": round(macula.crop.size_px, 1),
        "model": estimate.model.manifest.name,
        "caveat": estimate.model.caveat,
    }
    for name, point in (("fovea", macula.fovea), ("disc", macula.disc)):
        if point:
            row |= {f"{name}_x": round(point.x, 1), f"{name}_y": round(point.y, 1)}
    for name, reading in estimate.sectors().items():
        row[f"{name}_um"] = round(reading.value_um)
        row[f"{name}_low_um"] = round(reading.low_um)
        row[f"{name}_high_um"] = round(reading.high_um)
    return row
