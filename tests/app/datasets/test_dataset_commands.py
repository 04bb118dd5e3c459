import shutil

import cv2
import numpy as np
import pytest
from PIL import Image
from PySide6.QtCore import QPointF, Qt
from PySide6.QtWidgets import QWidget

from driving import choose_file
from maculamap.datasets.pairs import open_dataset
from maculamap.thickness.colours import TOPCON
from maculamap_app.datasets.cut_window import CutWindow, ask_for_pages
from maculamap_app.ui.pages.marks import PagePart
from support import bump, make_pairs, overlay_of, sample_rgb, save, table_rows

PHOTO, MAP = "40,100,256,256", "400,100,256,256"
SECRET = (255, 0, 255)


def page(across, map_left=400, scale=1.0):
    rgb = np.full((500, 800, 3), 255, np.uint8)
    cv2.putText(rgb, "Jane Roe, born 1950", (40, 90), cv2.FONT_HERSHEY_SIMPLEX, 1, SECRET, 2)
    rgb[100:356, 40:296] = sample_rgb()[222:478, 250:506]
    rgb[100:356, map_left : map_left + 256] = cv2.resize(
        overlay_of(bump(across, 0.5), 10), (256, 256)
    )
    return cv2.resize(rgb, None, fx=scale, fy=scale, interpolation=cv2.INTER_AREA)


@pytest.fixture
def pages(tmp_path):
    save(tmp_path / "pages/Roe_1.png", page(0.3))
    save(tmp_path / "pages/Roe_2.jpg", page(0.7, scale=1.5))
    save(tmp_path / "pages/Voe_1.png", page(0.5, map_left=430))
    (tmp_path / "pages/Woe_1.pdf").write_bytes(b"%PDF-1.4")
    return tmp_path / "pages"


def assert_was_cut(dataset):
    key = dataset.with_name(f"{dataset.name}-key.csv").read_text("utf-8-sig").split()[1:]
    pages = dict(line.split(",") for line in key)
    pairs = sorted(open_dataset(dataset).pairs(), key=lambda pair: pages[pair.stem])
    for pair, across in zip(pairs, (0.3, 0.7), strict=True):
        assert np.abs(pair.truth_um - bump(across, 0.5)).mean() < 4
    for file in dataset.rglob("*.*"):
        assert "Roe" not in file.name
        assert b"Roe" not in file.read_bytes()
    for file in dataset.rglob("*.png"):
        assert np.abs(np.asarray(Image.open(file), int) - SECRET).sum(axis=2).min() > 150


def test_a_sound_dataset_passes_and_may_be_checked_again(run, tmp_path):
    dataset, out = make_pairs(tmp_path / "pairs", patients=2), tmp_path / "out"
    assert [run("dataset", "check", dataset, "--out", out).exit_code for _ in range(2)] == [0, 0]
    for pair in open_dataset(dataset).pairs():
        assert np.array_equal(np.load(out / f"{pair.stem}.npz")["thickness_um"], pair.truth_um)
    assert [row["patient"] for row in table_rows(out / "groups.csv")] == ["p0", "p0", "p1", "p1"]
    assert not table_rows(out / "problems.csv")
    red, green, _ = np.asarray(Image.open(out / "contact-sheet-01.png"), int)[72:].T
    assert (green > red + 50).sum() > 2 * 128**2
    assert (red > green + 50).sum() > 2 * 128**2


def test_a_check_goes_on_after_every_problem(run, tmp_path):
    dataset, out = make_pairs(tmp_path / "pairs", patients=5), tmp_path / "out"
    photos, maps = dataset / "fundus", dataset / "heightmap"
    (maps / "000.png").unlink()
    shutil.copy(maps / "001.png", maps / "=lone.png")
    (maps / "002.png").write_bytes((maps / "002.png").read_bytes()[:900])
    (photos / "003.png").write_bytes(b"")
    shutil.copy(photos / "004.png", photos / "006.png")
    shutil.copy(maps / "005.png", maps / "007.png")
    np.save(maps / "008.npy", bump(0.5, 0.5))
    with (dataset / "pairs.csv").open("a") as rows:
        rows.write("099.png,P9,E9\n009.png,Roe, J,E9\n")
    outcome = run("dataset", "check", dataset, "--out", out)
    assert outcome.exit_code == 1
    assert [(row["problem"], row["file"]) for row in table_rows(out / "problems.csv")] == [
        *[("table fault", "pairs.csv")] * 2,
        ("missing partner", "fundus/000.png"),
        ("missing partner", "heightmap/=lone.png"),
        ("ambiguous name", "fundus/008.png"),
        ("unusable photo", "fundus/003.png"),
        ("unreadable map", "heightmap/002.png"),
        ("duplicate", "fundus/006.png"),
        ("duplicate map", "heightmap/007.png"),
        ("one eye, two patients", "fundus/006.png"),
    ]
    assert "heightmap/002.png: The file is damaged" in outcome.stdout
    assert (out / "003.npz").exists()
    assert not (out / "002.npz").exists()


def test_a_copy_of_a_patients_own_pair_is_named_and_fails_no_check(run, tmp_path):
    dataset = make_pairs(tmp_path / "pairs", patients=1)
    for kind in ("fundus", "heightmap"):
        shutil.copy(dataset / kind / "000.png", dataset / kind / "001.png")
    outcome = run("dataset", "check", dataset, "--out", tmp_path / "out")
    assert (outcome.exit_code, "It is a copy of fundus/000.png" in outcome.stdout) == (0, True)


