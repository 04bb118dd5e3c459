import numpy as np
import pytest
import trimesh

from maculamap.thickness.profiles import cross_section
from maculamap.thickness.surface import solid_mesh, surface_mesh
from support import bump

STEPS_MM = ((np.arange(128, dtype=np.float32) + 0.5) / 128 - 0.5) * 7
X_MM, Y_MM = np.meshgrid(STEPS_MM, STEPS_MM)


def test_a_cross_section_follows_its_line_and_stops_at_the_edge():
    profile = cross_section(300 + 20 * X_MM, (0.25, 0.1), (1.25, 0.9))
    assert profile[0] == pytest.approx(300 - 20 * 1.75, abs=0.1)
    assert np.isnan(profile[160:]).all()


def test_the_surface_has_superior_along_y():
    points = surface_mesh(bump(0.25, 0.25), 7, 10).points_mm
    assert points[points[:, 2].argmax()] == pytest.approx([-1.75, 1.75, 4.4], abs=0.04)


@pytest.mark.parametrize("seed", range(5))
def test_the_solid_is_watertight_with_any_corner_missing(seed):
    x, y = np.random.default_rng(seed).uniform(-1.5, 1.5, 2)
    thickness = np.where(np.hypot(X_MM - x, Y_MM - y) < 4, 300, np.nan).astype(np.float32)
    solid = solid_mesh(surface_mesh(thickness, 7, 10), base_mm=0.5)
    mesh = trimesh.Trimesh(solid.points_mm, solid.triangles)
    assert mesh.is_volume
    assert mesh.volume == pytest.approx(49 * np.isfinite(thickness).mean() * 3.5, rel=0.03)
