import shutil
import sqlite3
import subprocess
import sys
from contextlib import closing
from dataclasses import dataclass, replace
from datetime import date
from pathlib import Path

import numpy as np
import pytest

from maculamap import Corrections, Eye, Point, Square, Turn
from maculamap.clinic import migrations
from maculamap.clinic.keys import MISSING, KnownFile, ReviewKey, review_key
from maculamap.clinic.review import Attachment, Review
from maculamap.clinic.store import Store, StoreFault
from maculamap.errors import StoreError
from maculamap.oct.maps import OctMap
from maculamap.photos.details import Patient
from maculamap.photos.reading import load_photo
from maculamap_resources import SAMPLE_PHOTO
from support import bump
from systems import is_private

KEY = ReviewKey("ab" * 32, None, KnownFile("/eye.jpg", "cd" * 32, 1000), MISSING)
REVIEW = Review(
    Corrections(Square(Point(10.5, 20), 300), Point(11, 21), None, Eye.OD),
    {'Dr "One"': "'; DROP TABLE playlists; -- 眼"},
    Patient("7", "<b>Test</b>"),
)


@dataclass
class Playlist:
    slides: tuple[str, ...]


@pytest.fixture
def store_0_2(tmp_path):
    """A store that version 0.2 wrote about the sample photo. Never write it anew."""
    shutil.unpack_archive(Path(__file__).with_name("store_0_2.zip"), tmp_path)
    return Store(tmp_path)


def version_on_disk(store):
    with closing(sqlite3.connect(store.path)) as database:
        return migrations.version_of(database)


def test_reviews_and_playlists_come_back_whole_and_are_private(tmp_path):
    folder, playlist = (
        tmp_path / "new",
        Playlist(("One", "Two")),
    )
    Store(folder).save(KEY, Review(), REVIEW)
    Store(folder).save_playlist("Talk", playlist)
    assert (Store(folder).find(KEY).review, Store(folder).playlists(Playlist)) == (
        REVIEW,
        {"Talk": playlist},
    )
    assert [is_private(path) for path in (folder, *folder.iterdir())] == [True, True]


@pytest.mark.parametrize("is_migrated", [False, True])
def test_a_store_of_version_0_2_opens_whole(store_0_2, is_migrated):
    if is_migrated:
        store_0_2.upgrade()
    assert version_on_disk(store_0_2) == (4 if is_migrated else 1)
    key, patient = review_key(SAMPLE_PHOTO, load_photo(SAMPLE_PHOTO)), Patient("7", "<b>Test</b>")
    review = store_0_2.find(key).review
    crop = Square(Point(700.5, 705), 710)
    assert review.corrections == Corrections(crop, Point(705, 700), Point(225, 645), Eye.OS)
    assert review.notes == {"": "'; DROP TABLE playlists; -- 眼\nSecond line"}
    assert review.patient == patient
    oct_map = review.oct.confirmed_map()
    assert (oct_map.grid.size_px, oct_map.field_mm, oct_map.fovea) == (128, 6, (0.45, 0.55))
    assert (oct_map.eye, oct_map.description) == (Eye.OS, "Thickness in µm")
    assert np.isnan(oct_map.thickness_um[:8]).all()
    assert oct_map.thickness_um[8:] == pytest.approx(bump(0.3, 0.4)[8:], abs=0.501)
    slides = [
        {"kind": "photo", "source": "/photos/eye.jpg"},
        {"kind": "illustration", "source": "Oedema"},
    ]
    assert store_0_2.playlists(dict) == {
        "Talk": {"slides": slides, "loop": True, "seconds_per_step": 9, "screen": "HDMI-1"}
    }


