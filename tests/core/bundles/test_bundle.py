import json
import shutil

import msgspec
import numpy as np
import pytest

from maculamap import Estimator
from maculamap.bundles import runners
from maculamap.bundles.bundle import open_bundle
from maculamap.bundles.manifest import LandmarkManifest, ThicknessManifest
from maculamap.errors import BundleError
from maculamap.signs.manifest import SignsManifest
from maculamap_resources import LANDMARK_MODEL, SIGNS_MODEL, THICKNESS_MODEL


def test_a_damaged_or_foreign_model_is_refused(tmp_path):
    folder = shutil.copytree(THICKNESS_MODEL, tmp_path / "model")
    with (folder / "network.tflite").open("ab") as stream:
        stream.write(b"!")
    for path, cause in (
        (folder, "damaged"),
        (tmp_path, "not a model"),
        (LANDMARK_MODEL, "landmarks"),
    ):
        with pytest.raises(BundleError, match=cause):
            Estimator(path)
    (folder / "model.json").write_text(json.dumps({"format_version": 99}))
    with pytest.raises(BundleError, match="newer version"):
        Estimator(folder)


def test_the_bundled_models_stay_under_50_mb():
    files = [path for path in THICKNESS_MODEL.parent.rglob("*") if path.is_file()]
    assert sum(path.stat().st_size for path in files) < 50e6


@pytest.mark.parametrize(("group", "name"), [("inputs", "image"), ("outputs", "stage_2")])
def test_a_model_that_does_not_declare_what_it_needs_is_refused(group, name, estimator, tmp_path):
    manifest = msgspec.to_builtins(estimator.model.manifest) | {"format_version": 2}
    del manifest[group][name]
    (tmp_path / "model.json").write_text(json.dumps(manifest))
    with pytest.raises(BundleError, match="damaged"):
        Estimator(tmp_path)


@pytest.mark.parametrize(
    ("folder", "kind"),
    [
        (THICKNESS_MODEL, ThicknessManifest),
        (LANDMARK_MODEL, LandmarkManifest),
        (SIGNS_MODEL, SignsManifest),
    ],
)
def test_a_network_takes_and_gives_what_its_manifest_declares(folder, kind):
    bundle = open_bundle(folder, kind)
    inputs, outputs = bundle.manifest.inputs, bundle.manifest.outputs
    network = runners.load_network(bundle)
    given = network({name: np.zeros(spec.shape) for name, spec in inputs.items()})
    assert {name: one.shape for name, one in given.items()} == {
        name: spec.shape for name, spec in outputs.items()
    }
