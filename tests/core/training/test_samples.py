"""Samples, their masks, and what is fitted to maps that have gaps."""

from dataclasses import replace
from types import SimpleNamespace

import numpy as np
import pytest

from maculamap import Eye
from maculamap.datasets.cache import cache_dataset
from maculamap.disk_list import DiskList
from maculamap.errors import DatasetError
from maculamap.evaluation.cases import CENTRED_GRID
from maculamap.oct.maps import OctMap
from maculamap.thickness.etdrs import Sector, sector_means
from maculamap.training.data.samples import Sample, batch_of, warped
from maculamap.training.data.templates import fit_templates
from maculamap.training.data.training_data import TrainingData
from maculamap.training.data.training_set import Chosen, TrainingSet, visit_weights
from maculamap.training.losses import masked_mean
from maculamap.training.networks.discriminators import discriminator
from maculamap.training.objectives import Objectives
from maculamap.training.recipes.loading import load_recipe

IMAGE = np.zeros((8, 8, 3), np.uint8)


def batch_from(data, pairs, scans=()):
    samples = TrainingSet(data, Chosen(np.array(pairs), scans), load_recipe("slim"))
    return samples.sampler().draw(range(12), np.random.default_rng(0))


def test_a_batch_masks_what_a_sample_lacks_and_a_loss_ignores_it():
    half = np.array([[2, np.nan], [4, np.nan]])
    samples = (
        Sample(IMAGE, maps={"map": half}),
        Sample(IMAGE, Eye.OS, labels={"means": [9, np.nan]}),
    )
    batch = batch_of(samples, {"map": (2, 2, 1), "means": (2,), "right_eye": ()})
    assert float(masked_mean(batch["map"] + 1, batch["map_mask"])) == 4
    assert batch["means_mask"].tolist() == [[0, 0], [1, 0]]
    assert (batch["right_eye"].tolist(), batch["right_eye_mask"].tolist()) == ([0, 0], [0, 1])
    assert float(masked_mean(batch["map"], 0 * batch["map_mask"])) == 0


@pytest.mark.parametrize("size_px", [128, 192])
def test_a_warped_sample_keeps_its_picture_its_map_and_its_eye_together(size_px):
    spot, cell_px = np.zeros((32, 32), np.float32), size_px // 32
    spot[7:12, 22:27] = 1
    rgb = np.dstack([60 + 150 * spot] * 3).astype(np.uint8).repeat(cell_px, 0).repeat(cell_px, 1)
    rng = np.random.default_rng(0)
    for mirrored in [False, True] * 8:
        moved = warped(Sample(rgb, Eye.OD, {"spot": spot}), rng, mirrored=mirrored)
        green = moved.image[..., 1]
        row, column = (np.argwhere(moved.maps["spot"] > 0.9).mean(axis=0) + 0.5) * cell_px
        assert (column > size_px / 2) == (moved.eye is Eye.OD) != mirrored
        assert green[int(row), int(column)] > np.median(green) + 12


def test_an_eye_counts_once_however_often_it_was_seen():
    assert visit_weights(["A/R", "A/R", "B/R"]) == pytest.approx([0.25, 0.25, 0.5])


@pytest.mark.parametrize(("blank", "cause"), [(0, "all the same"), (60, "centred on the fovea")])
def test_maps_that_can_teach_nothing_are_refused_before_training(blank, cause):
    truths_um = np.full((4, 128, 128), 250, np.float32)
    truths_um[..., :blank] = np.nan
    with pytest.raises(DatasetError, match=cause):
        fit_templates(truths_um, [Eye.OD] * 4, None)


def test_the_templates_ignore_retina_that_a_scan_missed():
    truths_um = np.array([200, 220, 240, 400, 400], "f")[:, None, None] + np.zeros((128, 128), "f")
    truths_um[3:, :40] = np.nan
    templates = fit_templates(truths_um, [Eye.OD] * 5, None)
    for values in templates.arrays.values():
        assert (values[0, 0], values[-1, 0]) == pytest.approx((220, 240))


def test_the_discriminator_ignores_what_a_generator_draws_where_nothing_was_scanned(cached):
    pairs, recipe = list(cached.pairs), load_recipe("slim")
    for index in range(0, len(pairs), 3):
        scanned_um = np.pad(pairs[index].truth_um[40:], ((40, 0), (0, 0)), constant_values=np.nan)
        pairs[index] = replace(pairs[index], oct_map=OctMap(scanned_um))
    data = TrainingData(replace(cached, pairs=DiskList(pairs)))
    batch = batch_from(data, range(len(pairs)))
    assert set((1 - batch["oct_mask"]).sum(axis=(1, 2, 3))) == {0, 10 * 32}
    objectives = Objectives(recipe, discriminator(recipe.finish, 1), None)

    def terms(drawn_um):
        outputs = dict.fromkeys(["result", "stages", "below", "above"], drawn_um)
        return {name: float(term) for name, term in objectives.generator(outputs, batch).items()}

    known = batch["oct_mask"]
    beyond, nothing, within = (
        terms(drawn) for drawn in (300 * (1 - known), 0 * known, 300 * known)
    )
    for name in ("adversarial", "perceptual"):
        assert beyond[name] == nothing[name] != within[name]


def test_nothing_is_taught_where_no_scan_reached(cached):
    def cut(pair):
        scanned_um = np.pad(pair.truth_um[16:], ((16, 0), (0, 0)), constant_values=np.nan)
        return replace(pair, oct_map=OctMap(scanned_um))

    data = TrainingData(cache_dataset(map(cut, list(cached.pairs)[:4])))
    batch = batch_from(data, range(4))
    for name in ("target", "below", "above"):
        known = batch[f"{name}_mask"]
        assert (known[:, :3].max(), known[:, 6:].min()) == (0, 1)


def test_a_fit_learns_nothing_from_the_oct_of_those_whom_it_left_out(cached):
    def batch_with(pair_um, scan_um):
        pairs = list(cached.pairs)[:4]
        pairs[3] = replace(pairs[3], oct_map=OctMap(pairs[3].truth_um + pair_um))
        scans = [
            SimpleNamespace(crop=pair.fine_crop, eye=Eye.OD, rings_um=(300 + um,) * 3)
            for pair, um in zip(cached.pairs, scan_um, strict=False)
        ]
        return batch_from(TrainingData(cache_dataset(pairs), None, scans), range(3), [0])

    usual = batch_with(0, (0, 0))
    np.testing.assert_equal(batch_with(99, (0, 99)), usual)
    assert batch_with(0, (-99, 0))["target"].mean() < usual["target"].mean() - 1


def test_central_values_set_the_middle_of_the_target_and_are_no_measured_map(cached):
    pairs = [
        replace(pair, oct_map=None, sectors_um={Sector.CENTRE: 400 + 4 * number})
        for number, pair in enumerate(list(cached.pairs)[:3])
    ]
    batch = batch_from(TrainingData(cache_dataset(pairs)), range(3))
    for map_um in batch["typical"] + batch["target"]:
        centre_um = sector_means(map_um[..., 0], CENTRED_GRID)[Sector.CENTRE]
        assert centre_um == pytest.approx(404, abs=6)
    assert np.abs(batch["target"][:, :4]).max() < 1
    assert not batch["oct_mask"].any()
