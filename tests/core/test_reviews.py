import signal
import sqlite3
import stat
import subprocess
import sys
from contextlib import closing
from dataclasses import replace
from datetime import date
from pathlib import Path, PurePath

import pytest

from maculamap import Corrections, Eye, Point, Square
from maculamap.clinic.catalogue import Entry, FolderWatch, Stamp
from maculamap.clinic.playlists import Playlist, Slide
from maculamap.clinic.review import PhotoKey, Review
from maculamap.clinic.store import Store
from maculamap.errors import PatternError, StoreError
from maculamap.photos.details import Details, Patient
from maculamap.photos.patterns import NamePattern

KEY = PhotoKey("ab" * 32, 1000)
REVIEW = Review(
    Corrections(Square(Point(10.5, 20), 300), Point(11, 21), None, Eye.OD),
    "'; DROP TABLE playlists; -- 眼",
    Patient("7", "<b>Test</b>"),
)


def test_reviews_and_playlists_come_back_whole_and_are_private(tmp_path):
    folder, playlist = (
        tmp_path / "new",
        Playlist((Slide("illustration", "Oedema"),), True, 9, "HDMI-1"),
    )
    Store(folder).save_review(KEY, Review(), REVIEW)
    Store(folder).save_playlist("Talk", playlist)
    assert (Store(folder).review(KEY), Store(folder).playlists()) == (REVIEW, {"Talk": playlist})
    assert [stat.S_IMODE(p.stat().st_mode) for p in (folder, *folder.iterdir())] == [0o700, 0o600]


def test_a_store_of_format_1_opens(tmp_path):
    with closing(sqlite3.connect(tmp_path / "reviews.sqlite")) as database:
        database.executescript((Path(__file__).parent / "store_format_1.sql").read_text("utf-8"))
    assert Store(tmp_path).review(KEY) == REVIEW
    assert Store(tmp_path).playlists()["Talk"].slides == (Slide("illustration", "Oedema"),)


def test_two_windows_keep_each_others_changes(tmp_path):
    Store(tmp_path).save_review(KEY, Review(), Review(notes="From one window"))
    Store(tmp_path).save_review(KEY, Review(), Review(REVIEW.corrections))
    assert Store(tmp_path).review(KEY) == Review(REVIEW.corrections, "From one window")


def test_a_deleted_review_leaves_no_trace_in_the_file(tmp_path):
    store = Store(tmp_path)
    store.save_review(KEY, Review(), replace(REVIEW, notes="confidential " * 900))
    store.delete_review(KEY)
    assert store.review(KEY) == Review()
    assert not any(b"confidential" in path.read_bytes() for path in tmp_path.iterdir())


def test_a_kill_loses_nothing_that_was_saved(tmp_path):
    script = f"""
import pathlib
from maculamap.clinic.store import PhotoKey, Review, Store
for n in range(100_000):
    Store(pathlib.Path({str(tmp_path)!r})).save_review({KEY!r}, Review(), Review(notes=str(n)))
    print(n, flush=True)
"""
    with subprocess.Popen([sys.executable, "-c", script], stdout=subprocess.PIPE) as writer:
        confirmed = [writer.stdout.readline() for _ in range(20)]
        writer.send_signal(signal.SIGKILL)
        confirmed += writer.stdout.readlines()
    assert int(Store(tmp_path).review(KEY).notes) >= int(confirmed[-1])


@pytest.mark.parametrize("cause", ["newer version", "not a database"])
def test_a_store_that_cannot_be_used_is_left_alone(cause, tmp_path):
    path = tmp_path / "reviews.sqlite"
    with closing(sqlite3.connect(path)) as database:
        database.execute("PRAGMA user_version = 99")
    if cause == "not a database":
        path.write_bytes(b"something else" * 99)
    before = path.read_bytes()
    with pytest.raises(StoreError, match=cause):
        Store(tmp_path).save_review(KEY, Review(), REVIEW)
    assert path.read_bytes() == before


@pytest.mark.parametrize(
    ("pattern", "path", "expected"),
    [
        (
            "{id}_{date}_{eye}*",
            "x/0042_20260304_OS_2.JPG",
            Details(Patient("0042"), date(2026, 3, 4), Eye.OS),
        ),
        ("{id}_{eye}.jpg", "A_7_right.png", Details(Patient("A_7"), None, Eye.OD)),
        ("{name}/*", "x/Test_Person/IM1", Details(Patient("", "Test Person"))),
        ("{id}_{eye}*", "12_Lastname.jpg", Details()),
        ("{id}_{date}", "holiday.jpg", Details()),
        ("", "0042.jpg", Details()),
    ],
)
def test_file_name_patterns(pattern, path, expected):
    assert NamePattern(pattern).apply(PurePath(path), Details()) == expected


@pytest.mark.parametrize("pattern", ["{patient}", "{id}_{id}", "{id}{name}", "{id}*"])
def test_an_ambiguous_pattern_is_refused(pattern):
    with pytest.raises(PatternError):
        NamePattern(pattern)


def test_what_dicom_says_comes_before_the_file_name():
    stated = Details(Patient("1"), date(2020, 1, 1), Eye.OD)
    assert NamePattern("{id}_{date}_{eye}").apply(PurePath("2_20260304_OS.dcm"), stated) == stated


def test_two_unidentified_photos_are_never_one_patient_nor_is_one_id_under_two_names():
    assert Entry(Path("a"), Stamp(1, 1)).group != Entry(Path("b"), Stamp(1, 1)).group
    assert Patient("1", "Test, One").is_same(Patient("1", "one test"))
    assert not Patient("1", "Test, One").is_same(Patient("1", "Test, Two"))


def test_a_new_photo_is_listed_only_once_it_is_whole(photo_file):
    watch, new = FolderWatch([photo_file.parent]), photo_file.with_name("new.jpg")
    assert list(watch.poll()) == [photo_file]
    new.write_bytes(photo_file.read_bytes()[:9000])
    assert not any(new in watch.poll() for _ in range(3))
    new.write_bytes(photo_file.read_bytes())
    assert [new in watch.poll() for _ in range(2)] == [False, True]
    photo_file.unlink()
    assert list(watch.poll()) == [new]
