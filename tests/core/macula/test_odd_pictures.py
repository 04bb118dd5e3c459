from itertools import count

import cv2
import numpy as np
import pytest

from maculamap import Corrections, Point, RefusalError
from maculamap.macula.detection import detect_landmarks
from maculamap.macula.editing import shows_two_eyes, stretch
from maculamap.macula.finder import Landmarks
from maculamap.macula.findings import FindingId
from maculamap.macula.locate import bundled_finder, find_macula
from maculamap.photos.photo import Photo
from odd_pictures import ODD
from support import BY_HAND, SAMPLE_DISC, SAMPLE_FOVEA, SAMPLE_SCALE

MARKS = Landmarks(*(Point(*np.multiply(one, SAMPLE_SCALE)) for one in (SAMPLE_FOVEA, SAMPLE_DISC)))


def odd_photo(name, rgb, seed=0):
    spoiled = ODD[name][1](rgb, MARKS, np.random.default_rng(seed))
    return Photo.from_rgb(np.ascontiguousarray(spoiled))


def first_finding(photo):
    try:
        return find_macula(photo).findings[0]
    except RefusalError as error:
        return error.finding


def aperture(width, height, radii):
    rgb = np.zeros((height, width, 3), np.uint8)
    return cv2.ellipse(rgb, (width // 2, height // 2), radii, 0, 0, 360, (180, 90, 40), -1)


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize("name", ODD)
def test_an_odd_picture_gets_a_grave_finding_that_names_its_cause(name, seed, rgb):
    finding = first_finding(odd_photo(name, rgb, seed))
    assert (finding.id, finding.is_grave) == (ODD[name][0], True)


@pytest.mark.parametrize("name", ODD)
def test_a_crop_by_hand_keeps_the_cause(name, rgb):
    photo = odd_photo(name, rgb)
    assert first_finding(photo) in find_macula(photo, BY_HAND).findings


@pytest.mark.parametrize(
    ("picture", "expected"),
    [
        (aperture(700, 700, (340, 340)), 1),
        (aperture(900, 560, (340, 340)), 1),
        (aperture(700, 700, (340, 340))[:, 200:], 1),
        (aperture(700, 700, (900, 900)), 1),
        (aperture(700, 700, (260, 338)), 1.3),
        (aperture(900, 400, (375, 250)), 1.5),
    ],
)
def test_stretch_is_that_of_the_aperture_however_it_is_cut_off(picture, expected):
    assert stretch(Photo.from_rgb(picture)) == pytest.approx(expected, abs=0.03)


def test_a_black_band_across_one_eye_does_not_make_it_two(rgb):
    banded = rgb.copy()
    banded[:, 320:380] = 0
    assert not shows_two_eyes(Photo.from_rgb(banded))


def test_grey_noise_is_not_called_a_filtered_photo():
    noise = np.random.default_rng(0).integers(60, 196, (100, 100), np.uint8)
    rgb = cv2.cvtColor(cv2.resize(noise, (500, 500)), cv2.COLOR_GRAY2RGB)
    assert first_finding(Photo.from_rgb(rgb)).id is not FindingId.HIGH_PASS


def test_a_picture_that_is_a_macula_already_is_not_searched_for_landmarks(estimate):
    crop = Photo.from_rgb(estimate.macula.patch_at(300).rgb)
    assert find_macula(crop, Corrections(whole=True)).findings == ()


def test_writing_over_the_fovea_is_named_and_not_taken_for_the_photos_edge(rgb):
    written = cv2.putText(rgb.copy(), "TEST, ONE T1", (270, 358), 0, 0.8, (255, 255, 255), 2)
    causes = [finding.id for finding in find_macula(Photo.from_rgb(written)).findings]
    assert FindingId.WRITING in causes


def test_two_eyes_that_are_cut_off_and_touch_are_still_two():
    one = np.roll(aperture(1072, 712, (430, 430)), 45, axis=1)
    assert shows_two_eyes(Photo.from_rgb(np.vstack([one, one[:, ::-1]])))


def test_a_macula_without_its_disc_is_refused_as_that(rgb):
    assert first_finding(Photo.from_rgb(rgb[:, 230:].copy())).id is FindingId.NO_DISC


def test_a_wide_field_that_first_looks_like_a_lone_disc_is_searched_more_closely(rgb):
    views = count()

    def blind_to_the_first_fovea(inputs):
        outputs = bundled_finder()(inputs)
        return outputs | {"fovea": outputs["fovea"] - 50} if next(views) < 2 else outputs

    wide = Photo.from_rgb(
        np.pad(rgb, ((350, 350), (350, 350), (0, 0)), mode="linear_ramp", end_values=60)
    )
    fovea = detect_landmarks(wide, blind_to_the_first_fovea).fovea
    assert fovea == pytest.approx(np.add(MARKS.fovea, 350), abs=15)
