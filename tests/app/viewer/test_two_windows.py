"""Whatever was typed is saved with its own photo, or is still on screen with a visible reason."""

import os
import threading
from contextlib import ExitStack
from dataclasses import dataclass
from itertools import count

import numpy as np
import pytest
from hypothesis import HealthCheck, Phase, settings
from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, invariant, rule, run_state_machine_as_test
from PySide6.QtCore import QEvent, QTimer
from PySide6.QtGui import QKeySequence
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication, QMessageBox

from driving import click_notice, dialog, full_disk, locked, refocus, type_text, wait_until
from maculamap.clinic import examination, photo_queue, watching
from maculamap.clinic.keys import ReviewKey, draft_key, review_key, stamp_of
from maculamap.clinic.store import Store
from maculamap.files import replacing
from maculamap.macula.detection import Detection
from maculamap.photos.reading import load_photo
from maculamap_app.desktop import launch
from maculamap_app.ui.opengl import OpenGLSupport
from maculamap_app.ui.worker import stop_background_work
from maculamap_app.viewer.panels import notes
from maculamap_app.viewer.state import viewer_model
from support import save_dicom

SUITE = settings(
    max_examples=8,
    stateful_step_count=50,
    phases=[Phase.generate],
    suppress_health_check=list(HealthCheck),
)
windows, files = st.integers(0, 1), st.integers(0, 2)


@dataclass(frozen=True)
class Version:
    """What a file held at one time: a patient's photo, or else damage."""

    patient_id: str
    key: ReviewKey


def words_in(review):
    return set(review.notes.get("", "").split())


