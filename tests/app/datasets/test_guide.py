"""The guided window, from two folders to a model in use."""

import shutil
import sys

import pytest
from PySide6.QtCore import QProcess, Qt
from PySide6.QtTest import QTest

from driving import LEFT, actions, choose_file, dialog, settle, wait_until
from maculamap import installation
from maculamap.datasets.pairs import open_dataset
from maculamap.oct.form import named_scale
from maculamap.oct.reports.layouts import mark_layout, save_layout
from maculamap.oct.reports.page import Box, ReportPage
from maculamap.photos.patterns import NamePattern
from maculamap.training.events import CurvePoint, Progress, event_line
from maculamap_app.datasets.guide import training_step
from maculamap_app.datasets.guide.import_step import QuestionDialog
from maculamap_app.datasets.guide.window import GuideWindow
from maculamap_app.ui.dialogs import Dialog
from maculamap_app.ui.name_parts import NameParts
from maculamap_app.ui.pages.mark_dialog import MarkDialog
from maculamap_resources import THICKNESS_MODEL
from oct_files import BAR, other_page
from support import make_pairs, pdf_pages, save, table_rows

EVENTS = [Progress("Training", 1, 4, 0.25), CurvePoint("Fit 1", 2, 20)]
TRAINER = f"""
import pathlib, shutil, sys, time
out = pathlib.Path(sys.argv[sys.argv.index("--out") + 1])
if out.exists():
    shutil.copytree({str(THICKNESS_MODEL)!r}, out, dirs_exist_ok=True)
else:
    (out / "checkpoints" / ("0" * 16)).mkdir(parents=True)
    print(*{list(map(event_line, EVENTS))!r}, sep="\\n", flush=True)
    time.sleep(60)
"""
"""Stands for `train`: it waits to be stopped, and once resumed, it leaves a model."""


def opened(window):
    actions(window)["dataset.guide"].trigger()
    return dialog(window, GuideWindow)


def finish(step):
    wait_until(lambda: not step.is_busy)
    return step.problem.text()


def training_with(monkeypatch, program):
    command = [sys.executable, "-c", program]
    monkeypatch.setattr(training_step, "maculamap_command", lambda: command)


def with_dataset(window, folder):
    guide = opened(window)
    guide.importing.open_button.click()
    choose_file(guide, make_pairs(folder / "pairs", patients=2), then_focus=False)
    wait_until(lambda: guide.pairs.list.pairs.pairs)
    return guide


def at_a_question(window, folder):
    """The window, once it has been given two folders, and has asked about the dates."""
    (folder / "photos").mkdir()
    rows = ["Hospital Number,Date,Eye,CST (µm),Device", "Z9,03/04/2024,Left,250,Cirrus"]
    for number, crop in enumerate(sorted((make_pairs(folder / "made", 2) / "fundus").iterdir())):
        crop.rename(folder / f"photos/Z{number}_20240403_OS.png")
        rows.append(f"Z{number},03/04/2024,Left,{250 + 40 * number},Cirrus")
    (folder / "oct.csv").write_text("\n".join(rows), "utf-8")
    step = (guide := opened(window)).importing
    step.photos.text.setText(str(folder / "photos"))
    step.scans.text.setText(f'"{folder / "oct.csv"}"')
    wait_until(lambda: "names no patient" in step.photos.reading.text())
    step.photos.names.click()
    naming = dialog(guide, Dialog)
    parts = naming.findChild(NameParts)
    next(button for button in parts.buttons if button.text().startswith("Z0")).click()
    naming.ok.click()
    assert "ID Z0, 3 April 2024" in step.photos.reading.text()
    assert not guide.next_button.isEnabled()
    step.import_button.click()
    return guide, dialog(guide, QuestionDialog)


def test_two_folders_become_a_dataset_that_the_model_is_tested_on(viewer, tmp_path):
    guide, question = at_a_question(viewer(), tmp_path)
    assert (question.choices.item(0).text(), question.ok.isEnabled()) == ("3 April 2024", False)
    question.choices.setCurrentRow(0)
    question.ok.click()
    wait_until(lambda: [one for one in guide.findChildren(QuestionDialog) if one.preview])
    question = next(one for one in guide.findChildren(QuestionDialog) if one.preview)
    first = question.preview[0].topLevelItem(0)
    assert [first.text(n) for n in range(1, 5)] == ["ID Z9", "3 April 2024", "left", "centre 250"]
    question.choices.setCurrentRow(0)
    question.ok.click()
    assert finish(guide.importing) == ""
    assert "Pairs: 4." in guide.importing.result.toPlainText()
    assert "has this patient's ID. (oct.csv, row 2)" in guide.importing.result.toPlainText()

    guide.next_button.click()
    view = guide.pairs.list
    wait_until(lambda: view.pairs.pairs and view.pairs.tile(0))
    for row in (0, 1, 0):
        QTest.mouseClick(view.viewport(), LEFT, pos=view.visualRect(view.pairs.index(row)).center())
    assert [pair.stem for pair in open_dataset(tmp_path / "MaculaMap dataset").dropped] == ["00002"]

    guide.next_button.click()
    guide.testing.test_button.click()
    assert (finish(guide.testing), guide.testing.evaluation.new_photos) == ("", 3)
    assert "dataset's median" in guide.testing.summary.text()
    saved = {"a.pdf": guide.testing.report_button, "a.csv": guide.testing.table_button}
    for name, button in saved.items():
        button.click()
        choose_file(guide, tmp_path / name, then_focus=False)
        assert finish(guide.testing) == ""
    assert "Zeiss Cirrus" in pdf_pages(tmp_path / "a.pdf")[0]
    assert len(table_rows(tmp_path / "a.csv")) == 3

    guide.back_button.click()
    QTest.keyClick(view, Qt.Key.Key_Space)
    guide.next_button.click()
    assert not guide.testing.summary.isVisible()


