import numpy as np
import pytest

from maculamap.arrays import fill_blanks

STEPS_MM = ((np.arange(128, dtype=np.float32) + 0.5) / 128 - 0.5) * 7
X_MM, Y_MM = np.meshgrid(STEPS_MM, STEPS_MM)


def test_blanks_are_filled_from_known_pixels_alone():
    values = np.where(X_MM < 1, 200, np.nan).astype(np.float32)
    assert fill_blanks(values, X_MM < 1) == pytest.approx(200, abs=0.01)
