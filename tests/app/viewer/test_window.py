import threading
from dataclasses import replace

import numpy as np
import pytest
from PIL import Image
from PySide6.QtCore import QPointF, Qt
from PySide6.QtGui import QAction
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QMenu, QMessageBox

from driving import (
    actions,
    answer,
    as_on_screen,
    choose_file,
    click,
    dialog,
    drag,
    drop,
    hover,
    pause,
    press,
    red_spot,
    refocus,
    settle,
    wait_until,
)
from maculamap import Corrections, Eye
from maculamap.clinic import examination as examinations
from maculamap.clinic.review import Review
from maculamap_app.drawing.canvas import to_array
from maculamap_app.drawing.scenes import CHANGE
from maculamap_app.presentation.window import PresentationWindow
from maculamap_app.ui.views.surface_view import PRESET_VIEWS
from maculamap_app.viewer.patient_dialogs import PatientDialog
from maculamap_app.viewer.state.options import Tool
from maculamap_resources import SAMPLE_PHOTO
from monkey import Monkey, make_files
from support import bump, save, with_map


def test_a_first_start_offers_the_sample_and_fits_a_small_screen(viewer):
    window = viewer()
    QTest.mouseClick(window.welcome.buttons.itemAt(0).widget(), Qt.MouseButton.LeftButton)
    wait_until(lambda: window.session.estimate)
    assert window.session.path == SAMPLE_PHOTO
    assert window.footer.caveat.isVisible()
    assert window.footer.caveat.text() == window.viewer.model.caveat
    window.visit_list.show()
    assert window.minimumSizeHint().width() <= 1300
    assert window.minimumSizeHint().height() <= 680


def test_a_dropped_photo_gives_the_numbers_that_predict_gives(viewer, estimator, photo_file):
    window = viewer()
    drop(window, photo_file)
    wait_until(lambda: window.session.estimate)
    expected = estimator.estimate(photo_file)
    assert np.array_equal(window.session.estimate.thickness_um, expected.thickness_um)
    nasal, shown = expected.sectors()["outer_nasal"], window.page.sectors.bullseye.sectors
    assert shown["outer_left"][:2] == (nasal.value_text, nasal.range_text)


def test_a_bump_at_the_upper_left_is_at_the_upper_left_in_2d_and_in_3d(
    viewer, photo_file, monkeypatch
):
    real = examinations.estimate_macula
    monkeypatch.setattr(
        examinations, "estimate_macula", lambda *a: with_map(real(*a), bump(0.25, 0.25))
    )
    window = viewer(photo_file, with_3d=True)
    surface = window.page.surface.view
    across, down = red_spot(to_array(window.page.map.view.grab().toImage()))
    assert (across < 0.35, down < 0.4) == (True, True)
    press(window, "S", "Left")
    wait_until(lambda: surface.renderer)
    for preset in ("oblique", "above"):
        window.viewer.camera.set(PRESET_VIEWS[preset][1])
        rgb = as_on_screen(surface)
        rgb[:, : 70 * (preset == "oblique")] = 0  # The height scale has red in it too.
        across, down = red_spot(rgb)
        at = QPointF(across * surface.width(), down * surface.height())
        assert surface.place_under(at) == pytest.approx((0.25, 0.25), abs=0.05)
    press(window, "S", "Up", "Left", "+", "T")
    assert window.viewer.camera.value.zoom > 1
    draped = as_on_screen(surface)
    assert (draped[..., 0] > draped[..., 1] + 40).mean() > 0.1


def test_without_opengl_the_surface_still_shows_and_turns(viewer, photo_file, monkeypatch, qtbot):
    window = viewer(photo_file)
    monkeypatch.setenv("QT_QPA_PLATFORM", "offscreen")
    with qtbot.waitSignal(window.viewer.opengl.decided, timeout=60_000):
        window.viewer.opengl.start()
    assert not window.viewer.opengl.is_available
    press(window, "S", "Left")
    assert (as_on_screen(window.page.surface.view)[..., 1] > 120).mean() > 0.1
    press(window, "F5")
    wait_until(lambda: window.findChild(PresentationWindow).player.moment)


def test_the_map_follows_the_crop_while_it_is_dragged_and_one_undo_brings_it_back(
    viewer, photo_file
):
    window = viewer(photo_file)
    session, first = window.session, window.session.estimate
    x, y = first.macula.crop.point_at(0.3, 0.3)

    def is_live():
        wait_until(lambda: session.estimate.macula.crop.centre.x > first.macula.crop.centre.x + 60)
        assert session.review == Review()

    drag(window.page.photo.view, (x, y), (x + 80, y), midway=is_live)
    settle(window)
    assert "off the fovea" in window.page.banner.message.text()
    assert not window.page.sectors.bullseye.sectors
    press(window, "Ctrl+Z")
    assert np.array_equal(session.estimate.thickness_um, first.thickness_um)
    assert window.page.photo.view.crop_box.square.centre == pytest.approx(first.macula.crop.centre)


