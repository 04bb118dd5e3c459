"""Train a recipe's generator on some of a dataset."""

import shutil
from collections.abc import Sequence
from contextlib import closing
from dataclasses import replace
from functools import partial

import msgspec
import numpy as np

from maculamap.datasets.pairs import Pair
from maculamap.estimate.cues import PLACES, places
from maculamap.estimate.generator import Generator
from maculamap.estimate.maps import Templates, compose_maps
from maculamap.evaluation.calibration import UNCALIBRATED
from maculamap.geometry.laterality import Eye
from maculamap.training.data.splitting import evenly
from maculamap.training.data.training_data import TrainingData
from maculamap.training.data.training_set import Chosen
from maculamap.training.engine.cluster import find_cluster
from maculamap.training.engine.logger import TensorBoardLogger
from maculamap.training.engine.loop import Loop, restore_variables, save_variables
from maculamap.training.engine.workspace import Workspace, digest
from maculamap.training.events import Monitor
from maculamap.training.held_out_fits import Fit
from maculamap.training.previews import write_previews
from maculamap.training.recipes.thickness import ThicknessRecipe
from maculamap.training.thickness_trainer import Trainer

PHOTOS_FOR_HEALTHY_EYE = 10, 400
"""The fewest photos without signs that make a healthy eye, and the most that are looked at."""


class Fitter:
    """Runs the fits of one recipe on one dataset. Raises RecipeError unless the cluster can."""

    def __init__(
        self, workspace: Workspace, recipe: ThicknessRecipe, data: TrainingData, monitor: Monitor
    ) -> None:
        cluster, start = find_cluster(), data.start
        cluster.share_of(recipe.batch_size)
        unnamed = msgspec.structs.replace(recipe, name="")
        cluster.check_all_agree(
            digest((unnamed, data.dataset.patients, start and start.manifest.checksums))
        )
        workspace.open()
        self._trainer = Trainer(recipe, cluster, start)
        self._workspace, self._data, self._monitor = workspace, data, monitor

    def fit(self, chosen: Chosen, label: str, watched: Sequence[Pair] = ()) -> Fit:
        """The final weights stay among the checkpoints, so a resumed run only scores this again."""
        trainer, checkpoints = self._trainer, self._workspace.checkpoints / label
        recipe, saved = trainer.recipe, checkpoints.with_suffix(".npz")
        samples = trainer.task.samples(self._data, chosen, recipe)

        def preview(stages: int) -> None:
            write_previews(logger, trainer.preview, stages, samples.templates, watched)

        if weights := trainer.cluster.chiefs_arrays(saved):
            restore_variables(trainer.weights, weights)
        else:
            trainer.reset()
            with closing(TensorBoardLogger(self._workspace.logs, label)) as logger:
                size, seed = recipe.batch_size, recipe.seed
                loop = Loop(trainer.cluster, size, seed, checkpoints, logger, self._monitor)
                for plan in trainer.plans:
                    loop.run(
                        trainer.phase_run(plan, samples.sampler(), partial(preview, plan.stages))
                    )
            save_variables(saved, trainer.weights)
            shutil.rmtree(checkpoints, ignore_errors=True)
        generator, export = trainer.snapshot()
        return Fit(generator, self._with_healthy_eye(generator, samples.templates), export)

    def _with_healthy_eye(self, generator: Generator, templates: Templates) -> Templates:
        """Add the median of what the generator makes of the photos that have no signs."""
        if not generator.is_encoded:
            return templates
        (fewest, most), views = PHOTOS_FOR_HEALTHY_EYE, self._data.views
        some = (views[index] for index in evenly(range(len(views)), most))
        outputs = [
            generator.from_cues(one.cues(0) | {PLACES: places()})
            for one in some
            if not one.has_sign
        ]
        if len(outputs) < fewest:
            return templates
        median = replace(
            outputs[0], stages_um=np.median([one.stages_um for one in outputs], axis=0)
        )
        everywhere = np.ones(templates.average_um.shape, bool)
        maps = compose_maps(median, templates, UNCALIBRATED, everywhere, Eye.OD)
        return replace(templates, healthy_right_um=maps.thickness_um)
