"""Points and squares in a photo's pixels."""

from dataclasses import dataclass
from typing import NamedTuple

Place = tuple[float, float]
"""A position in a square: fractions of its side, across and down from its upper left corner."""
MIDDLE: Place = (0.5, 0.5)


class Point(NamedTuple):
    """A position in the upright photo's full-size pixels: `x` to the right, and `y` down.

    (0, 0) is the photo's upper left corner, so the first pixel's centre is (0.5, 0.5).
    """

    x: float
    y: float


@dataclass(frozen=True)
class Square:
    """An upright square of a photo, such as a crop. It may reach past the photo's edge.

    Args:
        centre: Its middle, as a `Point`.
        size_px: The length of its side, in the photo's full-size pixels.
    """

    centre: Point
    size_px: float

    @property
    def corner(self) -> Point:
        """The upper left corner."""
        return self.point_at(0, 0)

    def point_at(self, across: float, down: float) -> Point:
        """The point at these fractions of the square's side, counted from its upper left."""
        return Point(
            self.centre.x + (across - 0.5) * self.size_px,
            self.centre.y + (down - 0.5) * self.size_px,
        )

    def fractions_of(self, point: Point) -> Place:
        """The inverse of `point_at`."""
        return (point.x - self.corner.x) / self.size_px, (point.y - self.corner.y) / self.size_px
