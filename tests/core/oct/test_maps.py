import cv2
import numpy as np
import pytest
import tifffile
from hypothesis import given, settings
from hypothesis import strategies as st

from maculamap.arrays import resize_square
from maculamap.errors import MapError, UnknownScaleError
from maculamap.geometry.grid import Grid
from maculamap.oct.form import MapForm, MapKind, custom_scale, named_scale, scale_from_bar
from maculamap.oct.maps import MAX_MAP_PX, OctMap
from maculamap.oct.reading import read_oct_map
from maculamap.thickness.colours import TOPCON
from maculamap.thickness.illustrations import illustrations
from support import bump, overlay_of, sample_rgb, save

TRUTH = bump(0.3, 0.4) - bump(0.7, 0.7, base_um=0, height_um=110)
RADIUS_PX = np.hypot(*np.mgrid[-63.5:64, -63.5:64])
JET = named_scale("jet", (100, 600))


def painted(thickness_um=TRUTH, scale=TOPCON, size_px=128):
    return np.ascontiguousarray(scale.paint(resize_square(thickness_um, size_px))[..., :3])


def with_grid(rgb, colour):
    side = len(rgb)
    for share in 1 / 14, 3 / 14, 6 / 14:
        cv2.circle(rgb, (side // 2,) * 2, round(side * share), colour, 1, cv2.LINE_AA)
    for across, down in (0.25, 0.45), (0.45, 0.75), (0.68, 0.5):
        place = round(across * side), round(down * side)
        cv2.putText(rgb, "288", place, cv2.FONT_HERSHEY_SIMPLEX, 0.6, colour, 2, cv2.LINE_AA)
    return rgb


def errors_um(path, form=None, truth=TRUTH):
    read = read_oct_map(path, form or MapForm(scale=TOPCON)).on(Grid(128))
    assert (read.shape, read.dtype) == ((128, 128), np.float32)
    return np.abs(read - truth)


def sheet(values, delimiter=",", mark="."):
    return [delimiter.join(f"{v:.1f}".replace(".", mark) for v in row) for row in values]


@pytest.mark.parametrize(
    ("name", "write"),
    [
        ("a.npy", lambda path: np.save(path, TRUTH[None].astype(">f8"))),
        ("a.npz", lambda path: np.savez(path, thickness_um=TRUTH, quality=np.ones(3))),
        ("a.png", lambda path: cv2.imwrite(path, TRUTH.round().astype(np.uint16))),
        ("b.png", lambda path: cv2.imwrite(path, np.dstack([TRUTH] * 3).astype(np.uint16))),
        ("a.tif", lambda path: tifffile.imwrite(path, TRUTH.astype(np.uint16))),
        ("b.tif", lambda path: tifffile.imwrite(path, np.repeat(TRUTH, 4, axis=1))),
        ("a.csv", lambda path: np.savetxt(path, TRUTH, delimiter=",")),
        ("a.txt", lambda path: np.savetxt(path, TRUTH, header="ILM to RPE")),
    ],
)
def test_every_form_gives_the_same_map_with_no_settings(tmp_path, name, write):
    write(tmp_path / name)
    assert errors_um(tmp_path / name, MapForm()).max() < 2


def test_a_rainbow_is_read_only_in_a_scale_that_was_stated(tmp_path):
    other_device = named_scale("topcon", (100, 600))
    path = save(tmp_path / "a.png", painted(scale=other_device, size_px=300))
    with pytest.raises(UnknownScaleError, match="rainbow"):
        read_oct_map(path)
    assert errors_um(path, MapForm(scale=other_device)).max() < 3


@pytest.mark.parametrize(
    "lines",
    [
        ["\ufeffMacula; 7 mm", "", *sheet(TRUTH, ";", ","), ";" * 127],
        [line + "\t" for line in sheet(TRUTH, "\t")],
        [",".join(map(str, range(128))), *sheet(TRUTH)],
        [",".join(f"x{n}" for n in range(128)), *sheet(TRUTH)],
        [f"{line},{n},checked" for n, line in enumerate(sheet(TRUTH))],
        [line.replace("2", "\uff12") for line in sheet(TRUTH)],
        [f"B-scan {n},{line}" for n, line in enumerate(sheet(TRUTH))],
        [
            "y/x," + ",".join(f"{x:.2f}" for x in np.linspace(-3.5, 3.5, 128)),
            *(f"{n * 55},{line}" for n, line in enumerate(sheet(TRUTH))),
        ],
    ],
)
def test_a_sheet_as_people_save_it(tmp_path, lines):
    (tmp_path / "a.csv").write_text("\r\n".join(lines), "utf-8")
    assert errors_um(tmp_path / "a.csv").max() < 0.1


def test_an_even_slope_is_no_header_and_thousands_are_no_decimals(tmp_path):
    slope = np.tile(np.arange(128) * 7.0 + 200, (128, 1))
    (tmp_path / "a.csv").write_text("\n".join(";".join(f"{v:,.0f}" for v in r) for r in slope))
    assert errors_um(tmp_path / "a.csv", truth=slope).max() == 0


def test_unscanned_zeros_have_no_value_and_pull_nothing_down(tmp_path):
    values = np.full((128, 512), 300, np.uint16)
    values[:, :61], values[:8] = 0, 65535
    np.save(tmp_path / "a.npy", values)
    errors = errors_um(tmp_path / "a.npy", truth=300)
    assert np.isnan(errors[:, :15]).all()
    assert np.isnan(errors[:8]).all()
    assert errors[8:, 15:].max() < 0.01


@pytest.mark.parametrize("ink", [(0, 0, 0), (255, 255, 255), (128, 128, 128), (0, 0, 255)])
@pytest.mark.parametrize("paper", [0, 255])
def test_strokes_and_surroundings_of_a_colour_map_are_not_thickness(tmp_path, ink, paper):
    rgb = with_grid(painted(size_px=400), ink)
    rgb[np.hypot(*np.mgrid[-200:200, -200:200]) > 195] = paper
    errors = errors_um(save(tmp_path / "a.jpg", rgb, cv2.IMWRITE_JPEG_QUALITY, 85))
    assert np.isnan(errors[RADIUS_PX > 65]).all()
    assert errors[RADIUS_PX < 60].mean() < 3
    assert errors[RADIUS_PX < 60].max() < 45


@pytest.mark.parametrize("ink", [(255, 255, 0), (0, 255, 255), (255, 160, 0)])
@pytest.mark.parametrize(
    ("side", "boldness", "suffix"), [(128, 1, "png"), (400, 3, "jpg"), (512, 4, "png")]
)
def test_a_name_in_the_scales_own_colours_is_not_thickness(tmp_path, ink, side, boldness, suffix):
    truth = illustrations()["Healthy pit"]
    rgb, place = painted(truth, size_px=side), (side // 12, side // 6)
    cv2.putText(rgb, "SMITH John", place, cv2.FONT_HERSHEY_SIMPLEX, side / 256, ink, boldness)
    errors = errors_um(save(tmp_path / f"a.{suffix}", rgb), truth=truth)
    assert errors.max() < 15


@pytest.mark.parametrize(
    "truth",
    [
        illustrations()["Macular hole"],
        320 - 150 * np.exp(-(RADIUS_PX**2) / (2 * 2.0**2)),
        np.minimum(150 + 25 * RADIUS_PX, 330),
    ],
)
def test_a_steep_pit_or_a_hole_is_no_stroke(tmp_path, truth):
    errors = errors_um(save(tmp_path / "a.png", painted(truth)), truth=truth)
    assert errors.max() < 10


def test_the_ends_of_the_scale_are_thickness_where_the_colours_lead_up_to_them(tmp_path):
    truth = bump(0.02, 0.3, height_um=500) - bump(0.7, 0.7, base_um=0, height_um=400)
    errors = errors_um(save(tmp_path / "a.png", painted(truth)), truth=truth.clip(0, 500))
    assert errors.max() < 15


def test_a_margin_all_round_is_pointed_out(tmp_path):
    rgb = np.pad(painted(), ((16, 16), (16, 16), (0, 0)), constant_values=255)
    assert (
        "blank margin"
        in read_oct_map(save(tmp_path / "a.png", rgb), MapForm(scale=TOPCON)).description
    )


def test_matplotlibs_jet_is_told_from_opencvs(tmp_path):
    from matplotlib import colormaps

    path = save(tmp_path / "a.png", colormaps["jet"]((TRUTH - 100) / 500, bytes=True)[..., :3])
    assert errors_um(path, MapForm(scale=JET)).mean() < 1.5


@pytest.mark.parametrize("ink", [(255, 255, 255), (140, 140, 140), (255, 0, 0)])
def test_an_overlay_is_told_from_its_pixels_and_its_frame_is_blank(tmp_path, ink):
    rgb = with_grid(overlay_of(resize_square(TRUTH, 384), 20), ink)
    rgb[:30] = 0
    read = read_oct_map(save(tmp_path / "a.png", rgb))
    assert read.description.startswith("Topcon overlay, with a blank margin")
    assert read.overlay.shape == (128, 128, 3)
    assert np.isnan(read.thickness_um[:10]).all()
    assert np.abs(read.thickness_um - TRUTH)[11:].mean() < 4


@pytest.mark.parametrize("ink", [(0, 0, 90), (90, 0, 0), (0, 0, 0)])
def test_a_name_in_dark_ink_on_an_overlay_is_not_thickness(tmp_path, ink):
    truth = illustrations()["Healthy pit"]
    rgb = overlay_of(resize_square(truth, 384), 20).copy()
    cv2.putText(rgb, "SMITH John", (40, 70), cv2.FONT_HERSHEY_SIMPLEX, 1, ink, 2)
    assert errors_um(save(tmp_path / "a.png", rgb), truth=truth).max() < 20


def test_other_scales_are_read_once_they_are_given(tmp_path):
    bar = JET.paint(np.linspace(600, 100, 200)[:, None].repeat(12, axis=1))[..., :3]
    two_tone = custom_scale([100, 300, 500], ["navy", "#ffcc00", "rgb(200, 0, 80)"])
    for used, told in (JET, JET), (JET, scale_from_bar(bar, (100, 600))), (two_tone, two_tone):
        path = save(tmp_path / "a.png", painted(scale=used))
        assert errors_um(path, MapForm(scale=told)).max() < 4


@pytest.mark.parametrize(("factor", "hint"), [(0.001, "1000 if"), (10, "0.1 if")])
def test_other_units_are_named_and_then_read(tmp_path, factor, hint):
    np.save(tmp_path / "a.npy", TRUTH * factor)
    with pytest.raises(MapError, match=hint):
        read_oct_map(tmp_path / "a.npy")
    assert errors_um(tmp_path / "a.npy", MapForm(um_per_unit=1 / factor)).max() < 0.01


@pytest.mark.parametrize(
    ("name", "write", "cause"),
    [
        ("a.png", lambda path: save(path, painted(scale=JET)), "look like the jet"),
        ("a.png", lambda path: save(path, painted(scale=named_scale("jet", (0, 1200)))), "jet"),
        ("a.png", lambda path: save(path, sample_rgb()), "give its colour scale"),
        ("a.png", lambda path: cv2.imwrite(path, (TRUTH / 2).astype(np.uint8)), "256 grey"),
        (
            "a.png",
            lambda path: save(path, np.pad(painted(), ((0, 0), (0, 9), (0, 0)))[9:, :]),
            "crop it",
        ),
        ("a.npy", lambda path: np.save(path, np.array([{}])), "other things than numbers"),
        ("a.npy", lambda path: np.save(path, np.ones((20, 20, 20))), "20 by 20 by 20"),
        ("a.npy", lambda path: np.save(path, np.zeros((20, 20))), "no values"),
        ("a.npy", lambda path: path.write_bytes(b"\x93NUMPY\x01\x00"), "damaged"),
        ("a.npz", lambda path: np.savez(path, thickness_um=TRUTH, stages_um=TRUTH), "an estimate"),
        ("a.csv", lambda path: path.write_text("x,y,um\n" * 99), "a grid"),
        ("a.csv", lambda path: path.write_text("\n".join(sheet(TRUTH))[:-300]), "Line 128 has"),
        ("a.csv", lambda path: path.write_text("about " + "\n".join(sheet(TRUTH))), "Line 1 has"),
        ("a.csv", lambda path: None, "no such file|not (find|found)"),
    ],
)
def test_what_cannot_be_read_in_one_way_names_the_cause(tmp_path, name, write, cause):
    write(tmp_path / name)
    with pytest.raises(MapError, match=cause):
        read_oct_map(tmp_path / name)


def test_a_form_that_does_not_fit_the_picture_is_refused(tmp_path):
    path = save(tmp_path / "a.png", painted())
    for form in MapForm(MapKind.OVERLAY), MapForm(MapKind.MICROMETRES), MapForm(scale=JET):
        with pytest.raises(MapError, match="colour"):
            read_oct_map(path, form)


@settings(max_examples=25)
@given(
    st.floats(4, 9),
    st.floats(0.42, 0.58),
    st.floats(0.42, 0.58),
    st.booleans(),
    st.integers(96, 256),
)
def test_a_laid_map_keeps_its_millimetres(field_mm, across, down, mirrored, size_px):
    oct_map = OctMap(resize_square(bump(0.3, 0.4), size_px), field_mm=field_mm)
    laid = oct_map.flipped((1,) * mirrored).on(Grid(128), (across, down))
    row, column = np.unravel_index(np.nanargmax(laid), laid.shape)
    expected = across + (0.2 if mirrored else -0.2) * field_mm / 7, down - 0.1 * field_mm / 7
    assert (np.array([column, row]) + 0.5) / 128 == pytest.approx(expected, abs=0.01)
    spans = [min(1, c + field_mm / 14) - max(0, c - field_mm / 14) for c in (across, down)]
    assert np.isfinite(laid).mean() == pytest.approx(np.prod(spans), abs=0.02)


@pytest.mark.parametrize(
    ("shape", "side"), [((49, 49), 49), ((25, 200), 200), ((128, 1024), MAX_MAP_PX)]
)
def test_a_map_keeps_its_own_resolution_up_to_a_bound(tmp_path, shape, side):
    np.save(tmp_path / "a.npy", np.full(shape, 280.0))
    assert read_oct_map(tmp_path / "a.npy").grid == Grid(side, 7)


def test_a_detail_finer_than_the_estimates_grid_is_kept_and_averaged_when_compared(tmp_path):
    stripes = np.tile([200.0, 300.0], (256, 128))
    np.save(tmp_path / "a.npy", stripes)
    oct_map = read_oct_map(tmp_path / "a.npy")
    assert np.array_equal(oct_map.thickness_um, stripes)
    for size_px in 128, 32:
        assert oct_map.on(Grid(size_px)) == pytest.approx(250, abs=0.01)


@pytest.mark.parametrize("axes", [(), (0,), (1,), (0, 1)])
def test_an_off_centre_fovea_lands_on_the_grids_fovea(axes):
    laid = OctMap(bump(0.3, 0.4), field_mm=6, fovea=(0.3, 0.4)).flipped(axes).on(Grid(65))
    assert np.unravel_index(np.nanargmax(laid), laid.shape) == (32, 32)


def test_a_damaged_picture_is_called_a_map_by_its_id(tmp_path):
    path = save(tmp_path / "photo.png", painted())
    path.write_bytes(path.read_bytes()[:200])
    with pytest.raises(MapError, match="export the map again") as raised:
        read_oct_map(path)
    assert raised.value.id == "damaged"
