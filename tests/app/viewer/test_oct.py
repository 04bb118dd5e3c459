import threading
from dataclasses import replace

import cv2
import numpy as np
import pytest
from msgspec import structs
from PIL import Image
from PySide6.QtCore import Qt
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QLabel, QToolButton

from driving import (
    actions,
    answer,
    as_on_screen,
    choose_file,
    click,
    dialog,
    drop,
    hover,
    press,
    red_spot,
    settle,
    wait_until,
)
from maculamap import Eye
from maculamap.clinic.review import Attachment, Review
from maculamap.datasets.fingerprints import fingerprint
from maculamap.oct.form import named_scale
from maculamap.oct.maps import OctMap
from maculamap_app.viewer.oct import attacher
from maculamap_app.viewer.oct.form_dialog import FormDialog, MapContent
from support import bump, make_pairs, overlay_of, save

TRUTH_UM = bump(0.25, 0.25)


@pytest.fixture
def map_file(tmp_path):
    np.save(tmp_path / "Zebra.npy", TRUTH_UM)
    return tmp_path / "Zebra.npy"


def attach(window, path):
    drop(window, path)
    settle(window)
    settle(window)
    return window.page.oct.content


def confirm(window, eye=Eye.OS):
    form = window.page.oct.content.confirmation
    form.eye.setCurrentText(eye.label)
    settle(window)
    QTest.mouseClick(form.confirm, Qt.MouseButton.LeftButton)
    settle(window)


def visible_text(widget):
    return "\n".join(label.text() for label in widget.findChildren(QLabel) if label.isVisible())


def rows(board):
    return {cells[0].text(): [cell.text() for cell in cells[1:]] for cells in board.table.cells}


def test_no_error_shows_until_the_map_is_confirmed_and_a_change_takes_that_back(
    viewer, photo_file, map_file
):
    window = viewer(photo_file)
    board = attach(window, map_file)
    hover(board.estimated.view, 0.25, 0.25)
    assert "OCT, as measured" in visible_text(board)
    assert int(board.measured.readout.text().split()[0]) == pytest.approx(440, abs=2)
    assert "rror" not in visible_text(board)
    assert not board.confirmation.confirm.isEnabled()
    confirm(window)
    error_um = np.nanmean(abs(window.session.estimate.thickness_um - TRUTH_UM))
    assert board.summary.text().startswith(f"The map is off by {error_um:.0f} µm")
    assert (board.difference.isVisible(), board.caution.isVisible()) == (True, False)
    board.change.click()
    settle(window)
    click(board.measured.view, 0.4, 0.6)
    settle(window)
    assert window.session.review.oct.fovea == pytest.approx((0.4, 0.6), abs=0.01)
    assert board.confirmation.across.value() == pytest.approx(-0.7, abs=0.06)
    assert "rror" not in visible_text(board)


def test_each_sectors_error_is_its_shown_value_less_the_oct(viewer, photo_file, tmp_path):
    np.save(tmp_path / "flat.npy", np.full((64, 64), 200.0))
    window = viewer(photo_file)
    board = attach(window, tmp_path / "flat.npy")
    confirm(window)
    sectors = window.session.estimate.sectors()
    for name, reading in sectors.items():
        shown, measured, error, _ = rows(board)[name.replace("_", " ").capitalize()]
        assert shown.startswith(reading.value_text)
        assert (measured, int(error.replace("−", "-"))) == ("200", round(reading.value_um) - 200)
    assert len(sectors) == 9


def test_a_scan_of_another_width_and_centre_is_laid_fovea_on_fovea(viewer, photo_file, tmp_path):
    """The map rises by 20 µm a millimetre to the right of its fovea, and by 10 below it."""
    steps_mm = (np.arange(200) + 0.5) / 200 * 9 - 4.5
    ramp_um = 300 + 20 * (steps_mm[None] - 0.9) + 10 * (steps_mm[:, None] + 0.45)
    np.savetxt(tmp_path / "wide.csv", ramp_um, delimiter=",")
    window = viewer(photo_file)
    board = attach(window, tmp_path / "wide.csv")
    form = board.confirmation
    form.field.setValue(9)
    settle(window)
    form.across.setValue(0.9)
    form.down.setValue(-0.45)
    confirm(window)
    measured = board.comparison.measured
    assert measured.value_at((0.5 + 2 / 7, 0.5 - 1 / 7)) == pytest.approx(330, abs=1)
    # The centroid of an outer sector is 2.1 mm from the fovea, and a left eye's nose is left.
    oct_um = [rows(board)[name][1] for name in ("Centre", "Outer nasal", "Outer inferior")]
    assert oct_um == ["300", "258", "321"]


