"""Gradient descent: the two optimisers, and how their learning rates fall."""

import math
from collections.abc import Callable, Sequence
from typing import Any

import keras
import tensorflow as tf

from maculamap.training.engine.loop import Draw, Loop, PhaseRun, Terms
from maculamap.training.recipes.common import Schedule

WARM_UP_SHARE = 0.04
WEIGHT_DECAY = 0.02
DECAY, DECAY_EPOCHS = 0.9, 25


def rate_factor(schedule: Schedule, progress: float, epochs: int) -> float:
    """The share of the full learning rate, `progress` of the way through a phase."""
    if schedule == "steps":
        return DECAY ** math.floor(progress * epochs / DECAY_EPOCHS)
    if progress < WARM_UP_SHARE:
        return 0.05 + 0.95 * progress / WARM_UP_SHARE
    cooled = (progress - WARM_UP_SHARE) / (1 - WARM_UP_SHARE)
    return 0.01 + 0.99 * (1 + math.cos(math.pi * cooled)) / 2


class Optimizer:
    """Adam over these variables, any of which a step may leave out."""

    def __init__(
        self, variables: Sequence[keras.Variable], schedule: Schedule, momentum: float = 0.9
    ) -> None:
        decay = WEIGHT_DECAY if schedule == "cosine" else None
        self._optimizer = keras.optimizers.Adam(beta_1=momentum, weight_decay=decay)
        self._optimizer.build(variables)

    @property
    def variables(self) -> list[keras.Variable]:
        return list(self._optimizer.variables)

    def reset(self) -> None:
        """Start afresh, as for a new phase."""
        for variable in self.variables:
            variable.assign(tf.zeros(variable.shape, variable.dtype))

    def set_rate(self, learning_rate: float) -> None:
        self._optimizer.learning_rate.assign(learning_rate)

    def step(self, tape: tf.GradientTape, terms: Terms, model: keras.Model) -> None:
        """Lower the sum of the terms. A head that none of them uses stays as it is."""
        variables, losses = model.trainable_variables, list(terms.values())
        # The optimiser adds up the replicas' gradients, and their mean is wanted.
        share = tf.constant(1 / tf.distribute.get_strategy().num_replicas_in_sync)
        gradients = tape.gradient(losses, variables, output_gradients=[share] * len(losses))
        pairs = zip(gradients, variables, strict=True)
        self._optimizer.apply_gradients([pair for pair in pairs if pair[0] is not None])


def minimise(
    network: keras.Model,
    terms_of: Callable[[Any], Terms],
    draw: Draw,
    steps: int,
    learning_rate: float,
    loop: Loop,
) -> None:
    """Train a network on the sum of these terms, with a learning rate that falls as a cosine."""
    with loop.cluster.strategy.scope():
        optimizer = Optimizer(network.trainable_variables, "cosine")

    @loop.cluster.compiled
    def train(batch: Any) -> Terms:
        with tf.GradientTape() as tape:
            terms = terms_of(batch)
        optimizer.step(tape, terms, network)
        return terms

    def step(number: int, batch: Any) -> Terms:
        optimizer.set_rate(learning_rate * rate_factor("cosine", number / steps, 1))
        terms: Terms = train(batch)
        return terms

    loop.run(PhaseRun(network.name, steps, draw, step, [*network.variables, *optimizer.variables]))
