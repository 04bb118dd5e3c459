"""Fetch into the list and send from it, with a made-up archive on loopback."""

import shutil
import socket
import subprocess
import threading
from datetime import date

import numpy as np
import pytest
from msgspec.structs import replace
from PySide6.QtCore import Qt, QTimer

from archives import free_port, made_up_archives, photo, saved, uids
from driving import actions, answer, dialog, refocus, wait_until
from maculamap.archive.settings import save_archive, saved_archive
from maculamap.clinic.entries import DecisionKind
from maculamap.clinic.review import Review
from maculamap.photos.details import Patient
from maculamap_app.exports.archive_reports import SendOutcome, is_waiting
from maculamap_app.viewer.actions.files import archive_of
from maculamap_app.viewer.archive.dialogs import ConfirmDialog, FetchDialog, SetUpDialog
from support import pdf_pages, save

TODAY = f"{date.today():%Y%m%d}"


@pytest.fixture
def pacs():
    with made_up_archives() as start:
        save_archive((pacs := start()).archive)
        yield pacs


def a_minute_passes(window):
    window.findChild(QTimer, "archive").timeout.emit()
    wait_until(lambda: not archive_of(window).sending.turns and not archive_of(window).fetcher.jobs)


def visit_of(window, patient_id):
    visits = window.viewer.worklist.visits
    return next((one for one in visits if one.patient and one.patient.id == patient_id), None)


def refer(window, *patient_ids):
    for patient_id in patient_ids:
        wait_until(lambda: (one := visit_of(window, patient_id)) and one.is_estimated)  # noqa: B023
        window.viewer.worklist.decide(visit_of(window, patient_id), DecisionKind.REFER)


def send(window, confirm=None):
    """Send, ticking the first patient if `confirm`, and return the counts."""
    sender = archive_of(window).sending
    sender.outcomes.clear()
    actions(window)["archive.send"].trigger()
    if confirm is not None:
        asked = dialog(window, ConfirmDialog)
        if confirm:
            asked.list.item(0).setCheckState(Qt.CheckState.Checked)
        asked.accept()
    wait_until(lambda: sender.outcomes and not sender.turns)
    if sender.outcomes.keys() - {SendOutcome.SENT, SendOutcome.HELD}:
        answer(window)
    return sender.outcomes


def replaced_by(document):
    studies = document.get("PredecessorDocumentsSequence", [])
    series = [one.ReferencedSeriesSequence[0] for one in studies]
    return [one.ReferencedSOPSequence[0].ReferencedSOPInstanceUID for one in series]


def test_with_no_archive_nothing_connects_until_one_is_set_up(viewer, pacs, monkeypatch):
    save_archive(None)
    with monkeypatch.context() as patch:
        patch.setattr(socket, "socket", None)
        a_minute_passes(window := viewer())
    actions(window)["archive.fetch"].trigger()
    set_up = dialog(window, SetUpDialog)
    set_up.accept()
    assert saved_archive() is None
    set_up.title.setText(f" {pacs.archive.title}")
    set_up.host.setText(pacs.archive.host)
    for port, is_alarm in ((free_port(), True), (pacs.archive.port, False)):
        set_up.port.setValue(port)
        set_up.test.click()
        wait_until(set_up.test.isEnabled)
        assert bool(set_up.outcome.styleSheet()) is is_alarm
    set_up.accept()
    assert saved_archive().address == pacs.archive.address
    (asking := dialog(window, FetchDialog)).patient.setText("*")
    asking.accept()
    assert asking.isVisible()
    assert asking.refusal.text()


def test_cancelling_a_test_does_not_wait_for_a_name_to_be_looked_up(viewer, pacs, monkeypatch):
    asked, may_answer, waited_out = threading.Event(), threading.Event(), []

    def look_up(*_, **__):
        asked.set()
        waited_out.append(not may_answer.wait(10))
        raise socket.gaierror

    actions(window := viewer())["archive.set_up"].trigger()
    monkeypatch.setattr(socket, "getaddrinfo", look_up)
    (set_up := dialog(window, SetUpDialog)).test.click()
    wait_until(asked.is_set)
    set_up.reject()
    may_answer.set()
    wait_until(lambda: waited_out)
    assert not any(waited_out)


