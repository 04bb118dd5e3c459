import math

import numpy as np
import pytest
import trimesh

from maculamap import Eye, Point, Square
from maculamap.arrays import fill_blanks
from maculamap.photos.photo import Photo
from maculamap.thickness.colours import COLOUR_BLIND_SAFE, TOPCON
from maculamap.thickness.etdrs import EtdrsGrid, Sector, mean_over_grid, sector_means, volume_mm3
from maculamap.thickness.illustrations import illustrations
from maculamap.thickness.overlay import read_overlay
from maculamap.thickness.profiles import cross_section
from maculamap.thickness.surface import first_hit, solid_mesh, surface_mesh
from support import bump, overlay_of

GRID = EtdrsGrid(7.0)
STEPS_MM = ((np.arange(128, dtype=np.float32) + 0.5) / 128 - 0.5) * 7
X_MM, Y_MM = np.meshgrid(STEPS_MM, STEPS_MM)


@pytest.mark.parametrize("seed", range(12))
def test_a_spot_in_the_photo_lands_where_the_square_says(seed):
    rng = np.random.default_rng(seed)
    width, height = rng.integers(600, 2400, 2)
    square = Square(Point(*rng.uniform(0.4, 0.6, 2) * (width, height)), rng.uniform(150, 450))
    place = rng.uniform(0.3, 0.7, 2)
    x, y = square.point_at(*place)
    rows, columns = np.ogrid[:height, :width]
    spot = np.exp(-((columns + 0.5 - x) ** 2 + (rows + 0.5 - y) ** 2) / (square.size_px / 20) ** 2)
    photo = Photo.from_rgb(np.dstack([(spot * 255).round().astype(np.uint8)] * 3))
    weights = photo.patch(square, 128).rgb[..., 0]
    found = [
        (np.average(axis, weights=weights) + 0.5) / 128 for axis in np.indices((128, 128))[::-1]
    ]
    assert found == pytest.approx(place, abs=0.25 / 128)


@pytest.mark.parametrize("border", [0, 14, 255])
def test_the_border_is_not_retina_whatever_its_colour_or_its_writing(border):
    rgb = np.full((500, 700, 3), border, np.uint8)
    rows, columns = np.ogrid[:500, :700]
    rgb[np.hypot(rows - 250, columns - 380) < 280] = 180, 90, 40
    rgb[10:30:4, 10:90] = 250, 220, 0
    photo = Photo.from_rgb(rgb)
    assert photo.field_square.centre == pytest.approx((380, 250), abs=3)
    assert photo.field_square.size_px == pytest.approx(560, abs=10)
    assert not photo.patch(Square(Point(50, 20), 80), 32).inside.any()


def test_blanks_are_filled_from_known_pixels_alone():
    values = np.where(X_MM < 1, 200, np.nan).astype(np.float32)
    assert fill_blanks(values, X_MM < 1) == pytest.approx(200, abs=0.01)


def test_a_flat_300_um_map_has_the_textbook_volume():
    means = sector_means(np.full((128, 128), 300, np.float32), GRID)
    assert volume_mm3(mean_over_grid(means)) == pytest.approx(8.482, abs=0.001)


def test_sector_means_of_a_ramp_match_the_centroids_of_the_sectors():
    def centroid_mm(inner, outer):
        return 2 / 3 * (outer**3 - inner**3) / (outer**2 - inner**2) * math.sqrt(8) / math.pi

    means = sector_means(300 + 20 * X_MM - 10 * Y_MM, GRID)
    assert means[Sector.CENTRE] == pytest.approx(300, abs=0.01)
    assert means[Sector.OUTER_RIGHT] == pytest.approx(300 + 20 * centroid_mm(1.5, 3), abs=0.1)
    assert means[Sector.INNER_SUPERIOR] == pytest.approx(300 + 10 * centroid_mm(0.5, 1.5), abs=0.1)


@pytest.mark.parametrize("seed", range(8))
def test_mirroring_a_map_and_its_eye_leaves_every_named_sector_unchanged(seed):
    rng = np.random.default_rng(seed)
    thickness, (across, down) = rng.uniform(100, 400, (128, 128)), rng.uniform(0.46, 0.54, 2)
    right = sector_means(thickness, EtdrsGrid(7, across, down))
    left = sector_means(thickness[:, ::-1], EtdrsGrid(7, 1 - across, down))
    named = {sector.name_in(Eye.OS): mean for sector, mean in left.items()}
    assert {s.name_in(Eye.OD): mean for s, mean in right.items()} == pytest.approx(named, abs=0.01)


