import math

import numpy as np
import pytest

from maculamap import Eye
from maculamap.thickness.etdrs import EtdrsGrid, Sector, mean_over_grid, sector_means, volume_mm3

GRID = EtdrsGrid(7.0)
STEPS_MM = ((np.arange(128, dtype=np.float32) + 0.5) / 128 - 0.5) * 7
X_MM, Y_MM = np.meshgrid(STEPS_MM, STEPS_MM)


def test_a_flat_300_um_map_has_the_textbook_volume():
    means = sector_means(np.full((128, 128), 300, np.float32), GRID)
    assert volume_mm3(mean_over_grid(means)) == pytest.approx(8.482, abs=0.001)


def test_sector_means_of_a_ramp_match_the_centroids_of_the_sectors():
    def centroid_mm(inner, outer):
        return 2 / 3 * (outer**3 - inner**3) / (outer**2 - inner**2) * math.sqrt(8) / math.pi

    means = sector_means(300 + 20 * X_MM - 10 * Y_MM, GRID)
    assert means[Sector.CENTRE] == pytest.approx(300, abs=0.01)
    assert means[Sector.OUTER_RIGHT] == pytest.approx(300 + 20 * centroid_mm(1.5, 3), abs=0.1)
    assert means[Sector.INNER_SUPERIOR] == pytest.approx(300 + 10 * centroid_mm(0.5, 1.5), abs=0.1)


@pytest.mark.parametrize("seed", range(8))
def test_mirroring_a_map_and_its_eye_leaves_every_named_sector_unchanged(seed):
    rng = np.random.default_rng(seed)
    thickness, (across, down) = rng.uniform(100, 400, (128, 128)), rng.uniform(0.46, 0.54, 2)
    right = sector_means(thickness, EtdrsGrid(7, across, down))
    left = sector_means(thickness[:, ::-1], EtdrsGrid(7, 1 - across, down))
    named = {sector.name_in(Eye.OS): mean for sector, mean in left.items()}
    assert {s.name_in(Eye.OD): mean for s, mean in right.items()} == pytest.approx(named, abs=0.01)


def test_nasal_is_towards_the_disc_and_unknown_eyes_have_no_nasal():
    names = [Sector.INNER_RIGHT.name_in(eye) for eye in (Eye.OD, Eye.OS, None)]
    assert names == ["inner_nasal", "inner_temporal", "inner_right"]


@pytest.mark.parametrize(("blank_beyond_mm", "has_value"), [(2.85, True), (2.5, False)])
def test_a_sector_more_than_a_tenth_blank_has_no_value(blank_beyond_mm, has_value):
    means = sector_means(np.where(blank_beyond_mm < X_MM, np.nan, 300), GRID)
    assert (
        math.isfinite(means[Sector.OUTER_RIGHT])
        == math.isfinite(mean_over_grid(means))
        == has_value
    )
    assert means[Sector.OUTER_LEFT] == pytest.approx(300)


def test_a_sector_that_is_off_the_map_has_no_value():
    means = sector_means(np.full((128, 128), 300.0), EtdrsGrid(6, 0.62, 0.5))
    assert math.isnan(means[Sector.OUTER_RIGHT])
