"""Train the generator: copy the teacher's features, grow U-Net by U-Net, then finish as a GAN."""

import math
import zlib
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

import keras
import numpy as np
import tensorflow as tf
from keras import ops

from maculamap.arrays import resize_square
from maculamap.estimate.enhancement import CROP_PX
from maculamap.training import losses
from maculamap.training.curriculum import Curriculum
from maculamap.training.lessons import Batch, Lesson, varied_batch
from maculamap.training.loop import Batches, Step, annealed_adam, descend, run_epochs
from maculamap.training.networks import Generator, Tensor, discriminator
from maculamap.training.recipes import Phase, ThicknessRecipe

GENERATOR_STEPS_PER_DISCRIMINATOR_STEP = 3
DISCRIMINATOR_LEARNING_RATE = 3e-4
PRETRAINING_SIDE_WEIGHT = 0.5
SIDE_WEIGHT = 0.1
HINT_WEIGHT = 0.1


@dataclass(frozen=True)
class Trainer:
    """One generator's way through the phases. Each phase resumes from its own checkpoint."""

    generator: Generator
    recipe: ThicknessRecipe
    checkpoints: Path
    label: str

    def pretrain(self, lessons: Sequence[Lesson], phase: Phase) -> None:
        """On crops without an OCT: the teacher's features, and which eye it is."""
        learner = self.generator.learner(stages=1)
        size = self.recipe.batch_size
        steps = math.ceil(len(lessons) / size)
        optimizer = annealed_adam(
            learner.trainable_variables, phase.learning_rate, phase.epochs * steps
        )

        def batches(rng: np.random.Generator) -> Iterator[Batch]:
            for own, partners in rng.integers(len(lessons), size=(steps, 2, size)):
                yield varied_batch([lessons[i] for i in own], [lessons[i] for i in partners], rng)

        def step(batch: Batch) -> Tensor:
            with tf.GradientTape() as tape:
                said = learner(batch.inputs, training=True)
                loss = losses.hint_loss(said["hints"], batch.hints)
                loss += PRETRAINING_SIDE_WEIGHT * losses.side_loss(said["side"], batch.sides)
            descend(optimizer, tape, loss, learner)
            return loss

        self._run("pretraining", phase, step, batches, [*learner.weights, *optimizer.variables])

    def grow(self, curriculum: Curriculum, stages: int) -> None:
        """Train the first `stages` U-Nets, from the weights that the earlier ones have."""
        learner, phase = self.generator.learner(stages), self.recipe.growth
        optimizer = annealed_adam(
            learner.trainable_variables, phase.learning_rate, phase.epochs * curriculum.steps
        )

        def step(batch: Batch) -> Tensor:
            with tf.GradientTape() as tape:
                loss = self._supervised_loss(learner(batch.inputs, training=True), batch)
            descend(optimizer, tape, loss, learner)
            return loss

        state = [*learner.weights, *optimizer.variables]
        self._run(f"U-Net {stages}", phase, step, curriculum.batches, state)

    def finish(self, curriculum: Curriculum) -> None:
        """The paper's objective: L2, least-squares adversarial and perceptual."""
        learner, phase = self.generator.learner(self.recipe.generator.stages), self.recipe.finish
        critic = discriminator(phase.discriminator_width)
        optimizer = annealed_adam(
            learner.trainable_variables, phase.learning_rate, phase.epochs * curriculum.steps
        )
        critic_optimizer = keras.optimizers.Adam(DISCRIMINATOR_LEARNING_RATE, beta_1=0.5)
        critic_optimizer.build(critic.trainable_variables)
        typical_um = resize_square(curriculum.eyes.typical_right_um, self.generator.map_px)
        pairs = slice(curriculum.pairs_per_batch)

        def judge(batch: Batch, difference_um: Tensor) -> tuple[Tensor, list[Tensor]]:
            is_right = batch.sides[pairs, None, None] > 0
            map_um = difference_um[pairs] + ops.where(is_right, typical_um, typical_um[:, ::-1])
            scaled = ops.image.resize(map_um[..., None] / losses.HALF_SCALE_UM - 1, (CROP_PX,) * 2)
            verdict, *features = critic(ops.concatenate([batch.inputs[pairs] * 2 - 1, scaled], -1))
            return verdict, features

        def step(batch: Batch) -> Tensor:
            with tf.GradientTape(persistent=True) as tape:
                said = learner(batch.inputs, training=True)
                on_real, real_features = judge(batch, batch.maps_um[..., 3])
                on_fake, fake_features = judge(batch, ops.mean(said["stages_um"], axis=-1))
                perceptual = losses.perceptual_loss(real_features, fake_features)
                loss = (
                    self._supervised_loss(said, batch)
                    + phase.adversarial_weight * losses.least_squares(on_fake, 1)
                    + phase.perceptual_weight * perceptual
                )
                critic_loss = (
                    losses.least_squares(on_real, 1) + losses.least_squares(on_fake, 0) + perceptual
                )
            if optimizer.iterations % GENERATOR_STEPS_PER_DISCRIMINATOR_STEP == 0:
                descend(critic_optimizer, tape, critic_loss, critic)
            descend(optimizer, tape, loss, learner)
            return loss

        state = [*learner.weights, *critic.weights, *optimizer.variables]
        self._run("GAN", phase, step, curriculum.batches, [*state, *critic_optimizer.variables])

    def _supervised_loss(self, said: dict[str, Tensor], batch: Batch) -> Tensor:
        loss = losses.pixel_loss(said["stages_um"], batch.maps_um[..., 0])
        loss += losses.reach_loss(said["reaches_um"], batch.maps_um[..., 1:3])
        loss += SIDE_WEIGHT * losses.side_loss(said["side"], batch.sides)
        if self.recipe.teacher:
            loss += HINT_WEIGHT * losses.hint_loss(said["hints"], batch.hints)
        return loss

    def _run(
        self, name: str, phase: Phase, step: Step, batches: Batches, state: Sequence[keras.Variable]
    ) -> None:
        label = f"{self.label}, {name}"
        run_epochs(
            step,
            batches,
            state=state,
            epochs=phase.epochs,
            seed=zlib.crc32(label.encode(), self.recipe.seed),
            checkpoint=self.checkpoints / f"{label}.npz",
            label=label,
        )
