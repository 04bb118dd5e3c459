"""Studies that earlier versions made from the sample photo, with their results.

Never write them anew.
"""

import json
import shutil
from pathlib import Path

import numpy as np
import pytest

from maculamap.studies import amendments
from maculamap.studies.ratings import ratings_of
from maculamap.studies.results import results_json
from maculamap.studies.showings import load_showing
from maculamap.studies.sitting import grader_sitting
from maculamap.studies.statistics import analyse
from maculamap.studies.study import open_study

HERE = Path(__file__).parent


@pytest.fixture
def version():
    return "0_2"


@pytest.fixture
def study(version, tmp_path):
    shutil.unpack_archive(HERE / f"study_{version}.zip", tmp_path)
    return open_study(tmp_path)


def figures(record, path=""):
    """Every value in a JSON record, by its path."""
    if not isinstance(record, dict | list):
        return {path: record}
    parts = record.items() if isinstance(record, dict) else enumerate(record)
    return {at: one for key, part in parts for at, one in figures(part, f"{path}/{key}").items()}


@pytest.mark.parametrize("version", ["0_2", "0_3", "0_4"])
def test_it_gives_the_same_results_and_reading_changes_nothing(study, version):
    files = {path: path.read_bytes() for path in study.folder.rglob("*.json*")}
    found = figures(json.loads(results_json(analyse(ratings_of(study)))))
    # A masked study no longer has positives, and the words are now those that graders saw.
    changed = "/notes", "/date", "/version", "/conduct/wording/instructions", "/conduct/answers"
    expected = {
        at: value
        for at, value in figures(
            json.loads((HERE / f"results_{version}.json").read_bytes())
        ).items()
        if not at.startswith(changed) and not (version == "0_2" and "positive" in at)
    }
    assert {at: found[at] for at in expected} == pytest.approx(expected, abs=1e-5)
    assert files == {path: path.read_bytes() for path in study.folder.rglob("*.json*")}
    assert all(load_showing(study.pack, item).photo.width for item in study.pack.items.values())


@pytest.mark.parametrize("version", ["0_4"])
def test_a_thickening_study_keeps_its_lock_and_hides_its_folder_and_its_first_half(study):
    results = analyse(ratings_of(study))
    assert "Jane Roe" in study.key.selection[0]
    assert b"Jane Roe" not in results_json(results)
    assert (results.conduct.wording, results.accuracy.model) == (study.key.wording, None)
    assert grader_sitting(study.pack, "A").first_open == 5
    amendments.unlock(study.folder, "One more grader")
    added = amendments.add_grader(study.folder, "E")
    assert ratings_of(added).rows[:20] == ratings_of(study).rows


def test_answers_keep_their_revisions_comments_and_verdicts(study):
    ratings = ratings_of(study)
    assert [rating.score for rating in ratings.rows] == [1, 2, 3, 3, None, 1, 3, 3, 2, 0]
    assert (ratings.rows[0].comment, ratings.rows[0].revisions) == ("A – 眼", 2)
    assert ratings.verdicts["case-0001", "MaculaMap Triton"].score == 1
    assert ratings.questions[0].options[1] == "Poor match"


def test_every_picture_opens(study):
    assert (len(study.pack.items), study.pack.brief.colours) == (5, "Topcon")
    for item in study.pack.items.values():
        showing = load_showing(study.pack, item)
        assert showing.photo.overview.shape == (128, 128, 3)
        assert all(200 < np.nanmedian(showing.maps_um[n]) < 350 for n in ("truth_um", "map_um"))


def test_a_grader_can_go_back_and_revise(study):
    sitting = grader_sitting(study.pack, "A")
    assert sitting.item is None
    sitting.go_to(4)
    sitting.record(2)
    history = study.pack.answers("A").history[sitting.items[-1].id]
    assert [answer.score for answer in history] == [None, 2]


def test_it_can_be_amended_and_locked_and_keeps_its_scores(study):
    amendments.add_grader(study.folder, "C")
    ratings = ratings_of(amendments.lock(study.folder))
    assert ratings.rows[:10] == ratings_of(study).rows
    assert (len(ratings.rows), ratings.conduct.irregularities) == (15, [])
