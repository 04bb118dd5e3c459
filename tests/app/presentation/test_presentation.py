import shutil
import time
from dataclasses import replace

import pytest
from PySide6.QtCore import QObject, QPoint, Qt
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication, QMessageBox

from driving import LEFT, actions, choose_file, dialog, press, wait_until
from maculamap.clinic.store import Store
from maculamap_app.desktop.presenting import BoothDialog
from maculamap_app.presentation import window as windows
from maculamap_app.presentation.player import RESUME_S, Player
from maculamap_app.presentation.playlist_dialog import PlaylistDialog
from maculamap_app.presentation.playlists import SAMPLE_SHOW, Playlist, Slide, StepKind
from maculamap_app.presentation.window import BoothWindow, PresentationWindow
from maculamap_app.runtime.faults import log_path
from maculamap_app.ui.application import showing_faults
from maculamap_app.ui.worker import stop_background_work

OEDEMA, HOLE = Slide("illustration", "Oedema"), Slide("illustration", "Macular hole")


@pytest.fixture
def play(setting):
    owner = QObject()
    yield lambda playlist: Player(playlist, setting, owner)
    stop_background_work(owner)


def run_for(player, seconds):
    """The slides and steps that show in this time, which passes only while nothing loads."""
    shown = []
    for _ in range(round(seconds * 10)):
        player.run(0.1)
        while player.is_loading:
            time.sleep(0.001)
            player.run(0.1)
        if (now := (player.slide, player.moment.index)) not in shown[-1:]:
            shown.append(now)
    return shown


def on_screen():
    shown = (one for one in QApplication.topLevelWindows() if one.isVisible())
    return [one.title() for one in shown]


def test_a_playlist_loops_at_its_pace_and_skips_what_is_gone(play):
    slides = OEDEMA, Slide("photo", "gone"), HOLE
    assert run_for(play(Playlist(slides, True, 1)), 6) == [(0, 0), (0, 1), (2, 0), (2, 1), (0, 0)]
    assert run_for(play(Playlist(slides, True, 12)), 13) == [(0, 0)]
    assert run_for(play(Playlist(slides, False, 1)), 6) == [(0, 0)]


def test_a_playlist_shows_its_own_steps_and_a_slide_with_none_its_relief(play):
    for steps, expected in (([StepKind.CUT], ["cut"]), ([StepKind.ZOOM], ["relief"])):
        player = play(Playlist((OEDEMA,), steps=steps))
        run_for(player, 0.1)
        assert [step.kind for step in player.moment.story.steps] == expected


def test_a_visitors_turn_raises_the_surface_and_holds_the_show_until_they_leave(play):
    player = play(replace(SAMPLE_SHOW, slides=SAMPLE_SHOW.slides[:1], seconds_per_step=2))
    run_for(player, 0.5)
    player.turn(50, 10)
    assert len(run_for(player, RESUME_S - 1)) == 1
    assert (player.moment.pose.height, player.moment.turned) == (1, (50, 10))
    assert len(run_for(player, 5)) > 1
    assert player.moment.turned == (0, 0)


def test_a_talk_steps_by_key_and_one_escape_does_not_reveal_the_viewer(viewer, photo_file):
    window = viewer(photo_file)
    press(window, "F5")
    shown = dialog(window, PresentationWindow)
    wait_until(lambda: shown.player.moment)
    assert (shown.isFullScreen(), shown.player.is_automatic) == (True, True)
    index = shown.player.moment.index
    for key in (Qt.Key.Key_PageDown, Qt.Key.Key_Right, Qt.Key.Key_Left):
        QTest.keyClick(shown, key)
    assert (shown.player.moment.index, shown.player.is_automatic) == (index + 1, False)
    for key in (Qt.Key.Key_Escape, Qt.Key.Key_Space, Qt.Key.Key_Escape):
        QTest.keyClick(shown, key)
        assert shown.isVisible()
    QTest.keyClick(shown, Qt.Key.Key_Escape)
    assert not shown.isVisible()


