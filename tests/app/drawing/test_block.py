from dataclasses import replace

import cv2
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from PySide6.QtCore import QPointF, QRectF
from PySide6.QtGui import QPainter

from driving import red_spot
from maculamap.geometry.grid import Grid
from maculamap.thickness.colours import TOPCON
from maculamap.thickness.etdrs import EtdrsGrid
from maculamap_app.drawing.block import Block
from maculamap_app.drawing.canvas import new_picture
from maculamap_app.drawing.scenes import Scene
from maculamap_app.drawing.surface import Camera, Surface, draw_surface
from maculamap_app.presentation.figures import PALETTE
from support import bump

SPOT = 0.3, 0.25


def drawn(block, heights, scale=1):
    texture = np.full((200, 200, 4), (0, 200, 0, 255), np.uint8)
    cv2.circle(texture, (60, 50), 6, (255, 0, 0, 255), cv2.FILLED)
    with new_picture(400, 400, PALETTE, scale) as canvas:
        block.draw_top(canvas.painter, heights.astype(np.float32), texture)
        return canvas.pixels()


@pytest.mark.parametrize("scale", [0.7, 1, 2])
@pytest.mark.parametrize("azimuth", [0, -24, 90, 135, 180, 300])
def test_a_point_of_the_map_is_drawn_where_it_projects(azimuth, scale):
    block = Block(QPointF(200, 240), 250, azimuth, 40)
    pixels = drawn(block, bump(*SPOT, base_um=0.2, height_um=0.1), scale)
    assert np.multiply(red_spot(pixels), 400) == pytest.approx(
        block.project(np.array(SPOT), 0.3), abs=3
    )


def test_from_above_superior_is_up_and_the_map_fills_its_square():
    pixels = drawn(Block(QPointF(200, 200), 300, 0, 90), np.zeros((128, 128)))
    assert red_spot(pixels) == pytest.approx((140 / 400, 125 / 400), abs=0.004)
    assert (pixels.max(axis=2) > 100).sum() == pytest.approx(300**2, rel=0.01)


def test_a_swelling_hides_what_lies_behind_it_and_a_cut_what_lies_before_it():
    def shows_spot(heights, kept):
        block = Block(QPointF(200, 240), 250, 0, 20, cut=((0, kept), (1, kept)))
        return (drawn(block, heights)[..., 0] > 128).any()

    hill = bump(0.3, 0.5, base_um=0.1, height_um=0.3)
    assert [shows_spot(hill, kept) for kept in (1, 0.32, 0.2)] == [False, True, False]


BOX = QRectF(0, 0, 400, 400)
PLACES = st.tuples(st.floats(-0.2, 1.2), st.floats(-0.2, 1.2))


def surface_of(values_um):
    scene = Scene("", "", values_um, values_um, TOPCON, 7, None, ())
    return Surface(replace(scene, grid=EtdrsGrid(7, 0.5, 0.5)))


def test_a_slight_swelling_shows_by_its_lighting_alone():
    swollen = surface_of(250 + 60 * np.exp(-(Grid(128).distances_mm() ** 2) / 2))
    grey = np.full((128, 128, 4), 150, np.uint8)
    lit = swollen.framed(BOX, Camera(0)).lit(grey, swollen.heights)[64, :, 1]
    assert lit[46] > 1.2 * lit[82]


def test_the_height_scale_reads_the_height_of_the_corner_that_it_stands_on(monkeypatch):
    surface, levels = surface_of(np.full((64, 64), 300.0)), {}
    block = surface.framed(BOX, Camera())
    monkeypatch.setattr(
        QPainter, "drawText", lambda _, box, _flags, text: levels.update({text: box.center().y()})
    )
    with new_picture(400, 400, PALETTE) as canvas:
        draw_surface(canvas, block, surface, 12)
    assert levels["300"] == pytest.approx(
        block.rim(np.zeros((1, 2)), surface.heights)[0, 1], abs=0.1
    )
    assert {"0", "500", "µm", "Fovea", "Inferior"} <= set(levels)


@settings(max_examples=40)
@given(PLACES, PLACES, st.floats(0, 360), st.floats(2, 89.9), st.floats(3, 6))
def test_any_cut_is_drawn_and_faces_the_viewer_on_its_line(start, end, azimuth, elevation, rim_mm):
    surface = surface_of(np.where(Grid(128).distances_mm() < rim_mm, bump(0.3, 0.3), np.nan))
    block = surface.framed(BOX, Camera(azimuth, elevation), (start, end))
    with new_picture(400, 400, PALETTE) as canvas:
        draw_surface(canvas, block, surface, 12)
    across, down = np.subtract(end, start)
    for side in block.near_walls:
        if side.is_cut:
            assert (side.places - start) @ (down, -across) == pytest.approx(0, abs=1e-5)


@pytest.mark.parametrize("azimuth", [-20, 160])
def test_a_cut_takes_away_the_half_nearer_the_viewer(azimuth):
    block = surface_of(bump(0.3, 0.3)).framed(BOX, Camera(azimuth), ((0.1, 0.6), (0.9, 0.6)))
    assert set(block.corners[:, 1].round(3)) == {0.6, float(azimuth == 160)}
    assert (block.holds((0.5, 0.2)), block.holds((0.5, 0.9))) == (azimuth < 0, azimuth > 0)
    assert sum(side.is_cut for side in block.near_walls) == 1


def test_the_pointer_finds_the_place_that_it_is_over_and_nothing_beside_the_block():
    surface = surface_of(bump(0.25, 0.25))
    block = surface.framed(BOX, Camera())
    for place in ((0.25, 0.3), (0.8, 0.7)):
        on_screen = QPointF(*block.rim(np.array([place]), surface.heights)[0])
        assert block.place_under(on_screen, surface.heights) == pytest.approx(place, abs=0.01)
    for beside in (QPointF(1, 200), QPointF(200, 1), QPointF(200, 399)):
        assert block.place_under(beside, surface.heights) is None
