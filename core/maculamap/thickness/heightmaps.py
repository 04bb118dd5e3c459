"""Draw a map as the dark overlay that the paper calls a heightmap; `overlay` reads one back."""

from maculamap.arrays import Array, filled, to_uint8
from maculamap.thickness.colours import TOPCON
from maculamap.thickness.overlay import OPACITY

PLAIN_GREY = 10.0
"""A grey that is light enough for no channel to be clipped."""


def draw_heightmap(thickness_um: Array, grey: Array | float = PLAIN_GREY) -> Array:
    return to_uint8(OPACITY * TOPCON.colours_at(thickness_um) + grey)


def grey_under(heightmap: Array) -> Array:
    """The grey beneath an overlay. All but the scale's darkest colours have one full channel."""
    grey: Array = heightmap.max(axis=-1, keepdims=True) - OPACITY * 255
    return grey


def heightmap_of(truth_um: Array, overlay: Array | None) -> Array:
    """A pair's heightmap: the device's own overlay where there is one, and else a drawn one."""
    return draw_heightmap(filled(truth_um)) if overlay is None else overlay
