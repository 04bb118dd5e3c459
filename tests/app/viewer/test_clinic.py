import pytest
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QToolButton

from driving import (
    answer,
    as_on_screen,
    choose_file,
    dialog,
    hover,
    press,
    settle,
    wait_until,
)
from maculamap import Eye
from maculamap.clinic.review import Review
from maculamap.photos.details import Patient
from maculamap.photos.patterns import NamePattern
from maculamap_app.viewer.patient_dialogs import PatternDialog
from maculamap_app.viewer.state.screen import Page
from support import save_dicom


def names(window):
    return [photo.path.name for visit in window.viewer.visits.rows for photo in visit.pair()]


@pytest.fixture
def window(viewer, clinic):
    window = viewer(clinic)
    wait_until(lambda: names(window) == ["4", "3", "2", "1", "77_OS.jpg", "empty.jpg"])
    return window


def choose(window, name):
    window.viewer.visits.choose(
        next(path for path in window.viewer.worklist.photos if path.name == name)
    )
    settle(window)


def test_keys_walk_the_list_and_a_bad_file_shows_only_its_sentence(window):
    choose(window, "1")
    press(window, "N")
    assert window.page.identity.patient.text() == "Patient not identified"
    press(window, "PgDown")
    assert window.page.banner.message.text() == "The file is empty."
    assert window.page.map.view.picture.pixmap().isNull()
    press(window, "PgUp", "P")
    assert window.page.identity.patient.text() == "ID Zebra-B"


def test_search(window):
    QTest.keyClicks(window.visit_list.search, "zebra-a 2026")
    assert names(window) == ["4", "3"]


def test_a_new_photo_arrives_without_moving_the_selection(window, clinic, rgb):
    choose(window, "2")
    shown = window.session.examination
    save_dicom(clinic / "new", rgb, PatientID="1")
    wait_until(lambda: names(window)[0] == "new")
    assert (window.viewer.visits.selected[0].paths, window.session.examination) == (
        [shown.path],
        shown,
    )


def test_the_folder_the_pattern_and_a_typed_patient_come_back_at_the_next_launch(window, viewer):
    choose(window, "77_OS.jpg")
    window.page.identity.findChild(QToolButton, "file.pattern").click()
    pattern = dialog(window, PatternDialog)
    next(part for part in pattern.parts.buttons if part.text().startswith("77")).click()
    assert "ID 77, OS" in pattern.parts.preview.text()
    assert pattern.outcome.text().startswith("1 of the 6 open photos")
    pattern.accept()
    choose(window, "1")
    window.session.edit(Review(patient=Patient("1")))
    window.close()
    again = viewer()
    wait_until(lambda: names(again)[:2] == ["1", "77_OS.jpg"])


def test_the_first_comparison_of_two_prefetched_visits_shows_no_maps(window, clinic):
    choose(window, "3")
    paths = [clinic / "sub/3", clinic / "2"]
    wait_until(lambda: all(window.viewer.queue.request(path).done() for path in paths))
    window.viewer.screen.show(Page.COMPARISON, paths)
    assert window.comparison.message.isVisible()
    assert not any(side.map.isVisible() for side in window.comparison.sides)


@pytest.mark.parametrize(
    ("other", "message", "has_numbers"),
    [
        ("4", "", True),
        ("2", "An estimate cannot show change between visits.", False),
        ("1", "These are different patients.", True),
        ("77_OS.jpg", "A patient is not identified", False),
    ],
)
def test_what_a_comparison_says_and_shows(window, other, message, has_numbers):
    choose(window, "3")
    press(window, "Ctrl+B")
    choose(window, other)
    comparison = window.comparison
    assert window.minimumSizeHint().width() <= 1366
    assert comparison.message.text().startswith(message)
    assert comparison.message.isVisible() == bool(message)
    for side in comparison.sides:
        assert {one.isVisible() for one in (side.map, side.surface, side.centre)} == {has_numbers}
    if message:
        press(window, "Ctrl+R")
        assert "one identified patient" in answer(window)


def test_both_eyes_have_od_on_the_left_mirrored_links_and_one_report(window, tmp_path):
    left, right = sorted(window.visit_page.sides, key=lambda side: side.x())
    assert left.session.examination.eye is Eye.OD
    hover(left.map.view, 0.2, 0.3)
    assert right.session.cursor.value == pytest.approx((0.8, 0.3), abs=0.01)
    left.map.view.zoom(2)
    assert right.map.view.box.viewRect().width() == pytest.approx(
        left.map.view.box.viewRect().width(), rel=0.02
    )
    press(window, "Ctrl+R")
    choose_file(window, tmp_path / "both.pdf")
    wait_until((tmp_path / "both.pdf").exists)


def test_every_3d_view_reaches_the_screen_in_and_after_a_comparison(viewer, clinic):
    window = viewer(clinic / "2", clinic / "sub/4", with_3d=True)
    press(window, "Ctrl+B")
    for side in window.comparison.sides:
        assert 0.05 < (as_on_screen(side.surface.view)[..., 1] > 150).mean() < 0.5
    press(window, "Ctrl+B")
    assert 0.05 < (as_on_screen(window.page.surface.view)[..., 1] > 150).mean() < 0.5


def test_a_new_pattern_keeps_both_compared_photos(window):
    choose(window, "3")
    press(window, "Ctrl+B")
    before = [session.path for session in window.viewer.sessions]
    window.viewer.pattern.set(NamePattern("{id}_{eye}"))
    settle(window)
    assert [session.examination.path for session in window.viewer.sessions] == before
