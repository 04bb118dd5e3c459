import errno
import json
import os
import shutil
import subprocess
import sys
from collections import Counter, defaultdict
from dataclasses import replace
from datetime import timedelta

import msgspec
import numpy as np
import pytest

from maculamap.bundles.bundle import Bundle
from maculamap.datasets.fingerprints import fingerprint
from maculamap.datasets.pairs import open_dataset
from maculamap.errors import MaculaMapError, StudyError
from maculamap.estimate.estimator import estimate_macula
from maculamap.photos.patterns import NamePattern
from maculamap.progress import progress_bar
from maculamap.studies import amendments
from maculamap.studies.adjudication import adjudication_in, adjudication_of, copy_for_adjudicator
from maculamap.studies.creation import create_study
from maculamap.studies.design import Strata
from maculamap.studies.pack import KEY_FILE, open_pack
from maculamap.studies.questions import ALONE, CONTROL, PRESETS, Protocol, Wording, read_wording
from maculamap.studies.randomisation import DrawnEye, choose_donors, grading_order
from maculamap.studies.ratings import ratings_of
from maculamap.studies.records import AnswerLog, Item, write_record
from maculamap.studies.selection import read_source
from maculamap.studies.showings import load_showing
from maculamap.studies.sitting import Sitting, grader_sitting, reference_sitting
from maculamap.studies.statistics import analyse
from maculamap.studies.study import open_study
from maculamap_app.exports.studies.report import report_of
from made_up_signs import for_screening, with_manifest
from simulated_studies import told_apart
from support import make_pairs, save, save_dicom, study_design

REVERSED = PRESETS[Protocol.MASKED].with_meanings(("Good", "Fair", "Poor", "None"))


@pytest.fixture(scope="module")
def dataset(tmp_path_factory):
    return make_pairs(tmp_path_factory.mktemp("Zebra"), patients=8)


@pytest.fixture(scope="module")
def first_masked(dataset, estimator, tmp_path_factory):
    design = study_design(Protocol.MASKED, cases=14, practice_cases=2, repeat_share=0.25)
    return create_study(dataset, tmp_path_factory.mktemp("study"), [estimator.model], design)


@pytest.fixture
def masked(first_masked, tmp_path):
    return open_study(shutil.copytree(first_masked.folder, tmp_path / "study"))


@pytest.fixture
def disputed(masked):
    """The item on which A said 1 and B said 3. Both gave every other case 2."""
    slot = next(s for s, n in Counter(masked.key.items.values()).items() if n == 1)
    (item,) = (item for item, own in masked.key.items.items() if own == slot)
    for grader, score in (("A", 1), ("B", 3)):
        log = masked.pack.answers(grader)
        for shown in masked.pack.order(grader):
            log.record(shown, score if shown == item else 2)
    return item


def results_of(study):
    return analyse(ratings_of(open_study(study.folder)))


def having_learned(model, **fingerprints):
    manifest = msgspec.structs.replace(model.manifest, **fingerprints)
    return replace(model, bundle=Bundle(model.bundle.folder, manifest))


def test_what_graders_receive_names_no_patient_file_model_or_arm(masked, estimator):
    files = [path for path in masked.pack.folder.rglob("*") if path.is_file()]
    text = b" ".join(path.read_bytes() for path in files if path.suffix == ".json").decode().lower()
    secrets = [
        estimator.model.manifest.name,
        "control",
        "zebra",
        ".png",
        '"p1"',
        "patient",
        "seed",
        "case-",
    ]
    assert [secret for secret in secrets if secret.lower() in text] == []
    maps = [masked.pack.folder / f"pictures/{item.map}.npz" for item in masked.pack.items.values()]
    assert len({path.read_bytes() for path in maps}) == len(maps) == 2 + 28 + 7
    assert len({path.stat().st_size for path in maps}) == 1


def test_the_control_is_another_patients_estimate_beside_the_cases_own_oct(masked, dataset):
    truths = {f"{pair.stem}.png": pair.truth_um for pair in open_dataset(dataset).pairs()}
    shown = {
        slot: load_showing(masked.pack, masked.pack.items[item]).maps_um
        for item, slot in masked.key.items.items()
    }
    names = {case.file: name for name, case in masked.key.cases.items()}
    for name, case in masked.key.cases.items():
        control, donor = shown[name, CONTROL], shown[names[case.control_file], masked.key.arms[0]]
        assert masked.key.cases[names[case.control_file]].patient != case.patient
        assert control["truth_um"] == pytest.approx(truths[case.file], abs=0.2)
        ways = donor["map_um"], donor["map_um"][:, ::-1]
        assert any(np.allclose(control["map_um"], way, atol=0.3) for way in ways)