def test_an_oct_of_the_other_eye_is_shown_but_not_compared(viewer, photo_file, map_file):
    window = viewer(photo_file)
    board = attach(window, map_file)
    confirm(window, Eye.OD)
    assert "other eye" in board.caution.text()
    press(window, "Shift+R")
    assert "looks like OS" in board.caution.text()
    assert (board.measured.isVisible(), board.table.isVisible()) == (True, False)


def test_the_oct_stays_with_its_photo_outlives_its_file_and_can_be_undone(
    viewer, photo_file, map_file, rgb
):
    save(photo_file.with_name("other.jpg"), rgb[:, ::-1])
    window = viewer(photo_file.parent)
    attach(window, map_file)
    confirm(window)
    confirmed = window.session.review.oct
    actions(window)["oct.remove"].trigger()
    settle(window)
    assert not window.session.shows_oct
    press(window, "Ctrl+Z", "PgDown")
    assert (window.session.review.oct, window.session.shows_oct) == (None, False)
    window.close()
    map_file.unlink()
    again = viewer(photo_file)
    press(again, "B")
    assert (again.session.review.oct, again.page.oct.content.table.isVisible()) == (confirmed, True)


def test_a_width_that_is_typed_but_not_entered_counts(viewer, photo_file, map_file):
    window = viewer(photo_file)
    field = attach(window, map_file).confirmation.field
    field.setFocus()
    field.selectAll()
    QTest.keyClicks(field, "6")
    confirm(window)
    assert (window.session.review.oct.field_mm, window.session.review.oct.is_confirmed) == (6, True)


def test_a_map_that_is_read_too_late_goes_to_no_other_photo(
    viewer, photo_file, map_file, rgb, monkeypatch
):
    save(photo_file.with_name("other.jpg"), rgb[:, ::-1])
    window, real, release = viewer(photo_file.parent), attacher.read_chosen, threading.Event()
    monkeypatch.setattr(attacher, "read_chosen", lambda *given: release.wait(10) and real(*given))
    drop(window, map_file)
    window.viewer.visits.step(1)
    wait_until(lambda: window.session.examination)
    release.set()
    assert "not attached" in answer(window)
    assert window.session.review.oct is None


def test_a_dropped_picture_is_attached_if_it_is_a_map_and_opened_if_it_is_a_photo(
    viewer, photo_file, rgb, tmp_path
):
    window = viewer(photo_file)
    attach(window, save(tmp_path / "map.png", overlay_of(TRUTH_UM, 10)))
    assert window.session.review.oct.description == "Topcon overlay"
    assert np.nanmean(abs(window.session.review.oct.oct_map.thickness_um - TRUTH_UM)) < 5
    drop(window, other := save(tmp_path / "other.png", rgb[:, ::-1]))
    wait_until(lambda: window.session.path == other)


def test_a_rainbows_scale_is_asked_for_once_and_never_guessed(viewer, photo_file, tmp_path):
    window, other_device = viewer(photo_file), named_scale("topcon", (100, 600))
    drop(window, save(tmp_path / "a.png", other_device.paint(TRUTH_UM)[..., :3]))
    asking = dialog(window, FormDialog)
    asking.accept()
    assert asking.refusal.text().startswith("Choose the scale")
    asking.scale.setCurrentText("topcon")
    asking.low.setValue(100)
    asking.high.setValue(600)
    asking.accept()
    wait_until(lambda: window.session.review.oct)
    first = window.session.review.oct
    drop(window, save(tmp_path / "b.png", other_device.paint(TRUTH_UM + 40)[..., :3]))
    wait_until(lambda: window.session.review.oct != first)
    assert np.nanmean(abs(window.session.review.oct.oct_map.thickness_um - TRUTH_UM - 40)) < 2


