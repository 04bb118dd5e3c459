"""How far an estimate is from the OCT map that was attached to its photo."""

import math
from dataclasses import dataclass
from functools import lru_cache

import numpy as np

from maculamap.arrays import Array
from maculamap.clinic.attachment import Attachment
from maculamap.clinic.examination import Examination
from maculamap.datasets.fingerprints import KnownPhotos, augmented_hashes
from maculamap.errors import RefusalError
from maculamap.estimate.estimator import Estimate
from maculamap.estimate.model import Model
from maculamap.estimate.readings import Reading
from maculamap.geometry.grid import Grid
from maculamap.macula.placement import Macula
from maculamap.thickness.colours import MAX_THICKNESS_UM
from maculamap.thickness.etdrs import EtdrsGrid, sector_means

NOT_CONFIRMED = (
    "There is no difference to show until the OCT's eye, scale and centre are confirmed."
)


@dataclass(frozen=True)
class SectorError:
    estimate: Reading
    oct_um: float
    average_eye_um: float


@dataclass(frozen=True, eq=False)
class Agreement:
    oct_um: Array
    """Laid on the estimate's field, fovea on fovea."""
    grid: EtdrsGrid
    """On that field."""
    difference_um: Array
    """The estimate minus the OCT, and NaN where either has no value."""
    error_um: float
    average_eye_error_um: float
    """Both are mean absolute errors over the same pixels."""
    covered_percent: float
    """Of those pixels, how many have the OCT inside the 90% interval."""
    sectors: dict[str, SectorError]
    """By clinical name. A sector that is too blank in either map is left out."""
    is_training_photo: bool
    model_device: str


def agreement_of(examination: Examination, attached: Attachment) -> Agreement:
    """Raises RefusalError unless the two maps are known to show the same place of the same side."""
    estimate = examination.estimate
    if not (attached.is_confirmed and attached.eye):
        raise RefusalError(NOT_CONFIRMED)
    if estimate is None:
        raise RefusalError("There is no estimate to compare with the OCT.")
    _check_eye(estimate.macula, attached)
    oct_um = _laid_on(estimate.macula, attached)
    difference_um = estimate.thickness_um - oct_um
    both = np.isfinite(difference_um)
    if not both.any():
        raise RefusalError("The OCT map and the estimate do not overlap; check both centres.")
    # The interval ends at the top of the scale, which stands for anything above it.
    on_scale_um = np.minimum(oct_um, MAX_THICKNESS_UM)
    is_covered = (estimate.low_um <= on_scale_um) & (on_scale_um <= estimate.high_um)
    return Agreement(
        oct_um=oct_um,
        grid=EtdrsGrid(estimate.macula.field_mm, *estimate.macula.fovea_place),
        difference_um=difference_um,
        error_um=float(abs(difference_um[both]).mean()),
        average_eye_error_um=float(abs(estimate.average_eye_um - oct_um)[both].mean()),
        covered_percent=100 * float(is_covered[both].mean()),
        sectors=_sector_errors(estimate, attached),
        is_training_photo=_is_training_photo(examination, estimate),
        model_device=estimate.model.manifest.oct_device,
    )


def _check_eye(macula: Macula, attached: Attachment) -> None:
    if macula.eye is None:
        raise RefusalError("Set the photo's eye, so that it can be checked against the OCT's.")
    if macula.eye is not attached.eye:
        raise RefusalError(
            f"The OCT is of the other eye: it is {attached.eye}, and the photo is {macula.eye}. "
            "They are not compared."
        )
    if macula.pictured_eye not in (None, attached.eye):
        raise RefusalError(
            f"The photo looks like {macula.pictured_eye}, so it may be mirrored or of the other "
            "eye, and is not compared with this OCT."
        )


def _laid_on(macula: Macula, attached: Attachment) -> Array:
    return attached.oct_map.on(Grid(128, macula.field_mm), macula.fovea_place)


def _sector_errors(estimate: Estimate, attached: Attachment) -> dict[str, SectorError]:
    if estimate.macula.grid is None:
        return {}
    readings = estimate.readings()
    average_eye_um = sector_means(estimate.average_eye_um, estimate.macula.grid)
    return {
        sector.name_in(attached.eye): SectorError(readings[sector], oct_um, average_eye_um[sector])
        for sector, oct_um in sector_means(attached.thickness_um, attached.grid).items()
        if sector in readings and not math.isnan(oct_um)
    }


def _is_training_photo(examination: Examination, estimate: Estimate) -> bool:
    """A fingerprint is of a crop, so the crops that training would have made are tried too."""
    photo, found = examination.photo, examination.survey.landmarks
    squares = estimate.macula.crop, photo.central_square, *([found.crop] if found else [])
    known = _training_photos(estimate.model)
    return any(
        known.recognise(augmented_hashes(photo.patch(one, 128))) is not None for one in squares
    )


@lru_cache(maxsize=1)
def _training_photos(model: Model) -> KnownPhotos:
    return KnownPhotos(model.manifest.all_fingerprints)
