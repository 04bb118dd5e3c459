"""Real training runs, kept tiny."""

import json

import numpy as np
import pytest
from click.testing import CliRunner

from maculamap import Corrections, Estimator
from maculamap.bundles.bundle import open_bundle
from maculamap.bundles.gpu import TensorFlowNetwork
from maculamap.bundles.manifest import LandmarkManifest
from maculamap.datasets.pairs import read_pairs
from maculamap.estimate.maps import run_generator
from maculamap.training import features, losses
from maculamap.training.curriculum import plan_curriculum
from maculamap.training.lessons import Lesson, varied_batch
from maculamap.training.material import prepare
from maculamap.training.networks import Generator
from maculamap.training.recipes import GeneratorShape, UNetShape, load_recipe
from maculamap.training.thickness_run import fit
from maculamap.training.thickness_trainer import Trainer
from maculamap_app.cli import main
from support import SAMPLE_DISC, SAMPLE_FOVEA, make_pairs, save

TINY = """
kind = "thickness"
name = "Tiny"
oct_device = "Drawn maps"
folds = 2
batch_size = 4
growth = { epochs = 2, learning_rate = 0.003 }
[finish]
epochs = 1
learning_rate = 0.001
discriminator_width = 2
adversarial_weight = 0.01
perceptual_weight = 0.1
[generator]
stages = 2
first = { widths = [4, 4, 4], output_level = 2 }
later = { widths = [4, 4] }
"""
TEACHER = """
[teacher]
model = "stand-in"
blocks = [1]
components = 3
hints = 2
heads = 1
steps = 150
pretraining = { epochs = 1, learning_rate = 0.003 }
"""


def run(*arguments):
    return CliRunner().invoke(main, list(map(str, arguments)), catch_exceptions=False)


def recipe_file(folder, text):
    (folder / "recipe.toml").write_text(text)
    return str(folder / "recipe.toml")


@pytest.fixture(scope="module")
def dataset(tmp_path_factory):
    return make_pairs(tmp_path_factory.mktemp("pairs"))


@pytest.fixture(scope="module")
def model(dataset, tmp_path_factory):
    folder = tmp_path_factory.mktemp("run")
    outcome = run(
        "train", dataset, "--out", folder / "model", "--recipe", recipe_file(folder, TINY)
    )
    assert (outcome.exit_code, "Average eye's" in outcome.stdout) == (0, True)
    return folder / "model"


def test_a_trained_model_runs_and_is_never_written_over(model, dataset):
    estimate = Estimator(model).estimate(dataset / "fundus/000.png", Corrections(whole=True))
    assert estimate.stages_um.shape == (2, 128, 128)
    assert estimate.thickness_um.mean() == pytest.approx(275, abs=25)
    assert not (model / "checkpoints").exists()
    assert "already exists" in run("train", dataset, "--out", model).stderr


def test_evaluate_never_scores_a_model_on_a_patient_that_it_learned_from(model, dataset, tmp_path):
    own = json.loads(run("evaluate", dataset, "--model", model, "--json").stdout)
    cross_validated = json.loads((model / "model.json").read_text())["figures"]
    assert (own["new_photos"], own["figures"]["error"]) == (0, cross_validated["error"])

    others = make_pairs(tmp_path, patients=3, seed=5)
    for kind in ("fundus", "heightmap"):
        (others / kind / "000.png").write_bytes((dataset / kind / "007.png").read_bytes())
    mixed = json.loads(run("evaluate", others, "--model", model, "--json").stdout)
    assert [mixed[f"{kind}_photos"] for kind in ("new", "cross_validated", "left_out")] == [4, 1, 1]


def test_litert_and_tensorflow_agree_on_every_stage_of_the_bundled_model(estimator, estimate):
    model, crop = estimator.model, estimate.macula.patch
    with_tensorflow = run_generator(TensorFlowNetwork(model.bundle, "/CPU:0"), crop)[1]
    assert np.abs(run_generator(model.network, crop)[1] - with_tensorflow).max() < 0.05


def test_a_run_that_is_stopped_resumes_to_the_same_weights(dataset, tmp_path):
    recipe = load_recipe(recipe_file(tmp_path, TINY))
    curriculum = plan_curriculum(
        prepare(read_pairs(dataset), [], None, tmp_path), np.arange(8), recipe, 32
    )

    class Stopping:
        steps, epochs = curriculum.steps, 0

        def batches(self, rng):
            self.epochs += 1
            if self.epochs == 2:
                raise KeyboardInterrupt
            return curriculum.batches(rng)

    def grow(name, lessons):
        import keras

        keras.utils.set_random_seed(0)
        (tmp_path / name).mkdir(exist_ok=True)
        generator = Generator(recipe.generator)
        Trainer(generator, recipe, tmp_path / name, "Test").grow(lessons, stages=1)
        return np.concatenate([weights.ravel() for weights in generator.learner(1).get_weights()])

    stopping = Stopping()
    with pytest.raises(KeyboardInterrupt):
        grow("stopped", stopping)
    assert grow("stopped", stopping) == pytest.approx(grow("whole", curriculum), abs=1e-5)
    assert stopping.epochs == 3


