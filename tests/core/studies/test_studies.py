import errno
import json
import os
import shutil
import subprocess
import sys
from collections import Counter, defaultdict
from dataclasses import replace

import msgspec
import numpy as np
import pytest

from maculamap.bundles.bundle import Bundle
from maculamap.datasets.fingerprints import fingerprint
from maculamap.datasets.pairs import open_dataset
from maculamap.errors import StudyError
from maculamap.studies.answers import AnswerLog
from maculamap.studies.creation import create_study
from maculamap.studies.design import Protocol
from maculamap.studies.pack import open_pack
from maculamap.studies.sitting import Sitting
from maculamap.studies.statistics import analyse
from maculamap.studies.study import open_study
from support import make_pairs, save, save_dicom, study_design


@pytest.fixture(scope="module")
def dataset(tmp_path_factory):
    return make_pairs(tmp_path_factory.mktemp("Zebra"), patients=8)


@pytest.fixture
def masked(dataset, estimator, tmp_path):
    design = study_design(Protocol.MASKED, cases=12, practice_cases=2, repeat_share=0.25)
    return create_study(dataset, tmp_path / "study", [estimator.model] * 2, design)


def having_learned(model, **fingerprints):
    manifest = msgspec.structs.replace(model.manifest, **fingerprints)
    return replace(model, bundle=Bundle(model.bundle.folder, manifest))


def test_what_graders_receive_names_no_patient_file_model_or_arm(masked, estimator):
    files = [path for path in masked.pack.folder.rglob("*") if path.is_file()]
    text = b" ".join(path.read_bytes() for path in files if path.suffix == ".json").decode().lower()
    secrets = [
        estimator.model.manifest.name,
        "average",
        "zebra",
        ".png",
        '"p1"',
        "patient",
        "seed",
        "case-",
    ]
    assert [secret for secret in secrets if secret.lower() in text] == []
    maps = [masked.pack.folder / f"pictures/{item.map}.npz" for item in masked.pack.items.values()]
    assert len({path.read_bytes() for path in maps}) == len(maps) == 2 + 36 + 9
    assert len({path.stat().st_size for path in maps}) == 1


def test_each_arm_shows_its_own_map_to_within_the_disguise(masked, dataset, estimator):
    pairs, distances = (
        {pair.stem: pair for pair in list(open_dataset(dataset).pairs())},
        defaultdict(list),
    )
    for item_id, (case, arm) in masked.key.items.items():
        item, pair = masked.pack.items[item_id], pairs[masked.key.cases[case].file[:3]]
        assert masked.pack.frozen(item.photo)["truth_um"] == pytest.approx(pair.truth_um, abs=0.2)
        shown = masked.pack.frozen(item.map)["map_um"]
        distances[arm].append(np.abs(shown - estimator.model.templates.average_um).mean())
    first, second, average = (np.mean(distances[arm]) for arm in masked.key.arms)
    assert average < 2 < min(first, second)


def test_each_grader_has_an_own_order_with_practice_first_and_each_eye_spread_out(masked):
    orders = [masked.pack.order(grader) for grader in masked.pack.brief.graders]
    assert orders[0] != orders[1]
    for order in orders:
        assert sorted(order) == sorted(masked.pack.items)
        assert [masked.pack.items[item].is_practice for item in order[:3]] == [True, True, False]
        places = defaultdict(list)
        for place, item in enumerate(order[2:]):
            places[masked.key.items[item][0]].append(place)
        assert min(np.diff(found).min() for found in places.values()) >= 6


