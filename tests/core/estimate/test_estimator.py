from dataclasses import replace
from itertools import pairwise

import cv2
import numpy as np
import pytest

from cameras import CAMERA_CHANGES
from maculamap import Corrections, Eye, Point, RefusalError, Square
from maculamap.arrays import blur
from maculamap.estimate.readings import Reading
from support import BY_HAND, SAMPLE_DISC, SAMPLE_FOVEA, SAMPLE_SCALE, save_dicom


def distance_um(first, second):
    return np.nanmean(np.abs(first - second))


def test_the_sample_is_a_left_eye_with_its_landmarks_where_they_are(estimate):
    macula = estimate.macula
    assert macula.eye is Eye.OS
    assert macula.fovea == pytest.approx(np.multiply(SAMPLE_FOVEA, SAMPLE_SCALE), abs=10)
    assert macula.disc == pytest.approx(np.multiply(SAMPLE_DISC, SAMPLE_SCALE), abs=10)
    assert estimate.warnings == ()


def test_the_map_is_the_mean_of_three_different_stages_inside_its_interval(estimate):
    stages, thickness = estimate.stages_um, estimate.thickness_um
    assert stages.shape == (3, 128, 128)
    assert stages.mean(axis=0) == pytest.approx(thickness, abs=1e-3)
    assert all(0.01 < distance_um(*neighbours) < 10 for neighbours in pairwise(stages))
    assert (estimate.low_um < thickness).all()
    assert (thickness < estimate.high_um).all()


def test_the_map_has_a_pit_and_is_thicker_towards_the_disc(estimate):
    sectors = {name: reading.value_um for name, reading in estimate.sectors().items()}
    assert sectors["centre"] < sectors["inner_nasal"] - 15
    assert sectors["outer_nasal"] > sectors["outer_temporal"] + 10


@pytest.mark.parametrize("whole", [False, True])
def test_mirroring_the_photo_mirrors_the_map(whole, estimator, rgb):
    photo, corrections = rgb[170:530, 170:530] if whole else rgb, Corrections(whole=whole)
    one, other = (estimator.estimate(pixels, corrections) for pixels in (photo, photo[:, ::-1]))
    assert np.abs(one.thickness_um - other.thickness_um[:, ::-1]).max() < 1
    assert other.macula.eye is (None if whole else Eye.OD)


@pytest.mark.parametrize("change", CAMERA_CHANGES)
def test_the_camera_does_not_matter(change, estimator, estimate, rgb):
    moved = distance_um(
        estimator.estimate(CAMERA_CHANGES[change](rgb)).thickness_um, estimate.thickness_um
    )
    assert moved < min(3, distance_um(estimate.thickness_um, estimate.average_eye_um) / 4)


def white_border(rgb):
    return np.where(rgb.max(axis=2, keepdims=True) < 25, 255, rgb).astype(np.uint8)


@pytest.mark.parametrize(
    "reframe",
    [
        white_border,
        lambda rgb: rgb[90:-90],
        lambda rgb: rgb[150:560, 60:560],
        lambda rgb: np.pad(rgb, ((40, 300), (500, 60), (0, 0))),
        lambda rgb: cv2.putText(rgb.copy(), "ID 0042", (6, 30), 0, 0.9, (255, 255, 255), 2),
    ],
    ids=["white border", "cut at top and bottom", "no border", "off centre", "burned-in text"],
)
def test_the_frame_does_not_matter(reframe, estimator, estimate, rgb):
    assert distance_um(estimator.estimate(reframe(rgb)).thickness_um, estimate.thickness_um) < 3


def shadowed(rgb):
    rows, columns = np.ogrid[:704, :704]
    shadow = blur((np.hypot(rows - 350, columns - 400) < 110).astype(np.float32), 25)
    return (rgb * (1 - 0.75 * shadow[..., None])).astype(np.uint8)


SPOILED = {
    "not a colour photo": lambda rgb: rgb[..., 1],
    "red-free": lambda rgb: rgb * np.uint8([0, 1, 0]),
    "too dark": lambda rgb: rgb // 7,
    "a shadow": shadowed,
    "too blurred": lambda rgb: blur(rgb, 14),
    "too few pixels": lambda rgb: cv2.resize(rgb, (110, 110), interpolation=cv2.INTER_AREA),
}


@pytest.mark.parametrize("cause", SPOILED)
def test_an_unusable_photo_is_refused_with_its_cause(cause, estimator, rgb):
    with pytest.raises(RefusalError, match=cause):
        estimator.estimate(SPOILED[cause](rgb))


@pytest.mark.parametrize("seed", range(6))
def test_what_is_not_a_fundus_is_refused(seed, estimator):
    rng = np.random.default_rng(seed)
    clouds = cv2.resize(rng.normal(0, 30, (4 << seed, 4 << seed, 3)), (600, 600))
    with pytest.raises(RefusalError, match=r"a fundus photo|too blurred"):
        estimator.estimate(np.clip(clouds + np.array([170, 90, 50]), 0, 255).astype(np.uint8))


