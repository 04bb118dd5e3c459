import cv2
import numpy as np
import pytest

from maculamap.arrays import jpeg_round_trip
from maculamap.photos.enhancement import enhance
from maculamap.photos.photo import Patch, Photo
from support import BY_HAND


def written(rgb, text="Roe, Jane 1950", ink=(255, 255, 255), scale=0.7):
    letters = np.zeros(rgb.shape[:2], np.uint8)
    cv2.putText(letters, text, (230, 270), cv2.FONT_HERSHEY_SIMPLEX, scale, 255, 2)
    return np.where(letters[..., None] > 127, np.uint8(ink), rgb), letters > 127


@pytest.mark.parametrize("ink", [(255, 255, 255), (255, 255, 0), (0, 255, 0), (0, 0, 0)])
@pytest.mark.parametrize("scale", [0.5, 1.3])
@pytest.mark.parametrize("turns", [0, 1])
def test_no_letter_is_inside_and_the_rest_of_the_retina_is(rgb, ink, scale, turns):
    pixels, letters = (np.rot90(one, turns).copy() for one in written(rgb, ink=ink, scale=scale))
    photo = Photo.from_rgb(jpeg_round_trip(pixels, 85))
    inside = photo.patch(photo.central_square, len(rgb)).inside
    assert not inside[letters].any()
    assert inside.mean() > 0.65


def test_a_ring_of_sharp_exudates_is_no_writing(rgb):
    rng, pixels = np.random.default_rng(0), rgb.copy()
    for angle, radius in zip(rng.uniform(0, 7, 200), rng.normal(70, 12, 200), strict=True):
        place = round(352 + radius * np.cos(angle)), round(350 + radius * np.sin(angle))
        cv2.circle(pixels, place, int(rng.integers(1, 5)), (250, 215, 120), -1)
    assert not Photo.from_rgb(cv2.GaussianBlur(pixels, (0, 0), 0.8)).has_writing


def test_the_letters_reach_no_part_of_an_estimate(estimator, rgb):
    estimate = estimator.estimate(written(rgb)[0], BY_HAND)
    seen = estimate.macula.patch_at(len(estimate.enhanced))
    clean = Patch(Photo.from_rgb(rgb).patch(BY_HAND.crop, len(seen.rgb)).rgb, seen.inside)
    assert np.array_equal(seen.retina, clean.retina)
    as_right_eye = Patch(cv2.flip(clean.rgb, 1), clean.inside[:, ::-1])
    assert np.array_equal(estimate.enhanced[:, ::-1], enhance(as_right_eye))
    assert np.isnan(estimate.thickness_um[32, 25:70]).all()
