import math

import numpy as np
import pytest
from hypothesis import assume, given
from hypothesis import strategies as st

from maculamap import Point, Square
from maculamap.geometry.grid import FIELD_MM
from maculamap.macula.finder import DISC_FOVEA_MM, Landmarks
from maculamap.photos.photo import Photo
from strategies import points, quick, shares, squares


@quick
@given(squares, shares, shares)
def test_a_place_in_a_crop_comes_back_from_its_point(square, across, down):
    place = square.fractions_of(square.point_at(across, down))
    assert place == pytest.approx((across, down), abs=1e-9)


@quick
@given(points, points)
def test_the_crop_is_7_mm_on_the_fovea_and_a_mirror_swaps_the_eye(fovea, disc):
    assume(abs(fovea.x - disc.x) > 1)
    marks = Landmarks(fovea, disc)
    disc_mm = math.dist(marks.crop.fractions_of(disc), (0.5, 0.5)) * FIELD_MM
    assert disc_mm == pytest.approx(DISC_FOVEA_MM)
    assert Landmarks(*(Point(-x, y) for x, y in (fovea, disc))).eye is not marks.eye


@quick
@given(shares, shares, st.floats(16, 62))
def test_a_patch_holds_the_pixels_that_its_square_names(across, down, size_px):
    """Red and green are four times a pixel's x and y."""
    steps = np.arange(2, 248, 4, dtype=np.uint8)
    photo = Photo.from_rgb(np.dstack([*np.meshgrid(steps, steps), np.full((62, 62), 99, np.uint8)]))
    square = Square(Point(*(size_px / 2 + np.array([across, down]) * (62 - size_px))), size_px)
    seen = photo.patch(square, 8).rgb[2, 5, :2] / 4
    assert seen == pytest.approx(np.array(square.point_at(5.5 / 8, 2.5 / 8)), abs=0.3)