def test_a_seed_gives_the_same_study_and_one_visit_of_each_eye(dataset, estimator, tmp_path):
    visits = shutil.copytree(dataset, tmp_path / "visits")
    rows = [f"{n:03}.png,P{n // 4},E{n // 2}" for n in range(16)]
    (visits / "pairs.csv").write_text("\n".join(["file,patient,eye_id", *rows]))
    one, same, other = (
        create_study(visits, tmp_path / name, [estimator.model], study_design(cases=8, seed=seed))
        for name, seed in (("a", 1), ("b", 1), ("c", 2))
    )
    assert one.key == same.key != other.key
    assert sorted(int(case.file[:3]) // 2 for case in one.key.cases.values()) == list(range(8))
    assert set(Counter(case.patient for case in one.key.cases.values()).values()) == {2}
    with pytest.raises(StudyError, match="8 eyes to draw from, too few for 9"):
        create_study(visits, tmp_path / "d", [estimator.model], study_design(cases=9))
    assert sorted(path.name for path in tmp_path.iterdir()) == ["a", "b", "c", "visits"]


def test_a_model_is_never_graded_on_a_patient_that_it_learned_from(dataset, estimator, tmp_path):
    pairs = list(open_dataset(dataset).pairs())
    model = having_learned(
        estimator.model,
        fingerprints=(fingerprint(pairs[0].crop),),
        unlabelled_fingerprints=(fingerprint(pairs[2].crop),),
    )
    study = create_study(dataset, tmp_path / "s", [model], study_design(cases=13))
    files = {case.file: name for name, case in study.key.cases.items()}
    assert {f"{n:03}.png" for n in range(16)} - set(files) == {"001.png", "002.png", "003.png"}
    assert "3 of patients that a model learned from" in study.key.selection[1]
    item = next(item for item, (case, _) in study.key.items.items() if case == files["000.png"])
    shown = study.pack.frozen(study.pack.items[item].map)["map_um"]
    kept = model.bundle.arrays("held_out.npz")
    fold_mean = (
        kept["typical_right_um"][kept["folds"][0]].mean()
        + kept["stages_um"][0].astype(float).mean()
    )
    assert shown.astype(float).mean() == pytest.approx(fold_mean, abs=0.1)


def test_a_folder_of_photos_makes_a_study_without_truth(estimator, rgb, tmp_path):
    save_dicom(tmp_path / "in/a.dcm", rgb, PatientID="1")
    save_dicom(tmp_path / "in/b.dcm", np.roll(rgb, 9, axis=0), PatientID="1")
    save(tmp_path / "in/c.jpg", rgb[:, ::-1])
    save(tmp_path / "in/dark.jpg", rgb // 9)
    study = create_study(tmp_path / "in", tmp_path / "s", [estimator.model], study_design(cases=2))
    assert (
        study.key.selection[1]
        == "Photos left out: 1 unreadable or refused; 1 other visits or copies of an eye."
    )
    assert (study.pack.brief.has_truth, study.pack.brief.caveat) == (False, estimator.model.caveat)
    assert "1 of the cases name no patient" in study.key.selection[2]
    with pytest.raises(StudyError, match="needs a dataset"):
        create_study(
            tmp_path / "in", tmp_path / "t", [estimator.model], study_design(Protocol.MASKED)
        )


def test_a_changed_map_is_noticed(masked):
    item = next(iter(masked.pack.items.values()))
    path = masked.pack.folder / f"pictures/{item.map}.npz"
    path.write_bytes(path.read_bytes()[::-1])
    with pytest.raises(StudyError, match="missing or changed"):
        masked.pack.frozen(item.map)


def test_copies_hold_no_one_elses_answers_and_merge_without_conflict(masked, tmp_path):
    first, second = masked.pack.order("A")[2:4]
    masked.pack.answers("B").record(first, 3, "B's secret")
    masked.pack.answers("A").record(first, 1)
    masked.pack.copy_for("A", tmp_path / "stick")
    copy = open_pack(tmp_path / "stick")
    assert not any(b"secret" in p.read_bytes() for p in copy.folder.rglob("*.json*"))
    copy.answers("A").record(first, 2)
    masked.pack.answers("A").record(second, 0)
    assert [masked.pack.merge(copy), masked.pack.merge(copy)] == [1, 0]
    history = masked.pack.answers("A").history
    assert ([answer.score for answer in history[first]], history[second][0].score) == ([1, 2], 0)
    with pytest.raises(StudyError, match="has no key"):
        open_study(copy.folder)


def test_adjudication_keeps_the_originals_and_practice_counts_for_nothing(masked):
    item = next(iter(masked.key.items))
    for grader, score in (("A", 1), ("B", 3)):
        log = masked.pack.answers(grader)
        for shown in masked.pack.order(grader):
            log.record(shown, score if masked.key.items.get(shown) == masked.key.items[item] else 2)
    (disputed,) = masked.disagreements(masked.ratings())
    masked.adjudications().record(disputed, 0)
    results = analyse(masked.ratings())
    assert (results.graders["A"].counts, results.graders["A"].assigned) == ([0, 1, 35, 0], 45)
    assert results.consensus.arms[masked.key.items[item][1]].counts == [1, 0, 11, 0]
    assert results.repeatability[0].n == 9


def test_a_full_disk_loses_no_confirmed_answer_and_stays_at_the_case(masked, monkeypatch):
    def sit():
        return Sitting(
            [masked.pack.items[i] for i in masked.pack.order("A")], masked.pack.answers("A")
        )

    sitting = sit()
    sitting.record(1, "")

    def half_written(descriptor):
        os.ftruncate(descriptor, os.fstat(descriptor).st_size - 20)
        raise OSError(errno.ENOSPC, "No space left on device")

    with monkeypatch.context() as patch:
        patch.setattr(os, "fsync", half_written)
        with pytest.raises(StudyError, match="not saved: no space"):
            sitting.record(2, "")
    assert sitting.position == sit().position == 1
    sitting.record(3, "")
    assert [answers[-1].score for answers in masked.pack.answers("A").history.values()] == [1, 3]


def test_a_kill_loses_no_confirmed_answer(tmp_path):
    script = f"""
import pathlib
from maculamap.studies.answers import AnswerLog
log = AnswerLog(pathlib.Path({str(tmp_path)!r}))
for n in range(100_000):
    log.record(str(n), n % 4)
    print(n, flush=True)
"""
    with subprocess.Popen(
        [sys.executable, "-c", script], stdout=subprocess.PIPE, text=True
    ) as grader:
        confirmed = [grader.stdout.readline() for _ in range(50)]
        grader.kill()
        confirmed += grader.stdout.readlines()
    log = AnswerLog(tmp_path)
    assert all(log.latest(line.strip()).score == int(line) % 4 for line in confirmed)


def test_a_score_outside_the_scale_cannot_be_stored(tmp_path):
    with pytest.raises(ValueError, match="0 to 3"):
        AnswerLog(tmp_path).record("item", 4)


def test_a_newer_study_is_refused(masked):
    path = masked.pack.folder / "brief.json"
    path.write_text(json.dumps({"format_version": 2}))
    with pytest.raises(StudyError, match="newer version"):
        open_study(masked.folder)


def test_a_dataset_without_patients_says_so_in_the_study(estimator, tmp_path):
    source = make_pairs(tmp_path / "pairs", patients=2)
    (source / "pairs.csv").unlink()
    study = create_study(source, tmp_path / "study", [estimator.model], study_design())
    assert "4 of the cases name no patient" in " ".join(study.key.selection)
