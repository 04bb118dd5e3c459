"""What the user may say about a map's file where its content does not, such as its colour scale."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from enum import StrEnum
from itertools import pairwise

import cv2
import numpy as np
from PIL import ImageColor

from maculamap.arrays import Array
from maculamap.errors import MapError
from maculamap.geometry.grid import FIELD_MM
from maculamap.thickness.colours import TOPCON, ColourScale, even_scale, opencv_colours

AVERAGE_MM_PER_DEGREE = 0.29
"""In an eye of average length. It is offered to the user, and no reader takes it by itself."""
DEGREE_LIMITS_MM = (0.2, 0.45)

PALETTES = {
    "jet": cv2.COLORMAP_JET,
    "turbo": cv2.COLORMAP_TURBO,
    "viridis": cv2.COLORMAP_VIRIDIS,
    "plasma": cv2.COLORMAP_PLASMA,
    "inferno": cv2.COLORMAP_INFERNO,
    "magma": cv2.COLORMAP_MAGMA,
    "parula": cv2.COLORMAP_PARULA,
}
SCALE_NAMES = ("topcon", *PALETTES)
FROM_A_BAR = "colour bar's"
"""The name of a scale that was taken from a picture of the device's own bar."""
SAME_COLOUR = 12.0
"""The RGB distance within which two colours cannot be told apart in a JPEG."""
MAX_AMBIGUOUS_SHARE = 0.25

Limits = tuple[float, float]


class MapKind(StrEnum):
    AUTOMATIC = "automatic"
    OVERLAY = "overlay"
    """Topcon's dark, translucent colours over a picture of the vessels."""
    COLOURS = "colours"
    """Opaque colours of one scale."""
    MICROMETRES = "micrometres"


@dataclass(frozen=True)
class MapForm:
    kind: MapKind = MapKind.AUTOMATIC
    scale: ColourScale | None = None
    """A colour map's scale, from `oct.scales`. It is never guessed."""
    um_per_unit: float | None = None
    """The unit of a file of numbers or of grey levels."""
    field_mm: float = FIELD_MM
    """The side of a bare map. A device's file or report states its own."""
    mm_per_degree: float | None = None
    """A degree's length on the retina, for a file that states only angles."""
    device: str = ""
    """The name of the marked layout to read pages with. Without it, the one that fits is used."""

    def __post_init__(self) -> None:
        if self.um_per_unit is not None and not 0 < self.um_per_unit < math.inf:
            raise MapError("The µm per unit must be a number above zero.")


AUTOMATIC = MapForm()


def named_scale(name: str, limits_um: Limits | None = None) -> ColourScale:
    """The scale of this name. Only Topcon's has ends of its own; programs stretch the others."""
    key = name.strip().casefold()
    if key not in SCALE_NAMES:
        raise MapError(f"There is no colour scale named {name}; use {', '.join(SCALE_NAMES)}.")
    if key == "topcon":
        stops = np.interp(TOPCON.stops_um, TOPCON.limits_um, limits_um or TOPCON.limits_um)
        return _checked(ColourScale(TOPCON.name, tuple(stops.tolist()), TOPCON.colours))
    if limits_um is None:
        raise MapError(f"The {key} scale needs the µm at its two ends.")
    return _checked(even_scale(key, opencv_colours(PALETTES[key], 256), limits_um))


def versions_of(scale: ColourScale) -> tuple[ColourScale, ...]:
    """The variants of a scale. Matplotlib's jet is about 1% off that of MATLAB and OpenCV."""
    if scale.name != "jet":
        return (scale,)
    from matplotlib import colormaps

    colours = colormaps["jet"](np.arange(256), bytes=True)[:, :3]
    return scale, even_scale(scale.name, colours, scale.limits_um)


def custom_scale(stops_um: Sequence[float], colours: Sequence[str]) -> ColourScale:
    """A scale from stops and CSS colours, such as `#00ff80`, `rgb(0, 255, 128)` or `navy`."""
    if len(stops_um) != len(colours) or len(colours) < 2:
        raise MapError("A colour scale needs two stops or more, and one colour for each.")
    try:
        rgbs = [ImageColor.getrgb(colour.strip()) for colour in colours]
    except ValueError as error:
        raise MapError(f"The scale has an {error}; write a colour like #00ff80.") from error
    return _checked(ColourScale("custom", tuple(stops_um), tuple((c[0], c[1], c[2]) for c in rgbs)))


def bar_colours(rgb: Array) -> Array:
    """The colours along a picture of a bar, from its left or lower end."""
    lying = rgb if rgb.shape[1] >= rgb.shape[0] else np.rot90(rgb, -1)
    third = len(lying) // 3
    colours: Array = np.median(lying[third : len(lying) - third], axis=0).astype(np.uint8)
    # The median takes out ticks and the frame.
    return cv2.medianBlur(np.pad(colours, ((2, 2), (0, 0)), "reflect")[None], 5)[0, 2:-2]


def scale_from_bar(rgb: Array, limits_um: Limits) -> ColourScale:
    """The scale in a picture of the bar alone. The first limit is that of its left or lower end."""
    colours = bar_colours(rgb)
    if limits_um[0] > limits_um[1]:
        colours, limits_um = colours[::-1], (limits_um[1], limits_um[0])
    return _checked(even_scale(FROM_A_BAR, colours, limits_um))


def _checked(scale: ColourScale) -> ColourScale:
    if not all(-math.inf < low < high < math.inf for low, high in pairwise(scale.stops_um)):
        raise MapError("The µm of a colour scale must rise from its first stop to its last.")
    shares = np.linspace(0, 1, 256)
    colours = scale.colours_at(np.interp(shares, (0, 1), scale.limits_um))
    are_alike = np.linalg.norm(colours - colours[:, None], axis=2) < SAME_COLOUR
    if (are_alike & (shares - shares[:, None] > MAX_AMBIGUOUS_SHARE)).any():
        raise MapError(
            "The colour scale has one colour for very different thicknesses; "
            "if it is a picture, crop it to the bar alone."
        )
    return scale