def test_a_map_that_could_be_read_in_two_ways_asks_how(viewer, photo_file, tmp_path):
    levels = np.rint(TRUTH_UM / 600 * 255).astype(np.uint8)
    jet = save(tmp_path / "jet.png", cv2.applyColorMap(levels, cv2.COLORMAP_JET)[..., ::-1])
    window = viewer(photo_file)
    press(window, "Ctrl+T")
    choose_file(window, jet, then_focus=False)
    asking = dialog(window, FormDialog)
    assert "scale" in asking.refusal.text()
    asking.choose(MapContent.LISTED)
    asking.stops.setPlainText("black")
    asking.accept()
    assert asking.refusal.text().startswith("Write each stop")
    asking.choose(MapContent.NAMED)
    asking.scale.setCurrentText("jet")
    asking.high.setValue(600)
    asking.accept()
    wait_until(lambda: window.session.review.oct)
    assert np.nanmean(abs(window.session.review.oct.oct_map.thickness_um - TRUTH_UM)) < 2


def test_a_datasets_photo_offers_its_map_and_says_if_the_model_learned_from_it(
    viewer, estimator, tmp_path
):
    photo = make_pairs(tmp_path / "pairs", patients=1) / "fundus/001.png"
    window = viewer(photo)
    assert window.findChild(QToolButton, "oct.show").text() == "Attach its OCT"
    window.findChild(QToolButton, "oct.show").click()
    settle(window)
    confirm(window)
    board = window.page.oct.content
    assert board.caution.text().startswith("Set the photo's eye")
    press(window, "Shift+L")
    assert (board.table.isVisible(), board.caution.isVisible()) == (True, False)

    model, seen = estimator.model, (fingerprint(window.session.estimate.macula.patch),)
    bundle = replace(model.bundle, manifest=structs.replace(model.manifest, fingerprints=seen))
    taught = viewer(photo, model=replace(model, bundle=bundle))
    press(taught, "B")
    assert "learned from this very photo" in visible_text(taught.page.oct)


def test_a_datasets_settings_say_how_its_map_is_read(viewer, tmp_path):
    photo = make_pairs(tmp_path, patients=1) / "fundus/001.png"
    (tmp_path / "heightmap/001.png").unlink()
    np.save(tmp_path / "heightmap/001.npy", TRUTH_UM / 1000)
    (tmp_path / "dataset.toml").write_text("um_per_unit = 1000\nfield_mm = 6\nmirrored = true")
    window = viewer(photo)
    press(window, "B")
    attached = window.session.review.oct
    assert attached.oct_map.thickness_um == pytest.approx(TRUTH_UM[:, ::-1], abs=0.01)
    assert (attached.field_mm, attached.is_confirmed) == (6, False)


def test_a_file_that_is_no_map_gets_its_sentence(viewer, photo_file, tmp_path):
    (tmp_path / "empty.csv").touch()
    window = viewer(photo_file)
    drop(window, tmp_path / "empty.csv")
    assert answer(window) == "The OCT map was not attached. The file is empty."
    assert window.session.path == photo_file


def test_both_maps_reach_the_screen_in_2d_and_3d(viewer, photo_file, map_file, tmp_path):
    def check(board):
        for view in (board.measured.view, board.reliefs[1].view):
            assert max(red_spot(as_on_screen(view))) < 0.5
        assert (as_on_screen(board.reliefs[0].view)[..., 1] > 150).mean() > 0.03

    window = viewer(photo_file, with_3d=True)
    check(attach(window, map_file))
    confirm(window)
    window.visit_list.show()
    assert window.minimumSizeHint().width() <= 1366
    assert window.minimumSizeHint().height() <= 700
    window.visit_list.hide()
    settle(window)
    actions(window)["export.surface"].trigger()
    choose_file(window, tmp_path / "both.png")
    wait_until((tmp_path / "both.png").exists)
    assert Image.open(tmp_path / "both.png").width >= window.page.oct.width()


@pytest.mark.parametrize("size_px", [49, 256])
def test_a_map_of_any_size_is_shown_as_it_is_and_loses_its_writing(viewer, photo_file, size_px):
    window, thickness_um = viewer(photo_file), np.full((size_px, size_px), 250, np.float32)
    thickness_um[100:104] = 450  # In the finer map, a stroke that is a tenth of a millimetre wide.
    window.session.edit(Review(oct=Attachment.from_map(OctMap(thickness_um))))
    window.viewer.options.update(beside_oct=True)
    settle(window)
    comparison = window.oct_page.comparison
    assert comparison.measured.values.shape == (size_px, size_px)
    assert comparison.measured.value_at((0.99, 0.99)) == 250
    assert comparison.anonymous().measured.values == pytest.approx(250, abs=0.01)