@pytest.mark.parametrize("leave", ["cancel", "quit"])
def test_an_unanswered_question_leaves_nothing_behind(viewer, tmp_path, leave):
    guide, question = at_a_question(window := viewer(), tmp_path)
    if leave == "cancel":
        question.reject()
        assert finish(guide.importing) == ""
    else:
        window.close()
    assert not [*tmp_path.glob("MaculaMap*"), *tmp_path.glob("UNFINISHED*")]


def test_training_is_stopped_resumed_and_its_model_used(viewer, tmp_path, monkeypatch):
    training_with(monkeypatch, TRAINER)
    guide = with_dataset(window := viewer(), tmp_path)
    guide.tabs.setCurrentIndex(3)
    guide.training.train_button.click()
    wait_until(lambda: guide.training.curve.points)
    assert guide.training.curve.points == EVENTS[1:]
    assert guide.training.bar.value() / guide.training.bar.maximum() == 0.25
    assert (guide.back_button.isEnabled(), guide.next_button.isEnabled()) == (False, False)
    child = guide.findChild(QProcess)
    options = "--from", "bundled", "--out", str(tmp_path / "pairs model"), "--events"
    assert child.arguments()[2:] == ["train", str(tmp_path / "pairs"), *options]
    guide.close()
    assert child.state() == QProcess.ProcessState.NotRunning

    guide = opened(window)
    assert guide.training.isVisible()
    assert guide.training.train_button.text() == "&Resume"
    guide.training.train_button.click()
    wait_until(guide.verdict.use_button.isVisible)
    assert "dataset's median" in guide.verdict.details.text()
    assert window.viewer.models.source == "bundled"
    guide.verdict.use_button.click()
    settle(window)
    assert window.viewer.models.source == str((tmp_path / "pairs model").resolve())


def test_a_failed_training_says_why(viewer, tmp_path, monkeypatch):
    guide = with_dataset(viewer(), tmp_path)
    guide.tabs.setCurrentIndex(3)
    for program, sentence in (
        (
            "from maculamap_app.cli import main; main(['train', '.', '--out=x', '--events', "
            "'--from=bundled', '--width=2'])",
            "--from continues a thickness model or a finder, at its own width.",
        ),
        ("import os; os._exit(9)", training_step.DIED),
    ):
        training_with(monkeypatch, program)
        guide.training.train_button.click()
        assert finish(guide.training) == sentence


def test_the_desktop_bundle_says_where_to_train_and_takes_the_model(viewer, tmp_path, monkeypatch):
    window = viewer()
    monkeypatch.setattr(installation, "IS_DESKTOP_BUNDLE", True)
    guide = with_dataset(window, tmp_path)
    guide.tabs.setCurrentIndex(3)
    assert "Python install" in guide.training.state.text()
    assert not guide.training.train_button.isVisible()
    guide.training.open_button.click()
    choose_file(guide, shutil.copytree(THICKNESS_MODEL, tmp_path / "trained"), then_focus=False)
    wait_until(guide.verdict.use_button.isVisible)


def test_an_unknown_devices_page_is_marked_and_then_imported(viewer, tmp_path, rgb):
    page = other_page(named_scale("turbo", (50, 550)))
    step = opened(viewer()).importing
    for field, name, pixels in ((step.photos, "photos", rgb), (step.scans, "oct", page)):
        field.text.setText(str(save(tmp_path / name / "1_20240403_OS.png", pixels).parent))
        field.pattern = NamePattern("{id}_{date}_{eye}")
    step.import_button.click()
    assert "Nothing could be paired" in finish(step)
    step.mark_button.click()
    marking = dialog(step, MarkDialog)
    save_layout(
        mark_layout("Acme", ReportPage(page), Box(300, 150, 240, 240), Box(*BAR), (50, 550), 6)
    )
    marking.saved.emit("Acme")
    marking.close()
    assert finish(step) == ""
    assert open_dataset(tmp_path / "MaculaMap dataset").oct_device == "Acme"


def test_a_fields_underlined_letter_leads_to_it(viewer):
    guide = opened(viewer())
    guide.activateWindow()
    wait_until(guide.isActiveWindow)
    for letter, field in (("o", guide.importing.scans), ("p", guide.importing.photos)):
        QTest.keyClick(guide.windowHandle(), letter, Qt.KeyboardModifier.AltModifier)
        assert field.text.hasFocus()
