from dataclasses import replace

import numpy as np
import pytest
from scipy.stats import norm

from maculamap.bundles.manifest import Method
from maculamap.datasets.cache import cache_dataset
from maculamap.datasets.pairs import Pair
from maculamap.datasets.splits import patient_folds
from maculamap.estimate.maps import Templates
from maculamap.estimate.outputs import Output
from maculamap.evaluation.calibration import UNCALIBRATED, calibrate
from maculamap.evaluation.cases import Case
from maculamap.evaluation.held_out import HeldOut
from maculamap.evaluation.pictures import Constant, constant_pictures, likenesses
from maculamap.evaluation.results import against_average_eye
from maculamap.evaluation.scoring import score
from maculamap.oct.maps import OctMap
from maculamap.photos.photo import Patch
from maculamap.signs.names import Sign
from maculamap.stats.bootstrap import bootstrap, mean_difference, mean_with_interval
from maculamap.stats.oct_error import CaseError, error_summary
from maculamap.thickness.overlay import heightmap_of
from made_up_signs import outputs, signs_of

FLAT = np.full((128, 128), 250, np.float32)
CROP = Patch(np.zeros((128, 128, 3), np.uint8), np.ones((128, 128), bool))
NO_SIGNS = signs_of(outputs())


def case(patient, truth_um, estimate_um, offset_um=20):
    stages_um, offsets_um = (
        np.full((3, 32, 32), estimate_um - 250, "f"),
        np.full((32, 32), offset_um, "f"),
    )
    pair = Pair(patient, patient, patient, CROP, OctMap(np.full_like(FLAT, truth_um)), CROP)
    vars(pair)["signs"] = NO_SIGNS
    return Case(
        pair, Output(stages_um, offsets_um, offsets_um, 0), Templates(FLAT, FLAT), UNCALIBRATED
    )


def test_known_errors_coverage_and_misses():
    figures = score(
        [case("a", 260, 255), case("b", 400, 280), case("c", 320, 310), case("d", 180, 245)]
    )
    assert figures.error.model_um == pytest.approx((5 + 120 + 10 + 65) / 4)
    assert figures.error.average_eye_um == pytest.approx((10 + 150 + 70 + 70) / 4)
    assert figures.error.gain_percent.value == pytest.approx(100 / 3)
    assert (figures.coverage.percent.value, figures.coverage.width_um) == pytest.approx((50, 40))
    assert figures.coverage_where_thick.percent.value == 0
    assert (figures.thickened_maculae, figures.thickened_maculae_missed) == (2, 1)
    assert (figures.thick.map_auc, figures.thick.average_eye_auc) == pytest.approx((2 / 3, 0.5))
    assert figures.thin.map_auc == 1


def test_what_cannot_be_measured_is_absent_and_a_loss_is_called_one():
    figures = score([case("a", 260, 220), case("b", 240, 290)])
    assert (figures.thick, figures.thin, figures.coverage_where_thick) == (None, None, None)
    assert "lost" in against_average_eye(figures.error)


def test_repeat_visits_do_not_narrow_the_bootstrap():
    values = np.random.default_rng(0).normal(0, 1, 100)
    totals, names = np.column_stack([values, np.ones(100)]), [str(n) for n in range(100)]
    once = bootstrap(lambda sums: sums[:, 0] / sums[:, 1], totals, names)
    often = bootstrap(lambda sums: sums[:, 0] / sums[:, 1], np.tile(totals, (9, 1)), names * 9)
    assert once.high - once.low == pytest.approx(2 * 1.96 * values.std() / 10, rel=0.1)
    assert (often.low, often.high) == pytest.approx((once.low, once.high))


def test_calibration_holds_90_percent_of_new_cases_and_follows_a_long_upper_tail():
    rng = np.random.default_rng(1)
    cases = [case(str(n), 230 + rng.exponential(30), 250) for n in range(500)]
    calibration = calibrate(cases[:250], stretch=0)
    figures = score([replace(one, calibration=calibration) for one in cases[250:]])
    assert 85 < figures.coverage.percent.value < 95
    assert 85 < figures.sectors["centre"].coverage.percent.value < 95
    assert calibration.pixel.above > 2 * calibration.pixel.below


def test_an_interval_leaves_as_many_truths_above_it_as_it_is_told_to():
    cases = [case(str(n), 200.5 + n, 250) for n in range(100)]
    pixel = calibrate(cases, stretch=0, upper_tail=0.02).pixel
    assert (20 * pixel.below, 20 * pixel.above) == pytest.approx((42, 48), abs=1)


def test_a_folds_own_errors_never_set_its_interval():
    cases = [case(str(n), 250 + (100 if n < 20 else 5) * (-1) ** n, 250) for n in range(40)]
    held_out = HeldOut.of(
        [one.output for one in cases], np.arange(40) // 20, [cases[0].templates] * 2
    )
    _, calibrations = held_out.cross_calibrated(cases, lambda own, _: calibrate(own, stretch=0))
    assert [one.pixel.above for one in calibrations] == pytest.approx([5 / 20, 100 / 20])