def test_the_first_patient_is_read_while_the_rest_arrive_and_the_list_keeps_up(viewer, pacs, rgb):
    pacs.instances = [photo(name, TODAY, rgb[::step]) for name, step in (("A", 1), ("B", -1))]
    get, may_go_on = pacs.get, threading.Event()
    pacs.get = lambda event: get(event) if not pacs.delivered or may_go_on.wait(60) else None
    actions(window := viewer())["archive.fetch_today"].trigger()
    wait_until(lambda: window.viewer.can_decide)
    assert (window.viewer.visits.current.patient.id, len(pacs.delivered)) == ("A", 1)
    may_go_on.set()
    wait_until(lambda: visit_of(window, "B") and not archive_of(window).fetcher.jobs)

    pacs.instances += [photo("C", TODAY), photo("A", "20250101", rgb // 8 * 7)]
    a_minute_passes(window)
    wait_until(lambda: visit_of(window, "C"))
    actions(window)["archive.earlier"].trigger()
    wait_until(lambda: visit_of(window, "A").history)
    assert [one.day for one in visit_of(window, "A").history] == [date(2025, 1, 1)]
    assert (uids(pacs.delivered), len(window.viewer.worklist.visits)) == (uids(pacs.instances), 3)

    pacs.instances.append(photo("D", TODAY))
    pacs.get, may_go_on = lambda event: may_go_on.wait(60), threading.Event()
    window.findChild(QTimer, "archive").timeout.emit()
    window.close()  # It would hang if it waited for the archive.
    may_go_on.set()


def test_decided_reports_go_once_into_each_study_and_a_change_names_the_last(
    viewer, pacs, rgb, tmp_path
):
    left = photo("A", rgb=rgb, PatientName="Müller^Jörg=山田", StudyID="1")
    right = photo("A", rgb=rgb[:, ::-1], PatientName="Müller^Jörg=山田", StudyInstanceUID="1.2.3")
    saved(tmp_path / "clinic", left, right, photo("B"))
    refer(window := viewer(tmp_path / "clinic"), "A")
    window.viewer.options.update(anonymous=True)
    actions(window)["archive.send"].trigger()
    answer(window)
    window.viewer.options.update(anonymous=False)
    assert not pacs.stored

    assert send(window) == {SendOutcome.SENT: 1, SendOutcome.UNDECIDED: 1}
    first = {one.StudyInstanceUID: one.SOPInstanceUID for one in pacs.stored}
    assert first.keys() == {left.StudyInstanceUID, "1.2.3"}
    assert {str(one.PatientName) for one in pacs.stored} == {"Müller^Jörg=山田"}
    assert send(window)[SendOutcome.HELD] == 1

    window.viewer.worklist.write_visit_note(visit_of(window, "A"), "", "Seen again")
    a_minute_passes(window)
    assert len(pacs.stored) == 2
    send(window)
    assert [replaced_by(one) for one in pacs.stored[2:]] == [[one] for one in first.values()]
    (pdf := tmp_path / "sent.pdf").write_bytes(pacs.stored[-1].EncapsulatedDocument)
    assert "Seen again" in pdf_pages(pdf)[0]
    if shutil.which("dciodvfy"):
        pacs.stored[-1].file_meta = left.file_meta
        [path] = saved(tmp_path, pacs.stored[-1])
        assert (
            "Error" not in subprocess.run(["dciodvfy", path], capture_output=True, text=True).stderr
        )


def test_a_report_waits_through_faults_and_a_restart_and_keeps_its_uid(viewer, pacs, tmp_path):
    saved(tmp_path / "clinic", photo("A"), photo("B", rgb=np.zeros((16, 16, 3), np.uint8)))
    refer(window := viewer(tmp_path / "clinic"), "A", "B")
    save_archive(replace(pacs.archive, port=free_port()))
    assert send(window) == {SendOutcome.WAITS: 2}
    window.close()

    save_archive(pacs.archive)
    window, store = viewer(tmp_path / "clinic"), pacs.store
    wait_until(lambda: all(map(is_waiting, window.viewer.worklist.visits)))
    window.viewer.worklist.withdraw(visit_of(window, "B"))
    window.viewer.options.update(anonymous=True)
    a_minute_passes(window)
    assert not pacs.stored
    window.viewer.options.update(anonymous=False)
    pacs.store = lambda event: store(event) or event.assoc.abort()
    a_minute_passes(window)
    assert is_waiting(visit_of(window, "A"))
    pacs.store, pacs.store_status = store, 0xB000
    a_minute_passes(window)
    last = visit_of(window, "A").deliveries[-1]
    assert (last.is_confirmed, "B000" in last.message) == (True, True)
    assert uids(pacs.stored) == [last.document_uid] * 2


def test_a_retyped_patient_or_a_jpeg_starts_a_new_study_once_confirmed(viewer, pacs, rgb, tmp_path):
    [path] = saved(tmp_path / "clinic", original := photo("A"))
    jpeg = save(tmp_path / "clinic/eye.jpg", rgb)
    worklist = (window := viewer(tmp_path / "clinic")).viewer.worklist
    wait_until(lambda: len(worklist.photos) == 2 and not worklist.unestimated)
    for file, name in ((path, "X"), (jpeg, "Y")):
        worklist.edit({worklist.photos[file].key: Review(patient=Patient(name))})
    refer(window, "X", "Y")
    assert send(window, confirm=False) == {SendOutcome.UNCONFIRMED: 2}
    assert send(window, confirm=True) == {SendOutcome.SENT: 1, SendOutcome.UNCONFIRMED: 1}
    assert send(window, confirm=True) == {SendOutcome.SENT: 1, SendOutcome.HELD: 1}
    first = {one.PatientID: one for one in pacs.stored}
    assert first.keys() == {"X", "Y"}
    assert first["X"].StudyInstanceUID != original.StudyInstanceUID
    refocus(window)
    worklist.write_visit_note(visit_of(window, "X"), "", "More")
    send(window)
    assert pacs.stored[-1].StudyInstanceUID == first["X"].StudyInstanceUID
    assert replaced_by(pacs.stored[-1]) == [first["X"].SOPInstanceUID]
