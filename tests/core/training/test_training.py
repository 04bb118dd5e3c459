"""Real training runs, kept tiny."""

import gc
import json
import math
import shutil
from dataclasses import replace

import numpy as np
import pytest
from tensorboard.backend.event_processing.event_accumulator import EventAccumulator

from gpus import assert_runs_on_the_gpu
from maculamap import Corrections, Estimator
from maculamap.arrays import blur, resize_square, to_uint8
from maculamap.bundles.manifest import ENCODER_FILE, FORMAT_VERSION, LITERT_FILE
from maculamap.datasets.pairs import open_dataset
from maculamap.estimate.cues import cues_of
from maculamap.estimate.model import OLD_FIGURES, load_model
from maculamap.photos.photo import Patch
from maculamap.signs.names import Sign
from maculamap.training.data.training_data import TrainingData
from maculamap.training.data.training_set import Chosen
from maculamap.training.engine import loop
from maculamap.training.engine.cluster import find_cluster
from maculamap.training.engine.workspace import workspace_for
from maculamap.training.events import Monitor, read_event
from maculamap.training.fitting import Fitter
from maculamap.training.networks.loading import KerasNetwork, load_keras
from maculamap.training.painting import HeightmapSet
from maculamap.training.recipes.loading import load_recipe
from maculamap.training.thickness_trainer import Trainer
from maculamap.training.tuning.tuner import recipe_for
from maculamap_resources import SIGNS_MODEL
from made_up_signs import outputs, signs_of
from support import make_pairs, sample_rgb, save, vessel_tree
from tiny_runs import SHALLOW, TINY, recipe_file, run, unpack_earlier_models


def scanned_eyes(folder):
    """Three whole photos with vessels of their own, of which two have B-scans."""
    for number in range(3):
        photo = sample_rgb().astype(np.float32)
        crop, vessels = photo[200:520, 200:520], resize_square(vessel_tree([7, number]), 320)
        crop[:] = blur(crop, 4) * (1 - 0.3 * vessels[..., None])
        save(folder / "photos" / f"{number}.jpg", to_uint8(photo))
    rows = "0.jpg,A,260,310,280\n1.jpg,B,270,320,290\n"
    (folder / "thickness.csv").write_text(f"file,patient,centre_um,inner_um,outer_um\n{rows}")
    return folder


@pytest.fixture(scope="module")
def model(dataset, tmp_path_factory):
    folder = tmp_path_factory.mktemp("run")
    (folder / "model" / "checkpoints" / "0123456789abcdef").mkdir(parents=True)
    recipe, scans = recipe_file(folder, TINY), scanned_eyes(folder / "scans")
    others = "--unlabelled", scans / "photos"
    with pytest.MonkeyPatch.context() as patch:
        # Pictures are logged at each checkpoint, which must then not depend on the clock.
        patch.setattr(loop, "CHECKPOINT_EVERY_S", math.inf)
        outcome = run(
            "train", dataset, scans, "--out", folder / "model", "--recipe", recipe, *others
        )
    assert (outcome.exit_code, "Average eye's" in outcome.stdout) == (0, True)
    assert "starting anew" in outcome.stderr
    del outcome
    gc.collect()  # Windows shows the run's scratch files in the folder until they are closed.
    return folder / "model"


def evaluation(dataset, model):
    return json.loads(run("evaluate", dataset, "--model", model, "--json").stdout)


def rise_under_a_sheet_um(model):
    """What a sheet of exudate over the whole crop adds, away from the pit. The rule says 167."""
    crop = Patch(np.full((128, 128, 3), 99, np.uint8), np.ones((128, 128), bool))
    said = outputs(Sign.VASCULAR)
    sheet = said | {"exudates_map": -said["exudates_map"]}
    plain, raised = (model.generator.run(crop, signs_of(one))[1].map_um for one in (said, sheet))
    return (raised - plain)[:8].mean()


def test_a_trained_model_runs_and_is_never_written_over(model, dataset):
    estimate = Estimator(model).estimate(dataset / "fundus/000.png", Corrections(whole=True))
    assert estimate.stages_um.shape == (2, 128, 128)
    assert estimate.thickness_um.mean() == pytest.approx(275, abs=25)
    assert estimate.rule_um is None
    assert estimate.model.bundle.read(ENCODER_FILE) == (SIGNS_MODEL / LITERT_FILE).read_bytes()
    assert estimate.model.manifest.stage_captions == ("Coarse view", "Closest view")
    assert not (model / "checkpoints").exists()
    assert "already exists" in run("train", dataset, "--out", model).stderr


