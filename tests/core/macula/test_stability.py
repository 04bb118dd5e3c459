"""A slight change to a photo, or to the network's output, moves the landmarks only slightly."""

import math

import numpy as np
import pytest

from maculamap.arrays import jpeg_round_trip
from maculamap.datasets.landmarks import Example
from maculamap.evaluation.landmarks import covered
from maculamap.macula.finder import Landmarks, find_landmarks
from maculamap.macula.locate import bundled_finder
from maculamap.photos.photo import Photo


@pytest.fixture
def hidden_fovea(estimate):
    clear = estimate.macula
    example = Example(clear.photo, Landmarks(clear.fovea, clear.disc))
    return lambda seed: covered(example, np.random.default_rng(seed)).photo.reduced(1)


def landmarks_in(rgb):
    return find_landmarks(Photo.from_rgb(rgb), bundled_finder()).landmarks


def apart_mm(one, other):
    return math.dist(one.fovea, other.fovea) / one.px_per_mm


def test_another_processors_last_digits_do_not_move_the_landmarks(rgb):
    photo, rng = Photo.from_rgb(rgb), np.random.default_rng(0)

    def on_another_processor(inputs):
        outputs = bundled_finder()(inputs)
        return {name: one + rng.normal(0, 1e-5, one.shape) for name, one in outputs.items()}

    assert find_landmarks(photo, on_another_processor).landmarks == landmarks_in(rgb)


@pytest.mark.parametrize("seed", range(4))
def test_saving_a_sick_eye_again_hardly_moves_its_crop(seed, hidden_fovea):
    rgb = hidden_fovea(seed)
    before, after = landmarks_in(rgb), landmarks_in(jpeg_round_trip(rgb, 95))
    assert apart_mm(before, after) < 0.15
    assert after.distance_px == pytest.approx(before.distance_px, rel=0.03)


def test_the_fovea_never_jumps_while_the_network_grows_surer_bit_by_bit(hidden_fovea):
    photo = Photo.from_rgb(hidden_fovea(5))

    def found(gain):
        def network(inputs):
            outputs = bundled_finder()(inputs)
            return outputs | {"fovea": outputs["fovea"] * gain}

        return find_landmarks(photo, network).landmarks

    path = [found(gain) for gain in np.linspace(1, 2, 21)]
    assert max(map(apart_mm, path, path[1:])) < 0.04
