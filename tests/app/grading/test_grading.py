import csv
import json
import shutil

import pytest
from PySide6.QtCore import QEvent, Qt
from PySide6.QtGui import QKeyEvent
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication, QLabel, QSlider, QToolButton

from driving import (
    LEFT,
    actions,
    as_on_screen,
    choose_file,
    dialog,
    hover,
    pause,
    press,
    red_spot,
    refocus,
    wait_until,
)
from maculamap.studies.creation import create_study
from maculamap.studies.pack import open_pack
from maculamap.studies.questions import CONTROL, Protocol
from maculamap.studies.sitting import grader_sitting
from maculamap.studies.study import open_study
from maculamap_app.drawing.canvas import to_array
from maculamap_app.grading import answer_bar
from maculamap_app.grading.coordinator_window import ChangeDialog, CoordinatorWindow
from maculamap_app.grading.create_dialog import CreateDialog
from maculamap_app.grading.entry import GraderDialog
from maculamap_app.grading.grading_window import GradingWindow
from maculamap_app.grading.wording_editor import WordingEditor
from support import make_pairs, save, study_design
from tiny_runs import run as run_command

ENTER, BACK = Qt.Key.Key_Return, Qt.Key.Key_Backspace


@pytest.fixture(scope="module")
def dataset(tmp_path_factory):
    return make_pairs(tmp_path_factory.mktemp("pairs"), patients=3)


@pytest.fixture(scope="module")
def first_study(dataset, tmp_path_factory):
    folder = tmp_path_factory.mktemp("study")
    options = ["--grader=A", "--grader=B", "--cases=3", "--practice=1", "--protocol=masked"]
    outcome = run_command("study", "create", dataset, "--out", folder, *options, "--repeats=0")
    assert "Each grader gets 7 showings: about 3 minutes" in outcome.stdout
    return folder


@pytest.fixture
def study(first_study, tmp_path):
    return open_study(shutil.copytree(first_study, tmp_path / "study"))


@pytest.fixture
def without_waiting(monkeypatch):
    monkeypatch.setattr(answer_bar, "LEAST_LOOK_S", 0)


def grade(window, study, name):
    actions(window)["study.grade"].trigger()
    choose_file(window, study.pack.folder, then_focus=False)
    who = dialog(window, GraderDialog)
    who.names.setCurrentText(name)
    who.accept()
    grading = dialog(window, GradingWindow)
    refocus(grading)
    return grading


def keys(*pressed):
    for key in pressed:
        QTest.keyClick(QApplication.focusWidget(), key)


def fill_in(window, *texts):
    """Complete the open dialog, and return it."""
    asking = dialog(window, ChangeDialog)
    for field, text in zip(asking.fields.values(), texts, strict=True):
        field.setText(text)
    asking.accept()
    return asking


@pytest.mark.usefixtures("without_waiting")
def test_a_grader_scores_by_key_goes_back_comments_and_resumes(
    viewer, study, estimator, photo_file
):
    window = viewer(photo_file, with_3d=True)
    grading = grade(window, study, "A")
    keys("3")
    assert (grading.place.text(), grading.sitting.answered) == ("Instructions", 0)
    keys(ENTER, ENTER)
    assert grading.place.text() == "Practice 1 of 1, not scored"
    keys("1", "2", "C", "0", "u", ENTER, "U", BACK)
    assert (grading.place.text(), grading.comment.text()) == ("Case 2 of 6", "0u")
    assert grading.answers.buttons[0]["U"].isChecked()
    shown = " ".join(w.text() for kind in (QLabel, QToolButton) for w in grading.findChildren(kind))
    telling = estimator.model.manifest.name, CONTROL, "90%", "tage", "igns", "hatched", "miss"
    assert [word for word in telling if word in shown] == []
    for one in grading.views.maps.values():
        assert (as_on_screen(one.surface)[..., 1] > 150).mean() > 0.05
    hover(grading.views.maps["map_um"].flat, 0.5, 0.5)
    for name, one in grading.views.maps.items():
        middle_um = grading.views.showing.maps_um[name][64, 64]
        assert int(one.reading.text().removesuffix(" µm")) == pytest.approx(middle_um, abs=8)
    keys("0")
    for row, place in ((1, "Case 1 of 6"), (5, "Case 1 of 6"), (3, "Case 3 of 6")):
        box = grading.cases.visualRect(grading.cases.model().index(row, 0))
        QTest.mouseClick(grading.cases.viewport(), LEFT, pos=box.center())
        assert grading.place.text() == place
    grading.close()
    refocus(window)

    again = grade(window, study, "A")
    keys(ENTER)
    assert again.place.text() == "Case 3 of 6"
    history = study.pack.answers("A").history[study.pack.order("A")[2]]
    assert [(answer.score, answer.comment) for answer in history] == [(None, "0u"), (0, "0u")]
    again.close()
    refocus(window)
    press(window, "T")
    assert red_spot(as_on_screen(window.page.surface.view))[0] == pytest.approx(0.5, abs=0.1)


