import pytest
from PySide6.QtCore import Qt
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QLabel

from driving import (
    actions,
    answer,
    as_on_screen,
    choose_file,
    dialog,
    hover,
    pause,
    press,
    settle,
    wait_until,
)
from maculamap import Eye
from maculamap.clinic.patterns import NamePattern
from maculamap.clinic.playlists import Playlist, Slide
from maculamap.clinic.review import Review
from maculamap.photos.details import Patient
from maculamap.thickness.illustrations import NOTICE
from maculamap_app.presentation import player
from maculamap_app.presentation.playlist_dialog import PlaylistDialog
from maculamap_app.presentation.window import PresentationWindow
from maculamap_app.viewer.patient_dialogs import PatternDialog
from support import save, save_dicom


@pytest.fixture
def clinic(tmp_path, rgb):
    for name, patient, day, side in (
        ("1", "B", "20260304", "L"),
        ("2", "A", "20250101", "L"),
        ("sub/3", "A", "20260304", "L"),
        ("sub/4", "A", "20260304", "R"),
    ):
        pixels = rgb if side == "L" else rgb[:, ::-1]
        tags = {"PatientID": f"Zebra-{patient}", "StudyDate": day, "ImageLaterality": side}
        save_dicom(tmp_path / "clinic" / name, pixels, **tags)
    save(tmp_path / "clinic/77_OS.jpg", rgb)
    (tmp_path / "clinic/empty.jpg").touch()
    return tmp_path / "clinic"


def names(window):
    return [entry.path.name for entry in window.viewer.photos.entries]


@pytest.fixture
def window(viewer, clinic):
    window = viewer(clinic)
    wait_until(lambda: names(window) == ["4", "3", "2", "1", "77_OS.jpg", "empty.jpg"])
    return window


def choose(window, name):
    window.viewer.photos.choose(
        next(e.path for e in window.viewer.photos.entries if e.path.name == name)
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
    assert window.page.identity.patient.text() == "Zebra-B"


def test_search(window):
    QTest.keyClicks(window.photo_list.search, "zebra-a 2026")
    assert names(window) == ["4", "3"]


def test_a_new_photo_arrives_without_moving_the_selection(window, clinic, rgb):
    choose(window, "2")
    shown = window.session.examination
    save_dicom(clinic / "new", rgb, PatientID="0")
    wait_until(lambda: names(window)[0] == "new")
    assert (window.viewer.photos.selected, window.session.examination) == ([shown.path], shown)


def test_the_folder_the_pattern_and_a_typed_patient_come_back_at_the_next_launch(window, viewer):
    choose(window, "77_OS.jpg")
    actions(window)["file.pattern"].trigger()
    pattern = dialog(window, PatternDialog)
    pattern.text.setText("{id}_{eye}")
    assert pattern.preview.text().endswith("77, OS")
    pattern.accept()
    choose(window, "1")
    window.session.edit(Review(patient=Patient("0")))
    window.close()
    again = viewer()
    wait_until(lambda: names(again)[:2] == ["1", "77_OS.jpg"])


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
    assert [bool(side.sectors.cells["centre"].text()) for side in comparison.sides] == [
        has_numbers
    ] * 2
    if message:
        press(window, "Ctrl+R")
        assert "one identified patient" in answer(window)


def test_both_eyes_have_od_on_the_left_mirrored_links_and_one_report(window, tmp_path):
    choose(window, "3")
    press(window, "Ctrl+B")
    pause(0.05)
    left, right = sorted(window.comparison.sides, key=lambda side: side.x())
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


def texts(stage):
    return " ".join([stage.windowTitle(), *(label.text() for label in stage.findChildren(QLabel))])


def test_the_stage_rises_walks_the_stages_names_no_one_and_loops(viewer, clinic, monkeypatch):
    window = viewer(clinic / "1", with_3d=True)
    press(window, "F5")
    stage = window.findChild(PresentationWindow)
    wait_until(lambda: stage.player.content)
    flat, height = stage.player.content.opening(0)
    assert (height, flat.scale, stage.player.content.opening(1)[1]) == (0, None, 1)
    titles = []
    for _ in range(4):
        QTest.keyClick(stage, Qt.Key.Key_PageDown)
        titles.append(stage.title.text())
    assert titles == ["Enhanced input", "Network stage 1", "Network stage 2", "Network stage 3"]
    assert (stage.isFullScreen(), "Zebra" in texts(stage), "height ×8" in texts(stage)) == (
        True,
        False,
        True,
    )
    assert stage.caveat.text() == window.viewer.model.caveat
    azimuth = stage.camera.value.azimuth_degrees
    wait_until(lambda: stage.camera.value.azimuth_degrees != azimuth)

    monkeypatch.setattr(player, "OPENING_MS", 0)
    slides = (
        Slide("illustration", "Oedema"),
        Slide("photo", "gone"),
        Slide("illustration", "Macular hole"),
    )
    stage.present(Playlist(slides, loop=True, seconds_per_step=1))
    for title in ("Oedema", "Macular hole", "Oedema"):
        wait_until(lambda title=title: stage.title.text() == f"Illustration: {title}")
    assert stage.caveat.text() == NOTICE
    QTest.keyClick(stage, Qt.Key.Key_Escape)
    assert not stage.isVisible()


def test_a_playlist_is_saved_as_it_is_edited(window):
    choose(window, "2")
    press(window, "F7")
    editor = dialog(window, PlaylistDialog)
    editor.name.setCurrentText("Open day")
    editor.add_photos.click()
    editor.add([Slide("illustration", "Healthy pit")])
    editor.loop.click()
    editor.close()
    slides = Slide("photo", str(window.session.path)), Slide("illustration", "Healthy pit")
    assert window.viewer.store.playlists() == {"Open day": Playlist(slides, loop=True)}


def test_every_3d_view_reaches_the_screen_in_and_after_a_comparison(viewer, clinic):
    window = viewer(clinic / "2", clinic / "sub/4", with_3d=True)
    press(window, "Ctrl+B")
    for side in window.comparison.sides:
        assert 0.05 < (as_on_screen(side.surface.host)[..., 1] > 150).mean() < 0.5
    press(window, "Ctrl+B")
    assert 0.05 < (as_on_screen(window.page.surface.host)[..., 1] > 150).mean() < 0.5


def test_a_new_pattern_keeps_both_compared_photos(window):
    choose(window, "3")
    press(window, "Ctrl+B")
    before = [session.path for session in window.viewer.sessions]
    window.viewer.pattern.set(NamePattern("{id}_{eye}"))
    settle(window)
    assert [session.examination.path for session in window.viewer.sessions] == before
