import json
import shutil
import threading
from dataclasses import replace

import numpy as np
import pytest
from PySide6.QtCore import Qt
from PySide6.QtWidgets import QMenu

from driving import (
    actions,
    answer,
    choose_file,
    dialog,
    drop,
    pause,
    press,
    refocus,
    settle,
    wait_until,
)
from maculamap.arrays import pack_arrays, unpack_arrays
from maculamap.bundles.bundle import checksum
from maculamap.clinic import examination as examinations
from maculamap.clinic.review import Review
from maculamap.estimate.model import load_model
from maculamap.thickness.colours import TOPCON
from maculamap_app.desktop import launch
from maculamap_app.drawing.scenes import ESTIMATE, scenes_of
from maculamap_app.grading.create_dialog import CreateDialog
from maculamap_app.presentation.window import PresentationWindow
from maculamap_app.ui import models
from maculamap_app.viewer.state.options import Tab
from maculamap_resources import LANDMARK_MODEL, THICKNESS_MODEL
from support import save

NAME = "<b>R&D</b> clinic"
THICKER_UM = 40


def edit_manifest(folder, change):
    manifest = json.loads((folder / "model.json").read_text("utf-8"))
    change(manifest)
    (folder / "model.json").write_text(json.dumps(manifest))


def replace_file(folder, name, content):
    (folder / name).write_bytes(content)
    edit_manifest(folder, lambda manifest: manifest["checksums"].update({name: checksum(content)}))


def shift_eyes(folder, by_um):
    eyes = unpack_arrays((folder / "eyes.npz").read_bytes())
    replace_file(folder, "eyes.npz", pack_arrays({name: um + by_um for name, um in eyes.items()}))


@pytest.fixture
def other(tmp_path):
    """The bundled network on thicker eyes, under another name, and worse than the average eye."""
    folder = shutil.copytree(THICKNESS_MODEL, tmp_path / "other")
    shift_eyes(folder, THICKER_UM)
    edit_manifest(folder, lambda manifest: manifest.update(name=NAME))
    lost = {"value": -9, "low": -12, "high": -5}
    edit_manifest(folder, lambda manifest: manifest["figures"]["error"].update(gain_percent=lost))
    return folder


def model_entries(window):
    (menu,) = (one for one in window.findChildren(QMenu) if one.title() == "Model")
    menu.aboutToShow.emit()
    return menu.actions()


def ticked(window):
    return next(one.text() for one in model_entries(window) if one.isChecked())


def test_everything_follows_a_switch_and_no_map_shows_under_the_other_name(
    viewer, photo_file, rgb, other
):
    save(photo_file.with_name("next.jpg"), rgb[:, ::-1])
    window = viewer(photo_file.parent)
    press(window, "Shift+R")
    before, mixed = window.session.estimate, []

    def check():
        shown = [s.estimate.model for s in window.viewer.sessions if s.estimate]
        mixed.extend(model for model in shown if model.caveat != window.footer.caveat.text())

    window.viewer.models.changed.connect(check, Qt.ConnectionType.SingleShotConnection)
    press(window, "Ctrl+M")
    choose_file(window, other)
    settle(window)
    thicker_um = window.session.estimate.thickness_um - before.thickness_um
    assert thicker_um == pytest.approx(THICKER_UM, abs=0.01)
    assert window.footer.card.text().startswith("<b>R&&D</b> clinic (other): ")
    assert ticked(window).startswith("<b>R&&D</b> clinic")
    assert "no better than a guess" in window.footer.caveat.text()
    press(window, "Ctrl+Z")
    assert window.session.review == Review()
    press(window, "N")
    assert window.session.estimate.model.manifest.name == NAME

    actions(window)["study.new"].trigger()
    study = dialog(window, CreateDialog)
    assert study.models.toPlainText() == str(other)
    study.close()
    refocus(window)
    press(window, "Ctrl+B")
    window.viewer.models.changed.connect(check)
    model_entries(window)[0].trigger()
    settle(window)
    assert [s.estimate.model.manifest.name for s in window.viewer.sessions] == [
        before.model.manifest.name
    ] * 2
    assert mixed == []


def test_a_result_of_the_old_model_that_comes_late_is_dropped(
    viewer, photo_file, other, monkeypatch
):
    window, real = viewer(photo_file), examinations.estimate_macula
    started, release, names = threading.Event(), threading.Event(), set()

    def slow(*given):
        started.set()
        release.wait(10)
        return real(*given)

    monkeypatch.setattr(examinations, "estimate_macula", slow)
    window.page.photo.view.nudge(0.05, 0)
    assert started.wait(10)
    drop(window, other)
    wait_until(lambda: window.viewer.model.manifest.name == NAME)
    assert window.page.map.view.picture.pixmap().isNull()
    session = window.session
    session.changed.connect(lambda: names.add(session.scene.model_label))
    release.set()
    assert session.settled().estimate.model is window.viewer.model
    settle(window)
    assert names == {f"Model: {NAME}"}