def test_a_store_of_version_0_3_opens_whole_with_its_waiting_change_and_takes_a_date(tmp_path):
    """Version 0.3.0 wrote the archive. Never write it anew."""
    shutil.unpack_archive(Path(__file__).with_name("store_0_3.zip"), tmp_path)
    store, key = Store(tmp_path), review_key(SAMPLE_PHOTO, load_photo(SAMPLE_PHOTO))
    flat = Attachment.from_map(OctMap(np.full((8, 8), 300, np.float32), "Flat", 6, Eye.OS))
    review = Review(
        Corrections(Square(Point(700.5, 705), 710), eye=Eye.OS, turn=Turn.HALF),
        {"": "Saved 眼\nWaiting"},
        Patient("7", "Test", "NORTH", date(1950, 1, 2), "F"),
        replace(flat, is_confirmed=True),
    )
    assert (store.find(key).review, version_on_disk(store)) == (review, 2)
    dated = replace(review, taken=date(2026, 3, 4))
    store.save(key, review, dated)
    assert (store.find(key).review, version_on_disk(store)) == (dated, 4)
    assert (list(store.playlists(dict)), store.unsaved.all()) == (["Talk"], [])


def test_a_review_of_version_0_2_goes_to_the_first_patient_and_is_offered_to_the_next(store_0_2):
    key = review_key(SAMPLE_PHOTO, load_photo(SAMPLE_PHOTO))
    first, second = (replace(key, patient=Patient(name)) for name in "12")
    second = replace(second, file=key.file._replace(path="/a copy"))
    assert store_0_2.remember(first)
    edited = replace(first, file=KnownFile("/renamed", "another hash", 5))
    assert store_0_2.find(edited).review.patient == Patient("7", "<b>Test</b>")
    assert (store_0_2.find(second).review, len(store_0_2.find(second).offers)) == (Review(), 1)


def test_a_migration_runs_once_and_wholly_or_not_at_all(store_0_2, monkeypatch):
    steps, rename = migrations.MIGRATIONS, "UPDATE playlists SET name = name || '!'"
    before = store_0_2.path.read_bytes()
    monkeypatch.setattr(migrations, "MIGRATIONS", (*steps, (rename, "DROP TABLE missing")))
    store_0_2.upgrade()
    assert store_0_2.path.read_bytes() == before
    monkeypatch.setattr(migrations, "MIGRATIONS", (*steps, (rename,)))
    store_0_2.upgrade()
    store_0_2.upgrade()
    assert list(store_0_2.playlists(dict)) == ["Talk!"]


def test_reading_neither_creates_nor_changes_a_store(store_0_2, tmp_path):
    key, before = review_key(SAMPLE_PHOTO, load_photo(SAMPLE_PHOTO)), store_0_2.path.read_bytes()
    assert store_0_2.find(key).review.corrections.eye is Eye.OS
    assert store_0_2.path.read_bytes() == before
    assert Store(tmp_path / "new").find(key).review == Review()
    assert not (tmp_path / "new").exists()


@pytest.mark.parametrize("side", [49, 256])
def test_an_attached_map_keeps_its_resolution(side, tmp_path):
    thickness_um = np.random.default_rng(0).uniform(200, 400, (side, side)).astype(np.float32)
    attached = Attachment.from_map(OctMap(thickness_um, field_mm=6, eye=Eye.OD))
    Store(tmp_path).save(KEY, Review(), Review(oct=attached))
    stored = Store(tmp_path).find(KEY).review.oct
    assert stored == attached
    assert np.array_equal(stored.oct_map.thickness_um, thickness_um)


@pytest.mark.parametrize("size_bytes", [0, 3, 8])
def test_values_that_are_no_square_are_no_attachment(size_bytes):
    with pytest.raises(ValueError, match=r"empty|size"):
        Attachment(bytes(size_bytes), "")


def test_two_windows_keep_each_others_notes_eye_and_placement(tmp_path):
    store, crop = Store(tmp_path), REVIEW.corrections.crop
    store.save(KEY, Review(), Review(Corrections(eye=Eye.OS), {"A": "From one window"}))
    store.save(KEY, Review(), Review(Corrections(crop), {"A": "From"}))
    store.save(
        KEY,
        Review(Corrections(crop), {"A": "From"}),
        Review(Corrections(crop), {"A": "From another", "B": "Mine"}),
    )
    expected = Review(
        Corrections(crop, eye=Eye.OS), {"A": "From one window\nFrom another", "B": "Mine"}
    )
    assert store.find(KEY).review == expected


def test_a_mark_is_never_joined_to_a_turn_that_it_was_not_made_in(tmp_path):
    store, marked = Store(tmp_path), Corrections(fovea=Point(1, 2))
    store.save(KEY, Review(), Review(Corrections(disc=Point(3, 4), turn=Turn.HALF)))
    store.save(KEY, Review(), Review(marked))
    assert store.find(KEY).review.corrections == marked


