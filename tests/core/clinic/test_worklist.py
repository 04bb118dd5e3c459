"""The ways in which a referral was once lost, overwritten or given to another patient."""

import shutil
import sqlite3
from contextlib import closing
from dataclasses import replace
from datetime import date, timedelta
from pathlib import Path, PurePath

import pytest

from clinics import NOON, PATTERN, Desk, bundled, look_for_no_macula, take_photo
from maculamap import Eye, MaculaMapError
from maculamap.clinic import listing, photo_queue, worklist
from maculamap.clinic.entries import Decision, DecisionKind
from maculamap.clinic.review import Review
from maculamap.clinic.store import Store
from maculamap.clinic.visits import examine_visit
from maculamap.errors import PhotoError
from maculamap.photos.details import Details, Patient
from maculamap.photos.patterns import NamePattern
from maculamap.signs.names import Sign
from systems import is_private

REFER, ROUTINE, UNGRADABLE, URGENT = DecisionKind


@pytest.fixture
def folder(tmp_path, monkeypatch):
    look_for_no_macula(monkeypatch)
    for name in ("A_20260304_OD", "A_20260304_OS", "B_20260304_OD"):
        take_photo(tmp_path / "in" / f"{name}.png")
    return tmp_path / "in"


@pytest.fixture
def desk(folder, tmp_path):
    return lambda *how, where=folder, **more: Desk(where, tmp_path / "user", *how, **more)


def retype(desk, path, **changes):
    key = desk.list.photos[path].key
    desk.list.edit({key: replace(desk.list.found(key).review, **changes)})


def test_a_second_reading_is_added_and_the_more_urgent_stands_until_it_is_settled(desk):
    one, two = desk(), desk("Dr Two")
    unaware = two.visit("A")
    one.decide("A", REFER)
    two.decide(unaware, ROUTINE)
    visit = one.visit("A")
    assert [(d.reader, d.kind) for d in visit.standing] == [("Dr One", REFER), ("Dr Two", ROUTINE)]
    assert visit.is_disputed
    with pytest.raises(MaculaMapError, match="reason"):
        two.decide("A", ROUTINE, settles=True)
    two.decide("A", ROUTINE, "Drusen", settles=True)
    visit = one.visit("A")
    assert (visit.decision.kind, visit.is_disputed, len(visit.said(Decision))) == (
        ROUTINE,
        False,
        3,
    )
    two.list.undo()
    assert one.visit("A").decision.kind is REFER


def test_withdrawing_and_undoing_reach_only_the_readers_own_entries_and_delete_none(desk):
    one, two = desk(), desk("Dr Two")
    one.decide("A", UNGRADABLE)
    two.decide("A", REFER)
    two.decide("A", URGENT, "Detachment")
    standing = []
    for act in (two.list.undo, two.list.redo, lambda: two.list.withdraw(two.visit("A"))):
        act()
        standing.append(one.visit("A").decision.kind)
    two.list.withdraw(two.visit("A"))
    assert [*standing, one.visit("A").decision.kind] == [REFER, URGENT, UNGRADABLE, UNGRADABLE]
    assert len(one.visit("A").entries) == 6
    one.list.name_reader("Dr Three")
    assert one.list.undo() is None


def test_each_note_keeps_its_author_and_the_first_name_given_signs_those_typed_before(desk):
    for one, name in ((desk(""), "Dr One"), (desk("Dr Two"), "Dr Two")):
        one.list.write_visit_note(one.visit("B"), "", f"Visit {name}")
        one.list.write_note(one.visit("B").photos[0].key, "", f"Eye {name}")
        one.list.name_reader(name)
    assert [(note.author, note.text) for note in desk().visit("B").notes] == [
        (name, f"{about} {name}") for about in ("Visit", "Eye") for name in ("Dr One", "Dr Two")
    ]


