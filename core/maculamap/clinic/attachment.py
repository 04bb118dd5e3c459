"""An OCT map that the user attached to a photo, in the form that the store keeps."""

import math
from dataclasses import dataclass, field
from datetime import date

import numpy as np

from maculamap.errors import RefusalError
from maculamap.geometry.grid import FIELD_MM
from maculamap.geometry.laterality import Eye
from maculamap.geometry.shapes import MIDDLE, Place
from maculamap.oct.maps import SCAN_LIMITS_MM, OctMap
from maculamap.oct.mismatch import Mismatch
from maculamap.oct.scans import ScanHeader
from maculamap.photos.details import Details, Patient
from maculamap.thickness.etdrs import Sector

STORED_TYPE = np.dtype("<f4")


@dataclass(frozen=True)
class Attachment:
    """An OCT map's values, without its file's name: that may name a patient, or move."""

    values: bytes = field(repr=False)
    """A square of any side, row by row."""
    description: str
    eye: Eye | None = None
    field_mm: float = FIELD_MM
    fovea: Place = MIDDLE
    is_confirmed: bool = False
    """Whether the user has vouched for the eye, the field and the fovea as they stand here."""
    device: str = ""
    patient: Patient | None = field(default=None, repr=False)
    """Whose scan the file says it is."""
    dates: tuple[date, ...] = field(default=(), repr=False)
    """The scan's date, or both readings of one such as 3/4/2024."""
    printed_um: tuple[tuple[Sector, float], ...] = ()
    """The sector means that the device's report prints."""

    def __post_init__(self) -> None:
        if not self.oct_map.thickness_um.size:
            raise ValueError("an OCT map is empty")
        if not SCAN_LIMITS_MM[0] <= self.field_mm <= SCAN_LIMITS_MM[1]:
            raise ValueError("an OCT map has an impossible width")

    @classmethod
    def from_map(cls, oct_map: OctMap, header: ScanHeader | None = None) -> "Attachment":
        return cls(
            oct_map.thickness_um.astype(STORED_TYPE).tobytes(),
            oct_map.description,
            oct_map.eye,
            oct_map.field_mm,
            oct_map.fovea,
            device=oct_map.device,
            patient=header.details.patient if header else None,
            dates=header.dates if header else (),
            printed_um=tuple(oct_map.printed_um.items()),
        )

    def mismatch_with(self, photo: Details) -> Mismatch:
        return Mismatch.between(photo, self.patient, self.eye, self.dates)

    @property
    def oct_map(self) -> OctMap:
        values = np.frombuffer(self.values, STORED_TYPE)
        thickness_um = values.reshape((math.isqrt(values.size),) * 2)
        return OctMap(
            thickness_um,
            self.description,
            self.field_mm,
            self.eye,
            self.fovea,
            device=self.device,
            printed_um=dict(self.printed_um),
        )

    def confirmed_map(self) -> OctMap:
        """The map for a comparison. Raises RefusalError until the user has confirmed it."""
        if not (self.is_confirmed and self.eye):
            raise RefusalError(
                "There is no difference to show until the OCT's eye, scale and centre are "
                "confirmed."
            )
        return self.oct_map