def test_a_classifier_cannot_tell_the_control_but_could_tell_the_average_eye(masked, estimator):
    assert (
        told_apart(masked) <= 0.6 < 0.9 < told_apart(masked, estimator.model.templates.average_um)
    )


@pytest.mark.parametrize(("drawn", "from_spare"), [(60, 0), (80, 20), (240, 60)])
def test_no_estimate_is_two_controls_and_spare_eyes_go_first(drawn, from_spare):
    rng = np.random.default_rng(0)
    eyes = [DrawnEye(str(rng.integers(25)), rng.random() < 0.4, str(n % 2)) for n in range(drawn)]
    donors = choose_donors(eyes, 60, rng)
    assert (len(set(donors)), sum(donor >= 60 for donor in donors)) == (60, from_spare)
    for own, donor in zip(eyes, donors, strict=False):
        assert (own.patient != eyes[donor].patient, own.is_right) == (True, eyes[donor].is_right)
        assert donor < 60 or eyes[donor].stratum == own.stratum


def test_each_grader_has_an_own_order_with_practice_first_and_each_eye_spread_out(masked):
    orders = [masked.pack.order(grader) for grader in masked.pack.brief.graders]
    assert orders[0] != orders[1]
    for order in orders:
        assert sorted(order) == sorted(masked.pack.items)
        assert [masked.pack.items[item].is_practice for item in order[:3]] == [True, True, False]
        places = defaultdict(list)
        for place, item in enumerate(order[2:]):
            places[masked.key.items[item][0]].append(place)
        assert min(np.diff(found).min() for found in places.values()) >= 7


def test_a_seed_gives_the_same_study_and_one_visit_of_each_eye(dataset, estimator, tmp_path):
    visits = shutil.copytree(dataset, tmp_path / "visits")
    rows = [f"{n:03}.png,P{n // 4},E{n // 2}" for n in range(16)]
    (visits / "pairs.csv").write_text("\n".join(["file,patient,eye_id", *rows]))
    one, same, other = (
        create_study(visits, tmp_path / name, [estimator.model], study_design(cases=8, seed=seed))
        for name, seed in (("a", 1), ("b", 1), ("c", 2))
    )
    assert (one.key.cases, one.key.items) == (same.key.cases, same.key.items)
    assert one.key.cases != other.key.cases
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
    assert "3 of patients that a model learned from" in study.key.selection[2]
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
        study.key.selection[2]
        == "Photos left out: 1 unreadable or refused; 1 other visits or copies of an eye."
    )
    assert "1 of the cases name no patient" in study.key.selection[3]
    for item in study.pack.items.values():
        showing = load_showing(study.pack, item)
        assert (list(showing.maps_um), showing.findings) == (["map_um"], None)
        assert showing.photo.reduced(1).shape[0] == pytest.approx(len(rgb), rel=0.03)
        assert showing.crop.size_px < 0.6 * showing.photo.width
    with pytest.raises(StudyError, match="needs a dataset"):
        create_study(
            tmp_path / "in", tmp_path / "t", [estimator.model], study_design(Protocol.MASKED)
        )


def test_a_datasets_whole_photo_has_its_side_from_the_disc(estimator, rgb, tmp_path):
    save(tmp_path / "in/fundus/a.png", rgb)
    (tmp_path / "in/pairs.csv").write_text("file,oct_centre_um\na.png,410\n")
    design = study_design(Protocol.THICKENING, cases=1)
    study = create_study(tmp_path / "in", tmp_path / "s", [estimator.model], design)
    sides = {load_showing(study.pack, item).pictured_eye for item in study.pack.items.values()}
    assert (sides, study.key.cases["case-0001"].is_thickened) == ({"OS"}, True)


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
    assert [masked.pack.merge(copy), masked.pack.merge(copy)] == [{"A": 1}, {"A": 0}]
    history = masked.pack.answers("A").history
    assert ([answer.score for answer in history[first]], history[second][0].score) == ([1, 2], 0)
    with pytest.raises(StudyError, match="has no key"):
        open_study(copy.folder)


