import shutil

from maculamap.clinic import watching
from maculamap.clinic.watching import FolderWatch
from maculamap.photos.folders import photo_paths
from systems import not_on_windows


@not_on_windows("A link needs a privilege")
def test_linked_folders_are_listed_once_and_a_loop_ends(tmp_path):
    for name in ("in/own/a", "elsewhere/b"):
        (tmp_path / name).parent.mkdir(parents=True)
        (tmp_path / name).touch()
    links = {"in/again": "in/own", "in/far": "elsewhere", "in/twice": "elsewhere"}
    for link, target in (links | {"elsewhere/back": "in", "in/up": "."}).items():
        (tmp_path / link).symlink_to(tmp_path / target)
    assert photo_paths([tmp_path / "in"]) == [tmp_path / "in/far/b", tmp_path / "in/own/a"]


def test_a_new_photo_is_listed_only_once_it_is_whole(photo_file):
    watch, new = FolderWatch([photo_file.parent]), photo_file.with_name("new.jpg")
    assert list(watch.poll()) == [photo_file]
    new.write_bytes(photo_file.read_bytes()[:9000])
    assert not any(new in watch.poll() for _ in range(3))
    new.write_bytes(photo_file.read_bytes())
    assert [new in watch.poll() for _ in range(2)] == [False, True]
    photo_file.unlink()
    assert list(watch.poll()) == [new]


def test_an_outage_neither_empties_the_list_nor_decodes_anything(photo_file, tmp_path, monkeypatch):
    folder, watch = photo_file.parent, FolderWatch([photo_file.parent])
    listed = watch.poll()
    monkeypatch.delattr(watching, "load_photo")
    folder.rename(tmp_path / "away")
    assert (watch.poll(), watch.is_out_of_reach) == (listed, True)
    folder.mkdir()  # A mount point, with nothing mounted.
    assert (watch.poll(), watch.is_out_of_reach) == (listed, True)
    monkeypatch.setattr(watching, "OUTAGE_SECONDS", 0)
    assert (watch.poll(), watch.is_out_of_reach) == ({}, False)
    shutil.copytree(tmp_path / "away", folder, dirs_exist_ok=True)
    assert watch.poll() == listed
