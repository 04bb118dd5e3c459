"""Real training runs, kept tiny."""

import json
import shutil
from dataclasses import replace

import numpy as np
import pytest
from tensorboard.backend.event_processing.event_accumulator import EventAccumulator

from maculamap import Corrections, Estimator
from maculamap.arrays import resize_square
from maculamap.bundles.bundle import open_bundle
from maculamap.bundles.gpu import TensorFlowNetwork
from maculamap.bundles.manifest import LandmarkManifest
from maculamap.datasets.pairs import open_dataset
from maculamap.errors import DatasetError
from maculamap.shelf import Shelf
from maculamap.training import features, fine_tuning
from maculamap.training.data.samplers import Sampler, TrainingSet, visit_weights
from maculamap.training.data.samples import WHOLE_CROP, Sample, batch_of, varied
from maculamap.training.data.templates import fit_eyes
from maculamap.training.engine import loop
from maculamap.training.engine.cluster import find_cluster
from maculamap.training.engine.workspace import workspace_for
from maculamap.training.fitting import open_fitter
from maculamap.training.recipes import load_recipe
from maculamap.training.thickness_trainer import Trainer
from support import SAMPLE_DISC, SAMPLE_FOVEA, make_pairs, save
from tiny_runs import SHALLOW, TEACHER, TINY, recipe_file, run


@pytest.fixture(scope="module")
def model(dataset, tmp_path_factory):
    folder = tmp_path_factory.mktemp("run")
    (folder / "model" / "checkpoints" / "0123456789abcdef").mkdir(parents=True)
    outcome = run(
        "train", dataset, "--out", folder / "model", "--recipe", recipe_file(folder, TINY)
    )
    assert (outcome.exit_code, "Average eye's" in outcome.stdout) == (0, True)
    assert "starting anew" in outcome.stderr
    return folder / "model"


def evaluation(dataset, model):
    return json.loads(run("evaluate", dataset, "--model", model, "--json").stdout)


def test_a_trained_model_runs_and_is_never_written_over(model, dataset):
    estimate = Estimator(model).estimate(dataset / "fundus/000.png", Corrections(whole=True))
    assert estimate.stages_um.shape == (2, 128, 128)
    assert estimate.thickness_um.mean() == pytest.approx(275, abs=25)
    assert not (model / "checkpoints").exists()
    assert "already exists" in run("train", dataset, "--out", model).stderr


def test_a_folder_with_someone_elses_checkpoints_is_not_taken_for_a_run(dataset, tmp_path):
    (tmp_path / "checkpoints").mkdir()
    (tmp_path / "checkpoints" / "epoch-3.h5").touch()
    assert "already exists" in run("train", dataset, "--out", tmp_path).stderr


def test_tensorboard_gets_curves_and_pictures(model):
    events = EventAccumulator(str(model / "logs" / "Fold 1")).Reload()
    wanted = {"loss/pixel", "loss/perceptual", "few held-out eyes/error in µm", "sample photo"}
    assert wanted <= set(events.Tags()["tensors"])
    assert [event.step for event in events.Tensors("held out")] == [4, 8, 10]


def test_evaluate_never_scores_a_model_on_a_patient_that_it_learned_from(model, dataset, tmp_path):
    own = evaluation(dataset, model)
    cross_validated = json.loads((model / "model.json").read_text())["figures"]
    assert (own["new_photos"], own["figures"]) == (0, cross_validated)

    others = make_pairs(tmp_path, patients=3, seed=5)
    for kind in ("fundus", "heightmap"):
        (others / kind / "000.png").write_bytes((dataset / kind / "007.png").read_bytes())
    mixed = evaluation(others, model)
    assert [mixed[f"{kind}_photos"] for kind in ("new", "cross_validated", "left_out")] == [4, 1, 1]

    # Once the table says that all are one patient, every fold has learned from that patient.
    merged = shutil.copytree(dataset, tmp_path / "merged")
    (merged / "pairs.csv").write_text("file,patient\n" + "".join(f"{n:03},P\n" for n in range(12)))
    assert "no usable photo" in run("evaluate", merged, "--model", model).stderr


@pytest.mark.parametrize(
    ("old", "new"), [('"fingerprints": [\n  "', '"fingerprints": ["x'), ('"inner"', '"in"')]
)
def test_a_damaged_manifest_is_refused(old, new, model, dataset, tmp_path):
    manifest = shutil.copytree(model, tmp_path / "copy") / "model.json"
    manifest.write_text(manifest.read_text().replace(old, new))
    assert "is damaged" in run("evaluate", dataset, "--model", manifest.parent).stderr


