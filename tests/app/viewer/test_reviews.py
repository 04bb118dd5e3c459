import shutil
import threading
from pathlib import Path

import numpy as np
import pytest
from PySide6.QtWidgets import QLabel, QMessageBox

from driving import (
    actions,
    answer,
    choose_file,
    click,
    click_notice,
    dialog,
    full_disk,
    locked,
    press,
    refocus,
    settle,
    type_text,
    wait_until,
)
from maculamap import Corrections, Eye
from maculamap.clinic import photo_queue
from maculamap.clinic.review import Review
from maculamap.installation import data_folder
from maculamap.photos.details import Patient
from maculamap.photos.patterns import NamePattern
from maculamap_app.viewer.patient_dialogs import PatientDialog
from maculamap_app.viewer.state import viewer_model
from maculamap_app.viewer.state.options import Tool
from support import save, save_dicom
from systems import is_private, not_on_windows


@pytest.fixture(autouse=True)
def quick_polls(monkeypatch):
    monkeypatch.setattr(viewer_model, "SYNC_MS", 50)


@pytest.fixture
def two_photos(photo_file, rgb):
    save(photo_file.with_name("other.jpg"), rgb[:, ::-1])
    return photo_file.parent


def write(window, text):
    refocus(window)
    press(window, "Ctrl+4")
    type_text(text)


def notes(window):
    return window.page.notes.toPlainText()


def saved(window):
    window.session.leaving.emit()
    return window.viewer.store.find(window.session.key).review


def test_typing_on_a_damaged_file_stays_there_and_is_offered_once_it_is_mended(
    viewer, two_photos, rgb
):
    (damaged := two_photos / "fault.jpg").write_bytes(b"\xff\xd8\xff cut short")
    window = viewer(two_photos)
    press(window, "Ctrl+4", "PgDown")
    type_text("not gradable")
    assert (window.session.path, saved(window).notes[""]) == (damaged, "not gradable")
    press(window, "PgDown")
    assert notes(window) == ""
    save(damaged, rgb[::2, ::2])
    press(window, "PgUp")
    assert (notes(window), "not gradable" in window.notices.text) == ("", True)
    click_notice(window, "Use it here")
    assert (notes(window), window.notices.isVisible()) == ("not gradable", False)


def test_typing_while_a_photo_loads_joins_its_saved_notes(viewer, photo_file, monkeypatch):
    window, may_load, load = viewer(photo_file), threading.Event(), photo_queue.examine_stored
    write(window, "Seen")
    monkeypatch.setattr(photo_queue, "examine_stored", lambda *a: may_load.wait() and load(*a))
    window.viewer.pattern.set(NamePattern("{id}_{eye}"))
    type_text("no pi")
    may_load.set()
    settle(window)
    type_text("t")
    assert (notes(window), saved(window).notes[""]) == ("Seen\nno pit",) * 2


def test_undo_in_the_notes_never_brings_back_the_last_patients_words(viewer, two_photos):
    window = viewer(two_photos)
    write(window, "x")
    press(window, "Backspace", "PgDown", "Ctrl+Z")
    assert notes(window) == ""


def test_a_replaced_file_takes_neither_the_note_nor_the_open_dialog(viewer, photo_file, rgb):
    window = viewer(photo_file.parent)
    write(window, "Half a")
    press(window, "Ctrl+I")
    typed = dialog(window, PatientDialog)
    save(photo_file, rgb[:, ::-1])
    wait_until(lambda: "has been replaced" in window.notices.text)
    typed.id.setText("11")
    typed.accept()
    write(window, " note")
    first = saved(window)
    assert (first.notes[""], first.patient, window.session.examination.eye) == (
        "Half a note",
        Patient("11"),
        Eye.OS,
    )
    click_notice(window, "Open the new file")
    settle(window)
    examination = window.session.examination
    assert (notes(window), examination.patient, examination.eye) == ("", None, Eye.OD)
    assert "once held another picture" in window.notices.text


