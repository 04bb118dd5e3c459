"""The rule by which models of versions 0.3 and 0.4 draw lesions."""

from dataclasses import replace

import numpy as np
import pytest

from maculamap import Eye
from maculamap.estimate.lesion_rule import UPPER_REACH, lesion_density, lesion_inputs, rule_rise_um
from maculamap.estimate.maps import Templates, compose_maps
from maculamap.estimate.outputs import Output
from maculamap.estimate.readings import calibrated_readings, region_means
from maculamap.evaluation.calibration import UNCALIBRATED
from maculamap.evaluation.cases import CENTRED_GRID
from maculamap.geometry.grid import Grid
from maculamap.signs.names import Sign
from maculamap.thickness.illustrations import illustrations
from made_up_signs import outputs, signs_of

GRID = Grid(128)
HEALTHY = illustrations()["Healthy pit"]
NONE = np.zeros((128, 128), np.float32)


def disc(radius_mm, *place):
    return np.float32(GRID.distances_mm(*place) <= radius_mm)


def density(exudates=NONE, haemorrhage=NONE):
    return lesion_density({"exudates": exudates, "haemorrhage": haemorrhage})


def added_um(exudates=NONE, haemorrhage=NONE):
    return rule_rise_um(density(exudates, haemorrhage), HEALTHY)


def maps_of(exudates, own_um=0, healthy_um=None):
    """The maps of a network that follows the rule exactly, and adds `own_um` to it."""
    stages_um = own_um + added_um(exudates)[None]
    output = Output(stages_um, NONE + 9, NONE + 9, 9, lesion_density=density(exudates))
    templates = Templates(HEALTHY, HEALTHY, healthy_um)
    return compose_maps(output, templates, UNCALIBRATED, NONE == 0, Eye.OD)


def test_without_lesions_nothing_is_added():
    assert not added_um().any()


@pytest.mark.parametrize("place", [(0.5, 0.5), (0.3, 0.6)])
def test_a_lone_speck_adds_under_20_um(place):
    assert 5 < added_um(disc(0.075, *place)).max() < 20


def test_more_lesions_raise_more_and_blood_less_than_lipid():
    spots = [disc(radius_mm, 0.2, 0.2) for radius_mm in (0.1, 0.2, 0.4, 0.8)]
    by_lipid = [added_um(spot).max() for spot in spots]
    assert by_lipid == sorted(set(by_lipid))
    assert 0 < added_um(haemorrhage=spots[1]).max() < by_lipid[1]


def test_heavy_lesions_take_the_pit_away_only_at_the_fovea():
    def pit_depth_um(place):
        thickness = HEALTHY + added_um(disc(0.6, *place))
        return thickness[abs(GRID.distances_mm() - 1) < 0.1].mean() - thickness[64, 64]

    assert pit_depth_um((0.5, 0.5)) < 0
    assert pit_depth_um((0.1, 0.1)) > 90


@pytest.mark.parametrize(("sign", "is_given"), [(Sign.VASCULAR, True), (Sign.DEGENERATION, False)])
def test_the_rule_is_given_lesions_only_under_the_vascular_sign(sign, is_given):
    signs = signs_of(outputs(sign, exudates=[(48, 68, 5)]))
    assert lesion_inputs(signs, 32)["exudates"].any() == is_given


@pytest.mark.parametrize("radius_mm", [0.075, 0.5, 2])
def test_a_raised_interval_takes_in_a_healthy_eye_and_much_more_swelling(radius_mm):
    maps = maps_of(disc(radius_mm), own_um=30)
    readings = calibrated_readings(maps, CENTRED_GRID, UNCALIBRATED.rings)
    means = [region_means(one, CENTRED_GRID) for one in (maps.rule_um, maps.typical_eye_um)]
    sectors = [
        (r.value_um, r.low_um, r.high_um, *(m[key] for m in means)) for key, r in readings.items()
    ]
    pixels = maps.thickness_um, maps.low_um, maps.high_um, maps.rule_um, maps.typical_eye_um
    for layers in (np.array(sectors).T, np.array(pixels).reshape(5, -1)):
        value, low, high, rise, typical = layers[:, layers[3] >= 1]
        assert len(value) > 0
        assert (low <= typical + 0.01).all()
        assert (high >= np.minimum(value + UPPER_REACH * rise, 500) - 0.01).all()


def test_a_macula_with_lesions_is_nowhere_thinner_than_the_healthy_eye():
    def thinnest_um(exudates):
        maps = maps_of(exudates, own_um=-40, healthy_um=HEALTHY)
        assert np.abs(maps.stages_um.mean(axis=0) - maps.thickness_um).max() < 0.01
        return (maps.thickness_um - HEALTHY).min()

    assert thinnest_um(disc(0.3, 0.2, 0.2)) > -0.01
    assert thinnest_um(disc(0.075, 0.2, 0.2)) < -30


@pytest.mark.parametrize(("rise_um", "is_dimmed"), [(4, False), (6, True)])
def test_a_sector_is_dimmed_once_the_rule_raises_it_by_5_um(rise_um, is_dimmed, estimate):
    skilled = [name for name, one in estimate.sectors().items() if not one.range_only]
    raised = replace(estimate, rule_um=NONE + rise_um).sectors()
    assert {raised[name].range_only for name in skilled} == {is_dimmed}