def test_a_model_records_every_photo_that_it_saw_and_each_only_once(model):
    manifest = load_model(model).manifest
    seen = manifest.fingerprints, manifest.never_held_out, manifest.unlabelled_fingerprints
    assert [*map(len, seen)] == [12, 2, 1]
    assert not manifest.calibration.screening_um  # Two patients cannot set a narrow interval.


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
    recipe = recipe_file(tmp_path, 'based_on = "fine-tune"\nfolds = 2')
    out = tmp_path / "Our _clinic_"
    outcome = run("train", clinic, "--from", model, "--out", out, "--recipe", recipe)
    assert "not clearly better than the model that it started" in outcome.stdout, outcome.stderr

    tuned = Estimator(out)
    manifest = tuned.model.manifest
    assert (manifest.figures.patients, manifest.start.name, manifest.stages) == (6, "Tiny", 2)
    assert manifest.start.uncorrected_error_um > 50 > 30 > manifest.start.error_um
    assert manifest.start.offset_um == pytest.approx(60, abs=15)
    for name in (LITERT_FILE, ENCODER_FILE):
        assert tuned.model.bundle.read(name) == (model / name).read_bytes()
    assert tuned.model.card.startswith("# Our \\_clinic\\_")
    thickness_um = tuned.estimate(dataset / "fundus/001.png", Corrections(whole=True)).thickness_um
    assert np.isnan(thickness_um[:7]).all()
    assert np.isfinite(thickness_um[9:-9, 9:-9]).all()
    assert "no usable photo" in run("evaluate", dataset, "--model", out).stderr
    refusal = run("train", dataset, "--from", out, "--out", tmp_path / "again").stderr
    assert "not learned from, and this dataset has 0" in refusal


def test_the_bundled_generator_is_the_same_in_litert_and_in_keras(estimate):
    model, cues = estimate.model, cues_of(estimate.signs.encoding.outputs)
    in_keras = KerasNetwork(load_keras(model.bundle))(cues)
    for name, expected in model.generator.network(cues).items():
        assert np.abs(in_keras[name] - expected).max() < 0.05


def test_a_model_that_paints_is_the_same_in_litert_and_as_a_start(estimate, tmp_path):
    model = load_model(unpack_earlier_models(tmp_path) / "rgb")
    recipe = recipe_for(model, load_recipe("fine-tune"))
    inputs = {"image": resize_square(estimate.enhanced, 128) / 255}
    expected = model.generator.network(inputs)
    as_a_start = Trainer(recipe, find_cluster(), model).preview.network(inputs)
    assert all(np.abs(as_a_start[key] - expected[key]).max() < 1e-4 for key in expected)


@pytest.mark.parametrize("version", ["0.3", "0.4"])
def test_an_earlier_model_is_scored_on_its_own_pairs_as_it_was(version, dataset, tmp_path):
    model = unpack_earlier_models(tmp_path) / version
    stored, found = load_model(model).manifest.figures, evaluation(dataset, model)["figures"]
    assert found["photos"] == stored.photos
    assert found["error"]["model_um"] == pytest.approx(stored.error.model_um, abs=0.01)
    assert found["coverage"]["width_um"] == pytest.approx(stored.coverage.width_um, abs=0.01)


