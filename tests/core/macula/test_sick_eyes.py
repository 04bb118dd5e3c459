import math

import cv2
import numpy as np
import pytest

from maculamap import Corrections, Point, RefusalError
from maculamap.arrays import blur, to_uint8
from maculamap.datasets.landmarks import Example
from maculamap.evaluation.landmarks import covered
from maculamap.macula.finder import Landmarks
from maculamap.macula.findings import FindingId
from maculamap.macula.locate import find_macula
from maculamap.photos.photo import Photo


def darkened(rgb, gains):
    spot = blur((np.hypot(*np.ogrid[-350:354, -380:324]) < 125).astype(np.float32), 6)[..., None]
    return Photo.from_rgb(to_uint8(rgb * (1 + spot * (np.array(gains) - 1))))


def causes(macula):
    return [finding.id for finding in macula.findings]


@pytest.mark.parametrize("seed", range(4))
def test_a_covered_fovea_is_placed_and_called_approximate_until_it_is_marked(seed, estimate):
    clear = estimate.macula
    truth = Landmarks(clear.fovea, clear.disc)
    photo = covered(Example(clear.photo, truth), np.random.default_rng(seed)).photo
    macula = find_macula(photo)
    assert math.dist(macula.fovea, truth.fovea) / truth.px_per_mm < 0.75
    assert FindingId.APPROXIMATE_FOVEA in causes(macula)
    marked = find_macula(photo, Corrections(fovea=Point(352, 350)))
    assert FindingId.APPROXIMATE_FOVEA not in causes(marked)


def test_a_haemorrhage_is_estimated_and_a_shadow_as_dark_is_refused(rgb):
    assert not any(one.is_grave for one in find_macula(darkened(rgb, (0.3, 0.1, 0.15))).findings)
    with pytest.raises(RefusalError) as raised:
        find_macula(darkened(rgb, (0.25, 0.25, 0.25)))
    assert raised.value.id is FindingId.SHADOW


def test_a_dim_photo_is_estimated_only_if_its_fovea_can_be_seen(rgb):
    dim = to_uint8(rgb * 0.3)
    assert causes(find_macula(Photo.from_rgb(dim))) == [FindingId.DARK]
    cv2.circle(dim, (360, 350), 100, cv2.mean(dim[300:400, 300:400]), -1)
    with pytest.raises(RefusalError) as raised:
        find_macula(Photo.from_rgb(dim))
    assert raised.value.id is FindingId.DARK


def test_haze_is_named_although_blots_keep_the_crop_from_looking_blurred(rgb):
    hazy = cv2.addWeighted(blur(rgb, 3), 0.45, blur(rgb, 30), 0.55, 0)
    blots = np.zeros(rgb.shape[:2], np.float32)
    for centre in (290, 270), (430, 300), (400, 440), (280, 420):
        cv2.circle(blots, centre, 14, 0.4, -1)
    blotted = to_uint8(hazy * (1 - blur(blots, 5)[..., None] * (0.3, 1, 1)))
    assert causes(find_macula(Photo.from_rgb(blotted))) == [FindingId.HAZY]
    clear = to_uint8(rgb * (1 - blur(blots, 1)[..., None] * (0.3, 1, 1)))
    assert causes(find_macula(Photo.from_rgb(clear))) == []
