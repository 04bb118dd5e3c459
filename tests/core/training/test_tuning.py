"""What fine-tuning chooses in closed form, on made-up photos with a known rule."""

from dataclasses import replace
from types import SimpleNamespace

import numpy as np
import pytest

from maculamap.arrays import blur
from maculamap.datasets.pairs import Pair
from maculamap.estimate.maps import Templates, compose_maps
from maculamap.estimate.outputs import Output
from maculamap.estimate.photo_features import photo_features
from maculamap.evaluation.calibration import UNCALIBRATED
from maculamap.evaluation.cases import CENTRED_GRID
from maculamap.oct.maps import OctMap
from maculamap.photos.photo import Patch
from maculamap.thickness.etdrs import Sector, sector_means
from maculamap.training.data.sector_maps import in_order, pooling, spread
from maculamap.training.tuning.observations import device_offset_um, observe
from maculamap.training.tuning.regression import fit_adaptation

FLAT = np.full((128, 128), 260, np.float32)
TEMPLATES, EVERYWHERE = Templates(FLAT, FLAT), np.ones((128, 128), bool)
ZERO = np.zeros((32, 32), np.float32)
PLAIN = Output(ZERO[None], ZERO + 20, ZERO + 20, 9)
SWOLLEN = replace(PLAIN, stages_um=ZERO[None] + 130)
BY_THE_OLD_RULE = replace(SWOLLEN, lesion_density=ZERO + 0.2)
"""That rule accounts for 129 µm of this."""
PATIENTS, UNSEEN = 20, 99
either_swelling = pytest.mark.parametrize("swollen", [SWOLLEN, BY_THE_OLD_RULE], ids=["new", "old"])


@pytest.fixture(autouse=True)
def without_the_encoder(monkeypatch):
    monkeypatch.setattr(Pair, "signs", None)


def pattern(seed):
    field = blur(np.random.default_rng(seed).standard_normal((128, 128), np.float32), 5)
    return field / field.std()


def crop(seed):
    green = 90 + 8 * pattern(seed)
    return Patch(np.dstack([0 * green + 170, green, 0 * green + 50]).astype(np.uint8), EVERYWHERE)


def centre_um(map_um):
    return sector_means(map_um, CENTRED_GRID)[Sector.CENTRE]


def tuned(truth_of, output_of=lambda seed: PLAIN, *, centres_only=False):
    """The adaptation, and a function that gives the tuned map of any photo."""

    def pair(seed):
        own = Pair("", str(seed), "", crop(seed), OctMap(truth_of(seed)), crop(seed))
        sectors_um = {Sector.CENTRE: centre_um(truth_of(seed))}
        return replace(own, oct_map=None, sectors_um=sectors_um) if centres_only else own

    def model(seed):
        generator = SimpleNamespace(
            run=lambda *_: (None, output_of(seed)),
            features=lambda photo, _: photo_features(photo, None),
        )
        return SimpleNamespace(generator=generator, templates=TEMPLATES)

    seen = [observe(pair(seed), model(seed)) for seed in range(PATIENTS)]
    adaptation = fit_adaptation(seen, None)
    offset_um = device_offset_um(seen, adaptation, 128)
    templates = Templates(FLAT, FLAT + offset_um)

    def map_of(photo, output=PLAIN):
        output = replace(
            output, adaptation=adaptation and adaptation.planes(photo_features(photo, None), 1)
        )
        return compose_maps(output, templates, UNCALIBRATED, EVERYWHERE, None).thickness_um

    return adaptation, map_of


def by_rule(seed):
    return FLAT + 40 - 30 * pattern(seed)


@either_swelling
def test_a_rule_is_learned_and_lesions_still_raise_the_map(swollen):
    _, map_of = tuned(by_rule)
    error_um = np.abs(map_of(crop(UNSEEN)) - by_rule(UNSEEN)).mean()
    assert error_um < 0.3 * np.abs(FLAT + 40 - by_rule(UNSEEN)).mean()
    # By this rule a bright exudate would be thin, and no pair has shown one.
    assert map_of(crop(UNSEEN), swollen).min() > 260 + 40 + 110


@either_swelling
def test_noise_teaches_only_the_level_and_takes_nothing_from_lesions(swollen):
    adaptation, map_of = tuned(
        lambda seed: by_rule(seed + 1000), lambda seed: swollen if seed % 2 else PLAIN
    )
    assert adaptation is None or not adaptation.feature_weights.any()
    assert map_of(crop(UNSEEN)).mean() == pytest.approx(300, abs=5)
    assert (map_of(crop(UNSEEN), swollen) - map_of(crop(UNSEEN))).mean() > 125


@either_swelling
def test_heavy_lesions_keep_half_of_their_rise_whatever_the_oct_says(swollen):
    adaptation, map_of = tuned(
        lambda seed: FLAT - 60 * pattern(seed), lambda seed: swollen if seed % 3 == 0 else PLAIN
    )
    assert adaptation.rise_gains[1] < 0
    raised_um = map_of(crop(UNSEEN), swollen) - map_of(crop(UNSEEN))
    assert np.percentile(raised_um, 10) > 0.5 * (129 - 40) - 2


def test_central_values_teach_the_centre_and_leave_the_rim():
    _, map_of = tuned(by_rule, centres_only=True)
    unseen = range(UNSEEN, UNSEEN + 6)
    maps_um = np.array([map_of(crop(seed)) for seed in unseen])
    truths_um = np.array([centre_um(by_rule(seed)) for seed in unseen])
    errors_um = np.abs([centre_um(one) for one in maps_um] - truths_um)
    assert errors_um.mean() < 0.4 * np.abs(truths_um - 300).mean()
    assert maps_um[:, :10].std() < 1


def test_a_spread_map_has_the_sector_means_that_it_was_given():
    means_um = in_order({Sector.CENTRE: 80, Sector.OUTER_LEFT: -20})
    pooled_um = pooling(32) @ spread(means_um, 32).ravel()
    assert pooled_um[np.isfinite(means_um)] == pytest.approx([80, -20], abs=0.01)