@pytest.mark.parametrize("name", ["um", "0.3", "0.4"])
def test_an_earlier_model_is_fine_tuned_on_a_spreadsheet_and_tells_its_watcher(name, tmp_path):
    start, clinic = (
        unpack_earlier_models(tmp_path) / name,
        make_pairs(tmp_path / "clinic", 2, seed=3),
    )
    recipe = recipe_file(tmp_path, 'based_on = "fine-tune"\nfolds = 2')
    shutil.rmtree(clinic / "heightmap")
    rows = "".join(f"{n:03},P{n // 2},{400 + 5 * n}\n" for n in range(4))
    (clinic / "pairs.csv").write_text(f"file,patient,oct_centre_um\n{rows}")
    command = "train", clinic, "--from", start, "--out", tmp_path / "m", "--recipe", recipe
    *progress, finished = map(read_event, run(*command, "--events").stdout.splitlines())
    shares = [event.share for event in progress]
    assert (shares == sorted(shares), "only sector means" in finished.report) == (True, True)
    tuned = load_model(tmp_path / "m")
    manifest = tuned.manifest
    assert manifest.figures.error.model_um < 30 < 100 < manifest.start.uncorrected_error_um
    assert (manifest.format_version, manifest.start.name) == (FORMAT_VERSION, "Tiny")
    assert manifest.outputs == load_model(start).manifest.outputs
    assert rise_under_a_sheet_um(tuned) == pytest.approx(0 if name == "um" else 167, abs=20)
    assert (OLD_FIGURES in tuned.card, "fixed rule" in tuned.card) == (False, name != "um")
    assert evaluation(clinic, tmp_path / "m")["cross_validated_photos"] == 4


def test_a_trained_model_runs_wholly_on_a_gpu(model, lavapipe):
    assert_runs_on_the_gpu(model / "network.tflite")


def test_a_gan_that_is_stopped_resumes_to_the_same_weights(cached, tmp_path, monkeypatch):
    """With dropout, two optimisers and a second phase, all of which have state."""
    text = SHALLOW.format("paper-2-unets") + "steps = 12"
    recipe = load_recipe(recipe_file(tmp_path, text))
    fitter = Fitter(workspace_for(tmp_path, ""), recipe, TrainingData(cached), Monitor())
    drawn, sampler = [], HeightmapSet.sampler
    image = {"image": np.random.default_rng(0).random((128, 128, 3))}

    def picture_after_fit(label):
        return fitter.fit(Chosen(np.arange(8)), label).generator.network(image)["stage_2"]

    def stopping_sampler(samples):
        def draw(places, rng):
            drawn.append(places.start // 4)
            if drawn.count(4) == 2 and places.start == 16:
                raise KeyboardInterrupt
            return sampler(samples).draw(places, rng)

        return replace(sampler(samples), draw=draw)

    uninterrupted = picture_after_fit("Whole")
    monkeypatch.setattr(loop, "CHECKPOINT_EVERY_S", 0)
    monkeypatch.setattr(loop, "CHECKPOINT_SHARE", 1e9)
    monkeypatch.setattr(HeightmapSet, "sampler", stopping_sampler)
    with pytest.raises(KeyboardInterrupt):
        picture_after_fit("Stopped")
    drawn.clear()
    assert picture_after_fit("Stopped") == pytest.approx(uninterrupted, abs=1e-6)
    assert sorted(drawn) == [4, 5]
    fitter.fit(Chosen(np.arange(8)), "Whole")
    assert picture_after_fit("Stopped") == pytest.approx(uninterrupted, abs=1e-6)
    assert len(drawn) == 2


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        (TINY + "widht = 3", "unknown field `widht`"),
        (TINY.replace("[4, 32]", "[5, 32]"), "a divisor of 32"),
        ('based_on = "recipe.toml"', "based on itself"),
        ('based_on = "papre"', "no recipe papre"),
        ('based_on = "paper-split-flips"', "always split by patient"),
        ('based_on = "slim"\ngenerator.first.output_level = 2', "output_level is 0"),
        ('based_on = "slim"\nfolds = 7', "at least 7 patients"),
        (TINY.replace("0.003", "1e30"), "diverged"),
    ],
)
def test_a_recipe_that_cannot_run_says_why(text, cause, dataset, tmp_path):
    outcome = run(
        "train", dataset, "--out", tmp_path / "m", "--recipe", recipe_file(tmp_path, text)
    )
    assert (outcome.exit_code, cause in outcome.stderr) == (2, True)


def test_only_b_scans_may_follow_the_pairs_and_fine_tuning_takes_nothing_else(dataset, tmp_path):
    scans, out = scanned_eyes(tmp_path / "scans"), ("--out", tmp_path / "m")
    for arguments, cause in (
        ((dataset,), "Give one dataset"),
        ((scans, "--from", "bundled"), "Give one dataset"),
        (("--unlabelled", scans, "--from", "bundled"), "can use --unlabelled"),
    ):
        assert cause in run("train", dataset, *arguments, *out).stderr
