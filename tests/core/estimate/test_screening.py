"""The narrow interval: who gets it, and how B-scans set it."""

from dataclasses import replace
from types import SimpleNamespace

import numpy as np
import pytest
from msgspec import structs

from maculamap.estimate.estimator import FOR_SCREENING, estimate_macula
from maculamap.estimate.maps import Templates
from maculamap.estimate.outputs import Output
from maculamap.evaluation.bscans import ScanCase, score_scans, with_screening
from maculamap.evaluation.calibration import UNCALIBRATED
from maculamap.macula.findings import Finding, FindingId
from maculamap.signs.names import Sign
from made_up_signs import SCREENING_UM, for_screening, outputs, seeing, signs_of, with_manifest

FLAT, ZERO = np.full((128, 128), 260, np.float32), np.zeros((32, 32), np.float32)


@pytest.fixture
def estimated(estimate, monkeypatch):
    def estimate_with(said, findings=(), **manifest):
        seeing(monkeypatch, signs_of(said))
        model = with_manifest(for_screening(estimate.model), **manifest)
        return estimate_macula(replace(estimate.macula, findings=findings), model)

    return estimate_with


def offsets_um(estimate):
    return np.array(
        [estimate.thickness_um - estimate.low_um, estimate.high_um - estimate.thickness_um]
    )


def test_an_eye_without_signs_or_warnings_gets_each_rings_narrow_offsets(estimated):
    plain = estimated(outputs())
    assert plain.interval_note == FOR_SCREENING
    for ring, column in ("centre", 64), ("inner", 82), ("outer", 104):
        assert offsets_um(plain)[:, 64, column] == pytest.approx(SCREENING_UM[ring], abs=0.01)


@pytest.mark.parametrize(
    "doubt",
    [
        *({"said": outputs(sign)} for sign in Sign),
        {"said": outputs(swelling=0.1)},
        {"said": outputs(), "findings": (Finding(FindingId.UNFAMILIAR, "A warning."),)},
        {"said": outputs(), "familiar": {"redness": (-2, -1)}},
    ],
    ids=[*Sign, "swelling score", "warning", "unfamiliar photo"],
)
def test_any_sign_or_warning_keeps_the_wide_interval(doubt, estimated, estimate):
    only_wide = structs.replace(estimate.model.manifest.calibration, screening_um={})
    wide = estimated(outputs(), calibration=only_wide)
    doubted = estimated(**doubt)
    assert (doubted.interval_note, wide.interval_note) == ("", "")
    np.testing.assert_equal(offsets_um(doubted), offsets_um(wide))


def test_the_interval_is_wide_beyond_the_reach_of_the_b_scans(estimated):
    narrow, wide = (estimated(outputs(swelling=one)) for one in (-9, 0.01))
    beyond = narrow.grid.distances_mm() > 3.2
    np.testing.assert_allclose(
        offsets_um(narrow)[0, beyond], offsets_um(wide)[0, beyond], atol=0.01
    )


def test_the_interval_opens_gradually_as_a_sign_nears_its_threshold(estimated):
    narrow, half, wide = (estimated(outputs(swelling=one)) for one in (-2, -1, 0.01))
    np.testing.assert_allclose(
        offsets_um(half)[0], (offsets_um(narrow)[0] + offsets_um(wide)[0]) / 2, atol=0.01
    )
    assert half.interval_note == FOR_SCREENING


def scan_case(patient, above_um, doubt=0.0, has_oedema=False, drawn_um=0):
    """An eye whose B-scans read this much above a flat typical eye."""
    scanned = SimpleNamespace(
        patient=str(patient),
        rings_um=(260 + above_um,) * 3,
        has_oedema=has_oedema,
        has_retinopathy=has_oedema,
        has_warning=False,
    )
    output = Output(ZERO[None] + drawn_um, ZERO + 80, ZERO + 80, 9, doubt=doubt)
    return ScanCase(scanned, output, Templates(FLAT, FLAT), bool(doubt), doubt)


def test_the_narrow_interval_holds_nine_in_ten_of_the_eyes_that_leave_no_doubt():
    plain = [scan_case(n, um) for n, um in enumerate(np.linspace(-20, 40, 41))]
    doubted = [scan_case(n + 100, 200, doubt=0.5) for n in range(9)]
    calibration = with_screening(UNCALIBRATED, plain + doubted)
    centre = replace(plain[0], calibration=calibration).centre
    assert (centre.low_um, centre.high_um) == pytest.approx((243, 297), abs=0.5)
    assert not with_screening(UNCALIBRATED, plain[:39] + doubted).screening_um


def test_b_scans_score_a_model_beside_the_median_dry_eye():
    dry = [scan_case(n, 10) for n in range(10)]
    wet = [scan_case(n + 10, 110, 1.0, has_oedema=True, drawn_um=20) for n in range(10)]
    figures = score_scans(dry + wet)
    swollen = figures["With oedema"]
    assert (*swollen.error_um, *swollen.constant_um) == pytest.approx([90] * 3 + [100] * 3, abs=0.1)
    assert (swollen.centre_coverage_percent, figures["Dry"].centre_coverage_percent) == (0, 100)
    assert (figures["All"].centre_auc.value, swollen.centre_auc) == (1, None)
    assert "Dry, with retinopathy" not in figures
