"""Train a signs network on labels, which may be unknown or wrong, and on lesion masks."""

import math
from typing import Any

import keras
import numpy as np
import tensorflow as tf
from keras import ops

from maculamap.geometry.grid import Grid
from maculamap.signs.labels import CENTRAL_EXUDATES
from maculamap.signs.names import CENTRAL_MM, SWELLING, Lesion, Sign, map_output
from maculamap.training.data.samples import Batch, mask_of
from maculamap.training.engine.loop import Loop, PhaseRun, Terms
from maculamap.training.engine.optimizer import Optimizer, rate_factor
from maculamap.training.engine.precision import precision
from maculamap.training.networks.blocks import Tensor
from maculamap.training.recipes.signs import SignsRecipe
from maculamap.training.signs.network import load_pretrained, sign_network
from maculamap.training.signs.samples import SignsSampler

LABEL_WEIGHTS: dict[str, float] = {
    SWELLING: 1.0,
    Sign.VASCULAR: 1.0,
    Sign.MEMBRANE: 1.3,
    Sign.DEGENERATION: 0.7,
    Sign.OTHER: 0.5,
    CENTRAL_EXUDATES: 0.6,
    Lesion.EXUDATES: 0.3,
    Lesion.HAEMORRHAGE: 0.3,
}
LABELLED_UNSEEN, SEEN_UNLABELLED = 0.04, 0.03
"""The chances of a wrong label: one may be of the eye, and its photo may show nothing."""
PLAIN_SHARE = 0.2
"""Of plain cross-entropy in a label's loss, so that no confident mistake is ignored for good."""
PIXEL_WEIGHT, DICE_WEIGHT, PLACE_WEIGHT = 6.0, 2.0, 0.25


def fit_signs(sampler: SignsSampler, recipe: SignsRecipe, loop: Loop) -> keras.Model:
    """The trained network, in float32."""
    keras.utils.set_random_seed(recipe.seed)
    with loop.cluster.strategy.scope():
        with precision(bfloat16=recipe.bfloat16):
            network = sign_network(recipe.input_px, recipe.width)
        if recipe.pretrained and recipe.width == 1:
            load_pretrained(network, recipe.pretrained)
        optimizer = Optimizer(network.trainable_variables, "cosine")
    steps = recipe.steps or recipe.epochs * math.ceil(len(sampler.photos) / recipe.batch_size)

    @loop.cluster.compiled
    def train(batch: Batch) -> Terms:
        with tf.GradientTape() as tape:
            terms = objective(network({"image": batch["image"]}, training=True), batch)
        optimizer.step(tape, terms, network)
        return terms

    def step(number: int, batch: Any) -> Terms:
        optimizer.set_rate(recipe.learning_rate * rate_factor("cosine", number / steps, 1))
        terms: Terms = train(batch)
        return terms

    loop.run(
        PhaseRun("signs", steps, sampler.draw, step, [*network.variables, *optimizer.variables])
    )
    shipped = sign_network(recipe.input_px, recipe.width)
    shipped.set_weights(network.get_weights())
    return shipped


def objective(outputs: dict[str, Tensor], batch: Batch) -> Terms:
    """The loss of each label and each lesion's mask, wherever those are known."""
    maps = {lesion: outputs[map_output(lesion)][..., 0] for lesion in Lesion}
    exudates = maps[Lesion.EXUDATES]
    is_central = Grid(exudates.shape[1]).distances_mm() <= CENTRAL_MM
    # A label that says a lesion is somewhere teaches the pixel that is most like one.
    log_odds = {name: ops.reshape(outputs[name], (-1,)) for name in (SWELLING, *Sign)}
    log_odds |= {lesion: ops.max(values, axis=(1, 2)) for lesion, values in maps.items()}
    log_odds[CENTRAL_EXUDATES] = ops.max(ops.where(is_central, exudates, -np.inf), axis=(1, 2))
    terms = {
        str(name): weight
        * ops.mean(_label_loss(log_odds[name], batch[name]) * batch[mask_of(name)])
        for name, weight in LABEL_WEIGHTS.items()
    }
    for sign in Sign:
        # Where a sign is absent it is absent everywhere, which makes its map show where it lies.
        is_absent = batch[mask_of(sign)] * (1 - batch[sign])
        by_place = ops.mean(ops.softplus(outputs[map_output(sign)]), axis=(1, 2, 3))
        terms[map_output(sign)] = PLACE_WEIGHT * ops.mean(is_absent * by_place)
    for lesion, values in maps.items():
        name = map_output(lesion)
        terms[name] = _mask_loss(values, batch[name], batch[mask_of(name)])
    return terms


def _cross_entropy(log_odds: Tensor, truth: Tensor) -> Tensor:
    return ops.softplus(log_odds) - truth * log_odds


def _label_loss(log_odds: Tensor, label: Tensor) -> Tensor:
    """The cross-entropy of a label that may be wrong."""
    chance = LABELLED_UNSEEN + (1 - LABELLED_UNSEEN - SEEN_UNLABELLED) * ops.sigmoid(log_odds)
    forgiving = -ops.log(label * chance + (1 - label) * (1 - chance))
    return (1 - PLAIN_SHARE) * forgiving + PLAIN_SHARE * _cross_entropy(log_odds, label)


def _mask_loss(log_odds: Tensor, truth: Tensor, known: Tensor) -> Tensor:
    """Cross-entropy, and the Dice loss of each mask that has a lesion, however small."""
    chances, truth, pixels = ops.sigmoid(log_odds) * known, truth * known, (1, 2)
    dice = 2 * ops.sum(chances * truth, pixels) / (ops.sum(chances**2 + truth**2, pixels) + 5)
    has_lesion = ops.cast(ops.sum(truth, pixels) > 2, "float32")
    by_pixel = ops.mean(_cross_entropy(log_odds, truth) * known)
    return PIXEL_WEIGHT * by_pixel + DICE_WEIGHT * ops.mean(has_lesion * (1 - dice))
