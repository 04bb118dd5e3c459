import cv2
import numpy as np
import pytest

from maculamap import Eye
from maculamap.errors import MapError, UnknownPageError
from maculamap.oct.form import MapForm, named_scale, scale_from_bar
from maculamap.oct.reading import read_oct_map, read_scans
from maculamap.oct.reports.documents import open_document
from maculamap.oct.reports.layouts import layouts_folder, mark_layout, save_layout, saved_layouts
from maculamap.oct.reports.page import Box, ReportPage
from oct_files import BAR, DAY, jpeg, macula_map, other_page, words, write_pdf
from support import save

LIMITS_UM = (50, 550)
TURBO = named_scale("turbo", LIMITS_UM)
MAP = Box(300, 150, 240, 240)


def mark(rgb, box=MAP, bar=BAR, limits_um=LIMITS_UM, width_mm=6, device="Acme 3000"):
    save_layout(mark_layout(device, ReportPage(rgb), box, Box(*bar), limits_um, width_mm))


def error_um(oct_map):
    return np.nanmean(abs(oct_map.thickness_um - macula_map(len(oct_map.thickness_um))))


@pytest.mark.parametrize("opacity", [1, 0.6, 0.35])
def test_a_page_is_read_once_its_device_is_marked(tmp_path, opacity):
    rgb = other_page(TURBO, opacity)
    path = save(tmp_path / "a.jpg", cv2.resize(rgb, None, fx=1.5, fy=1.5))
    with pytest.raises(UnknownPageError):
        read_oct_map(path)
    mark(rgb)
    oct_map = read_oct_map(path)
    assert (oct_map.device, oct_map.field_mm) == ("Acme 3000", 6)
    assert error_um(oct_map) < 3
    assert "scale 50–550 µm, 6 mm wide" in oct_map.description


def test_a_translucent_map_alone_is_read_by_its_own_bar_and_by_no_named_scale(tmp_path):
    rgb = other_page(TURBO, 0.5)
    path, scale = (
        save(tmp_path / "a.png", MAP.of(rgb)),
        scale_from_bar(Box(*BAR).of(rgb), LIMITS_UM),
    )
    assert error_um(read_oct_map(path, MapForm(scale=scale))) < 3
    with pytest.raises(MapError, match="not those of the jet scale"):
        read_oct_map(path, MapForm(scale=named_scale("jet", LIMITS_UM)))


def test_a_line_across_a_translucent_map_is_not_read_as_thickness(tmp_path):
    rgb = other_page(TURBO, 0.5)
    for line in (rgb[197:204, 300:540], rgb[150:390, 447:454]):
        line[:] = line // 2 + (0, 127, 127)
    mark(rgb)
    read_um = read_oct_map(save(tmp_path / "a.png", rgb)).thickness_um
    assert np.percentile(abs(read_um - macula_map(240))[47:54], 95) < 5


def test_a_translucent_square_is_followed_when_it_moves(tmp_path):
    mark(other_page(TURBO, 0.5))
    assert error_um(read_oct_map(save(tmp_path / "a.png", other_page(TURBO, 0.5, (340, 125))))) < 3


def test_a_map_that_is_not_square_keeps_its_shape(tmp_path):
    mark(rgb := other_page(TURBO, height_px=180), MAP._replace(height=180))
    oct_map = read_oct_map(save(tmp_path / "a.png", rgb))
    assert error_um(oct_map) < 3
    assert np.isfinite(oct_map.thickness_um).mean() == pytest.approx(0.75, abs=0.02)


def test_a_marked_pdf_gives_the_patient_eye_and_date_that_it_labels(tmp_path):
    text = words("Patient ID: 4711", 40, 30) + words("Exam.: 21/Mar/2024", 240, 30)
    page = "q 600 0 0 -450 0 550 cm /I Do Q " + text + words("OS", 500, 30)
    path = write_pdf(tmp_path / "a.pdf", (page, jpeg(other_page(TURBO))))
    drawn = open_document(path).page(0)
    scale = drawn.width / 612 * 0.75
    boxes = (box._replace(y=box.y + 400 / 3).scaled(scale, scale) for box in (MAP, Box(*BAR)))
    mark(drawn.rgb, *boxes)
    (scan,) = read_scans(path)
    details = scan.header.details
    assert (details.patient.id, details.taken, scan.oct_map.eye) == ("4711", DAY, Eye.OS)
    assert error_um(scan.oct_map) < 3


def test_a_page_with_another_bar_or_a_map_elsewhere_is_not_read(tmp_path):
    mark(other_page(TURBO))
    with pytest.raises(UnknownPageError):
        read_oct_map(save(tmp_path / "a.png", other_page(named_scale("viridis", LIMITS_UM))))
    with pytest.raises(MapError, match="no map where it was marked"):
        read_oct_map(save(tmp_path / "b.png", other_page(TURBO, corner=(20, 330))))


def test_marking_a_device_again_replaces_it():
    mark(other_page(TURBO))
    mark(other_page(TURBO), width_mm=9, device="ACME 3000")
    assert [layout.width_mm for layout in saved_layouts()] == [9]


@pytest.mark.parametrize(
    ("content", "cause"), [('{"device": ', "is damaged"), ('{"format": 2}', "is from a newer")]
)
def test_a_layout_that_cannot_be_used_is_named_where_a_page_is_refused(tmp_path, content, cause):
    mark(other_page(TURBO))
    (file,) = layouts_folder().iterdir()
    file.write_text(content)
    with pytest.raises(UnknownPageError, match=f"{file.name} {cause}"):
        read_oct_map(save(tmp_path / "a.png", other_page(TURBO)))


@pytest.mark.parametrize(
    ("changes", "cause"),
    [
        ({"box": Box(700, 150, 240, 240)}, "lie within the page"),
        ({"bar": MAP}, "colour bar alone"),
        ({"bar": (660, 100, 20, 340)}, "one colour for very different"),
        ({"limits_um": (300, 300)}, "must rise"),
        ({"width_mm": 0.6}, "width must be"),
        ({"device": ""}, "device's name"),
    ],
)
def test_wrong_marks_say_what_to_correct(changes, cause):
    with pytest.raises(MapError, match=cause):
        mark(other_page(TURBO), **changes)


def test_a_dragged_rectangle_jumps_to_the_edges_inside_a_frame():
    rgb = other_page(TURBO, 0.5)
    cv2.rectangle(rgb, (659, 139), (680, 396), (0, 0, 0))
    assert ReportPage(rgb).snapped(Box(296, 153, 247, 233)) == MAP
    assert ReportPage(rgb).snapped(Box(656, 136, 27, 264)) == pytest.approx(BAR, abs=1)
    assert ReportPage(rgb).snapped(Box(40, 400, 100, 100)) == (40, 400, 100, 100)
