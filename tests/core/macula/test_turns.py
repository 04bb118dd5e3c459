import pickle
from itertools import product

import numpy as np
import pytest

from maculamap import Corrections, Eye, MaculaMapError, Point, RefusalError, Turn
from maculamap.clinic.examination import examine
from maculamap.clinic.review import Review
from maculamap.macula.findings import FindingId
from maculamap.macula.locate import detect, find_macula
from maculamap.photos.details import Details
from maculamap.photos.photo import Photo
from support import save

NEEDS = {
    Turn.CLOCKWISE: lambda rgb: np.rot90(rgb),
    Turn.HALF: lambda rgb: rgb[::-1, ::-1],
    Turn.ANTICLOCKWISE: lambda rgb: np.rot90(rgb, -1),
    Turn.FLIP: lambda rgb: rgb[::-1],
}


def needing(turn, rgb, eye=None):
    return Photo.from_rgb(np.ascontiguousarray(NEEDS[turn](rgb)), Details(eye=eye))


@pytest.mark.parametrize("turn", NEEDS)
def test_the_suggested_turn_gives_the_macula_of_the_upright_photo(turn, rgb):
    wide = np.pad(rgb, ((0, 0), (0, 96), (0, 0)))
    photo, upright = needing(turn, wide, Eye.OS), find_macula(Photo.from_rgb(wide))
    assert detect(photo).upright_turn is turn
    macula = find_macula(photo, Corrections(turn=turn))
    assert (macula.crop, macula.eye, macula.findings) == (upright.crop, Eye.OS, ())
    assert np.array_equal(macula.patch.rgb, upright.patch.rgb)


def test_after_a_wrong_turn_the_suggestion_is_the_whole_turn_and_not_a_further_one(rgb):
    wrong = Corrections(turn=Turn.ANTICLOCKWISE)
    assert detect(needing(Turn.CLOCKWISE, rgb), wrong).upright_turn is Turn.CLOCKWISE
    assert detect(Photo.from_rgb(rgb), wrong).upright_turn is Turn.NONE
    assert detect(Photo.from_rgb(rgb)).upright_turn is None


@pytest.mark.parametrize(("first", "second"), list(product(Turn, Turn)))
def test_two_turns_put_the_same_side_on_top_as_the_one_that_they_make(first, second):
    photo = Photo.from_rgb(np.arange(36, dtype=np.uint8).reshape(3, 4, 3))
    twice, once = second.apply(first.apply(photo)), first.then(second).apply(photo)
    assert set(twice.reduced(1)[0].ravel()) == set(once.reduced(1)[0].ravel())


def test_a_photo_that_was_turned_over_asks_for_its_eye_until_one_is_given(rgb):
    photo = needing(Turn.FLIP, rgb)
    macula = find_macula(photo, Corrections(turn=Turn.HALF))
    assert [finding.id for finding in macula.findings] == [FindingId.TURNED_OVER]
    assert find_macula(photo, Corrections(turn=Turn.FLIP, eye=Eye.OS)).findings == ()


def test_a_refusal_carries_its_turn_even_to_another_process(rgb):
    with pytest.raises(RefusalError, match=r"^The photo lies on its side") as raised:
        find_macula(needing(Turn.ANTICLOCKWISE, rgb))
    assert pickle.loads(pickle.dumps(raised.value)).finding.turn is Turn.ANTICLOCKWISE


def test_an_examination_follows_its_reviews_turn_there_and_back(estimator, estimate, rgb, tmp_path):
    refused = examine(save(tmp_path / "a.png", np.rot90(rgb)), Review(), estimator.model)
    turned = refused.revised(Review(Corrections(turn=Turn.CLOCKWISE)), estimator.model)
    assert np.array_equal(turned.photo.overview, rgb)
    assert turned.estimate.thickness_um == pytest.approx(estimate.thickness_um)
    assert turned.revised(Review(), estimator.model).refusal == refused.refusal != ""


def test_another_turn_drops_the_marks_and_keeps_the_eye():
    marked = Corrections(fovea=Point(1, 2), eye=Eye.OD)
    assert marked.with_turn(Turn.NONE) == marked
    assert marked.with_turn(Turn.HALF) == Corrections(eye=Eye.OD, turn=Turn.HALF)


def test_plain_values_become_eyes_and_turns_or_are_refused():
    corrections = Corrections(eye="OD", turn=90)
    assert corrections.eye is Eye.OD
    assert corrections.turn is Turn.CLOCKWISE
    with pytest.raises(MaculaMapError, match="one of OD, OS, not 'right'"):
        Corrections(eye="right")
    with pytest.raises(MaculaMapError, match="90, 180, 270, flip, not 45"):
        Corrections(turn=45)
