"""Input that would hang a reader, or exhaust its stack or memory, gets a sentence."""

import os
import shutil

import pytest

from maculamap.bundles.bundle import open_bundle
from maculamap.bundles.manifest import LITERT_FILE, MANIFEST_FILE, LandmarkManifest
from maculamap.datasets.settings import read_settings
from maculamap.errors import MaculaMapError
from maculamap.oct.reading import read_oct_map
from maculamap.photos.folders import MAX_DEPTH, photo_paths
from maculamap.photos.reading import load_photo
from maculamap.studies.records import AnswerLog, Brief, read_record
from maculamap.studies.score_files import read_ratings
from maculamap.tables.rows import read_table
from maculamap.training.recipes.loading import load_recipe
from maculamap_resources import LANDMARK_MODEL
from systems import not_on_windows

DEEP = "[" * 100_000 + "]" * 100_000
TOML_READERS = {
    "dataset.toml": lambda path: read_settings(path.parent),
    "a.toml": lambda path: load_recipe(str(path)),
}
JSON_READERS = {
    MANIFEST_FILE: lambda path: open_bundle(path.parent, LandmarkManifest),
    "brief.json": lambda path: read_record(path, Brief),
    "a.jsonl": lambda path: AnswerLog(path.parent),
}
READERS = (
    {"a.jpg": load_photo, "a.npy": read_oct_map, "a.csv": read_ratings}
    | TOML_READERS
    | JSON_READERS
)


def padded(path, start, size_bytes):
    path.write_bytes(start)
    os.truncate(path, size_bytes)
    return path


@not_on_windows("Its folders hold no pipes")
@pytest.mark.parametrize("name", READERS)
def test_a_named_pipe(name, tmp_path):
    os.mkfifo(tmp_path / name)
    with pytest.raises((MaculaMapError, OSError), match="pipe or a device"):
        READERS[name](tmp_path / name)


@not_on_windows("It would really write the gigabytes")
@pytest.mark.parametrize("name", READERS)
def test_a_file_of_gigabytes(name, tmp_path):
    with pytest.raises((MaculaMapError, OSError), match="over the limit"):
        READERS[name](padded(tmp_path / name, b"", 3 * 10**9))


def test_a_network_of_gigabytes(tmp_path):
    shutil.copy(LANDMARK_MODEL / MANIFEST_FILE, tmp_path)
    padded(tmp_path / LITERT_FILE, b"", 3 * 10**9)
    with pytest.raises(MaculaMapError, match="over the limit of 1,500 megabytes"):
        open_bundle(tmp_path, LandmarkManifest).read(LITERT_FILE)


def test_a_dicom_of_zeros(tmp_path):
    with pytest.raises(MaculaMapError, match="damaged"):
        load_photo(padded(tmp_path / "a.dcm", bytes(128) + b"DICM", 300_000_000))


@pytest.mark.parametrize("name", TOML_READERS)
@pytest.mark.parametrize(
    "text",
    [f"a = {DEEP}", "a." * 100_000 + "a = 1", f"[{'a.' * 5000}a]"],
    ids=["list", "key", "table"],
)
def test_deep_toml(name, text, tmp_path):
    (tmp_path / name).write_text(text)
    with pytest.raises(MaculaMapError, match="nested too deeply"):
        READERS[name](tmp_path / name)


@pytest.mark.parametrize("name", JSON_READERS)
def test_deep_json(name, tmp_path):
    (tmp_path / name).write_text(f'{{"a": {DEEP}}}\n')
    with pytest.raises(MaculaMapError, match="nested too deeply"):
        READERS[name](tmp_path / name)


def test_folders_too_deep_are_named_and_the_rest_is_listed(tmp_path):
    deepest = tmp_path.joinpath(*"d" * MAX_DEPTH)
    (deepest / "d" / "d").mkdir(parents=True)
    (deepest / "a.jpg").touch()
    assert photo_paths([tmp_path]) == [deepest / "a.jpg", deepest / "d"]
    with pytest.raises(MaculaMapError, match="over 50 deep"):
        load_photo(deepest / "d")


def test_a_scores_table_with_too_many_graders(tmp_path):
    (tmp_path / "a.csv").write_text(
        "grader,case,score\n" + "".join(f"{n},1,2\n" for n in range(101))
    )
    with pytest.raises(MaculaMapError, match="limit of 100 graders"):
        read_ratings(tmp_path / "a.csv")


@pytest.mark.parametrize("rounded", ["4.00123E+11", '"4,00123E+11"', "4e+11"])
def test_an_id_that_a_spreadsheet_rounded_is_refused_and_a_number_is_not(rounded, tmp_path):
    (tmp_path / "a.csv").write_text(f"patient,size,code,whole\n{rounded},1.5E+02,4E11,4.017E+03\n")
    (row,) = read_table(tmp_path / "a.csv", ["patient"])
    assert (row.number("size"), row.text("code")) == (150, "4E11")
    assert row.text("whole") == "4017"
    with pytest.raises(MaculaMapError, match=r"Line 2 .* rounded"):
        row.text("patient")