@pytest.mark.parametrize(
    ("spoil", "cause"),
    [
        (lambda folder: (folder / "model.json").unlink(), "is not a model"),
        (lambda folder: (folder / "model.json").write_text('{"layers": 3}'), "not a MaculaMap"),
        (lambda folder: (folder / "network.tflite").write_bytes(b"cut"), "damaged"),
        (lambda folder: replace_file(folder, "network.tflite", b"no network"), "damaged"),
        (
            lambda folder: replace_file(folder, "eyes.npz", pack_arrays({"a": np.ones(2)})),
            "damaged",
        ),
        (lambda folder: shift_eyes(folder, np.nan), "no values"),
        (lambda folder: shutil.copytree(LANDMARK_MODEL, folder, dirs_exist_ok=True), "landmarks"),
    ],
)
def test_a_refused_model_leaves_the_old_one_in_use(viewer, photo_file, other, spoil, cause):
    window = viewer(photo_file)
    before = window.session.estimate
    spoil(other)
    window.viewer.models.choose(other)
    assert cause in answer(window)
    assert window.session.estimate is before
    assert (window.viewer.model, ticked(window)) == (before.model, "The bundled model")
    assert window.viewer.models.recent == {}


def test_a_slow_model_leaves_the_window_working_and_a_later_choice_wins(
    viewer, photo_file, other, monkeypatch
):
    window, real, release = viewer(photo_file), models.Estimator, threading.Event()
    monkeypatch.setattr(models, "Estimator", lambda *given: release.wait(10) and real(*given))
    window.viewer.models.choose(other)
    pause(0.05)
    assert window.footer.message.text() == "Opening the model…"
    window.viewer.models.choose("bundled")
    release.set()
    settle(window)
    assert (window.viewer.models.source, window.footer.message.text()) == ("bundled", "")


def test_the_choice_is_remembered_unless_a_model_is_named_or_it_is_gone(viewer, other):
    window = viewer()
    drop(window, other)
    settle(window)
    window.close()
    named = viewer(model=load_model())
    assert (named.viewer.models.source, named.viewer.models.recent) == (
        "bundled",
        {str(other): NAME},
    )
    assert viewer(model=None).viewer.models.source == str(other)
    shutil.rmtree(other)
    window = viewer(model=None)
    assert answer(window).endswith("The bundled model is in use instead.")
    assert window.viewer.models.source == "bundled"


def test_the_whole_caveat_of_a_model_that_lost_shows_in_the_smallest_window(viewer, other):
    window = viewer(model=load_model(other))
    window.resize(window.minimumSizeHint())
    pause(0.2)
    caveat = window.footer.caveat
    assert caveat.visibleRegion().boundingRect().height() >= caveat.heightForWidth(caveat.width())


def test_a_presentation_names_the_model_and_follows_a_switch(viewer, photo_file, other):
    window = viewer(photo_file)
    press(window, "F5")
    player = window.findChild(PresentationWindow).player

    def names(model):
        return player.moment and player.moment.story.subjects[0].scene.model_label == model

    wait_until(lambda: names(f"Model: {window.viewer.model.manifest.name}"))
    window.viewer.models.choose(other)
    wait_until(lambda: names(f"Model: {NAME}"))
    assert player.moment.story.caveat.startswith(window.viewer.model.caveat)


@pytest.mark.parametrize("stages", [1, 12])
def test_the_strip_fits_any_number_of_stages(viewer, photo_file, monkeypatch, stages):
    window, real = viewer(photo_file), examinations.estimate_macula
    window.viewer.options.update(scene="change 3")

    def with_stages(*given):
        estimate = real(*given)
        return replace(estimate, stages_um=np.stack([estimate.thickness_um] * stages))

    monkeypatch.setattr(examinations, "estimate_macula", with_stages)
    press(window, "Shift+R")
    assert len(window.page.strip.tiles) == stages + 2
    assert window.minimumSizeHint().width() <= 1100
    window.page.open_tab(Tab.STAGES)
    assert len(window.page.stages.columns) == stages + 1
    assert window.minimumSizeHint().width() <= 1100
    if stages == 1:
        assert window.session.scene is window.session.scenes[ESTIMATE]
        press(window, ",")
        assert window.session.scene.title.startswith("Network stage 1")


def test_a_map_that_is_the_last_stage_is_not_called_an_average(estimate, monkeypatch):
    assert "average" in scenes_of(estimate, TOPCON)[ESTIMATE].job
    monkeypatch.setattr(type(estimate.model), "map_is_mean", False)
    scene = scenes_of(estimate, TOPCON)[ESTIMATE]
    assert "average" not in f"{scene.title} {scene.short_title} {scene.job}".lower()


def test_notes_and_options_neither_rerun_the_network_nor_rebuild_the_scenes(viewer, photo_file):
    window = viewer(photo_file)
    estimate, scenes = window.session.estimate, window.session.scenes
    window.session.edit(Review(notes={"": "Seen"}))
    press(window, "O", "G")
    assert window.session.examination.review.notes == {"": "Seen"}
    assert window.session.estimate is estimate
    assert window.session.scenes is scenes
    assert not window.viewer.settings.contains("scale")


def test_only_a_model_that_the_command_line_names_overrides_the_remembered_one(run, monkeypatch):
    given = []
    monkeypatch.setattr(launch, "run_viewer", lambda paths, model, device: given.append(model))
    run()
    run("--model", "bundled")
    assert [model and model.bundle.folder for model in given] == [None, THICKNESS_MODEL]
