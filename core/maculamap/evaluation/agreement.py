"""Compare one estimate with an OCT map of the same eye."""

import math
from dataclasses import dataclass
from functools import lru_cache

from maculamap.arrays import Array
from maculamap.datasets.fingerprints import FINGERPRINT_CROP_PX, KnownPhotos, augmented_hashes
from maculamap.errors import RefusalError
from maculamap.estimate.estimator import Estimate
from maculamap.estimate.model import Model
from maculamap.estimate.readings import Reading
from maculamap.geometry.grid import Grid
from maculamap.geometry.laterality import Eye
from maculamap.geometry.shapes import Square
from maculamap.macula.detection import Detection
from maculamap.macula.placement import Macula
from maculamap.oct.maps import OctMap
from maculamap.photos.photo import Photo
from maculamap.stats.oct_error import CaseError, case_error, signed_error_um
from maculamap.thickness.etdrs import EtdrsGrid, sector_means


@dataclass(frozen=True)
class SectorError:
    """One sector's mean in µm: as estimated, as measured, and in the model's average eye."""

    estimate: Reading
    oct_um: float
    average_eye_um: float
    is_printed: bool = False
    """Whether `oct_um` is the device's own figure, and not a mean read off its map."""


@dataclass(frozen=True, eq=False)
class Agreement:
    """One estimate against an OCT. Its maps are in µm, and shaped like the estimate's."""

    oct_um: Array
    """The OCT on the estimate's grid, fovea on fovea."""
    grid: EtdrsGrid
    difference_um: Array
    """The estimate minus the OCT, and NaN where either has no value."""
    error: CaseError
    sectors: dict[str, SectorError]
    """The sectors by clinical name, without those that are too blank in either map."""


def agreement_of(estimate: Estimate | None, oct_map: OctMap) -> Agreement:
    """Raises RefusalError unless the two maps show the same place of the same side."""
    if estimate is None:
        raise RefusalError("There is no estimate to compare with the OCT.")
    macula = estimate.macula
    _check_eye(macula, oct_map.eye)
    oct_um = oct_map.on(Grid(len(estimate.thickness_um), macula.field_mm), macula.fovea_place)
    error = case_error(
        oct_um, estimate.thickness_um, estimate.low_um, estimate.high_um, estimate.average_eye_um
    )
    if not error.values:
        raise RefusalError("The OCT map and the estimate do not overlap; check both centres.")
    return Agreement(
        oct_um=oct_um,
        grid=EtdrsGrid(macula.field_mm, *macula.fovea_place),
        difference_um=signed_error_um(estimate.thickness_um, oct_um),
        error=error,
        sectors=_sector_errors(estimate, oct_map),
    )


@lru_cache(maxsize=1)
def is_training_photo(photo: Photo, detection: Detection, crop: Square, model: Model) -> bool:
    """Whether the model learned from this photo, at this crop or one that training would make."""
    squares = [crop, photo.central_square]
    if detection.landmarks:
        squares.append(detection.landmarks.crop)
    known = KnownPhotos(model.manifest.all_fingerprints)
    hashes = b"".join(augmented_hashes(photo.patch(one, FINGERPRINT_CROP_PX)) for one in squares)
    return known.recognise(hashes) is not None


def _check_eye(macula: Macula, oct_eye: Eye | None) -> None:
    if macula.eye is None:
        raise RefusalError("Set the photo's eye, so that it can be checked against the OCT's.")
    if oct_eye is None:
        raise RefusalError("Set the OCT's eye, so that it can be checked against the photo's.")
    if macula.eye is not oct_eye:
        raise RefusalError(
            f"The OCT is of the other eye: it is {oct_eye}, and the photo is {macula.eye}. "
            "They are not compared."
        )
    if macula.pictured_eye not in (None, oct_eye):
        raise RefusalError(
            f"The photo looks like {macula.pictured_eye}, so it may be mirrored or of the other "
            "eye, and is not compared with this OCT."
        )


def _sector_errors(estimate: Estimate, oct_map: OctMap) -> dict[str, SectorError]:
    if estimate.macula.grid is None:
        return {}
    readings = estimate.readings()
    average_eye_um = sector_means(estimate.average_eye_um, estimate.macula.grid)
    measured_um = {**sector_means(oct_map.thickness_um, oct_map.etdrs_grid), **oct_map.printed_um}
    return {
        sector.name_in(oct_map.eye): SectorError(
            readings[sector], oct_um, average_eye_um[sector], sector in oct_map.printed_um
        )
        for sector, oct_um in measured_um.items()
        if sector in readings and not math.isnan(oct_um)
    }
