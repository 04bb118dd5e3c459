"""The one trainer behind every thickness recipe: pretrain, grow U-Net by U-Net, finish as a GAN."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Any

import keras
import numpy as np
import tensorflow as tf

from maculamap.arrays import Array
from maculamap.bundles.gpu import load_keras
from maculamap.estimate.model import Model
from maculamap.training import objectives
from maculamap.training.data.samplers import Sampler
from maculamap.training.data.samples import Batch
from maculamap.training.engine.cluster import Cluster
from maculamap.training.engine.loop import PhaseRun, Terms
from maculamap.training.engine.optimizer import Optimizer, rate_factor
from maculamap.training.networks.blocks import Tensor
from maculamap.training.networks.discriminators import discriminator, style_network
from maculamap.training.networks.generators import build_generator
from maculamap.training.objectives import Objectives, Said
from maculamap.training.recipes import Phase, ThicknessRecipe

GENERATOR_STEPS_PER_DISCRIMINATOR_STEP = 3
DISCRIMINATOR_MOMENTUM = {"cosine": 0.5, "steps": 0.9}


@dataclass(frozen=True)
class Plan:
    """A phase, ready to run in any fit. Its graph is built once, when it is first called."""

    name: str
    phase: Phase
    stages: int
    is_adversarial: bool
    generator_step: Callable[[Any], tuple[Terms, Tensor]]


class Trainer:
    """Holds one set of networks, which every fit of a run takes from the same start."""

    def __init__(self, recipe: ThicknessRecipe, cluster: Cluster, start: Model | None) -> None:
        self.recipe, self._cluster = recipe, cluster
        gan, all_stages = recipe.finish, recipe.generator.stages
        keras.utils.set_random_seed(recipe.seed)
        with cluster.strategy.scope():
            self.generator = build_generator(recipe)
            self.network = self.generator.shipped()
            self.critic = discriminator(gan, 3 if recipe.target == "rgb" else 1)
            stylist = style_network() if gan.style_weight or gan.content_weight else None
            whole = self.generator.learner(all_stages)
            self._descent = Optimizer(whole.trainable_variables, recipe.schedule)
            self._critic_descent = Optimizer(
                self.critic.trainable_variables,
                recipe.schedule,
                DISCRIMINATOR_MOMENTUM[recipe.schedule],
            )
        if start:
            self.network.set_weights(load_keras(start.bundle).get_weights())
        self._objectives = Objectives(recipe, self.critic, stylist)
        self._critic_step = cluster.compiled(self._train_discriminator)
        self._kept = [*whole.variables, *self.critic.variables, *self._critic_descent.variables]
        self._beginning = [variable.numpy() for variable in self._kept]
        self._run = tf.function(partial(self.network, training=False), autograph=False)
        self.pretraining = recipe.teacher and self._plan(
            "pretraining", recipe.teacher.pretraining, 1, objectives.pretraining
        )
        self.plans = [*self._growth(), self._plan("GAN", gan, all_stages, None)]

    def reset(self) -> None:
        keras.utils.set_random_seed(self.recipe.seed)
        for variable, value in zip(self._kept, self._beginning, strict=True):
            variable.assign(value)

    def run_network(self, picture: Array) -> Array:
        """The generator as it is now, as a `Network`."""
        return np.array(self._run(picture[None].astype(np.float32))[0])

    def stint(self, plan: Plan, curriculum: Sampler, review: Callable[[], object]) -> PhaseRun:
        recipe, phase = self.recipe, plan.phase
        steps = phase.epochs * math.ceil(curriculum.epoch / recipe.batch_size)
        if recipe.steps:
            epochs = sum(one.phase.epochs for one in (self.pretraining, *self.plans) if one)
            steps = max(1, round(recipe.steps * phase.epochs / epochs))
        self._descent.forget()

        def step(number: int, batch: Any) -> Terms:
            factor = rate_factor(recipe.schedule, number / steps, phase.epochs)
            self._descent.set_rate(factor * phase.learning_rate)
            terms, result = plan.generator_step(batch)
            if plan.is_adversarial and number % GENERATOR_STEPS_PER_DISCRIMINATOR_STEP == 0:
                self._critic_descent.set_rate(factor * recipe.finish.discriminator_learning_rate)
                terms |= self._critic_step(result, batch)
            return terms

        state = [*self._kept, *self._descent.variables]
        return PhaseRun(plan.name, steps, curriculum.draw, step, state, review)

    def _growth(self) -> list[Plan]:
        growth, all_stages = self.recipe.growth, self.recipe.generator.stages
        counts = range(1 if growth.step_by_step else all_stages, all_stages + 1)
        if growth.adversarial:
            return [self._plan(f"U-Net {count}", growth, count, None) for count in counts[:-1]]
        supervised = self._objectives.supervised
        return [self._plan(f"U-Net {count}", growth, count, supervised) for count in counts]

    def _plan(
        self, name: str, phase: Phase, stages: int, objective: Callable[[Said, Batch], Terms] | None
    ) -> Plan:
        """Without an objective, the phase is adversarial."""
        with self._cluster.strategy.scope():
            learner = self.generator.learner(stages)

        def train_generator(batch: Batch) -> tuple[Terms, Tensor]:
            with tf.GradientTape() as tape:
                said = learner(batch.inputs, training=True)
                terms = (objective or self._objectives.generator)(said, batch)
            self._descent.step(tape, terms, learner)
            return terms, said["result"]

        return Plan(name, phase, stages, objective is None, self._cluster.compiled(train_generator))

    def _train_discriminator(self, result: Tensor, batch: Batch) -> Terms:
        with tf.GradientTape() as tape:
            terms = self._objectives.discriminator(result, batch)
        self._critic_descent.step(tape, terms, self.critic)
        return terms
