"""Train the network that finds fovea and disc."""

from collections.abc import Sequence
from typing import Any

import keras
import numpy as np
import tensorflow as tf
from keras import ops

from maculamap.arrays import Array
from maculamap.datasets.landmarks import Example
from maculamap.macula.finder import VIEW_PX
from maculamap.training.data.landmark_views import training_view
from maculamap.training.engine.loop import Loop, PhaseRun, Terms
from maculamap.training.engine.optimizer import Optimizer, rate_factor
from maculamap.training.networks.blocks import Tensor, head, u_net
from maculamap.training.recipes.common import UNetShape
from maculamap.training.recipes.landmarks import LandmarkRecipe

STEPS_PER_EPOCH = 50


def landmark_network(shape: UNetShape) -> keras.Model:
    """From a view of a photo to two maps of logits: where the fovea is, and where the disc is."""
    view = keras.Input((VIEW_PX, VIEW_PX, 3), name="image")
    fovea, disc = ops.split(head(u_net(view, shape), shape, 2, bias=-5.0), 2, axis=-1)
    return keras.Model({"image": view}, {"fovea": fovea, "disc": disc}, name="landmarks")


def fit_landmarks(examples: Sequence[Example], recipe: LandmarkRecipe, loop: Loop) -> keras.Model:
    keras.utils.set_random_seed(recipe.seed)
    with loop.cluster.strategy.scope():
        network = landmark_network(recipe.network)
        optimizer = Optimizer(network.trainable_variables, "cosine")
    cells = network.output["fovea"].shape[1]
    steps = recipe.steps or recipe.epochs * STEPS_PER_EPOCH

    def draw(places: range, rng: np.random.Generator) -> tuple[Array, ...]:
        chosen = rng.integers(len(examples), size=(len(places), 2))
        views = [training_view(examples[own], examples[donor], cells, rng) for own, donor in chosen]
        return tuple(np.stack(part) for part in zip(*views, strict=True))

    @loop.cluster.compiled
    def train(batch: tuple[Tensor, Tensor]) -> Terms:
        views, targets = batch
        with tf.GradientTape() as tape:
            outputs = network({"image": views}, training=True)
            logits = ops.concatenate([outputs["fovea"], outputs["disc"]], axis=-1)
            logits = ops.reshape(logits, (-1, cells * cells, 2))
            with_absent = ops.pad(logits, [(0, 0), (0, 1), (0, 0)])
            likelihood = ops.sum(targets * ops.log_softmax(with_absent, axis=1), axis=1)
            terms = {"places": -ops.mean(likelihood)}
        optimizer.step(tape, terms, network)
        return terms

    def step(number: int, batch: Any) -> Terms:
        optimizer.set_rate(recipe.learning_rate * rate_factor("cosine", number / steps, 1))
        terms: Terms = train(batch)
        return terms

    loop.run(PhaseRun("finder", steps, draw, step, [*network.variables, *optimizer.variables]))
    return network
