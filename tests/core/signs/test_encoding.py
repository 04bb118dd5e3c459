import json
import pickle
import shutil

import numpy as np
import pytest

from maculamap import Estimator, Eye
from maculamap.bundles.bundle import checksum
from maculamap.bundles.manifest import ENCODER_FILE, LITERT_FILE
from maculamap.bundles.runners import LiteRtNetwork
from maculamap.estimate.estimator import estimate_macula
from maculamap.photos.photo import Patch
from maculamap.signs.encoding import encode
from maculamap_resources import SIGNS_MODEL, THICKNESS_MODEL
from made_up_signs import outputs

ENCODER = (SIGNS_MODEL / LITERT_FILE).read_bytes()


@pytest.fixture
def passes(monkeypatch):
    """The file of each network that is run, once for each pass."""
    contents, run = [], LiteRtNetwork.__call__

    def counted(network, inputs):
        contents.append(network.content)
        return run(network, inputs)

    monkeypatch.setattr(LiteRtNetwork, "__call__", counted)
    return contents


def test_a_photo_takes_one_pass_of_the_encoder_and_one_of_the_generator(estimate, passes):
    estimate_macula(estimate.macula, estimate.model)
    generator = (THICKNESS_MODEL / LITERT_FILE).read_bytes()
    assert list(map(checksum, passes)) == [checksum(ENCODER), checksum(generator)]


def test_a_model_that_learned_from_another_encoder_runs_its_own(estimate, tmp_path, monkeypatch):
    folder, own = shutil.copytree(THICKNESS_MODEL, tmp_path / "model"), ENCODER + bytes(4)
    (folder / ENCODER_FILE).write_bytes(own)
    manifest = json.loads((folder / "model.json").read_bytes())
    manifest["checksums"][ENCODER_FILE] = checksum(own)
    (folder / "model.json").write_text(json.dumps(manifest))
    run = LiteRtNetwork.__call__

    def with_other_features(network, inputs):
        said = run(network, inputs)
        return said | {"features": said["features"] + 3} if network.content == own else said

    monkeypatch.setattr(LiteRtNetwork, "__call__", with_other_features)
    model = Estimator(folder).model
    for one in (model, pickle.loads(pickle.dumps(model))):
        other = estimate_macula(estimate.macula, one)
        assert np.abs(other.thickness_um - estimate.thickness_um).max() > 0.01
        features = (e.signs.encoding.outputs["features"] for e in (other, estimate))
        np.testing.assert_equal(*features)


@pytest.mark.parametrize("eye", Eye)
@pytest.mark.parametrize("brighter", Eye)
def test_an_unknown_eye_is_the_one_that_the_encoder_takes_it_for(eye, brighter):
    """This encoder knows a right eye by a blue right edge, whichever side is the brighter."""

    def network(inputs):
        blue = inputs["image"][..., 2]
        side = blue[:, -8:].mean() - blue[:, :8].mean()
        return outputs() | {"right_eye": side, "blue_map": blue}

    rgb, edges = np.full((64, 64, 3), (170, 90, 40), np.uint8), {Eye.OD: -8, Eye.OS: 0}
    rgb[:, edges[eye] :][:, :8, 2] = 120
    rgb[:, edges[brighter] :][:, :8, 1] = 120
    inside = np.ones((64, 64), bool)
    one, other = (
        encode(network, 64, Patch(pixels, inside), None) for pixels in (rgb, rgb[:, ::-1].copy())
    )
    assert (one.eye, other.eye is eye) == (eye, False)
    np.testing.assert_equal(
        one.as_photographed["blue_map"], other.as_photographed["blue_map"][:, ::-1]
    )
