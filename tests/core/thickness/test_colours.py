import numpy as np

from maculamap.thickness.colours import COLOUR_BLIND_SAFE, TOPCON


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