def test_a_photo_without_its_macula_is_refused(estimator, rgb):
    with pytest.raises(RefusalError, match=r"macula"):
        estimator.estimate(rgb[150:500, :240])


def test_a_crop_by_hand_overrides_a_refusal_and_keeps_its_warning(estimator, rgb):
    assert "too dark" in estimator.estimate(rgb // 7, BY_HAND).warnings[0]


@pytest.mark.parametrize(
    ("shift_mm", "size_mm", "flag"),
    [(0.6, 7, None), (0.9, 7, "off the fovea"), (0, 6.3, None), (0, 5.8, "wide"), (0, 8.2, "wide")],
)
def test_a_misplaced_crop_is_flagged_and_gets_no_sectors(
    shift_mm, size_mm, flag, estimator, estimate, rgb
):
    (x, y), px_per_mm = estimate.macula.fovea, estimate.macula.crop.size_px / 7
    crop = Square(Point(x, y + shift_mm * px_per_mm), size_mm * px_per_mm)
    moved = estimator.estimate(rgb, Corrections(crop=crop))
    assert bool(moved.sectors()) == (flag is None)
    assert [flag in warning for warning in moved.warnings] == ([True] if flag else [])


def test_a_corner_outside_the_photo_is_blank_and_no_reason_to_warn(estimator, rgb):
    rows, columns = np.ogrid[:704, :704]
    cut = estimator.estimate(rgb * (np.hypot(rows - 350, columns - 270) < 280)[..., None])
    assert np.isnan(cut.thickness_um[0, -1])
    assert np.isnan(cut.stages_um[:, -1, -1]).all()
    assert (len(cut.sectors()), cut.warnings) == (9, ())


def test_the_eye_comes_from_the_user_then_the_file_and_a_conflict_is_named(
    estimator, estimate, rgb, tmp_path
):
    path = save_dicom(tmp_path / "a.dcm", rgb, ImageLaterality="R")
    by_file, by_user = estimator.estimate(path), estimator.estimate(path, Corrections(eye=Eye.OS))
    assert (by_file.macula.eye, by_user.macula.eye) == (Eye.OD, Eye.OS)
    assert by_file.warnings == ("The picture looks like OS, but the file says OD.",)
    assert by_file.thickness_um == pytest.approx(estimate.thickness_um)


@pytest.mark.parametrize(("spacing_mm", "is_used"), [(0.021, True), (0.005, False)])
def test_pixel_spacing_counts_only_where_it_fits_the_anatomy(
    spacing_mm, is_used, estimator, estimate, rgb, tmp_path
):
    path = save_dicom(tmp_path / "a.dcm", rgb, PixelSpacing=[spacing_mm] * 2)
    expected = 7 / spacing_mm if is_used else estimate.macula.crop.size_px
    assert estimator.estimate(path).macula.crop.size_px == pytest.approx(expected)


def test_a_sector_is_a_range_alone_exactly_where_the_model_did_not_beat_the_average_eye(estimate):
    measured = estimate.model.manifest.figures.sectors
    for name, reading in estimate.sectors().items():
        assert reading.range_only == (measured[name].error.gain_percent.low <= 0)


def test_numbers_are_whole_and_the_top_of_the_scale_is_open():
    reading = Reading(301.4, 249.6, 499.8)
    assert reading.text == "301 µm (250 to 500+)"
    assert replace(reading, range_only=True).text == reading.text


def test_the_error_summary_counts_the_models_own_misses(estimator):
    figures = estimator.model.manifest.figures
    assert (
        f"missed {figures.thickened_maculae_missed} of {figures.thickened_maculae} "
        in estimator.model.error_summary
    )


@pytest.mark.parametrize("shape", [(16, 16), (16, 9000), (9000, 17), (333, 77)])
@pytest.mark.parametrize("level", [0, 120, 255])
def test_odd_pictures_and_crops_get_a_map_only_where_the_user_placed_a_crop_on_something(
    shape, level, estimator
):
    pixels = (np.full((*shape, 3), level) * [1, 0.5, 0.3]).astype(np.uint8)
    with pytest.raises(RefusalError):
        estimator.estimate(pixels)
    with pytest.raises(RefusalError):
        estimator.estimate(pixels, Corrections(Square(Point(-9e4, 9e4), 50)))
    for corrections in (Corrections(whole=True), Corrections(Square(Point(8, 8), 8))):
        if level:
            estimate = estimator.estimate(pixels, corrections)
            assert estimate.warnings
            assert np.isfinite(estimate.thickness_um).any()
        else:
            with pytest.raises(RefusalError):
                estimator.estimate(pixels, corrections)


def test_maps_know_the_true_scale_of_their_crop(estimator, estimate, rgb):
    crop = replace(estimate.macula.crop, size_px=estimate.macula.crop.size_px * 1.1)
    grid = estimator.estimate(rgb, Corrections(crop)).grid
    assert (grid.size_px, grid.field_mm) == pytest.approx((128, 7.7))
