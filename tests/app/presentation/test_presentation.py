import shutil

from PySide6.QtCore import Qt
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QLabel

from driving import (
    dialog,
    press,
    wait_until,
)
from maculamap.clinic.store import Store
from maculamap.thickness.illustrations import NOTICE
from maculamap_app.presentation import player
from maculamap_app.presentation.playlist_dialog import PlaylistDialog
from maculamap_app.presentation.playlists import Playlist, Slide
from maculamap_app.presentation.window import PresentationWindow


def texts(presentation):
    return " ".join(
        [presentation.windowTitle(), *(label.text() for label in presentation.findChildren(QLabel))]
    )


def test_a_slide_rises_walks_the_stages_names_no_one_and_loops(viewer, clinic, monkeypatch):
    window = viewer(clinic / "1", with_3d=True)
    press(window, "F5")
    presentation = window.findChild(PresentationWindow)
    wait_until(lambda: presentation.player.content)
    flat, height = presentation.player.content.opening(0)
    assert (height, flat.scale, presentation.player.content.opening(1)[1]) == (0, None, 1)
    titles = []
    for _ in range(4):
        QTest.keyClick(presentation, Qt.Key.Key_PageDown)
        titles.append(presentation.title.text())
    stages = [f"Network stage {number}" for number in (1, 2, 3)]
    assert [title.partition(":")[0] for title in titles] == ["Enhanced input", *stages]
    assert (
        presentation.isFullScreen(),
        "Zebra" in texts(presentation),
        "height ×8" in texts(presentation),
    ) == (
        True,
        False,
        True,
    )
    assert presentation.caveat.text() == window.viewer.model.caveat
    azimuth = presentation.camera.value.azimuth_degrees
    wait_until(lambda: presentation.camera.value.azimuth_degrees != azimuth)

    monkeypatch.setattr(player, "OPENING_MS", 0)
    slides = (
        Slide("illustration", "Oedema"),
        Slide("photo", "gone"),
        Slide("illustration", "Macular hole"),
    )
    presentation.present(Playlist(slides, loop=True, seconds_per_step=1))
    for title in ("Oedema", "Macular hole", "Oedema"):
        wait_until(lambda title=title: presentation.title.text() == f"Illustration: {title}")
    assert presentation.caveat.text() == NOTICE
    QTest.keyClick(presentation, Qt.Key.Key_Escape)
    assert not presentation.isVisible()


def test_a_playlist_is_saved_as_it_is_edited(viewer, clinic):
    window = viewer(clinic)
    wait_until(lambda: window.session.estimate)
    window.viewer.photos.choose(clinic / "2")
    press(window, "F7")
    editor = dialog(window, PlaylistDialog)
    editor.name.setCurrentText("Open day")
    editor.add_photos.click()
    editor.add([Slide("illustration", "Healthy pit")])
    editor.loop.click()
    editor.close()
    slides = Slide("photo", str(window.session.path)), Slide("illustration", "Healthy pit")
    assert window.viewer.store.playlists(Playlist) == {"Open day": Playlist(slides, loop=True)}


def test_a_playlist_that_version_0_2_stored_opens_whole(pytestconfig, tmp_path):
    shutil.unpack_archive(pytestconfig.rootpath / "tests/core/clinic/store_0_2.zip", tmp_path)
    slides = Slide("photo", "/photos/eye.jpg"), Slide("illustration", "Oedema")
    assert Store(tmp_path).playlists(Playlist) == {"Talk": Playlist(slides, True, 9, "HDMI-1")}