class Clinic(RuleBasedStateMachine):
    def __init__(self, folder, model, may_load):
        super().__init__()
        self.folder, self.model, self.may_load = folder, model, may_load
        self.numbers, self.versions, self.owners = count(1), {}, {}
        self.lock, self.disk, self.is_readable = ExitStack(), ExitStack(), True
        self.store = Store(folder / "user", patience_s=0)
        self.store.save_playlist("So that there is a file to lock", {})
        for number in range(3):
            self.write_file(number, is_damaged=number == 1)
        self.windows = [self.launch(), self.launch()]

    def write_file(self, number, is_damaged):
        serial, path = next(self.numbers), self.folder / "photos" / f"{number}.dcm"
        path.parent.mkdir(exist_ok=True)
        with replacing(path) as scratch:
            pixels = np.full((64, 64, 3), serial % 256, np.uint8)
            save_dicom(scratch, pixels, PatientID=f"P{serial}")
            if is_damaged:
                scratch.write_bytes(b"damaged")
            os.utime(scratch, (serial, serial))
        stamp = stamp_of(path)
        key = draft_key(path, stamp) if is_damaged else review_key(path, load_photo(path))
        self.versions[stamp] = Version(f"P{serial}", key)

    def launch(self):
        window = launch.open_window([self.folder / "photos"], self.model, self.folder / "user")
        wait_until(lambda: window.session.path)
        return window

    def press(self, index, key):
        refocus(self.windows[index])
        QTest.keySequence(self.windows[index].windowHandle(), QKeySequence(key))

    def on_screen(self, window):
        """The photo that the header names, or else the file as it was when the user came to it."""
        named = window.page.identity.patient.text().removeprefix("ID ")
        by_header = (one for one in self.versions.values() if one.patient_id == named)
        return next(by_header, self.versions[window.session.key.stamp])

    def finish_loading(self):
        if self.may_load.is_set():
            wait_until(lambda: all(window.session.is_settled for window in self.windows))

    def let_time_pass(self, window):
        for timer in window.page.notes.findChildren(QTimer):
            if timer.isActive():
                timer.timeout.emit()
        window.viewer.sync()

    def discard(self, window):
        self.may_load.set()
        stop_background_work(window)
        window.hide()
        window.deleteLater()
        QApplication.sendPostedEvents(None, QEvent.Type.DeferredDelete)

    @rule(index=windows, paging=st.sampled_from([None, "PgDown", "PgUp"]), halts=st.booleans())
    def type_a_word(self, index, paging, halts):
        window = self.windows[index]
        self.press(index, "Ctrl+4")
        if paging:
            self.press(index, paging)
        self.finish_loading()
        word, path = f"np{next(self.numbers)}w", window.session.path
        self.owners[word] = self.on_screen(window)
        type_text(f" {word[:2]}")
        if halts:
            for one in (window, self.windows[1 - index], window):
                self.let_time_pass(one)
        type_text(word[2:])
        assert window.session.path == path
        assert word in window.page.notes.toPlainText()

    @rule(index=windows, key=st.sampled_from(["PgDown", "PgUp"]))
    def page(self, index, key):
        self.press(index, key)

    @rule(index=windows)
    def wait(self, index):
        self.let_time_pass(self.windows[index])

    @rule(is_slow=st.booleans())
    def slow_down_loading(self, is_slow):
        if is_slow:
            self.may_load.clear()
        else:
            self.may_load.set()
            self.finish_loading()

    @rule(how=st.sampled_from([None, None, "IMMEDIATE", "EXCLUSIVE"]))
    def lock_the_store(self, how):
        self.lock.close()
        self.is_readable = how != "EXCLUSIVE"
        if how:
            self.lock.enter_context(locked(self.store, how))

    @rule(is_full=st.booleans())
    def fill_the_disk(self, is_full):
        self.disk.close()
        if is_full:
            self.disk.enter_context(full_disk())

    @rule(number=files, is_damaged=st.booleans())
    def replace_a_file(self, number, is_damaged):
        shown = {w: self.on_screen(w) for w in self.windows if w.session.examination}
        self.disk.close()
        self.write_file(number, is_damaged)
        path = self.folder / "photos" / f"{number}.dcm"
        for window in self.windows:
            queue, photos = window.viewer.queue, window.viewer.worklist.photos
            wait_until(lambda q=queue, p=photos: q.poll() or p[path].stamp == stamp_of(path))
        assert all(self.on_screen(window) == version for window, version in shown.items())

    @rule(index=windows)
    def open_the_new_file(self, index):
        if "has been replaced" in self.windows[index].notices.text:
            QApplication.processEvents()
            click_notice(self.windows[index], "Open the new file")

    @rule(index=windows)
    def quit_and_relaunch(self, index):
        window = self.windows[index]
        self.may_load.set()
        if window.close():
            self.discard(window)
            self.windows[index] = self.launch()
        else:
            dialog(window, QMessageBox).close()

    @rule(index=windows)
    def kill_and_relaunch(self, index):
        """It comes half a second after the last key, and may take only what a notice warned of."""
        window = self.windows[index]
        self.let_time_pass(window)
        for word in self.held_with_a_reason(window):
            self.owners.pop(word, None)
        self.discard(window)
        self.windows[index] = self.launch()

    def held_with_a_reason(self, window):
        is_explained = window.notices.isVisible() and "not saved yet" in window.notices.text
        changes = window.viewer.store.unsaved.in_memory if is_explained else ()
        return {
            word
            for change in changes
            for edit in change.edits
            for word in words_in(edit.after) - words_in(edit.before)
        }

    def saved_words(self, version):
        found = self.store.find(version.key)
        return words_in(found.review) | words_in(found.draft)

    @invariant()
    def no_word_shows_with_another_photo(self):
        for window in self.windows:
            version = self.on_screen(window)
            for word in window.page.notes.toPlainText().split():
                assert self.owners.get(word, version) == version

    @invariant()
    def every_word_is_saved_or_on_screen(self):
        if self.is_readable:
            saved = {one: self.saved_words(one) for one in set(self.owners.values())}
            for word, owner in self.owners.items():
                assert word in saved[owner] or any(
                    word in {*one.page.notes.toPlainText().split(), *self.held_with_a_reason(one)}
                    for one in self.windows
                )

    def teardown(self):
        self.disk.close()
        self.lock.close()
        self.may_load.set()
        for window in self.windows:
            window.close()
            self.discard(window)
        self.store.retry()
        assert not self.store.unsaved.all()
        for version in self.versions.values():
            own = {word for word, owner in self.owners.items() if owner == version}
            assert self.saved_words(version) & self.owners.keys() == own


@pytest.fixture
def new_clinic(tmp_path_factory, estimator, monkeypatch):
    """Real windows and a real store. Time passes only by a rule, and no macula is looked for."""
    may_load, load = threading.Event(), photo_queue.examine_stored
    may_load.set()
    monkeypatch.setattr(photo_queue, "examine_stored", lambda *a: may_load.wait() and load(*a))
    monkeypatch.setattr(examination, "detect", lambda photo, _: Detection(photo))
    monkeypatch.setattr(OpenGLSupport, "start", lambda self: None)
    monkeypatch.setattr(launch, "STORE_PATIENCE_S", 0)
    monkeypatch.setattr(notes, "SAVE_AFTER_MS", 10**8)
    monkeypatch.setattr(viewer_model, "SYNC_MS", 10**8)
    monkeypatch.setattr(watching, "SETTLING_SECONDS", 0)
    monkeypatch.setattr(photo_queue, "BACKGROUND_AFTER_S", 0)
    monkeypatch.setattr(photo_queue.PhotoQueue, "_next_to_estimate", lambda self: None)
    return lambda: Clinic(tmp_path_factory.mktemp("clinic"), estimator.model, may_load)


def test_no_typed_word_is_lost_or_goes_astray(new_clinic):
    run_state_machine_as_test(new_clinic, settings=SUITE)