def test_adjudication_keeps_the_originals_and_practice_counts_for_nothing(masked, disputed):
    with pytest.raises(StudyError, match="Name the adjudicator"):
        adjudication_of(masked)
    adjudication_of(amendments.appoint_adjudicator(masked.folder, "C")).record(0)
    results = results_of(masked)
    assert (results.graders["A"].counts, results.graders["A"].assigned) == ([0, 1, 27, 0], 35)
    assert results.consensus.arms[masked.key.items[disputed][1]].counts == [1, 0, 13, 0]
    assert (results.repeatability[0].n, results.conduct.adjudicators) == (7, ["C"])


def test_an_answer_changed_after_its_verdict_reopens_it_and_is_reported(masked, disputed):
    study = amendments.appoint_adjudicator(masked.folder, "C")
    adjudication_of(study).record(3)
    before = results_of(masked)
    masked.pack.answers("A").record(disputed, 3)
    after = results_of(masked)
    assert (after.consensus.adjudicated, after.consensus.reopened) == (0, 1)
    assert [(c.grader, c.before, c.after) for c in after.conduct.late_changes] == [("A", 1, 3)]
    assert after.agreement_before_adjudication == before.agreement != after.agreement
    again = adjudication_of(study)
    assert again.remark.startswith("Reopened")
    again.record(3)
    assert (results_of(masked).consensus.reopened, again.item) == (0, None)


def test_the_adjudicator_gets_no_arm_name_or_result(masked, disputed, tmp_path):
    amendments.unmask(masked.folder, "Curious")
    for name, cause in (("a", "both a grader"), ("curious", "has seen the results")):
        with pytest.raises(StudyError, match=cause):
            amendments.appoint_adjudicator(masked.folder, name)
    study = amendments.appoint_adjudicator(masked.folder, "C")
    with pytest.raises(StudyError, match="may not see results by arm"):
        amendments.unmask(masked.folder, "c")
    copy_for_adjudicator(study, tmp_path / "stick")
    copy = open_pack(tmp_path / "stick")
    text = "".join(path.read_text("utf-8") for path in copy.folder.rglob("*.json*"))
    assert [word for word in (*masked.key.arms, '"A"', "case-") if word in text] == []
    assert list(copy.items) == [disputed]
    adjudication_in(copy).record(1)
    assert (
        amendments.merge_copy(study.folder, copy),
        results_of(masked).consensus.adjudicated,
    ) == (1, 1)


def test_the_design_freezes_at_the_first_answer_and_then_takes_dated_amendments(masked):
    two_questions = Wording("Look", PRESETS[Protocol.THICKENING].questions[:2])
    for wording in (two_questions, PRESETS[Protocol.MASKED]):
        assert amendments.reword(masked.folder, wording).amendments() == []
    early = grader_sitting(masked.pack, "A")
    for _ in range(3):
        early.record(1)
    for wording, cause in ((two_questions, "not the number"), (REVERSED, "give its reason")):
        with pytest.raises(StudyError, match=cause):
            amendments.reword(masked.folder, wording)
    study = amendments.reword(masked.folder, REVERSED, "A slip", "D")
    with pytest.raises(StudyError, match="wording has changed"):
        early.record(1)
    assert results_of(masked).question.options[0] == "No match"
    grader_sitting(study.pack, "A").record(2)
    conduct = results_of(masked).conduct
    (entry,) = conduct.amendments
    assert "“No match” became “Good”" in entry.text
    assert (entry.reason, entry.by, len(conduct.wordings_seen)) == ("A slip", "D", 2)
    assert conduct.irregularities == []
    brief = masked.pack.folder / "brief.json"
    brief.write_text(brief.read_text("utf-8").replace('"Fair"', '"Fine"'), "utf-8")
    assert "with no amendment" in results_of(masked).conduct.irregularities[0]