@pytest.mark.usefixtures("without_waiting")
def test_further_questions_and_the_whole_photo_in_a_thickening_study(
    viewer, estimator, rgb, tmp_path
):
    save(tmp_path / "in/a.jpg", rgb)
    (tmp_path / "list.csv").write_text("file,thickened\na.jpg,no\n")
    design = study_design(Protocol.THICKENING, cases=None, case_list=tmp_path / "list.csv")
    study = create_study(tmp_path / "in", tmp_path / "study", [estimator.model], design)
    grading = grade(viewer(), study, "A")
    keys(ENTER, "r")
    photo = grading.views.photo
    red, green, _ = to_array(photo.picture.pixmap().toImage()).T
    assert (red == green).all()
    grading.views.findChild(QSlider).setValue(50)
    assert to_array(photo.picture.pixmap().toImage()).mean() > 1.5 * green.mean()
    photo.zoom(4)
    wait_until(lambda: photo.picture.pixmap().width() > 0.97 * len(rgb))
    with_estimate = [grading.views.findings.isVisible()]
    keys("y", "u", BACK, "n")
    assert grading.sitting.answered == 0
    keys("3")
    with_estimate.append(grading.views.findings.isVisible())
    first = grading.cases.visualRect(grading.cases.model().index(0, 0))
    QTest.mouseClick(grading.cases.viewport(), LEFT, pos=first.center())
    keys(BACK)
    assert (grading.sitting.position, grading.back.isEnabled()) == (1, False)
    keys("u", "2")
    assert with_estimate == [bool(item.map) for item in grading.sitting.items]
    given = [study.pack.answers("A").latest(item.id) for item in grading.sitting.items]
    assert [(one.score, *one.further) for one in given] == [(0, 2, None), (None, None, 1)]


def test_a_coordinator_amends_has_it_adjudicated_and_locks(
    viewer, study, run, tmp_path, without_waiting
):
    for grader, scores in (("A", [0, 1, 1, 1, 1, 1, 1]), ("B", [0, 3, 1])):
        sitting = grader_sitting(study.pack, grader)
        for score in scores:
            sitting.record(score)
    window = viewer()
    actions(window)["study.coordinate"].trigger()
    choose_file(window, study.folder, then_focus=False)
    following = dialog(window, CoordinatorWindow)
    report = following.report.toPlainText
    wait_until(lambda: "2 of 6" in report())
    assert "Primary endpoint" not in report()

    following.design.menu().actions()[0].trigger()
    dialog(following, ChangeDialog).findChild(WordingEditor).instructions.setPlainText("<i>Look")
    assert "give its reason" in fill_in(following, "", "D").message.text()
    fill_in(following, "Too long", "D")
    following.unmask.click()
    fill_in(following, "D")
    wait_until(lambda: "Primary endpoint" in report())
    assert all(
        one in report() for one in ("gained: “<i>Look”", "Too long", "shown before the lock")
    )

    following.adjudicate.click()
    assert "has seen the results" in fill_in(following, "D", "D").message.text()
    fill_in(following, "C", "D")
    judging = dialog(following, GradingWindow)
    assert "Primary endpoint" not in report()
    judging.move_by(1)
    assert judging.remark.text() == "Grader 1 – 1: Poor match  ·  Grader 2 – 3: Good match"
    judging.answers.buttons[0]["2"].click()
    judging.close()
    wait_until(lambda: "1 of 1 disagreement adjudicated. Adjudicator: C." in report())
    assert "may not see" in run("study", "report", study.folder, "--by", "c").stderr

    following.lock.click()
    fill_in(following, "", "D")
    wait_until(lambda: "Locked on" in report() and "Primary endpoint" in report())
    following.save_csv.click()
    choose_file(following, tmp_path / "scores.csv", then_focus=False)
    wait_until((tmp_path / "scores.csv").exists)
    rows = csv.DictReader((tmp_path / "scores.csv").read_text("utf-8-sig").splitlines())
    assert {r["case"]: r["source"] for r in rows} == {n: c.file for n, c in study.key.cases.items()}
    results = json.loads(run("study", "report", study.folder, "--json").stdout)
    assert results["graders"]["B"]["counts"] == [0, 1, 0, 1]
    following.close()
    refocus(window)
    late = grade(window, study, "B")
    keys(ENTER, "1")
    assert ("is locked" in late.remark.text(), late.sitting.answered) == (True, 3)


