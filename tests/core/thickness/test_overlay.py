import numpy as np
import pytest

from maculamap.thickness.illustrations import illustrations
from maculamap.thickness.overlay import read_overlay
from support import bump, overlay_of

STEPS_MM = ((np.arange(128, dtype=np.float32) + 0.5) / 128 - 0.5) * 7
X_MM, Y_MM = np.meshgrid(STEPS_MM, STEPS_MM)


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
