"""The maps as NumPy arrays, for programs."""

import io
import zipfile

from maculamap.arrays import pack_arrays
from maculamap_app.exports.export_data import ExportData

MAPS = "thickness_um", "stages_um", "low_um", "high_um"


def maps_npz(data: ExportData) -> bytes:
    """The maps as npz. The caveat is the archive's comment, so that every entry is numeric."""
    buffer = io.BytesIO(pack_arrays({name: getattr(data.estimate, name) for name in MAPS}))
    with zipfile.ZipFile(buffer, "a") as archive:
        archive.comment = data.statement.encode()
    return buffer.getvalue()
