from collections import defaultdict

import cv2
import numpy as np
import pytest
from scipy.cluster.hierarchy import DisjointSet

from maculamap.arrays import blur, jpeg_round_trip
from maculamap.datasets.fingerprints import KnownPhotos, augmented_hashes, fingerprint
from maculamap.datasets.listing import ListedPair
from maculamap.datasets.pairs import open_dataset
from maculamap.datasets.repeats import Repeat, find_visits, vessels_of
from maculamap.datasets.settings import DatasetSettings, find_crop
from maculamap.datasets.splits import group
from maculamap.errors import DatasetError, RefusalError
from maculamap.geometry.shapes import Point, Square
from maculamap.photos.photo import Patch, Photo
from maculamap.photos.reading import load_photo
from maculamap.progress import progress_bar
from maculamap.tables.rows import Row
from support import bump, make_pairs, overlay_of, save


@pytest.fixture(scope="module")
def dataset(tmp_path_factory):
    return make_pairs(tmp_path_factory.mktemp("pairs"), patients=2)


def read(dataset, text):
    (dataset / "pairs.csv").write_bytes(text if isinstance(text, bytes) else text.encode())
    return list(open_dataset(dataset).pairs())


@pytest.mark.parametrize(
    "text",
    [
        "\ufefffile,patient\r\n000.png,P1\u00a0\0\r\n001.png,P2\r\n",
        "Clinic pairs;\n\n File ;PATIENT\n001.PNG; P2\n;\n000;p1\n",
        "Image;Hospital Number;Größe\n000;P1;1,5\n001;P2;2,5".encode("cp1252"),
        "file\tpatient\n000\tP1\n001\tP2".encode("utf-16"),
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
        ("file,patient,site\n000.png,Smith, J,\n001.png,P2,\n", "more cells"),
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


def test_a_fingerprint_survives_recompression_and_tells_photos_apart(dataset):
    crops = [pair.crop for pair in read(dataset, "file,patient\n000,A\n001,A\n002,B\n")]
    known = KnownPhotos([fingerprint(crop) for crop in crops[:2]])
    assert known.find(fingerprint(Patch(jpeg_round_trip(crops[1].rgb, 70), crops[1].inside))) == 1
    assert known.find(fingerprint(crops[2])) is None


def test_a_flipped_copy_is_known_but_never_taken_for_the_photo_itself(dataset):
    crops = [pair.crop for pair in read(dataset, "file,patient\n000,A\n001,B\n")]
    known = KnownPhotos([fingerprint(crops[0])])
    for axes in 0, 1, (0, 1):
        turned = [Patch(np.flip(crop.rgb, axes), crop.inside) for crop in crops]
        found = [
            (known.find(fingerprint(one)), known.recognise(augmented_hashes(one))) for one in turned
        ]
        assert found == [(None, 0), (None, None)]


def test_a_photo_is_recognised_when_its_crop_has_moved(rgb):
    photo = load_photo(rgb)
    known = KnownPhotos([fingerprint(photo.patch(Square(Point(352, 350), 355), 128))])
    near, far = (photo.patch(Square(Point(352 + px, 342), 372), 128) for px in (11, 60))
    assert known.find(fingerprint(near)) is None
    assert (known.recognise(augmented_hashes(near)), known.recognise(augmented_hashes(far))) == (
        0,
        None,
    )


def test_labels_and_names_that_a_spreadsheet_made_into_numbers(dataset):
    pairs = read(dataset, "File name,Patient ID,Eye\n0,007,R\n1,7.0,OD\n2,70,L\n")
    assert [(pair.stem, pair.eye_id) for pair in pairs] == [
        ("000", "7/od"),
        ("001", "7/od"),
        ("002", "70/os"),
    ]
    assert [pair.oct_map.eye for pair in pairs] == ["OD", "OD", "OS"]


def revisit(path, seed):
    """The same eye, a little shifted, turned and magnified, in other light."""
    rng, rgb = np.random.default_rng(seed), load_photo(path).overview
    matrix = cv2.getRotationMatrix2D((64, 64), rng.uniform(-4, 4), rng.uniform(0.97, 1.03))
    matrix[:, 2] += rng.uniform(-10, 10, 2)
    moved = cv2.warpAffine(rgb, matrix, (128, 128), borderMode=cv2.BORDER_REFLECT)
    return np.clip(moved * 0.8 + rng.normal(0, 3, rgb.shape), 0, 255).astype(np.uint8)


@pytest.fixture
def with_repeats(tmp_path):
    photos = make_pairs(tmp_path, patients=12) / "fundus"
    save(photos / "010.png", revisit(photos / "000.png", 0))
    save(photos / "020.png", revisit(photos / "000.png", 1))
    save(photos / "015.png", load_photo(photos / "004.png").overview[:, ::-1])
    return tmp_path


def shared_groups(dataset):
    groups = defaultdict(list)
    for placed in dataset.place():
        groups[placed.patient].append(int(placed.listed.stem))
    return list(groups.values())


def test_without_a_table_the_photos_of_one_eye_stay_together(with_repeats):
    (with_repeats / "pairs.csv").unlink()
    dataset = open_dataset(with_repeats)
    assert [group for group in shared_groups(dataset) if len(group) > 1] == [[0, 10, 20], [4, 15]]
    assert "24 pairs are of 21 eyes" in dataset.notes[0]


def test_patients_who_share_an_eye_count_as_one(with_repeats):
    dataset = open_dataset(with_repeats)
    larger = [group for group in shared_groups(dataset) if len(group) > 2]
    assert larger == [[0, 1, 10, 11, 20, 21], [4, 5, 14, 15]]
    assert "12 patients of pairs.csv count as 9" in dataset.notes[0]


def test_weak_matches_cannot_chain_all_eyes_into_one():
    """Dust on the sensor makes every photo a little like every other."""
    rng, inside = np.random.default_rng(0), np.ones((128, 128), bool)
    dust, *eyes = (blur(rng.normal(0, 30, (128, 128)), 1) for _ in range(61))
    crops = [Patch(np.dstack([120 + eye + 0.5 * dust] * 3).astype("u1"), inside) for eye in eyes]
    links = find_visits([vessels_of(crop) for crop in crops], [], progress_bar)
    unions = DisjointSet(range(len(crops)))
    for link in links:
        unions.merge(link.first, link.second)
    assert 2 <= max(map(len, unions.subsets())) <= 10


def test_a_borderless_photo_is_a_crop_only_around_its_fovea(rgb):
    centred, temporal = (
        Photo.from_rgb(rgb[175:525, left : left + 350].copy()) for left in (177, 260)
    )
    assert find_crop(centred, DatasetSettings(), None) == (centred.central_square, False)
    with pytest.raises(RefusalError, match="fovea_x"):
        find_crop(temporal, DatasetSettings(), None)


def test_whole_photos_are_cropped_or_left_out_and_counted(tmp_path, rgb, estimate):
    photos = {
        "found": rgb,
        "borderless": rgb[130:570, 70:510],
        "blank corner": estimate.macula.patch.rgb
        * (np.add(*np.indices((128, 128))) > 30)[..., None],
        "by hand": rgb,
        "blurred": blur(rgb, 25),
    }
    for name, pixels in photos.items():
        save(tmp_path / "fundus" / f"{name}.png", pixels)
        save(tmp_path / "heightmap" / f"{name}.png", overlay_of(bump(0.5, 0.5), 10))
    rows = [f"{name},{'300,310,200' if name == 'by hand' else ''}" for name in photos]
    (tmp_path / "pairs.csv").write_text("\n".join(["file,fovea_x,fovea_y,crop_size", *rows]))
    dataset = open_dataset(tmp_path)
    squares = {placed.listed.stem: placed.square for placed in dataset.place()}
    assert squares.pop("borderless").size_px == pytest.approx(squares["found"].size_px, rel=0.05)
    assert squares == {
        "found": estimate.macula.crop,
        "blank corner": Square(Point(64, 64), 128),
        "by hand": Square(Point(300, 310), 200),
    }
    assert len(list(dataset.pairs())) == 4
    assert "1 whose photo is unreadable or was refused" in dataset.notes[-1]


def test_settings_say_what_the_maps_cannot(tmp_path):
    maps = make_pairs(tmp_path, patients=1) / "heightmap"
    for file in list(maps.iterdir()):
        np.save(file.with_suffix(".npy"), bump(0.2, 0.5) / 1000)
        file.unlink()
    with pytest.raises(DatasetError, match=r"1000 if they are millimetres.*um_per_unit"):
        list(open_dataset(tmp_path).pairs())
    (tmp_path / "dataset.toml").write_text(
        'um_per_unit = 1000\nfield_mm = 6\nmirrored = true\noct_device = "Cirrus"\ncredits = "Us"'
    )
    dataset = open_dataset(tmp_path)
    pair = next(dataset.pairs())
    truth_um = pair.truth_um
    assert pair.oct_map.field_mm == 6
    assert pair.oct_map.thickness_um == pytest.approx(bump(0.8, 0.5), abs=0.01)
    assert (dataset.oct_device, dataset.credits) == ("Cirrus", ("Us",))
    assert np.isfinite(truth_um).mean() == pytest.approx(36 / 49, abs=0.01)
    assert np.nanargmax(truth_um[64]) == pytest.approx(64 + 0.3 * 128 * 6 / 7, abs=1.5)


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("feild_mm = 6", "unknown field `feild_mm`"),
        ("field_mm = 6000", "field_mm"),
        ('scale = "jet"', "limits_um"),
        ('scale = "rainbow"', "no colour scale named rainbow"),
        ('colours = ["red", "blue", "red"]\nstops_um = [0, 250, 500]', "one colour for very"),
        ('colour_bar = "bar.png"\nlimits_um = [0, 500]', "bar.png: The file cannot be read"),
    ],
)
def test_faulty_settings_name_the_cause(tmp_path, text, cause):
    (tmp_path / "dataset.toml").write_text(text)
    with pytest.raises(DatasetError, match=cause):
        open_dataset(tmp_path)


def test_stems_may_repeat_in_subfolders(tmp_path):
    make_pairs(tmp_path, patients=1)
    for kind in "fundus", "heightmap":
        for name, patient in ("000", "a"), ("001", "b"):
            (tmp_path / kind / patient).mkdir()
            (tmp_path / kind / f"{name}.png").rename(tmp_path / kind / patient / "od.png")
    pairs = read(tmp_path, "file,patient\nfundus/a/od.png,A\nb\\od,B\n")
    assert [(pair.stem, pair.patient) for pair in pairs] == [("a/od", "a"), ("b/od", "b")]


@pytest.mark.parametrize(("matched", "patients"), [(3, 8), (9, 10)])
def test_matches_join_patients_unless_they_would_join_most(matched, patients):
    pairs = [ListedPair(str(n), None, None, f"p{n}", f"p{n}/") for n in range(10)]
    groups = group(pairs, [], [Repeat(0, n, 1.0) for n in range(1, matched)])
    assert (len(set(groups.patients)), len(groups.notes)) == (patients, 1)