def test_nothing_but_its_word_ends_a_booth_or_shows_another_window(viewer, photo_file, monkeypatch):
    window = viewer(photo_file)
    window.viewer.store.save_playlist("Moved", Playlist((Slide("photo", "gone"),)))
    actions(window)["present.booth"].trigger()
    asking = dialog(window, BoothDialog)
    asking.choice.setCurrentText("Moved")
    asking.word.setText("ret")
    assert not asking.ok.isEnabled()
    asking.word.setText("Retina7")
    asking.ok.click()
    (booth,) = [one for one in QApplication.topLevelWidgets() if isinstance(one, BoothWindow)]
    try:
        wait_until(lambda: booth.player.moment)
        assert booth.player.playlist == SAMPLE_SHOW
        for key in (Qt.Key.Key_Escape, Qt.Key.Key_Escape, Qt.Key.Key_F7):
            QTest.keyClick(booth, key)
        QTest.keyClick(booth, Qt.Key.Key_Q, Qt.KeyboardModifier.ControlModifier)
        QTest.keyClicks(booth, "retina leave")
        assert not booth.close()
        window.show()
        window.viewer.failed.emit("Zebra's photo cannot be read.")
        assert on_screen() == [booth.windowTitle()]
        assert QApplication.activeModalWidget() is None

        with showing_faults(window), monkeypatch.context() as patch:
            patch.setattr(windows, "draw_frame", lambda *_: 1 / 0)
            wait_until(log_path().exists)
        wait_until(lambda: booth.player.moment)
        assert on_screen() == [booth.windowTitle()]
    finally:
        QTest.keyClicks(booth, "retina7")
    assert (booth.isVisible(), window.windowHandle().isVisible()) == (False, True)
    assert dialog(window, QMessageBox).text() == "Zebra's photo cannot be read."


def test_a_mouse_and_a_finger_turn_the_surface(setting, qtbot):
    shown = PresentationWindow(Playlist((OEDEMA,)), setting)
    shown.present()
    qtbot.waitExposed(shown)
    wait_until(lambda: shown.player.moment)
    start, end = QPoint(300, 300), QPoint(300 + shown.width() // 16, 300)
    QTest.mousePress(shown, LEFT, pos=start)
    QTest.mouseMove(shown, end)
    QTest.mouseRelease(shown, LEFT, pos=end)
    assert shown.player.moment.turned[0] == pytest.approx(-30, abs=1)
    screen, handle = QTest.createTouchDevice(), shown.windowHandle()
    QTest.touchEvent(handle, screen, False).press(0, start, handle).commit()
    QTest.touchEvent(handle, screen, False).move(0, end, handle).commit()
    QTest.touchEvent(handle, screen, False).release(0, end, handle).commit()
    assert shown.player.moment.turned[0] == pytest.approx(-60, abs=1)
    shown.close()


def test_one_action_makes_a_show_from_a_folder_and_shows_its_thumbnails_first(viewer, photo_file):
    window = viewer()
    actions(window)["present.folder"].trigger()
    choose_file(window, photo_file.parent, then_focus=False)
    editor = dialog(window, PlaylistDialog)
    wait_until(lambda: editor.slides.previews)
    ((thumbnail, _),) = editor.slides.previews.values()
    assert thumbnail[..., 0].mean() > 1.5 * thumbnail[..., 1].mean()
    editor.present.click()
    playlist = dialog(window, PresentationWindow).player.playlist
    assert playlist == Playlist((Slide.of_photo(photo_file),), loop=True)
    assert window.viewer.store.playlists(Playlist) == {"From photos": playlist}


def test_a_playlist_is_saved_as_it_is_edited_and_saves_as_slides(viewer, photo_file, tmp_path):
    window = viewer(photo_file)
    press(window, "F7")
    editor = dialog(window, PlaylistDialog)
    editor.name.setCurrentText("Open day")
    editor.title.setText("Eyes")
    editor.add_files.click()
    choose_file(editor, photo_file, then_focus=False)
    editor.add([OEDEMA, HOLE])
    editor.pair.click()
    for kind in set(StepKind) - {StepKind.CUT}:
        editor.steps[kind].click()
    editor.loop.click()
    slides = Slide.of_photo(photo_file), OEDEMA.paired_with(HOLE)
    expected = Playlist(slides, loop=True, title="Eyes", steps=(StepKind.CUT,))
    assert window.viewer.store.playlists(Playlist) == {"Open day": expected}
    editor.save.menu().actions()[1].trigger()
    choose_file(window, tmp_path / "slides", then_focus=False)
    wait_until((tmp_path / "slides").exists)
    assert len(list((tmp_path / "slides").iterdir())) == 2


def test_a_playlist_that_version_0_2_stored_opens_whole_and_plays(pytestconfig, tmp_path, play):
    shutil.unpack_archive(pytestconfig.rootpath / "tests/core/clinic/store_0_2.zip", tmp_path)
    stored = Store(tmp_path).playlists(Playlist)
    assert stored == {
        "Talk": Playlist((Slide("photo", "/photos/eye.jpg"), OEDEMA), True, 9, "HDMI-1")
    }
    assert run_for(play(stored["Talk"]), 15) == [(1, 0), (1, 1)]
