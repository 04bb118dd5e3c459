"""Draw a map as the dark overlay that the paper calls a heightmap; `overlay` reads one back."""

from maculamap.arrays import Array, filled, to_uint8
from maculamap.thickness.colours import TOPCON
from maculamap.thickness.overlay import OPACITY

PLAIN_GREY = 10.0
"""Light enough that no channel is clipped."""


def draw_heightmap(thickness_um: Array, grey: Array | float = PLAIN_GREY) -> Array:
    return to_uint8(OPACITY * TOPCON.colours_at(thickness_um) + grey)


def grey_under(heightmap: Array) -> Array:
    """Every colour of the scale but its darkest has one channel at full strength."""
    grey: Array = heightmap.max(axis=-1, keepdims=True) - OPACITY * 255
    return grey


def heightmap_of(truth_um: Array, overlay: Array | None) -> Array:
    """The device's own overlay where there is one."""
    return draw_heightmap(filled(truth_um)) if overlay is None else overlay
