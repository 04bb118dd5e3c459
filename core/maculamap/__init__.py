"""Estimate the macula's thickness from a colour fundus photo.

from maculamap import Estimator

estimate = Estimator().estimate("photo.jpg")
estimate.thickness_um, estimate.low_um, estimate.high_um
"""

from maculamap.errors import MaculaMapError, PhotoError, RefusalError
from maculamap.estimate.estimator import Estimate, Estimator
from maculamap.macula.placement import Corrections
from maculamap.photos.details import Eye
from maculamap.photos.photo import Point, Square

__all__ = [
    "Corrections",
    "Estimate",
    "Estimator",
    "Eye",
    "MaculaMapError",
    "PhotoError",
    "Point",
    "RefusalError",
    "Square",
]
