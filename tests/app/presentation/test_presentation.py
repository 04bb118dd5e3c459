from PySide6.QtCore import Qt
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QLabel

from driving import (
    dialog,
    press,
    wait_until,
)
from maculamap.thickness.illustrations import NOTICE
from maculamap_app.presentation import player
from maculamap_app.presentation.playlist_dialog import PlaylistDialog
from maculamap_app.presentation.playlists import Playlist, Slide
from maculamap_app.presentation.window import PresentationWindow


def texts(stage):
    return " ".join([stage.windowTitle(), *(label.text() for label in stage.findChildren(QLabel))])


def test_a_slide_rises_walks_the_stages_names_no_one_and_loops(viewer, clinic, monkeypatch):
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
