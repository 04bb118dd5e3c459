"""The exports that are numbers alone: sectors for a spreadsheet, and maps for programs."""

import io
import zipfile

import numpy as np

from maculamap.arrays import pack_arrays
from maculamap.estimate.readings import GRID, region_name
from maculamap.photos.details import Patient
from maculamap.signs.names import Sign
from maculamap.thickness.etdrs import volume_mm3
from maculamap_app.drawing.summary import hatched_regions, sign_fields
from maculamap_app.exports.export_data import ExportData
from maculamap_app.exports.tables import YES_OR_NO, Cell, csv_text

SECTOR_COLUMNS = (
    *("patient_id", "patient_name", "file", "eye"),
    *("region", "estimate", "low_90", "high_90", "unit"),
    *("warnings", "model", "caveat"),
    *("signs", "swelling_score", "exudate_mm", "hatched", "beats_average_eye"),
)
MAPS = "thickness_um", "stages_um", "low_um", "high_um", "rise_um", "hatched"


def sectors_csv(data: ExportData) -> bytes:
    """The sectors and the volume as CSV. A crop without them still has a row, for its signs."""
    estimate, patient = data.estimate, data.patient or Patient()
    who = patient.id, patient.name, data.file_name, estimate.macula.eye
    model, hatched = estimate.model, hatched_regions(estimate)
    about = (
        data.summary.warnings,
        model.manifest.name,
        estimate.caveat,
        *sign_fields(estimate).values(),
    )
    body: list[list[Cell]] = []
    for region, reading in estimate.readings().items():
        values_um = reading.value_um, reading.low_um, reading.high_um
        numbers: list[Cell] = (
            ["volume", *(round(volume_mm3(value), 2) for value in values_um), "mm3"]
            if region == GRID
            else [region_name(region, estimate.macula.directions_eye), *map(round, values_um), "um"]
        )
        flags = YES_OR_NO[region in hatched], YES_OR_NO[not reading.range_only]
        body.append([*who, *numbers, *about, *flags])
    body = body or [[*who, *[None] * 5, *about, None, None]]
    # The byte-order mark is how Excel knows that a name is in UTF-8.
    return csv_text((SECTOR_COLUMNS, *body)).encode("utf-8-sig")


def maps_npz(data: ExportData) -> bytes:
    """The maps, the signs and their masks as npz. The caveat is the archive's comment."""
    estimate, signs = data.estimate, data.signs
    unseen = np.zeros((signs.grid.size_px,) * 2, bool)
    masks = {sign: signs.regions.get(sign, unseen) for sign in Sign} | dict(signs.lesion_masks)
    arrays = {
        **{name: getattr(estimate, name) for name in MAPS},
        "signs": np.array(";".join(signs)),
        "swelling_score": np.array(signs.swelling_score),
        "exudate_mm": np.array(signs.exudate_mm, float),
        **{f"{name}_mask": mask for name, mask in masks.items()},
    }
    buffer = io.BytesIO(pack_arrays(arrays))
    with zipfile.ZipFile(buffer, "a") as archive:
        archive.comment = data.statement.encode()
    return buffer.getvalue()
