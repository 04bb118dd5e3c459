import shutil
import signal
import sqlite3
import stat
import subprocess
import sys
from contextlib import closing
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
import pytest

from maculamap import Corrections, Eye, Point, Square
from maculamap.clinic import store as store_module
from maculamap.clinic.attachment import Attachment
from maculamap.clinic.review import PhotoKey, Review, photo_key
from maculamap.clinic.store import Store
from maculamap.errors import StoreError
from maculamap.oct.maps import OctMap
from maculamap.photos.details import Patient
from maculamap_resources import SAMPLE_PHOTO
from support import bump

KEY = PhotoKey("ab" * 32, 1000)
REVIEW = Review(
    Corrections(Square(Point(10.5, 20), 300), Point(11, 21), None, Eye.OD),
    "'; DROP TABLE playlists; -- 眼",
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


def test_reviews_and_playlists_come_back_whole_and_are_private(tmp_path):
    folder, playlist = (
        tmp_path / "new",
        Playlist(("One", "Two")),
    )
    Store(folder).save_review(KEY, Review(), REVIEW)
    Store(folder).save_playlist("Talk", playlist)
    assert (Store(folder).review(KEY), Store(folder).playlists(Playlist)) == (
        REVIEW,
        {"Talk": playlist},
    )
    assert [stat.S_IMODE(p.stat().st_mode) for p in (folder, *folder.iterdir())] == [0o700, 0o600]


def test_a_store_of_version_0_2_opens_whole(store_0_2):
    key, patient = photo_key(SAMPLE_PHOTO), Patient("7", "<b>Test</b>")
    review = store_0_2.review(key)
    crop = Square(Point(700.5, 705), 710)
    assert review.corrections == Corrections(crop, Point(705, 700), Point(225, 645), Eye.OS)
    assert review.notes == "'; DROP TABLE playlists; -- 眼\nSecond line"
    assert (review.patient, store_0_2.typed_patients()) == (patient, {key: patient})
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


def test_a_migration_runs_once_and_wholly_or_not_at_all(store_0_2, monkeypatch):
    def add_format(*statements):
        monkeypatch.setattr(store_module, "MIGRATIONS", (*migrations, statements))
        monkeypatch.setattr(store_module, "FORMAT_VERSION", len(migrations) + 1)

    migrations, rename = store_module.MIGRATIONS, "UPDATE playlists SET name = name || '!'"
    add_format(rename, "DROP TABLE missing")
    with pytest.raises(StoreError):
        store_0_2.playlists(dict)
    add_format(rename)
    assert [list(store_0_2.playlists(dict)) for _ in range(2)] == [["Talk!"]] * 2


@pytest.mark.parametrize("side", [49, 256])
def test_an_attached_map_keeps_its_resolution(side, tmp_path):
    thickness_um = np.random.default_rng(0).uniform(200, 400, (side, side)).astype(np.float32)
    attached = Attachment.from_map(OctMap(thickness_um, field_mm=6, eye=Eye.OD))
    Store(tmp_path).save_review(KEY, Review(), Review(oct=attached))
    stored = Store(tmp_path).review(KEY).oct
    assert stored == attached
    assert np.array_equal(stored.oct_map.thickness_um, thickness_um)


@pytest.mark.parametrize("size_bytes", [0, 3, 8])
def test_values_that_are_no_square_are_no_attachment(size_bytes):
    with pytest.raises(ValueError, match=r"empty|size"):
        Attachment(bytes(size_bytes), "")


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