def test_the_report_and_the_adjudicator_get_the_words_that_graders_saw(masked, disputed, tmp_path):
    seen = masked.pack.brief.wording
    amendments.reword(masked.folder, Wording("Unseen words", REVERSED.questions), "Too late")
    study = amendments.appoint_adjudicator(masked.folder, "C")
    copy_for_adjudicator(study, tmp_path / "stick")
    for sitting in (adjudication_of(study), adjudication_in(open_pack(tmp_path / "stick"))):
        assert sitting.instructions.endswith(seen.instructions)
        assert sitting.questions == seen.questions
    assert results_of(study).conduct.wordings_seen == [(seen, 70)]
    late = grader_sitting(study.pack, "A")
    late.go_to(5)
    late.record(2)
    assert [count for _, count in results_of(study).conduct.wordings_seen] == [69, 1]
    assert adjudication_of(study).instructions.endswith("Unseen words")


def test_a_lock_over_open_disputes_says_so_and_with_an_adjudicator_needs_a_reason(masked, disputed):
    assert "1 disagreement" in amendments.lock(masked.folder).amendments()[-1].text
    amendments.unlock(masked.folder, "To adjudicate")
    amendments.appoint_adjudicator(masked.folder, "C")
    with pytest.raises(StudyError, match="1 disagreement"):
        amendments.lock(masked.folder)
    study = amendments.lock(masked.folder, "C has left")
    assert any("1 disagreement" in line for line in report_of(results_of(study)).cautions)


def test_a_lock_stops_open_windows_merges_and_changes_until_it_is_lifted(masked, tmp_path):
    sitting = grader_sitting(masked.pack, "A")
    masked.pack.copy_for("B", tmp_path / "stick")
    amendments.lock(masked.folder)
    for attempt in (
        lambda: sitting.record(1),
        lambda: amendments.merge_copy(masked.folder, open_pack(tmp_path / "stick")),
        lambda: amendments.reword(masked.folder, REVERSED, "Late"),
        lambda: amendments.add_grader(masked.folder, "C"),
    ):
        with pytest.raises(StudyError, match="was locked on"):
            attempt()
    assert results_of(masked).conduct.irregularities == []
    masked.pack.answers("B").record(masked.pack.order("B")[5], 3)
    assert "no longer those that were locked" in results_of(masked).conduct.irregularities[0]
    amendments.unlock(masked.folder, "A copy came late")
    sitting.record(1)
    assert [entry.kind for entry in masked.amendments()] == ["lock", "unlock"]


def test_a_copy_made_by_hand_before_a_rewording_leaves_a_trace(masked, tmp_path):
    copy = open_pack(shutil.copytree(masked.pack.folder, tmp_path / "by-post"))
    amendments.reword(masked.folder, REVERSED)
    copy.answers("A").record(copy.order("A")[2], 3)
    assert [amendments.merge_copy(masked.folder, copy) for _ in range(2)] == [1, 0]
    assert results_of(masked).conduct.wording == copy.brief.wording
    (entry,) = masked.amendments()
    assert (entry.kind, entry.answers) == ("merge", 1)
    assert "“Good match” became “None”" in entry.text


def test_a_changed_answer_a_changed_key_and_a_removed_grader_are_reported(masked, disputed):
    masked.pack.answers("B").record(disputed, 1)
    assert [one.changed for one in results_of(masked).conduct.efforts.values()] == [0, 1]
    amendments.lock(masked.folder)
    items = masked.key.items | {disputed: masked.key.items[masked.pack.order("A")[2]]}
    write_record(masked.folder / KEY_FILE, msgspec.structs.replace(masked.key, items=items))
    assert "or their key" in ratings_of(open_study(masked.folder)).conduct.irregularities[0]
    brief = msgspec.structs.replace(masked.pack.brief, graders={"A": "grader-1"})
    write_record(masked.pack.folder / "brief.json", brief)
    assert "was removed outside" in ratings_of(open_study(masked.folder)).conduct.irregularities[0]


def test_a_list_reads_only_its_patients_photos_and_a_few_for_practice(tmp_path):
    for name in ("a_1", "a_2", *(f"other{number}_1" for number in range(30))):
        (tmp_path / f"{name}.jpg").write_bytes(b"No picture")
    for practice_cases, expected in ((0, 2), (1, 12)):
        design = study_design(practice_cases=practice_cases)
        listed, pattern = [tmp_path / "a_1.jpg"], NamePattern("{id}_*")
        assert read_source(tmp_path, pattern, design, listed, progress_bar).unusable == expected