def test_the_dialog_offers_what_the_source_allows_and_makes_the_study(viewer, dataset, tmp_path):
    window = viewer()
    actions(window)["study.new"].trigger()
    setup = dialog(window, CreateDialog)
    for source, protocol in ((tmp_path, Protocol.PAPER), (dataset, Protocol.MASKED)):
        setup.source.setText(str(source))
        wait_until(lambda protocol=protocol: setup.design.protocol is protocol)
    assert setup.workload.text().startswith("Each grader gets 110 showings: about 37 minutes")
    setup.out.setText(str(tmp_path / "study"))
    setup.graders.setPlainText("A\nB\n")
    setup.editor.add.click()
    setup.editor.questions[1].kind.setCurrentText("Confidence")
    setup.accept()
    wait_until(lambda: "too few for 50 cases" in setup.message.text())
    setup.cases.setValue(3)
    setup.accept()
    made = dialog(window, CoordinatorWindow).study
    assert (len(made.key.cases), len(made.key.items)) == (3, 7)
    assert made.pack.brief.wording.questions[1].text == "How sure are you?"


def test_copy_merge_amend_and_lock_from_the_command_line(run, study, tmp_path):
    def said(command, *options):
        return run("study", command, study.folder, *options).output

    said("copy", "--grader", "b", "--out", tmp_path / "stick")
    copy = open_pack(tmp_path / "stick")
    copy.answers("B").record(copy.order("B")[1], 2)
    assert "give its reason" in said("amend", "--instructions", "Look")
    assert "C was added" in said("amend", "--add-grader", "C")
    said("lock")
    assert "was locked on" in said("merge", copy.folder)
    said("unlock", "--reason", "A late copy")
    assert said("merge", copy.folder).endswith(": 1.\n")
    assert all(words in said("report") for words in ("A late copy", "merged, with 1 answer of B"))
    assert "has no key" in run("study", "merge", copy.folder, study.folder).stderr
    assert "--grader: A, B, C" in said("grade")
    assert "exists already" in said("copy", "--grader", "B", "--out", copy.folder)


def test_a_held_key_a_double_press_and_a_double_click_each_score_one_case(viewer, study):
    grading = grade(viewer(), study, "A")
    keys(ENTER)

    def answered_after(*times_ms, held_ms=30):
        pause(answer_bar.LEAST_LOOK_S)
        for at_ms in times_ms:
            for kind, late_ms in ((QEvent.Type.KeyPress, 0), (QEvent.Type.KeyRelease, held_ms)):
                event = QKeyEvent(kind, Qt.Key.Key_1, Qt.KeyboardModifier.NoModifier, "1")
                event.setTimestamp(at_ms + late_ms)
                QApplication.sendEvent(QApplication.focusWidget(), event)
        return grading.sitting.answered

    assert answered_after(100, 250, held_ms=600) == 1
    assert answered_after(850) == 1, "a held key's next repeat"
    assert answered_after(2000) == 2
    assert answered_after(2150) == 2, "a second press that had to wait in line"
    for _ in range(2):
        grading.answers.buttons[0]["2"].click()
    assert grading.sitting.answered == 3
    assert not grading.answers.buttons[0]["2"].isChecked()
