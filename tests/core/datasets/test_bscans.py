import pytest

from maculamap import Eye
from maculamap.datasets.bscans import has_bscans, read_bscans, ring_pooling
from maculamap.errors import DatasetError
from maculamap.geometry.grid import Grid
from support import save

HEADER = "file,patient,series,centre_um,inner_um,outer_um\n"


@pytest.fixture
def folder(tmp_path, rgb):
    for name, pixels in ("left", rgb), ("right", rgb[:, ::-1]), ("dark", rgb // 9):
        save(tmp_path / "photos" / f"{name}.jpg", pixels)
    return tmp_path


@pytest.mark.parametrize("size_px", [32, 128])
def test_rings_are_pooled_by_area(size_px):
    """The mean of the squared radius between two circles is half the sum of their own."""
    pooling, squares = ring_pooling(size_px), Grid(size_px).distances_mm().ravel() ** 2
    assert pooling.sum(axis=1) == pytest.approx([1, 1, 1])
    assert pooling @ squares == pytest.approx([0.125, 1.25, 4.25], abs=0.015)


def test_each_usable_photo_gets_its_rings_and_its_findings(folder):
    assert not has_bscans(folder)
    rows = "left.jpg,007,A,412,380.5,300\nright.jpg,7,B,250,310,280\ndark.jpg,8,A,250,310,280\n"
    (folder / "thickness.csv").write_text(HEADER + rows)
    (folder / "photos.csv").write_text(
        "file,oct_dme,retinopathy\nright.jpg,0,None\nleft.jpg,1,NPDR\n"
    )
    assert has_bscans(folder)
    eyes = list(read_bscans([folder]))
    assert [(e.eye, e.series, e.rings_um, e.has_oedema, e.has_retinopathy) for e in eyes] == [
        (Eye.OS, "A", (412, 380.5, 300), True, True),
        (Eye.OD, "B", (250, 310, 280), False, False),
    ]
    assert eyes[0].patient == eyes[1].patient


def test_a_table_of_findings_is_optional_and_a_european_spreadsheet_reads_the_same(folder):
    table = "File;Patient ID;centre_um;inner_um;outer_um\r\nleft.jpg;P1;412;380,5;300\r\n"
    (folder / "thickness.csv").write_text(table, "utf-8-sig")
    (eye,) = read_bscans([folder])
    assert (eye.rings_um, eye.has_oedema) == ((412, 380.5, 300), False)


@pytest.mark.parametrize(
    ("row", "cause"),
    [
        ("left.jpg,1,A,0.25,0.31,0.28", "needs a thickness of"),
        ("left.jpg,1,A,999,310,280", "needs a thickness of"),
        ("left.jpg,1,A,250,,280", "has no inner_um"),
        ("left.jpg,,A,250,310,280", "has no patient"),
        ("absent.jpg,1,A,250,310,280", r"absent\.jpg"),
    ],
)
def test_a_faulty_row_is_refused_with_its_cause(row, cause, folder):
    (folder / "thickness.csv").write_text(HEADER + row)
    with pytest.raises(DatasetError, match=cause):
        list(read_bscans([folder]))


@pytest.mark.parametrize(
    ("row", "expected"),
    [("LEFT,TRUE,n/a", (True, False)), ("left.JPG,Y,1", (True, True)), ("left,n,No DR", (0, 0))],
)
def test_findings_are_read_in_any_spelling(row, expected, folder):
    (folder / "thickness.csv").write_text(f"{HEADER}left.jpg,1,A,412,380,300")
    (folder / "photos.csv").write_text(f"file,oct_dme,retinopathy\n{row}")
    (eye,) = read_bscans([folder])
    assert (eye.has_oedema, eye.has_retinopathy) == expected


def test_an_unclear_finding_is_not_taken_for_a_dry_eye(folder):
    (folder / "thickness.csv").write_text(f"{HEADER}left.jpg,1,A,412,380,300")
    (folder / "photos.csv").write_text("file,oct_dme\nleft.jpg,present")
    with pytest.raises(DatasetError, match="present for oct_dme"):
        list(read_bscans([folder]))
