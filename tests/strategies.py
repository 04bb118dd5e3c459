"""Random inputs that the property tests share."""

import numpy as np
from hypothesis import settings
from hypothesis import strategies as st

from maculamap import Corrections, Eye, Point, Square

quick = settings(max_examples=40)
shares = st.floats(0, 1)
seeds = st.integers(0, 2**32 - 1)
points = st.builds(Point, st.floats(-300, 1000), st.floats(-300, 1000))
squares = st.builds(Square, points, st.floats(8, 3000))
eyes = st.none() | st.sampled_from(Eye)
corrections = st.builds(
    Corrections, st.none() | squares, st.none() | points, st.none() | points, eyes, st.booleans()
)


def random_map(seed, blank_share=0.0):
    rng = np.random.default_rng(seed)
    values_um = rng.uniform(0, 500, (8, 8)).repeat(16, 0).repeat(16, 1).astype(np.float32)
    return np.where(rng.random((128, 128)) < blank_share, np.nan, values_um)