@pytest.mark.parametrize(
    ("before", "after", "patient_id"),
    [
        ("{id}_*_*", "{id}_{id}_*", "A_20260304"),
        ("{id}_*_*", PATTERN, "A"),
        ("{name}_*_*", PATTERN, "A"),
        ("", PATTERN, "A"),
        (PATTERN, "", "A"),
    ],
)
def test_a_referral_and_a_note_outlast_another_pattern(desk, folder, before, after, patient_id):
    one, path = desk(pattern=before), folder / "A_20260304_OD.png"
    one.decide(one.list.visit_of(path), REFER)
    one.list.write_note(one.list.photos[path].key, "", "Seen")
    one.list.set_pattern(NamePattern(after))
    for reader in (one, desk(pattern=after)):
        visit = reader.list.visit_of(path)
        assert (visit.patient.id, visit.decision.kind) == (patient_id, REFER)
        assert [note.text for note in visit.notes] == ["Seen"]
        assert all(visit.photos for visit in reader.list.visits)


@pytest.mark.parametrize(("kind", "standing"), [(REFER, REFER), (ROUTINE, ""), (UNGRADABLE, "")])
@pytest.mark.parametrize("name", ["B_20260304_OD.png", "B_20260304_OD 2.png"])
def test_only_a_referral_outlasts_a_retake_and_that_must_be_seen(
    desk, folder, name, kind, standing
):
    one = desk()
    one.decide("B", kind)
    retake = take_photo(folder / name)
    assert one.decided[1][2] == desk().decided[1][2] == standing
    assert [photo.path for photo in one.visit("B").new_photos] == [retake]
    with pytest.raises(MaculaMapError, match="not seen"):
        one.list.decide(one.visit("B"), ROUTINE)


@pytest.mark.parametrize("how", ["retyped", "renamed"])
def test_a_referral_stays_with_its_patient_when_its_photo_goes_to_another(desk, folder, how):
    one, path = desk(), folder / "B_20260304_OD.png"
    one.decide("B", REFER)
    if how == "retyped":
        retype(one, path, patient=Patient("C"))
    else:
        path.rename(folder / "C_20260304_OD.png")
    assert one.decided == desk().decided == [("A", 2, ""), ("B", 0, REFER), ("C", 1, "")]
    one.list.withdraw(one.visit("B"))
    assert one.decided == desk().decided == [("A", 2, ""), ("C", 1, "")]


def test_a_referral_of_nobody_goes_to_the_first_patient_that_is_typed_and_no_further(desk, folder):
    one, path = desk(pattern=""), folder / "B_20260304_OD.png"
    one.decide(one.list.visit_of(path), REFER)
    retype(one, path, patient=Patient("Slip"))
    one.list.undo()
    retype(one, path, patient=Patient("C"))
    assert one.decided[2:] == [("C", 1, REFER)]
    retype(one, path, patient=Patient("D"))
    assert one.decided[2:] == [("C", 0, REFER), ("D", 1, "")]


def test_a_referral_under_a_name_alone_does_not_go_to_another_name(desk, folder):
    one, path = desk(pattern="{name}_*_*"), folder / "B_20260304_OD.png"
    one.decide(one.list.visit_of(path), REFER)
    retype(one, path, patient=Patient(name="C"))
    assert [v.patient.name for v in one.list.visits if v.decision] == ["B"]


def test_a_referral_without_photos_is_listed_until_the_day_after_its_report(
    desk, folder, monkeypatch
):
    one = desk()
    one.decide("B", REFER)
    (folder / "B_20260304_OD.png").unlink()
    one.list.mark_reported([one.visit("B")])
    assert desk().decided[1:] == [("B", 0, REFER)]
    tomorrow = date.today() + timedelta(1)
    monkeypatch.setattr(worklist, "date", type("Later", (), {"today": lambda: tomorrow}))
    assert desk().decided[1:] == []