def test_a_grader_who_is_added_later_gets_every_showing_and_changes_no_order(masked, disputed):
    order = masked.pack.order("A")
    pack = amendments.add_grader(masked.folder, "C").pack
    assert (pack.order("A"), pack.order("C")[:2]) == (order, order[:2])
    assert pack.order("C") != order
    assert sorted(pack.order("C")) == sorted(order)
    assert masked.amendments()[0].text == "C was added as a grader."


def test_a_practice_case_gives_its_feedback_only_after_the_answer(masked):
    reference_sitting(masked.pack).record(3, "The dome matches.")
    sitting = grader_sitting(masked.pack, "A")
    assert sitting.remark == ""
    sitting.record(1)
    assert sitting.position == 0
    assert sitting.remark == "The reference answer differs: 3: Good match. The dome matches."
    effort = results_of(masked).conduct.efforts["A"]
    assert (effort.practice_agreed, effort.practice_with_reference) == (0, 1)


def test_a_thickening_study_is_stratified_hides_the_oct_and_keeps_showings_apart(
    dataset, estimator, tmp_path
):
    centres = {f"{p.stem}.png": p.truth_sectors_um["centre"] for p in open_dataset(dataset).pairs()}
    threshold_um = round(np.median(list(centres.values())))
    design = study_design(
        Protocol.THICKENING,
        cases=8,
        practice_cases=1,
        strata=Strata.THICKNESS,
        threshold_um=threshold_um,
        washout_days=14,
    )
    study = create_study(dataset, tmp_path / "study", [estimator.model], design)
    cases = study.key.cases.values()
    assert [c.is_thickened for c in cases] == [
        round(centres[c.file]) >= threshold_um for c in cases
    ]
    assert sum(case.is_thickened for case in cases) == 4
    for item, (_, arm) in study.key.items.items():
        showing = load_showing(study.pack, study.pack.items[item])
        assert list(showing.maps_um) == ([] if arm == ALONE else ["map_um"])
        assert (showing.findings is None) == (arm == ALONE)
    for item, (case, arm) in study.key.items.items():
        if arm != ALONE:
            shown, key = (
                load_showing(study.pack, study.pack.items[item]).findings,
                study.key.cases[case],
            )
            expected = round(shown.centre.value_um) >= threshold_um, bool(shown.signs)
            assert (key.is_thickened_by_model, key.has_signs) == expected
    found = sum(case.is_thickened and case.is_thickened_by_model for case in cases)
    assert results_of(study).accuracy.model.sensitivity.value == found / 4
    assert "Zebra" not in report_of(results_of(study)).text

    sitting = grader_sitting(study.pack, "A")
    sitting.record(1)
    assert "The OCT measured" in sitting.remark
    sitting.go_to(1)
    while sitting.item:
        sitting.record(0)
    again = grader_sitting(study.pack, "A")
    again.go_to(3)
    assert (again.answered, again.item, again.place) == (9, None, "Washout")
    again.record(1)
    assert again.opens_at - study.pack.answers("A").latest(again.items[8].id).time == timedelta(14)
    again.washout = timedelta(microseconds=1)
    assert (again.answered, again.item) == (9, again.items[9])


@pytest.mark.parametrize("repeats", [0, 10])
def test_each_half_is_shuffled_and_no_estimate_can_be_reached_from_its_photo(masked, repeats):
    cases = [
        [Item(f"{n}-{at}", str(n), "map" * (at > 0)) for at in range(2 + (n < repeats))]
        for n in range(40)
    ]
    by_id = {item.id: item for items in cases for item in items}
    items = [by_id[item] for item in grading_order(cases, np.random.default_rng(0))]
    place = {item.id: at for at, item in enumerate(items)}
    gaps = np.array([place[f"{n}-1"] - place[f"{n}-0"] for n in range(40)])
    assert (len(place), (gaps > 0).sum()) == (len(by_id), 20)
    assert (len(set(abs(gaps))) > 20, abs(gaps).min() > 5) == (True, True)
    sitting, halves = Sitting(masked.pack, "A", items, masked.pack.answers("A")), set()
    while sitting.item:
        sitting.go_to(0)
        halves.add(sitting.position)
        reachable = items[sitting.position : sitting.first_unanswered + 1]
        assert not {i.photo for i in reachable if i.map} & {i.photo for i in reachable if not i.map}
        sitting.go_to(len(items))
        sitting.record(1)
    assert len(halves) == 2


