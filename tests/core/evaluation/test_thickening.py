import msgspec
import numpy as np
import pytest
from scipy.stats import pearsonr

from maculamap import Eye, Sign
from maculamap.estimate.readings import Reading
from maculamap.evaluation.thickening import EyeResult, Threshold, signs_found, thickening_of
from maculamap.stats.agreement import bland_altman


def eyes_of(rows):
    return [
        EyeResult(
            "",
            str(n),
            Eye.OD,
            device,
            {"centre": Reading(um, um, um + 60)},
            {"centre": oct_um},
            0,
            0,
        )
        for n, (device, um, oct_um) in enumerate(rows)
    ]


def test_bland_altman_has_the_textbook_values():
    rng = np.random.default_rng(0)
    oct_um = rng.normal(300, 40, 200)
    estimates_um = oct_um - 25 + rng.normal(0, 10, 200)
    found, differences = bland_altman(estimates_um, oct_um, np.arange(200)), estimates_um - oct_um
    assert found.bias_um.low < -25 < found.bias_um.high
    reach = 1.96 * differences.std(ddof=1)
    assert found.limits_um == pytest.approx(
        (differences.mean() - reach, differences.mean() + reach)
    )
    assert found.correlation.value == pytest.approx(pearsonr(estimates_um, oct_um).statistic)
    assert found.error_without_bias_um == pytest.approx(8, abs=1)
    assert bland_altman(np.full(200, 250.1), oct_um, np.arange(200)).correlation is None


def test_each_eye_is_judged_at_the_threshold_of_its_own_device():
    eyes = eyes_of(
        [
            ("Zeiss Cirrus", 306, 310),
            ("Heidelberg Spectralis", 306, 310),
            ("Heidelberg Spectralis", 290, 319.6),
            ("Topcon DRI OCT Triton", 280, 250),
        ]
    )
    found = thickening_of(eyes)
    assert [one.um for one in found.thresholds] == [305, 320, 275]
    assert (found.thickened, found.estimate.found, found.estimate.false_alarms) == (2, 1, 1)
    assert (found.estimate.sensitivity.value, found.upper_end.specificity.value) == (0.5, 0)
    none = thickening_of(eyes, Threshold(400, ""))
    assert (none.thickened, none.estimate.sensitivity, none.auc) == (0, None, None)


def test_a_devices_offset_alone_misses_nothing_once_the_bias_is_taken_away():
    found = thickening_of(eyes_of([("", um - 70, um) for um in (250, 270, 320, 350)]))
    assert (found.estimate.found, found.without_bias.found) == (0, 2)
    assert found.without_bias.false_alarms == 0


def test_signs_and_the_swelling_score_are_held_against_the_oct():
    seen = [(Sign.VASCULAR,), (Sign.MEMBRANE,), (), (Sign.VASCULAR,), ()]
    eyes = [
        msgspec.structs.replace(eye, signs=signs, swelling_score=score)
        for eye, signs, score in zip(
            eyes_of([("", 250, um) for um in (400, 350, 320, 250, 240)]),
            seen,
            (0.9, 0.8, 0.3, 0.5, 0.1),
            strict=True,
        )
    ]
    found = signs_found(eyes)
    assert (found.any_sign.found, found.any_sign.false_alarms) == (2, 1)
    assert (found.by_sign[Sign.MEMBRANE].found, found.by_sign[Sign.MEMBRANE].false_alarms) == (1, 0)
    assert (found.auc.value, found.has_enough_thickened) == (pytest.approx(5 / 6), False)
