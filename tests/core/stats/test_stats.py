import numpy as np
import pytest
from sklearn.metrics import cohen_kappa_score, confusion_matrix, roc_auc_score

from maculamap.errors import DatasetError
from maculamap.stats.agreement import kappa
from maculamap.stats.auc import auc
from maculamap.stats.bootstrap import mean_with_interval
from maculamap.stats.oct_error import case_error, coverage, error_summary


def flat_case(oct_um, estimate_um, high_um=None):
    values = oct_um, estimate_um, estimate_um - 20, high_um or estimate_um + 20, 250
    return case_error(*(np.full(4, value, float) for value in values))


@pytest.mark.parametrize("positive_share", [0.1, 0.9])
@pytest.mark.parametrize("decimals", [0, 6])
def test_auc_agrees_with_scikit_learn_with_and_without_ties(positive_share, decimals):
    rng = np.random.default_rng(0)
    labels = rng.random(300) < positive_share
    scores = (labels + rng.normal(0, 1, 300)).round(decimals)
    result = auc(scores, labels, np.arange(300))
    assert result.value == pytest.approx(roc_auc_score(labels, scores))
    assert 0.5 < result.low < result.value < result.high < 1
    thrice = auc(np.tile(scores, 3), np.tile(labels, 3), np.tile(np.arange(300), 3))
    assert (thrice.low, thrice.high) == pytest.approx((result.low, result.high))


def test_an_auc_needs_both_labels():
    assert auc(np.arange(6), np.ones(6, bool), np.arange(6)) is None


def test_a_share_has_the_binomial_interval():
    share = mean_with_interval(np.arange(400) < 100, np.arange(400))
    assert (share.value, share.low, share.high) == pytest.approx((0.25, 0.208, 0.292), abs=0.006)


def test_a_share_of_all_or_none_has_an_interval_with_width():
    every, none = (mean_with_interval(np.full(10, one), np.arange(10)) for one in (True, False))
    assert 0.692 < every.low < 0.85 < every.high == 1
    assert (none.low, none.high) == pytest.approx((0, 1 - every.low))


def test_an_interval_stays_within_its_limits():
    values = np.array([100, 100, 99, 98, 80.0])
    assert mean_with_interval(values, np.arange(5)).high > 100
    assert mean_with_interval(values, np.arange(5), (0, 100)).high == 100


def test_kappa_agrees_with_scikit_learn():
    first, noise = np.random.default_rng(0).integers(4, size=(2, 200))
    second = np.where(noise, first, first[::-1])
    for weights in ("quadratic", None):
        found = kappa(confusion_matrix(first, second), quadratic=bool(weights))
        assert found == pytest.approx(cohen_kappa_score(first, second, weights=weights))


def test_a_swelling_beyond_the_scale_counts_in_full_unless_the_estimate_says_500_or_more():
    missed, seen = flat_case(790, 400, high_um=500), flat_case(790, 500, high_um=500)
    assert (missed.model_um, missed.average_eye_um, missed.covered_share) == (390, 540, 1)
    assert (seen.model_um, flat_case(790, 400).covered_share) == (0, 0)


def test_the_model_and_the_average_eye_are_scored_on_the_same_values():
    oct_um, estimate_um = np.array([260, np.nan, 400]), np.array([255, 255, np.nan])
    error = case_error(oct_um, estimate_um, estimate_um - 9, estimate_um + 9, np.full(3, 250))
    assert error == (1, 5, 10, 1, 18)


def test_summaries_have_known_values():
    cases, patients = [flat_case(260, 255), flat_case(400, 280)], ["a", "b"]
    summary, held = error_summary(cases, patients), coverage(cases, patients)
    assert (summary.model_um, summary.average_eye_um) == (62.5, 80)
    assert summary.gain_percent.value == pytest.approx(21.875)
    assert not summary.beats_average_eye
    assert (held.percent.value, held.width_um) == (50, 40)
    with pytest.raises(DatasetError, match="equal the average eye"):
        error_summary([flat_case(250, 255)], ["a"])