def test_a_list_chooses_the_cases_and_practice_takes_none_of_them(dataset, estimator, tmp_path):
    listing = tmp_path / "list.csv"
    listing.write_text(
        "File;Group;Practice;Reference;Feedback\n0;a;;;\n002.png;b;no;;\n4;A.;No.;;\n6;b;;;\n8;;yes;2;Hm\n"
    )
    design = study_design(cases=None, practice_cases=2, case_list=listing, strata=Strata.LIST)
    study = create_study(dataset, tmp_path / "study", [estimator.model], design)
    chosen = {case.file: case.stratum for case in study.key.cases.values()}
    assert chosen == {"000.png": "a", "002.png": "b", "004.png": "a", "006.png": "b"}
    ((reference,),) = study.pack.references().history.values()
    assert (len(study.pack.items), reference.score, reference.comment) == (6, 2, "Hm")
    copied = shutil.copytree(dataset, tmp_path / "copied")
    shutil.copyfile(copied / "fundus/000.png", copied / "fundus/004.png")
    twice = create_study(copied, tmp_path / "twice", [estimator.model], design)
    assert "1 of the cases seem to be another visit or a copy" in " ".join(twice.key.selection)
    listing.write_text("file\n99.png\n")
    with pytest.raises(
        MaculaMapError, match=r"Line 2 of list\.csv names 99\.png, which is missing"
    ):
        create_study(dataset, tmp_path / "other", [estimator.model], design)


@pytest.mark.parametrize(
    ("table", "cause"),
    [
        ('kind = "confidence"', "first question must be"),
        ('kind = "scale"\ntext = "How?"\noptions = ["Only"]', "from 2 to 9 answers"),
        ('kind = "scale"\ntext = "How?"\noptions = ["1", "2", "3"]', "numbers its answers from 0"),
        ('kind = "yes-no"\ntxt = "Is it?"', "unknown field `txt`"),
    ],
)
def test_a_faulty_file_of_questions_names_the_cause(table, cause, tmp_path):
    (tmp_path / "q.toml").write_text(f"[[question]]\n{table}")
    with pytest.raises(StudyError, match=cause):
        read_wording(tmp_path / "q.toml")


def test_a_full_disk_loses_no_confirmed_answer_and_stays_at_the_case(masked, monkeypatch):
    def sit():
        return grader_sitting(masked.pack, "A")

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
from maculamap.studies.records import AnswerLog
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
    with pytest.raises(ValueError, match="not a score"):
        AnswerLog(tmp_path).record("item", 9)


def test_a_newer_study_is_refused(masked):
    path = masked.pack.folder / "brief.json"
    path.write_text(json.dumps({"format_version": 4}))
    with pytest.raises(StudyError, match="newer version"):
        open_study(masked.folder)


def test_a_dataset_without_patients_says_so_in_the_study(estimator, tmp_path):
    source = make_pairs(tmp_path / "pairs", patients=2)
    (source / "pairs.csv").unlink()
    study = create_study(source, tmp_path / "study", [estimator.model], study_design())
    assert "4 of the cases name no patient" in " ".join(study.key.selection)


@pytest.mark.parametrize("familiar", [{}, {"redness": (-2, -1)}], ids=["familiar", "unfamiliar"])
def test_graders_get_the_viewers_interval_and_its_note(familiar, estimate, rgb, tmp_path):
    model = with_manifest(for_screening(estimate.model), familiar=familiar)
    save(tmp_path / "in/a.png", rgb)
    (tmp_path / "list.csv").write_text("file,thickened\na.png,no\n")
    design = study_design(Protocol.THICKENING, cases=None, case_list=tmp_path / "list.csv")
    pack = create_study(tmp_path / "in", tmp_path / "study", [model], design).pack
    (item,) = (item for item in pack.items.values() if item.map)
    viewers = estimate_macula(estimate.macula, model)
    assert item.warnings == viewers.interval_note
    centre = load_showing(pack, item).findings.centre
    assert centre.high_um == pytest.approx(viewers.sectors()["centre"].high_um, abs=10)
