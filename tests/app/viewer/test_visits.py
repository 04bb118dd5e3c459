import csv
import shutil
import threading
import time
from datetime import date, datetime, timedelta
from types import SimpleNamespace

import pytest
from PySide6.QtCore import QEvent, QSettings, Qt
from PySide6.QtGui import QKeyEvent, QKeySequence
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication, QFileDialog, QLineEdit, QMenu, QMessageBox

from driving import (
    actions,
    answer,
    choose_file,
    click_notice,
    dialog,
    press,
    refocus,
    settle,
    type_text,
    wait_until,
)
from maculamap import Eye
from maculamap.clinic import photo_queue
from maculamap.clinic.arranging import Filter, Order
from maculamap.clinic.entries import Decision, DecisionKind
from maculamap.signs.names import Sign
from maculamap_app.viewer import typing_guard
from maculamap_app.viewer.actions.decisions import NOT_RECORDED
from maculamap_app.viewer.panels.decision_bar import fill_findings
from maculamap_app.viewer.patient_dialogs import DateDialog, PatientDialog
from maculamap_app.viewer.record_dialogs import HistoryDialog, ReaderDialog, ReasonDialog
from maculamap_app.viewer.state import viewer_model
from support import pdf_pages, sample_rgb, save_dicom

REFER, ROUTINE, UNGRADABLE, URGENT = DecisionKind


@pytest.fixture(autouse=True)
def no_waiting(monkeypatch):
    monkeypatch.setattr(viewer_model, "SYNC_MS", 50)
    monkeypatch.setattr(photo_queue, "BACKGROUND_AFTER_S", 0)


def take_photo(folder, patient, side, pixels, suffix=""):
    pixels = pixels if side == "L" else pixels[:, ::-1]
    tags = {"PatientID": patient, "StudyDate": "20260304", "ImageLaterality": side}
    return save_dicom(folder / f"{patient}{side}{suffix}", pixels, **tags)


@pytest.fixture
def window(viewer, clinic, rgb):
    # The same pixels under one patient would be one photo, with one review.
    save_dicom(clinic / "2", rgb[1:], PatientID="Zebra-A", StudyDate="20250101")
    window = viewer(clinic)
    window.viewer.name_reader("Dr Test")
    return window


def shown(window):
    return [path.name for path in window.viewer.screen.paths]


def decided(window):
    return [visit.decision and visit.decision.kind for visit in window.viewer.visits.rows]


class Keyboard:
    """Counts every key, but for the text of a note or a path."""

    def __init__(self):
        self.count = 0

    def press(self, key):
        self.count += 1
        QTest.keySequence(QApplication.focusWindow(), QKeySequence(key))

    def choose_folder(self, window, folder):
        chooser = dialog(window, QFileDialog)
        refocus(chooser)
        chooser.findChild(QLineEdit, "fileNameEdit").setText(str(folder))
        self.press("Return")


