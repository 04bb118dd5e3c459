"""The one trainer behind every thickness recipe: grow U-Net by U-Net, and finish as a GAN."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import keras
import tensorflow as tf

from maculamap.estimate.generator import Generator
from maculamap.estimate.model import Model
from maculamap.signs.encoding import CROP_PX
from maculamap.signs.model import bundled_signs_model
from maculamap.training import objectives
from maculamap.training.data.samples import Batch
from maculamap.training.data.training_set import Sampler
from maculamap.training.engine.cluster import Cluster
from maculamap.training.engine.export import Exported, declared, network_files
from maculamap.training.engine.loop import PhaseRun, Terms
from maculamap.training.engine.optimizer import Optimizer, rate_factor
from maculamap.training.engine.precision import copy_weights, in_float32, precision
from maculamap.training.networks.blocks import Tensor
from maculamap.training.networks.discriminators import discriminator, style_network
from maculamap.training.networks.loading import KerasNetwork, load_keras
from maculamap.training.painting import HEIGHTMAPS
from maculamap.training.recipes.common import Phase
from maculamap.training.recipes.thickness import INPUT_PX, ThicknessRecipe
from maculamap.training.stage_scores import stage_captions
from maculamap.training.task import MICROMETRES

TASKS = {"um": MICROMETRES, "rgb": HEIGHTMAPS}
GENERATOR_STEPS_PER_DISCRIMINATOR_STEP = 3
DISCRIMINATOR_MOMENTUM = {"cosine": 0.5, "steps": 0.9}

Objective = Callable[[objectives.Outputs, Batch], Terms]


@dataclass(frozen=True)
class Plan:
    """A phase, ready to run in any fit. Its graph is built once, when it is first called."""

    name: str
    phase: Phase
    stages: int
    is_adversarial: bool
    generator_step: Callable[[Any], tuple[Terms, Tensor]]


class Trainer:
    """One set of networks, which every fit of a run takes from the same start."""

    def __init__(self, recipe: ThicknessRecipe, cluster: Cluster, start: Model | None) -> None:
        self.recipe, self.cluster, self.task = recipe, cluster, TASKS[recipe.target]
        gan, all_stages = recipe.finish, recipe.generator.stages
        keras.utils.set_random_seed(recipe.seed)
        with cluster.strategy.scope():
            with precision(bfloat16=recipe.bfloat16):
                self._generator = self.task.generator(recipe)
            whole = self._generator.learner(all_stages)
            self.critic = discriminator(gan, whole.output["result"].shape[-1])
            styles = style_network() if gan.style_weight or gan.content_weight else None
            self._optimizer = Optimizer(whole.trainable_variables, recipe.schedule)
            self._critic_optimizer = Optimizer(
                self.critic.trainable_variables,
                recipe.schedule,
                DISCRIMINATOR_MOMENTUM[recipe.schedule],
            )
        self.preview = self._runnable(self._generator.network)
        if start:
            copy_weights(load_keras(start.bundle), self._generator.network)
        self._objectives = self.task.objectives(recipe, self.critic, styles)
        self._critic_step = cluster.compiled(self._train_discriminator)
        self.weights = [*whole.variables, *self.critic.variables]
        self._kept = [*self.weights, *self._critic_optimizer.variables]
        self._beginning = [variable.numpy() for variable in self._kept]
        self.plans = [*self._growth(), self._plan("GAN", gan, all_stages, None)]

    def reset(self) -> None:
        keras.utils.set_random_seed(self.recipe.seed)
        for variable, value in zip(self._kept, self._beginning, strict=True):
            variable.assign(value)

    def snapshot(self) -> tuple[Generator, Callable[[], Exported]]:
        """A float32 copy of the generator as it is now, and a function that exports that copy."""
        copy, critic = self.task.generator(self.recipe), keras.models.clone_model(self.critic)
        copy_weights(self._generator.network, copy.network)
        critic.set_weights(self.critic.get_weights())

        def export() -> Exported:
            # A generator of µm takes no image itself, so the model's is the encoder's.
            image = {"image": bundled_signs_model().manifest.inputs["image"]}
            declarations = {
                "inputs": image | declared(copy.network.input, copy.units),
                "outputs": declared(copy.network.output, copy.units),
                "stage_captions": stage_captions(self.recipe.generator),
            }
            return Exported(declarations, network_files(copy.network) | self.task.files(critic))

        return self._runnable(copy.network), export

    def phase_run(self, plan: Plan, sampler: Sampler, review: Callable[[], object]) -> PhaseRun:
        recipe, phase = self.recipe, plan.phase
        steps = phase.epochs * math.ceil(sampler.epoch / recipe.batch_size)
        if recipe.steps:
            epochs = sum(one.phase.epochs for one in self.plans)
            steps = max(1, round(recipe.steps * phase.epochs / epochs))
        self._optimizer.reset()

        def step(number: int, batch: Any) -> Terms:
            factor = rate_factor(recipe.schedule, number / steps, phase.epochs)
            self._optimizer.set_rate(factor * phase.learning_rate)
            terms, result = plan.generator_step(batch)
            if plan.is_adversarial and number % GENERATOR_STEPS_PER_DISCRIMINATOR_STEP == 0:
                self._critic_optimizer.set_rate(factor * recipe.finish.discriminator_learning_rate)
                terms |= self._critic_step(result, batch)
            return terms

        state = [*self._kept, *self._optimizer.variables]
        return PhaseRun(plan.name, steps, sampler.draw, step, state, review)

    def _runnable(self, network: keras.Model) -> Generator:
        method, stages = self.recipe.method, self.recipe.generator.stages
        input_px = INPUT_PX if method.paints else CROP_PX
        return Generator(KerasNetwork(network), method, stages, input_px, not method.paints)

    def _growth(self) -> list[Plan]:
        growth, all_stages = self.recipe.growth, self.recipe.generator.stages
        counts = range(1 if growth.step_by_step else all_stages, all_stages + 1)
        if growth.adversarial:
            return [self._plan(f"U-Net {count}", growth, count, None) for count in counts[:-1]]
        supervised = self._objectives.supervised
        return [self._plan(f"U-Net {count}", growth, count, supervised) for count in counts]

    def _plan(self, name: str, phase: Phase, stages: int, objective: Objective | None) -> Plan:
        """A plan for the first `stages` U-Nets. Without an objective, it is adversarial."""
        with self.cluster.strategy.scope():
            learner = self._generator.learner(stages)

        def train_generator(batch: Batch) -> tuple[Terms, Tensor]:
            with tf.GradientTape() as tape:
                outputs = in_float32(learner({n: batch[n] for n in learner.input}, training=True))
                terms = (objective or self._objectives.generator)(outputs, batch)
            self._optimizer.step(tape, terms, learner)
            return terms, outputs["result"]

        return Plan(name, phase, stages, objective is None, self.cluster.compiled(train_generator))

    def _train_discriminator(self, result: Tensor, batch: Batch) -> Terms:
        with tf.GradientTape() as tape:
            terms = self._objectives.discriminator(result, batch)
        self._critic_optimizer.step(tape, terms, self.critic)
        return terms
