import io

import numpy as np
import pytest
from PIL import Image

from maculamap_app.drawing.canvas import png_bytes


@pytest.mark.parametrize("shape", [(1, 1, 3), (7, 5, 3), (300, 401, 3)])
def test_another_library_reads_back_every_pixel_of_a_png(shape):
    rgb = np.random.default_rng(0).integers(0, 256, shape, np.uint8)[:, ::-1]
    content = png_bytes(rgb)
    Image.open(io.BytesIO(content)).verify()
    assert np.array_equal(Image.open(io.BytesIO(content)), rgb)
