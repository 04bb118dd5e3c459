"""Read a DICOM Ophthalmic Thickness Map from its values."""

from pathlib import Path

import numpy as np
import pydicom

from maculamap.arrays import Array
from maculamap.errors import MapError
from maculamap.files import open_file
from maculamap.oct.devices.rasters import even_raster, to_map
from maculamap.oct.form import MapForm
from maculamap.oct.numbers import check_shape
from maculamap.oct.scans import OF_THE_DISC, Scan, ScanHeader, known_device, names_the_disc
from maculamap.photos import dicom

ABSOLUTE_THICKNESS = "111930"
TOTAL_THICKNESS = {
    "111927": "ILM to the ellipsoid zone",
    "111928": "ILM to RPE",
    "111929": "ILM to Bruch's membrane",
}
FOVEA = ("67046006", "T-AA621")
OPTIC_DISC = {"81016008", "T-AA630"}
MACULA_CENTRED = ("111900", "410434001")
BETWEEN_DISC_AND_FOVEA = "111934"
UM_PER_UNIT = {"um": 1, "mm": 1000}
ORIENTATIONS = {"LF": (), "RF": (1,), "LH": (0,), "RH": (0, 1)}
"""The axes to flip, by where rows and columns run. In a photo it is to the left and the feet."""


def list_scans(path: Path) -> list[ScanHeader]:
    with open_file(path) as stream:
        file, details = dicom.parsed(stream, with_pixels=False), dicom.read_dicom_details(stream)
    _boundaries(file)
    named = _texts(file, "Manufacturer", "ManufacturerModelName")
    return [ScanHeader(path, 0, known_device(named) or named or "Unnamed OCT", details)]


def read_scan(header: ScanHeader, _form: MapForm) -> Scan:
    with open_file(header.path) as stream:
        file = dicom.parsed(stream, with_pixels=True)
    check_shape((int(file.get("NumberOfFrames") or 1), file.Rows, file.Columns))
    if not (spacing_mm := dicom.two_lengths(file, "PixelSpacing")):
        raise MapError("This DICOM map does not state its pixel spacing, so its width is unknown.")
    directions = "".join(direction[:1] for direction in file.get("PatientOrientation") or "LF")
    if (axes := ORIENTATIONS.get(directions)) is None:
        raise MapError("This DICOM map is turned on its side; export it upright.")
    thickness_um, scale = _thickness(dicom.decoded(file, file.file_meta.TransferSyntaxUID)[0], file)
    height_mm, width_mm = np.multiply(thickness_um.shape, spacing_mm)
    fovea_mm = None
    if _code(file, "PrimaryAnatomicStructureSequence") in FOVEA and (
        point := file.get("AnatomicStructureReferencePoint")
    ):
        fovea_mm = point[0] * spacing_mm[1], point[1] * spacing_mm[0]
    elif not _may_be_centred_on_the_macula(file):
        raise MapError(
            "This DICOM map is not centred on the macula, and does not state where its fovea is; "
            "use the macular scan."
        )
    source = f"DICOM thickness map, {_boundaries(file)}, {scale}"
    oct_map = to_map(even_raster(thickness_um, width_mm, height_mm, fovea_mm), header, source)
    return Scan(header, oct_map.flipped(axes))


def _boundaries(file: pydicom.Dataset) -> str:
    """Which boundaries the map lies between. Raises MapError unless it is the whole macula's."""
    if _code(file, "OphthalmicThicknessMapTypeCodeSequence") not in (ABSOLUTE_THICKNESS, ""):
        raise MapError("This DICOM map shows deviation from normal; export the thickness itself.")
    codes = {
        _code(file, f"{key}Sequence") for key in ("PrimaryAnatomicStructure", "AnatomicRegion")
    }
    title = _texts(file, "SeriesDescription", "ProtocolName")
    if codes & OPTIC_DISC or names_the_disc(title):
        raise MapError(OF_THE_DISC)
    definition = _code(file, "RetinalThicknessDefinitionCodeSequence")
    if definition and definition not in TOTAL_THICKNESS:
        raise MapError("This DICOM map is of single layers; export the total retinal thickness.")
    return TOTAL_THICKNESS.get(definition, "boundaries not stated")


def _may_be_centred_on_the_macula(file: pydicom.Dataset) -> bool:
    position = _code(file, "RelativeImagePositionCodeSequence")
    if position:
        return position in MACULA_CENTRED
    return _code(file, "PrimaryAnatomicStructureSequence") != BETWEEN_DISC_AND_FOVEA


def _thickness(stored: Array, file: pydicom.Dataset) -> tuple[Array, str]:
    """The stored values in µm, NaN where they are zero or not mapped, and the scale in words."""
    thickness_um, scale = np.full(stored.shape, np.nan), ""
    for mapping in file.get("RealWorldValueMappingSequence", ()):
        if not (um_per_unit := UM_PER_UNIT.get(_code(mapping, "MeasurementUnitsCodeSequence"))):
            continue
        first = mapping.get("RealWorldValueFirstValueMapped", 0)
        mapped = (stored >= first) & (
            stored <= mapping.get("RealWorldValueLastValueMapped", np.inf)
        )
        levels = stored[mapped].astype(int)
        if "RealWorldValueLUTData" in mapping:
            values, scale = np.array(mapping.RealWorldValueLUTData)[levels - first], "µm by table"
        else:
            values = levels * mapping.RealWorldValueSlope + mapping.RealWorldValueIntercept
            scale = f"{um_per_unit * mapping.RealWorldValueSlope:.3g} µm a level"
        thickness_um[mapped] = um_per_unit * values
    if not scale:
        raise MapError("This DICOM map does not state what its values are in µm.")
    return np.where(thickness_um > 0, thickness_um, np.nan), scale


def _texts(file: pydicom.Dataset, *keywords: str) -> str:
    return " ".join(str(file.get(keyword) or "") for keyword in keywords).strip()


def _code(file: pydicom.Dataset, keyword: str) -> str:
    return next((str(item.get("CodeValue", "")) for item in file.get(keyword) or ()), "")