def test_handles_and_keys_keep_the_crop_square_and_centred(viewer, photo_file):
    window = viewer(photo_file)
    crop = window.session.estimate.macula.crop
    drag(window.page.photo.view, crop.point_at(1, 1), crop.point_at(0.9, 0.9))
    press(window, "C", "Right", "Right", "Shift+Down", "+")
    moved, step = window.session.estimate.macula.crop, 0.8 * crop.size_px / 128
    assert moved.size_px == pytest.approx(0.8 * 1.02 * crop.size_px, rel=0.02)
    assert moved.centre == pytest.approx(
        (crop.centre.x + 2 * step, crop.centre.y + 5 * step), abs=0.5
    )


def test_a_photo_without_landmarks_asks_for_clicks(viewer, rgb, tmp_path):
    window = viewer(save(tmp_path / "no-disc.png", rgb * (np.arange(704) > 260)[:, None]))
    assert (window.session.estimate, window.session.tool) == (None, Tool.FOVEA)
    click(window.page.photo.view, 352, 350)
    if window.session.tool is Tool.DISC:
        click(window.page.photo.view, 112, 322)
    settle(window)
    macula = window.session.estimate.macula
    assert macula.crop.centre == pytest.approx((352, 350), abs=3)
    assert macula.crop.size_px == pytest.approx(355, abs=10)


