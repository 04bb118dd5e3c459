"""Two readers work on a folder that keeps changing, and no referral may suffer for it."""

import csv
import io
from contextlib import suppress
from dataclasses import dataclass, replace
from itertools import count

import pytest
from hypothesis import HealthCheck, Phase, settings
from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, invariant, rule, run_state_machine_as_test
from PySide6.QtCore import QEvent
from PySide6.QtWidgets import QApplication

from clinics import Desk, bundled, look_for_no_macula, take_photo
from driving import wait_until
from maculamap import MaculaMapError
from maculamap.clinic.entries import DecisionKind
from maculamap.clinic.visits import examine_visit
from maculamap.photos.details import Patient
from maculamap.photos.patterns import NamePattern
from maculamap.thickness.colours import OCT_COLOURS
from maculamap_app.batch.visits import SavedVisits
from maculamap_app.desktop.launch import open_window
from maculamap_app.exports.clinic_reports import ReferralList
from maculamap_app.exports.report_data import visit_report
from maculamap_app.ui.opengl import OpenGLSupport
from maculamap_app.ui.settings import settings_in

SUITE = settings(
    max_examples=6,
    stateful_step_count=40,
    phases=[Phase.generate],
    suppress_health_check=list(HealthCheck),
)
PATTERNS = "{id}_{date}_{eye}_*", "{id}_*_*_*", "{id}_*_{eye}_*", "{id}_{date}_{eye}_{skip}"
READERS = "Dr One", "Dr Two"
readers, numbers, patients = st.integers(0, 1), st.integers(0, 99), st.sampled_from("ABC")


@dataclass
class Said:
    """What the test knows of a reader's dealings with one patient, without asking the record."""

    kind: DecisionKind | None = None
    seen: frozenset = frozenset()


