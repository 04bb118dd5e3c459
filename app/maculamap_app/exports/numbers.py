"""The exports that are numbers alone: sectors for a spreadsheet, and maps for programs."""

import io
import zipfile

from maculamap.arrays import pack_arrays
from maculamap.estimate.readings import GRID, Reading
from maculamap.photos.details import Patient
from maculamap.thickness.etdrs import volume_mm3
from maculamap_app.exports.export_data import ExportData
from maculamap_app.exports.tables import Cell, csv_text

SECTOR_COLUMNS = (
    *("patient_id", "patient_name", "file", "eye"),
    *("region", "estimate", "low_90", "high_90", "unit"),
    *("warnings", "model", "caveat"),
)
MAPS = "thickness_um", "stages_um", "low_um", "high_um"


def sectors_csv(data: ExportData) -> bytes:
    """The sectors as CSV. One where the model does not beat the average eye has no estimate."""
    estimate, patient = data.estimate, data.patient or Patient()
    who = patient.id, patient.name, data.file_name, estimate.macula.eye
    about = " ".join(estimate.warnings), estimate.model.manifest.name, estimate.model.caveat

    def numbers(reading: Reading) -> list[Cell]:
        value = None if reading.range_only else round(reading.value_um)
        return [value, round(reading.low_um), round(reading.high_um), "um"]

    rows: list[list[Cell]] = [[name, *numbers(r)] for name, r in estimate.sectors().items()]
    if grid := estimate.readings().get(GRID):
        value, low, high = (
            round(volume_mm3(v), 2) for v in (grid.value_um, grid.low_um, grid.high_um)
        )
        rows.append(["volume", None if grid.range_only else value, low, high, "mm3"])
    body = [[*who, *row, *about] for row in rows or [[None] * 5]]
    # The byte-order mark is how Excel knows that a name is in UTF-8.
    return csv_text((SECTOR_COLUMNS, *body)).encode("utf-8-sig")


def maps_npz(data: ExportData) -> bytes:
    """The maps as npz. The caveat is the archive's comment, so that every entry is numeric."""
    buffer = io.BytesIO(pack_arrays({name: getattr(data.estimate, name) for name in MAPS}))
    with zipfile.ZipFile(buffer, "a") as archive:
        archive.comment = data.statement.encode()
    return buffer.getvalue()
