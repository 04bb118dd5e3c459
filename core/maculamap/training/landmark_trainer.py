"""Train the network that finds fovea and disc."""

from collections.abc import Sequence

import keras
import numpy as np
from keras import ops

from maculamap.arrays import Array
from maculamap.datasets.landmarks import Example
from maculamap.errors import RecipeError
from maculamap.macula.finder import VIEW_PX
from maculamap.training.data.landmark_views import training_view
from maculamap.training.engine.loop import Loop, Terms
from maculamap.training.engine.optimizer import minimise
from maculamap.training.networks.blocks import Tensor, head, u_net
from maculamap.training.recipes.common import UNetShape
from maculamap.training.recipes.landmarks import LandmarkRecipe

STEPS_PER_EPOCH = 50
SHARES = 0.42, 0.45, 0.13
"""A batch's shares of labelled photos, model-labelled ones, and those with guessed landmarks."""


def landmark_network(shape: UNetShape) -> keras.Model:
    """From a view of a photo to logits: maps of fovea and disc, and whether it is upside down."""
    view = keras.Input((VIEW_PX, VIEW_PX, 3), name="image")
    fovea, disc, votes = ops.split(head(u_net(view, shape), shape, 3, bias=-5.0), 3, axis=-1)
    upside_down = keras.layers.AveragePooling2D(votes.shape[1])(votes)
    outputs = {"fovea": fovea, "disc": disc, "upside_down": upside_down}
    return keras.Model({"image": view}, outputs, name="landmarks")


def fit_landmarks(
    labelled: Sequence[Example],
    model_labelled: Sequence[Example],
    recipe: LandmarkRecipe,
    loop: Loop,
    start: keras.Model | None,
) -> keras.Model:
    """A trained finder, which begins with the weights of `start` if there is one."""
    keras.utils.set_random_seed(recipe.seed)
    with loop.cluster.strategy.scope():
        network = landmark_network(recipe.network)
        if start:
            _start_from(network, start.get_weights())
    cells = network.output["fovea"].shape[1]
    steps = recipe.steps or recipe.epochs * STEPS_PER_EPOCH

    examples = [*labelled, *model_labelled]
    kinds = np.array([0] * len(labelled) + [2 if e.error_mm else 1 for e in model_labelled])
    weights = np.take(SHARES, kinds) / np.bincount(kinds)[kinds]

    def draw(places: range, rng: np.random.Generator) -> dict[str, Array]:
        chosen = rng.choice(len(examples), (len(places), 2), p=weights / weights.sum())
        views = [training_view(examples[own], examples[donor], cells, rng) for own, donor in chosen]
        return {name: np.stack([view[name] for view in views]) for name in views[0]}

    def terms(batch: dict[str, Tensor]) -> Terms:
        outputs = network({"image": batch["image"]}, training=True)
        logits = ops.concatenate([outputs["fovea"], outputs["disc"]], axis=-1)
        with_absent = ops.pad(ops.reshape(logits, (-1, cells * cells, 2)), [(0, 0), (0, 1), (0, 0)])
        likelihood = ops.sum(batch["places"] * ops.log_softmax(with_absent, axis=1), axis=1)
        sign = batch["upside_down"]
        surprise = ops.softplus(-sign * ops.ravel(outputs["upside_down"]))
        return {"places": -ops.mean(likelihood), "upside down": ops.mean(ops.abs(sign) * surprise)}

    minimise(network, terms, draw, steps, recipe.learning_rate, loop)
    return network


def _start_from(network: keras.Model, weights: Sequence[Array]) -> None:
    """An output that the earlier finder lacks starts at zero."""
    *body, kernel, bias = weights
    missing = [(0, len(network.output) - len(bias))]
    try:
        network.set_weights([*body, np.pad(kernel, [(0, 0)] * 3 + missing), np.pad(bias, missing)])
    except ValueError as error:
        raise RecipeError("The finder to start from is not of the recipe's shape.") from error
