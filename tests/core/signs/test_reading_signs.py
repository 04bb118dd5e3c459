import numpy as np
import pytest

from maculamap import Eye
from maculamap.estimate.hatching import hatching
from maculamap.evaluation.signs import set_thresholds
from maculamap.geometry.grid import Grid
from maculamap.photos.photo import Patch
from maculamap.signs.encoding import encode
from maculamap.signs.labels import LabelRule, LabelRules
from maculamap.signs.names import SCORES, Lesion, Sign
from maculamap.signs.signs import read_signs
from made_up_signs import INSIDE, THRESHOLDS, outputs, signs_of


def test_a_healthy_macula_has_no_signs_and_is_never_called_normal():
    signs = signs_of(outputs())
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
    signs = signs_of(said, field_mm, fovea)
    assert signs.exudate_mm == pytest.approx(expected_mm, abs=1e-3)


def test_a_faint_speck_is_marked_at_its_peak_alone():
    said = outputs(Sign.VASCULAR, exudates=[(10, 10, -0.5), (10, 11, -0.7), (50, 50, -1.5)])
    marked = signs_of(said).lesion_masks[Lesion.EXUDATES]
    assert np.argwhere(marked).tolist() == [[10, 10]]


@pytest.mark.parametrize("sign", Sign)
def test_lesions_are_outlined_under_any_sign(sign):
    signs = signs_of(outputs(sign, exudates=[(48, 68, 5)], haemorrhage=[(20, 30, 5)]))
    marked = {lesion: np.argwhere(mask).tolist() for lesion, mask in signs.lesion_masks.items()}
    assert marked == {Lesion.EXUDATES: [[48, 68]], Lesion.HAEMORRHAGE: [[20, 30]]}


def test_no_lesion_is_marked_without_a_sign_or_outside_the_photo():
    inside = INSIDE.copy()
    inside[:, 100:] = False
    specks = dict.fromkeys(Lesion, ((48, 68, 5),))
    dust = signs_of(outputs(**specks))
    for signs in (dust, signs_of(outputs(Sign.VASCULAR, **specks), inside=inside)):
        assert (signs.exudate_mm, np.any([*signs.lesion_masks.values()])) == (None, False)


def test_a_left_eyes_signs_lie_as_its_photo_does():
    signs = signs_of(outputs(Sign.HOLE, exudates=[(48, 68, 5)]), eye=Eye.OS)
    assert np.argwhere(signs.lesion_masks[Lesion.EXUDATES]).tolist() == [[48, 27]]
    assert (signs.regions[Sign.HOLE][10, -10], signs.regions[Sign.HOLE][10, 10]) == (True, False)


@pytest.mark.parametrize("swelling", [-3, -0.01, 0.01, 3, 40])
@pytest.mark.parametrize("seen", [(), (Sign.OTHER,), (Sign.MEMBRANE,)])
def test_a_high_swelling_score_always_comes_with_a_sign_and_never_with_a_neat_pit(swelling, seen):
    signs = signs_of(outputs(*seen, swelling=swelling))
    looks_swollen = signs.swelling_score > 0.5
    assert (Sign.VASCULAR in signs) == looks_swollen == (swelling > 0)
    assert hatching(signs, np.zeros((128, 128)))[64, 64] == (looks_swollen or bool(seen))


@pytest.mark.parametrize(("rise_um", "is_hatched"), [(30, False), (50, True)])
def test_a_swelling_for_which_no_sign_accounts_is_hatched(rise_um, is_hatched):
    rise = np.where(Grid(128).distances_mm(0.8, 0.8) < 1, float(rise_um), 0)
    assert hatching(signs_of(outputs()), rise)[102, 102] == is_hatched


def test_other_is_reported_only_where_no_sign_explains_the_macula():
    assert list(signs_of(outputs(Sign.OTHER))) == ["other"]
    assert list(signs_of(outputs(Sign.OTHER, Sign.MEMBRANE))) == ["membrane"]


@pytest.mark.parametrize(
    ("sign", "swelling", "rise_um", "is_hatched"),
    [
        (Sign.MEMBRANE, -4, 80, True),
        (Sign.DEGENERATION, -4, 0, True),
        (Sign.OTHER, -4, 0, True),
        (Sign.FLUID, -4, 80, True),
        (Sign.HOLE, -4, 80, True),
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
    signs = signs_of(outputs(sign, swelling=swelling))
    rise = np.full((128, 128), float(rise_um))
    rise[:5] = np.nan
    hatched = hatching(signs, rise)
    assert hatched[20, 20] == is_hatched
    assert not hatched[:5].any()
    assert not hatched[Grid(128).distances_mm(1, 1) < 3.5].any()
    assert hatched[64, 64] == (is_hatched and (sign is not Sign.VASCULAR or swelling > 0))


@pytest.mark.parametrize(("side_px", "is_hatched"), [(4, False), (20, True)])
def test_a_large_bleed_is_hatched_even_where_the_map_rises(side_px, is_hatched):
    bleed = (slice(60, 60 + side_px), slice(60, 60 + side_px), 5)
    signs = signs_of(outputs(Sign.VASCULAR, haemorrhage=[bleed]))
    hatched = hatching(signs, np.full((96, 96), 80.0))
    assert hatched[62, 62] == is_hatched
    assert not hatched[:50].any()


@pytest.mark.parametrize("eye", Eye)
def test_a_verdict_that_the_encoder_keeps_in_a_corner_is_not_outlined(eye):
    said = outputs(Sign.HOLE)
    said["hole_map"][:] = -4
    said["hole_map"][:2, :2], said["hole_map"][5:7, 5:7] = 5, 0
    crop = Patch(np.full((192, 192, 3), 99, np.uint8), np.ones((192, 192), bool))
    signs = read_signs(encode(lambda _: said, 192, crop, eye), THRESHOLDS)
    assert signs.regions[Sign.HOLE][48, 48]
    assert not signs.regions[Sign.HOLE][signs.grid.distances_mm() > 1.5].any()


def test_thresholds_flag_no_more_healthy_maculae_than_asked():
    rng = np.random.default_rng(0)
    healthy = [{name: rng.normal(size=()) for name in outputs()} for _ in range(400)]
    limits = set_thresholds(healthy, 0.08)
    flagged = np.mean([any(one[name] > limits[name] for name in SCORES) for one in healthy])
    assert 0.06 < flagged <= 0.08


def test_a_few_sick_maculae_among_the_normal_ones_do_not_blunt_their_sign():
    rng = np.random.default_rng(0)
    normal = [{name: rng.normal(size=()) for name in SCORES} for _ in range(400)]
    for mislabelled in normal[:12]:
        mislabelled["vascular"] = np.array(9.0)
    assert set_thresholds(normal, 0.08)["vascular"] < 3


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
    signs = signs_of(outputs(Sign.VASCULAR, swelling=4))
    hatched = hatching(signs, np.where(Grid(128).distances_mm(1, 1) < 2, 90.0, 0.0))
    assert (hatched[64, 64], hatched[20, 20], hatched[120, 120]) == (True, True, False)