def test_an_edited_photo_can_take_over_its_notes_but_not_its_crop(viewer, photo_file, rgb):
    window = viewer(photo_file)
    press(window, "C", "Right", "Shift+L")
    write(window, "Seen")
    window.close()
    again = viewer(save(photo_file, rgb[20:, 20:]))
    click_notice(again, "Use it here")
    assert (notes(again), saved(again).corrections) == ("Seen", Corrections(eye=Eye.OS))


def test_a_header_edit_is_followed_and_a_new_id_is_asked_about(viewer, rgb, tmp_path):
    path = save_dicom(tmp_path / "in" / "eye", rgb, PatientID="11", PatientName="Tset")
    window = viewer(path)
    write(window, "Seen")
    save_dicom(path, rgb, PatientID="11", PatientName="Test")
    wait_until(lambda: "Test" in window.page.identity.patient.text())
    assert (notes(window), window.notices.text) == ("Seen", "")
    save_dicom(path, rgb, PatientID="22")
    wait_until(lambda: window.notices.text)
    click_notice(window, "Open the new file")
    settle(window)
    assert (notes(window), "ID 11" in window.notices.text) == ("", True)
    click_notice(window, "Keep them apart")
    assert (notes(window), viewer(path).notices.text) == ("", "")


def test_two_windows_show_and_keep_each_others_changes(viewer, photo_file):
    first, second = viewer(photo_file), viewer(photo_file)
    write(first, "One")
    write(second, "Two")
    wait_until(lambda: notes(first) == notes(second) == saved(first).notes[""])
    assert sorted(notes(first).replace("\n", "")) == sorted("OneTwo")
    second.page.photo.view.setFocus()
    press(second, "Right")
    refocus(first)
    first.page.photo.view.setFocus()
    press(first, "Shift+R")
    wait_until(lambda: second.session.examination.eye is Eye.OD)
    assert saved(first).corrections.crop is not None
    refocus(second)
    press(second, "Ctrl+Z")
    assert saved(first).corrections == Corrections(eye=Eye.OD)
    wait_until(lambda: second.viewer.visits.current.pair()[0].eye is Eye.OD)


def test_another_windows_line_does_not_draw_the_cursor_out_of_a_word(viewer, photo_file):
    window = viewer(photo_file)
    write(window, "Half a wo")
    assert saved(window).notes[""] == "Half a wo"
    window.viewer.store.save(window.session.key, Review(), Review(notes={"": "Another"}))
    wait_until(lambda: "Another" in notes(window))
    type_text("rd")
    assert saved(window).notes[""] == "Half a word\nAnother"


def test_what_is_typed_under_a_lock_survives_paging_and_quitting(viewer, two_photos):
    window = viewer(two_photos)
    write(window, "Saved")
    press(window, "PgDown")
    with locked(window.viewer.store):
        press(window, "PgUp")
        assert "locked" in window.notices.text
        type_text("Typed")
        press(window, "Ctrl+R")
        assert "wrong patient" in answer(window)
        press(window, "PgDown", "PgUp")
        assert notes(window) == "SavedTyped"
        assert window.close()
    again = viewer(two_photos)
    assert (notes(again), again.notices.text) == ("SavedTyped", "")


def test_on_a_full_disk_the_window_stays_until_the_note_is_saved(viewer, photo_file):
    window = viewer(photo_file)
    with full_disk():
        write(window, "Typed")
        assert not window.close()
        assert "Typed" in dialog(window, QMessageBox).detailedText()
        answer(window)
        assert "not saved yet" in window.notices.text
    wait_until(lambda: not window.notices.isVisible())
    assert notes(viewer(photo_file)) == "Typed"


def test_a_damaged_store_gives_one_notice_and_a_way_out_that_deletes_nothing(
    viewer, two_photos, tmp_path
):
    (tmp_path / "user").mkdir()
    (tmp_path / "user/reviews.sqlite").write_bytes(damage := b"not a store" * 99)
    window = viewer(two_photos)
    write(window, "Typed")
    press(window, "PgDown", "PgUp")
    assert (len(window.notices.notices), window.findChildren(QMessageBox)) == (1, [])
    click_notice(window, "Set the file aside")
    (aside,) = tmp_path.glob("user/reviews-set-aside-*.sqlite")
    assert aside.name in answer(window)
    assert (aside.read_bytes(), saved(window).notes[""], window.notices.text) == (
        damage,
        "Typed",
        "",
    )


