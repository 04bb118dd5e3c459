"""What the positions of fovea and disc say about an eye."""

import math
from dataclasses import dataclass

from maculamap.geometry.grid import FIELD_MM
from maculamap.geometry.laterality import Eye
from maculamap.geometry.shapes import Point, Square

DISC_FOVEA_MM = 4.76
DISC_FOVEA_TOLERANCE_MM = 3 * 0.34
MAX_TILT_DEGREES = 40


@dataclass(frozen=True)
class Landmarks:
    """The centres of the fovea and the optic disc, in a photo's pixels."""

    fovea: Point
    disc: Point

    @property
    def distance_px(self) -> float:
        return math.dist(self.fovea, self.disc)

    @property
    def px_per_mm(self) -> float:
        return self.distance_px / DISC_FOVEA_MM

    @property
    def dip_degrees(self) -> float:
        """How far the fovea lies below the disc's level: about 7° in an upright photo."""
        return math.degrees(math.atan2(self.fovea.y - self.disc.y, abs(self.disc.x - self.fovea.x)))

    @property
    def is_level(self) -> bool:
        """Whether the disc lies to one side of the fovea, so that its side gives the eye."""
        return abs(self.dip_degrees) <= MAX_TILT_DEGREES

    @property
    def eye(self) -> Eye:
        """The disc is nasal of the fovea, which is to the right in a photo of a right eye."""
        return Eye.OD if self.disc.x > self.fovea.x else Eye.OS

    @property
    def crop(self) -> Square:
        """The 7 mm around the fovea."""
        return Square(self.fovea, FIELD_MM * self.px_per_mm)

    def scale(self, stated_mm_per_px: float | None) -> float:
        """Pixels per mm. A file's spacing is often the sensor's, so it counts only if it fits."""
        if stated_mm_per_px:
            stated_distance_mm = self.distance_px * stated_mm_per_px
            if abs(stated_distance_mm - DISC_FOVEA_MM) <= DISC_FOVEA_TOLERANCE_MM:
                return 1 / stated_mm_per_px
        return self.px_per_mm
