"""How the bundled generator draws lesions."""

from dataclasses import replace
from itertools import pairwise

import numpy as np
import pytest

from maculamap import Eye
from maculamap.arrays import resize_square
from maculamap.estimate.maps import compose_maps
from maculamap.estimate.readings import calibrated_readings, region_means
from maculamap.geometry.grid import Grid
from maculamap.photos.photo import Patch
from maculamap.thickness.swelling import UPPER_REACH, swelling_um
from maculamap_resources import DRAWN_SAMPLE_PHOTO

FINE = Grid(512)


def disc(radius_mm, across=0.5, down=0.5):
    return resize_square((FINE.distances_mm(across, down) < radius_mm).astype(np.float32), 32)


def ring(across=0.6, down=0.45):
    return 0.5 * (disc(1.1, across, down) - disc(0.9, across, down))


@pytest.fixture(scope="module")
def draw(estimate):
    model = estimate.model

    def maps(exudates, haemorrhage=None, crop=estimate.macula.patch):
        blood = 0 * exudates if haemorrhage is None else haemorrhage
        _, output = model.generator.run(crop, {"exudates": exudates, "haemorrhage": blood})
        return compose_maps(output, model.templates, model.manifest.calibration, crop.inside, None)

    return maps


@pytest.mark.parametrize(
    "place", [(0.5, 0.5), (0.56, 0.44), (0.3, 0.62), (0.98, 0.5), (0.12, 0.12)]
)
def test_a_lone_speck_adds_under_20_um(place, draw, estimate):
    added_um = draw(disc(0.075, *place)).thickness_um - estimate.thickness_um
    assert 5 < added_um.max() < 20


@pytest.mark.parametrize(
    "lesions", [(ring(), 0 * ring()), (0 * ring(), disc(1.5, 0.4, 0.7)), (disc(0.4, 0.7), ring())]
)
def test_the_map_follows_the_rule_and_each_stage_more_closely(lesions, draw, estimate):
    maps, central = draw(*lesions), estimate.grid.distances_mm() < 1.5
    fine = (resize_square(one, 128) for one in lesions)
    rule_um = swelling_um(*fine, estimate.thickness_um, Grid(128))

    def distance_um(one, other):
        return np.abs(one - other)[central].mean()

    assert distance_um(maps.thickness_um - estimate.thickness_um, rule_um) < 7
    first, _, last = (distance_um(one, rule_um) for one in maps.stages_um - estimate.stages_um)
    assert first > last
    assert all(distance_um(*neighbours) > 2 for neighbours in pairwise(maps.stages_um))


def test_heavy_lesions_at_the_fovea_take_away_the_pit(draw, estimate):
    distances_mm = estimate.grid.distances_mm()

    def pit_um(maps):
        rim_um = maps.thickness_um[abs(distances_mm - 1.1) < 0.1].mean()
        return rim_um - maps.thickness_um[distances_mm < 0.25].mean()

    assert pit_um(estimate) > 40
    assert pit_um(draw(0.3 * disc(3))) < pit_um(estimate) / 4


@pytest.mark.parametrize("exudates", [disc(0.075), ring(), disc(2)], ids=["speck", "ring", "sheet"])
def test_a_raised_interval_takes_in_a_healthy_eye_and_much_more_swelling(exudates, draw, estimate):
    maps, grid = draw(exudates), estimate.macula.grid
    readings = calibrated_readings(maps, grid, estimate.model.manifest.calibration.rings)
    means = [region_means(one, grid) for one in (maps.rise_um, maps.typical_eye_um)]
    sectors = [
        (r.value_um, r.low_um, r.high_um, *(m[key] for m in means)) for key, r in readings.items()
    ]
    pixels = maps.thickness_um, maps.low_um, maps.high_um, maps.rise_um, maps.typical_eye_um
    for layers in (np.array(sectors).T, np.array(pixels).reshape(5, -1)):
        value, low, high, rise, typical = layers[:, layers[3] >= 1]
        assert len(value) > 0
        assert (low <= typical + 0.01).all()
        assert (high >= np.minimum(value + UPPER_REACH * rise, 500) - 0.01).all()


def test_mirroring_the_crop_and_its_lesions_mirrors_the_map(draw, estimate):
    crop = estimate.macula.patch
    mirrored = Patch(crop.rgb[:, ::-1].copy(), crop.inside[:, ::-1])
    one, other = draw(ring()), draw(ring()[:, ::-1].copy(), crop=mirrored)
    for name in ("thickness_um", "low_um", "high_um"):
        assert getattr(one, name) == pytest.approx(getattr(other, name)[:, ::-1], abs=0.1)


def test_a_photo_with_lesions_is_raised_and_its_raised_sectors_claim_no_skill(estimator, estimate):
    sick = estimator.estimate(DRAWN_SAMPLE_PHOTO)
    assert (np.nanmax(sick.thickness_um - estimate.thickness_um) > 40, sick.warnings) == (True, ())
    rises_um, readings = region_means(sick.rise_um, sick.macula.grid), sick.readings()
    raised = [region for region in readings if rises_um[region] > 5]
    assert all(readings[region].range_only for region in raised)
    assert not all(estimate.readings()[region].range_only for region in raised)


def test_a_macula_with_lesions_is_nowhere_thinner_than_the_healthy_eye(estimate):
    model, crop = estimate.model, estimate.macula.patch
    healthy_um = model.templates.healthy_um(0)

    def thinnest_um(exudates):
        output = model.generator.run(crop, {"exudates": exudates, "haemorrhage": 0 * exudates})[1]
        thin = replace(output, stages_um=output.stages_um - 40)
        maps = compose_maps(thin, model.templates, model.manifest.calibration, crop.inside, Eye.OS)
        assert np.nanmax(np.abs(maps.stages_um.mean(axis=0) - maps.thickness_um)) < 0.01
        return np.nanmin(maps.thickness_um - healthy_um)

    assert thinnest_um(disc(0.3, 0.2, 0.2)) > -0.01
    assert thinnest_um(disc(0.075, 0.2, 0.2)) < -30


@pytest.mark.parametrize(("rise_um", "is_dimmed"), [(4, False), (6, True)])
def test_a_sector_is_dimmed_once_lesions_raise_it_by_5_um(rise_um, is_dimmed, estimate):
    raised = replace(estimate, rise_um=estimate.rise_um + rise_um)
    assert raised.sectors()["outer_superior"].range_only is is_dimmed
