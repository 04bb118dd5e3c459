import pytest

from maculamap.datasets.fingerprints import KnownPhotos, fingerprint
from maculamap.datasets.pairs import read_pairs, visit_weights
from maculamap.datasets.tables import Row
from maculamap.errors import DatasetError
from maculamap.evaluation.alterations import jpeg_round_trip
from maculamap.photos.photo import Patch
from support import make_pairs


@pytest.fixture(scope="module")
def dataset(tmp_path_factory):
    return make_pairs(tmp_path_factory.mktemp("pairs"), patients=2)


def read(dataset, text):
    (dataset / "pairs.csv").write_bytes(text if isinstance(text, bytes) else text.encode())
    return read_pairs(dataset)


@pytest.mark.parametrize(
    "text",
    [
        "\ufefffile,patient\r\n000.png,P1\u00a0\0\r\n001.png,P2\r\n",
        "Clinic pairs;\n\n File ;PATIENT\n001.PNG; P2\n;\n000;p1\n",
        'patient\tfile\n"P1"\tfundus\\000.jpg\nP2\t001.png',
    ],
)
def test_a_table_as_spreadsheets_save_it(dataset, text):
    assert [(pair.stem, pair.patient) for pair in read(dataset, text)] == [
        ("000", "p1"),
        ("001", "p2"),
    ]


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("name\n000.png\n", "columns file"),
        ("file,patient\n000.png,\n001.png,P1\n", "Line 2 of pairs.csv has no patient"),
        ("file,patient\n000.png,Smith, J\n", "more cells"),
        ("file,patient\n009.png,P1\n", "009.png, which is missing"),
        ("file,patient\n000.png,P1\n000.png,P2\n", "a second time"),
        ("file,patient\n", "no pairs"),
        ("file,patient\n000.png,Zoë\n".encode("cp1252"), "CSV UTF-8"),
    ],
)
def test_a_faulty_table_names_the_cause(dataset, text, cause):
    with pytest.raises(DatasetError, match=cause):
        read(dataset, text)


def test_decimal_commas_are_read_unless_they_could_be_thousands():
    row = Row("Line 2", {"x": "373,5", "y": "1,234"})
    assert row.number("x") == 373.5
    with pytest.raises(DatasetError, match="1,234"):
        row.number("y")


def test_an_eye_counts_once_however_often_it_was_seen(dataset):
    pairs = read(dataset, "file,patient,eye_id\n000,A,R\n001,A,R\n002,B,R\n")
    assert visit_weights(pairs) == pytest.approx([0.25, 0.25, 0.5])


def test_a_fingerprint_survives_recompression_and_tells_photos_apart(dataset):
    crops = [pair.crop for pair in read(dataset, "file,patient\n000,A\n001,A\n002,B\n")]
    known = KnownPhotos([fingerprint(crop) for crop in crops[:2]])
    assert known.find(fingerprint(Patch(jpeg_round_trip(crops[1].rgb, 70), crops[1].inside))) == 1
    assert known.find(fingerprint(crops[2])) is None
