"""Estimate the macula's thickness from a colour fundus photo.

from maculamap import Estimator

estimate = Estimator().estimate("photo.jpg")
estimate.thickness_um, estimate.low_um, estimate.high_um
"""

from importlib import import_module
from typing import TYPE_CHECKING

from maculamap.errors import MaculaMapError, PhotoError, RefusalError

if TYPE_CHECKING:
    from maculamap.estimate.estimator import Estimate, Estimator
    from maculamap.geometry.laterality import Eye
    from maculamap.geometry.shapes import Point, Square
    from maculamap.macula.placement import Corrections
    from maculamap.macula.turns import Turn
    from maculamap.signs.names import Sign

__all__ = [
    "Corrections",
    "Estimate",
    "Estimator",
    "Eye",
    "MaculaMapError",
    "PhotoError",
    "Point",
    "RefusalError",
    "Sign",
    "Square",
    "Turn",
]

_MODULES = {
    "Corrections": "macula.placement",
    "Estimate": "estimate.estimator",
    "Estimator": "estimate.estimator",
    "Eye": "geometry.laterality",
    "Point": "geometry.shapes",
    "Sign": "signs.names",
    "Square": "geometry.shapes",
    "Turn": "macula.turns",
}


def __getattr__(name: str) -> object:
    """Import a public name at first use, so that a program can set up NumPy and OpenCV first."""
    if name not in _MODULES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f"{__name__}.{_MODULES[name]}"), name)


def __dir__() -> list[str]:
    return __all__
