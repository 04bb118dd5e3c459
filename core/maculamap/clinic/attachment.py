"""An OCT map that the user attached to a photo, and what they say about it."""

from dataclasses import dataclass, field

import numpy as np

from maculamap.arrays import Array
from maculamap.estimate.enhancement import CROP_PX
from maculamap.geometry.grid import FIELD_MM
from maculamap.geometry.laterality import Eye
from maculamap.thickness.etdrs import EtdrsGrid

SCAN_LIMITS_MM = (2.0, 24.0)
STORED_TYPE = np.dtype("<f4")


@dataclass(frozen=True)
class Attachment:
    """It holds the values, not the file's name: that may name a patient, and the file may move."""

    values: bytes = field(repr=False)
    description: str
    """How the file was read."""
    eye: Eye | None = None
    field_mm: float = FIELD_MM
    fovea: tuple[float, float] = (0.5, 0.5)
    """Fractions of the map's side, from its upper left corner."""
    is_confirmed: bool = False
    """The user has vouched for the eye, the field and the fovea as they stand here."""

    def __post_init__(self) -> None:
        if len(self.values) != CROP_PX**2 * STORED_TYPE.itemsize:
            raise ValueError("an OCT map has the wrong size")
        if not SCAN_LIMITS_MM[0] <= self.field_mm <= SCAN_LIMITS_MM[1]:
            raise ValueError("an OCT map has an impossible width")

    @classmethod
    def of(cls, thickness_um: Array, description: str) -> "Attachment":
        return cls(thickness_um.astype(STORED_TYPE).tobytes(), description)

    @property
    def thickness_um(self) -> Array:
        return np.frombuffer(self.values, STORED_TYPE).reshape(CROP_PX, CROP_PX)

    @property
    def grid(self) -> EtdrsGrid:
        return EtdrsGrid(self.field_mm, *self.fovea)