def test_a_refusal_in_a_comparison_does_not_arm_the_other_side(viewer, photo_file, rgb):
    save(photo_file.with_name("no-disc.png"), rgb * (np.arange(704) > 260)[:, None])
    window = viewer(photo_file.parent)
    press(window, "Ctrl+B")
    good, refused = window.comparison.sides
    assert refused.session.tool is Tool.FOVEA
    click(good.photo.view, 300, 300)
    assert good.session.review.corrections == Corrections()


@pytest.mark.parametrize(
    ("one", "other", "message"),
    [
        (
            {"PatientID": "T1", "IssuerOfPatientID": "NORTH"},
            {"PatientID": "T1", "IssuerOfPatientID": "SOUTH"},
            "differ in issuer",
        ),
        ({"PatientName": "Anonymous"}, {"PatientName": "Anonymous"}, "not identified"),
    ],
)
def test_two_people_share_no_group_or_report_until_the_user_says_that_they_are_one(
    viewer, rgb, tmp_path, one, other, message
):
    save_dicom(tmp_path / "in/a", rgb, **one)
    save_dicom(tmp_path / "in/b", rgb[:, ::-1], **other)
    window = viewer(tmp_path / "in")
    assert len(window.viewer.worklist.visits) == 2
    press(window, "Ctrl+B")
    press(window, "Ctrl+R")
    assert message in window.comparison.message.text()
    assert "one identified patient" in answer(window)
    actions(window)["edit.same_patient"].trigger()
    typed = dialog(window, PatientDialog)
    assert typed.ok.isEnabled() == ("PatientID" in one)
    assert any(message in text.text() for text in typed.findChildren(QLabel)) == (
        "PatientID" in one
    )
    typed.id.setText("T1")
    typed.accept()
    wait_until(lambda: len(window.viewer.worklist.visits) == 1)
    settle(window)
    assert window.viewer.pairing.can_share_a_report


def test_one_key_turns_a_photo_upright_and_its_review_and_row_keep_that(viewer, rgb, tmp_path):
    window = viewer(save(tmp_path / "in/eye.png", np.rot90(rgb)).parent)
    press(window, "U")
    assert (window.session.examination.eye, window.session.upright_turn) == (Eye.OS, None)
    assert np.array_equal(window.session.examination.photo.overview, rgb)
    assert actions(window)["turn.90"].isChecked()
    again = viewer(tmp_path / "in")
    assert again.session.estimate.macula.crop == window.session.estimate.macula.crop
    wait_until(lambda: list(again.viewer.visits.current.by_eye) == [Eye.OS])
    actions(again)["turn.flip"].trigger()
    settle(again)
    assert np.array_equal(again.session.examination.photo.overview, np.rot90(rgb)[::-1])


def test_an_outage_keeps_the_list_and_the_photo_that_it_hid_opens_afterwards(viewer, two_photos):
    window = viewer(two_photos)
    entries = set(window.viewer.worklist.photos)
    away = shutil.move(two_photos, two_photos.with_name("away"))
    wait_until(window.visit_list.outage.isVisible)
    press(window, "PgDown")
    assert (set(window.viewer.worklist.photos), bool(window.session.problem)) == (entries, True)
    shutil.move(away, two_photos)
    wait_until(lambda: window.session.estimate and not window.visit_list.outage.isVisible())


def test_exporting_anonymously_is_remembered(viewer):
    for expected in (True, False):
        actions(viewer())["export.anonymous"].trigger()
        assert viewer().viewer.options.value.anonymous is expected


@not_on_windows("Its own file dialog keeps the history")
def test_the_file_dialog_keeps_folder_names_where_only_the_user_can_read_them(viewer, photo_file):
    window = viewer()
    press(window, "Ctrl+O")
    choose_file(window, photo_file)
    wait_until(Path(data_folder(), "QtProject.conf").exists)
    assert is_private(data_folder())
