import numpy as np
import pytest

from maculamap.stats.oct_error import PairedValues, skill_of


def skill(oct_um, estimates_um, devices=None):
    devices = devices or [""] * len(oct_um)
    rows = enumerate(zip(devices, oct_um, estimates_um, strict=True))
    return skill_of(
        PairedValues(str(n), device, np.atleast_1d(truth), np.atleast_1d(estimate))
        for n, (device, truth, estimate) in rows
    )


def test_both_errors_have_known_values_and_skip_what_was_not_measured():
    oct_um = [[250, np.nan], [300, 300], [400, 320], [np.nan, np.nan]]
    found = skill(oct_um, [[200, 999], [260, 300], [330, 300], [250, 250]])
    assert (found.patients, found.is_clear) == (3, False)
    assert found.error_without_bias_um == pytest.approx((0 + 10 + 15) / 3)
    assert found.error_of_median_um == pytest.approx((50 + 5 + 55) / 3)


@pytest.mark.parametrize("eyes", [6, 40])
@pytest.mark.parametrize("spread_um", [2, 40])
def test_a_thicker_guess_in_a_sick_clinic_is_rarely_called_skill(eyes, spread_um):
    rng = np.random.default_rng(0)
    draws = (250 + rng.exponential((80, spread_um), (eyes, 2)) for _ in range(100))
    assert np.mean([skill(*draw.T).is_clear for draw in draws]) <= 0.05


@pytest.mark.parametrize("slope", [1, 4])
def test_plain_skill_is_found_whatever_the_bias(slope):
    rng = np.random.default_rng(0)
    for _ in range(20):
        rise_um = rng.exponential(30, 30)
        assert skill(330 + slope * rise_um + rng.normal(0, 4, 30), 240 + rise_um).is_clear


def test_telling_two_devices_apart_is_no_skill():
    rng, level_um = np.random.default_rng(0), np.repeat([250, 320], 20)
    oct_um, estimates_um = level_um + rng.normal(0, 10, (2, 40))
    assert skill(oct_um, estimates_um).is_clear
    assert not skill(oct_um, estimates_um, ["A"] * 20 + ["B"] * 20).is_clear


def test_a_truth_that_never_differs_shows_no_skill():
    assert skill([300.0] * 9, np.arange(9.0)).gain_percent is None
