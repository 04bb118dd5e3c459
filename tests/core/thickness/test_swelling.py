import numpy as np
import pytest

from maculamap.geometry.grid import Grid
from maculamap.thickness.illustrations import illustrations
from maculamap.thickness.swelling import swelling_um

GRID = Grid(128)
HEALTHY = illustrations()["Healthy pit"]
NONE = np.zeros((128, 128), np.float32)


def added_um(exudates=NONE, haemorrhage=NONE):
    return swelling_um(np.float32(exudates), np.float32(haemorrhage), HEALTHY, GRID)


def test_without_lesions_nothing_is_added():
    assert not added_um().any()


@pytest.mark.parametrize("place", [(0.5, 0.5), (0.3, 0.6)])
def test_a_lone_speck_adds_under_20_um(place):
    assert 5 < added_um(GRID.distances_mm(*place) <= 0.075).max() < 20


def test_more_lesions_raise_more_and_blood_less_than_lipid():
    spots = [GRID.distances_mm(0.2, 0.2) <= radius_mm for radius_mm in (0.1, 0.2, 0.4, 0.8)]
    by_lipid = [added_um(spot).max() for spot in spots]
    assert by_lipid == sorted(set(by_lipid))
    assert 0 < added_um(haemorrhage=spots[1]).max() < by_lipid[1]


def test_heavy_lesions_take_the_pit_away_only_at_the_fovea():
    def pit_depth_um(place):
        thickness = HEALTHY + added_um(GRID.distances_mm(*place) <= 0.6)
        return thickness[abs(GRID.distances_mm() - 1) < 0.1].mean() - thickness[64, 64]

    assert pit_depth_um((0.5, 0.5)) < 0
    assert pit_depth_um((0.1, 0.1)) > 90