def test_a_refused_photo_can_be_seen_at_full_size_adjusted_and_estimated_anyway(
    viewer, rgb, tmp_path
):
    window = viewer(save(tmp_path / "dark.jpg", (rgb // 6).repeat(4, axis=0).repeat(4, axis=1)))
    view = window.page.photo.view
    assert (window.session.estimate, view.picture.pixmap().width()) == (None, 704)
    press(window, "E")
    assert "too dark" in window.page.banner.message.text()
    before, dim = window.session.estimate, to_array(view.grab().toImage())
    window.page.adjustments.brightness.setValue(100)
    press(window, "X", "C", *["Ctrl++"] * 5)
    wait_until(lambda: view.picture.pixmap().width() == 2816)
    shown = to_array(view.picture.pixmap().toImage())
    assert shown[..., 1].mean() > 2 * dim[..., 1].mean()
    assert np.array_equal(shown[..., 0], shown[..., 1])
    assert window.session.estimate is before


def test_a_tile_goes_into_the_views_and_changes_share_one_scale(viewer, photo_file):
    window = viewer(photo_file)
    estimate = window.session.estimate
    assert list(window.page.strip.tiles) == ["input", "stage 1", "stage 2", "stage 3", "estimate"]
    QTest.mouseClick(window.page.strip.tiles["stage 2"], Qt.MouseButton.LeftButton)
    assert window.session.scene.values == pytest.approx(estimate.stages_um[1])
    window.findChild(QAction, "scene.change 2").trigger()
    assert window.session.scene.values == pytest.approx(
        estimate.stages_um[1] - estimate.stages_um[0]
    )
    assert (window.page.map.title.text(), window.page.map.colour_bar.scale) == (
        f"What stage 2 changes: {np.abs(window.session.scene.values).mean():.1f} µm on average",
        CHANGE,
    )
    press(window, ".", ".", ".")
    assert window.session.scene.values == pytest.approx(estimate.high_um - estimate.low_um)


def test_one_cursor_reads_the_same_place_from_photo_and_map(viewer, photo_file):
    window = viewer(photo_file)
    hover(window.page.photo.view, *window.session.estimate.macula.crop.point_at(0.3, 0.7))
    assert window.session.cursor.value == pytest.approx((0.3, 0.7), abs=0.01)
    hover(window.page.map.view, 25.5 / 128, 100.5 / 128)
    estimate = window.session.estimate
    value, low, high = (
        round(float(m[100, 25])) for m in (estimate.thickness_um, estimate.low_um, estimate.high_um)
    )
    assert window.page.map.readout.text() == f"{value} µm, 90%: {low}–{high}"


def test_grid_section_and_ruler(viewer, photo_file):
    window = viewer(photo_file)
    page, first = window.page, window.session.estimate
    press(window, "Ctrl+2")
    before = page.sectors.bullseye.sectors["centre"]
    drag(page.map.view, (0.5, 0.5), (0.5, 0.57))
    settle(window)
    assert page.sectors.bullseye.sectors["centre"] != before
    assert window.session.estimate.macula.crop == first.macula.crop
    press(window, "Ctrl+Z", "Ctrl+3", *["+"] * 18)
    assert page.section.content.plot.middle.yData[100] == pytest.approx(
        first.thickness_um[63:65, 63:65].mean(), abs=2
    )
    assert "from inferior to superior" in page.section.content.plot.caption.toPlainText()
    assert (page.section.content.plot.low.yData < page.section.content.plot.high.yData).all()
    press(window, "R")
    assert page.photo.view.ruler_text.toPlainText() == "≈ 3.5 mm"


def test_a_review_follows_a_renamed_photo_and_can_be_deleted(viewer, photo_file, tmp_path):
    window = viewer(photo_file)
    press(window, "C", "Right", "Shift+R", "Ctrl+I")
    typed = dialog(window, PatientDialog)
    typed.name.setText("<b>Test</b>")
    typed.accept()
    refocus(window)
    press(window, "Ctrl+4")
    QTest.keyClicks(window.page.notes, "Record a few words")
    window.close()

    again = viewer(photo_file.rename(tmp_path / "renamed"))
    assert again.session.review == replace(window.session.review, notes={"": "Record a few words"})
    assert (again.session.examination.eye, again.page.identity.patient.text()) == (
        Eye.OD,
        "<b>Test</b>",
    )
    actions(again)["edit.delete_review"].trigger()
    box = dialog(again, QMessageBox)
    next(button for button in box.buttons() if button.text() == "Delete").click()
    settle(again)
    assert (again.page.notes.toPlainText(), again.session.review.corrections) == (
        "",
        Corrections(),
    )
    assert again.viewer.store.find(again.session.examination.key).review == Review()


def test_notes_typed_just_before_moving_on_stay_with_their_photo(viewer, photo_file, rgb):
    save(photo_file.with_name("other.jpg"), rgb[:, ::-1])
    window = viewer(photo_file.parent)
    press(window, "Ctrl+4")
    QTest.keyClicks(window.page.notes, "First")
    window.viewer.visits.step(1)
    pause(0.6)
    assert (window.page.notes.toPlainText(), window.session.review.notes) == ("", {})
    window.viewer.visits.step(-1)
    settle(window)
    assert window.page.notes.toPlainText() == "First"


def test_a_late_result_never_appears_beside_another_photo(viewer, photo_file, rgb, monkeypatch):
    other = save(photo_file.with_name("other.jpg"), rgb[:, ::-1])
    window, real = viewer(photo_file.parent), examinations.Examination.revised
    started, release, finished = threading.Event(), threading.Event(), threading.Event()

    def slow(self, review, model, **how):
        if review.corrections.crop:
            started.set()
            release.wait(10)
        result = real(self, review, model, **how)
        if review.corrections.crop:
            finished.set()
        return result

    monkeypatch.setattr(examinations.Examination, "revised", slow)
    window.page.photo.view.nudge(0.05, 0)
    assert started.wait(10)
    window.viewer.visits.step(1)
    settle(window)
    release.set()
    wait_until(finished.is_set)
    pause(0.1)
    assert (window.session.examination.path, window.session.examination.eye) == (other, Eye.OD)


def test_saving_pictures_and_never_over_a_source(viewer, rgb, tmp_path):
    source = save(tmp_path / "eye.png", rgb)
    window, before = viewer(source), source.read_bytes()
    for action, name in (("export.png", "sheet.png"), ("export.map", "view.png")):
        actions(window)[action].trigger()
        choose_file(window, tmp_path / name)
        wait_until((tmp_path / name).exists)
        assert Image.open(tmp_path / name).width >= 800
    press(window, "Ctrl+S")
    choose_file(window, source)
    assert "source photo" in answer(window)
    assert source.read_bytes() == before


def test_the_window_is_drawn_whole_again_after_a_presentation_covered_it(viewer, photo_file):
    window = viewer(photo_file, with_3d=True)
    before = as_on_screen(window).astype(int)
    press(window, "F6")
    pause(1)
    window.findChild(PresentationWindow).close()
    refocus(window)
    assert (np.abs(as_on_screen(window) - before).max(axis=2) > 30).mean() < 0.003


def test_the_buttons_menus_set_the_eye_and_the_view(viewer, photo_file):
    window = viewer(photo_file)
    for action, eye in zip(window.page.eye.menu().actions(), (*Eye, None), strict=True):
        action.trigger()
        assert window.session.review.corrections.eye is eye
    (presets,) = window.page.surface.findChildren(QMenu)
    presets.actions()[1].trigger()
    assert window.viewer.camera.value == PRESET_VIEWS["above"][1]


def test_random_clicks_keys_drops_and_bad_files_break_nothing(viewer, tmp_path):
    files = make_files(tmp_path / "files")
    monkey = Monkey(viewer(files.photos, with_3d=True), files, seed=0)
    monkey.run(150)
    assert len(monkey.done) >= 7
