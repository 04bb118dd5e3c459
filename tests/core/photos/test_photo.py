import numpy as np
import pytest

from maculamap import Point, Square
from maculamap.photos.photo import Photo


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
