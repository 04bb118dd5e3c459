"""Fit a recipe's generator on some of the pairs, and keep what it says of the others."""

import shutil
from collections.abc import Sequence
from contextlib import closing
from dataclasses import dataclass
from functools import partial

import numpy as np
from msgspec.structs import replace

from maculamap.arrays import Array, pack_arrays
from maculamap.datasets.cache import CachedDataset
from maculamap.datasets.pairs import Pair
from maculamap.estimate.maps import Templates
from maculamap.estimate.model import Model
from maculamap.estimate.outputs import Output, run_generator
from maculamap.evaluation.held_out import HeldOut
from maculamap.evaluation.pictures import likeness_to
from maculamap.files import write_atomically
from maculamap.macula.placement import Macula
from maculamap.photos.photo import Patch
from maculamap.training.data.samplers import TrainingSet, main_curriculum, unlabelled_curriculum
from maculamap.training.data.splitting import Split
from maculamap.training.data.training_data import (
    TrainingData,
    check_enough_unlabelled,
    prepare,
    prepare_for_teacher,
)
from maculamap.training.engine.cluster import Cluster, find_cluster
from maculamap.training.engine.logger import TensorBoardLogger
from maculamap.training.engine.loop import Loop
from maculamap.training.engine.workspace import Workspace, digest
from maculamap.training.previews import SAMPLE_CASES, write_samples
from maculamap.training.recipes import ThicknessRecipe
from maculamap.training.thickness_trainer import Trainer


@dataclass(frozen=True)
class Fitter:
    trainer: Trainer
    material: TrainingData
    cluster: Cluster
    workspace: Workspace

    def fit(self, chosen: Array, label: str, watched: Sequence[Pair] = ()) -> Templates:
        """Leaves the result in the trainer's network. `watched` is only shown, never chosen by."""
        trainer, recipe = self.trainer, self.trainer.recipe
        trainer.reset()
        lessons = TrainingSet(self.material, chosen, recipe, trainer.generator.map_px)
        if trainer.pretraining:
            # No pair goes into this phase, so every fit after the first finds its checkpoint.
            curriculum = unlabelled_curriculum(lessons, recipe)
            with closing(TensorBoardLogger(self.workspace.logs, "Unlabelled")) as journal:
                self._loop(journal).run(
                    trainer.stint(trainer.pretraining, curriculum, lambda: None)
                )
            lessons.consult_teacher()
        curriculum = main_curriculum(lessons, recipe)
        with closing(TensorBoardLogger(self.workspace.logs, label)) as journal:
            for plan in trainer.plans:
                say = partial(self._output, stages=plan.stages)
                review = partial(write_samples, journal, say, lessons.eyes, watched)
                self._loop(journal).run(trainer.stint(plan, curriculum, review))
        return lessons.eyes

    def hold_out(self, split: Split, blurs_px: Sequence[float] = ()) -> list[HeldOut]:
        """For the photos as they are, and then for each of these blurs."""
        fits = [self._held_out_by(fit, split, (0, *blurs_px)) for fit in range(len(split.fits))]
        order = np.argsort(np.concatenate([one["indices"] for one in fits]))
        by_fold = [one for one, folds in zip(fits, split.fits, strict=True) for _ in folds]

        def joined(name: str) -> Array:
            return np.concatenate([one[name] for one in fits])[order]

        outputs = joined("outputs")
        return [
            HeldOut(
                outputs[:, version],
                split.folds[split.held_out],
                np.stack([one["average_um"] for one in by_fold]),
                np.stack([one["typical_right_um"] for one in by_fold]),
                joined("likenesses") if "likenesses" in fits[0] and version == 0 else None,
            )
            for version in range(1 + len(blurs_px))
        ]

    def _held_out_by(self, fit: int, split: Split, blurs_px: Sequence[float]) -> dict[str, Array]:
        label = f"Fold {fit + 1}" if split.is_cross_validation else "Training"
        saved = self.workspace.checkpoints / f"{label}.npz"
        # A lone fit is the model itself, so its network is needed again and its checkpoints stay.
        if split.is_cross_validation and (kept := self.cluster.chiefs_arrays(saved)):
            return kept
        is_left_out = split.fit_of_pair == fit
        indices, pairs = np.flatnonzero(is_left_out), self.material.stock.pairs
        watched = [pairs[index] for index in indices[:: -(-len(indices) // SAMPLE_CASES)]]
        eyes = self.fit(np.flatnonzero(~is_left_out), label, watched)
        outputs, likenesses = [], []
        for index in indices:
            pair = pairs[index]
            said = [self._output(pair.crop.blurred(sigma)) for sigma in blurs_px]
            outputs.append(np.array([output.channels for output in said], np.float16))
            if said[0].picture is not None:
                likenesses.append(likeness_to(pair)(said[0].picture))
        arrays: dict[str, Array] = vars(eyes) | {"indices": indices, "outputs": np.stack(outputs)}
        if likenesses:
            arrays["likenesses"] = np.array(likenesses)
        if split.is_cross_validation:
            write_atomically(saved, pack_arrays(arrays))
            shutil.rmtree(self.workspace.checkpoints / label, ignore_errors=True)
        return arrays

    def _output(self, crop: Patch, stages: int | None = None) -> Output:
        output = run_generator(self.trainer.run_network, crop, self.trainer.recipe.method)[1]
        return output.up_to(stages) if stages else output

    def _loop(self, journal: TensorBoardLogger) -> Loop:
        recipe, checkpoints = self.trainer.recipe, self.workspace.checkpoints / journal.label
        return Loop(self.cluster, recipe.batch_size, recipe.seed, checkpoints, journal)


def open_fitter(
    workspace: Workspace,
    recipe: ThicknessRecipe,
    stock: CachedDataset,
    maculae: Sequence[Macula],
    start: Model | None,
) -> Fitter:
    cluster = find_cluster()
    cluster.share_of(recipe.batch_size)
    cluster.check_all_agree(
        digest((replace(recipe, name=""), stock.patients, start and start.manifest.checksums))
    )
    if recipe.teacher:
        check_enough_unlabelled(maculae)
    workspace.open()
    if recipe.teacher:
        cache = workspace.checkpoints / "features"
        material = prepare_for_teacher(stock, maculae, recipe.teacher, cache)
    else:
        material = prepare(stock, start)
    return Fitter(Trainer(recipe, cluster, start), material, cluster, workspace)