def test_nasal_is_towards_the_disc_and_unknown_eyes_have_no_nasal():
    names = [Sector.INNER_RIGHT.name_in(eye) for eye in (Eye.OD, Eye.OS, None)]
    assert names == ["inner_nasal", "inner_temporal", "inner_right"]


@pytest.mark.parametrize(("blank_beyond_mm", "has_value"), [(2.85, True), (2.5, False)])
def test_a_sector_more_than_a_tenth_blank_has_no_value(blank_beyond_mm, has_value):
    means = sector_means(np.where(blank_beyond_mm < X_MM, np.nan, 300), GRID)
    assert (
        math.isfinite(means[Sector.OUTER_RIGHT])
        == math.isfinite(mean_over_grid(means))
        == has_value
    )
    assert means[Sector.OUTER_LEFT] == pytest.approx(300)


def test_a_sector_that_is_off_the_map_has_no_value():
    means = sector_means(np.full((128, 128), 300.0), EtdrsGrid(6, 0.62, 0.5))
    assert math.isnan(means[Sector.OUTER_RIGHT])


def test_topcon_colours_are_at_their_stops_and_blanks_are_transparent():
    painted = TOPCON.paint(np.array([[160, 250, 440, 700, np.nan]]))[0].tolist()
    assert [pixel[:3] for pixel in painted[:4]] == [
        [0, 255, 255],
        [0, 255, 0],
        [255, 0, 0],
        [255] * 3,
    ]
    assert painted[4][3] == 0


def test_the_colour_blind_scale_gets_lighter_all_the_way():
    lightness = COLOUR_BLIND_SAFE.colours_at(np.arange(0, 501, 25)) @ [0.2126, 0.7152, 0.0722]
    assert (np.diff(lightness) > 0).all()


@pytest.mark.parametrize(("grey", "allowed_um"), [(25, 2.5), (0, 2.5), (-15, 4), (-30, 12)])
@pytest.mark.parametrize("shape", ["Healthy pit", "Oedema"])
def test_overlays_are_read_through_vessels_clipping_and_jpeg(shape, grey, allowed_um):
    truth = illustrations()[shape] - 15 * np.hypot(X_MM, Y_MM)
    vessels = 12 * (np.sin(9 * Y_MM + 3 * np.sin(X_MM)) > 0.9)
    assert np.abs(read_overlay(overlay_of(truth, grey + vessels)) - truth).mean() < allowed_um


def test_grey_is_white_inside_red_and_black_inside_blue():
    truth = np.clip(bump(0.25, 0.3, 250, 600) + bump(0.75, 0.7, 0, -600), 0, 500)
    read = read_overlay(overlay_of(truth, 15))
    assert read[38, 32] > 495
    assert read[89, 96] < 5


def test_a_cross_section_follows_its_line_and_stops_at_the_edge():
    profile = cross_section(300 + 20 * X_MM, (0.25, 0.1), (1.25, 0.9))
    assert profile[0] == pytest.approx(300 - 20 * 1.75, abs=0.1)
    assert np.isnan(profile[160:]).all()


def test_the_surface_has_superior_along_y_and_a_ray_finds_the_bump():
    points = surface_mesh(bump(0.25, 0.25), 7, 10).points_mm
    assert points[points[:, 2].argmax()] == pytest.approx([-1.75, 1.75, 4.4], abs=0.04)
    hit = first_hit(bump(0.25, 0.25), 7, 10, np.array([-1.75, -20, 4.3]), np.array([0, 1, 0]))
    assert hit == pytest.approx((0.25, 0.27), abs=0.02)


@pytest.mark.parametrize("seed", range(5))
def test_the_solid_is_watertight_with_any_corner_missing(seed):
    x, y = np.random.default_rng(seed).uniform(-1.5, 1.5, 2)
    thickness = np.where(np.hypot(X_MM - x, Y_MM - y) < 4, 300, np.nan).astype(np.float32)
    solid = solid_mesh(surface_mesh(thickness, 7, 10), base_mm=0.5)
    mesh = trimesh.Trimesh(solid.points_mm, solid.triangles)
    assert mesh.is_volume
    assert mesh.volume == pytest.approx(49 * np.isfinite(thickness).mean() * 3.5, rel=0.03)