class Clinic(RuleBasedStateMachine):
    """Each patient comes on one day, so each has one visit."""

    def __init__(self, folder):
        super().__init__()
        self.folder, self.user, self.pattern = folder / "photos", folder / "user", PATTERNS[0]
        self.serials, self.pictures, self.notes = count(), {}, set()
        self.said = {(reader, patient): Said() for reader in READERS for patient in "ABC"}
        self.last, self.ever_referred, self.were_given_a_photo = {}, set(), set()
        for patient, eye in ("AR", "AL", "BR", "CL"):
            self.photograph(patient, eye)
        self.desks = [self.launch(reader) for reader in READERS]

    def launch(self, reader):
        self.last.pop(reader, None)
        return Desk(self.folder, self.user, reader, self.pattern)

    def name(self, patient, eye):
        return self.folder / f"{patient}_20260304_{eye}_{next(self.serials)}.png"

    def path(self, number):
        return sorted(self.pictures)[number % len(self.pictures)]

    def visit(self, index, number):
        visits = sorted(self.desks[index].look().list.visits, key=lambda one: one.name_order)
        return visits[number % len(visits)]

    @rule(patient=patients, eye=st.sampled_from("RL"))
    def photograph(self, patient, eye):
        self.pictures[take_photo(self.name(patient, eye))] = next(self.serials)

    @rule(number=numbers)
    def overwrite(self, number):
        self.pictures[take_photo(self.path(number))] = next(self.serials)

    @rule(number=numbers, patient=patients)
    def rename(self, number, patient):
        path = self.path(number)
        self.were_given_a_photo.add(patient)
        self.pictures[path.rename(self.name(patient, "R"))] = self.pictures.pop(path)

    @rule(number=numbers)
    def delete(self, number):
        if len(self.pictures) > 1:
            self.path(number).unlink()
            del self.pictures[self.path(number)]

    @rule(index=readers, number=numbers, patient=patients)
    def retype(self, index, number, patient):
        worklist = self.desks[index].look().list
        key = worklist.photos[self.path(number)].key
        self.were_given_a_photo.add(patient)
        worklist.edit({key: replace(worklist.found(key).review, patient=Patient(patient))})
        self.last.pop(READERS[index], None)

    @rule(pattern=st.sampled_from(PATTERNS))
    def change_the_pattern(self, pattern):
        self.pattern = pattern
        for desk in self.desks:
            desk.list.set_pattern(NamePattern(pattern))

    @rule(index=readers)
    def kill_and_relaunch(self, index):
        self.desks[index] = self.launch(READERS[index])

    @rule(index=readers, number=numbers, kind=st.sampled_from(DecisionKind), looks=st.booleans())
    def decide(self, index, number, kind, looks):
        worklist, visit = self.desks[index].list, self.visit(index, number)
        said = self.said[READERS[index], visit.patient.id]
        for photo in visit.photos if looks else visit.photos[:1]:
            worklist.see(photo.key)
            for (reader, _), one in self.said.items():
                one.seen |= {self.pictures[photo.path]} if reader == READERS[index] else set()
        with suppress(MaculaMapError):
            worklist.decide(visit, kind, "A reason")
            self.last[READERS[index]], said.kind = (said, said.kind), kind

    @rule(index=readers, number=numbers)
    def withdraw(self, index, number):
        visit = self.visit(index, number)
        self.desks[index].list.withdraw(visit)
        self.said[READERS[index], visit.patient.id].kind = None
        self.last.pop(READERS[index], None)

    @rule(index=readers)
    def undo_a_decision(self, index):
        if last := self.last.pop(READERS[index], None):
            self.desks[index].list.undo()
            last[0].kind = last[1]

    @rule(index=readers, number=numbers)
    def write_a_note(self, index, number):
        worklist, visit = self.desks[index].list, self.visit(index, number)
        word, own = f"w{next(self.serials)}", worklist.own_note(visit)
        before = own.text if own else ""
        worklist.write_visit_note(visit, before, f"{before} {word}")
        self.notes.add((visit.patient.id, READERS[index], word))
        self.last.pop(READERS[index], None)

    @rule(index=readers, number=numbers)
    def write_a_report(self, index, number):
        worklist, visit = self.desks[index].list, self.visit(index, number)
        if visit.photos:
            visit, examined = examine_visit(visit, worklist.store, worklist.pattern, bundled())
            report = visit_report(visit, examined, OCT_COLOURS, anonymous=False)
            assert report.standing == self.visit(1 - index, number).standing
            worklist.mark_reported([visit])
            assert self.visit(1 - index, number).is_reported

    @invariant()
    def every_referral_is_on_the_list_under_its_own_patient(self):
        table = ReferralList([(visit, "") for visit in self.desks[0].look().list.visits]).csv()
        rows = csv.DictReader(io.StringIO(table.decode("utf-8-sig")))
        labels = DecisionKind.URGENT.label, DecisionKind.REFER.label
        listed = sorted(row["patient_id"] for row in rows if row["decision"] in labels)
        referred = {p for (_, p), one in self.said.items() if one.kind and one.kind.is_referral}
        self.ever_referred |= referred
        # A referral that was taken back while its photo was away comes back with that photo.
        revived = self.ever_referred & self.were_given_a_photo & set(listed)
        assert listed == sorted(referred | revived)

    @invariant()
    def nothing_is_routine_with_an_unseen_photo(self):
        for visit in self.desks[0].look().list.visits:
            if visit.decision and visit.decision.kind is DecisionKind.ROUTINE:
                seen = (self.said[one.reader, visit.patient.id].seen for one in visit.readings)
                assert {self.pictures[path] for path in visit.paths} <= frozenset().union(*seen)

    @invariant()
    def each_note_stays_with_its_patient_and_its_author(self):
        visits = self.desks[1].look().list.visits
        shown = {
            (v.patient.id, n.author, w) for v in visits for n in v.notes for w in n.text.split()
        }
        assert shown == {one for one in self.notes if one[0] in {v.patient.id for v in visits}}

    @invariant()
    def both_readers_and_predict_agree(self):
        assert self.desks[0].decided == self.desks[1].decided
        worklist, path = self.desks[0].list, self.path(next(self.serials))
        saved = SavedVisits(worklist.store, [path], worklist.pattern)
        visit = saved.visit_of(path, worklist.photos[path].key)
        assert (visit and visit.decision) == worklist.visit_of(path).decision

    def teardown(self):
        """A real window that opens now lists what the readers see."""
        settings_in(self.user).setValue("pattern", self.pattern)
        window = open_window([self.folder], bundled(), self.user)
        try:
            wait_until(lambda: window.viewer.queue.is_read)
            rows = {(one.patient.id, one.decision) for one in window.viewer.visits.rows}
            assert rows == {(v.patient.id, v.decision) for v in self.desks[0].look().list.visits}
        finally:
            window.close()
            window.deleteLater()
            QApplication.sendPostedEvents(None, QEvent.Type.DeferredDelete)


@pytest.fixture
def new_clinic(tmp_path_factory, monkeypatch):
    look_for_no_macula(monkeypatch)
    monkeypatch.setattr(OpenGLSupport, "start", lambda self: None)
    return lambda: Clinic(tmp_path_factory.mktemp("clinic"))


def test_no_referral_disappears_or_changes_patient(new_clinic):
    run_state_machine_as_test(new_clinic, settings=SUITE)
