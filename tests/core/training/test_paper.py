"""The paper's recipes, its losses, and the comparison of them."""

import json
import math

import msgspec
import numpy as np
import pytest

from maculamap import Corrections, Estimator
from maculamap.arrays import FLIPS, fill_blanks
from maculamap.photos.enhancement import enhance
from maculamap.photos.photo import Patch
from maculamap.thickness.overlay import heightmap_of
from maculamap.training import losses
from maculamap.training.data.training_data import TrainingData
from maculamap.training.data.training_set import Chosen
from maculamap.training.engine.cluster import find_cluster
from maculamap.training.engine.optimizer import rate_factor
from maculamap.training.networks.discriminators import discriminator, feature_meter
from maculamap.training.painting import HeightmapSet, PictureGenerator
from maculamap.training.recipes.loading import load_recipe, resized, shipped_recipes
from maculamap.training.thickness_trainer import Trainer
from tiny_runs import SHALLOW, recipe_file, run


def flattened(settings, prefix=""):
    for key, value in settings.items():
        if isinstance(value, dict):
            yield from flattened(value, f"{prefix}{key}.")
        else:
            yield prefix + key, value


def shallow(name, folder, more=""):
    return recipe_file(folder, SHALLOW.format(name) + more, f"small-{name}")


@pytest.mark.parametrize("name", [name for name in shipped_recipes() if name.startswith("paper-")])
def test_each_variant_changes_one_thing(name):
    paper, variant = (set(flattened(msgspec.to_builtins(load_recipe(n)))) for n in ("paper", name))
    assert len(variant - paper) == 1


def test_the_papers_width_gives_its_126_million_weights():
    slim = PictureGenerator(resized(load_recipe("paper"), width=1 / 8)).network
    assert slim.count_params() * 64 == pytest.approx(126e6, rel=0.02)


def test_the_papers_schedule_falls_by_a_tenth_every_25_epochs():
    factors = [rate_factor("steps", epoch / 250, 250) for epoch in (0, 24.9, 25, 249)]
    assert factors == pytest.approx([1, 1, 0.9, 0.9**9])


def test_losses_have_their_known_values():
    errors = np.array([0.1, -0.5], np.float32)
    kinds = [float(losses.pixel_loss(errors, 1.0, kind)) for kind in ("l2", "l1", "huber")]
    assert kinds == pytest.approx([13, 30, 50 * (0.01 + 0.24 * 0.76)])
    undecided = np.zeros(2, np.float32)
    assert float(losses.adversarial_loss(undecided, "least squares", as_real=True)) == 0.125
    sure = np.full(2, math.log(3), np.float32)
    entropies = [losses.adversarial_loss(sure, "cross-entropy", as_real=r) for r in (True, False)]
    assert np.exp(-np.array(entropies)) == pytest.approx([0.75, 0.25])
    assert float(losses.perceptual_loss([np.ones(3)] * 4, [np.zeros(3)] * 4)) == pytest.approx(16)


def test_style_ignores_where_a_feature_is_and_content_does_not():
    features = np.random.default_rng(0).random((1, 4, 4, 2), np.float32)
    moved = [features[:, ::-1].copy()]
    assert float(losses.style_loss([features], moved)) == pytest.approx(0, abs=1e-10)
    assert float(losses.style_loss([features], [2 * features])) > 0.1
    assert float(losses.content_loss([features], moved)) > 0.05


def test_the_feature_distance_is_the_perceptual_loss():
    critic = discriminator(resized(load_recipe("paper"), width=1 / 32).finish, 3)
    a, b = np.random.default_rng(0).random((2, 1, 128, 128, 6), np.float32)
    meter = feature_meter(critic)
    expected = float(losses.perceptual_loss(critic(a)[1:], critic(b)[1:]))
    assert np.abs(
        meter({"image": a})["features"] - meter({"image": b})["features"]
    ).sum() == pytest.approx(expected, rel=1e-3)


def test_an_epoch_has_each_flip_of_each_pair_once(cached):
    recipe, chosen = load_recipe("paper"), np.array([1, 4, 5])
    sampler = HeightmapSet(TrainingData(cached), Chosen(chosen), recipe).sampler()
    batch = sampler.draw(range(12, 24), np.random.default_rng(0))
    drawn = (np.rint(255 * part).astype(np.uint8) for part in (batch["image"], batch["heightmap"]))
    by_target = {target.tobytes(): crop for crop, target in zip(*drawn, strict=True)}
    for pair in (cached.pairs[index] for index in chosen):
        for axes in FLIPS:
            crop = by_target[np.flip(heightmap_of(pair.truth_um, pair.overlay), axes).tobytes()]
            photo = fill_blanks(pair.crop.rgb, pair.crop.inside)
            assert (
                crop
                == enhance(Patch(np.flip(photo, axes).copy(), np.ones((128, 128), bool)), "clahe")
            ).all()


@pytest.mark.parametrize(
    ("name", "stages", "terms"),
    [
        ("paper", [1, 2, 3], {"perceptual"}),
        ("pix2pix", [1], set()),
        ("medgan", [3], {"perceptual", "style", "content"}),
    ],
)
def test_a_recipe_has_its_phases_and_its_terms(name, stages, terms, cached, tmp_path):
    recipe = load_recipe(shallow(name, tmp_path))
    trainer = Trainer(recipe, find_cluster(), None)
    assert [plan.stages for plan in trainer.plans if plan.is_adversarial] == stages
    sampler = HeightmapSet(TrainingData(cached), Chosen(np.arange(4)), recipe).sampler()
    found, _ = trainer.plans[-1].generator_step(sampler.draw(range(2), None))
    assert {name for name, term in found.items() if term > 0} == {"pixel", "adversarial", *terms}


def test_a_model_that_paints_is_an_ordinary_model_and_says_that_it_lost(dataset, tmp_path):
    out, recipe = tmp_path / "painter", shallow("paper-2-unets", tmp_path)
    outcome = run("train", dataset, "--out", out, "--recipe", recipe, "--steps", 2)
    assert "The model lost to the average eye" in outcome.stdout
    estimate = Estimator(out).estimate(dataset / "fundus/000.png", Corrections(whole=True))
    assert "no better than a guess" in estimate.model.caveat
    assert (estimate.thickness_um == estimate.stages_um[1]).all()
    assert (estimate.low_um <= estimate.thickness_um).all()
    result = json.loads(run("evaluate", dataset, "--model", out, "--json").stdout)
    assert (result["cross_validated_photos"], result["left_out_photos"]) == (6, 6)
    assert result["pictures"]["model"]["mse"]["low"] > result["pictures"]["constant"]["mse"]["high"]


def test_compare_scores_recipes_on_the_same_patients_and_resumes(dataset, tmp_path):
    one = "generator.stages = 1"
    recipes = shallow("paper", tmp_path, one), shallow("paper-split-flips", tmp_path, one)
    command = "compare", dataset, *recipes, "--out", tmp_path / "c", "--steps", 2, "--folds", 2
    first = run(*command)
    rows = json.loads((tmp_path / "c" / "comparison.json").read_text())["rows"]
    by_patient, by_flip = rows.values()
    assert [(row["photos"], row["patients"]) for row in rows.values()] == [(12, 6), (48, 6)]
    assert by_flip["error_less_first_um"]["value"] == pytest.approx(
        by_flip["error_um"]["value"] - by_patient["error_um"]["value"]
    )
    again = run(*command)
    assert (again.stdout, "GAN" in first.stderr, "GAN" in again.stderr) == (
        first.stdout,
        True,
        False,
    )
    assert (tmp_path / "c" / "comparison.md").read_text("utf-8") in first.stdout
