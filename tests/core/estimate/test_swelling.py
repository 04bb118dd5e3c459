"""How the bundled model draws a swollen macula."""

from itertools import pairwise

import numpy as np
import pytest

from maculamap.arrays import resize_square
from maculamap.estimate.cues import LESIONS, MAP_PX, cues_of
from maculamap.estimate.hatching import VISIBLE_RISE_UM
from maculamap.geometry.grid import Grid
from maculamap.photos.reading import load_photo
from maculamap_resources import DRAWN_SAMPLE_PHOTO


@pytest.fixture(scope="module")
def sick(estimator):
    return estimator.estimate(DRAWN_SAMPLE_PHOTO)


def test_a_photo_with_lesions_is_raised_and_its_healthy_original_is_not(sick, estimate):
    assert np.nanmax(sick.thickness_um - estimate.thickness_um) > 40
    assert np.nanmax(estimate.rise_um) < VISIBLE_RISE_UM < np.nanmax(sick.rise_um)
    assert (sick.warnings, estimate.hatched_share) == ((), 0)


def test_the_rise_is_the_map_above_the_healthy_eye_and_no_rule_adds_to_it(sick):
    above_um = sick.thickness_um - sick.model.templates.healthy_um(right_eye_chance=0)
    np.testing.assert_allclose(sick.rise_um, np.maximum(above_um, 0), atol=1e-3)
    assert sick.rule_um is None


def test_the_healthy_sample_gets_a_narrow_interval_and_the_swollen_one_a_wider(sick, estimate):
    narrow, wide = (one.sectors()["centre"] for one in (estimate, sick))
    assert narrow.high_um - narrow.low_um < 110 < wide.high_um - wide.low_um
    assert (bool(estimate.interval_note), sick.interval_note) == (True, "")


@pytest.mark.parametrize("place", [(0.5, 0.5), (0.3, 0.62), (0.98, 0.5)])
def test_a_lone_speck_moves_a_healthy_map_by_under_20_um(place, estimate):
    generator, cues = estimate.model.generator, cues_of(estimate.signs.encoding.outputs)
    speck = resize_square(np.float32(Grid(512).distances_mm(*place) < 0.075), MAP_PX)
    marked = cues | {LESIONS: cues[LESIONS] + np.dstack([speck, 0 * speck])}
    plain_um, marked_um = (generator.from_cues(one).map_um for one in (cues, marked))
    assert 0 < np.abs(marked_um - plain_um).max() < 20


def test_with_exudates_the_later_stages_move_the_middle_of_the_map_coarse_to_fine(sick):
    central = sick.grid.distances_mm() < 1.5
    steps_um = [np.abs(one - other)[central].mean() for one, other in pairwise(sick.stages_um)]
    assert steps_um[0] > 2
    assert steps_um[1] > 0.3


def test_mirroring_a_photo_mirrors_its_lesions_its_map_and_its_interval(estimator):
    rgb = load_photo(DRAWN_SAMPLE_PHOTO).reduced(2)
    one, other = (estimator.estimate(pixels) for pixels in (rgb, rgb[:, ::-1]))
    assert list(one.signs) == list(other.signs)
    for lesion, mask in one.signs.lesion_masks.items():
        assert (mask != other.signs.lesion_masks[lesion][:, ::-1]).sum() <= 0.05 * mask.sum()
    for name in ("thickness_um", "low_um", "high_um"):
        np.testing.assert_allclose(getattr(one, name), getattr(other, name)[:, ::-1], atol=1)
