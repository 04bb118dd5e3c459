import pytest

from maculamap.geometry.grid import Grid


def test_steps_are_the_middles_of_pixels_around_the_middle_of_the_field():
    grid = Grid(4, field_mm=6)
    assert grid.mm_per_px == 1.5
    assert grid.steps_mm == pytest.approx([-2.25, -0.75, 0.75, 2.25])


def test_distances_are_indexed_by_row_and_column():
    distances_mm = Grid(4, field_mm=8).distances_mm(across=7 / 8, down=1 / 8)
    assert (distances_mm[0, 3], distances_mm[2, 3]) == pytest.approx((0, 4))
