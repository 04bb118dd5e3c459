from dataclasses import replace

import numpy as np
import pytest
from PySide6.QtCore import Qt
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication

from driving import actions, as_on_screen, drag, hover, press, refocus, settle, wait_until
from maculamap import Eye
from maculamap.clinic.review import Attachment, Review
from maculamap.oct.maps import OctMap
from maculamap_app.desktop.launch import open_window
from maculamap_app.drawing.canvas import to_array
from maculamap_app.drawing.scenes import STAMP
from maculamap_app.ui.dialogs import FRAME
from maculamap_app.ui.views.flat_view import FlatView
from maculamap_app.viewer.views.photo_pane import FullScreenPhoto
from maculamap_resources import DRAWN_SAMPLE_PHOTO
from sick_eye import shown_text
from support import save


def pixels_of(view):
    return to_array(view.viewport().grab().toImage())


def full_screen(window):
    press(window, "Z")
    refocus(window)
    return next(one for one in window.findChildren(FullScreenPhoto) if one.isVisible())


def test_one_key_leaves_nothing_but_the_photo_and_what_is_hidden_cannot_move(viewer):
    window = viewer(DRAWN_SAMPLE_PHOTO)
    view, crop = window.page.photo.view, window.session.estimate.macula.crop
    press(window, "O", "G", "R")
    hover(view, *crop.centre)
    marked = pixels_of(view)
    press(window, "H")
    bare = pixels_of(view)
    for item in view.box.allChildren():
        if item.parentItem() is view.box.childGroup and item is not view.picture:
            item.setOpacity(0)
    assert np.array_equal(bare, pixels_of(view))
    assert (marked != bare).any(axis=2).mean() > 0.1
    assert view.sign_marks == []
    press(window, "C", "H", "Right", "+")
    drag(view, crop.point_at(0.3, 0.3), crop.point_at(0.5, 0.3))
    assert window.session.review == Review()
    press(window, "K", "K")
    assert view.sign_marks


def test_one_key_fills_the_screen_with_the_photo_and_the_other_keys_go_on_working(
    viewer, rgb, tmp_path
):
    save(tmp_path / "photos/a.jpg", rgb.repeat(2, axis=0).repeat(2, axis=1))
    second = save(tmp_path / "photos/b.jpg", rgb[:, ::-1])
    window = viewer(tmp_path / "photos")
    shown = full_screen(window)
    assert (window.isFullScreen(), shown.size()) == (True, window.size())
    assert shown.view.height() == window.height()
    wait_until(lambda: shown.view.picture.pixmap().width() == 2 * rgb.shape[1])
    assert not shown.caveat.isVisible()
    press(window, "Left", "O", "N")
    wait_until(lambda: shown.eye.text() == Eye.OD.label)
    assert (shown.view.pixels.photo, window.session.path) == (
        window.session.examination.photo,
        second,
    )
    assert (shown.caveat.isVisible(), shown.caveat.text()) == (True, window.viewer.model.caveat)
    QTest.keyClick(QApplication.focusWindow(), Qt.Key.Key_Escape)
    assert not window.isFullScreen()
    assert window.session.review == Review()


def test_the_full_screen_gives_way_to_the_notes_and_is_not_remembered(viewer, photo_file):
    window = viewer(photo_file)
    full_screen(window)
    press(window, "Ctrl+4")
    assert not window.isFullScreen()
    refocus(window)
    assert window.page.notes.hasFocus()
    window.page.photo.view.setFocus()
    full_screen(window)
    window.close()
    assert not viewer(photo_file).isFullScreen()


def test_no_switch_and_no_zoom_takes_the_caveat_off_a_map(viewer, photo_file, monkeypatch):
    window = viewer(photo_file)
    page, shown = window.page, shown_text(monkeypatch)
    press(window, "O", "V", "K", "G")
    page.map.view.zoom(6)
    for _ in window.session.scenes:
        actions(window)["strip.next"].trigger()
        for view in (page.map.view, page.photo.view):
            shown.clear()
            view.grab()
            assert STAMP in shown
    assert window.footer.caveat.isVisible()


def test_the_oct_page_has_the_photo_and_leads_with_the_error(viewer, photo_file):
    window = viewer(photo_file)
    estimate = window.session.estimate
    oct_um = estimate.thickness_um.copy()
    oct_um[estimate.grid.distances_mm() < 1.5] = 120
    attached = replace(Attachment.from_map(OctMap(oct_um)), eye=Eye.OS, is_confirmed=True)
    window.session.edit(Review(oct=attached))
    window.viewer.options.update(beside_oct=True)
    settle(window)
    page = window.oct_page
    error_um = round(estimate.sectors()["centre"].value_um) - 120
    assert page.verdict.text().startswith(f"The centre is estimated {error_um} µm too thick.")
    assert [row.is_outside for row in page.comparison.rows] == [True] * 5 + [False] * 4
    assert page.photo.pixels.photo is window.session.examination.photo
    middle = page.photo.mapTo(page, page.photo.rect().center())
    for anonymous in (False, True):
        red = page.picture(anonymous=anonymous).pixelColor(middle).red()
        assert (red > 100) != anonymous
    assert all(view.isVisible() for view in page.findChildren(FlatView))


def test_the_strip_on_screen_follows_the_photo(viewer, rgb, tmp_path):
    window = viewer(save(tmp_path / "a.jpg", rgb))
    strip = window.page.strip
    before = as_on_screen(strip)
    window.viewer.open([DRAWN_SAMPLE_PHOTO])
    settle(window)
    after = as_on_screen(strip)
    assert not np.array_equal(after, before)
    assert np.array_equal(after, to_array(strip.grab().toImage()))


def test_a_window_last_used_on_a_larger_screen_keeps_its_caveat_on_this_one(viewer, tmp_path):
    screen, larger = QApplication.primaryScreen().geometry(), viewer()
    if screen.width() < 1024:
        pytest.skip("This screen is too narrow for the viewer")
    larger.setGeometry(screen.adjusted(100, 100, 150, 200))
    larger.close()
    window = open_window([], larger.viewer.model, tmp_path / "user")
    frame = window.geometry().marginsAdded(FRAME)
    window.close()
    window.deleteLater()
    assert frame == screen
