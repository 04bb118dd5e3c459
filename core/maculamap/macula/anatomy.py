"""What the positions of fovea and disc say about an eye."""

import math
from dataclasses import dataclass

from maculamap.geometry.grid import FIELD_MM
from maculamap.geometry.laterality import Eye
from maculamap.geometry.shapes import Point, Square

DISC_FOVEA_MM = 4.76


@dataclass(frozen=True)
class Landmarks:
    fovea: Point
    disc: Point

    @property
    def distance_px(self) -> float:
        return math.dist(self.fovea, self.disc)

    @property
    def px_per_mm(self) -> float:
        return self.distance_px / DISC_FOVEA_MM

    @property
    def tilt_degrees(self) -> float:
        """How far the line from fovea to disc is from level."""
        return math.degrees(
            math.atan2(abs(self.disc.y - self.fovea.y), abs(self.disc.x - self.fovea.x))
        )

    @property
    def eye(self) -> Eye:
        """The disc is nasal of the fovea, which is to the right in a photo of a right eye."""
        return Eye.OD if self.disc.x > self.fovea.x else Eye.OS

    @property
    def crop(self) -> Square:
        """The 7 mm around the fovea."""
        return Square(self.fovea, FIELD_MM * self.px_per_mm)