@pytest.mark.parametrize("seed", range(5))
def test_no_patient_is_in_two_folds(seed):
    patients = [f"P{n}" for n in np.random.default_rng(seed).integers(0, 30, 100)]
    folds = patient_folds(patients, 5, seed)
    assert len(set(zip(patients, folds, strict=True))) == len(set(patients))
    assert set(folds) == set(range(5))


def test_pixels_that_the_oct_did_not_scan_are_not_scored():
    partial = case("a", 260, 255)
    partial.pair.truth_um[:, :50] = np.nan
    figures = score([partial, case("b", 240, 250)])
    assert (figures.error.model_um, figures.error.average_eye_um) == pytest.approx((7.5, 10))
    assert figures.sectors["centre"].error.model_um == pytest.approx(7.5, abs=1e-3)
    assert figures.sectors["grid"].error.model_um == pytest.approx(10, abs=1e-3)


def test_hatched_pixels_are_counted_and_still_scored():
    sick, healthy = case("a", 350, 250), case("b", 260, 250)
    vars(sick.pair)["signs"] = replace(NO_SIGNS, regions={Sign.MEMBRANE: np.ones((96, 96), bool)})
    figures = score([sick, healthy])
    assert (figures.hatched_percent, figures.error.model_um) == pytest.approx((50, 55))


def test_the_last_stage_is_the_map_where_the_model_says_so():
    one = case("a", 260, 250)
    one.output.stages_um[2] = 30
    last = replace(one, output=replace(one.output, method=Method(combine="last")))
    assert [c.maps().thickness_um.mean() for c in (one, last)] == pytest.approx([260, 280])


def test_the_papers_metrics_have_known_values():
    one = case("a", 250, 250)
    truth = heightmap_of(one.pair.truth_um, None)
    brighter = replace(one, output=replace(one.output, picture=truth + 51))
    model, constant, average_eye = likenesses(brighter, Constant(truth.astype(float)))
    assert (model.mse, model.psnr_db) == pytest.approx((0.04, 13.979), rel=1e-4)
    levels = truth[0, 0] / 255
    ssim = (2 * levels * (levels + 0.2) + 1e-4) / (levels**2 + (levels + 0.2) ** 2 + 1e-4)
    assert model.ssim == pytest.approx(ssim.mean(), rel=1e-3)
    assert (constant.ssim, constant.mse, constant.feature_distance) == pytest.approx((1, 0, 0))
    assert model.feature_distance > 20 * average_eye.feature_distance


def test_a_constant_picture_is_made_from_other_groups_alone():
    pairs = [case("", truth_um, 250).pair for truth_um in (250, 350, 350, 160)]
    constants = constant_pictures(pairs, np.array([0, 1, 1, 0]))
    assert constants[0].picture == pytest.approx(heightmap_of(pairs[1].truth_um, None))


def test_a_difference_is_paired_by_patient_and_blocks_keep_an_interval_true():
    values, names = np.random.default_rng(0).normal(0, 1, 4000), list(map(str, range(4000)))
    difference = mean_difference(values + 0.1, names, np.tile(values, 2), names * 2)
    assert (difference.low, difference.high) == pytest.approx((0.1, 0.1))
    mean = mean_with_interval(values, names)
    assert mean.high - mean.low == pytest.approx(2 * 1.96 / 4000**0.5, rel=0.1)


@pytest.mark.parametrize("patients", [1, 3, 6])
def test_few_patients_rarely_show_a_gain_that_is_not_there(patients):
    errors = np.random.default_rng(patients).normal(30, 5, (300, patients, 2))
    names = list(map(str, range(patients)))
    assert (
        np.mean(
            [
                error_summary([CaseError(1, *row, 0, 0) for row in one], names).beats_average_eye
                for one in errors
            ]
        )
        < 0.045
    )


def test_intervals_from_three_patients_still_hold_nine_in_ten():
    rng, held = np.random.default_rng(0), []
    for truths_um in rng.normal(250, 30, (60, 3)):
        pixel = calibrate([case(str(t), t, 250) for t in truths_um], stretch=0).pixel
        held.append(norm.cdf(20 * pixel.above / 30) - norm.cdf(-20 * pixel.below / 30))
    assert 0.86 < np.mean(held) < 0.96


def test_a_truth_over_the_top_of_the_scale_is_held_by_an_interval_that_reaches_it():
    swollen, blank = case("a", 790, 400, offset_um=150), case("b", np.nan, 250)
    cached = cache_dataset([swollen.pair, blank.pair])
    figures = score([replace(swollen, pair=cached.pairs[0])])
    assert (figures.error.model_um, figures.coverage.percent.value) == pytest.approx((390, 100))
    assert cached.notes == ("Left out, as blank around the fovea: 1.",)