def test_25_patients_go_from_the_folder_to_the_list_and_all_reports_in_40_keys(viewer, tmp_path):
    folder, rgb, keyboard = tmp_path / "morning", sample_rgb(0.25), Keyboard()
    keys = {f"P{number:02}": "1" if number % 6 == 0 else "2" for number in range(25)} | {"P07": "3"}
    notes = {"P06": "Exudates 1 mm from the fovea", "P12": "Vision worse for 2 weeks"}
    for patient in keys:
        for side in "RL":
            take_photo(folder, patient, side, rgb // 9 if patient == "P07" else rgb)
    window = viewer()
    keyboard.press("Ctrl+Shift+O")
    keyboard.choose_folder(window, folder)
    for patient, key in keys.items():
        refocus(window)
        wait_until(lambda: window.viewer.can_decide)
        assert window.visit_page.identity.patient.text() == f"ID {patient}"
        assert [side.session.examination.eye for side in window.visit_page.sides] == list(Eye)
        if patient in notes:
            keyboard.press("Return")
            type_text(notes[patient])
            keyboard.press("Esc")
        keyboard.press(key)
        if patient == "P00":
            refocus(asking := dialog(window, ReaderDialog))
            asking.name.setText("Dr Test")
            keyboard.press("Return")
    keyboard.press("Ctrl+Shift+R")
    keyboard.choose_folder(window, tmp_path)
    wait_until(lambda: window.findChild(QMessageBox), 120)
    refocus(box := dialog(window, QMessageBox))
    assert "5 to refer, 1 ungradable, 19 routine, 0 undecided" in box.text()
    keyboard.press("Return")
    assert keyboard.count <= 40

    (reports,) = tmp_path.glob("MaculaMap reports*")
    with (reports / "Referral list.csv").open(encoding="utf-8-sig") as table:
        rows = {row["report"]: row for row in csv.DictReader(table)}
    listed = {patient: key for patient, key in keys.items() if key != "2"}
    assert len(rows) == len(listed)
    for patient, key in listed.items():
        row = rows[f"{patient} 2026-03-04.pdf"]
        assert list(DecisionKind)[int(key) - 1].label in row.values()
        assert "Dr Test" in row.values()
    assert len(list(reports.glob("*.pdf"))) == 26
    assert notes["P12"] in pdf_pages(reports / "P12 2026-03-04.pdf")[0]
    wait_until(lambda: all(visit.is_reported for visit in window.viewer.worklist.visits))


def test_a_decision_is_signed_undone_and_cleared_and_comes_back_with_the_place(
    window, viewer, clinic
):
    press(window, "1")
    press(window, "2")
    first = window.viewer.visits.rows[0].decision
    assert (first.reader, decided(window)[:3]) == ("Dr Test", [REFER, ROUTINE, None])
    assert abs(datetime.now().astimezone() - first.when) < timedelta(minutes=1)
    press(window, "Ctrl+Z")
    assert (shown(window), decided(window)[:2]) == (["2"], [REFER, None])
    press(window, "3")
    press(window, "2")
    press(window, "P")
    press(window, "0")
    assert (shown(window), decided(window)[:3]) == (["1"], [REFER, UNGRADABLE, None])
    window.visit_list.filter.textActivated.emit(Filter.UNDECIDED)
    window.visit_list.order.textActivated.emit(Order.NEWEST)
    assert window.visit_list.count.text().startswith("3 of 5 visits, 3 undecided")
    window.close()
    again = viewer()
    wait_until(lambda: again.viewer.can_decide and again.viewer.queue.is_read)
    assert (shown(again), again.viewer.worklist.visit_of(clinic / "sub/3").decision) == (
        ["1"],
        first,
    )
    assert (again.visit_list.order.currentText(), again.viewer.visits.rowCount()) == (
        Order.NEWEST,
        3,
    )


def test_no_key_decides_a_visit_that_is_still_opening(window, clinic, monkeypatch):
    may_load, load = threading.Event(), photo_queue.examine_stored
    monkeypatch.setattr(photo_queue, "examine_stored", lambda *a: may_load.wait() and load(*a))
    window.viewer.visits.choose(clinic / "77_OS.jpg", best=True)
    QTest.keyClick(window.windowHandle(), "2")
    may_load.set()
    settle(window)
    assert not any(decided(window))
    assert window.footer.message.text() == viewer_model.TOO_SOON


def test_a_key_struck_twice_does_not_decide_the_next_visit_though_that_is_loaded(
    window, monkeypatch
):
    wait_until(lambda: not window.viewer.queue.is_loading)
    now = time.monotonic() + 60
    monkeypatch.setattr(viewer_model, "GLANCE_S", 0.3)
    monkeypatch.setattr(viewer_model, "time", SimpleNamespace(monotonic=lambda: now))
    press(window, "2", "2")
    assert (shown(window), decided(window)[:2]) == (["2"], [ROUTINE, None])
    assert window.footer.message.text() == viewer_model.TOO_SOON
    now += 1
    press(window, "1")
    assert decided(window)[:2] == [ROUTINE, REFER]


def test_a_second_reader_adds_a_reading_and_a_third_settles_it(window, clinic):
    press(window, "Return")
    type_text("Exudates")
    press(window, "Esc", "1", "P")
    window.viewer.name_reader("Dr Two")
    notes = window.decision_bar.notes
    assert (notes.toPlainText(), notes.others.text()) == ("", "Dr Test: Exudates")
    assert not actions(window)["decide.clear"].isEnabled()
    press(window, "2")
    window.visit_list.filter.textActivated.emit(Filter.DISPUTED)
    assert decided(window) == [REFER]
    window.viewer.name_reader("Dr Three")
    press(window, "N")
    actions(window)["decide.settle"].trigger()
    asking = dialog(window, ReasonDialog)
    assert (asking.kind.currentText(), asking.ok.isEnabled()) == (REFER.label, False)
    asking.kind.setCurrentText(ROUTINE.label)
    asking.reason.setText("Drusen")
    asking.accept()
    assert decided(window) == [ROUTINE]
    actions(window)["visit.history"].trigger()
    history = dialog(window, HistoryDialog).page.toPlainText()
    assert [history.count(name) for name in ("Dr Test", "Dr Two", "Dr Three")] == [2, 1, 1]


def test_an_urgent_referral_needs_its_reason_and_heads_the_list(window):
    press(window, "N", "N")
    press(window, "4")
    dialog(window, ReasonDialog).reject()
    refocus(window)
    assert not any(decided(window))
    press(window, "4")
    (asking := dialog(window, ReasonDialog)).reason.setText("Detachment")
    asking.accept()
    first = window.viewer.visits.rows[0]
    assert (first.patient.id, first.decision.reason) == ("Zebra-B", "Detachment")
    assert shown(window) == ["77_OS.jpg"]


def test_a_reason_typed_while_the_visit_changed_is_neither_misfiled_nor_lost_in_silence(
    window, clinic, rgb
):
    press(window, "N", "N")
    press(window, "4")
    (asking := dialog(window, ReasonDialog)).reason.setText("Detachment")
    save_dicom(clinic / "1", rgb[2:], PatientID="Zebra-C", StudyDate="20260304")
    wait_until(lambda: window.viewer.worklist.visit_of(clinic / "1").patient.id == "Zebra-C")
    asking.accept()
    assert (answer(window), any(decided(window))) == (NOT_RECORDED, False)


def test_settling_replaces_no_reading_that_came_while_its_dialog_was_open(window):
    worklist, visits = window.viewer.worklist, window.viewer.visits
    worklist.decide(visits.current, REFER)
    window.viewer.name_reader("Dr Two")
    actions(window)["decide.settle"].trigger()
    (asking := dialog(window, ReasonDialog)).kind.setCurrentText(ROUTINE.label)
    asking.reason.setText("Drusen")
    worklist.store.add([visits.current.entry(Decision, "Dr Three", kind=DecisionKind.URGENT)])
    worklist.refresh()
    asking.accept()
    assert (answer(window), visits.current.decision.kind) == (NOT_RECORDED, DecisionKind.URGENT)


def test_a_referral_without_photos_is_listed_however_its_folder_is_typed(window, clinic):
    window.viewer.open([clinic / "sub/.."])
    wait_until(lambda: window.viewer.queue.is_read and window.viewer.can_decide)
    worklist = window.viewer.worklist
    (visit,) = (one for one in worklist.visits if one.file_names == ["1"])
    worklist.decide(visit, REFER)
    (clinic / "1").unlink()
    window.viewer.open([clinic])
    wait_until(lambda: window.viewer.queue.is_read and REFER in decided(window))


@pytest.mark.parametrize("text", ["R2 M1", "L2 M1", "r2m1", "2 haemorrhages, 1 exudate"])
def test_words_typed_outside_a_note_change_nothing(window, monkeypatch, text):
    monkeypatch.setattr(typing_guard, "WORD_GAP_S", 60)
    monkeypatch.setattr(typing_guard, "PAUSE_S", 60)
    before = shown(window)
    for letter in text:
        shift = Qt.KeyboardModifier.ShiftModifier if letter.isupper() else Qt.NoModifier
        QTest.keyClick(QApplication.focusWidget(), letter, shift)
        settle(window)
    assert (any(decided(window)), shown(window)) == (False, before)
    assert not any(one.review.corrections.eye for one in window.viewer.worklist.photos.values())
    assert window.footer.message.text() == typing_guard.TYPING


def test_a_held_key_is_refused_though_its_repeats_are_not_flagged(window, monkeypatch):
    monkeypatch.setattr(typing_guard, "REPEAT_MS", 20)

    def is_refused(kind, at_ms):
        event = QKeyEvent(kind, Qt.Key.Key_2, Qt.NoModifier, "2")
        event.setTimestamp(at_ms)
        return window.findChild(typing_guard.TypingGuard).eventFilter(window, event)

    outcomes = []
    for released_ms, pressed_ms in ((100, 1000), (1660, 1660), (2400, 2401), (3000, 3500)):
        is_refused(QEvent.Type.KeyRelease, released_ms)
        outcomes.append(is_refused(QEvent.Type.ShortcutOverride, pressed_ms))
    assert outcomes == [False, True, True, False]


def test_a_new_photo_is_the_one_that_opens_and_routine_waits_for_every_photo(window, clinic, rgb):
    press(window, "2")
    for suffix in "23":
        take_photo(clinic, "Zebra-A", "L", rgb // (7 + int(suffix)), suffix)
    wait_until(lambda: len(window.viewer.visits.rows[0].new_photos) == 2)
    press(window, "P")
    assert (shown(window), len(window.viewer.unseen)) == (["4", "Zebra-AL2"], 1)
    press(window, "2")
    assert (shown(window), decided(window)[0]) == (["4", "Zebra-AL3"], None)
    press(window, "2")
    assert decided(window)[0] is ROUTINE


def test_reports_are_of_what_the_list_shows_once_their_folder_is_chosen(window, clinic, rgb):
    QTest.keyClicks(window.visit_list.search, "zebra 2026")
    actions(window)["export.visits"].trigger()
    take_photo(clinic, "Zebra-C", "L", rgb // 9)
    choose_file(window, clinic, then_focus=False)
    said = answer(window)
    assert ("Reports written: 3." in said, said.count("3 undecided")) == (True, 2)


def test_one_undo_reaches_a_change_made_in_a_comparison_that_has_closed(window, clinic):
    press(window, "Ctrl+B", "Shift+L", "Ctrl+B", "N", "N")
    assert window.viewer.worklist.photos[clinic / "sub/4"].eye is Eye.OS
    press(window, "Ctrl+Z")
    assert (shown(window), window.viewer.worklist.past) == (["4", "3"], [])


def test_a_date_is_corrected_for_the_whole_visit_which_keeps_its_decision(window):
    press(window, "1", "P", "Ctrl+D")
    (asking := dialog(window, DateDialog)).day.setText("2026-02-03")
    asking.accept()
    visit = window.viewer.visits.current
    assert (visit.day, len(visit.photos), visit.decision.kind) == (date(2026, 2, 3), 2, REFER)


def test_a_referral_whose_photo_went_to_another_patient_has_a_row_to_withdraw_it_in(window):
    for key in ("N", "N", "1", "P", "Ctrl+I"):
        press(window, key)
    (asking := dialog(window, PatientDialog)).id.setText("Zebra-C")
    asking.accept()
    refocus(window)
    press(window, "P")
    assert (decided(window)[2:4], "Zebra-B" in window.notices.text) == ([REFER, None], True)
    press(window, "0")
    assert not any(decided(window))


def test_compare_finds_a_returning_patients_photo_in_another_folder(window, rgb, tmp_path):
    press(window, "Shift+Return")
    type_text("Dry")
    press(window, "Esc", "1")
    tags = {"PatientID": "zebra-a", "StudyDate": "20260901", "ImageLaterality": "R"}
    window.viewer.open([save_dicom(tmp_path / "later/5", rgb[2:, ::-1], **tags).parent])
    wait_until(lambda: shown(window) == ["5"] and window.viewer.can_decide)
    actions(window)["visit.history"].trigger()
    history = dialog(window, HistoryDialog)
    assert all(part in history.page.toPlainText() for part in ("2026-03-04", REFER.label, "Dry"))
    history.close()
    window.viewer.toggle_comparing()
    assert shown(window) == ["5", "4"]


def test_one_id_under_two_names_is_asked_about(viewer, rgb, tmp_path):
    for name, pixels in (("Lee", rgb), ("Kim", rgb[:, ::-1])):
        save_dicom(tmp_path / "in" / name, pixels, PatientID="7", PatientName=name)
    window = viewer(tmp_path / "in")
    click_notice(window, "One person")
    settle(window)
    assert (shown(window), window.viewer.pairing.is_same_patient) == (["Kim", "Lee"], True)


def test_a_reader_adds_a_sign_and_takes_it_back(window):
    menu, said = QMenu(window), []
    wait_until(lambda: window.viewer.visits.current.is_estimated)
    for _ in range(2):
        fill_findings(menu, window.viewer, window.viewer.active)
        next(one for one in menu.actions() if Sign.MEMBRANE.label in one.text()).trigger()
        said.append(list(window.viewer.visits.current.grades(Eye.OD)))
    assert said == [[Sign.MEMBRANE], []]


def test_a_photo_given_to_another_patient_does_not_bring_its_visits_decision(window):
    press(window, "1", "P")
    press(window, "Ctrl+I")
    asking = dialog(window, PatientDialog)
    asking.id.setText("Aardvark")
    asking.accept()
    wait_until(lambda: decided(window) == [None, REFER, None, None, None, None])


def test_an_eye_that_arrives_during_a_note_is_shown_before_it_can_be_decided(window, clinic, rgb):
    press(window, "N", "N", "Shift+Return")
    type_text("Half")
    take_photo(clinic, "Zebra-B", "R", rgb)
    wait_until(lambda: len(window.viewer.visits.current.photos) == 2)
    type_text(" a note")
    assert shown(window) == ["1"]
    press(window, "Esc", "2")
    assert (shown(window), any(decided(window))) == (["Zebra-BR", "1"], False)
    assert [side.notes.toPlainText() for side in window.visit_page.sides] == ["", "Half a note"]
    press(window, "2")
    assert decided(window)[2] is ROUTINE
    QTest.keyClicks(window.visit_list.search, "half")
    assert [visit.label for visit in window.viewer.visits.rows] == ["ID Zebra-B"]


def test_a_visits_note_stays_with_its_patient_when_the_file_becomes_anothers(window, clinic, rgb):
    press(window, "N", "N", "Return")
    type_text("Half")
    save_dicom(clinic / "1", rgb[3:], PatientID="Zebra-C")
    wait_until(lambda: window.session.is_replaced)
    type_text(" a note")
    window.session.reopen()
    settle(window)
    assert (window.viewer.visits.current.notes, window.decision_bar.notes.toPlainText()) == ([], "")
    take_photo(clinic, "Zebra-B", "L", rgb)
    wait_until(lambda: window.viewer.worklist.visit_of(clinic / "Zebra-BL"))
    (note,) = window.viewer.worklist.visit_of(clinic / "Zebra-BL").notes
    assert note.text == "Half a note"


def test_typing_goes_on_in_the_notes_when_the_next_visit_has_another_page(window):
    press(window, "Shift+Return", "PgDown")
    type_text("1 note")
    press(window, "PgUp")
    assert window.visit_page.sides[0].notes.hasFocus()
    assert not any(decided(window))
    assert window.viewer.visits.rows[1].photos[0].review.notes == {"Dr Test": "1 note"}


def test_the_best_photo_is_shown_and_another_can_be_picked(viewer, rgb, tmp_path):
    for side, pixels, suffix in (("R", rgb // 9, "1"), ("R", rgb, "2"), ("L", rgb, "")):
        take_photo(tmp_path / "in", "7", side, pixels, suffix)
    window = viewer(tmp_path / "in")
    wait_until(lambda: shown(window) == ["7R2", "7L"])
    tiles = window.thumbnails.tiles
    assert [(tile.isChecked(), tile.is_unseen) for tile in tiles] == [
        *((True, False), (False, True), (True, False))
    ]
    wait_until(lambda: all(tile.pixels is not None for tile in window.thumbnails.tiles))
    window.thumbnails.tiles[1].click()
    assert shown(window) == ["7R1", "7L"]
    assert not window.thumbnails.tiles[1].is_unseen
    press(window, "I", "L")
    assert (shown(window), window.page.isVisible()) == (["7L"], True)
    press(window, "L")
    assert shown(window) == ["7R1", "7L"]


def test_reports_wait_until_every_header_is_read(viewer, clinic, tmp_path, monkeypatch):
    may_read, read = threading.Event(), photo_queue.with_header
    monkeypatch.setattr(photo_queue, "BATCH_HEADERS", 1)
    monkeypatch.setattr(photo_queue, "with_header", lambda *a: may_read.wait() and read(*a))
    window = viewer()
    window.viewer.open([clinic / "sub"])
    wait_until(lambda: window.viewer.can_decide)
    press(window, "Ctrl+Shift+R")
    choose_file(window, tmp_path, then_focus=False)
    may_read.set()
    assert "Reports written: 1." in answer(window)


def test_a_recent_folder_opens_from_the_menu_or_says_that_it_is_gone(window, clinic, photo_file):
    (menu,) = (one for one in window.findChildren(QMenu) if "Recent" in one.title())
    press(window, "N")
    window.viewer.open([photo_file.parent])
    menu.aboutToShow.emit()
    menu.actions()[1].trigger()
    wait_until(lambda: shown(window) == ["2"])
    shutil.rmtree(photo_file.parent)
    menu.aboutToShow.emit()
    menu.actions()[1].trigger()
    assert "out of reach" in answer(window)


def test_the_folder_that_version_0_3_had_open_comes_back(viewer, photo_file, tmp_path):
    settings = QSettings(str(tmp_path / "user/settings.ini"), QSettings.Format.IniFormat)
    settings.setValue("folders", [str(photo_file.parent)])
    settings.sync()
    window = viewer()
    wait_until(lambda: shown(window) == [photo_file.name])