def test_a_referral_withdrawn_for_half_a_visit_stands_for_the_other_half(desk, folder):
    one = desk()
    one.decide("A", REFER)
    retype(one, folder / "A_20260304_OS.png", taken=date(2025, 1, 1))
    one.list.withdraw(one.list.visit_of(folder / "A_20260304_OS.png"))
    assert one.decided[:2] == [("A", 1, ""), ("A", 1, REFER)]
    retype(one, folder / "A_20260304_OS.png", taken=None)
    assert one.decided[0] == ("A", 2, REFER)


@pytest.mark.parametrize("change", ["delete", "rename", "note", "decide", "move the folder"])
def test_a_reports_badge_lasts_only_while_the_report_would_be_the_same(desk, folder, change):
    one, path, moved = desk(), folder / "A_20260304_OD.png", folder.with_name("moved")
    one.decide("A", REFER)
    one.list.mark_reported([one.visit("A")])
    assert desk().visit("A").is_reported
    {
        "delete": path.unlink,
        "rename": lambda: path.rename(folder / "A_20260304_OD_1.png"),
        "note": lambda: one.list.write_visit_note(one.visit("A"), "", "Later"),
        "decide": lambda: one.decide("A", ROUTINE),
        "move the folder": lambda: None,
    }[change]()
    shutil.move(folder, moved)
    assert desk(where=moved).visit("A").is_reported == (change == "move the folder")


def test_a_marked_date_beats_exif_but_not_dicom():
    pattern, path, header = NamePattern(PATTERN), PurePath("A_20260304_OD"), date(2001, 1, 1)
    assert pattern.apply(path, Details(taken=header)).taken == date(2026, 3, 4)
    assert pattern.apply(path, Details(Patient("A"), header)).taken == header


def test_copying_undated_photos_does_not_merge_the_visits_that_were_read(desk, tmp_path):
    old, new, how = tmp_path / "old", tmp_path / "new", {"pattern": "{id}_*"}
    first = take_photo(old / "A_1.png", NOON - 400 * 86_400)
    take_photo(old / "A_2.png")
    one = desk(where=old, **how)
    one.decide(one.list.visit_of(first), REFER)
    shutil.copytree(old, new, copy_function=shutil.copyfile)
    assert desk(where=new, **how).decided == [("A", 1, ""), ("A", 1, REFER)]


def test_a_returning_patient_has_their_earlier_visit_from_another_folder(desk, folder, tmp_path):
    desk().decide("A", REFER)
    take_photo(tmp_path / "later/a_20260901_OS.png")
    visit = desk(where=tmp_path / "later").visit("a")
    (earlier,) = visit.earlier
    assert (visit.decision, earlier.decision.kind, earlier.day) == (None, REFER, date(2026, 3, 4))
    assert earlier.photo_of(Eye.OS) == folder / "A_20260304_OS.png"


@pytest.mark.parametrize("is_same", [True, False])
def test_one_id_under_two_names_is_asked_about_once(desk, tmp_path, is_same):
    how = {"where": tmp_path / "named", "pattern": "{id}_{name}_{eye}"}
    first, _ = (take_photo(how["where"] / name) for name in ("7_Lee_OD.png", "7_Kim_OS.png"))
    one = desk(**how)
    visit = one.list.visit_of(first)
    assert visit.namesakes == (Patient("7", "Kim"),)
    one.list.identify(visit, *visit.namesakes, is_same=is_same)
    assert [v.namesakes for v in desk(**how).list.visits] == [()] * (1 if is_same else 2)


def test_a_retake_reopens_an_ungradable_eye_but_not_a_sign_that_was_seen(desk, folder):
    one = desk()
    one.decide("B", REFER)
    for sign in (None, Sign.MEMBRANE):
        one.list.grade(one.visit("B"), Eye.OD, sign, True)
    assert desk().visit("B").is_ungradable(Eye.OD)
    take_photo(folder / "B_20260304_OD 2.png")
    assert list(one.visit("B").grades(Eye.OD)) == [Sign.MEMBRANE]


