"""Train the network that finds fovea and disc."""

from collections.abc import Iterator, Sequence
from pathlib import Path

import keras
import numpy as np
import tensorflow as tf
from keras import ops

from maculamap.arrays import Array
from maculamap.datasets.landmarks import Example
from maculamap.training.landmark_views import training_view
from maculamap.training.loop import annealed_adam, descend, run_epochs
from maculamap.training.networks import Tensor, landmark_network
from maculamap.training.recipes import LandmarkRecipe

STEPS_PER_EPOCH = 50


def fit_landmarks(
    examples: Sequence[Example], recipe: LandmarkRecipe, checkpoints: Path
) -> keras.Model:
    keras.utils.set_random_seed(recipe.seed)
    network = landmark_network(recipe.network)
    cells = network.output_shape[1]
    steps = recipe.epochs * STEPS_PER_EPOCH
    optimizer = annealed_adam(network.trainable_variables, recipe.learning_rate, steps)

    def batches(rng: np.random.Generator) -> Iterator[tuple[Array, ...]]:
        for chosen in rng.integers(len(examples), size=(STEPS_PER_EPOCH, recipe.batch_size, 2)):
            views = [
                training_view(examples[own], examples[donor], cells, rng) for own, donor in chosen
            ]
            yield tuple(np.stack(part) for part in zip(*views, strict=True))

    def step(batch: tuple[Tensor, Tensor]) -> Tensor:
        views, targets = batch
        with tf.GradientTape() as tape:
            logits = ops.reshape(network(views, training=True), (-1, cells * cells, 2))
            with_absent = ops.pad(logits, [(0, 0), (0, 1), (0, 0)])
            loss = -ops.mean(ops.sum(targets * ops.log_softmax(with_absent, axis=1), axis=1))
        descend(optimizer, tape, loss, network)
        return loss

    run_epochs(
        step,
        batches,
        state=[*network.weights, *optimizer.variables],
        epochs=recipe.epochs,
        seed=recipe.seed,
        checkpoint=checkpoints / "landmarks.npz",
        label="Landmarks",
    )
    return network
