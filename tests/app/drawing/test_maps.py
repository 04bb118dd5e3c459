from dataclasses import replace
from functools import partial

import cv2
import numpy as np
import pytest
from PySide6.QtCore import QRectF

from maculamap.photos.photo import Patch
from maculamap.thickness.colours import OCT_COLOURS, TOPCON
from maculamap_app.drawing.bullseye import bullseye_of, draw_bullseye
from maculamap_app.drawing.canvas import new_picture
from maculamap_app.drawing.figures import draw_map, draw_sector_values
from maculamap_app.drawing.map_picture import contour_cover, map_picture, vessels_of
from maculamap_app.drawing.palette import PAPER
from maculamap_app.drawing.scenes import DIFFERENCE, ESTIMATE, Scene, estimate_scene, scenes_of
from sick_eye import EXUDATE, place_of, shown_text, sickened

RAMP_UM = np.tile(np.linspace(210, 310, 128, dtype=np.float32), (128, 1))


def written(monkeypatch, draw, side=400):
    shown = shown_text(monkeypatch)
    with new_picture(side, side, PAPER) as canvas:
        draw(canvas, QRectF(0, 0, side, side))
    return shown


def test_contours_lie_at_every_25_um_and_nowhere_else():
    cover = contour_cover(RAMP_UM, 512)[256]
    at_um = np.interp(np.flatnonzero(cover > 0.1), [1.5, 509.5], [210, 310])
    assert sorted({round(value) for value in at_um}) == [225, 250, 275, 300]


@pytest.mark.parametrize("level_um", [250, 500])
def test_level_ground_has_no_contours_even_at_a_contours_own_height(level_um):
    ripples_um = 0.02 * np.random.default_rng(0).standard_normal((128, 128))
    assert not contour_cover(level_um + ripples_um, 384).any()


def test_no_contour_crosses_what_is_hatched_or_blank():
    values_um, hatched = RAMP_UM.copy(), np.zeros((128, 128), bool)
    values_um[:32], hatched[96:] = np.nan, True
    rows = np.flatnonzero(contour_cover(values_um, 384, hatched).any(axis=1))
    assert (rows.min(), rows.max()) == pytest.approx((96, 288), abs=2)


def test_a_difference_has_no_contours_and_vessels_change_no_hue():
    plain = map_picture(RAMP_UM - 260, DIFFERENCE, 128)
    assert np.array_equal(plain, DIFFERENCE.paint(RAMP_UM - 260))
    shaded = map_picture(RAMP_UM - 260, DIFFERENCE, 128, vessels=np.ones((8, 8), np.float32))
    assert shaded[..., :3] == pytest.approx(0.8 * plain[..., :3], abs=1)
    assert (shaded[..., 3] == 255).all()


def test_vessels_are_dark_lines_and_neither_grain_nor_exudates_nor_writing():
    rgb = np.random.default_rng(0).normal((180, 90, 50), 1, (256, 256, 3)).astype(np.uint8)
    for across in (60, 200):
        cv2.line(rgb, (across, 0), (across, 255), (150, 60, 40), 3)
    for across in (120, 130):
        cv2.circle(rgb, (across, 128), 3, (250, 230, 120), -1)
    inside = np.ones((256, 256), bool)
    inside[:, 190:210] = False
    vessels = vessels_of(Patch(rgb, inside))
    assert vessels[:, 60].min() > 0.8
    assert vessels[:, 70:].max() < 0.4
    assert not vessels[:, 190:210].any()


def test_the_surface_has_vessels_and_lesions_unless_the_scene_may_show_no_vessels(estimate):
    scene = estimate_scene(sickened(estimate), OCT_COLOURS)
    bare = replace(scene, vessels=None)
    assert np.array_equal(bare.colours, bare.flat_colours)
    assert place_of(scene.colours[..., :3].min(axis=2) > 200) == pytest.approx(EXUDATE, abs=0.02)
    assert 0.01 < (scene.colours[..., 1] < 0.75 * bare.colours[..., 1]).mean() < 0.12
    darkened = (scene.flat_colours[..., 1] < 0.92 * bare.flat_colours[..., 1]).mean()
    assert 0.01 < darkened < 0.12


def draw_with_values(canvas, box, scene):
    draw_map(canvas, box, scene)
    if scene.bullseye:
        draw_sector_values(canvas, box, scene.grid, scene.bullseye)


def test_map_and_bullseye_write_each_value_with_its_interval(estimate, monkeypatch):
    scene = estimate_scene(estimate, OCT_COLOURS)
    expected = [text for r in estimate.sectors().values() for text in (r.value_text, r.range_text)]
    on_map = written(monkeypatch, lambda canvas, box: draw_with_values(canvas, box, scene))
    assert on_map == [*"SNIT", *expected]
    bullseye = bullseye_of(estimate)
    in_bullseye = written(monkeypatch, lambda canvas, box: draw_bullseye(canvas, box, bullseye))
    assert in_bullseye[4:-2] == expected
    listed = written(monkeypatch, lambda canvas, box: draw_bullseye(canvas, box, bullseye), 230)
    assert listed[:9] == [
        *("Centre", *expected[:2], "Inner superior", *expected[2:4], "Inner nasal", *expected[4:6])
    ]


def test_a_small_map_a_stage_and_a_bare_map_have_no_numbers(estimate, monkeypatch):
    scenes = scenes_of(estimate, OCT_COLOURS)
    bare = Scene("", "", RAMP_UM, RAMP_UM, OCT_COLOURS, 7, None, ())
    for scene, side in ((scenes[ESTIMATE], 250), (scenes["stage 1"], 400), (bare, 400)):
        shown = written(monkeypatch, partial(draw_with_values, scene=scene), side)
        assert not any(map(str.isdigit, "".join(shown)))


def test_the_display_colours_keep_topcons_hues():
    values_um = np.linspace(60, 440, 39)[None]
    ours, theirs = (
        cv2.cvtColor(scale.paint(values_um)[..., :3], cv2.COLOR_RGB2HSV)[..., 0] * 2.0
        for scale in (OCT_COLOURS, TOPCON)
    )
    assert ours == pytest.approx(theirs, abs=16)
