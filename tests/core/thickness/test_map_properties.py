import math
from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from maculamap import Eye
from maculamap.thickness.colours import THICKNESS_SCALES
from maculamap.thickness.etdrs import EtdrsGrid, mean_over_grid, sector_means
from strategies import quick, random_map, seeds

grids = st.builds(EtdrsGrid, st.floats(6, 8), st.floats(0.4, 0.6), st.floats(0.4, 0.6))
scales = st.sampled_from(THICKNESS_SCALES)


@quick
@given(scales, st.floats(width=32))
def test_any_value_gets_its_colour_or_that_of_the_nearer_end_and_a_blank_none(scale, value_um):
    *rgb, alpha = scale.paint(np.array([value_um]))[0].tolist()
    if math.isnan(value_um):
        assert alpha == 0
    else:
        exact = scale.colours_at(np.clip(value_um, *scale.limits_um))
        assert (rgb, alpha) == (pytest.approx(exact, abs=1.1), 255)


@quick
@given(scales, st.floats(0, 500))
def test_a_colour_stands_for_one_thickness(scale, value_um):
    every_um = np.linspace(0, 500, 2001)
    is_alike = (scale.paint(every_um) == scale.paint(np.array([value_um]))).all(axis=1)
    assert abs(every_um[is_alike] - value_um).max() < 5


@quick
@given(grids, seeds, st.floats(0, 0.12))
def test_mirroring_map_grid_and_eye_changes_no_named_sector(grid, seed, blank_share):
    values_um = random_map(seed, blank_share)
    right = sector_means(values_um, grid)
    left = sector_means(values_um[:, ::-1], replace(grid, across=1 - grid.across))
    assert {sector.name_in(Eye.OS): um for sector, um in left.items()} == pytest.approx(
        {sector.name_in(Eye.OD): um for sector, um in right.items()}, abs=0.05, nan_ok=True
    )


@quick
@given(grids, st.floats(1, 500), seeds, st.floats(0, 0.2))
def test_blanks_never_pull_a_mean_down_and_one_blank_sector_voids_the_volume(
    grid, level_um, seed, blank_share
):
    means = sector_means(random_map(seed, blank_share) * 0 + level_um, grid)
    known = [um for um in means.values() if not math.isnan(um)]
    assert known == pytest.approx([level_um] * len(known), rel=1e-4)
    expected = level_um if len(known) == 9 else math.nan
    assert mean_over_grid(means) == pytest.approx(expected, rel=1e-4, nan_ok=True)


@quick
@given(st.floats(6.2, 8), seeds)
def test_the_sectors_add_up_to_the_mean_over_the_6_mm_circle(field_mm, seed):
    values_um, steps_mm = random_map(seed), ((np.arange(128) + 0.5) / 128 - 0.5) * field_mm
    in_circle = np.hypot(steps_mm, steps_mm[:, None]) <= 3
    total_um = mean_over_grid(sector_means(values_um, EtdrsGrid(field_mm)))
    assert total_um == pytest.approx(values_um[in_circle].mean(), abs=1)
