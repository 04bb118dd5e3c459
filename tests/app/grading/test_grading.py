import json

import pytest
from PySide6.QtCore import QEvent, Qt
from PySide6.QtGui import QKeyEvent
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication, QLabel, QToolButton

from driving import actions, as_on_screen, choose_file, dialog, press, red_spot, refocus, wait_until
from maculamap.studies.study import open_study
from maculamap_app.grading.coordinator_window import CoordinatorWindow
from maculamap_app.grading.create_dialog import CreateDialog
from maculamap_app.grading.entry import GraderDialog
from maculamap_app.grading.grading_window import GradingWindow
from maculamap_app.ui.dialogs import Dialog
from support import make_pairs


@pytest.fixture(scope="module")
def dataset(tmp_path_factory):
    return make_pairs(tmp_path_factory.mktemp("pairs"), patients=2)


@pytest.fixture
def study(run, dataset, tmp_path):
    options = (
        "--grader",
        "A",
        "--grader",
        "B",
        "--cases",
        2,
        "--practice",
        1,
        "--protocol",
        "masked",
    )
    assert run("study", "create", dataset, "--out", tmp_path / "study", *options).exit_code == 0
    return open_study(tmp_path / "study")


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


def test_a_grader_scores_by_key_goes_back_comments_and_resumes(
    viewer, study, estimator, photo_file
):
    window = viewer(photo_file, with_3d=True)
    grading = grade(window, study, "A")
    keys("3")
    assert (grading.place.text(), grading.sitting.answered) == ("Instructions", 0)
    keys(Qt.Key.Key_Return, Qt.Key.Key_Return)
    assert grading.place.text() == "Practice 1 of 1, not scored"
    keys("1", "2", "C", "0", "u", Qt.Key.Key_Return, "U", Qt.Key.Key_Backspace)
    assert (grading.place.text(), grading.comment.text()) == ("Case 2 of 4", "0u")
    assert grading.score_buttons[None].isChecked()
    shown = " ".join(w.text() for kind in (QLabel, QToolButton) for w in grading.findChildren(kind))
    telling = estimator.model.manifest.name, "verage", "90%", "tage", "igns", "hatched", "raised"
    assert [word for word in telling if word in shown] == []
    for host in grading.views.surfaces.values():
        assert (as_on_screen(host)[..., 1] > 150).mean() > 0.05
    keys("0")
    grading.close()
    refocus(window)

    again = grade(window, study, "A")
    keys(Qt.Key.Key_Return)
    assert again.place.text() == "Case 3 of 4"
    history = study.pack.answers("A").history[study.pack.order("A")[2]]
    assert [(answer.score, answer.comment) for answer in history] == [(None, "0u"), (0, "0u")]
    again.close()
    refocus(window)
    press(window, "T")
    assert red_spot(as_on_screen(window.page.surface.host))[0] == pytest.approx(0.5, abs=0.1)


def test_a_coordinator_follows_rewords_and_adjudicates(viewer, study, run):
    for grader, scores in (("A", [0, 1, 1, 1, 1]), ("B", [0, 3, 1])):
        for item, score in zip(study.pack.order(grader), scores, strict=False):
            study.pack.answers(grader).record(item, score)
    window = viewer()
    actions(window)["study.coordinate"].trigger()
    choose_file(window, study.folder, then_focus=False)
    following = dialog(window, CoordinatorWindow)
    wait_until(lambda: "2 of 4" in following.report.toPlainText())
    following.reword.click()
    wording = dialog(following, Dialog)
    wording.form.itemAt(1).widget().setPlainText("Look closely")
    wording.accept()
    assert open_study(study.folder).pack.brief.wording.instructions == "Look closely"
    following.adjudicate.click()
    judging = dialog(following, GradingWindow)
    assert judging.remark.text().split() == ["A:", "1.", "B:", "3."]
    judging.score_buttons[2].click()
    judging.close()
    wait_until(lambda: "1 of 1 disagreements were adjudicated" in following.report.toPlainText())
    results = json.loads(run("study", "report", study.folder, "--json").stdout)
    assert results["graders"]["B"]["counts"] == [0, 1, 0, 1]


def test_the_dialog_says_what_is_wrong_and_then_makes_the_study(viewer, dataset, tmp_path):
    window = viewer()
    actions(window)["study.new"].trigger()
    setup = dialog(window, CreateDialog)
    setup.source.setText(str(dataset))
    setup.out.setText(str(tmp_path / "study"))
    setup.graders.setPlainText("A\nB\n")
    setup.accept()
    wait_until(lambda: "too few for 50 cases" in setup.message.text())
    setup.cases.setValue(3)
    setup.accept()
    assert len(dialog(window, CoordinatorWindow).study.key.cases) == 3


def test_copy_and_merge_from_the_command_line(run, study, tmp_path):
    from maculamap.studies.pack import open_pack

    run("study", "copy", study.folder, "--grader", "b", "--out", tmp_path / "stick")
    copy = open_pack(tmp_path / "stick")
    copy.answers("B").record(copy.order("B")[1], 2)
    assert run("study", "merge", study.folder, copy.folder).stdout.endswith(": 1.\n")
    assert "name the study first" in run("study", "merge", copy.folder, study.folder).stderr
    assert "--grader: A, B" in run("study", "grade", study.folder).stderr
    assert (
        "exists already"
        in run("study", "copy", study.folder, "--grader", "B", "--out", copy.folder).stderr
    )


def test_a_held_key_scores_one_case(viewer, study):
    grading = grade(viewer(), study, "A")
    keys(Qt.Key.Key_Return)
    press_key, release_key = QEvent.Type.KeyPress, QEvent.Type.KeyRelease

    def send(kind, at_ms):
        event = QKeyEvent(kind, Qt.Key.Key_1, Qt.KeyboardModifier.NoModifier)
        event.setTimestamp(at_ms)
        QApplication.sendEvent(QApplication.focusWidget(), event)

    for at_ms in (100, 600, 640, 680):
        send(press_key, at_ms)
        send(release_key, 600 if at_ms == 100 else at_ms + 40)
    assert grading.sitting.answered == 1
    send(press_key, 900)
    assert grading.sitting.answered == 2