@pytest.mark.parametrize(("blank", "cause"), [(0, "all the same"), (60, "centred on the fovea")])
def test_maps_that_can_teach_nothing_are_refused_before_training(blank, cause):
    truths_um = np.full((4, 128, 128), 250, np.float32)
    truths_um[..., :blank] = np.nan
    with pytest.raises(DatasetError, match=cause):
        fit_eyes(truths_um, np.ones(4), None)


def test_fine_tuning_learns_another_device_and_is_scored_on_new_patients_alone(
    model, dataset, tmp_path
):
    clinic = make_pairs(tmp_path / "clinic", patients=7, seed=9)
    for kind in ("fundus", "heightmap"):
        (clinic / kind / "000.png").write_bytes((dataset / kind / "007.png").read_bytes())
    # This clinic's OCT reads 60 µm thicker, and covers only the middle of the field.
    for pair in list(open_dataset(clinic).pairs()):
        (clinic / "heightmap" / f"{pair.stem}.png").unlink()
        scanned = np.pad(pair.truth_um[8:-8, 8:-8] + 60, 8, constant_values=np.nan)
        np.save(clinic / "heightmap" / f"{pair.stem}.npy", scanned)
    recipe = recipe_file(tmp_path, 'based_on = "fine-tune"\nfolds = 2\nbatch_size = 4')
    out = tmp_path / "Our *clinic*"
    outcome = run("train", clinic, "--from", model, "--out", out, "--recipe", recipe, "--steps", 4)
    assert "It beat the model that it started from" in outcome.stdout, outcome.stderr

    tuned = Estimator(out)
    manifest = tuned.model.manifest
    assert (manifest.figures.patients, manifest.start.name, manifest.stages) == (6, "Tiny", 2)
    assert manifest.start.error_um > 50 > 30 > manifest.figures.error.model_um
    assert tuned.model.card.startswith("# Our \\*clinic\\*")
    thickness_um = tuned.estimate(dataset / "fundus/001.png", Corrections(whole=True)).thickness_um
    assert np.isnan(thickness_um[:7]).all()
    assert np.isfinite(thickness_um[9:-9, 9:-9]).all()
    assert "no usable photo" in run("evaluate", dataset, "--model", out).stderr
    refusal = run("train", dataset, "--from", out, "--out", tmp_path / "again").stderr
    assert "not learned from, and this dataset has 0" in refusal


def test_the_bundled_model_is_the_same_in_litert_in_tensorflow_and_as_a_start(estimator, estimate):
    model, crop = estimator.model, estimate.macula.patch
    recipe = fine_tuning.recipe_for(model, load_recipe("fine-tune"))
    networks = (
        TensorFlowNetwork(model.bundle, "/CPU:0"),
        Trainer(recipe, find_cluster(), model).run_network,
    )
    for network in networks:
        output = replace(model, network=network).run(crop)[1]
        assert np.abs(model.run(crop)[1].channels - output.channels).max() < 0.05