def test_a_check_asks_for_a_rainbows_scale_and_names_a_blank_margin(run, tmp_path):
    dataset, out = make_pairs(tmp_path / "pairs", patients=1), tmp_path / "out"
    save(dataset / "heightmap/000.png", TOPCON.paint(bump(0.5, 0.5))[..., :3])
    (dataset / "heightmap/001.png").unlink()
    np.save(dataset / "heightmap/001.npy", np.pad(bump(0.5, 0.5), 20))
    outcome = run("dataset", "check", dataset, "--out", out)
    assert (outcome.exit_code, "rainbow" in outcome.stdout) == (1, True)
    (dataset / "dataset.toml").write_text('scale = "topcon"')
    assert run("dataset", "check", dataset, "--out", out).exit_code == 0
    (row,) = table_rows(out / "problems.csv")
    assert (row["problem"], row["file"]) == ("blank margin", "heightmap/001.npy")


@pytest.mark.parametrize("is_outlined", [False, True])
def test_a_page_whose_scan_moved_within_its_picture_is_skipped(run, tmp_path, is_outlined):
    for name, (left, top) in {
        "a": (440, 140),
        "b": (441, 140),
        "c": (455, 140),
        "d": (440, 120),
    }.items():
        rgb = page(0.5)
        rgb[100:356, 400:656] = sample_rgb()[222:478, 250:506, 1:2]
        rgb[top : top + 128, left : left + 128] = overlay_of(bump(left / 900, 0.5), 40)
        if is_outlined:
            cv2.rectangle(rgb, (left - 1, top - 1), (left + 128, top + 128), (255, 255, 0))
        save(tmp_path / f"pages/{name}.jpg", rgb)
    options = "--out", tmp_path / "pairs", "--photo", PHOTO, "--map", "440,140,128,128"
    lines = run("dataset", "cut", tmp_path / "pages", *options).stderr.splitlines()
    assert [line[0] for line in lines if "square has moved" in line] == ["c", "d"]
    assert len(list((tmp_path / "pairs/heightmap").iterdir())) == 2


def test_a_check_never_writes_over_other_arrays(run, tmp_path):
    dataset = make_pairs(tmp_path / "pairs", patients=1)
    np.savez(tmp_path / "000.npz", mine=[1])
    for source, out in (dataset, dataset / "heightmap"), (dataset, tmp_path), (tmp_path, dataset):
        assert run("dataset", "check", source, "--out", out).exit_code == 2
    assert list(np.load(tmp_path / "000.npz")) == ["mine"]


def test_pages_become_a_dataset_without_their_names(run, pages, tmp_path):
    options = "--out", tmp_path / "pairs", "--photo", PHOTO, "--map", MAP
    outcome = run("dataset", "cut", pages, *options, "--pattern", "{name}_*")
    assert outcome.exit_code == 1
    assert "Voe_1.png: The page has another layout" in outcome.stderr
    assert "Woe_1.pdf: The file is damaged" in outcome.stderr
    assert_was_cut(tmp_path / "pairs")
    assert [row["patient"] for row in table_rows(tmp_path / "pairs/pairs.csv")] == ["P00001"] * 2


@pytest.mark.parametrize(
    ("photo", "oct_map", "cause"),
    [
        (MAP, PHOTO, "no colour fundus photo"),
        (PHOTO, "600,100,256,256", "lie within"),
        (PHOTO, "30,20,400,75", "paper or text"),
        (PHOTO, "1,2,3", "four whole numbers"),
    ],
)
def test_wrong_rectangles_leave_nothing_behind(run, pages, tmp_path, photo, oct_map, cause):
    options = "--out", tmp_path / "pairs", "--photo", photo, "--map", oct_map
    outcome = run("dataset", "cut", pages, *options)
    assert (outcome.exit_code, cause in outcome.stderr) == (2, True)
    assert list(tmp_path.iterdir()) == [pages]


def test_the_rectangles_are_marked_with_mouse_and_keys(qtbot, pages, tmp_path):
    window = CutWindow(pages, tmp_path / "pairs")
    qtbot.addWidget(window)
    with qtbot.waitExposed(window):
        window.show()
    view, left = window.view, Qt.MouseButton.LeftButton

    def at(x, y):
        return view.to_view.map(QPointF(x, y)).toPoint()

    def numbers(name):
        return [number.value() for number in window.editors[name].numbers]

    qtbot.mouseClick(view, left, pos=at(100, 200))
    assert numbers(PagePart.PHOTO) == [40, 100, 256, 256]
    assert not window.cut.isEnabled()
    qtbot.mousePress(view, left, pos=at(646, 355))
    qtbot.mouseRelease(view, left, pos=at(390, 100))
    qtbot.keyClick(view, Qt.Key.Key_Right, Qt.KeyboardModifier.ControlModifier)
    qtbot.keyClick(view, Qt.Key.Key_Down, Qt.KeyboardModifier.ShiftModifier)
    assert numbers(PagePart.MAP) == pytest.approx([400, 100, 256, 256], abs=1)
    window.turn_to(2)
    assert "will be skipped" in window.message.toPlainText()
    with qtbot.waitSignal(window.was_cut, timeout=20_000):
        qtbot.mouseClick(window.cut, left)
    assert "Pairs cut: 2. Pages skipped: 2." in window.message.toPlainText()
    assert_was_cut(tmp_path / "pairs")


def test_a_menu_opens_the_window_on_a_chosen_folder(qtbot, pages):
    parent = QWidget()
    qtbot.addWidget(parent)
    ask_for_pages(parent)
    choose_file(parent, pages, then_focus=False)
    window = parent.findChild(CutWindow)
    assert window.title.text() == "Page 1 of 4: Roe_1.png"
    window.close()
    qtbot.waitUntil(lambda: not parent.findChildren(QWidget))
