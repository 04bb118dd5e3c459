"""Models as versions 0.2 to 0.4 wrote them, beside the maps that those made with them."""

from dataclasses import replace

import numpy as np
import pytest

from maculamap import Estimator
from maculamap.arrays import resize_square
from maculamap.bundles.bundle import open_bundle
from maculamap.bundles.manifest import HELD_OUT_FILE, LandmarkManifest, TensorSpec
from maculamap.bundles.runners import load_network
from maculamap.estimate.estimator import estimate_macula
from maculamap.estimate.maps import compose_maps
from maculamap.estimate.model import OLD_FIGURES, load_model
from maculamap.estimate.readings import calibrated_readings
from maculamap.evaluation.cases import CENTRED_GRID
from maculamap.evaluation.held_out import HeldOut
from maculamap.photos.photo import Patch
from maculamap.signs.names import Lesion, Sign
from made_up_signs import outputs, seeing, signs_of, with_manifest
from support import BY_HAND
from tiny_runs import unpack_earlier_models

INSIDE = np.ones((128, 128), bool)


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return unpack_earlier_models(tmp_path_factory.mktemp("earlier"))


@pytest.fixture(scope="module")
def expected(folder):
    return dict(np.load(folder / "expected.npz"))


def layers_of(maps):
    return np.stack([*maps.stages_um, maps.thickness_um, maps.low_um, maps.high_um])[:, ::8, ::8]


@pytest.mark.parametrize("target", ["um", "rgb"])
def test_a_thickness_model_gives_the_same_maps_and_the_same_held_out_maps(target, folder, expected):
    model = load_model(folder / target)
    held_out = HeldOut(**model.bundle.arrays(HELD_OUT_FILE))
    _, output = model.generator.run(Patch(expected["crop"], INSIDE), signs_of(outputs()))
    for name, own, templates in (
        (target, output, model.templates),
        (f"{target}_held_out", held_out.output(1, model.manifest.method), held_out.templates(1)),
    ):
        maps = compose_maps(own, templates, model.manifest.calibration, INSIDE, None)
        assert layers_of(maps) == pytest.approx(expected[name], abs=0.01)


def test_a_landmark_model_gives_the_same_odds(folder, expected):
    network = load_network(open_bundle(folder / "landmarks", LandmarkManifest))
    odds = network({"image": expected["crop"] / 255})
    for name in ("fovea", "disc"):
        assert odds[name][::4, ::4] == pytest.approx(expected[name], abs=1e-5)


@pytest.mark.parametrize("photo", ["plain", "lesions"])
@pytest.mark.parametrize("version", ["0.3", "0.4"])
def test_a_model_that_follows_the_rule_gives_the_same_maps_and_readings(
    version, photo, folder, rgb, monkeypatch
):
    """The one of version 0.4 has a healthy eye, and a correction as fine-tuning stored it."""
    signs = signs_of(outputs())
    if photo == "lesions":
        masks = {
            Lesion.EXUDATES: signs.grid.distances_mm(0.55, 0.5) < 0.6,
            Lesion.HAEMORRHAGE: signs.grid.distances_mm(0.3, 0.7) < 0.8,
        }
        signs = replace(signs_of(outputs(Sign.VASCULAR)), lesion_masks=masks)
    seeing(monkeypatch, signs)
    estimate = Estimator(folder / version).estimate(rgb, BY_HAND)
    rings = estimate.model.manifest.calibration.rings
    readings = calibrated_readings(estimate, CENTRED_GRID, rings).values()
    found = np.array([(one.value_um, one.low_um, one.high_um) for one in readings])
    with np.load(folder / version / "expected.npz") as expected:
        assert layers_of(estimate) == pytest.approx(expected[photo], abs=0.2)
        assert found == pytest.approx(expected[f"{photo}_readings"], abs=0.2)
    assert (estimate.rule_um.max() > 50, estimate.interval_note) == (photo == "lesions", "")


@pytest.mark.parametrize("name", ["um", "0.3", "0.4", "bundled"])
def test_an_earlier_model_says_that_its_figures_predate_the_outlines(name, folder):
    is_earlier = name != "bundled"
    model = load_model(folder / name if is_earlier else name)
    assert [OLD_FIGURES in text for text in (model.card, model.error_summary)] == [is_earlier] * 2


def test_a_model_is_given_its_crop_at_the_size_that_it_declares(folder, estimate):
    model, shapes = load_model(folder / "0.3"), []

    def network(inputs):
        shapes.append(inputs["image"].shape)
        return model.generator.network(inputs | {"image": resize_square(inputs["image"], 128)})

    inputs = model.manifest.inputs | {"image": TensorSpec((192, 192, 3), "0 to 1")}
    generator = replace(model.generator, network=network, input_px=192)
    larger = replace(with_manifest(model, inputs=inputs), generator=generator)
    usual, maps = (estimate_macula(estimate.macula, one) for one in (model, larger))
    assert (set(shapes), maps.grid) == ({(192, 192, 3)}, estimate.grid)
    assert np.abs(maps.thickness_um - usual.thickness_um).mean() < 3
