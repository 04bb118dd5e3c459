"""A masked study that version 0.2 made from the sample photo. Never write it anew."""

import shutil
from pathlib import Path

import msgspec
import numpy as np
import pytest

from maculamap.studies.results import Results
from maculamap.studies.sitting import Sitting
from maculamap.studies.statistics import analyse
from maculamap.studies.study import open_study

HERE = Path(__file__).parent


@pytest.fixture
def study(tmp_path):
    shutil.unpack_archive(HERE / "study_0_2.zip", tmp_path)
    return open_study(tmp_path)


def test_answers_revisions_and_adjudication_give_the_same_results(study):
    ratings = study.ratings()
    expected = msgspec.json.decode((HERE / "results_0_2.json").read_bytes(), type=Results)
    assert analyse(ratings) == expected
    assert [rating.score for rating in ratings.rows] == [1, 2, 3, 3, None, 1, 3, 3, 2, 0]
    assert (ratings.rows[0].comment, ratings.rows[0].revisions) == ("A – 眼", 2)
    assert ratings.adjudicated == {("case-0001", "MaculaMap Triton"): 1}
    assert len(study.disagreements(ratings)) == 2


def test_every_picture_opens(study):
    assert len(study.pack.items) == 5
    for item in study.pack.items.values():
        arrays = study.pack.frozen(item.photo) | study.pack.frozen(item.map)
        assert arrays["picture"].shape == (128, 128, 4)
        assert all(200 < np.nanmedian(arrays[name]) < 350 for name in ("truth_um", "map_um"))


def test_a_grader_can_go_back_and_revise(study):
    items = [study.pack.items[item] for item in study.pack.order("A")]
    sitting = Sitting(items, study.pack.answers("A"))
    assert sitting.item is None
    sitting.move(-1)
    sitting.record(2, "")
    assert [answer.score for answer in study.pack.answers("A").history[items[-1].id]] == [None, 2]
