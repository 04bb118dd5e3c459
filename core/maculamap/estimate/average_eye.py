"""The average eye as it is shown beside a model's map."""

import numpy as np

from maculamap.arrays import Array, fill_blanks
from maculamap.estimate.maps import Maps, smooth_template


def smooth_average_eye(maps: Maps) -> Array:
    """The average eye without the speckle of a median, which no model's map has."""
    known = np.isfinite(maps.average_eye_um)
    return np.where(known, smooth_template(fill_blanks(maps.average_eye_um, known)), np.nan)