def test_a_teacher_learns_from_the_chosen_pairs_alone(dataset, estimate, tmp_path, monkeypatch):
    def colours_as_features(pictures):
        return pictures.reshape(-1, 16, 14, 16, 14, 3).mean(axis=(2, 4))

    monkeypatch.setattr(features, "_Transformer", lambda teacher: colours_as_features)
    recipe, pairs = load_recipe(recipe_file(tmp_path, TINY + TEACHER)), read_pairs(dataset)
    maculae = [
        type(estimate.macula)(**vars(estimate.macula) | {"patch": pair.crop}) for pair in pairs
    ] * 5
    material = prepare(pairs, maculae, recipe.teacher, tmp_path / "features")
    for pair in pairs[8:]:
        pair.truth_um[:] = np.nan
    taught = plan_curriculum(material, np.arange(8), recipe, 32).unlabelled[0].maps_um[..., 0]
    truth = (
        pairs[0].truth_um[2::4, 2::4]
        - np.median([p.truth_um for p in pairs[:8]], axis=0)[2::4, 2::4]
    )
    assert np.corrcoef(taught.ravel(), truth.ravel())[0, 1] > 0.3
    network = fit(material, np.arange(8), recipe, tmp_path, "Test").network
    assert all(np.isfinite(weights).all() for weights in network.get_weights())


def test_a_warped_lesson_keeps_its_picture_its_map_and_its_side_together():
    spot = np.zeros((128, 128), np.float32)
    spot[30:46, 90:106] = 1
    rgb = np.dstack([60 + 150 * spot] * 3).astype(np.uint8)
    lesson = Lesson(
        rgb, 1.0, np.dstack([spot[2::4, 2::4]] * 4), np.zeros((16, 16, 1), np.float32), False
    )
    batch = varied_batch([lesson] * 16, [lesson] * 16, np.random.default_rng(0))
    for picture, side, maps in zip(batch.inputs, batch.sides, batch.maps_um, strict=True):
        row, column = np.argwhere(maps[..., 0] > 0.9 * maps.max())[0] * 4 + 6
        assert (column > 64) == (side > 0)
        assert picture[row, column, 1] > np.median(picture[..., 1]) + 0.05


def test_losses_have_the_papers_values():
    assert float(
        losses.pixel_loss(np.full((1, 2, 2, 3), 25.0), np.zeros((1, 2, 2)))
    ) == pytest.approx(1)
    assert float(losses.least_squares(np.array([0.0, 1.0]), 1)) == pytest.approx(0.25)
    assert float(losses.perceptual_loss([np.ones(3)] * 4, [np.zeros(3)] * 4)) == pytest.approx(16)


def test_width_is_a_parameter_and_the_papers_gives_its_126_million_weights():
    def weights(divisor):
        shape = UNetShape(tuple(width // divisor for width in (64, 128, 256, 512, 512, 512, 512)))
        return Generator(GeneratorShape(shape, shape)).shipped().count_params()

    assert weights(8) * 64 == pytest.approx(126e6, rel=0.02)


def test_the_landmark_recipe_trains_and_is_measured_on_other_photos(rgb, tmp_path):
    marks = ",".join(str(value / 2) for value in (*SAMPLE_FOVEA, *SAMPLE_DISC))
    rows = [f"{save(tmp_path / 'photos' / f'{n}.jpg', rgb).name},{marks}" for n in range(4)]
    (tmp_path / "landmarks.csv").write_text(
        "\n".join(["file,fovea_x,fovea_y,disc_x,disc_y", *rows])
    )
    text = """kind = "landmarks"\nname = "Tiny"\nepochs = 9\nbatch_size = 2\nlearning_rate = 0.01
folds = 2\nnetwork = { widths = [4, 4, 4], output_level = 2 }"""
    run(
        "train",
        tmp_path,
        "--out",
        tmp_path / "m",
        "--recipe",
        recipe_file(tmp_path, text),
        "--epochs",
        1,
    )
    manifest = open_bundle(tmp_path / "m", LandmarkManifest).manifest
    assert (
        len(manifest.fingerprints),
        manifest.figures["as taken"].photos,
        manifest.recipe["epochs"],
    ) == (2, 2, 1)


@pytest.mark.parametrize(
    ("text", "cause"),
    [(TINY + "widht = 3", "unknown field `widht`"), (TINY + TEACHER, "--unlabelled")],
)
def test_a_recipe_that_cannot_run_says_why(text, cause, dataset, tmp_path):
    outcome = run(
        "train", dataset, "--out", tmp_path / "m", "--recipe", recipe_file(tmp_path, text)
    )
    assert (outcome.exit_code, cause in outcome.stderr) == (2, True)
