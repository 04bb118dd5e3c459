"""Read the heightmap pictures that the paper's generator paints as micrometres."""

from collections.abc import Sequence

import numpy as np

from maculamap.arrays import Array, resize_square, to_uint8
from maculamap.bundles.manifest import Method
from maculamap.estimate.outputs import Output, right_eye_score
from maculamap.thickness.overlay import read_overlay

READING_PX, READ_MAP_PX = 64, 32
"""A generated picture is read coarsely, because its finer detail is invented."""
PLAIN_OFFSET_UM = 40.0
"""A picture says nothing of its own uncertainty, so its interval is the same everywhere."""


def read_pictures(stages: Sequence[Array], method: Method) -> Output:
    """The output that these pictures, with levels from 0 to 1, amount to."""
    pictures = [to_uint8(255 * stage) for stage in stages]
    read_um = (read_overlay(resize_square(picture, READING_PX)) for picture in pictures)
    stages_um = np.stack([resize_square(one, READ_MAP_PX) for one in read_um])
    offset_um = np.full_like(stages_um[-1], PLAIN_OFFSET_UM)
    laterality = right_eye_score(stages_um[-1])
    return Output(stages_um, offset_um, offset_um, laterality, method, pictures[-1])