def test_a_gan_that_is_stopped_resumes_to_the_same_weights(stock, tmp_path, monkeypatch):
    """With dropout, two optimisers and a second phase, all of which have state."""
    text = SHALLOW.format("paper-2-unets") + "steps = 12"
    recipe = load_recipe(recipe_file(tmp_path, text))
    fitter = open_fitter(workspace_for(tmp_path, "whole"), recipe, stock, [], None)
    drawn, draw = [], Sampler.draw

    def weights_after_fit(fitter):
        fitter.fit(np.arange(8), "Test")
        return np.concatenate([one.ravel() for one in fitter.trainer.network.get_weights()])

    def stopping(curriculum, places, rng):
        drawn.append(places.start // 4)
        if drawn.count(4) == 2 and places.start == 16:
            raise KeyboardInterrupt
        return draw(curriculum, places, rng)

    uninterrupted = weights_after_fit(fitter)
    monkeypatch.setattr(loop, "CHECKPOINT_EVERY_S", 0)
    monkeypatch.setattr(loop, "CHECKPOINT_SHARE", 1e9)
    monkeypatch.setattr(Sampler, "draw", stopping)
    stopped = replace(fitter, workspace=workspace_for(tmp_path, "stopped"))
    stopped.workspace.open()
    with pytest.raises(KeyboardInterrupt):
        weights_after_fit(stopped)
    drawn.clear()
    assert weights_after_fit(stopped) == pytest.approx(uninterrupted, abs=1e-5)
    assert sorted(drawn) == [4, 5]


def test_a_teacher_learns_from_the_chosen_pairs_alone(stock, estimate, tmp_path, monkeypatch):
    def colours_as_features(pictures):
        return pictures.reshape(-1, 16, 14, 16, 14, 3).mean(axis=(2, 4))

    monkeypatch.setattr(features, "_Transformer", lambda teacher: colours_as_features)
    recipe, pairs = load_recipe(recipe_file(tmp_path, TINY + TEACHER)), list(stock.pairs)
    maculae = [replace(estimate.macula, patch=pair.crop) for pair in pairs] * 5
    for pair in pairs[8:]:
        pair.truth_um[:] = np.nan
    spoiled = replace(stock, pairs=Shelf(pairs))
    fitter = open_fitter(workspace_for(tmp_path, ""), recipe, spoiled, maculae, None)
    lessons = TrainingSet(fitter.material, np.arange(8), recipe, 32)
    lessons.consult_teacher()
    taught = lessons[len(pairs)].targets[..., 0]
    truth = pairs[0].truth_um - np.median([pair.truth_um for pair in pairs[:8]], axis=0)
    assert np.corrcoef(taught.ravel(), resize_square(truth, 32).ravel())[0, 1] > 0.3
    fitter.fit(np.arange(8), "Test")
    assert all(np.isfinite(weights).all() for weights in fitter.trainer.network.get_weights())


def test_an_eye_counts_once_however_often_it_was_seen():
    assert visit_weights(["A/R", "A/R", "B/R"]) == pytest.approx([0.25, 0.25, 0.5])


def test_a_warped_lesson_keeps_its_picture_its_map_and_its_side_together(estimate):
    spot = np.zeros((128, 128), np.float32)
    spot[30:46, 90:106] = 1
    rgb = np.dstack([60 + 150 * spot] * 3).astype(np.uint8)
    crop = replace(estimate.macula.patch, rgb=rgb, inside=WHOLE_CROP)
    lesson = Sample(crop, 1.0, np.dstack([spot[2::4, 2::4]] * 5), np.zeros((16, 16, 1), np.float32))
    rng = np.random.default_rng(0)
    batch = batch_of([varied(lesson, lesson, rng) for _ in range(16)], "balance+clahe")
    for picture, side, maps in zip(batch.inputs, batch.sides, batch.targets, strict=True):
        row, column = np.argwhere(maps[..., 0] > 0.9 * maps.max())[0] * 4 + 6
        assert (column > 64) == (side > 0)
        assert picture[row, column, 1] > np.median(picture[..., 1]) + 0.05


def test_the_landmark_recipe_trains_and_is_measured_on_other_photos(rgb, tmp_path):
    marks = ",".join(str(value / 2) for value in (*SAMPLE_FOVEA, *SAMPLE_DISC))
    rows = [f"{save(tmp_path / 'photos' / f'{n}.jpg', rgb).name},{marks}" for n in range(4)]
    (tmp_path / "landmarks.csv").write_text(
        "\n".join(["file,fovea_x,fovea_y,disc_x,disc_y", *rows])
    )
    text = 'based_on = "landmarks"\nbatch_size = 2\nfolds = 2\nnetwork.widths = [4, 4, 4]'
    recipe = recipe_file(tmp_path, text)
    run("train", tmp_path, "--out", tmp_path / "m", "--recipe", recipe, "--epochs", 1)
    manifest = open_bundle(tmp_path / "m", LandmarkManifest).manifest
    assert (len(manifest.fingerprints), manifest.figures["as taken"].photos) == (2, 2)
    assert (manifest.recipe["epochs"], manifest.name) == (1, "m")


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        (TINY + "widht = 3", "unknown field `widht`"),
        (TINY + TEACHER, "--unlabelled"),
        ('based_on = "recipe.toml"', "based on itself"),
        ('based_on = "papre"', "no recipe papre"),
        ('based_on = "paper-split-flips"', "always split by patient"),
        ('based_on = "slim"\ntarget = "rgb"', "output_level of 0"),
        ('based_on = "slim"\nfolds = 7', "at least 7 patients"),
        (TINY.replace("0.003", "1e30"), "diverged"),
    ],
)
def test_a_recipe_that_cannot_run_says_why(text, cause, dataset, tmp_path):
    outcome = run(
        "train", dataset, "--out", tmp_path / "m", "--recipe", recipe_file(tmp_path, text)
    )
    assert (outcome.exit_code, cause in outcome.stderr) == (2, True)
