import numpy as np
import pytest

from maculamap.estimate.hatching import hatching
from maculamap.evaluation.signs import set_thresholds
from maculamap.geometry.grid import Grid
from maculamap.signs.labels import LabelRule, LabelRules
from maculamap.signs.names import Lesion, Sign
from maculamap.signs.signs import read_signs

THRESHOLDS = dict.fromkeys(Sign, 0.0)
INSIDE = np.ones((192, 192), bool)


def outputs(*seen, swelling=-4.0, exudates=()):
    """Each seen sign lies in the upper left corner. An exudate is (row, column, log odds)."""
    said = {"swelling": np.float32(swelling)}
    for sign in Sign:
        said[sign], evidence = np.float32(3 if sign in seen else -3), np.full((12, 12), -3, "f4")
        evidence[:4, :4] = said[sign]
        said[f"{sign}_map"] = evidence
    said |= {f"{lesion}_map": np.full((96, 96), -9, "f4") for lesion in Lesion}
    for row, column, log_odds in exudates:
        said["exudates_map"][row, column] = log_odds
    return said


def test_a_healthy_macula_has_no_signs_and_is_never_called_normal():
    signs = read_signs(outputs(), THRESHOLDS, INSIDE)
    assert (bool(signs), signs.exudate_mm, signs.headline) == (False, None, "No signs seen")
    assert signs.swelling_score == pytest.approx(1 / (1 + np.exp(4)))


@pytest.mark.parametrize(
    ("field_mm", "fovea", "expected_mm"),
    [(9.6, (0.5, 0.5), np.hypot(2.05, 0.05)), (4.8, (0.25, 0.5), np.hypot(2.225, 0.025))],
)
def test_the_nearest_exudate_is_measured_from_the_fovea_in_the_crops_scale(
    field_mm, fovea, expected_mm
):
    said = outputs(Sign.VASCULAR, exudates=[(48, 68, 1), (90, 90, 1)])
    signs = read_signs(said, THRESHOLDS, INSIDE, field_mm, fovea)
    assert signs.exudate_mm == pytest.approx(expected_mm, abs=1e-3)


def test_a_faint_speck_is_marked_at_its_peak_alone():
    said = outputs(Sign.VASCULAR, exudates=[(10, 10, -0.5), (10, 11, -0.7), (50, 50, -1.5)])
    marked = read_signs(said, THRESHOLDS, INSIDE).lesion_masks[Lesion.EXUDATES]
    assert np.argwhere(marked).tolist() == [[10, 10]]


def test_no_exudate_is_marked_without_the_vascular_sign_or_outside_the_photo():
    inside = INSIDE.copy()
    inside[:, 100:] = False
    exudates = [(48, 68, 5)]
    drusen = read_signs(outputs(Sign.DEGENERATION, exudates=exudates), THRESHOLDS, INSIDE)
    outside = read_signs(outputs(Sign.VASCULAR, exudates=exudates), THRESHOLDS, inside)
    assert (drusen.exudate_mm, outside.exudate_mm) == (None, None)
    assert not drusen.lesions(32)["exudates"].any()


def test_other_is_reported_only_where_no_sign_explains_the_macula():
    assert list(read_signs(outputs(Sign.OTHER), THRESHOLDS, INSIDE)) == ["other"]
    assert list(read_signs(outputs(Sign.OTHER, Sign.MEMBRANE), THRESHOLDS, INSIDE)) == ["membrane"]


@pytest.mark.parametrize(
    ("sign", "swelling", "rise_um", "is_hatched"),
    [
        (Sign.MEMBRANE, -4, 80, True),
        (Sign.DEGENERATION, -4, 0, True),
        (Sign.OTHER, -4, 0, True),
        (Sign.VASCULAR, -4, 0, True),
        (Sign.VASCULAR, -4, 15, True),
        (Sign.VASCULAR, -4, 25, False),
        (Sign.VASCULAR, 4, 25, True),
        (Sign.VASCULAR, 4, 80, False),
    ],
)
def test_a_sign_that_the_map_does_not_show_is_hatched_where_it_lies(
    sign, swelling, rise_um, is_hatched
):
    signs = read_signs(outputs(sign, swelling=swelling), THRESHOLDS, INSIDE)
    rise = np.full((128, 128), float(rise_um))
    rise[:5] = np.nan
    hatched = hatching(signs, rise)
    assert hatched[20, 20] == is_hatched
    assert not hatched[:5].any()
    assert not hatched[Grid(128).distances_mm(1, 1) < 3.5].any()
    assert hatched[64, 64] == (is_hatched and (sign is not Sign.VASCULAR or swelling > 0))


def test_thresholds_flag_no_more_healthy_maculae_than_asked():
    rng = np.random.default_rng(0)
    healthy = [{name: rng.normal(size=()) for name in outputs()} for _ in range(400)]
    limits = set_thresholds(healthy, 0.08)
    flagged = np.mean([any(one[sign] > limits[sign] for sign in Sign) for one in healthy])
    assert 0.06 < flagged <= 0.08


@pytest.mark.parametrize(
    ("findings", "expected"),
    [
        (["normal fundus"], {"vascular": 0}),
        (["drusen", "cataract"], {"vascular": 0}),
        (["drusen", "Branch vein occlusion"], {"vascular": 1}),
        (["drusen", "mild retinopathy"], {}),
        (["abnormal fundus"], {}),
        (["not graded"], {}),
    ],
)
def test_a_finding_that_no_rule_knows_leaves_the_label_unknown(findings, expected):
    rule = LabelRule(present=("vein occlusion",), absent=("drusen",))
    rules = LabelRules(("normal fundus",), ("cataract",), {"vascular": rule})
    assert rules.labels_of(findings) == expected


def test_a_swollen_macula_raised_only_at_its_edge_does_not_show_a_neat_pit():
    signs = read_signs(outputs(Sign.VASCULAR, swelling=4), THRESHOLDS, INSIDE)
    hatched = hatching(signs, np.where(Grid(128).distances_mm(1, 1) < 2, 90.0, 0.0))
    assert (hatched[64, 64], hatched[20, 20], hatched[120, 120]) == (True, True, False)
