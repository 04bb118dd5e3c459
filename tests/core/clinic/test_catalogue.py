import shutil
from datetime import date
from itertools import combinations
from pathlib import Path

from hypothesis import given
from hypothesis import strategies as st

from maculamap.clinic import watching
from maculamap.clinic.catalogue import Entry, groups_of
from maculamap.clinic.keys import MISSING
from maculamap.clinic.watching import FolderWatch
from maculamap.photos.details import Details, Patient
from strategies import quick

patients = st.none() | st.builds(
    Patient,
    st.sampled_from(["", "Anonymous", "1", "2"]),
    st.sampled_from(["", "Test, One", "one test", "Test, Two"]),
    st.sampled_from(["", "NORTH", "SOUTH"]),
    st.sampled_from([None, date(1940, 1, 1), date(1990, 1, 1)]),
    st.sampled_from(["", "F", "M"]),
)


def groups(*people):
    entries = (Entry(Path(str(n)), MISSING, Details(one)) for n, one in enumerate(people))
    return list(groups_of(entries).values())


@quick
@given(st.lists(patients, max_size=12))
def test_a_group_never_holds_two_people(people):
    for (one, first), (other, second) in combinations(zip(people, groups(*people), strict=True), 2):
        assert first != second or one.is_same(other)


def test_a_photo_that_says_less_joins_its_patient_unless_it_could_be_either_of_two():
    north, south, plain = Patient("1", issuer="NORTH"), Patient("1", issuer="SOUTH"), Patient("1")
    assert len(set(groups(north, plain))) == 1
    assert len(set(groups(north, plain, south, north))) == 3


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