def test_a_change_made_under_a_lock_is_saved_once_by_whoever_comes_next(tmp_path):
    store = Store(tmp_path, patience_s=0)
    store.save(KEY, Review(), Review(notes={"": "Saved"}))
    with closing(sqlite3.connect(store.path)) as other:
        other.execute("BEGIN EXCLUSIVE")
        store.save(KEY, Review(), Review(notes={"": "Typed"}))
        assert (store.save_error.id, store.unsaved.in_memory) == (StoreFault.PASSING, ())
        assert store.find_unsaved(KEY).review.notes == {"": "Typed"}
    (waiting,) = (tmp_path / "unsaved").iterdir()
    content = waiting.read_bytes()
    assert Store(tmp_path).find(KEY).review.notes == {"": "Saved\nTyped"}
    Store(tmp_path).retry()
    waiting.write_bytes(content)  # As after a kill between the commit and the removal.
    Store(tmp_path).retry()
    assert (Store(tmp_path).find(KEY).review.notes[""], waiting.exists()) == ("Saved\nTyped", False)


def test_a_deleted_review_leaves_no_trace_in_the_file(tmp_path):
    store = Store(tmp_path)
    store.save(KEY, Review(), replace(REVIEW, notes={"": "confidential " * 900}))
    store.save(KEY, store.find(KEY).review, Review())
    assert store.find(KEY).review == Review()
    assert not any(
        text in path.read_bytes()
        for path in tmp_path.iterdir()
        for text in (b"confidential", b"eye.jpg")
    )


def test_a_kill_loses_nothing_that_was_saved(tmp_path):
    script = f"""
import pathlib
from maculamap.clinic.keys import KnownFile, ReviewKey, Stamp
from maculamap.clinic.store import Review, Store
for n in range(100_000):
    before, after = Review().with_note("", str(n - 1) if n else ""), Review().with_note("", str(n))
    Store(pathlib.Path({str(tmp_path)!r})).save({KEY!r}, before, after)
    print(n, flush=True)
"""
    with subprocess.Popen([sys.executable, "-c", script], stdout=subprocess.PIPE) as writer:
        confirmed = [writer.stdout.readline() for _ in range(20)]
        writer.kill()
        confirmed += writer.stdout.readlines()
    assert int(Store(tmp_path).find(KEY).review.notes[""]) >= int(confirmed[-1])


@pytest.mark.parametrize("cause", ["newer version", "damaged"])
def test_a_store_that_cannot_be_used_is_left_alone_until_it_is_set_aside_whole(cause, tmp_path):
    store = Store(tmp_path)
    with closing(sqlite3.connect(store.path)) as database:
        database.execute("PRAGMA user_version = 99")
    if cause == "damaged":
        store.path.write_bytes(b"something else" * 99)
    before = store.path.read_bytes()
    with pytest.raises(StoreError, match=cause):
        store.find(KEY)
    store.save(KEY, Review(), REVIEW)
    assert (store.save_error.id, store.path.read_bytes()) == (StoreFault.LASTING, before)
    assert store.set_aside().read_bytes() == before
    assert (store.find(KEY).review, store.save_error) == (REVIEW, None)
    assert is_private(store.path)


def test_setting_aside_rescues_the_reviews_around_the_damage(tmp_path):
    store = Store(tmp_path)
    keys = [replace(KEY, pixels=str(n), file=KnownFile(f"/{n}", str(n), n)) for n in range(12)]
    for key in keys:
        store.save(key, Review(), Review(notes={"": f"note {key.pixels} " * 400}))
    content = bytearray(store.path.read_bytes())
    page = content.index(b"note 5 ") // 4096 * 4096
    content[page : page + 4096] = b"\xff" * 4096
    store.path.write_bytes(content.replace(b'"note 9 ', b"{note 9 "))
    with pytest.raises(StoreError, match="damaged"):
        store.find(keys[5])
    store.set_aside()
    assert [key.pixels for key in keys if not store.find(key).review.notes] == ["5", "9"]