@pytest.mark.parametrize("step", ["listed", "with_header", "examine_stored"])
def test_an_unexpected_error_is_raised_once_and_the_list_goes_on(desk, folder, monkeypatch, step):
    one, real = desk(), getattr(photo_queue, step)

    def fail_once(*_):
        monkeypatch.setattr(photo_queue, step, real)
        raise ZeroDivisionError

    monkeypatch.setattr(photo_queue, step, fail_once)
    take_photo(folder / "C_20260304_OD.png")
    with pytest.raises(ZeroDivisionError):
        one.look()
    take_photo(folder / "D_20260304_OD.png")
    assert [patient for patient, *_ in one.decided] == list("ABCD")
    assert not one.list.unestimated


def test_a_decision_made_while_the_store_is_locked_shows_and_is_saved_later(desk):
    one = desk()
    one.decide("A", ROUTINE)
    with closing(sqlite3.connect(one.list.store.path)) as other:
        other.execute("BEGIN EXCLUSIVE")
        one.decide("B", REFER)
        assert (one.decided[1], bool(one.list.read_error)) == (("B", 1, REFER), True)
    assert desk().decided == [("A", 2, ROUTINE), ("B", 1, REFER)]


def test_a_folder_reopens_from_its_cache_and_a_damaged_cache_starts_afresh(desk, monkeypatch):
    cache = desk().list.store.path.with_name("summaries.sqlite")
    cache.parent.mkdir(mode=0o700, exist_ok=True)
    desk().decide("A", ROUTINE)
    assert is_private(cache)
    with monkeypatch.context() as patch:
        patch.delattr(listing, "read_details")
        patch.delattr(photo_queue, "examine_stored")
        assert desk().decided[0] == ("A", 2, ROUTINE)
    cache.write_bytes(b"not a cache" * 99)
    assert desk().decided[0] == ("A", 2, ROUTINE)


@pytest.mark.parametrize("is_migrated", [False, True])
def test_a_store_of_version_0_4_opens_whole_with_its_waiting_changes(desk, tmp_path, is_migrated):
    """Version 0.4.0 wrote the archive. Never write it anew."""
    shutil.unpack_archive(Path(__file__).with_name("store_0_4.zip"), tmp_path)
    if is_migrated:
        Store(tmp_path / "user").retry()
    one = desk(where=tmp_path / "photos")
    assert one.decided == [
        *(("1", 2, REFER), ("2", 2, ROUTINE), ("3", 2, ""), ("44", 1, UNGRADABLE)),
        *(("5", 1, ""), ("6", 1, REFER), ("7", 1, "")),
    ]
    first = one.visit("1")
    assert [d.signature for d in first.standing] == ["Dr One, 2026-03-04 09:01"]
    assert first.photos[0].review.oct.is_confirmed
    assert [v.patient.id for v in one.list.visits if v.is_reported] == ["1"]
    assert [note[:2] for n in "156" for note in one.visit(n).notes] == [
        ("", text) for text in ("Exudates 眼", "After the report", "Waiting")
    ]
    assert (len(one.visit("3").new_photos), one.visit("44").photos[0].eye) == (1, Eye.OS)
    assert list(one.list.store.playlists(dict)) == ["Talk"]
    take_photo(tmp_path / "photos/6_20260304_OD.png")
    one.list.withdraw(first)
    assert (one.decided[0], one.decided[5]) == (("1", 2, ""), ("6", 1, REFER))


def test_setting_a_store_aside_keeps_its_decisions(desk):
    one = desk()
    one.decide("A", REFER)
    one.list.store.set_aside()
    assert desk().decided[0] == ("A", 2, REFER)
    assert one.list.found(one.visit("B").photos[0].key).review == Review()


def test_no_report_is_made_of_a_visit_whose_patient_was_retyped_meanwhile(folder, desk):
    take_photo(folder / "9_20260304_OD.png")
    (reader := desk()).decide("9", DecisionKind.REFER)
    visit, store = reader.visit("9"), reader.list.store
    reader.list.edit({visit.photos[0].key: Review(patient=Patient("10"))})
    with pytest.raises(PhotoError):
        examine_visit(visit, store, reader.list.pattern, bundled())
