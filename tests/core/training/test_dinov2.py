import numpy as np
import pytest

from maculamap.errors import RecipeError
from maculamap.training.networks.dinov2 import Dinov2
from tiny_dinov2 import WIDTH, write_tiny_dinov2

PICTURES = np.random.default_rng(1).integers(0, 256, (1, 28, 28, 3), np.uint8)
FROM_TRANSFORMERS = [
    *(1.4527, -0.5729, -0.5497, -1.2366, -1.3386, 1.3400, -0.4854),
    *(1.8008, 0.3693, -0.1597, -1.5425, 0.1602, 0.0382),
]
"""Every fifth feature of this network, as the Transformers library's Dinov2Model gives them."""


def test_the_teacher_gives_the_features_of_the_published_implementation(tmp_path):
    standardised = np.float32((PICTURES / 255 - (0.485, 0.456, 0.406)) / (0.229, 0.224, 0.225))
    features = np.concatenate(Dinov2(write_tiny_dinov2(tmp_path), (1, 2), 2)(standardised), -1)
    assert features.shape == (1, 2, 2, 2 * WIDTH)
    assert features.ravel()[::5] == pytest.approx(FROM_TRANSFORMERS, abs=2e-3)


@pytest.mark.parametrize(
    ("config", "cause"),
    [({"model_type": "vit"}, "is not DINOv2"), ({"num_hidden_layers": 1}, "has 1 blocks")],
)
def test_a_teacher_that_cannot_be_run_is_refused(tmp_path, config, cause):
    with pytest.raises(RecipeError, match=cause):
        Dinov2(write_tiny_dinov2(tmp_path, **config), (1, 2), 2)
