from pathlib import Path

from maculamap.clinic.catalogue import Entry, FolderWatch, Stamp
from maculamap.photos.details import Patient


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
