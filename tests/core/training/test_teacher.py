"""The generator's teacher, on made-up cues whose OCT follows a known rule."""

import numpy as np
import pytest

from maculamap.datasets.bscans import ring_pooling
from maculamap.estimate.cues import LESIONS, MAP_PX
from maculamap.geometry.grid import Grid
from maculamap.signs.names import FEATURES, SCORES
from maculamap.training.data.teacher import Measured, fit_teacher

BELL = np.exp(-(Grid(MAP_PX).distances_mm() ** 2) / 2)
CENTRE = np.s_[MAP_PX // 2, MAP_PX // 2]


def cues(swelling, rng):
    """An eye with this chance of swelling. The components are noise, as a camera's would be."""
    features = np.zeros((12, 12, 2 * len(SCORES) + 4), np.float32)
    features[..., 0], features[..., -4:] = swelling, rng.normal(size=4)
    return {FEATURES: features, LESIONS: np.zeros((MAP_PX, MAP_PX, 2), np.float32)}


def by_rule_um(swelling):
    return np.float32(10 + 120 * swelling * BELL)


def eyes(count, measure):
    rng = np.random.default_rng(0)
    return [Measured(cues(one, rng), measure(one, rng), 1.0) for one in rng.random(count)]


def taught(teacher, swelling):
    return teacher(cues(swelling, np.random.default_rng(9)))


def test_maps_teach_their_rule_in_spite_of_a_few_wild_ones():
    pairs = eyes(120, lambda swelling, rng: by_rule_um(swelling) + rng.normal(0, 5))
    pairs[:4] = [one._replace(difference_um=one.difference_um + 300) for one in pairs[:4]]
    teacher = fit_teacher(pairs, [])
    for swelling in (0, 0.8):
        assert np.abs(taught(teacher, swelling)["target"] - by_rule_um(swelling)).mean() < 5
    assert taught(teacher, 0.8)["target"][CENTRE] == pytest.approx(105, abs=20)


def test_b_scans_teach_a_swelling_that_no_map_showed():
    rng = np.random.default_rng(1)
    pairs = [Measured(cues(0, rng), by_rule_um(0), 1.0) for _ in range(10)]
    scans = eyes(60, lambda swelling, _: ring_pooling(MAP_PX) @ by_rule_um(swelling).ravel())
    without, with_scans = (taught(fit_teacher(pairs, some), 0.8)["target"] for some in ([], scans))
    assert without[CENTRE] == pytest.approx(10, abs=3)
    assert with_scans[CENTRE] == pytest.approx(105, abs=15)


def test_the_interval_is_wide_upwards_where_the_oct_scatters_upwards():
    teacher = fit_teacher(
        eyes(150, lambda swelling, rng: by_rule_um(0) + swelling * rng.exponential(60)), []
    )
    plain, swollen = (taught(teacher, swelling) for swelling in (0, 0.9))
    assert swollen["above"].mean() > 1.5 * swollen["below"].mean()
    assert swollen["above"].mean() > 2 * plain["above"].mean()
